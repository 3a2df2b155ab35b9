"""Methods that freeze a cross-validated classifier, and then learn only who should decide."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from l2d_bench.answers import Answers
from l2d_bench.cases import Cases
from l2d_bench.costs import Costs
from l2d_bench.methods.gradient import GradientMethod, as_arrays, classifier_objective
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.unequal_costs import ByWeights
from l2d_bench.policy.frozen import OwnClassifier, log_probabilities
from l2d_bench.splits import Split, cross_folds
from l2d_bench.training.loop import train
from l2d_bench.training.settings import Grid, Settings
from l2d_bench.training.tasks import Trained

Learn = Callable[[list[Split]], list[Learned]]


@dataclass(kw_only=True, eq=False)
class FrozenClassifier(GradientMethod):
    """The classifier is the mean of five networks, each trained on four fifths of the cases.
    Cross-validation chooses their weight decay and their epoch.

    What comes after it learns from out-of-fold probabilities. On its own training cases a
    classifier is right too often, which would teach that deferring never pays.

    Parameters
    ----------
    linear_decay : float or list
        The weight decays that linear models search. They are cheap, and on many features need
        stronger ones than `weight_decay` has, which other models search.
    """

    linear_decay: Grid = (0.0001, 0.001, 0.01, 0.03, 0.1, 1.0)

    honours_costs: ClassVar[Any] = ByWeights

    @property
    def settings(self) -> Settings:
        decay = self.linear_decay if self.is_linear else self.weight_decay
        return replace(super().settings, weight_decay=decay)

    def learn_on_top(self, splits: list[Split]) -> list[Learned]:
        """From cases that have `existing` probabilities."""
        raise NotImplementedError

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        return self.with_classifier(self.learn_on_top, splits)

    def learn_cross_fitted(self, splits: list[Split]) -> list[Learned]:
        return self.with_classifier(super().learn_cross_fitted, splits)

    def with_classifier(self, learn: Learn, splits: list[Split]) -> list[Learned]:
        if splits[0].train.existing is not None:
            return learn(splits)
        classifiers = self.classifiers(splits)
        splits = list(map(out_of_fold, splits, classifiers))
        return list(map(joined, classifiers, learn(splits), splits))

    def classifiers(self, splits: list[Split]) -> list[list[Trained]]:
        """For each split, one for each fold."""
        folds = [cross_folds(split.whole, split.seed) for split in splits]
        tasks = [self.classifier_task(fold) for own in folds for fold in own]
        name, n_classes = f"{type(self).__name__}'s classifier", len(splits[0].train.classes)
        trained = iter(train(tasks, classifier_objective(name, n_classes), self.settings))
        return [[next(trained) for _ in own] for own in folds]


def out_of_fold(split: Split, classifiers: list[Trained]) -> Split:
    """Each case gets its `existing` probabilities from the network that did not train on it."""
    whole, n_train = split.whole, len(split.train)
    existing = np.empty((len(whole), len(whole.classes)))
    row_numbers = replace(whole, x=np.arange(len(whole)))
    for fold, classifier in zip(cross_folds(row_numbers, split.seed), classifiers, strict=True):
        rows = fold.validation.x
        existing[rows] = log_probabilities([classifier.network], whole.x[rows])
    whole = replace(whole, existing=existing)
    return replace(split, train=whole[:n_train], validation=whole[n_train:])


def joined(classifiers: list[Trained], on_top: Learned, split: Split) -> Learned:
    held_out = split.validation
    cases, scores = on_top.out_of_fold or (held_out, on_top.scorer(held_out.x, held_out.existing))
    return replace(
        on_top,
        scorer=OwnClassifier([classifier.network for classifier in classifiers], on_top.scorer),
        chosen=on_top.chosen | {"classifier": [classifier.chosen for classifier in classifiers]},
        out_of_fold=(replace(cases, existing=None), scores),
    )


def model_right(cases: Cases, costs: Costs) -> np.ndarray:
    """How right the existing classifier is, on the scale of a batch's "right"."""
    assert cases.existing is not None
    labels = Answers.from_labels(cases.existing.argmax(axis=1))
    return as_arrays(replace(cases, answers=labels), costs)["right"]
