"""Uncertainty over seeds."""

from collections.abc import Sequence

import numpy as np


def mean_and_error(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """Mean and standard error of the values that exist. One value has no standard error."""
    known = np.array([value for value in values if not np.isnan(value)])
    mean = known.mean() if len(known) else np.nan
    return mean, known.std(ddof=1) / np.sqrt(len(known)) if len(known) > 1 else np.nan


def paired_interval(
    differences: Sequence[float] | np.ndarray, test_to_train: float = 0.0, level: float = 0.95
) -> tuple[float, float]:
    """A t interval for the mean of per-seed differences.

    Seeds that resplit the same cases are correlated. `test_to_train`, the ratio of the two sets'
    sizes, widens the interval for that (Nadeau and Bengio 2003). It is 0 for fresh draws.
    """
    from scipy.special import stdtrit

    mean, error = mean_and_error(differences)
    n = len(differences)
    half = stdtrit(n - 1, (1 + level) / 2) * error * np.sqrt(1 + n * test_to_train)
    return mean - half, mean + half


def means_differ(first: np.ndarray, second: np.ndarray, n_tests: int = 1) -> bool:
    """Whether two samples' means differ at the 1% level, shared among `n_tests` such tests."""
    from statistics import NormalDist

    if min(len(first), len(second)) < 2:
        return False
    error = np.concatenate([first, second]).std() * np.sqrt(1 / len(first) + 1 / len(second))
    limit = NormalDist().inv_cdf(1 - 0.005 / n_tests) * error
    return bool(error > 0 and abs(first.mean() - second.mean()) > limit)
