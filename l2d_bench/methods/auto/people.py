"""Fitting `AnswerSoftmax`. Kinds of effect come in one at a time, while the log shows another, each
with the ridge of the highest marginal likelihood. So people who are all alike stay alike, and one
with few answers stays average."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from l2d_bench.answers import Answers
from l2d_bench.cases import Cases
from l2d_bench.methods.auto.networks import bell_shaped
from l2d_bench.methods.auto.person_trees import fit_person_trees, suits_person_trees
from l2d_bench.methods.auto.weights import relative
from l2d_bench.policy.people import FAR, AnswerSoftmax, cues
from l2d_bench.policy.scorers import Scores

MOST_FEATURES, MOST_PRODUCTS = 1000, 10**7  # for any slopes: features, and answers x features
MOST_WEIGHTS = 10**5  # for each person to have slopes, or a confusion matrix, of their own
STEPS = 25  # of L-BFGS, after each change
OFF = 1e-9  # the variance of an effect that the log does not show
VARIANCES = np.geomspace(1e-4, 10, 21)
EVIDENCE = 2.5  # the log likelihood that an effect must add, or it is off
OUTLYING = 4  # standard deviations, past which one person's weight is not held to the others'


class Ridge(NamedTuple):
    evidence: float  # the log likelihood that an effect adds
    variance: np.ndarray  # of each weight, that gives it


@dataclass(eq=False)
class Effect:
    """`design` has a row an answer, and `weights` a row for each of its columns."""

    design: Any
    weights: np.ndarray  # with a column a class for a leaning, and else just one
    variance: Any = OFF  # of the ridge, for all the weights or for each
    is_tuned: bool = True
    direction: np.ndarray | None = None  # how one weight moves the logits of all the answers

    @property
    def is_on(self) -> bool:
        return np.max(self.variance) > OFF

    def logits(self) -> np.ndarray:
        values = self.design @ self.weights
        return values if self.direction is None else values * self.direction

    def gradient(self, residuals: np.ndarray) -> np.ndarray:
        if self.direction is not None:
            residuals = np.einsum("ik,ik->i", residuals, self.direction)[:, None]
        return self.design.T @ residuals

    def curvature(self, p: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The diagonal of the loss's second derivative."""
        spread = p * (1 - p)
        if (d := self.direction) is not None:
            spread = ((p * d**2).sum(axis=1) - (p * d).sum(axis=1) ** 2)[:, None]
        return (self.design**2).T @ (counts * spread)

    def best_ridge(self, p: np.ndarray, residuals: np.ndarray, counts: np.ndarray) -> Ridge:
        """Each weight is taken for a noisy reading, with all the others held where they are."""
        precision = self.curvature(p, counts) + 1e-9
        squares = (self.weights - self.gradient(residuals) / precision) ** 2 * precision
        spreads = (1 + precision * variance for variance in VARIANCES)
        evidence = [(squares * (1 - 1 / s) - np.log(s)).sum() / 2 for s in spreads]
        usual = VARIANCES[np.argmax(evidence)]
        is_outlier = (squares > OUTLYING**2 * (1 + precision * usual)) & (precision > 2)
        of_outliers = (squares[is_outlier] - OUTLYING**2).sum() / 2
        overcount = 2 if self.direction is None else 1  # one class's gain is the others' loss
        variance = np.where(is_outlier, squares / precision, usual)
        return Ridge(max(*evidence, of_outliers) / overcount, variance)


def by_kind(kind: np.ndarray, n_kinds: int, values: np.ndarray | None = None) -> Any:
    """A design in which each kind of answer has columns of its own, for `values` or for a 1."""
    values = np.ones((len(kind), 1)) if values is None else values
    n, width = values.shape
    columns = (kind[:, None] * width + np.arange(width)).ravel()
    return sparse.csr_array(
        (values.ravel(), columns, np.arange(n + 1) * width), (n, n_kinds * width)
    )


def effects_of(
    answers: Answers, y: np.ndarray, beliefs: Scores, z: np.ndarray, n_people: int
) -> dict[str, Effect]:
    likely, usual = (cue[answers.case] for cue in cues(beliefs))
    (n, n_classes), person, z = likely.shape, answers.person, z[answers.case]
    is_truth = np.eye(n_classes)[y]

    def leaning(design: Any) -> Effect:
        return Effect(design, np.zeros((design.shape[1], n_classes)))

    def skill(design: Any, variance: float = OFF) -> Effect:
        return Effect(design, np.zeros((design.shape[1], 1)), variance, variance == OFF, is_truth)

    effects = {
        "accuracy": skill(np.ones((n, 1)), 25),
        "cues": skill(np.column_stack([c[np.arange(n), y] for c in (likely, usual)]), 1),
        "following": Effect(np.ones((n, 1)), np.zeros((1, 1)), 1, False, likely),
        "class": skill(by_kind(y, n_classes)),
        "confusion": leaning(by_kind(y, n_classes)),
    }
    if n_people:
        effects["person"] = skill(by_kind(person, n_people))
        effects["speciality"] = skill(by_kind(person * n_classes + y, n_people * n_classes))
        effects["leaning"] = leaning(by_kind(person, n_people))
    if n_classes > 2 and 0 < n_people * n_classes**2 <= MOST_WEIGHTS:
        effects["own confusion"] = leaning(by_kind(person * n_classes + y, n_people * n_classes))
    if z.shape[1]:
        effects |= {"skill slopes": skill(z), "leaning slopes": leaning(z)}
        if 0 < n_people * z.shape[1] * n_classes <= MOST_WEIGHTS:
            own = by_kind(person, n_people, z)
            effects["own skill slopes"] = skill(own)
            effects["own leaning slopes"] = leaning(own)
    return effects


def chances_of(effects: list[Effect]) -> np.ndarray:
    logits = sum((effect.logits() for effect in effects[1:] if effect.is_on), effects[0].logits())
    odds = np.exp(logits.clip(-50, 50))
    return odds / (odds @ np.ones((odds.shape[1], 1)))


def settle(effects: list[Effect], labels: np.ndarray, counts: np.ndarray) -> None:
    """Move the weights to the likeliest, in units that make the loss about round."""
    effects = [effect for effect in effects if effect.is_on]
    p, rows = chances_of(effects), np.arange(len(labels))
    scales = [(e.curvature(p, counts) + 1 / e.variance) ** -0.5 for e in effects]
    ends = np.cumsum([effect.weights.size for effect in effects])

    def place(flat: np.ndarray) -> None:
        for effect, scale, own in zip(effects, scales, np.split(flat, ends), strict=False):
            effect.weights = own.reshape(scale.shape) * scale

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        place(flat)
        residuals = chances_of(effects)
        loss = -counts[:, 0] @ np.log(residuals[rows, labels])
        loss += sum((e.weights**2 / e.variance).sum() for e in effects) / 2
        residuals[rows, labels] -= 1
        residuals *= counts
        slopes = (e.gradient(residuals) + e.weights / e.variance for e in effects)
        return loss, np.concatenate([(g * s).ravel() for g, s in zip(slopes, scales, strict=True)])

    start = np.concatenate([(e.weights / s).ravel() for e, s in zip(effects, scales, strict=True)])
    options = {"maxiter": STEPS, "ftol": 1e-5, "maxcor": 5}
    place(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x)


def add_effects(effects: list[Effect], labels: np.ndarray, counts: np.ndarray) -> None:
    """Effects that overlap would all claim one pattern if they came in together."""
    settle(effects, labels, counts)
    tuned = [effect for effect in effects if effect.is_tuned]
    while True:
        p = chances_of(effects)
        residuals = counts * (p - np.eye(p.shape[1])[labels])
        ridges = {effect: effect.best_ridge(p, residuals, counts) for effect in tuned}
        waiting = [e for e in tuned if not e.is_on and ridges[e].evidence > EVIDENCE]
        best = max(waiting, key=lambda effect: ridges[effect].evidence, default=None)
        for effect in tuned:
            if effect.is_on or effect is best:
                effect.variance = ridges[effect].variance
        settle(effects, labels, counts)
        if best is None:
            return


def fit_answer_softmax(cases: Cases, beliefs: Scores, n_people: int, seed: int) -> AnswerSoftmax:
    """From out-of-fold beliefs. With no people, everyone is the average person."""
    answers, warp = cases.answers, bell_shaped(cases.x)
    y = cases.y[answers.case]
    counts = answers.count[:, None] * relative(cases.weights)[answers.case]
    has_slopes = cases.x.shape[1] <= min(MOST_FEATURES, MOST_PRODUCTS / len(y))
    z = warp(cases.x).clip(-FAR, FAR).astype(float) if has_slopes else np.zeros((len(cases), 0))
    axes = np.linalg.eigh(z.T @ z).eigenvectors  # along these, slopes tell of each other least
    named = effects_of(answers, y, beliefs, z @ axes, n_people)
    effects = list(named.values())
    add_effects(effects, answers.label, counts)
    weights = {name: e.weights for name, e in named.items() if e.is_on or name == "confusion"}
    axes = axes if any("slopes" in name for name in weights) else np.zeros((0, 0))
    model = assembled(weights, n_people, axes, warp)
    if not suits_person_trees(cases, n_people):
        return model
    right = chances_of(effects)[np.arange(len(y)), y].clip(1e-6, 1 - 1e-6)
    trees = fit_person_trees(cases, cases.y, counts[:, 0], seed, np.log(right / (1 - right)))
    return replace(model, trees=trees)


def assembled(
    weights: dict[str, np.ndarray], n_people: int, axes: np.ndarray, warp: Any
) -> AnswerSoftmax:
    n_classes = len(weights["confusion"])

    def by_person(name: str, *shape: int) -> np.ndarray:
        """With the average person's zeros last."""
        own = weights[name].reshape(n_people, *shape) if name in weights else np.zeros((0, *shape))
        return np.concatenate([own, np.zeros((1, *shape))])

    def slopes(kind: str, width: int) -> np.ndarray:
        own = by_person(f"own {kind} slopes", len(axes), width)
        return axes @ (weights.get(f"{kind} slopes", 0) + own)

    accuracy = weights["accuracy"] + weights.get("class", np.zeros((n_classes, 1)))
    confusion = weights["confusion"] + np.diagflat(accuracy)
    return AnswerSoftmax(
        confusion=confusion + by_person("own confusion", n_classes, n_classes),
        leaning=by_person("leaning", n_classes),
        skill=by_person("person", 1) + by_person("speciality", n_classes),
        following=weights["following"].item(),
        cue_weights=weights["cues"][:, 0],
        warp=warp,
        leaning_slopes=slopes("leaning", n_classes),
        skill_slopes=slopes("skill", 1),
    )
