# @package _global_
defaults:
  - override /dataset: synthetic
  - override /method: milp

seeds: 10
dataset: {distribution: uniform}

figure:
  name: fig8a
  plot: against
  title: The exact method on realizable, uniform data
  x: dataset.d
  x_label: Features, with 1,000 cases
  metrics: [fit_seconds, train_errors]
  quick: {points: '5,10,30,60,100'}
  paper: {points: '5,10,20,30,40,50,60,80,100'}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.d: ${figure.${scale}.points}
