"""Methods that train a classifier first and a rejector after it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from l2d_bench.methods.gradient import classifier_objective
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.rejecting import RejectorMethod
from l2d_bench.splits import Split
from l2d_bench.training.batches import Arrays, Batch
from l2d_bench.training.loop import train
from l2d_bench.training.tasks import Objective, Task, Trained


@dataclass(kw_only=True, eq=False)
class Staged(RejectorMethod):
    """A classifier, and then a second network that learns g⊥ while the classifier stays fixed.

    The classifier keeps its best epoch by validation loss, as there is no system yet to rate.
    The second network keeps its best by validation system cost. Each variant of the method is
    trained in the same stack, and the best on validation data is kept.
    """

    def variants(self) -> dict[str, dict[str, float]]:
        """For each variant, the constants that its two losses find in the batch."""
        return {"": {}}

    def case_weights(self, g: Logits, batch: Batch) -> Tensor:
        """How much each case counts for the classifier."""
        return torch.ones_like(batch["right"])

    def rejector_loss(self, g: Logits, batch: Batch) -> Tensor:
        """Of each answered case. Only g⊥ is being learned."""
        raise NotImplementedError

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        n_classes, variants = len(splits[0].train.classes), self.variants()
        tasks = [
            as_variant(self.task(split), name, constants)
            for split in splits
            for name, constants in variants.items()
        ]
        classifiers: list[Trained | None] = [None] * len(tasks)
        if splits[0].train.existing is None:
            name = f"{type(self).__name__}'s classifier"
            objective = classifier_objective(name, n_classes, self.case_weights)
            trained = train(tasks, objective, self.settings)
            classifiers, tasks = [*trained], list(map(with_classifier, tasks, trained))
        rejectors = train(tasks, self.rejector_objective(), self.settings)

        learned = []
        for number, split in enumerate(splits):
            own = range(number * len(variants), (number + 1) * len(variants))
            best = max(own, key=lambda k: rejectors[k].merit)
            classifier, rejector = classifiers[best], rejectors[best]
            chosen = {"variant": list(variants)[best - own.start]} if len(variants) > 1 else {}
            stages = {"classifier": classifier.chosen if classifier else {}}
            stages["rejector"] = rejector.chosen
            first = classifier.network if classifier else None
            learned.append(self.learned(split, chosen | stages, rejector.network, first))
        return learned

    def rejector_objective(self) -> Objective:
        def logits(outputs: Tensor, batch: Batch) -> Logits:
            return Logits(batch["existing"], outputs.squeeze(-2), batch["y"])

        def loss(outputs: Tensor, batch: Batch) -> Tensor:
            return batch["answered"] * self.rejector_loss(logits(outputs, batch), batch)

        def merit(outputs: Tensor, batch: Batch) -> np.ndarray:
            return self.merit(logits(outputs, batch), batch)

        return Objective(f"{type(self).__name__}'s rejector", 1, loss, merit)


def logistic_loss(logit: Tensor, target: Tensor) -> Tensor:
    return softplus(logit) - target * logit


def as_variant(task: Task, name: str, constants: dict[str, float]) -> Task:
    """Only folds of the same variant may choose each other's epoch."""
    task = replace(task, family=None if task.family is None else (task.family, name))
    return extended(task, lambda x: {name: np.full(len(x), c) for name, c in constants.items()})


def with_classifier(task: Task, classifier: Trained) -> Task:
    """The second stage takes the first's classifier for an existing one."""
    return extended(task, lambda x: {"existing": classifier.network(x).T})


def extended(task: Task, columns_for: Callable[[np.ndarray], Arrays]) -> Task:
    train, validation = (part | columns_for(part["x"]) for part in (task.train, task.validation))
    return replace(task, train=train, validation=validation)
