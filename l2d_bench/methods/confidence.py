"""Comparing confidences (Raghu et al. 2019)."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from l2d_bench.methods.logits import Logits
from l2d_bench.methods.two_stage import TwoStage
from l2d_bench.training.batches import Arrays


@dataclass(kw_only=True, eq=False)
class CompareConfidence(TwoStage):
    """Defers where a model of whether the human is right is more confident than the classifier."""

    def target(self, problem: Arrays) -> np.ndarray:
        return problem["right"]

    def rejector(self, g: Logits) -> Tensor:
        return g.defer.sigmoid() - g.max_q
