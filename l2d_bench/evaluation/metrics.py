"""What a policy achieved on test cases."""

from dataclasses import dataclass

import numpy as np

from l2d_bench.evaluation.curves import accuracy_coverage, error_coverage


def system_accuracy(
    deferred: np.ndarray, model_right: np.ndarray, human_right: np.ndarray, answered: np.ndarray
) -> float:
    """Over answered cases alone: for the rest, nobody knows what deferring would have given."""
    return mean(np.where(deferred, human_right, model_right)[answered])


def mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


@dataclass(frozen=True)
class Decisions:
    """A policy's decision on each test case, beside the truth. Every curve is drawn from this."""

    y: np.ndarray  # y and prediction are positions in `classes`
    prediction: np.ndarray
    score: np.ndarray
    deferred: np.ndarray
    n_answers: np.ndarray
    n_right: np.ndarray
    classes: np.ndarray
    ids: np.ndarray
    units: np.ndarray | None = None
    groups: np.ndarray | None = None
    planted_right: np.ndarray | None = None

    @property
    def model_right(self) -> np.ndarray:
        return self.prediction == self.y

    @property
    def human_right(self) -> np.ndarray:
        return self.n_right / np.maximum(self.n_answers, 1)

    @property
    def answered(self) -> np.ndarray:
        return self.n_answers > 0

    def accuracy(self, among: np.ndarray | bool = True) -> float:
        rows = self.answered & among
        return system_accuracy(self.deferred, self.model_right, self.human_right, rows)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """System accuracy against coverage; with no human, error among the answered."""
        if not self.answered.any():
            return error_coverage(self.score, self.model_right)
        return accuracy_coverage(self.score, self.model_right, self.human_right, self.answered)

    def accuracy_at(self, budget: float) -> float:
        """System accuracy when the highest scores are deferred, up to a share `budget`."""
        coverage, accuracy = self.curve()
        return float(accuracy[np.searchsorted(coverage, 1 - budget - 1e-12)])

    def error_by_group(self) -> dict[str, float]:
        groups = np.unique([] if self.groups is None else self.groups)
        return {str(group): 1 - self.accuracy(self.groups == group) for group in groups}

    def metrics(self) -> dict[str, float]:
        answered, kept = self.answered, ~self.deferred
        coverage, accuracy = self.curve()
        return {
            "system_accuracy": self.accuracy(),
            "coverage": mean(kept),
            "classifier_accuracy": mean(self.model_right),
            "human_accuracy": mean(self.human_right[answered]),
            "accuracy_when_deferring": mean(self.human_right[answered & ~kept]),
            "accuracy_when_answering": mean(self.model_right[kept]),
            "classifier_accuracy_on_reviewed": mean(self.model_right[answered]),
            "area_under_curve": float(np.trapezoid(accuracy, coverage))
            if answered.any()
            else np.nan,
            "planted_accuracy": np.nan if self.planted_right is None else mean(self.planted_right),
            "n_test": len(self.y),
            "n_reviewed": int(answered.sum()),
        }
