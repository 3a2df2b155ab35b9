# The paper's CIFAR-K protocol.
defaults: [default, _self_]
model: cnn
lr: 0.001
weight_decay: 0.0
epochs: 100
batch_size: 512
