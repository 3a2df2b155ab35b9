# @package _global_
defaults:
  - override /dataset: cifark

seeds: ${figure.${scale}.seeds}
dataset:
  n: ${figure.${scale}.n}
trainer:
  epochs: ${figure.${scale}.epochs}
  batch_size: ${figure.${scale}.batch_size}

figure:
  name: fig3b
  plot: against
  title: CIFAR-K
  x: dataset.k
  x_label: K, the number of classes that the human knows
  quick:
    seeds: 1
    n: 5000
    epochs: 10
    batch_size: 64
    k: 2,5,8
    methods: small_grid/rs,small_grid/ce,ova,moe,small_grid/triage,selective,confidence
    note: Ten epochs, and smaller grids.
  medium:
    seeds: 1
    n: 50000
    epochs: 20
    batch_size: 128
    k: ${figure.quick.k}
    methods: small_grid/rs,small_grid/ce,ova,small_grid/triage,selective,confidence
    note: Twenty epochs, and smaller grids. moe, which soon defers every case, is left out.
  paper:
    seeds: 5
    n: 50000
    epochs: 100
    batch_size: 512
    k: range(1,11)
    methods: rs,ce,ova,moe,triage,selective,confidence

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.k: ${figure.${scale}.k}
      method: ${figure.${scale}.methods}
