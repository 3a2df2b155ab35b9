_target_: focal.FocalSurrogate
gamma: [1.0, 2.0]
