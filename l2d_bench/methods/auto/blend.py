"""Weighing the candidates' opinions by their out-of-fold likelihood, which is a far less noisy
guide than accuracy. `opinions` has shape (cases, 2, classes, candidates)."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, ndtr, softmax

from l2d_bench.cases import Cases

Blend = dict[str, Any]
NEGLIGIBLE = 0.02


def fit_blend(opinions: np.ndarray, cases: Cases) -> Blend:
    k = opinions.shape[-1]
    label = fit_weights(opinions[:, 0], np.eye(len(cases.classes))[cases.y], np.full(k, 1 / k), 2.0)
    rows = np.flatnonzero(cases.answered)
    features = human_features(opinions, softmax(opinions[:, 0] @ label, axis=1))[
        rows, cases.y[rows]
    ]
    right, prior = cases.share_right[rows], np.r_[np.full(k, 0.5 / k), 0, 0]
    human = fit_weights(np.stack([0 * features, features], 1), np.c_[1 - right, right], prior, 0.5)
    blend = {"label": label, "human": human, "mean_right": right.mean(), "trust": 1.0}
    return blend | {"trust": trust_in_human_model(opinions, cases, blend)}


def trust_in_human_model(opinions: np.ndarray, cases: Cases, blend: Blend) -> float:
    """With few cases, the human's average accuracy is safer than a model of it. The model gets
    half the say once it predicts the gain of deferring better by two standard errors."""
    labels, modelled = expected_gain(opinions, blend, cases.given)
    _, averaged = expected_gain(opinions, blend | {"trust": 0.0}, cases.given)
    gains = cases.share_right - (labels == cases.y)
    wins = cases.answered * ((gains - averaged) ** 2 - (gains - modelled) ** 2)
    return float(ndtr(wins.sum() / np.sqrt(wins @ wins + 1e-12) - 2))


def fit_weights(
    features: np.ndarray, targets: np.ndarray, prior: np.ndarray, pull: float
) -> np.ndarray:
    """Weights w for softmax(features @ w), pulled towards `prior`. A candidate's cannot be
    negative, and is dropped if negligible so that new cases need not be put to it."""

    def loss_and_gradient(w: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(features @ w, axis=1)
        gradient = np.tensordot(np.exp(log_p) - targets, features, 2) + 2 * pull * (w - prior)
        return pull * ((w - prior) ** 2).sum() - (targets * log_p).sum(), gradient

    bounds = [(0 if is_candidate else None, None) for is_candidate in prior > 0]
    weights = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.where((prior > 0) & (weights < NEGLIGIBLE), 0, weights)


def human_features(opinions: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """People, too, err more where the true label is one that the blend finds unlikely."""
    odds = np.log((shares + 1e-4) / (1 - shares + 1e-4)) / 3
    return np.concatenate([opinions[:, 1], np.stack([odds, np.ones_like(odds)], -1)], axis=-1)


def expected_gain(
    opinions: np.ndarray, blend: Blend, given: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each case's label, and Σ_y P(y | x) P(human right | x, y) less P(label | x)."""
    shares = softmax(opinions[:, 0] @ blend["label"], axis=1)
    human_right = (shares * expit(human_features(opinions, shares) @ blend["human"])).sum(axis=1)
    human_right = blend["trust"] * human_right + (1 - blend["trust"]) * blend["mean_right"]
    labels = (shares if given is None else given).argmax(axis=1)
    return labels, human_right - shares[np.arange(len(labels)), labels]


def describe(blend: Blend, names: list[str], accuracy: float) -> dict[str, Any]:
    weights, listed = {}, {}
    for head in ("label", "human"):
        weights[head] = {name: float(w) for name, w in zip(names, blend[head], strict=False) if w}
        listed[head] = " + ".join(f"{w:.2f} {name}" for name, w in weights[head].items()) or "none"
    summary = (
        f"label: {listed['label']}; human: {listed['human']}, trusted {blend['trust']:.0%} over "
        f"their average accuracy; out-of-fold system accuracy {accuracy:.1%}."
    )
    return {"weights": weights, "out_of_fold_accuracy": accuracy, "summary": summary}
