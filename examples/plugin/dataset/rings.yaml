_target_: rings.Rings
n: 1000
