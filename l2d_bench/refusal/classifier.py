"""A scikit-learn classifier, held to an error rate."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from l2d_bench.errors import require
from l2d_bench.refusal.rules import Calibration, calibrate, check_levels, refusal_scores
from l2d_bench.storage import write_archive


def class_scores(estimator: Any, X: Any) -> np.ndarray:
    """A score for each class, shaped (cases, classes)."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X), dtype=float)
    scores = np.asarray(estimator.decision_function(X), dtype=float)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    require(
        scores.shape[1] == len(estimator.classes_),
        "decision_function must give one score a class (use decision_function_shape='ovr')",
    )
    return scores


def labels_and_scores(estimator: Any, X: Any, rule: str) -> tuple[np.ndarray, np.ndarray]:
    # The label is the estimator's own, which is not always the class with the top score.
    return np.asarray(estimator.predict(X)), refusal_scores(class_scores(estimator, X), rule)


def check_estimator_for(estimator: Any, rule: str) -> None:
    has_probabilities = hasattr(estimator, "predict_proba")
    require(
        has_probabilities or hasattr(estimator, "decision_function"),
        f"{type(estimator).__name__} has neither predict_proba nor decision_function",
    )
    require(has_probabilities or rule != "chow", "Chow's rule needs predict_proba")


class RefusalClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Refuse the least certain cases, so that at most a share `epsilon` of answers are wrong.

    Parameters
    ----------
    estimator : classifier with `predict_proba` or `decision_function`
    epsilon : float
        The highest acceptable error rate among the cases answered.
    delta : float
        The chance, over the calibration cases, that the promise is broken.
    rule : {"certified", "conjugate", "chow"}
        Only "certified" has that guarantee. "conjugate" is the rule of Shasha's talk. "chow"
        answers where the top probability is at least 1 - epsilon.
    calibration_fraction : float
        The share of the cases that `fit` keeps from the estimator, to calibrate on.
    prefit : bool
        The estimator is already fitted, on other cases; `fit` only calibrates.
    random_state : int, RandomState or None

    Attributes
    ----------
    threshold_ : float
        Cases whose `defer_score` is above it are refused.
    refusal_rate_ : float
        The share of cases that it expects to refuse.
    certified_error_ : float or None
        The bound on the error among answers, or None if there is none.
    summary_ : str
        All of that in words.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(6000, class_sep=1.5, flip_y=0, random_state=0)
    >>> model = RefusalClassifier(LogisticRegression(), epsilon=0.02).fit(X[:4000], y[:4000])
    >>> answered = ~model.defer(X[4000:])
    >>> bool((model.predict(X[4000:]) != y[4000:])[answered].mean() < model.certified_error_)
    True
    """

    def __init__(
        self,
        estimator: Any,
        epsilon: float = 0.05,
        delta: float = 0.1,
        rule: str = "certified",
        calibration_fraction: float = 1 / 3,
        prefit: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.epsilon = epsilon
        self.delta = delta
        self.rule = rule
        self.calibration_fraction = calibration_fraction
        self.prefit = prefit
        self.random_state = random_state

    def fit(self, X: Any, y: Any, units: Any = None) -> Self:
        """With `units` (patients, say), each unit stays on one side of the split and gives one
        calibration case, because the guarantee needs independent cases."""
        check_levels(self.epsilon, self.delta, self.rule)
        check_estimator_for(self.estimator, self.rule)
        require(y is not None, "fit requires y to be passed, but the target y is None")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        X, y, units = indexable(X, y, units)
        core, calibration = self._split(
            np.arange(len(y)) if units is None else np.asarray(units), y
        )
        self.estimator_ = self.estimator
        if not self.prefit:
            self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, core), y[core])
        if len(calibration) < len(y):
            X, y = _safe_indexing(X, calibration), y[calibration]
        labels, scores = labels_and_scores(self.estimator_, X, self.rule)
        self._adopt(calibrate(scores, labels != y, self.epsilon, self.delta, self.rule))
        if self.threshold_ == -np.inf:
            warnings.warn(self.summary_, stacklevel=2)
        return self

    def _split(self, units: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The split is blind to the labels: a stratified sample would not be an independent one."""
        if self.prefit and (units[1:] > units[:-1]).all():
            return np.arange(0), np.arange(len(y))
        random = check_random_state(self.random_state)
        order = random.permutation(len(y))
        _, first, unit_of_row = np.unique(units[order], return_index=True, return_inverse=True)
        n_held = len(first)
        if not self.prefit:
            require(0 < self.calibration_fraction < 1, "calibration_fraction must be in (0, 1)")
            require(len(first) > 1, "1 sample or unit cannot both fit and calibrate")
            n_held = int(np.clip(round(self.calibration_fraction * len(first)), 1, len(first) - 1))
        held = random.permutation(len(first)) < n_held
        return np.sort(order[~held[unit_of_row]]), np.sort(order[first[held]])

    def _adopt(self, calibration: Calibration) -> None:
        for name, value in asdict(calibration).items():
            setattr(self, f"{name}_", value)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))

    def predict(self, X: Any) -> np.ndarray:
        """The label for every case. The guarantee covers those where `defer` is false."""
        check_is_fitted(self)
        return self.estimator_.predict(X)

    def defer_score(self, X: Any) -> np.ndarray:
        """Higher means less sure."""
        check_is_fitted(self)
        return refusal_scores(class_scores(self.estimator_, X), self.rule)

    def defer(self, X: Any) -> np.ndarray:
        """True where the case is refused."""
        return self.defer_score(X) > self.threshold_

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def save(self, path: str | Path) -> None:
        """Store the threshold, not the estimator: pass that to `l2d_bench.load_policy`."""
        check_is_fitted(self)
        content = {
            "method": type(self).__name__,
            "options": {"epsilon": self.epsilon, "delta": self.delta, "rule": self.rule},
            "classes": np.asarray(self.classes_).tolist(),
            "calibration": {
                name: getattr(self, f"{name}_") for name in Calibration.__annotations__
            },
        }
        write_archive(Path(path), "policy", content)

    @classmethod
    def restore(cls, content: dict[str, Any], estimator: Any = None) -> Self:
        require(
            np.asarray(getattr(estimator, "classes_", [])).tolist() == content["classes"],
            "this file holds a refusal threshold; load it in Python with estimator= set to the "
            f"fitted classifier that it was calibrated for (classes {content['classes']})",
        )
        self = cls(estimator, prefit=True, **content["options"])
        self.estimator_ = estimator
        self._adopt(Calibration(**content["calibration"]))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = get_tags(self.estimator).input_tags
            tags.input_tags.pairwise = False
        return tags
