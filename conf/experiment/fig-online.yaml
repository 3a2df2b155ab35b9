# @package _global_
defaults:
  - override /dataset: satimage
  - override /method: stream/online

seeds: ${figure.${scale}.seeds}
# Nearly every row is in the stream; the method learns from the stream alone.
dataset:
  test_share: 0.998
  validation_share: 0.001

figure:
  name: fig-online
  plot: online
  title: Online refusal on Sat-Image
  quick: {seeds: 1, note: The test cases are the stream; the others are not used.}
  paper: {seeds: 5, note: The test cases are the stream; the others are not used.}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method.epsilon: 0.05,0.02
      method.rule: conjugate,certified
      method.substreams: 2,4
