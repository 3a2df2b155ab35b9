"""Refusal as a deferral method: the cases that are refused go to the human."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from l2d_bench.cases import Cases, Split, partition
from l2d_bench.errors import InfeasibleError, require
from l2d_bench.evaluation.curves import best_threshold, most_deferred
from l2d_bench.methods.base import Learned, Method
from l2d_bench.methods.forest import fit_forest, vote_shares
from l2d_bench.methods.surrogate import as_problem
from l2d_bench.methods.two_stage import classifier_objective
from l2d_bench.refusal.rules import calibrate, check_levels, refusal_scores
from l2d_bench.training.loop import infer, train
from l2d_bench.training.settings import Settings


@dataclass(kw_only=True, eq=False)
class ConformalDefer(Method, Settings):
    """A classifier held to an error rate. The validation cases calibrate it, and do nothing else.

    Parameters
    ----------
    epsilon : float, optional
        The highest acceptable error rate among the cases answered. By default, `error_share`
        times the classifier's error as estimated on the training cases; a budget or a cost then
        sets the threshold instead, with no guarantee.
    error_share : float
    delta, rule
        As for `RefusalClassifier`.
    model : str or callable
        As for the gradient methods, or "forest".
    """

    epsilon: float | None = None
    error_share: float = 0.5
    delta: float = 0.1
    rule: str = "certified"

    needs_human = False
    takes_images = True

    def learn(self, splits: list[Split]) -> list[Learned]:
        check_levels(0.5 if self.epsilon is None else self.epsilon, self.delta, self.rule)
        require(0 < self.error_share <= 1, "error_share must be above 0, and at most 1")
        require(
            self.epsilon is None or not self.deferral_cost,
            "epsilon and deferral_cost would each set the threshold; give one of them",
        )
        return [
            self.calibrated(state, error, split)
            for (state, error), split in zip(self.classifiers(splits), splits, strict=True)
        ]

    def classifiers(self, splits: list[Split]) -> list[tuple[dict[str, Any], float]]:
        """Each split's classifier and its error, both from the training cases alone."""
        if splits[0].train.given is not None:
            return [({}, self.error({}, split.train)) for split in splits]
        if self.model == "forest":
            return [fit_forest(split.train.x, split.train.y, split.seed) for split in splits]
        inner = []
        for split in splits:
            core, held_out = partition(split.train, [0.875, 0.125], split.seed + 1)
            inner.append(Split(split.train[core], split.train[held_out], split.seed))
        objective = classifier_objective(type(self).__name__, len(self.classes_))
        states = [
            {"network": t.weights} for t in train(list(map(as_problem, inner)), objective, self)
        ]
        return [(s, self.error(s, part.validation)) for s, part in zip(states, inner, strict=True)]

    def error(self, state: dict[str, Any], cases: Cases) -> float:
        return float((self.decide(state, cases.x, cases.given)[0] != cases.y).mean())

    def calibrated(self, state: dict[str, Any], error: float, split: Split) -> Learned:
        cases = split.validation
        labels, scores = self.apply(state, cases.x, cases.given)
        if self.epsilon is None and (self.budget is not None or self.deferral_cost):
            # With no human to compare with, a refused case is taken to be decided rightly.
            gains = (labels != cases.y) - self.deferral_cost
            gains = self.gains(cases, labels) if cases.answered.any() else gains
            summary = "The budget or cost set the threshold, so the error rate has no guarantee."
            return Learned(state, {"summary": summary}, best_threshold(scores, gains, self.budget))

        epsilon = self.epsilon or self.error_share * float(
            np.clip(error, 1 / len(split.train), 0.99)
        )
        rows = np.random.default_rng(split.seed).permutation(len(cases))
        if cases.units is not None:  # the guarantee needs independent cases: one from each unit
            rows = rows[np.unique(cases.units[rows], return_index=True)[1]]
        result = calibrate(scores[rows], (labels != cases.y)[rows], epsilon, self.delta, self.rule)
        if (scores > result.threshold).sum() > most_deferred(self.budget, len(scores)):
            raise InfeasibleError(
                f"epsilon={epsilon} and budget={self.budget} cannot both be met. {result.summary}"
            )
        return Learned(state, {"epsilon": epsilon, **vars(result)}, result.threshold)

    def decide(
        self, state: dict[str, Any], x: np.ndarray, given: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        if given is not None:
            shares = np.exp(given)
        elif self.model == "forest":
            shares = vote_shares(state, x, len(self.classes_))
        else:
            shares = torch.softmax(
                infer(self, len(self.classes_), state["network"], x), 0
            ).T.numpy()
        return shares.argmax(axis=1), refusal_scores(shares, self.rule)
