"""Selective prediction: defer where the classifier is unsure."""

from dataclasses import dataclass

from torch import Tensor

from l2d_bench.methods.logits import Logits
from l2d_bench.methods.surrogate import Surrogate


@dataclass(kw_only=True, eq=False)
class SelectivePrediction(Surrogate):
    """A classifier trained by cross-entropy. The human's answers set only the threshold."""

    tune_threshold: bool = True

    def loss(self, g: Logits) -> tuple[Tensor, Tensor]:
        cross_entropy = -g.log_q_y
        return cross_entropy, cross_entropy

    def rejector(self, g: Logits) -> Tensor:
        return 1 - g.max_q
