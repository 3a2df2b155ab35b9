"""What held-out cases led one to expect of a policy, and whether later cases bear it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from l2d_bench.costs import Costs
from l2d_bench.evaluation.intervals import Estimate, mean_over_cases
from l2d_bench.evaluation.measures import Measure
from l2d_bench.evaluation.metrics import Decisions, units_across_seeds

BEYOND_NOISE = 2.58  # standard errors, which chance exceeds once in 200 times


class Figure(NamedTuple):
    mean: float
    error: float = 0.0  # its standard error
    leeway: float = 0.0  # what people might add on cases unlike any that were answered

    @classmethod
    def of(cls, estimate: Estimate) -> "Figure":
        if not estimate.can_be_shown:
            return cls(np.nan)
        return cls(estimate.mean, estimate.over_cases.error, estimate.guesswork.unlike[1])

    def is_exceeded_by(self, later: Estimate) -> bool:
        at_least = later.mean + later.guesswork.unlike[0]
        noise = BEYOND_NOISE * np.hypot(self.error, later.over_cases.error)
        return bool(not later.guesswork.blind and at_least > self.mean + self.leeway + noise)


@dataclass(frozen=True)
class Promise:
    cost: Figure  # of a case; NaN if the log could not show it
    deferred: Figure  # the share of the cases
    source: str = "its held-out cases"
    completeness: float = 1.0  # of the log's outcomes; see `gaps.completeness`

    @classmethod
    def of(cls, held_out: Decisions, costs: Costs) -> Self:
        deferred = estimate([held_out], [Measure(held_out.deferred, held_out.weights)])
        return cls(cost_of([held_out], costs), Figure.of(deferred))

    def after_runs(self, tested: Sequence[Decisions], costs: Costs, sampling: str) -> Self:
        """Test cases chose nothing, so they show the cost better. The share deferred stays: the
        runs' policies had thresholds of their own."""
        return replace(self, cost=cost_of(tested, costs, sampling), source="the held-out runs")

    @classmethod
    def restored(cls, content: dict) -> Self:
        cost, deferred = (Figure(*map(float, content[name])) for name in ("cost", "deferred"))
        return cls(cost, deferred, str(content["source"]), float(content["completeness"]))


def estimate(
    tested: Sequence[Decisions],
    measures: Sequence[Measure],
    less: Sequence[Measure] = (),
    sampling: str = "fixed",
) -> Estimate:
    return mean_over_cases(sampling, units_across_seeds(tested), measures, less)


def cost_of(tested: Sequence[Decisions], costs: Costs, sampling: str = "fixed") -> Figure:
    measures = [own.case_costs(costs).deferring(own.deferred) for own in tested]
    return Figure.of(estimate(tested, measures, sampling=sampling))
