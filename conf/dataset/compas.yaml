_target_: l2d_bench.data.compas.Compas
human: majority # or single, or all
race_shown: true
