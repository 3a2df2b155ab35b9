"""A new method: the cross-entropy surrogate, with easy cases weighted down."""

from dataclasses import dataclass

from l2d_bench import Surrogate


@dataclass(kw_only=True, eq=False)
class FocalSurrogate(Surrogate):
    gamma: float | tuple[float, ...] = (1.0, 2.0)

    searched = ("gamma",)

    def loss(self, g, gamma):
        focal = -((1 - g.log_p_y.exp()) ** gamma) * g.log_p_y
        return focal - g.log_p_defer, focal  # if the human is right; if the human is wrong
