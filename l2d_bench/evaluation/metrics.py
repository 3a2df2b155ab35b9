"""What a policy achieved on test cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from l2d_bench.cases import Outcomes
from l2d_bench.costs import ERRORS_ALONE, Costs
from l2d_bench.evaluation.calibration import (
    NO_FORECASTS,
    Forecasts,
    brier_of_classes,
    brier_of_event,
)
from l2d_bench.evaluation.curves import Ranking, cost_coverage, error_coverage
from l2d_bench.evaluation.guesses import Filling
from l2d_bench.evaluation.measures import CaseCosts, Measure, case_costs


def distinct_keys(keys: np.ndarray) -> tuple[list, np.ndarray]:
    """The distinct keys, and each one's position among them. Text is never padded to one width."""
    if keys.dtype != object:
        distinct, numbers = np.unique(keys, return_inverse=True)
        return distinct.tolist(), numbers
    positions: dict = {}
    numbers = np.array([positions.setdefault(key, len(positions)) for key in keys], int)
    return list(positions), numbers


def units_across_seeds(tested: Sequence[Outcomes]) -> list[np.ndarray]:
    """Numbered alike in every seed. A case with no unit is its own."""
    keys = [
        next(key for key in (cases.units, cases.ids, np.arange(len(cases))) if key is not None)
        for cases in tested
    ]
    return np.split(
        distinct_keys(np.concatenate(keys))[1], np.cumsum([len(own) for own in keys[:-1]])
    )


def by_class(
    tested: Sequence[Outcomes], measures: Sequence[Measure]
) -> tuple[np.ndarray, np.ndarray]:
    """A measure's mean in each class over all the seeds, and how many cases that stands for."""
    y, n_classes = np.concatenate([cases.y for cases in tested]).clip(0), len(tested[0].classes)
    weights = np.concatenate([measure.weights for measure in measures])
    values = np.concatenate([measure.values for measure in measures])
    sizes = np.bincount(y, weights, n_classes)
    return np.bincount(y, weights * values, n_classes) / np.where(sizes > 0, sizes, np.nan), sizes


@dataclass(frozen=True, kw_only=True, eq=False)
class Decisions(Outcomes):
    """A policy's decision on each test case, beside the truth. Every metric comes from this."""

    prediction: np.ndarray  # positions in `classes`
    score: np.ndarray
    deferred: np.ndarray
    probabilities: np.ndarray | None = None  # the classifier's, shaped (cases, classes)
    expected_right: np.ndarray | None = None  # the policy's estimate that the person is right
    filling: Filling | None = None  # where the log has gaps; version 1 runs have none
    asked: np.ndarray | None = None  # in a named team: who gets it if it is deferred; -1: anyone
    fused: np.ndarray | None = None  # the final label for each answer, shaped (cases, classes)

    @property
    def model_right(self) -> np.ndarray:
        return self.prediction == self.y

    @cached_property
    def reviews(self) -> Outcomes:
        """With just the answers that deferring would get."""
        answers, outcomes = self.answers, Outcomes(**self.outcomes())
        if self.asked is None:
            return outcomes
        return replace(outcomes, answers=answers.where(answers.person == self.asked[answers.case]))

    def case_costs(self, costs: Costs) -> CaseCosts:
        return case_costs(self.reviews, self.prediction, costs, self.filling, self.fused)

    def people_alone(self, costs: Costs) -> Measure:
        """Every case goes to anyone who answered it, and their answer stands."""
        return case_costs(self, self.prediction, costs, self.filling).deferring(1.0)

    @property
    def weights(self) -> np.ndarray:
        """How many cases each outcome stands for."""
        return self.labelled if self.filling is None else self.filling.weights

    @property
    def has_human(self) -> bool:
        return self.filling is not None or bool(self.answered.any())

    @property
    def has_today(self) -> bool:
        """Whether the log shows today's practice."""
        return self.unreviewed is not None and self.has_human

    def today(self, costs: Costs = ERRORS_ALONE) -> Measure:
        """Today's practice: the answer where a case was reviewed, and else the default label."""
        assert self.unreviewed is not None
        by_default = case_costs(self, self.unreviewed, costs, self.filling)
        return by_default.deferring(self.as_logged(self.n_answers > 0))

    def as_logged(self, reviewed: np.ndarray) -> np.ndarray:
        """Of the cases that each outcome stands for, the share that really was reviewed. An audited
        case was the only one among many."""
        return reviewed / np.maximum(self.weights, 1)

    def errors(self, as_logged: bool = False) -> dict[str, Measure]:
        """Whether each case ends up wrong, by who decides. With nobody to defer to, a policy errs
        only where it answers."""
        if not self.has_human:
            wrong = ~self.model_right
            policy = Measure(wrong & ~self.deferred, self.labelled)
            return {"policy": policy, "classifier": Measure(wrong, self.labelled)}
        errors = self.case_costs(ERRORS_ALONE)
        deferred = self.as_logged(self.deferred) if as_logged else self.deferred
        found = {"policy": errors.deferring(deferred), "classifier": errors.deferring(0.0)}
        found |= {"person": self.people_alone(ERRORS_ALONE)} if self.answered.any() else {}
        return found | ({"today": self.today()} if self.has_today else {})

    def class_errors(self) -> dict[str, dict[Any, float]]:
        """The share of each class that is got wrong: by each of `errors`, and by always giving
        the commonest label."""
        errors = self.errors()
        sizes = by_class([self], [errors["policy"]])[1]
        errors["commonest"] = Measure(self.y != sizes.argmax(), errors["policy"].weights)
        return {
            name: dict(zip(self.classes.tolist(), by_class([self], [own])[0].tolist(), strict=True))
            for name, own in errors.items()
        }

    def cost(self, costs: Costs, among: np.ndarray | bool = True) -> float:
        return self.case_costs(costs).deferring(self.deferred).among(among).mean

    def accuracy(self, among: np.ndarray | bool = True) -> float:
        return 1 - self.cost(ERRORS_ALONE, among)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """System accuracy against coverage; with no human, error among the answered."""
        if not self.has_human:
            return error_coverage(self.score[self.labelled], self.model_right[self.labelled])
        coverage, errors = cost_coverage(self.score, self.case_costs(ERRORS_ALONE))
        return coverage, 1 - errors

    def error_by_group(self) -> dict[str, float]:
        if self.groups is None:
            return {}
        names, group = distinct_keys(self.groups)
        errors = self.case_costs(ERRORS_ALONE).deferring(self.deferred)
        totals = np.bincount(group, errors.weights * errors.values)
        sizes = np.bincount(group, errors.weights)
        rates = totals / np.where(sizes > 0, sizes, np.nan)
        return dict(zip(map(str, names), rates.tolist(), strict=True))

    def measures(self, costs: Costs = ERRORS_ALONE) -> dict[str, Measure]:
        """The metrics that are means over cases. One that does not apply counts no case."""
        errors = self.case_costs(ERRORS_ALONE)
        spent = errors if costs.is_plain else self.case_costs(costs)
        along_curve, kept = Ranking(self.score).mean_deferral(), ~self.deferred
        everyone = np.ones(len(self), bool)
        nothing = Measure(everyone, ~everyone)
        classifier = Measure(self.model_right, self.weights)
        system_errors = errors.deferring(self.deferred)
        return {
            "system_accuracy": system_errors.complement(),
            "system_error": system_errors,
            "system_cost": spent.deferring(self.deferred),
            "coverage": Measure(kept, everyone),
            "classifier_accuracy": classifier,
            "human_accuracy": self.people_alone(ERRORS_ALONE).complement(),
            "accuracy_when_deferring": errors.deferring(1.0).complement().among(self.deferred),
            "accuracy_when_answering": classifier.among(kept),
            "classifier_accuracy_on_reviewed": Measure(self.model_right, self.answered),
            "area_under_curve": errors.deferring(along_curve).complement(),
            "planted_accuracy": nothing
            if self.planted_right is None
            else Measure(self.planted_right, everyone),
            "human_cost": self.people_alone(costs),
            "classifier_cost": spent.deferring(0.0),
            "area_under_cost_curve": spent.deferring(along_curve),
            "classifier_brier": nothing
            if self.probabilities is None
            else Measure(brier_of_classes(self.probabilities, self.y), self.weights),
            "human_brier": nothing
            if self.expected_right is None
            else Measure(brier_of_event(self.expected_right, self.share_right), self.answered),
        } | self.measures_of_a_log(spent, costs)

    def measures_of_a_log(self, spent: CaseCosts, costs: Costs) -> dict[str, Measure]:
        found = {}
        if spent.guess is not None:
            found["share_estimated"] = Measure(self.deferred & spent.guess.needed, spent.weights)
        if self.has_today:
            found |= {"today_accuracy": self.today().complement(), "today_cost": self.today(costs)}
        return found

    def forecasts(self) -> dict[str, Forecasts]:
        """Of the likeliest class, and of the person's being right, by their metric's name."""
        classifier = human = NO_FORECASTS
        if self.probabilities is not None:
            rows, likeliest = np.flatnonzero(self.labelled), self.probabilities.argmax(axis=1)
            stated = self.probabilities[rows, likeliest[rows]]
            classifier = Forecasts(stated, (likeliest == self.y)[rows])
        if self.expected_right is not None:
            human = Forecasts(self.expected_right[self.answered], self.share_right[self.answered])
        return {"classifier_ece": classifier, "human_ece": human}

    def metrics(self, costs: Costs = ERRORS_ALONE) -> dict[str, float]:
        return (
            {name: measure.mean for name, measure in self.measures(costs).items()}
            | {name: own.calibration_error() for name, own in self.forecasts().items()}
            | {"n_test": len(self), "n_reviewed": int(self.answered.sum())}
        )
