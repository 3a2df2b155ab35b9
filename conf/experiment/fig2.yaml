# @package _global_
defaults:
  - override /dataset: synthetic
  - override /method: milp

seeds: 1
dataset: {d: 2, n: 500}

figure:
  name: fig2
  plot: halfspaces
  title: A realizable problem in two dimensions
  quick: {}
  paper: {}
