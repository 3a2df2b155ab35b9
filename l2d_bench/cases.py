"""Cases: what datasets yield and methods learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from l2d_bench.errors import InputError, require

MAX_CLASSES = 1000


@dataclass(frozen=True)
class Cases:
    """One row a case. Human answers are counts, so none, one and many are the same code."""

    x: Any  # an array, or a DataFrame of mixed columns
    y: np.ndarray  # positions in `classes`
    n_answers: np.ndarray
    n_right: np.ndarray
    classes: np.ndarray
    ids: np.ndarray | None = None
    units: np.ndarray | None = None  # cases of one unit (a patient) stay on one side of a split
    groups: np.ndarray | None = None
    given: np.ndarray | None = None  # log-probabilities from a classifier that stays fixed
    planted_right: np.ndarray | None = None  # simulated data: whether the planted pair is right

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> Cases:
        taken = {
            name: getattr(values, "iloc", values)[rows] for name, values in self.columns().items()
        }
        return replace(self, **taken)

    def __add__(self, other: Cases) -> Cases:
        """Join two sets of cases. Their features become an array."""
        joined: dict[str, Any] = {
            name: np.concatenate([values, getattr(other, name)])
            for name, values in self.columns().items()
        }
        return replace(self, **joined)

    def columns(self) -> dict[str, Any]:
        names = [f.name for f in fields(self) if f.name != "classes"]
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @property
    def answered(self) -> np.ndarray:
        return self.n_answers > 0

    @property
    def share_right(self) -> np.ndarray:
        """The share of a case's answers that were right. Meaningful only where `answered`."""
        return self.n_right / np.maximum(self.n_answers, 1)

    @classmethod
    def from_answers(
        cls, x: Any, y: Any, human: Any, classes: np.ndarray | None = None, **columns: Any
    ) -> Cases:
        """Build cases from labels and from answers of shape (cases,) or (cases, people).

        None and NaN mean that the person did not answer. With `classes`, a label outside them
        is coded as -1, which no classifier predicts.
        """
        import pandas as pd

        require(not hasattr(x, "toarray"), "X is sparse; pass X.toarray()")
        labels = np.asarray(y)
        labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
        require(labels.ndim == 1, f"y must hold one label a case, but has shape {labels.shape}")
        require(len(labels) > 0, "too few cases: there are none")
        answers = np.empty((len(labels), 0)) if human is None else human
        answers = np.asarray(answers, dtype=object if isinstance(answers, list) else None)
        columns = {name: np.asarray(v) for name, v in columns.items() if v is not None}
        for name, values in {"X": x, "human": answers, **columns}.items():
            require(
                len(values) == len(labels),
                f"lengths differ: {name} has {len(values)} rows and y has {len(labels)}",
            )
        for name, values in {"y": labels, **columns}.items():
            missing = pd.isna(values).reshape(len(labels), -1).any(axis=1)
            require(not missing.any(), f"{name} is missing at row {missing.argmax()}")
        try:
            codes, seen = pd.factorize(labels)
            found = np.sort(seen).astype(labels.dtype)
        except TypeError as error:
            raise InputError("y mixes types, such as numbers and text") from error
        classes = found if classes is None else classes
        position = dict.fromkeys(seen.tolist(), -1) | {c: k for k, c in enumerate(classes.tolist())}

        answer_codes, distinct = pd.factorize(answers.ravel())
        answer_codes = answer_codes.reshape(len(labels), -1)
        for code, answer in enumerate(distinct.tolist()):
            if answer not in position:
                row = (answer_codes == code).any(axis=1).argmax()
                raise InputError(f"the human's answer {answer!r} at row {row} matches no label")
        label_code = {label: code for code, label in enumerate(seen.tolist())}
        as_label = np.array([*(label_code.get(answer, -1) for answer in distinct.tolist()), -1])
        return cls(
            x=x if hasattr(x, "iloc") else np.asarray(x),
            y=np.array([position[label] for label in seen.tolist()])[codes],
            n_answers=(answer_codes >= 0).sum(axis=1),
            n_right=(as_label[answer_codes] == codes[:, None]).sum(axis=1),
            classes=classes,
            **columns,
        )


@dataclass(frozen=True)
class Split:
    """All that a method may see. The seed fixes its random choices."""

    train: Cases
    validation: Cases
    seed: int


def positions(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    order = np.argsort(classes)
    return order[np.searchsorted(classes, labels, sorter=order)]


def partition(cases: Cases, shares: Sequence[float], seed: int) -> list[np.ndarray]:
    """Deal the rows into random parts of the given shares, keeping each unit whole.

    The labels play no part, so nothing about held-out labels can reach a policy.
    """
    unit = np.arange(len(cases))
    if cases.units is not None:
        # Numbered by first appearance, so that how the units are spelled does not matter.
        _, first, unit = np.unique(cases.units, return_index=True, return_inverse=True)
        unit = first.argsort().argsort()[unit]
    n_units = unit.max() + 1
    kind = "cases" if cases.units is None else "units"
    require(n_units >= len(shares), f"too few {kind}: {n_units} cannot make {len(shares)} parts")
    sizes = np.maximum(1, np.array(shares[1:]) * n_units + 1e-6).astype(int)
    require(sizes.sum() < n_units, f"too few {kind}: {n_units} leave none to train on")
    parts = np.repeat(np.arange(len(shares)), [n_units - sizes.sum(), *sizes])
    part_of_row = np.random.default_rng([seed, len(shares)]).permutation(parts)[unit]
    return [np.flatnonzero(part_of_row == part) for part in range(len(shares))]
