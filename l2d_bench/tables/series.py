"""Labels, answers and names as pandas columns, however users hold them."""

import re
from itertools import chain
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_list_like

from l2d_bench.errors import require
from l2d_bench.tables.cells import distinct_cells, reject
from l2d_bench.tables.frames import as_rows
from l2d_bench.tables.spelling import normalise


def is_table(values: Any) -> bool:
    return hasattr(values, "columns") or isinstance(values, dict)


def as_columns(values: Any, name: str) -> list[pd.Series]:
    """One column, or several side by side. Their rows are numbered from 0."""
    if is_table(values):
        frame = as_rows(values)
    elif isinstance(values, list | tuple):
        # Not through NumPy, which would make text of NaN, and pad all text to the longest.
        widths = {len(row) if is_list_like(row) else 0 for row in values}
        is_grid = len(widths) == 1 and widths != {0}
        frame = pd.DataFrame([*map(list, values)] if is_grid else {name: values})
    elif isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        frame = pd.DataFrame({name: values})
    elif isinstance(
        series := nw.from_native(values, pass_through=True, series_only=True), nw.Series
    ):
        return as_columns(series.to_arrow(), name)
    elif isinstance(values, pa.Array):
        is_coded = pa.types.is_dictionary(values.type)
        plain = values.cast(values.type.value_type) if is_coded else values
        frame = pd.DataFrame({name: plain.to_pandas()})
    else:
        array = np.asarray(values)
        require(array.ndim in (1, 2), f"{name} must hold one row a case, not shape {array.shape}")
        frame = pd.DataFrame(array if array.ndim == 2 else {name: array})
    require(frame.shape[1], f"{name} has no columns")
    return [column for _, column in frame.reset_index(drop=True).items()]


def as_column(values: Any, name: str) -> pd.Series:
    columns = as_columns(values, name)
    require(len(columns) == 1, f"{name} must hold one value a case, but has {len(columns)} columns")
    return columns[0]


def spellings_of(column: pd.Series) -> pd.Series:
    """Normalised, with "" for a missing value. A cell of several values is an error."""
    codes, cells = distinct_cells(column)
    spellings = np.array([*map(normalise, cells)], dtype=object)
    return pd.Series(spellings[codes], column.index, dtype=object)


def flags(column: pd.Series, empty_is_false: bool = False) -> np.ndarray:
    if column.dtype == bool:
        return column.to_numpy()
    spellings = spellings_of(column)  # in which true is 1, and false is 0
    is_true, is_false = spellings.isin(["1", "yes"]), spellings.isin(["0", "no"])
    is_false |= empty_is_false & (spellings == "")
    reject(column, ~(is_true | is_false), "is neither true nor false")
    return is_true.to_numpy()


def exploded(column: pd.Series, whole: Any = ()) -> tuple[pd.Series, np.ndarray]:
    """A column's items, and how many each cell holds. An empty list holds one missing item.
    Text that is among the `whole` values is no list, whatever it looks like."""
    is_text = infer_dtype(column) == "string"
    if column.dtype.kind in "biuf" or (is_text and not column.str.startswith("[", na=False).any()):
        return column, np.ones(len(column), int)
    whole = set(map(normalise, whole))
    cells = [items_of(cell, whole) or [None] for cell in column.tolist()]
    sizes = np.array([*map(len, cells)], int)
    return pd.Series([*chain(*cells)], column.index.repeat(sizes), object, column.name), sizes


def items_of(cell: Any, whole: set[str]) -> list[Any]:
    """A list's items, also once a CSV file has made text of it.

    >>> items_of("['pay', 'ask, then pay']", set()), items_of("[0 1]", set())
    (['pay', 'ask, then pay'], ['0', '1'])
    """
    if not isinstance(cell, str):
        return list(cell) if is_list_like(cell) else [cell]
    if not (cell.startswith("[") and cell.endswith("]")) or normalise(cell) in whole:
        return [cell]
    found = re.findall(r"""'([^']*)'|"([^"]*)"|None|([^\s,]+)""", cell[1:-1])
    return ["".join(alternatives) for alternatives in found]
