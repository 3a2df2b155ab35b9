"""How people would have done on the cases of a log that nobody answered.

It is fitted on the answered cases and stands in only for the others, so no case is judged by a
model that saw its answer. It knows nothing of any policy, and so is the same for all of them.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, ndtri

from l2d_bench.cases import Outcomes
from l2d_bench.evaluation.bins import Bins, as_numbers, bins_of, thinned
from l2d_bench.evaluation.guesses import Filling
from l2d_bench.gaps import is_blind_to_unreviewed, outcome_weights

MOST_COLUMNS = 16  # in the models of who was reviewed, and of who was right
MOST_FEATURES = 1024  # in the model of how hard a case is
MOST_FITTED = 50_000
OWN_RATES, OWN_SLOPES, OWN_CONFUSIONS = 10, 3, 30  # how many classes get each
UNLIKE = 0.1  # a case is unlike those reviewed if its chance was below this times the average
UNSEEN_SHIFT = 0.2  # how far the log odds of a mistake may differ in ways that no column shows


def fill_gaps(cases: Outcomes, X: Any, weights: np.ndarray | None = None) -> Filling:
    """`X` is an array, or a table whose numbers have been read. By default the `weights` are
    those of the log's outcomes."""
    weights = outcome_weights(cases) if weights is None else weights
    answered, counted, blind = cases.answered, weights > 0, is_blind_to_unreviewed(cases)
    if not answered.any() or answered[counted].all():  # nothing to learn from, or no need
        wrong = np.where(answered, 1 - cases.share_right, 0.5)
        no_doubts = np.zeros((len(cases), 0))
        return Filling(weights, wrong, no_doubts, counted & ~answered, None, blind)

    table = pd.DataFrame(X) if X.ndim == 2 else pd.DataFrame(index=range(len(cases)))
    bins = bins_of(table, n_ranges=int(np.clip(counted.sum() // 300, 4, 32)))
    names = telling_columns(table, bins, [cases.n_answers > 0, cases.y == commonest(cases)[0]])
    slopes = side_by_side([as_features(table[name], bins[name]) for name in names], len(cases))
    steps = [one_hot(bins[name].codes(table[name]), len(bins[name])) for name in names]
    chance = chance_of_review(cases, counted, slopes, steps)
    unlike = counted & ~answered & (chance < UNLIKE * answered[counted].mean())
    if cases.review_chance is not None:
        unlike &= ~(cases.review_chance > 0)

    design, priors = people_design(cases, slopes, ease(cases, table, bins), chance)
    wrong, doubts = chance_of_mistake(cases, design, priors)
    unseen = UNSEEN_SHIFT * ~answered * (1 - chance) * wrong * (1 - wrong)
    doubts = np.column_stack([doubts, unseen]).astype(np.float32)
    return Filling(weights, wrong, doubts, unlike, confusion(cases), blind)


def commonest(cases: Outcomes) -> np.ndarray:
    counts = np.bincount(cases.y[cases.labelled])
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


def telling_columns(table: pd.DataFrame, bins: dict[str, Bins], events: list[np.ndarray]) -> list:
    """Those that say most of any of the events. Who was right plays no part in the choice."""

    def information(name: str) -> float:
        codes = bins[name].codes(table[name])
        sizes = np.maximum(np.bincount(codes), 1)
        return sum(
            (np.bincount(codes, event - event.mean()) ** 2 / sizes).sum() / (event.var() or 1)
            for event in events
        )

    names = list(bins)
    return names if len(names) <= MOST_COLUMNS else sorted(names, key=information)[-MOST_COLUMNS:]


def one_hot(codes: np.ndarray, width: int) -> sparse.csr_array:
    n = len(codes)
    return sparse.csr_array((np.ones(n, np.float32), codes, np.arange(n + 1)), (n, width))


def side_by_side(blocks: list[np.ndarray], n_cases: int) -> np.ndarray:
    return np.column_stack([np.zeros((n_cases, 0)), *blocks]).astype(np.float32)


def as_features(column: pd.Series, bins: Bins) -> np.ndarray:
    """A number's normal score, which no outlier can stretch, or flags for the commonest values."""
    if bins.edges is None:
        return bins.codes(column)[:, None] == np.arange(min(len(bins.values), 4))
    sample = as_numbers(thinned(column))
    values, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
    if not len(values):
        return np.zeros((len(column), 0))
    scores = ndtri((counts.cumsum() - counts / 2) / counts.sum())
    return np.nan_to_num(np.interp(as_numbers(column), values, scores)).astype(np.float32)[:, None]


def some_of(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(np.flatnonzero(rows))[:MOST_FITTED]


def logistic(design: Any, target: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest weights, under normal priors with these spreads, and their precision."""

    def loss(weights: np.ndarray) -> float:
        logits = design @ weights
        misfit = (np.logaddexp(0, logits) - target * logits).sum()
        return misfit + (weights**2 / priors**2).sum() / 2

    weights = np.zeros(len(priors))
    for _ in range(30):
        p = expit(design @ weights)
        precision = design.T @ (design * (p * (1 - p))[:, None]) + np.diag(priors**-2.0)
        slope = design.T @ (target - p) - weights / priors**2
        step = np.linalg.solve(precision, slope)
        if step @ slope < 0.1:
            break
        while loss(weights + step) > loss(weights):
            step /= 2
        weights += step
    return weights, precision


def chance_of_review(
    cases: Outcomes, counted: np.ndarray, slopes: np.ndarray, steps: list[sparse.csr_array]
) -> np.ndarray:
    """From the columns and the class. The steps let it find a rule such as "above 500"."""
    classes = cases.y[:, None] == commonest(cases)[:OWN_RATES]
    smooth = side_by_side([np.ones(len(cases)), classes, slopes], len(cases))
    design = sparse.hstack([sparse.csr_array(smooth), *steps], "csr")
    priors = np.where(np.arange(design.shape[1]) < smooth.shape[1], 5.0, 1.0)
    rows = some_of(counted)
    return expit(design @ logistic(design[rows], cases.answered[rows], priors)[0])


def ease(cases: Outcomes, table: pd.DataFrame, bins: dict[str, Bins]) -> np.ndarray:
    """How far a linear classifier puts each case's true class ahead, as a score within its class.
    People tend to miss what models miss."""
    features = [as_features(table[name], bins[name]) for name in list(bins)[:MOST_FEATURES]]
    x, rows = side_by_side([np.ones(len(cases)), *features], len(cases)), some_of(cases.labelled)
    gram = x[rows].T @ x[rows] + x.shape[1] * np.eye(x.shape[1])
    by_class = one_hot(cases.y[rows], max(2, len(cases.classes))).T @ x[rows]
    weights, margins = np.linalg.solve(gram, by_class.T).astype(np.float32), []
    for block in np.array_split(np.arange(len(x)), 1 + len(x) // 4096):
        scores, own = x[block] @ weights, (np.arange(len(block)), cases.y[block])
        true = scores[own]
        scores[own] = -np.inf
        margins.append(true - scores.max(axis=1))
    within = pd.Series(np.concatenate(margins)).groupby(cases.y)
    return ndtri(((within.rank() - 0.5) / within.transform("size")).to_numpy())


def people_design(
    cases: Outcomes, slopes: np.ndarray, ease: np.ndarray, chance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs of the model of mistakes, and how large each one's weight is expected to be."""
    classes = cases.y[:, None] == commonest(cases)[:OWN_RATES]
    trends = np.column_stack([ease, ndtri(chance.clip(0.01, 0.99))])
    by_class = (classes[:, :OWN_SLOPES, None] * trends[:, None]).reshape(len(cases), -1)
    blocks = [
        (np.ones((len(cases), 1)), 3.0),
        (classes, 1.5),
        (trends, 0.7),
        (by_class, 0.3),
        (slopes, 0.3),
    ]
    priors = np.concatenate([np.full(block.shape[1], spread) for block, spread in blocks])
    return side_by_side([block for block, _ in blocks], len(cases)), priors


def chance_of_mistake(
    cases: Outcomes, design: np.ndarray, priors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """And how it moves with each of the independent errors in the model's weights."""
    rows = cases.answered
    weights, precision = logistic(design[rows], 1 - cases.share_right[rows], priors)
    wrong = expit(design @ weights).astype(np.float32)
    errors = np.linalg.cholesky(np.linalg.inv(precision)).astype(np.float32)
    return wrong, (wrong * (1 - wrong))[:, None] * (design @ errors)


def confusion(cases: Outcomes) -> np.ndarray | None:
    """For each true class, which wrong answers people give."""
    n_classes, answers = len(cases.classes), cases.answers
    if n_classes > OWN_CONFUSIONS:
        return None
    truth, counts = cases.y[answers.case], np.full((n_classes, n_classes), 1 / n_classes)
    known = (truth >= 0) & (answers.label >= 0)
    np.add.at(counts, (truth[known], answers.label[known]), answers.count[known])
    np.fill_diagonal(counts, 0)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
