# @package _global_
defaults:
  - override /dataset: compas

figure:
  name: fig4b
  plot: curves
  title: COMPAS
  quick: {}
  paper: {}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      method: rs,ce,ova,moe,triage,selective,confidence
