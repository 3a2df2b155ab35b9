# @package _global_
defaults:
  - override /dataset: imagenet16h

dataset:
  features: ${figure.${scale}.features}

figure:
  name: fig4d
  plot: curves
  title: ImageNet-16H
  quick: {features: outputs}
  paper: {features: densenet121}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.noise: 80,95,110,125
      method: rs,ce,ova,moe,triage,selective,confidence
