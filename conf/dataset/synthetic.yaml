# Realizable: a linear classifier and rejector can make no error at all.
_target_: l2d_bench.data.synthetic.Synthetic
n: 1000 # training and validation cases
n_test: 5000
d: 30
distribution: gaussian # or uniform
n_gaussians: 15
label_noise: 0.0
human_error_kept: 0.3
human_error_deferred: 0.0
