"""Methods whose network has a defer logit: their score, and how validation cases rate it."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from l2d_bench.evaluation.curves import attainable_gains, most_deferred
from l2d_bench.methods.gradient import GradientMethod, as_task
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.plug_ins import OwnRejector
from l2d_bench.methods.pricing import require_answers
from l2d_bench.methods.unequal_costs import ByWeights
from l2d_bench.policy.formulas import FORMULAS
from l2d_bench.policy.networks import Network
from l2d_bench.policy.scorers import NetworkScorer, Scorer
from l2d_bench.splits import Split
from l2d_bench.training.batches import Batch
from l2d_bench.training.tasks import Task


@dataclass(kw_only=True, eq=False)
class RejectorMethod(GradientMethod):
    """
    Parameters
    ----------
    tune_threshold : bool
        Search for the threshold on validation data, rather than use the method's own. A budget or
        a cost always does.
    """

    tune_threshold: bool = False

    honours_costs = ByWeights
    formula: ClassVar[str] = "margin"  # of `policy.formulas`

    def rejector(self, g: Logits) -> Tensor:
        """The deferral score."""
        return FORMULAS[self.formula].gain(g)

    def own_threshold(self, split: Split) -> float:
        return 0.0

    def check_split(self, split: Split) -> None:
        super().check_split(split)
        if not self.cross_fit:
            require_answers(split.validation.answered, "validation")

    def task(self, split: Split) -> Task:
        task = as_task(split, self.tariff)
        cases, costs = split.validation, self.tariff
        weights = cases.weights * cases.answered / max(cases.weights @ cases.answered, 1e-9)
        stakes = costs.stakes(cases)
        for_merit = {  # shares of the mean cost, over what right decisions would cost
            "if_wrong": weights * stakes,
            "if_deferred": weights * (stakes * (1 - cases.share_right) + costs.net_fee),
            "threshold": np.full(len(cases), self.own_threshold(split)),
        }
        return replace(task, validation=task.validation | for_merit)

    def merit(self, g: Logits, batch: Batch) -> np.ndarray:
        """One less each member's system cost, at the threshold that it would be given."""
        weight, if_wrong, if_deferred, threshold = (
            batch[name].cpu().numpy() for name in ("weight", "if_wrong", "if_deferred", "threshold")
        )
        real, scores = weight > 0, self.rejector(g).cpu().numpy()
        mistakes = real * if_wrong * (g.labels != batch["y"]).cpu().numpy()
        gains = mistakes - real * if_deferred
        if self.tune_threshold or self.has_terms:
            limit = most_deferred(self.budget, real.sum(-1, keepdims=True))
            gain = attainable_gains(np.where(real, scores, -np.inf), gains, limit).max(axis=-1)
        else:
            gain = (gains * (scores > threshold)).sum(-1, float)
        return 1 - mistakes.sum(-1, float) + gain

    def learned(
        self,
        split: Split,
        chosen: dict[str, Any],
        rejector: Network,
        classifier: Network | None = None,
    ) -> Learned:
        scorer: Scorer = NetworkScorer(self.formula, rejector, classifier)
        if type(self).rejector is not RejectorMethod.rejector:
            name, options = type(self).__name__, self.recorded_options()
            scorer = OwnRejector(name, options, rejector, classifier, type(self))
        return Learned(scorer, chosen, None if self.tune_threshold else self.own_threshold(split))
