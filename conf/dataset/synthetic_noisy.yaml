defaults: [synthetic, _self_]
d: 10
n_gaussians: 20
label_noise: 0.1
human_error_kept: 0.4
human_error_deferred: 0.1
