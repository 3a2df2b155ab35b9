"""The method to use when you do not want to choose one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from l2d_bench.cases import Cases, Split, partition
from l2d_bench.errors import require, require_choice
from l2d_bench.evaluation.curves import best_threshold
from l2d_bench.evaluation.metrics import system_accuracy
from l2d_bench.methods.auto.blend import describe, expected_gain, fit_blend
from l2d_bench.methods.auto.networks import Halfspaces, HumanModel, small_mlp
from l2d_bench.methods.auto.trees import Trees
from l2d_bench.methods.base import Learned, Method

N_FOLDS = 5
BLEND_NUMBERS = 400_000  # cases x classes: plenty to fit a dozen weights and a threshold
CANDIDATES: dict[str, HumanModel | Trees] = {
    "linear": HumanModel("linear", lr=None, weight_decay=(0.001, 0.01, 0.1)),
    "mlp": HumanModel(small_mlp, lr=0.01, weight_decay=(0.0003, 0.005)),
    "halfspaces": Halfspaces("linear", lr=0.5, weight_decay=1e-5, most_epochs=300),
    "trees": Trees(),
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
    """

    candidates: Sequence[str] = tuple(CANDIDATES)

    def learn(self, splits: list[Split]) -> list[Learned]:
        for name in self.candidates:
            require_choice("candidate", name, CANDIDATES)
        wholes = [split.train + split.validation for split in splits]
        folds = [
            cross_folds(cases, split.seed) for cases, split in zip(wholes, splits, strict=True)
        ]
        fitted: list[dict[str, tuple[list, list]]] = [{} for _ in splits]
        for name in self.candidates:
            if suited := [k for k, cases in enumerate(wholes) if CANDIDATES[name].suits(cases)]:
                results = CANDIDATES[name].fit(
                    [folds[k] for k in suited], [wholes[k] for k in suited]
                )
                for k, result in zip(suited, results, strict=True):
                    fitted[k][name] = result
        require(all(fitted), f"none of the candidates {list(self.candidates)} suits these cases")
        return list(map(self.blended, fitted, folds))

    def blended(self, fitted: dict[str, tuple[list, list]], folds: list[Split]) -> Learned:
        cases, opinions = self.out_of_fold(fitted, folds)
        blend = fit_blend(opinions, cases)
        has_weight = [blend["label"][k] or blend["human"][k] for k in range(len(fitted))]
        models = {name: fitted[name][1] if has_weight[k] else [] for k, name in enumerate(fitted)}
        state = {"models": models, "blend": blend}

        labels, scores = expected_gain(opinions, blend, cases.given)
        threshold = float(self.deferral_cost)
        if self.budget is not None:
            # Out-of-fold scores are spread like new cases'; only the final scores tie like them.
            samples = scores, self.apply(state, cases.x, cases.given)[1]
            limits = [best_threshold(s, np.ones(len(s)), self.budget) for s in samples]
            threshold = max(threshold, *limits)
        deferred, right = scores > threshold, labels == cases.y
        accuracy = system_accuracy(deferred, right, cases.share_right, cases.answered)
        names = [*fitted, "given model"][: opinions.shape[-1]]
        return Learned(state, describe(blend, names, accuracy), threshold)

    def out_of_fold(
        self, fitted: dict[str, tuple[list, list]], folds: list[Split]
    ) -> tuple[Cases, np.ndarray]:
        most = max(1000, BLEND_NUMBERS // len(self.classes_)) // N_FOLDS
        held_out = [fold.validation[:: 1 + len(fold.validation) // most] for fold in folds]
        opinions = [
            self.opinions({name: [fitted[name][0][k]] for name in fitted}, part.x, part.given)
            for k, part in enumerate(held_out)
        ]
        return sum(held_out[1:], held_out[0]), np.concatenate(opinions)

    def opinions(
        self, models: dict[str, list], x: np.ndarray, given: np.ndarray | None
    ) -> np.ndarray:
        n_classes = len(self.classes_)
        opinions = np.zeros((len(x), 2, n_classes, len(models) + (given is not None)))
        for k, (name, members) in enumerate(models.items()):
            for member in members:
                opinions[..., k] += CANDIDATES[name].opinion(member, x, n_classes) / len(members)
        if given is not None:
            opinions[:, 0, :, -1] = given
        return opinions

    def decide(
        self, state: dict[str, Any], x: np.ndarray, given: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        return expected_gain(self.opinions(state["models"], x, given), state["blend"], given)


def cross_folds(cases: Cases, seed: int) -> list[Split]:
    parts = partition(cases, [1 / N_FOLDS] * N_FOLDS, seed)
    return [
        Split(cases[np.concatenate(parts[:k] + parts[k + 1 :])], cases[rows], seed * N_FOLDS + k)
        for k, rows in enumerate(parts)
    ]
