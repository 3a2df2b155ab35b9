# @package _global_
defaults:
  - override /dataset: cifar10h

dataset:
  features: ${figure.${scale}.features}

figure:
  name: fig4a
  plot: curves
  title: CIFAR-10H
  quick: {features: dinov2}
  paper: {features: wideresnet}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: rs,ce,ova,moe,triage,selective,confidence
