"""Refusal as a deferral method: the cases that are refused go to the human."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from l2d_bench.cases import Cases, Outcomes
from l2d_bench.errors import NotApplicableError, require
from l2d_bench.gaps import needs_review, outcome_weights
from l2d_bench.methods.base import Prepared
from l2d_bench.methods.forest import fit_forest
from l2d_bench.methods.gradient import GradientMethod, as_task, classifier_objective
from l2d_bench.methods.learned import Learned
from l2d_bench.policy.columns import Embed
from l2d_bench.policy.scorers import RefusalScorer
from l2d_bench.policy.trees import BoostedTrees
from l2d_bench.refusal.by_class import as_stored, calibrate_by_class, levels_by_class
from l2d_bench.refusal.rules import Epsilon, calibrate, check_levels
from l2d_bench.refusal.units import Seen, check_largest_unit
from l2d_bench.splits import Split, hold_out
from l2d_bench.training.boosting import classifier_options, grow
from l2d_bench.training.loop import train


@dataclass(kw_only=True, eq=False)
class ConformalDefer(GradientMethod):
    """A classifier held to an error rate. The validation cases calibrate it, and do nothing else.

    Parameters
    ----------
    epsilon : float or dict, optional
        As for `RefusalClassifier`: among the cases answered, or by class. By default,
        `error_share` times the classifier's error as estimated on the training cases; a budget or
        a cost then sets the threshold instead, with no guarantee.
    error_share : float
    delta, rule, largest_unit
        As for `RefusalClassifier`.
    model : str or callable
        As for the gradient methods, or "forest". For a promise by class those trees are boosted:
        a random forest gives many cases of a rare class no vote, and so cannot rank them.
    """

    epsilon: Epsilon | None = None
    error_share: float = 0.5
    delta: float = 0.1
    rule: str = "certified"
    largest_unit: int | None = None

    needs_human = False
    why_no_cross_fit = "its promise needs cases that no model was trained on"

    @property
    def makes_promise(self) -> bool:
        return self.rule == "certified" and (self.epsilon is not None or not self.has_terms)

    def prepare(self, split: Split, embed: Embed) -> Prepared:
        if self.makes_promise:
            require_fair_sample(split)
        return super().prepare(split, embed)

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        check_levels(0.5 if self.epsilon is None else self.epsilon, self.delta, self.rule)
        check_largest_unit(self.largest_unit)
        if isinstance(self.epsilon, Mapping):  # a mistyped class is told before any training
            levels_by_class(self.epsilon, splits[0].train.classes)
        require(0 < self.error_share <= 1, "error_share must be above 0, and at most 1")
        require(
            self.epsilon is None or not self.deferral_cost,
            "epsilon and deferral_cost would each set the threshold; give one of them",
        )
        return [
            self.calibrated(scorer, error, split)
            for (scorer, error), split in zip(self.classifiers(splits), splits, strict=True)
        ]

    def classifiers(self, splits: list[Split]) -> list[tuple[RefusalScorer, float]]:
        """Each split's classifier and its error, both from the training cases alone."""
        if splits[0].train.existing is not None:
            scorer = RefusalScorer(None, self.rule)
            return [(scorer, error_of(scorer, split.train)) for split in splits]
        if self.model == "forest" and not isinstance(self.epsilon, Mapping):
            forests = [fit_forest(split.train, split.seed) for split in splits]
            return [(RefusalScorer(forest, self.rule), error) for forest, error in forests]
        inner = [hold_out(split.train, 0.125, split.seed) for split in splits]
        if self.model == "forest":
            scorers = [RefusalScorer(fit_boosted(split), self.rule) for split in inner]
        else:
            tasks = [as_task(split, self.tariff) for split in inner]
            objective = classifier_objective(type(self).__name__, len(splits[0].train.classes))
            trained = train(tasks, objective, self.settings)
            scorers = [RefusalScorer(best.network, self.rule) for best in trained]
        return [(s, error_of(s, part.validation)) for s, part in zip(scorers, inner, strict=True)]

    def calibrated(self, scorer: RefusalScorer, error: float, split: Split) -> Learned:
        if self.epsilon is None and self.has_terms:
            summary = "The budget or cost set the threshold, so the error rate has no guarantee."
            return Learned(scorer, {"summary": summary})
        least = 1 / len(split.train)
        epsilon = self.epsilon or self.error_share * float(np.clip(error, least, 0.99))
        return calibrated(scorer, split, epsilon, self.delta, self.largest_unit)

    def recorded_options(self) -> dict[str, Any]:
        return super().recorded_options() | {"epsilon": as_stored(self.epsilon)}

    def savings(self, cases: Cases, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With no human to compare with, a refused case is taken to be decided rightly."""
        if cases.answered.any():
            return super().savings(cases, labels)
        return self.tariff.model_mistakes(cases, labels), cases.labelled


def fit_boosted(split: Split) -> BoostedTrees:
    """Small trees, added until the validation cases gain no more."""
    options = classifier_options(len(split.train.classes))
    options |= {"num_leaves": 8, "lambda_l2": 5, "early_stopping_round": 20}
    training, validation = (
        {"data": cases.x, "label": cases.y, "weight": cases.weights / cases.weights.mean()}
        for cases in (split.train, split.validation)
    )
    return BoostedTrees.from_lightgbm(grow(options, training, 500, validation))


def error_of(scorer: RefusalScorer, cases: Cases) -> float:
    return float((scorer(cases.x, cases.existing).label != cases.y).mean())


def require_fair_sample(split: Split) -> None:
    """Calibration counts each outcome once, so each case must have had the same chance of one."""
    log = Outcomes(**split.train.outcomes()) + Outcomes(**split.validation.outcomes())
    weights, chance = outcome_weights(log), log.review_chance
    reviewed_at_random = chance is not None and (chance == chance[0]).all()
    if len(np.unique(weights[weights > 0])) > 1 or (needs_review(log) and not reviewed_at_random):
        raise NotApplicableError(
            "its promise needs a fair sample of outcomes, and in this log a case's outcome is "
            "likelier to be known if it was reviewed. Fit it on cases that were drawn at random"
        )


def seen_in(split: Split, largest_unit: int | None) -> Seen:
    cases = split.validation if split.validation.units is None else split.whole
    held = np.arange(len(cases) - len(split.validation), len(cases))
    return Seen(cases.x, cases.classes[cases.y], cases.units, held, largest_unit)


def calibrated(
    scorer: RefusalScorer,
    split: Split,
    epsilon: Epsilon,
    delta: float,
    largest_unit: int | None = None,
) -> Learned:
    cases, seen = split.validation, seen_in(split, largest_unit)
    scores = scorer(cases.x, cases.existing)
    if isinstance(epsilon, Mapping):
        assert scores.probabilities is not None
        labels = cases.classes[scores.label]
        result = calibrate_by_class(
            scores.probabilities, labels, cases.classes, epsilon, delta, seen
        )
        levels = {"epsilon": np.nan, "epsilon_by_class": as_stored(epsilon)}  # none on all answers
    else:
        wrong, known = scores.label != cases.y, seen.unit_range(epsilon)
        result = calibrate(scores.gain, wrong, epsilon, delta, scorer.rule, cases.units, known)
        levels = {"epsilon": epsilon}
    chosen = levels | vars(result) | {"certified_error": as_stored(result.certified_error)}
    return Learned(replace(scorer, limits=result.limits), chosen, result.threshold, final=True)
