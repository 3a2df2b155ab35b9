_target_: l2d_bench.AsymmetricSoftmax
tune_threshold: false
