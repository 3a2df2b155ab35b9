defaults: [default, _self_]
model: mlp
