# @package _global_
defaults:
  - override /dataset: satimage
  - override /method: conformal

seeds: ${figure.${scale}.seeds}
dataset:
  max_rows: ${figure.${scale}.max_rows}

figure:
  name: fig-refusal
  plot: refusal
  title: Refusals that halve or quarter a forest's error
  quick:
    seeds: 3
    max_rows: 24000
    tables: satimage,letter,connect4,codrna,covertype,mnist
  paper:
    seeds: 5
    max_rows: null
    tables: satimage,letter,connect4,codrna,covertype,mnist,sensit

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: ${figure.${scale}.tables}
      method.error_share: 0.5,0.25
      method.rule: certified,conjugate
