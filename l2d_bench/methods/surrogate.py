"""Methods that train one network on a surrogate loss, and choose by validation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from l2d_bench.errors import require
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.rejecting import RejectorMethod
from l2d_bench.policy.formulas import FORMULAS
from l2d_bench.splits import Split
from l2d_bench.training.batches import Batch
from l2d_bench.training.loop import train
from l2d_bench.training.settings import Grid, as_axis
from l2d_bench.training.tasks import Objective


@dataclass(kw_only=True, eq=False)
class Surrogate(RejectorMethod):
    """One network with class logits and a defer logit. A subclass writes `loss`.

    See `Method`, `RejectorMethod` and `Settings` for the options.
    """

    searched: ClassVar[tuple[str, ...]] = ()  # options that are grids, and are passed to `loss`

    def loss(self, g: Logits, *args: Any, **searched: Any) -> tuple[Tensor, Tensor]:
        """Each case's loss if the human is right, and if the human is wrong."""
        raise NotImplementedError

    def loss_unanswered(self, g: Logits) -> Tensor:
        """A case that nobody answered still trains the classifier."""
        return -g.log_q_y

    def logits(self, outputs: Tensor, batch: Batch) -> Logits:
        if "existing" in batch:
            defer = outputs.select(-2, -1)
            classes = FORMULAS[self.formula].class_logits(Logits(batch["existing"], defer))
            return Logits(classes.expand(*outputs.shape[:-2], -1, -1), defer, batch["y"])
        classes, defer = outputs.split([outputs.shape[-2] - 1, 1], dim=-2)
        return Logits(classes, defer.squeeze(-2), batch["y"])

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        all_answered = all(split.train.answered.all() for split in splits)

        def loss(outputs: Tensor, batch: Batch) -> Tensor:
            g = self.logits(outputs, batch)
            if_right, if_wrong = self.loss(g, **{name: batch[name] for name in self.searched})
            mixed = torch.lerp(if_wrong, if_right, batch["right"])
            if all_answered:
                return mixed
            return torch.lerp(self.loss_unanswered(g), mixed, batch["answered"])

        objective = Objective(
            name=type(self).__name__,
            n_outputs=len(splits[0].train.classes) + 1,
            loss=loss,
            merit=lambda outputs, batch: self.merit(self.logits(outputs, batch), batch),
            searched={name: getattr(self, name) for name in self.searched},
        )
        trained = train(list(map(self.task, splits)), objective, self.settings)
        return [
            self.learned(split, best.chosen, best.network)
            for split, best in zip(splits, trained, strict=True)
        ]


def check_alpha(alpha: Grid) -> None:
    require(all(0 <= value <= 1 for value in as_axis("alpha", alpha)), "alpha must be in [0, 1]")
