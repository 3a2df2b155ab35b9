"""Two-stage learning to defer (Mao, Mohri, Mohri and Zhong 2023): the score-based logistic loss."""

from dataclasses import dataclass, replace

from torch import Tensor
from torch.nn.functional import softplus

from l2d_bench.methods.frozen import FrozenClassifier, model_right
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.logits import Logits, log_add
from l2d_bench.methods.staged import Staged
from l2d_bench.methods.teamwork import ForTeams, Seats
from l2d_bench.splits import Split
from l2d_bench.training.batches import Batch
from l2d_bench.training.tasks import Objective, Task


@dataclass(kw_only=True, eq=False)
class TwoStage(FrozenClassifier, ForTeams, Staged):
    """With u = softmax(max g_k, g⊥), the loss is -1[m = y] log u_0 - c log u_1.

    The class logits are log-probabilities. So if they are calibrated, exp g⊥ estimates the chance
    that the person is right.
    """

    formula = "softmax margin"

    def learn_on_top(self, splits: list[Split]) -> list[Learned]:
        return ForTeams.learn_together(self, splits)

    def task(self, split: Split) -> Task:
        task = super().task(split)
        train = task.train | {"model_right": model_right(split.train, self.tariff)}
        validation = task.validation | {"model_right": model_right(split.validation, self.tariff)}
        return replace(task, train=train, validation=validation)

    def rejector_objective(self) -> Objective:
        """The best epoch is that of the lowest loss, which is less noisy than the system's cost."""
        return replace(super().rejector_objective(), merit=None)

    def rejector_loss(self, g: Logits, batch: Batch) -> Tensor:
        margin = g.defer - g.top
        return batch["model_right"] * softplus(margin) + batch["right"] * softplus(-margin)

    def team_objective(self, n_classes: int, n_people: int) -> Objective:
        return replace(super().team_objective(0, n_people), merit=None)

    def team_loss(self, g: Logits, seats: Seats, batch: Batch) -> Tensor:
        log_sum = log_add(g.top, g.defer)
        of_people = (seats.right * (log_sum.unsqueeze(-2) - seats.logit)).sum(dim=-2)
        return batch["model_right"] * (log_sum - g.top) + of_people
