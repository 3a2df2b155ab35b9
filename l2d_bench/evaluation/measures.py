"""Figures kept case by case, which is what an interval needs."""

from dataclasses import dataclass, replace

import numpy as np

from l2d_bench.cases import Outcomes
from l2d_bench.costs import Costs
from l2d_bench.evaluation.guesses import Filling, Guess


@dataclass(frozen=True, eq=False)
class Measure:
    """A weighted mean over cases, before it is taken."""

    values: np.ndarray
    weights: np.ndarray  # 0 or False for a case that does not count
    stake: float = 1.0  # about how far one case's value can move
    guess: Guess | None = None  # where the log has gaps
    lean: np.ndarray | float = 0.0  # how far each value moves with what a person costs

    @property
    def total(self) -> float:
        return float(np.sum(self.values * self.weights))

    @property
    def mean(self) -> float:
        weight = float(self.weights.sum())
        return self.total / weight if weight else np.nan

    def among(self, cases: np.ndarray | bool) -> "Measure":
        return replace(self, weights=self.weights * cases)

    def complement(self) -> "Measure":
        return replace(self, values=1.0 - self.values, lean=-self.lean)


@dataclass(frozen=True, eq=False)
class CaseCosts:
    """What each case costs if the model decides it, and what deferring it gains."""

    kept: np.ndarray
    gains: np.ndarray
    weights: np.ndarray
    stake: float  # what a mistake costs, with the dear ones weighing more
    guess: Guess | None = None
    sway: np.ndarray | float = 1.0  # how much of a person's mistake reaches the final label

    def deferring(self, deferred: np.ndarray | float) -> Measure:
        """`deferred` is each case's chance of going to a person: 0 for the classifier alone."""
        values = self.kept - deferred * self.gains
        return Measure(values, self.weights, self.stake, self.guess, self.sway * deferred)


def case_costs(
    cases: Outcomes,
    labels: np.ndarray,
    costs: Costs,
    filling: Filling | None = None,
    fused: np.ndarray | None = None,
) -> CaseCosts:
    """The source of every cost and system accuracy that is reported, and of which cases count.
    With no `filling` for a log's gaps, only those with a label and an answer can. `fused` gives
    the final label for each case and answer, if the answer does not simply stand."""
    weights = cases.answered if filling is None else filling.weights
    answers, final = cases.answers, cases
    if fused is not None:
        final = replace(cases, answers=replace(answers, label=fused[answers.case, answers.label]))
    counted, gains = weights > 0, costs.gains(final, labels)
    mistakes = costs.model_mistakes(cases, labels)
    sway: np.ndarray | float = 1.0
    guess = None if filling is None else Guess.of(cases, filling, costs)
    if guess is not None:
        guessed = guess.cost
        if fused is not None:
            guessed, sway = guess.once_fused(cases, costs, fused)
        gains = np.where(guess.needed, mistakes - guessed - costs.net_fees(cases), gains)
    stakes = np.abs(costs.stakes(cases)[counted])
    return CaseCosts(
        kept=np.where(counted, mistakes + costs.answer, 0.0),
        gains=np.where(counted, gains, 0.0),
        weights=weights,
        stake=float(np.average(stakes, weights=stakes)) if stakes.any() else 1.0,
        guess=guess,
        sway=sway,
    )
