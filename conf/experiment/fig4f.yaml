# @package _global_
defaults:
  - override /dataset: chestxray

dataset:
  features: ${figure.${scale}.features}
  finding: pneumothorax

figure:
  name: fig4f
  plot: curves
  title: Chest X-rays, pneumothorax
  quick: {features: outputs}
  paper: {features: densenet121}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: rs,ce,ova,moe,triage,selective,confidence
