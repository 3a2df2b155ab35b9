_target_: l2d_bench.CrossEntropySurrogate
alpha: [0.0, 0.1, 0.5, 1.0]
tune_threshold: false
