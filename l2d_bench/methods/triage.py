"""Differentiable triage (Okati et al. 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from l2d_bench.errors import require_choice
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.two_stage import TwoStage
from l2d_bench.training.batches import Arrays, Batch

# `drop`: the classifier ignores cases that belong to the human.
# `model_first`: a case belongs to the human only if the classifier also gets it wrong.
VARIANTS = {
    "okati": {"drop": 1.0, "model_first": 1.0},
    "human_errors": {"drop": 1.0, "model_first": 0.0},
    "all_cases": {"drop": 0.0, "model_first": 0.0},
}


@dataclass(kw_only=True, eq=False)
class DifferentiableTriage(TwoStage):
    """The classifier learns from the cases that are its own; a rejector learns which those are.

    Parameters
    ----------
    variant : str or list of str
        "okati" is the published method. "human_errors" and "all_cases" are the two settings in
        the code of Mozannar et al. Of several, the best on validation data is kept.
    """

    variant: str | Sequence[str] = tuple(VARIANTS)
    tune_threshold: bool = True

    def variants(self) -> dict[str, dict[str, float]]:
        names = [self.variant] if isinstance(self.variant, str) else self.variant
        for name in names:
            require_choice("variant", name, VARIANTS)
        return {name: VARIANTS[name] for name in names}

    def case_weights(self, g: Logits, batch: Batch) -> Tensor:
        model_right = g.true >= g.top
        return 1 - batch["drop"] * batch["right"] * (1 - batch["model_first"] * model_right)

    def target(self, problem: Arrays) -> np.ndarray:
        model_right = problem["given"].argmax(axis=1) == problem["y"]
        return problem["right"] * (1 - problem["model_first"] * model_right)

    def rejector(self, g: Logits) -> Tensor:
        return g.defer
