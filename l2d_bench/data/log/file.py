"""A log's cells, read within limits."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from l2d_bench.cases import MAX_CLASSES
from l2d_bench.data.log.roles import Roles
from l2d_bench.errors import require
from l2d_bench.tables.reading import TableFile, most_rows
from l2d_bench.tables.series import spellings_of
from l2d_bench.tables.spelling import MISSING, normalise
from l2d_bench.tables.values import Parser
from l2d_bench.wording import counted

MAX_ROWS = 5_000_000
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class LogFile:
    cells: pd.DataFrame  # as the file holds them, by row number
    roles: Roles  # in the header's own spelling
    table: TableFile
    parser: Parser
    notes: list[str]  # for the user; each step of the reading adds its own

    def column_called(self, name: str) -> str | None:
        return next((each for each in self.cells if normalise(each) == normalise(name)), None)


def read_log(
    path: Path,
    roles: Roles,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> LogFile:
    table = TableFile(path, roles.required_columns(), sheet)
    parser = Parser(table=table, decimal=decimal, dayfirst=dayfirst)
    spelled = replace(roles, unreviewed=()).mapped(
        lambda names: [table.header[table.position(name)].strip() for name in names]
    )
    cells = read_cells(table, spelled.label[0])
    notes = []
    if table.n_empty_rows:
        notes.append(f"Left out {counted(table.n_empty_rows, 'empty row')}.")
    if n_unnamed := len(table.header) - cells.shape[1]:
        notes.append(f"Left out {counted(n_unnamed, 'column')} with no name.")
    roles = replace(spelled, unreviewed=roles.unreviewed).with_defaults(list(cells))
    return LogFile(cells, roles, table, parser, notes)


def read_cells(table: TableFile, label: str) -> pd.DataFrame:
    n_rows = most_rows(table.path) - 1
    require(
        n_rows <= MAX_ROWS and n_rows * len(table.header) <= MAX_CELLS,
        f"{table.path} has {n_rows:,} lines of {len(table.header):,} columns; the limits are "
        f"{MAX_ROWS:,} rows and {MAX_CELLS:,} cells",
    )
    named = {k: name.strip() for k, name in enumerate(table.header) if name.strip()}
    used = {k: name for k, name in named.items() if not name.startswith("Unnamed: ")}
    table.require_distinct(used.values())
    chunks, labels = [], set()
    for chunk in table.chunks:
        chunks.append(chunk[list(used)].rename(columns=used))
        labels.update(spellings_of(chunks[-1][label]).unique())
        require(
            len(labels.difference(MISSING)) <= MAX_CLASSES,
            f"column {label!r} has over {MAX_CLASSES} distinct labels, which is the limit",
        )
    require(chunks, f"{table.path} has a header but no rows")
    return pd.concat(chunks)
