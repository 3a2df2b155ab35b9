"""Methods that train one network on a surrogate loss, and choose by validation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from l2d_bench.cases import Cases, Split
from l2d_bench.evaluation.curves import attainable_gains, most_deferred
from l2d_bench.methods.base import Learned, Method, require_answers
from l2d_bench.methods.logits import Logits
from l2d_bench.training.batches import Arrays, Batch
from l2d_bench.training.loop import Objective, Problem, infer, train
from l2d_bench.training.settings import Settings


def as_arrays(cases: Cases) -> Arrays:
    arrays = {"x": cases.x, "y": cases.y.astype(np.int64), "right": cases.share_right}
    arrays["answered"] = cases.answered.astype(float)
    return arrays if cases.given is None else arrays | {"given": cases.given}


def as_problem(split: Split) -> Problem:
    return Problem(as_arrays(split.train), as_arrays(split.validation), split.seed)


@dataclass(kw_only=True, eq=False)
class Surrogate(Method, Settings):
    """One network with class logits and a defer logit. A subclass writes `loss` and `rejector`.

    Parameters
    ----------
    tune_threshold : bool
        Search for the threshold on validation data, rather than defer above 0. A budget or a
        cost always does.

    See `Method` and `Settings` for the other options.
    """

    tune_threshold: bool = False

    searched: ClassVar[tuple[str, ...]] = ()  # options that are grids, and are passed to `loss`
    takes_images: ClassVar[bool] = True

    def loss(self, g: Logits, *args: Any, **searched: Any) -> tuple[Tensor, Tensor]:
        """Each case's loss if the human is right, and if the human is wrong."""
        raise NotImplementedError

    def loss_unanswered(self, g: Logits) -> Tensor:
        """A case that nobody answered still trains the classifier."""
        return -g.log_q_y

    def rejector(self, g: Logits) -> Tensor:
        """The deferral score."""
        return g.defer - g.top

    def check_split(self, split: Split) -> None:
        super().check_split(split)
        require_answers(split.validation, "validation")

    @property
    def tunes_threshold(self) -> bool:
        return self.tune_threshold or self.budget is not None or self.deferral_cost > 0

    def logits(self, outputs: Tensor, batch: Batch) -> Logits:
        if "given" in batch:
            defer = outputs.select(-2, -1)
            given = batch["given"].expand(*outputs.shape[:-2], -1, -1)
            return Logits(given, defer, batch.get("y"))
        classes, defer = outputs.split([outputs.shape[-2] - 1, 1], dim=-2)
        return Logits(classes, defer.squeeze(-2), batch.get("y"))

    def merit(self, g: Logits, batch: Batch) -> np.ndarray:
        """Each member's system accuracy, less costs, at the threshold that it would be given."""
        model_right = batch["answered"] * (g.labels == batch["y"])
        real = batch["weight"] > 0
        gains = real * (batch["answered"] * (batch["right"] - self.deferral_cost) - model_right)
        scores = self.rejector(g)
        if self.tunes_threshold:
            limit = most_deferred(self.budget, real.sum(-1, keepdim=True).cpu().numpy())
            ranked = scores.masked_fill(~real, -torch.inf).cpu().numpy()
            gain = attainable_gains(ranked, gains.cpu().numpy(), limit).max(axis=-1)
        else:
            gain = (gains * (scores > 0)).double().sum(-1).cpu().numpy()
        alone = (model_right * real).sum(-1).cpu().numpy()
        return (alone + gain) / (batch["answered"] * real).sum(-1).cpu().numpy()

    def learn(self, splits: list[Split]) -> list[Learned]:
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
        threshold = None if self.tunes_threshold else 0.0
        return [
            Learned({"network": best.weights}, best.chosen, threshold)
            for best in train([as_problem(split) for split in splits], objective, self)
        ]

    def decide(
        self, state: dict[str, Any], x: np.ndarray, given: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        outputs = infer(self, len(self.classes_) + 1, state["network"], x)
        g = self.logits(outputs, {} if given is None else {"given": torch.from_numpy(given).T})
        return g.labels.numpy(), self.rejector(g).numpy()
