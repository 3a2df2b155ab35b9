"""The one-vs-all surrogate (Verma and Nalisnick 2022)."""

from dataclasses import dataclass, replace

from torch import Tensor
from torch.nn.functional import softplus

from l2d_bench.methods.logits import Logits
from l2d_bench.methods.surrogate import Surrogate
from l2d_bench.training.batches import Batch


@dataclass(kw_only=True, eq=False)
class OneVsAll(Surrogate):
    """A logistic loss for each class, and one for whether the human is right."""

    def loss(self, g: Logits) -> tuple[Tensor, Tensor]:
        if_wrong = self.loss_unanswered(g) + softplus(g.defer)
        return if_wrong - g.defer, if_wrong  # sp(-z) = sp(z) - z

    def loss_unanswered(self, g: Logits) -> Tensor:
        return softplus(g.classes).sum(dim=-2) - g.true

    def logits(self, outputs: Tensor, batch: Batch) -> Logits:
        g = super().logits(outputs, batch)
        # This loss reads class logits through a sigmoid, so given probabilities must become odds.
        return replace(g, classes=g.classes.exp().logit(1e-6)) if "given" in batch else g

    def rejector(self, g: Logits) -> Tensor:
        return g.defer.sigmoid() - g.top.sigmoid()
