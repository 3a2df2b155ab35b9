# @package _global_
defaults:
  - override /dataset: letter

dataset:
  test_share: 0.6
  validation_share: 0.15
  noisy_spell: [0.33, 0.67]
method:
  epsilon: 0.05

figure:
  name: fig-drift
  plot: drift
  title: Letter, with labels that turn to noise and back
  quick: {}
  paper: {}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: conformal,stream/specialists
