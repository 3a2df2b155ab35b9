"""The columns that a policy reads: learning them, storing them, and reading cases with them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from l2d_bench.errors import InputError, require
from l2d_bench.policy.columns import checks
from l2d_bench.policy.columns.base import Column, Tally
from l2d_bench.policy.columns.category import Category
from l2d_bench.policy.columns.date import Date, OutcomeCodes
from l2d_bench.policy.columns.learning import learn_columns
from l2d_bench.policy.columns.number import Number, Numbers
from l2d_bench.policy.columns.probabilities import (
    column_named,
    given_log_probabilities,
    match_probabilities,
)
from l2d_bench.policy.columns.scaling import NotFiniteError, Scaling, require_finite
from l2d_bench.policy.columns.text import Embed, Text
from l2d_bench.tables.cells import distinct_cells
from l2d_bench.tables.frames import as_rows, select, with_text_names
from l2d_bench.tables.values import Conventions, Parser

CONFIDENCE = "(top probability)"
KINDS: dict[str, type[Column]] = {kind.kind: kind for kind in (Number, Category, Date, Text)}
MAX_NUMBERS = 500_000_000


class Features(NamedTuple):
    x: np.ndarray
    existing: np.ndarray | None  # an existing classifier's log-probabilities
    amounts: np.ndarray | None = None  # the columns that costs come from


@dataclass(frozen=True, eq=False)
class Columns:
    """Arrays must be finite. Tables may mix numbers, categories, dates, text and gaps."""

    shape: list[int]  # of one case
    columns: list[Column] | None  # None when fitted on an array
    probabilities: dict[str, str] | None  # an existing classifier's column for each class
    classes: np.ndarray
    scaling: Scaling = field(default_factory=Scaling.for_images)
    amounts: Sequence[str] = ()

    @classmethod
    def learn(
        cls,
        X: Any,
        classes: np.ndarray,
        text: Sequence[str] = (),
        probabilities: Any = None,
        embed: Embed | None = None,
        outcomes: OutcomeCodes = (),
        amounts: Sequence[str] = (),
        ignore: Sequence[str] = (),
    ) -> tuple["Columns", Features]:
        """`embed` takes the place of the text encoder, to draw on a cache for instance.
        A date keeps its trend only if one of the `outcomes`, such as the label, changes along it.
        `amounts` are read as they are, for costs, even if they are to be ignored as features.
        """
        X, text = as_rows(X), [text] if isinstance(text, str) else list(text or ())
        require(X.ndim >= 2, f"X must have one row a case, but has shape {X.shape}")
        is_table = isinstance(X, pd.DataFrame)
        require(is_table or not text, "text columns are named, so X must be a DataFrame")
        ignore = [ignore] if isinstance(ignore, str) else list(ignore)
        require(is_table or not ignore, "ignored columns are named, so X must be a DataFrame")
        if ignore:
            X = with_text_names(X, [*map(str, X.columns), *ignore])
            X = X.drop(columns=[name for name in ignore if name not in amounts])
        names = list(map(str, X.columns)) if is_table else array_names(X.shape[1])
        if probabilities is not None:
            matched = match_probabilities(probabilities, classes)
            probabilities = {label: column_named(c, names) for label, c in matched.items()}
        for name in amounts:
            require(name in names, f"costs name the column {name!r}, which the cases do not have")
        columns = None
        if is_table:
            columns = learn_columns(
                X, list(map(str, text)), [*(probabilities or {}).values(), *amounts], outcomes
            )
        unscaled = cls(list(X.shape[1:]), columns, probabilities, classes, amounts=amounts)
        if X.ndim > 2:
            return unscaled, unscaled.reader().read(X)
        reader = unscaled.reader(embed)
        blocks, *others = reader.blocks(X)
        checks.warn(reader.parser.remarks())
        fitted = unscaled.with_scaling(blocks, reader.tally)
        fitted = fitted.without_features(ignore) if ignore else fitted
        return fitted, Features(fitted.scaling.apply(blocks, fitted.order), *others)

    def without_features(self, names: Sequence[str]) -> "Columns":
        """With an infinite scale, a feature is always 0."""
        scale = np.where(np.isin(self.feature_names, names), np.inf, self.scaling.scale)
        return replace(self, scaling=replace(self.scaling, scale=scale))

    def with_scaling(self, blocks: list[np.ndarray], tally: Tally) -> "Columns":
        # A text column's width is known only now. The numbers and their flags come before it.
        widths = {c.name: block.shape[1] for c, block in zip(self.others, blocks[2:], strict=False)}
        columns = self.columns and [
            replace(c, width=widths[c.name]) if isinstance(c, Text) else c for c in self.columns
        ]
        sized = replace(self, columns=columns)
        n_cases, names = len(blocks[0]), sized.feature_names
        require(names, "there are no usable features")
        require(
            n_cases * len(names) <= MAX_NUMBERS,
            f"{n_cases:,} cases of {len(names):,} features, once categories and text are "
            f"spread out, pass the limit of {MAX_NUMBERS:,} numbers; use fewer rows or columns",
        )
        try:
            scaling, had_wild = Scaling.learn(blocks, sized.order)
        except NotFiniteError as error:
            raise error.named(names) from None
        varying = {names[k] for k in np.flatnonzero(np.isfinite(scaling.scale))}
        wild = [names[k] for k in np.flatnonzero(had_wild)]
        checks.warn(checks.remarks_on_fit(columns or [], varying, wild))
        checks.warn(checks.remarks_on_cuts(columns or [], tally))
        return replace(sized, scaling=scaling)

    def reader(
        self,
        embed: Embed | None = None,
        table: Any = None,
        decimal: str | None = None,
        dayfirst: bool | None = None,
    ) -> "Reader":
        """For one batch of cases. `table` is the file that they come from, if any."""
        return Reader(self, embed, Parser(self.conventions, table, decimal, dayfirst))

    def kinds(self) -> dict[str, str]:
        """The name and kind of each column that it reads. An array's are called x0, x1, …"""
        require(len(self.shape) == 1, "this policy takes images, not rows of a table")
        if self.columns is None:
            return dict.fromkeys(self.names, "number")
        return {column.name: column.kind for column in self.columns}

    def in_users_units(self, weights: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The features' names, and linear weights (bias last) for them before standardising."""
        slopes = weights[:, :-1] / self.scaling.scale
        bias = weights[:, -1] - slopes @ self.scaling.centre
        return self.feature_names, np.column_stack([slopes, bias])

    def stored(self) -> dict[str, Any]:
        return {
            "shape": self.shape,
            "columns": self.columns and [{"kind": c.kind, **asdict(c)} for c in self.columns],
            "probabilities": self.probabilities,
            "scaling": asdict(self.scaling),
            "amounts": self.amounts,
        }

    @classmethod
    def restored(cls, content: dict[str, Any], classes: np.ndarray) -> Self:
        columns = content["columns"] and list(map(restored_column, content["columns"]))
        scaling = Scaling(**content["scaling"])
        amounts = content.get("amounts", ())
        return cls(content["shape"], columns, content["probabilities"], classes, scaling, amounts)

    # The rest is worked out once, so that reading one case is cheap.

    @cached_property
    def names(self) -> list[str]:
        return (
            array_names(self.shape[0]) if self.columns is None else [c.name for c in self.columns]
        )

    @cached_property
    def feature_names(self) -> list[str]:
        columns = self.columns
        names = self.names if columns is None else [n for c in columns for n in c.feature_names()]
        return names + [CONFIDENCE] * (self.probabilities is not None)

    @cached_property
    def conventions(self) -> dict[str, Conventions]:
        if self.columns is None:
            return dict.fromkeys(self.names, Conventions())
        return {column.name: column.conventions for column in self.columns}

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers([column for column in self.columns or [] if isinstance(column, Number)])

    @cached_property
    def others(self) -> list[Column]:
        return [column for column in self.columns or [] if not isinstance(column, Number)]

    @cached_property
    def order(self) -> np.ndarray | None:
        """From the order of `Reader.blocks` to that of the user's columns, if they differ."""
        numbers = self.numbers
        owners = numbers.names + [numbers.names[k] for k in numbers.flagged]
        owners += [column.name for column in self.others for _ in column.feature_names()]
        position = {name: k for k, name in enumerate(self.names)}
        places = [position[name] for name in owners]
        places += [len(position)] * (self.probabilities is not None)
        return None if places == sorted(places) else np.argsort(places, kind="stable")


def array_names(n_columns: int) -> list[str]:
    return [f"x{k}" for k in range(n_columns)]


def check_amounts(amounts: np.ndarray, names: Sequence[str], rows: Any) -> None:
    if len(bad := np.argwhere(~(amounts >= 0))):
        row, column = bad[0]
        cost = amounts[row, column]
        raise InputError(
            f"row {rows[row]}, column {names[column]!r}: a cost must be a number, 0 or more, but "
            f"this one is {'missing' if np.isnan(cost) else cost}"
        )


def restored_column(content: dict[str, Any]) -> Column:
    fields: dict[str, Any] = content | {"conventions": Conventions(**content["conventions"])}
    return KINDS[fields.pop("kind")](**fields)


@dataclass
class Reader:
    """Reads one batch, a block of rows at a time."""

    columns: Columns
    embed: Embed | None
    parser: Parser
    tally: Tally = field(default_factory=Tally)

    def read(self, X: Any) -> Features:
        columns = self.columns
        try:
            if len(columns.shape) > 1:  # images: their networks do the scaling
                images = self.shaped(as_rows(X))
                if images.dtype.kind == "f":
                    require_finite(images)
                return Features(np.require(images, requirements=["C", "W"]), None)
            blocks, *others = self.blocks(as_rows(X))
            return Features(columns.scaling.apply(blocks, columns.order), *others)
        except NotFiniteError as error:
            raise error.named(columns.feature_names) from None

    def finish(self) -> None:
        """Checks that need the whole batch."""
        others, tally = self.columns.others, self.tally
        checks.warn(self.parser.remarks() + checks.remarks_on_cuts(others, tally))
        if tally.n_cases >= checks.LARGE_BATCH:
            checks.require_filled(self.columns.columns or [], tally)
            checks.warn(checks.remarks_on_unseen(others, tally))
            checks.warn(checks.remarks_on_lost_blanks(others, tally))

    def blocks(self, X: Any) -> tuple[list[np.ndarray], np.ndarray | None, np.ndarray | None]:
        """Features before scaling: the numbers, their flags, each other column's, and the existing
        classifier's confidence. Then that classifier's log-probabilities, and the amounts."""
        columns = self.columns
        if columns.columns is None:
            names, numbers = columns.names, self.array(X)
            blocks = [numbers]
        elif isinstance(X, np.ndarray) and X.dtype.kind == "f" and not columns.others:
            names, numbers = columns.names, self.shaped(X).astype(float)  # no table is needed
            blocks = columns.numbers.features(numbers, self.tally)
        else:
            frame = self.table(X)
            names = columns.numbers.names
            numbers = self.parser.numbers(select(frame, names))
            blocks = columns.numbers.features(numbers, self.tally) + self.other_blocks(frame)
        self.tally.n_cases += len(numbers)
        amounts = None
        if columns.amounts:
            amounts = numbers[:, [names.index(name) for name in columns.amounts]].astype(float)
            check_amounts(amounts, columns.amounts, getattr(X, "index", range(len(X))))
        if columns.probabilities is None:
            return blocks, None, amounts
        by_class = {
            label: numbers[:, names.index(name)].astype(float)
            for label, name in columns.probabilities.items()
        }
        existing = given_log_probabilities(by_class, columns.classes)
        return [*blocks, np.exp(existing.max(axis=1, keepdims=True))], existing, amounts

    def other_blocks(self, frame: pd.DataFrame) -> list[np.ndarray]:
        others, blocks = self.columns.others, []
        dates = [frame[column.name] for column in others if isinstance(column, Date)]
        times = self.parser.times(dates) if dates else {}
        for column in others:
            if isinstance(column, Date):
                blocks.append(column.features(times[column.name], self.tally))
            elif isinstance(column, Text):
                blocks.append(column.features(frame[column.name], self.embed, self.tally))
            elif isinstance(column, Category):
                codes, cells = distinct_cells(frame[column.name])
                self.parser.count_errors(column.name, codes, cells)
                blocks.append(column.features(codes, cells, self.tally))
        return blocks

    def table(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return with_text_names(X, self.columns.names)
        return pd.DataFrame(self.shaped(X), columns=self.columns.names)

    def array(self, X: Any) -> np.ndarray:
        """An array has no names to go by, unless a table brings x0, x1, …"""
        names = self.columns.names
        if isinstance(X, pd.DataFrame) and set(X.columns.tolist()).issuperset(names):
            return self.parser.numbers(select(X, names))
        values = self.shaped(X)
        try:
            return values if values.dtype.kind == "f" else values.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"X must hold numbers, or be a DataFrame: {error}") from error

    def shaped(self, X: Any) -> np.ndarray:
        values, shape = np.asarray(X), tuple(self.columns.shape)
        if values.shape[1:] != shape:
            require(values.ndim >= 2, f"X must have one row a case, but has shape {values.shape}")
            raise InputError(f"X has cases of shape {values.shape[1:]}, but was fitted on {shape}")
        return values
