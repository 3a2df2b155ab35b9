_target_: l2d_bench.data.hatespeech.HateSpeech
human: single # or all
