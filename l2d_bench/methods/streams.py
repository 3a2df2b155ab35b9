"""The refusal stream methods in the benchmark: the test cases arrive one at a time, and each
label is revealed after the decision.

A policy cannot go on learning. That of a stream method is therefore its forest and threshold as
the training and validation cases leave them.
"""

from dataclasses import dataclass, replace

import numpy as np

from l2d_bench.cases import Cases
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.methods.base import Method, Prepared, Tested, read
from l2d_bench.methods.conformal import ConformalDefer, calibrated, require_fair_sample
from l2d_bench.methods.forest import fit_forest, new_forest
from l2d_bench.methods.learned import Learned
from l2d_bench.policy.columns import Embed
from l2d_bench.policy.policy import Policy
from l2d_bench.policy.scorers import RefusalScorer
from l2d_bench.refusal.online import OnlineRefusal
from l2d_bench.refusal.rules import require_one_level
from l2d_bench.refusal.specialists import Specialists
from l2d_bench.splits import Split


@dataclass(kw_only=True, eq=False)
class OnlineForest(Method):
    """On the test stream it starts from nothing, and learns from the stream alone."""

    epsilon: float = 0.05
    delta: float = 0.1
    rule: str = "certified"
    substreams: int = 2

    needs_human = False
    why_no_cross_fit = ConformalDefer.why_no_cross_fit

    def prepare(self, split: Split, embed: Embed) -> Prepared:
        require_one_level(self.epsilon, "the benchmark's online stream")
        if self.rule == "certified":
            require_fair_sample(split)
        return super().prepare(split, embed)

    def learn(self, split: Split) -> Learned:
        scorer = RefusalScorer(fit_forest(split.train, split.seed)[0], self.rule)
        learned = calibrated(scorer, split, self.epsilon, self.delta)
        return replace(learned, chosen={"epsilon": self.epsilon})

    def test(self, policy: Policy, split: Split, cases: Cases, embed: Embed) -> Tested:
        forest = new_forest(split.seed)
        online = OnlineRefusal(forest, self.epsilon, self.delta, self.rule, self.substreams)
        x = cases.x if isinstance(cases.x, np.ndarray) else read(cases, policy.columns, embed).x
        labels, refused = online.run(x, cases.y)
        prediction = np.array([-1 if label is None else label for label in labels])
        decided = {"prediction": prediction, "score": 1.0 * refused, "deferred": refused}
        return Decisions(**cases.outcomes(), **decided), policy.chosen_


@dataclass(kw_only=True, eq=False)
class SpecialistForest(ConformalDefer):
    """The experts are one classifier at its calibrated threshold, and at two stricter ones."""

    def prepare(self, split: Split, embed: Embed) -> Prepared:
        require_one_level(self.epsilon, "Specialists")
        return super().prepare(split, embed)

    def test(self, policy: Policy, split: Split, cases: Cases, embed: Embed) -> Tested:
        offline, chosen = super().test(policy, split, cases, embed)
        calibration = policy.scores(split.validation.x, policy.columns.reader(embed)).gain
        stricter = np.minimum(np.quantile(calibration, [0.25, 0.5]), policy.threshold_)
        awake = offline.score[:, None] <= [*stricter, policy.threshold_]
        advice = np.where(awake, offline.prediction[:, None].astype(object), None)  # type: ignore[call-overload]
        mixer = Specialists(awake.shape[1], chosen["epsilon"], split.seed)
        refused, bounds = [], []
        for rows in np.array_split(np.arange(len(cases)), 50):
            refused.append(mixer.run(advice[rows], cases.y[rows])[1])
            bounds.append(mixer.error_bound())
        decisions = replace(offline, deferred=np.concatenate(refused))
        return decisions, {"epsilon": chosen["epsilon"], "error_bounds": bounds}
