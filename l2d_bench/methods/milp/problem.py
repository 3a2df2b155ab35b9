"""What the exact method minimises, and an honest count of what given weights achieve.

Weights are laid out as in `policy.scorers.LinearPair`.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from l2d_bench.cases import Cases
from l2d_bench.costs import ERRORS_ALONE, Costs
from l2d_bench.evaluation.curves import most_deferred, sweep, threshold_deferring
from l2d_bench.policy.scorers import LinearPair, Scores

TOLERANCE = 1e-9


@dataclass(frozen=True)
class Assessment:
    weights: np.ndarray
    errors: float
    loss: float  # errors, costs and the L1 term
    deferral_met: bool
    unfairness: float  # how far the gap between groups exceeds its tolerance

    @property
    def feasible(self) -> bool:
        return self.deferral_met and self.unfairness <= TOLERANCE

    def rank(self) -> tuple[bool, float, float]:
        return not self.deferral_met, round(self.unfairness, 8), round(self.loss, 8)


@dataclass(frozen=True)
class Problem:
    """A case that nobody answered is charged its classifier's error whether deferred or not. It
    counts towards the deferral limits, but not towards fairness."""

    cases: Cases
    costs: Costs = field(default_factory=Costs)
    l1: float = 0.0
    min_deferral: float = 0.0
    max_deferral: float = 1.0
    fairness_tolerance: float | None = None
    margin: float = 1e-4

    @cached_property
    def n_vectors(self) -> int:
        n_classes = len(self.cases.classes)
        return 0 if self.cases.existing is not None else 1 if n_classes == 2 else n_classes

    @cached_property
    def reach(self) -> np.ndarray:
        """Dividing by this puts each column, and the bias, within [-1, 1]."""
        largest = np.append(abs(self.cases.x).max(axis=0), 1).astype(float)
        return np.where(largest > 0, largest, 1)

    @cached_property
    def human_error(self) -> np.ndarray:
        return self.cases.answered * ERRORS_ALONE.human_mistakes(self.cases)

    @cached_property
    def importance(self) -> np.ndarray:
        return self.cases.weights / self.cases.weights.mean()

    @cached_property
    def stakes(self) -> np.ndarray:
        """The cost of answering wrongly, over answering rightly."""
        return self.importance * self.costs.stakes(self.cases)

    @cached_property
    def cost_of_deferring(self) -> np.ndarray:
        """Over answering rightly."""
        fees = self.importance * self.cases.answered * self.costs.net_fee
        return self.stakes * self.human_error + fees

    @cached_property
    def deferral_limits(self) -> tuple[int, int]:
        n = len(self.cases)
        fewest = int(np.ceil(self.min_deferral * n - TOLERANCE))
        return fewest, int(most_deferred(self.max_deferral, n))

    @cached_property
    def group_means(self) -> np.ndarray:
        """A matrix that averages over each group's answered cases; no rows without fairness."""
        if self.fairness_tolerance is None or self.cases.groups is None:
            return np.zeros((0, len(self.cases)))
        names = np.unique(self.cases.groups[self.cases.answered])
        members = (self.cases.groups == names[:, None]) & self.cases.answered
        return members / members.sum(axis=1, keepdims=True)

    @property
    def limits_deferral(self) -> bool:
        return (self.min_deferral, self.max_deferral) != (0, 1)

    @property
    def is_constrained(self) -> bool:
        return self.limits_deferral or self.fairness_tolerance is not None

    @property
    def constant_cost(self) -> float:
        """Of answering every case rightly."""
        return float(
            self.importance @ (self.costs.mistakes(self.cases, self.cases.y) + self.costs.answer)
        )

    @cached_property
    def existing_mistakes(self) -> np.ndarray:
        """Of the user's own classifier; none, if one is being learned."""
        if self.cases.existing is None:
            return np.zeros(len(self.cases))
        return ERRORS_ALONE.model_mistakes(self.cases, self.cases.existing.argmax(axis=1))

    def scores(self, weights: np.ndarray) -> Scores:
        return LinearPair(weights).score(self.cases.x, self.cases.existing)

    def trivial_bound(self) -> float:
        """The loss if every case went the cheaper way, and a learned classifier never erred."""
        deferring = np.where(self.cases.answered, self.cost_of_deferring, np.inf)
        return float(
            self.constant_cost + np.minimum(self.stakes * self.existing_mistakes, deferring).sum()
        )

    def unfairness(self, group_errors: np.ndarray) -> np.ndarray:
        if self.fairness_tolerance is None:
            return np.zeros(group_errors.shape[1:])
        return np.maximum(np.ptp(group_errors, axis=0) - self.fairness_tolerance, 0)

    def assess(self, weights: np.ndarray) -> Assessment:
        scores = self.scores(weights)
        deferred = scores.gain > 0
        errors = ERRORS_ALONE.of_system(self.cases, scores.label, deferred)
        cost = self.importance @ self.costs.of_system(self.cases, scores.label, deferred)
        penalty = self.l1 * len(errors) * abs(weights * self.reach).sum()
        fewest, most = self.deferral_limits
        return Assessment(
            weights,
            errors=float(errors.sum()),
            loss=float(cost + penalty),
            deferral_met=fewest <= deferred.sum() <= most,
            unfairness=float(self.unfairness(self.group_means @ errors)),
        )

    def with_best_bias(self, weights: np.ndarray) -> np.ndarray:
        """Move the rejector's bias to the best cut that meets the constraints: an exact search."""
        decided = self.scores(weights)
        scores = decided.gain.astype(np.float32)
        wrong = ERRORS_ALONE.model_mistakes(self.cases, decided.label)
        losses, separable = sweep(
            scores, -self.importance * self.costs.gains(self.cases, decided.label)
        )
        changes = self.group_means * (self.human_error - wrong)
        group_errors = sweep(np.broadcast_to(scores, changes.shape), changes)[0]
        unfairness = self.unfairness(group_errors + (self.group_means @ wrong)[:, None])
        counts, (fewest, most) = np.arange(len(losses)), self.deferral_limits
        allowed = separable & (fewest <= counts) & (counts <= most)
        distance = abs(counts - (scores > 0).sum())
        count = np.lexsort((distance, losses.round(8), unfairness.round(8), ~allowed))[0]
        moved = weights.copy()
        if count in (0, len(scores)):  # all or none, on new cases too
            moved[-1], moved[-1, -1] = 0, 1 if count else -1
        elif distance[count]:
            moved[-1, -1] -= threshold_deferring(scores, count)
        return moved

    def margins(self, weights: np.ndarray) -> np.ndarray:
        """How far each case's true class leads the best other."""
        outputs, y = self.cases.x @ weights[:-1, :-1].T + weights[:-1, -1], self.cases.y
        if self.n_vectors == 1:
            return outputs[:, 0] * (2 * y - 1)
        is_true = y[:, None] == np.arange(self.n_vectors)
        return outputs[is_true] - np.where(is_true, -np.inf, outputs).max(axis=1)

    def rescaled(self, weights: np.ndarray) -> np.ndarray:
        """The same decisions: as large as [-1, 1] allows; under L1, as small as γ allows."""
        result, scores = weights.copy(), self.scores(weights).gain
        parts = [(result[-1:], abs(scores))]
        if self.n_vectors:
            margins = self.margins(weights)
            parts.append(
                (result[:-1], margins[(margins > 0) & ((scores <= 0) | ~self.cases.answered)])
            )
        for part, margins in parts:
            size = max(abs(part * self.reach).max(), 1e-300)
            part /= max(size, margins.min(initial=np.inf) / self.margin) if self.l1 else size
        return result
