_target_: l2d_bench.RealizableSurrogate
alpha: [0.0, 0.1, 0.3, 0.5, 0.9, 1.0]
tune_threshold: true
