# @package _global_
defaults:
  - override /dataset: hatespeech

trainer:
  model: ${figure.${scale}.model}
  epochs: ${figure.${scale}.epochs}
  lr: ${figure.${scale}.lr}

figure:
  name: fig4c
  plot: curves
  title: HateSpeech
  quick: {model: linear, epochs: null, lr: null, note: Linear heads.}
  paper: {model: mlp, epochs: 50, lr: 0.001}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: rs,ce,ova,moe,triage,selective,confidence
