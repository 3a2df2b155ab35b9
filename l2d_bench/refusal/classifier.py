"""A scikit-learn classifier, held to an error rate."""

import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.compose import ColumnTransformer
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from l2d_bench.errors import require
from l2d_bench.refusal.by_class import as_stored, levels_by_class
from l2d_bench.refusal.identity import difference, record_of
from l2d_bench.refusal.inputs import Layout, comparable, take, take_params
from l2d_bench.refusal.rules import Calibration, Epsilon, check_levels
from l2d_bench.refusal.units import Seen, check_largest_unit
from l2d_bench.refusal.wrapped import (
    calibration_of,
    check_estimator_for,
    first_step,
    fitted_copy,
    labels_of,
    own_copy,
    scores_of,
)
from l2d_bench.repeats import join_repeats, numbered
from l2d_bench.storage import write_archive


class RefusalClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Refuse the least certain cases, so that at most a share `epsilon` of answers are wrong.

    Parameters
    ----------
    estimator : classifier with `predict_proba` or `decision_function`
    epsilon : float or dict
        The highest acceptable error rate among the cases answered. Or, as {class: share}, the
        most of each class's cases, answered or not, that may get a wrong answer.
    delta : float
        The chance, over the calibration cases, that the promise is broken.
    rule : {"certified", "conjugate", "chow"}
        Only "certified" has that guarantee. "conjugate" is the rule of Shasha's talk. "chow"
        answers where the top probability is at least 1 - epsilon.
    calibration_fraction : float
        The share of the cases that `fit` keeps from the estimator, to calibrate on.
    prefit : bool
        The estimator is already fitted, on other cases; `fit` copies it and only calibrates.
    random_state : int, RandomState or None
    largest_unit : int, optional
        The most cases that a new unit may have. By default, the most that `fit` sees in one.

    Attributes
    ----------
    threshold_ : float
        Cases whose `defer_score` is above it are refused.
    refusal_rate_ : float
        The share of cases that it expects to refuse.
    certified_error_ : float, dict or None
        The bound on the error among answers, or on each class's; None if there is none.
    limits_ : list of float, or None
        For a promise by class: the score of each class above which another label is refused.
    summary_ : str
        All of that in words.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(30000, class_sep=1.5, flip_y=0, random_state=0)
    >>> model = RefusalClassifier(LogisticRegression(), epsilon=0.02).fit(X[:4000], y[:4000])
    >>> answered = ~model.defer(X[4000:])
    >>> bool((model.predict(X[4000:]) != y[4000:])[answered].mean() < model.certified_error_)
    True
    """

    def __init__(
        self,
        estimator: Any,
        epsilon: Epsilon = 0.05,
        delta: float = 0.1,
        rule: str = "certified",
        calibration_fraction: float = 1 / 3,
        prefit: bool = False,
        random_state: Any = 0,
        largest_unit: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.epsilon = epsilon
        self.delta = delta
        self.rule = rule
        self.calibration_fraction = calibration_fraction
        self.prefit = prefit
        self.random_state = random_state
        self.largest_unit = largest_unit

    def fit(self, X: Any, y: Any, units: Any = None, **fit_params: Any) -> Self:
        """Fit a copy of the estimator on some cases, and calibrate it on the others.

        Repeated cases, and those of one of the `units` (patients, say), stay on one side of that
        split. `fit_params` go to the estimator's `fit`. Weights among them shape the model alone:
        the promise counts each answer once.
        """
        check_levels(self.epsilon, self.delta, self.rule)
        check_largest_unit(self.largest_unit)
        check_estimator_for(self.estimator, self.rule)
        require(y is not None, "fit requires y to be passed, but the target y is None")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        layout = Layout.of(X, self.estimator if self.prefit else None)
        X, y, units = indexable(layout.arrange(X), y, units)
        rows = comparable(X)
        units = join_repeats(rows, None if units is None else numbered(np.asarray(units)))
        if self.prefit:
            self._check_prefit(y, fit_params)
            model, held = own_copy(self.estimator), np.arange(len(y))
        else:
            core, held = self._split(np.arange(len(y)) if units is None else units)
            params = take_params(self._routed(fit_params), len(y), core)
            model = fitted_copy(self.estimator, take(X, core), y[core], params)
            X = take(X, held)
        seen = Seen(rows, y, units, held, self.largest_unit)
        result = calibration_of(model, X, seen, self.epsilon, self.delta, self.rule)
        self._adopt(model, layout, result)
        if result.has_failed:
            warnings.warn(self.summary_, stacklevel=2)
        return self

    def _check_prefit(self, y: np.ndarray, fit_params: dict[str, Any]) -> None:
        unused = [name for name, value in fit_params.items() if value is not None]
        require(not unused, f"with prefit=True no model is fitted, so nothing takes {unused}")
        labels = np.unique(y).tolist()
        classes = np.asarray(getattr(self.estimator, "classes_", labels)).tolist()
        require(
            set(labels) & set(classes),
            f"none of the labels ({labels[:5]}) is one of the model's classes ({classes[:5]})",
        )

    def _split(self, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The split is blind to the labels: a stratified sample would not be an independent one."""
        n_units = units.max() + 1
        require(0 < self.calibration_fraction < 1, "calibration_fraction must be in (0, 1)")
        require(n_units > 1, "1 sample or unit cannot both fit and calibrate")
        n_held = np.clip(round(self.calibration_fraction * n_units), 1, n_units - 1)
        held = (check_random_state(self.random_state).permutation(n_units) < n_held)[units]
        return np.flatnonzero(~held), np.flatnonzero(held)

    def _routed(self, fit_params: dict[str, Any]) -> dict[str, Any]:
        if not get_config()["enable_metadata_routing"]:
            return fit_params
        return dict(process_routing(self, "fit", **fit_params)["estimator"]["fit"])

    def get_metadata_routing(self) -> MetadataRouter:
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        fit_to_fit = MethodMapping().add(caller="fit", callee="fit")
        return router.add(estimator=self.estimator, method_mapping=fit_to_fit)

    def _adopt(self, model: Any, layout: Layout, calibration: Calibration) -> None:
        self.estimator_, self.layout_ = model, layout
        for name, value in asdict(calibration).items():
            setattr(self, f"{name}_", value)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))

    def _arranged(self, X: Any) -> Any:
        check_is_fitted(self)
        # Where calibration saw no names, the model may still know its own.
        layout = self.layout_
        if layout.names is None and hasattr(self.estimator_, "feature_names_in_"):
            layout = Layout.of(X, self.estimator_)
        picks_by_name = isinstance(first_step(self.estimator_), ColumnTransformer)
        return layout.arrange(X, may_lack=picks_by_name)

    def predict(self, X: Any) -> np.ndarray:
        """The label for every case. The guarantee covers those where `defer` is false."""
        X = self._arranged(X)
        return labels_of(self.estimator_, X)

    def defer_score(self, X: Any) -> np.ndarray:
        """Higher means less sure. It is infinite where the estimator gives NaN."""
        X = self._arranged(X)
        return scores_of(self.estimator_, X, self.rule, self.limits_)

    def defer(self, X: Any) -> np.ndarray:
        """True where the case is refused."""
        return self.defer_score(X) > self.threshold_

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._arranged(X)
        return self.estimator_.predict_proba(X)

    def save(self, path: str | Path) -> None:
        """Store the threshold, not the estimator: pass that to `l2d_bench.load_policy`."""
        check_is_fitted(self)
        options = {"epsilon": as_stored(self.epsilon), "delta": self.delta, "rule": self.rule}
        calibration = {name: getattr(self, f"{name}_") for name in Calibration.__annotations__}
        content = {
            "method": type(self).__name__,
            "options": options | {"largest_unit": self.largest_unit},
            "classes": np.asarray(self.classes_).tolist(),
            "model": record_of(self.estimator_),
            "layout": asdict(self.layout_),
            "calibration": calibration
            | {"certified_error": as_stored(calibration["certified_error"])},
        }
        write_archive(Path(path).expanduser(), "policy", content)

    @classmethod
    def restore(cls, content: dict[str, Any], estimator: Any = None) -> Self:
        require(
            np.asarray(getattr(estimator, "classes_", [])).tolist() == content["classes"],
            "this file holds a refusal threshold; load it in Python with estimator= set to the "
            f"fitted classifier that it was calibrated for (classes {content['classes']})",
        )
        # Files of format 1 record neither the model nor its columns.
        differs = "model" in content and difference(content["model"], estimator)
        require(
            not differs,
            f"this threshold was set for another model: {differs}. Pass that model, or calibrate "
            "this one with RefusalClassifier(model, prefit=True)",
        )
        self = cls(estimator, prefit=True, **content["options"])
        layout = Layout(**content.get("layout", {}))
        calibration = Calibration(**content["calibration"])
        if isinstance(bounds := calibration.certified_error, Mapping):
            bounds = levels_by_class(bounds, np.asarray(estimator.classes_))
        self._adopt(own_copy(estimator), layout, replace(calibration, certified_error=bounds))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = get_tags(self.estimator).input_tags
            tags.input_tags.pairwise = False
        return tags
