"""Any value as text that loses nothing, for a format that cannot hold it as it is."""

import json
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
from pyarrow import types

Column: TypeAlias = pa.Array | list[Any]  # a list where the cells are of several types


def as_arrow(values: Any) -> Column:
    """From a pandas or NumPy column."""
    if values.dtype == object:
        return list(values)
    array = pa.array(values)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def as_text(column: Column) -> pa.Array:
    if isinstance(column, pa.Array):
        if types.is_dictionary(column.type):
            return as_text(column.dictionary_decode())
        if types.is_timestamp(column.type) and not column.type.tz:
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.timestamp("s"))  # to spare whole seconds their zeros
        if arrow_spells_it(column.type):
            return column.cast(pa.large_string())
        column = python_values(column)
    return pa.array([None if cell is None else text_of(cell) for cell in column], pa.large_string())


def arrow_spells_it(kind: pa.DataType) -> bool:
    """Arrow writes a duration without its unit, and rounds the offset of a time zone."""
    if types.is_timestamp(kind):
        return not kind.tz
    simple = types.is_primitive(kind) and not (types.is_duration(kind) or types.is_interval(kind))
    return simple or types.is_string(kind) or types.is_large_string(kind)


def python_values(column: Column) -> list[Any]:
    """Times beyond the range or the precision of Python's come as text."""
    if isinstance(column, list):
        return column
    if getattr(column.type, "extension_name", "").startswith("pandas."):  # periods and intervals
        return [None if pd.isna(cell) else cell for cell in column.to_pandas()]
    try:
        if column.type == pa.time64("ns"):
            column = column.cast(pa.time64("us"))
        if column.type == pa.float32():  # 0.1 stays 0.1
            column = column.cast(pa.string()).cast(pa.float64())
        return column.to_pylist()
    except (OverflowError, ValueError):
        return column.cast(pa.large_string()).to_pylist()


def text_of(cell: Any) -> str:
    """
    >>> [text_of(cell) for cell in [["é", 1], timedelta(hours=50), b"ab", b"\\xff", True]]
    ['["é", 1]', '2 days 02:00:00', 'ab', '0xff', 'true']
    """
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False, default=text_of)
    if isinstance(cell, Decimal) and abs(cell.adjusted()) < 100:
        return f"{cell:f}"  # not 0E-8
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            return "0x" + cell.hex()
    return str(cell)
