"""Turning a user's columns into standardised numbers. All that is learned comes from the training
rows, and is plain JSON and arrays, so that it travels with a policy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.errors import InputError, require
from l2d_bench.features import text as text_encoder
from l2d_bench.tables.spelling import normalise, normalise_column

MAX_CATEGORIES = 100
Embed = Callable[[list[str]], np.ndarray]


def kind_of(column: pd.Series) -> str:
    inferred = pd.api.types.infer_dtype(column)
    if inferred in ("integer", "floating", "mixed-integer-float", "decimal", "boolean"):
        return "number"
    return "date" if inferred in ("datetime64", "datetime", "date") else "category"


def select(frame: pd.DataFrame, names: Sequence[str]) -> list[pd.Series]:
    positions = {str(name): position for position, name in enumerate(frame.columns)}
    require(len(positions) == frame.shape[1], "two columns have the same name")
    missing = [name for name in names if str(name) not in positions]
    require(not missing, f"missing columns: {', '.join(map(repr, missing))}")
    return [frame.iloc[:, positions[str(name)]] for name in names]


def numeric_parts(column: pd.Series, kind: str) -> dict[str, np.ndarray]:
    """A number or a date as one or more named series of floats, with NaN where it is missing."""
    try:
        if kind == "number":
            return {"": column.to_numpy(float, na_value=np.nan)}
        dates = pd.to_datetime(column, utc=True, format="ISO8601")
    except (TypeError, ValueError) as error:
        raise InputError(f"column {column.name!r} must hold {kind}s: {error}") from error
    days = ((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)
    parts = {" (days since 1970)": days}
    for name, period in {"day": 1, "week": 7, "year": 365.2425}.items():
        angle = 2 * np.pi * (days % period) / period
        parts |= {f" (sin of {name})": np.sin(angle), f" (cos of {name})": np.cos(angle)}
    return parts


def describe(column: pd.Series, is_text: bool) -> dict[str, Any]:
    kind = "text" if is_text else kind_of(column)
    description: dict[str, Any] = {"name": str(column.name), "kind": kind}
    if kind == "category":
        counts = normalise_column(column).value_counts(sort=False)
        description["categories"] = list(counts[counts > 1].nlargest(MAX_CATEGORIES).index)
    elif kind != "text":
        parts = numeric_parts(column, kind).values()
        present = column.notna().to_numpy()
        description["fills"] = [np.median(p[present]) if present.any() else 0.0 for p in parts]
        description["flag_missing"] = not present.all()
    return description


def expand(column: pd.Series, about: dict[str, Any], embed: Embed) -> Iterator[tuple[str, Any]]:
    name = about["name"]
    if about["kind"] == "text":
        texts = column.astype("str").fillna("").str.strip().str.replace("\r\n", "\n").tolist()
        yield from ((f"{name} [{k}]", values) for k, values in enumerate(embed(texts).T))
    elif about["kind"] == "category":
        codes = pd.Index(about["categories"]).get_indexer(normalise_column(column))
        yield from ((f"{name}={value}", codes == k) for k, value in enumerate(about["categories"]))
    else:
        parts = numeric_parts(column, about["kind"]).items()
        for (suffix, values), fill in zip(parts, about["fills"], strict=True):
            yield name + suffix, np.where(np.isnan(values), fill, values)
        if about["flag_missing"]:
            yield f"{name} is missing", column.isna().to_numpy()


@dataclass
class Preparation:
    """Arrays must be finite. DataFrames may mix numbers, categories, dates, text and gaps."""

    columns: list[dict[str, Any]] | None  # None when fitted on an array
    shape: list[int]
    names: list[str]
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit_transform(
        cls, x: Any, text: Sequence[str] = (), embed: Embed = text_encoder.embed
    ) -> tuple["Preparation", np.ndarray]:
        columns = None
        if isinstance(x, pd.DataFrame):
            select(x, text)
            is_text = {normalise(name) for name in text}.__contains__
            columns = [describe(x[name], is_text(normalise(name))) for name in x.columns]
        else:
            require(not text, "text columns are named, so X must be a DataFrame")
        self = cls(columns, list(np.shape(x)[1:]), [], np.zeros(0), np.ones(0))
        self.names, values = self.as_numbers(x, embed)
        if values.ndim == 2:
            self.centre, self.scale = centre_and_scale(values)
        return self, self.standardise(values)

    def transform(self, x: Any, embed: Embed = text_encoder.embed) -> np.ndarray:
        return self.standardise(self.as_numbers(x, embed)[1])

    def as_numbers(self, x: Any, embed: Embed) -> tuple[list[str], np.ndarray]:
        if self.columns is None or not isinstance(x, pd.DataFrame):
            x = np.asarray(x)
            require(x.ndim >= 2, f"X must have one row a case, but has shape {x.shape}")
            require(
                list(x.shape[1:]) == self.shape,
                f"X has cases of shape {x.shape[1:]}, but was fitted on {tuple(self.shape)}",
            )
        if self.columns is None:
            try:
                values = x if x.dtype.kind == "f" or x.ndim > 2 else x.astype(float)
            except (TypeError, ValueError) as error:
                raise InputError(f"X must hold numbers, or be a DataFrame: {error}") from error
            names = [f"x{k}" for k in range(x.shape[1])]
        else:
            wanted = [about["name"] for about in self.columns]
            frame = x if isinstance(x, pd.DataFrame) else pd.DataFrame(x, columns=wanted)
            pairs = zip(select(frame, wanted), self.columns, strict=True)
            parts = [part for column, about in pairs for part in expand(column, about, embed)]
            names = [name for name, _ in parts]
            values = np.array([part for _, part in parts], dtype=float).T
        require(names, "there are no usable features")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            first = tuple(np.argwhere(~np.isfinite(values))[0])
            raise InputError(
                f"feature {names[first[1]]!r} is {'NaN' if np.isnan(values[first]) else 'infinite'}"
                " in some rows: features must be finite (a DataFrame may have missing values)"
            )
        return names, values

    def standardise(self, values: np.ndarray) -> np.ndarray:
        if values.ndim > 2:  # images: their networks do the scaling
            return np.require(values, requirements=["C", "W"])
        result = np.empty(values.shape, np.float32)
        step = max(1, 2**16 // values.shape[1])
        for start in range(0, len(values), step):  # in blocks, to stay in the processor's cache
            block = (values[start : start + step] - self.centre) / self.scale
            np.clip(block, -1e6, 1e6, out=result[start : start + step])
        return result


def centre_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    middle, reach = low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, np.inf)
    moments = np.zeros((2, values.shape[1]))
    for block in np.array_split(values, 1 + values.size // 2**16):
        unit = (
            block - middle
        ) / reach  # within [-1, 1], so that squares neither overflow nor vanish
        moments += unit.sum(axis=0), np.einsum("ij,ij->j", unit, unit)
    mean, square = moments / len(values)
    # A rare category, standardised, would dwarf every other feature: flags stay two units wide.
    deviation = np.where(square > 1 - 1e-9, 1.0, np.sqrt(np.maximum(square - mean**2, 1e-30)))
    # A column that never varied in training gets an infinite scale, and so can sway nothing.
    return middle + mean * np.where(high > low, reach, 0), deviation * reach
