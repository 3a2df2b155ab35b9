"""Writing chunks of a table as CSV, TSV, Parquet or Excel: all of it, or nothing."""

import io
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from l2d_bench.errors import require, require_choice
from l2d_bench.storage import atomic

TEXT_FORMATS = {".csv": ",", ".tsv": "\t"}
EXCEL_ROWS = 2**20 - 1
EXCEL_CELL_LENGTH = 32_767


def write_table(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    """There must be at least one chunk, if only an empty one."""
    suffix = path.suffix.lower()
    require_choice("output format", suffix, [*TEXT_FORMATS, ".parquet", ".xlsx"])
    with atomic(path) as scratch:
        if suffix in TEXT_FORMATS:
            write_delimited(scratch, chunks, TEXT_FORMATS[suffix])
        else:
            (write_parquet if suffix == ".parquet" else write_workbook)(scratch, chunks)


def write_delimited(path: Path, chunks: Iterable[pd.DataFrame], separator: str) -> None:
    """Arrow quotes all text or none, so only chunks that need quotes get them."""

    def write(table: pa.Table) -> None:
        options = {"include_header": False, "delimiter": separator}
        try:
            csv.write_csv(
                table, text := io.BytesIO(), csv.WriteOptions(quoting_style="none", **options)
            )
        except pa.ArrowInvalid:
            csv.write_csv(table, text := io.BytesIO(), csv.WriteOptions(**options))
        file.write(text.getvalue())

    with path.open("wb") as file:
        for number, chunk in enumerate(chunks):
            names = list(map(str, range(chunk.shape[1])))
            if number == 0:
                write(pa.table([[name] for name in chunk.columns], names))
            write(pa.table([pa.array(column) for _, column in chunk.items()], names))


def write_parquet(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    from pyarrow import parquet

    tables = (
        pa.Table.from_pandas(chunk, preserve_index=False).replace_schema_metadata()
        for chunk in chunks
    )
    first = next(tables)
    with parquet.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def write_as_text(sheet: Any, row: int, column: int, value: object, *style: Any) -> int:
    return sheet.write_string(row, column, str(value), *style)


def write_workbook(path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    import xlsxwriter

    options: dict[str, Any] = {"default_date_format": "yyyy-mm-dd hh:mm:ss"}
    options |= {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    with (
        path.open("wb") as file,
        xlsxwriter.Workbook(file, options) as book,
    ):
        sheet, n_rows = book.add_worksheet(), 0
        # Its own handler would take "{=…}" for a formula, and has none for Parquet's nested types.
        for kind in (str, bytes, dict, list, np.ndarray):
            sheet.add_write_handler(kind, write_as_text)
        for number, chunk in enumerate(chunks):
            header = [] if number else [list(chunk.columns)]
            for row in chain(
                header, chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist()
            ):
                require(
                    not sheet.write_row(n_rows, 0, row),
                    f"row {n_rows + 1} does not fit in Excel, which holds {EXCEL_ROWS:,} rows of "
                    f"{EXCEL_CELL_LENGTH:,} characters a cell; write .csv or .parquet",
                )
                n_rows += 1
