"""The asymmetric softmax (Cao et al. 2023)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus

from l2d_bench.methods.logits import Logits
from l2d_bench.methods.surrogate import Surrogate


@dataclass(kw_only=True, eq=False)
class AsymmetricSoftmax(Surrogate):
    """Minimises -log q_y + c sp(-z) + (1 - c) sp(z), where c is 1 if the human is right."""

    def loss(self, g: Logits) -> tuple[Tensor, Tensor]:
        z = human_logit(g)
        if_wrong = softplus(z) - g.log_q_y
        return if_wrong - z, if_wrong  # sp(-z) = sp(z) - z

    def rejector(self, g: Logits) -> Tensor:
        return human_logit(g).sigmoid() - g.max_q


def human_logit(g: Logits) -> Tensor:
    """z: g⊥ less the log-sum-exp of the class logits other than the largest."""
    return g.defer - g.classes.scatter(-2, g.labels.unsqueeze(-2), -torch.inf).logsumexp(dim=-2)
