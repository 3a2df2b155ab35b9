# @package _global_
defaults:
  - override /dataset: cifark
  - override /method: rs

seeds: ${figure.${scale}.seeds}
dataset:
  n: ${figure.${scale}.n}
trainer:
  epochs: ${figure.${scale}.epochs}
  batch_size: ${figure.${scale}.batch_size}

figure:
  name: fig5
  plot: against
  title: The effect of α on rs, on CIFAR-K with K = 5
  x: method.alpha
  x_label: α
  metrics: [system_accuracy, accuracy_when_deferring, accuracy_when_answering, coverage]
  quick:
    seeds: 1
    n: 5000
    epochs: 10
    batch_size: 64
    alphas: 0.0,0.25,0.5,0.75,1.0
    note: Ten epochs.
  medium:
    seeds: 1
    n: 50000
    epochs: 20
    batch_size: 128
    alphas: 0.0,0.5,1.0
    note: Twenty epochs.
  paper:
    seeds: 5
    n: 50000
    epochs: 100
    batch_size: 512
    alphas: 0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1.0

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method.alpha: ${figure.${scale}.alphas}
