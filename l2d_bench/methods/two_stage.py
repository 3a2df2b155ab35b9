"""Methods that train a classifier first and a rejector after it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from l2d_bench.cases import Split
from l2d_bench.methods.base import Learned
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.surrogate import Surrogate, as_problem
from l2d_bench.training.batches import Arrays, Batch
from l2d_bench.training.loop import Objective, Problem, Trained, infer, train


@dataclass(kw_only=True, eq=False)
class TwoStage(Surrogate):
    """A classifier, and then a second network that learns g⊥ while the classifier stays fixed.

    The classifier keeps its best epoch by validation loss, as there is no system yet to rate.
    The second network keeps its best by validation system accuracy. Each variant of the method
    is trained in the same stack, and the best on validation data is kept.
    """

    def variants(self) -> dict[str, dict[str, float]]:
        """For each variant, the constants that `case_weights` and `target` find in the batch."""
        return {"": {}}

    def case_weights(self, g: Logits, batch: Batch) -> Tensor:
        """How much each case counts for the classifier."""
        return torch.ones_like(batch["right"])

    def target(self, problem: Arrays) -> np.ndarray:
        """The probability that σ(g⊥) is trained towards."""
        raise NotImplementedError

    def learn(self, splits: list[Split]) -> list[Learned]:
        n_classes, variants = len(splits[0].train.classes), self.variants()
        problems = [
            extended(as_problem(split), lambda part, c=constants: constant_columns(part, c))
            for split in splits
            for constants in variants.values()
        ]
        classifiers = [Trained() for _ in problems]
        if splits[0].train.given is None:
            name = f"{type(self).__name__}'s classifier"
            objective = classifier_objective(name, n_classes, self.case_weights)
            classifiers = train(problems, objective, self)
            problems = list(map(self.with_classifier, problems, classifiers))
        problems = [extended(p, lambda part: {"target": self.target(part)}) for p in problems]
        rejectors = train(problems, self.rejector_objective(), self)

        learned = []
        for start in range(0, len(problems), len(variants)):
            best = max(range(start, start + len(variants)), key=lambda k: rejectors[k].rank[0])
            state = {"classifier": classifiers[best].weights, "rejector": rejectors[best].weights}
            chosen = {"classifier": classifiers[best].chosen, "rejector": rejectors[best].chosen}
            variant = {"variant": list(variants)[best - start]} if len(variants) > 1 else {}
            learned.append(Learned(state, variant | chosen, None if self.tunes_threshold else 0.0))
        return learned

    def with_classifier(self, problem: Problem, classifier: Trained) -> Problem:
        def logits(part: Arrays) -> Arrays:
            outputs = infer(self, len(self.classes_), classifier.weights, part["x"])
            return {"given": outputs.T.numpy()}

        return extended(problem, logits)

    def rejector_objective(self) -> Objective:
        def loss(outputs: Tensor, batch: Batch) -> Tensor:
            defer = outputs.squeeze(-2)
            return batch["answered"] * (softplus(defer) - batch["target"] * defer)

        def merit(outputs: Tensor, batch: Batch) -> np.ndarray:
            return self.merit(Logits(batch["given"], outputs.squeeze(-2), batch["y"]), batch)

        return Objective(f"{type(self).__name__}'s rejector", 1, loss, merit)

    def decide(
        self, state: dict[str, Any], x: np.ndarray, given: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        classes = (
            infer(self, len(self.classes_), state["classifier"], x)
            if given is None
            else torch.from_numpy(given).T
        )
        g = Logits(classes, infer(self, 1, state["rejector"], x)[0])
        return g.labels.numpy(), self.rejector(g).numpy()


def classifier_objective(
    name: str, n_classes: int, case_weights: Callable[[Logits, Batch], Tensor] | None = None
) -> Objective:
    """Cross-entropy, both to train on and to choose by."""

    def loss(outputs: Tensor, batch: Batch) -> Tensor:
        g = Logits(outputs, torch.zeros(()), batch["y"])
        if case_weights is None:
            return -g.log_q_y
        weights = case_weights(g, batch)
        total = (weights * batch["weight"]).sum(-1, keepdim=True).clamp(min=1e-9)
        return g.log_q_y * (weights / -total)

    def merit(outputs: Tensor, batch: Batch) -> Tensor:
        return -(loss(outputs, batch) * batch["weight"]).sum(-1)

    return Objective(name, n_classes, loss, merit)


def constant_columns(part: Arrays, constants: dict[str, float]) -> Arrays:
    return {name: np.full(len(part["x"]), float(value)) for name, value in constants.items()}


def extended(problem: Problem, columns_for: Callable[..., Arrays]) -> Problem:
    train, validation = (part | columns_for(part) for part in (problem.train, problem.validation))
    return replace(problem, train=train, validation=validation)
