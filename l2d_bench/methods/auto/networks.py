"""The candidates that the stacked trainer fits, all folds and seeds at once.

Every candidate gives an opinion of shape (cases, 2, classes): log P(y | x), and the log-odds that
the human is right given x and y.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from l2d_bench.cases import Cases, Split
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.surrogate import as_problem
from l2d_bench.training.batches import Batch
from l2d_bench.training.loop import Objective, infer, train
from l2d_bench.training.settings import Grid, Settings


def small_mlp(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(n_inputs, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, n_outputs)
    )


@dataclass(kw_only=True, eq=False)
class Brief(Settings):
    most_epochs: int

    def n_epochs(self, n_batches: int) -> int:
        return min(self.most_epochs, max(2, math.ceil(500 / n_batches)))


@dataclass(frozen=True)
class HumanModel:
    """One body with two heads: P(y | x), and P(human right | x, y)."""

    model: Any
    lr: float | None
    weight_decay: Grid
    most_epochs: int = 150

    refits = False  # new cases get the average of the folds' models

    def suits(self, cases: Cases) -> bool:
        return True

    def n_outputs(self, n_classes: int) -> int:
        return 2 * n_classes

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        classes, human = outputs.chunk(2, dim=-2)
        g = Logits(classes, human, batch["y"])
        z = g.at_label(human)
        return batch["answered"] * (softplus(z) - batch["right"] * z) - g.log_q_y

    def read(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        classes, human = outputs.chunk(2)
        return classes.log_softmax(dim=0), human

    def fit(self, folds: list[list[Split]], wholes: list[Cases]) -> list[tuple[list, list]]:
        """For each set of folds: the model of each fold, and the models for new cases."""
        splits = [split for own in folds for split in own]
        if self.refits:
            splits += [
                Split(cases, cases[:: 1 + len(cases) // 2000], own[0].seed)
                for cases, own in zip(wholes, folds, strict=True)
            ]

        def merit(outputs: Tensor, batch: Batch) -> Tensor:
            return -(self.loss(outputs, batch) * batch["weight"]).sum(dim=-1)

        objective = Objective("AutoDefer", self.n_outputs(len(wholes[0].classes)), self.loss, merit)
        settings = Brief(
            model=self.model,
            lr=self.lr,
            weight_decay=self.weight_decay,
            schedule="cosine",
            most_epochs=self.most_epochs,
        )
        weights = [t.weights for t in train(list(map(as_problem, splits)), objective, settings)]
        k, n = len(folds[0]), len(folds)
        of_folds = [weights[k * i : k * (i + 1)] for i in range(n)]
        return [
            (own, [weights[k * n + i]] if self.refits else own) for i, own in enumerate(of_folds)
        ]

    def opinion(self, weights: Any, x: np.ndarray, n_classes: int) -> np.ndarray:
        outputs = infer(Settings(model=self.model), self.n_outputs(n_classes), weights, x)
        return torch.stack(self.read(outputs)).permute(2, 0, 1).numpy()


class Halfspaces(HumanModel):
    """A linear classifier behind a linear rejector, on the smoothed loss of the exact method's
    search. It finds sharp boundaries that a model trained for probabilities blurs."""

    refits = True  # a sharp boundary gains more from all the cases than from averaging

    def suits(self, cases: Cases) -> bool:
        return cases.x.shape[1] <= 100

    def n_outputs(self, n_classes: int) -> int:
        return n_classes + 1

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        classes, defer = outputs.split([outputs.shape[-2] - 1, 1], dim=-2)
        g = Logits(classes, defer.squeeze(-2), batch["y"])
        to_human = g.defer.sigmoid() * batch["answered"]
        return -torch.log(0.05 + torch.lerp(g.log_q_y.exp(), batch["right"], to_human))

    def read(self, outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Where it defers it has no view of the label, and expects the human to be right."""
        deferred, n_classes = outputs[-1].sigmoid(), len(outputs) - 1
        trust = 0.95 * (1 - deferred)
        shares = trust * outputs[:-1].softmax(dim=0) + (1 - trust) / n_classes
        return shares.log(), (2 * deferred - 1).expand(n_classes, -1)
