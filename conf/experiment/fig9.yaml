# @package _global_
defaults:
  - override /dataset: chestxray

dataset:
  features: ${figure.${scale}.features}

figure:
  name: fig9
  plot: curves
  title: Chest X-rays, fracture and nodule or mass
  quick: {features: outputs}
  paper: {features: densenet121}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset.finding: fracture,nodule_or_mass
      method: rs,ce,ova,moe,triage,selective,confidence
