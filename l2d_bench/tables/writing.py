"""Copying a table to CSV, TSV, Parquet or Excel with columns added: all of it, or nothing."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from l2d_bench.errors import require, require_choice
from l2d_bench.storage import atomic
from l2d_bench.tables.reading import TableFile, most_rows
from l2d_bench.tables.writers.delimited import write_delimited
from l2d_bench.tables.writers.text import as_arrow

SEPARATORS = {".csv": ",", ".tsv": "\t"}
EXCEL_ROWS = 2**20 - 1


def copy_with_columns(
    table: TableFile,
    target: Path,
    names: Sequence[str],
    chunks: Iterable[tuple[pd.DataFrame, Sequence[Any]]],
    escape_formulas: bool = True,
) -> None:
    """`chunks` pairs each of the table's chunks with its new columns, an array for each of
    `names`. If it raises, even after the last one, `target` stays as it was."""
    suffix = target.suffix.lower()
    require_choice("output format", suffix, [*SEPARATORS, ".parquet", ".xlsx"])
    require_distinct_file(target, table.path, "input")
    for name in names:
        require(
            name not in table.header, f"{table.path} already has a column {name!r}; set prefix="
        )
    if suffix == ".xlsx":
        require_fit_in_excel(table)

    header = [*table.header, *names]
    columns = (
        [*(as_arrow(column) for _, column in chunk.items()), *map(as_arrow, new)]
        for chunk, new in chunks
    )
    with atomic(target) as scratch:
        if suffix == ".parquet":
            from l2d_bench.tables.writers.parquet import write_parquet

            write_parquet(scratch, header, columns, table.reader.pandas_metadata)
        elif suffix == ".xlsx":
            from l2d_bench.tables.writers.workbook import write_workbook

            write_workbook(scratch, header, columns)
        else:
            write_delimited(scratch, header, columns, SEPARATORS[suffix], escape_formulas)


def require_distinct_file(target: Path, source: Path, role: str) -> None:
    same = target.exists() and source.exists() and target.samefile(source)
    require(not same, f"the output {target} is the {role} itself")


def require_fit_in_excel(table: TableFile) -> None:
    """Counting rows is much quicker than writing them."""
    require(
        most_rows(table.path) < EXCEL_ROWS or sum(map(len, table.chunks)) <= EXCEL_ROWS,
        f"{table.path} has more than the {EXCEL_ROWS:,} rows that Excel holds; "
        "write .csv or .parquet",
    )
