"""Ways to defer that learn nothing, to hold a method against. Each gives, for a run's classifier,
the chance that each test case goes to a person."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from l2d_bench.evaluation.curves import Ranking
from l2d_bench.experiment.results import Run
from l2d_bench.report.estimates import costs_of

HUMAN_ALONE, TODAY = "human alone", "today's practice"
Deferral = Callable[[Run], np.ndarray | float]


def as_a_pool(run: Run) -> Run:
    """The same cases, were each to go to anyone who answered it, and their answer to stand."""
    return replace(run, decisions=replace(run.decisions, asked=None, fused=None))


def always(run: Run) -> float:
    return 1.0


def never(run: Run) -> float:
    return 0.0


def at_random(run: Run) -> float:
    """As many cases as the run defers."""
    return float(run.decisions.deferred.mean())


def oracle(run: Run) -> np.ndarray:
    """Knowing every outcome: the cases that gain or, within a budget, those that gain most."""
    gains, budget = costs_of(run).gains, run.terms["budget"]
    return (gains > 0) * (1.0 if budget is None else Ranking(gains).deferring(budget))
