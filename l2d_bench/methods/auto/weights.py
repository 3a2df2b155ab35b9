"""Weighing the candidates' opinions by their out-of-fold likelihood, which is a far less noisy
guide than accuracy."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from l2d_bench.cases import Cases
from l2d_bench.costs import ERRORS_ALONE, Costs
from l2d_bench.methods.unequal_costs import usual_accuracy
from l2d_bench.policy.blend import Blend, Opinions, log_softmax

NEGLIGIBLE = 0.02
FEW_CASES = 5000


def fit_blend(opinions: Opinions, cases: Cases, costs: Costs) -> Blend:
    """A blend that has its weights, but no candidates yet."""
    n_classes, k = opinions.label.shape[1:]
    targets = np.eye(n_classes)[cases.y] * relative(cases.weights)
    label = fit_weights(opinions.label, targets, np.full(k, 1 / k), np.full(k, 2.0))
    shares, known = np.exp(log_softmax(opinions.label @ label)), cases[cases.answered]
    features = opinions.human_features(shares)[np.flatnonzero(cases.answered), known.y]
    features = np.hstack([features, np.eye(n_classes)[known.y]])
    has_view = opinions.human.any(axis=(0, 1))
    prior = np.r_[0.5 * has_view / max(1, has_view.sum()), np.zeros(2 + n_classes)]
    pull = np.r_[np.full(k + 2, 0.5), np.full(n_classes, 4.0)]
    targets = np.c_[1 - known.share_right, known.share_right] * relative(known.weights)
    human, offsets = np.split(
        fit_weights(np.stack([0 * features, features], 1), targets, prior, pull), [k + 2]
    )
    blend = Blend([], n_classes, label, human, usual_accuracy(cases, costs), 1.0, offsets)
    return replace(blend, trust=trust_in_human_model(blend, opinions, cases))


def relative(weights: np.ndarray) -> np.ndarray:
    """As a column that adds up to the number of equal cases that would tell as much."""
    return (weights * weights.sum() / (weights @ weights))[:, None]


def trust_in_human_model(blend: Blend, opinions: Opinions, cases: Cases) -> float:
    """With few cases, the human's average accuracy is safer than a model of it. The model gets
    half the say once it predicts the gain of deferring better by two standard errors."""
    modelled = blend.weigh(opinions, cases.existing)
    averaged = replace(blend, trust=0.0).weigh(opinions, cases.existing)
    saved = ERRORS_ALONE.savings(cases, modelled.label)
    wins = cases.answered * ((saved - averaged.gain) ** 2 - (saved - modelled.gain) ** 2)
    return float(ndtr(wins.sum() / np.sqrt(wins @ wins + 1e-12) - 2))


def fit_weights(
    features: np.ndarray, targets: np.ndarray, prior: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """Weights w for softmax(features @ w), pulled towards `prior`. A candidate's cannot be
    negative, and is dropped if negligible so that new cases need not be put to it."""
    totals = targets.sum(axis=1, keepdims=True)

    def loss_and_gradient(w: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(features @ w)
        of_fit = np.tensordot(np.exp(log_p) * totals - targets, features, 2)
        gradient = of_fit + 2 * pull * (w - prior)
        return pull @ (w - prior) ** 2 - (targets * log_p).sum(), gradient

    bounds = [(0 if is_candidate else None, None) for is_candidate in prior > 0]
    weights = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.where((prior > 0) & (weights < NEGLIGIBLE), 0, weights)


def honest_accuracy(blend: Blend, opinions: Opinions, folds: list[Cases]) -> float:
    """System accuracy out of fold, with no budget or costs. On few cases even a blend's weights fit
    noise, so each fold is then scored with weights that come from the others."""
    cases = sum(folds[1:], folds[0])
    fold = np.repeat(np.arange(len(folds)), list(map(len, folds)))
    errors = np.empty(len(cases))
    for k, own in enumerate(folds):
        others = fold != k
        if len(cases) <= FEW_CASES and cases.answered[others].any():
            blend = fit_blend(opinions[others], cases[others], ERRORS_ALONE)
        scores = blend.weigh(opinions[~others], own.existing)
        errors[~others] = ERRORS_ALONE.of_system(own, scores.label, scores.gain > 0)
    return 1 - float(errors[cases.answered].mean())


def describe(blend: Blend, names: list[str], accuracy: float) -> dict[str, object]:
    weights, listed = {}, {}
    for head, own in {"label": blend.label_weights, "human": blend.human_weights}.items():
        weights[head] = {name: float(w) for name, w in zip(names, own, strict=False) if w}
        listed[head] = " + ".join(f"{w:.2f} {name}" for name, w in weights[head].items()) or "none"
    summary = (
        f"label: {listed['label']}; human: {listed['human']}, trusted {blend.trust:.0%} over "
        f"their average accuracy; out-of-fold system accuracy {accuracy:.1%}."
    )
    return {"weights": weights, "out_of_fold_accuracy": accuracy, "summary": summary}
