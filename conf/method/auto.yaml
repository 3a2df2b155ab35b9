_target_: l2d_bench.AutoDefer
uses_trainer: false
candidates: [linear, mlp, halfspaces, trees]
