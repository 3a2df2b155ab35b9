_target_: l2d_bench.MixtureOfExperts
tune_threshold: false
