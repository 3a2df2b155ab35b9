_target_: l2d_bench.CompareConfidence
tune_threshold: false
