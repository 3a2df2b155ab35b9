"""A post-hoc deferral rule (Narasimhan et al. 2022; Jitkrittum et al. 2023)."""

from dataclasses import dataclass, replace

from torch import Tensor, nn

from l2d_bench.cases import Cases
from l2d_bench.methods.frozen import FrozenClassifier, model_right
from l2d_bench.methods.gradient import as_arrays
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.pricing import require_answers
from l2d_bench.policy.frozen import RegressedGain, confidence_features
from l2d_bench.splits import Split
from l2d_bench.training.batches import Arrays, Batch
from l2d_bench.training.loop import train
from l2d_bench.training.tasks import Objective, Task


@dataclass(kw_only=True, eq=False)
class PostHoc(FrozenClassifier):
    """A small network regresses what deferring gains on the classifier's entropy, sorted
    probabilities and label. It keeps its best epoch by validation loss."""

    def check_split(self, split: Split) -> None:
        super().check_split(split)
        if not self.cross_fit:
            require_answers(split.train.answered, "training")
            require_answers(split.validation.answered, "validation")

    def learn_on_top(self, splits: list[Split]) -> list[Learned]:
        tasks = [
            Task(self.arrays(split.train), self.arrays(split.validation), split.seed, split.family)
            for split in splits
        ]
        settings = replace(self.settings, model=small_network, lr=0.03, weight_decay=(1e-4, 3e-3))
        trained = train(tasks, Objective("PostHoc's rule", 1, squared_error), settings)
        return [Learned(RegressedGain(best.network), {"rule": best.chosen}) for best in trained]

    def arrays(self, cases: Cases) -> Arrays:
        assert cases.existing is not None
        arrays = as_arrays(replace(cases, x=confidence_features(cases.existing)), self.tariff)
        return arrays | {"gain": arrays["right"] - model_right(cases, self.tariff)}


def small_network(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_inputs, 32), nn.ReLU(), nn.Linear(32, n_outputs))


def squared_error(outputs: Tensor, batch: Batch) -> Tensor:
    return batch["answered"] * (outputs.squeeze(-2) - batch["gain"]) ** 2
