# @package _global_
defaults:
  - override /trainer: forest

dataset:
  _target_: l2d_bench.data.openml.OpenMLTable
  folder: satimage
  openml_id: 182
  max_rows: 24000 # null: all
