# @package _global_
defaults:
  - override /trainer: cnn

dataset:
  _target_: l2d_bench.data.cifark.CifarK
  k: 5 # the human knows the first k classes
  n: 50000 # training and validation images
