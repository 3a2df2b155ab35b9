"""Refusal on a stream: predict a case, then learn from its label."""

import math
from typing import Any

import numpy as np
from sklearn.base import clone

from l2d_bench.errors import require
from l2d_bench.refusal.classifier import check_estimator_for, labels_and_scores
from l2d_bench.refusal.rules import calibrate, check_levels

FIRST_REFIT = 20


class OnlineRefusal:
    """Cases are dealt into substreams in turn. A case is judged by a model fitted on the past of
    the other substreams, with a threshold calibrated on the past of its own.

    Models are refitted each time the stream has grown by the factor `growth`, so that all the
    fitting together costs a constant multiple of the last fit. `delta` holds for each
    calibration, not for the whole stream.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(2000, class_sep=1.5, flip_y=0, random_state=0)
    >>> stream = OnlineRefusal(LogisticRegression(), epsilon=0.05)
    >>> stream.predict_one(X[0]) is None  # refused: it has learned nothing yet
    True
    >>> labels, refused = stream.run(X, y)
    >>> bool((labels != y)[~refused].mean() < 0.05)
    True
    """

    def __init__(
        self,
        estimator: Any,
        epsilon: float = 0.05,
        delta: float = 0.1,
        rule: str = "certified",
        substreams: int = 2,
        growth: float = 1.25,
    ) -> None:
        check_levels(epsilon, delta, rule)
        check_estimator_for(estimator, rule)
        require(substreams >= 2, "there must be at least 2 substreams")
        require(growth > 1, "growth must be above 1")
        self.estimator, self.epsilon, self.delta, self.rule = estimator, epsilon, delta, rule
        self.substreams, self.growth = substreams, growth
        self.rows: list[Any] = []
        self.labels: list[Any] = []
        self.judges: dict[int, tuple[Any, float]] = {}  # a substream's model and threshold
        self.next_refit = max(FIRST_REFIT, substreams)

    def predict_one(self, x: Any) -> Any:
        """The label of the next case, or None if it is refused."""
        labels, refused = self.decide(np.asarray(x)[None])
        return None if refused[0] else labels[0]

    def learn_one(self, x: Any, y: Any) -> None:
        self.learn(np.asarray(x)[None], [y])

    def run(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """`predict_one` then `learn_one` for each case, but faster. Returns the labels (None
        before the first model exists) and which cases were refused."""
        X, y = np.asarray(X), np.asarray(y)
        require(len(X) == len(y), f"lengths differ: X has {len(X)} rows and y has {len(y)}")
        labels, refused = np.full(len(y), None), np.ones(len(y), bool)
        start = 0
        while start < len(y):
            block = slice(start, start + self.next_refit - len(self.labels))
            labels[block], refused[block] = self.decide(X[block])
            self.learn(X[block], y[block])
            start = block.stop
        return labels, refused

    def decide(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, refused = np.full(len(X), None), np.ones(len(X), bool)
        for substream, (model, threshold) in self.judges.items():
            own = slice((substream - len(self.labels)) % self.substreams, None, self.substreams)
            if len(X[own]):
                labels[own], scores = labels_and_scores(model, X[own], self.rule)
                refused[own] = scores > threshold
        return labels, refused

    def learn(self, X: np.ndarray, y: Any) -> None:
        self.rows.extend(X.copy())
        self.labels.extend(y)
        if len(self.labels) < self.next_refit:
            return
        self.next_refit = math.ceil(len(self.labels) * self.growth)
        X, y = np.array(self.rows), np.array(self.labels)
        for substream in range(self.substreams):
            own = np.arange(len(y)) % self.substreams == substream
            if len(np.unique(y[~own])) > 1:
                model = clone(self.estimator).fit(X[~own], y[~own])
                labels, scores = labels_and_scores(model, X[own], self.rule)
                result = calibrate(scores, labels != y[own], self.epsilon, self.delta, self.rule)
                self.judges[substream] = model, result.threshold
