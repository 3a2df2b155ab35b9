"""From the runs of one config, a seed each, to means with intervals."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from l2d_bench.evaluation.calibration import Forecasts
from l2d_bench.evaluation.intervals import Estimate, mean_over_cases
from l2d_bench.evaluation.measures import CaseCosts, Measure
from l2d_bench.evaluation.metrics import units_across_seeds
from l2d_bench.experiment.results import Run

cached_units = lru_cache(maxsize=2)(units_across_seeds)


def estimate(
    runs: list[Run], measures: Sequence[Measure], less: Sequence[Measure] = ()
) -> Estimate:
    """`measures` and `less` have one for each run."""
    if not runs:
        return Estimate()
    units = cached_units(tuple(run.decisions for run in runs))
    return mean_over_cases(runs[0].sampling, units, measures, less)


def metric_estimates(runs: list[Run]) -> dict[str, Estimate]:
    """Every metric. A calibration error is biased upwards by noise, so it gets no interval."""
    measures = [run.decisions.measures(run.costs) for run in runs]
    estimates = {name: estimate(runs, [own[name] for own in measures]) for name in measures[0]}
    forecasts = [run.decisions.forecasts() for run in runs]
    for name in forecasts[0]:
        stated = np.concatenate([own[name].stated for own in forecasts])
        right = np.concatenate([own[name].right for own in forecasts])
        estimates[name] = Estimate(Forecasts(stated, right).calibration_error())
    for name in runs[0].metrics:
        estimates.setdefault(name, Estimate(float(values(runs, name).mean())))
    return estimates


def values(runs: list[Run], metric: str) -> np.ndarray:
    return np.array([run.metrics[metric] for run in runs], dtype=float)


def costs_of(run: Run) -> CaseCosts:
    return run.decisions.case_costs(run.costs)


def system_cost(run: Run) -> Measure:
    return costs_of(run).deferring(run.decisions.deferred)


def today_cost(run: Run) -> Measure:
    return run.decisions.today(run.costs)


def saving(ours: list[Run], theirs: list[Run]) -> Estimate:
    """How much less our runs cost than theirs, case by case, on the seeds that both have."""
    rivals = {run.seed: run for run in theirs}
    shared = [run for run in ours if run.seed in rivals]
    their_costs = [system_cost(rivals[run.seed]) for run in shared]
    return estimate(shared, their_costs, less=list(map(system_cost, shared)))


def counts_costs(run: Run) -> bool:
    """Whether it is judged by more than its errors."""
    return not run.costs.is_plain
