# @package _global_
defaults:
  - override /dataset: chestxray

dataset:
  features: ${figure.${scale}.features}
  finding: airspace_opacity

figure:
  name: fig4e
  plot: curves
  title: Chest X-rays, airspace opacity
  quick: {features: outputs}
  paper: {features: densenet121}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: rs,ce,ova,moe,triage,selective,confidence
