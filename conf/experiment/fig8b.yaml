# @package _global_
defaults:
  - override /dataset: synthetic
  - override /method: milp

seeds: 10
dataset: {distribution: uniform}

figure:
  name: fig8b
  plot: against
  title: The exact method on realizable, uniform data
  x: dataset.n
  x_label: Cases, with 30 features
  metrics: [fit_seconds, train_errors]
  quick: {points: '200,500,1000,3000,7000'}
  paper: {points: '200,500,1000,2000,3000,4000,5000,6000,7000'}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.n: ${figure.${scale}.points}
