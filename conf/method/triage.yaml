_target_: l2d_bench.DifferentiableTriage
variant: [okati, human_errors, all_cases]
tune_threshold: true
