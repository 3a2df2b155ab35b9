"""The method to use when you do not want to choose one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from l2d_bench.cases import Cases
from l2d_bench.errors import require, require_choice
from l2d_bench.methods.auto.candidate import Candidate, Fitted, Folded
from l2d_bench.methods.auto.consulting import MOST_CLASSES, consulting
from l2d_bench.methods.auto.drift import (
    can_correct,
    fit_correction,
    for_candidates,
    with_correction,
)
from l2d_bench.methods.auto.networks import Halfspaces, HumanModel, OnEvenFeatures, small_mlp
from l2d_bench.methods.auto.people import fit_answer_softmax
from l2d_bench.methods.auto.regressions import Discriminant, Sparse
from l2d_bench.methods.auto.trees import Trees
from l2d_bench.methods.auto.weights import describe, fit_blend, honest_accuracy
from l2d_bench.methods.base import Method
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.unequal_costs import ByExpectation
from l2d_bench.policy.blend import Opinions, log_softmax
from l2d_bench.policy.people import People
from l2d_bench.policy.scorers import Scores
from l2d_bench.splits import Split, cross_folds

BLEND_NUMBERS = 400_000  # cases x classes: plenty to fit a dozen weights and a threshold
CANDIDATES: dict[str, Candidate] = {
    "linear": HumanModel("linear", lr=None, weight_decay=(0.001, 0.01, 0.1), most_epochs=80),
    "mlp": OnEvenFeatures(small_mlp, lr=0.02, weight_decay=(0.0004, 0.005), most_epochs=50),
    "halfspaces": Halfspaces("linear", lr=0.5, weight_decay=1e-5, most_epochs=300),
    "trees": Trees(),
    "discriminant": Discriminant(),
    "sparse": Sparse(),
}


@dataclass(kw_only=True, eq=False)
class AutoDefer(Method):
    """Models both the label and the human, and defers where the human is likelier to be right.

    A few candidates are cross-fitted on all the cases, and blended by their out-of-fold results.
    The deferral score is the expected gain in accuracy. `chosen_` says what was given weight.

    Parameters
    ----------
    candidates : list of str
        For ablations. Those that do not suit the size of the data are left out in any case.
    device : str
        Where its networks train. "auto" takes CUDA where there is one.
    """

    candidates: Sequence[str] = tuple(CANDIDATES)
    device: str = "auto"

    honours_costs = ByExpectation
    takes_team = True
    can_fuse = True

    @property
    def models_answers(self) -> bool:
        """Whether it needs more than the chance that the average person is right."""
        return self.is_named or self.fuse

    def check_split(self, split: Split) -> None:
        super().check_split(split)
        require(
            not self.models_answers or len(split.train.classes) <= MOST_CLASSES,
            f"y has {len(split.train.classes)} classes; a model of each answer, as a named team or "
            f"fusing needs, takes up to {MOST_CLASSES}",
        )

    def fit_people(self, cases: Cases, beliefs: Scores, seed: int) -> People:
        return fit_answer_softmax(cases, beliefs, len(cases.answers.people) * self.is_named, seed)

    def learn_with_costs(self, splits: list[Split]) -> list[Learned]:
        learned = super().learn_with_costs(splits)
        if not self.models_answers:
            return learned
        return [
            consulting(own, partial(self.fit_people, seed=split.seed), self.tariff, self.fuse)
            for own, split in zip(learned, splits, strict=True)
        ]

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        return list(map(self.blended, *self.fit_candidates(splits)))

    def fit_candidates(self, splits: list[Split]) -> tuple[list[dict[str, Fitted]], list[Folded]]:
        for name in self.candidates:
            require_choice("candidate", name, CANDIDATES)
        wholes = [for_candidates(split.whole) for split in splits]
        seeds = [Folded(c, cross_folds(c, s.seed)) for c, s in zip(wholes, splits, strict=True)]
        fitted: list[dict[str, Fitted]] = [{} for _ in splits]
        for name in self.candidates:
            if suited := [k for k, cases in enumerate(wholes) if CANDIDATES[name].suits(cases)]:
                results = CANDIDATES[name].fit([seeds[k] for k in suited], self.device)
                for k, result in zip(suited, results, strict=True):
                    fitted[k][name] = result
        require(all(fitted), f"none of the candidates {list(self.candidates)} suits these cases")
        return fitted, seeds

    def learn_cross_fitted(self, splits: list[Split]) -> list[Learned]:
        return self.learn_together(splits)  # it always is

    def blended(self, fitted: dict[str, Fitted], seed: Folded) -> Learned:
        held_out = few_enough([fold.validation for fold in seed.folds])
        cases, opinions = sum(held_out[1:], held_out[0]), out_of_fold(fitted, held_out)
        blend = fit_blend(opinions, cases, self.tariff)
        accuracy = honest_accuracy(blend, opinions, held_out)
        if can_correct(cases):
            log_shares = log_softmax(opinions.label @ blend.label_weights)
            fitted = fitted | {"drift": fit_correction(held_out, log_shares, seed.folds[0].seed)}
            opinions = out_of_fold(fitted, held_out)
            blend = with_correction(blend, opinions, len(fitted) - 1, cases)
        candidates = [
            own.for_new_cases if blend.label_weights[k] or blend.human_weights[k] else []
            for k, own in enumerate(fitted.values())
        ]
        scores = blend.weigh(opinions, cases.existing)
        names = [*fitted, "given model"][: opinions.label.shape[-1]]
        chosen = describe(blend, names, accuracy)
        return Learned(replace(blend, candidates=candidates), chosen, out_of_fold=(cases, scores))


@dataclass(kw_only=True, eq=False)
class OnAutosClassifier(AutoDefer):
    """A baseline for teams. It has `auto`'s classifier, so only `fit_people` sets it apart."""

    can_fuse = False

    @property
    def models_answers(self) -> bool:
        return True

    def answer_weights(self, cases: Cases) -> np.ndarray:
        """By what is at stake in each answer's case. Their mean is 1."""
        answers = cases.answers
        weights = answers.count * (cases.weights * self.tariff.stakes(cases))[answers.case] + 1e-9
        return weights / weights.mean()

    def blended(self, fitted: dict[str, Fitted], seed: Folded) -> Learned:
        learned = super().blended(fitted, seed)
        return replace(learned, chosen={"classifier": learned.chosen["weights"]["label"]})


def few_enough(folds: list[Cases]) -> list[Cases]:
    most = max(1000, BLEND_NUMBERS // len(folds[0].classes)) // len(folds)
    return [cases[:: 1 + len(cases) // most] for cases in folds]


def out_of_fold(fitted: dict[str, Fitted], held_out: list[Cases]) -> Opinions:
    parts = [
        Opinions.of([[own.of_folds[k]] for own in fitted.values()], c.x, c.existing, len(c.classes))
        for k, c in enumerate(held_out)
    ]
    return Opinions(
        np.concatenate([p.label for p in parts]), np.concatenate([p.human for p in parts])
    )
