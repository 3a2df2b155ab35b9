_target_: l2d_bench.OneVsAll
tune_threshold: false
