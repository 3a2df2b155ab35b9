_target_: l2d_bench.SelectivePrediction
tune_threshold: true
