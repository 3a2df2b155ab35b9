"""Reading CSV, TSV, Excel and Parquet files in chunks, with the cells as they were typed.

The header is the first row that holds the columns asked for, so a title above it does no harm.
"""

import csv
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from l2d_bench.errors import InputError, require, require_choice
from l2d_bench.tables.spelling import normalise

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
MAX_COLUMNS = 5000
TITLE_ROWS = 100  # how far down the header may be
CHUNK_CELLS = 200_000
Rows = Iterator[tuple[int, list[str]]]


@dataclass
class TableFile:
    """In each chunk, the index holds row numbers as a spreadsheet shows them, and the columns
    are positions in `header`."""

    path: Path
    wanted: Sequence[str]
    sheet: str | None = None
    header: list[str] = field(init=False)
    separator: str | None = field(init=False, default=None)
    n_empty_rows: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        require(self.path.is_file(), f"there is no file at {self.path}")
        self.is_workbook = self.path.suffix.lower() in WORKBOOKS
        self.nearest_header: list[str] = []
        if self.path.suffix.lower() in PARQUET:
            self.chunks = self.read_parquet()
        else:
            self.chunks = self.in_chunks(
                self.read_workbook() if self.is_workbook else self.read_text()
            )
        require(
            len(self.header) <= MAX_COLUMNS,
            f"{self.path} has {len(self.header):,} columns; the limit is {MAX_COLUMNS:,}",
        )
        self.positions: dict[str, int] = {}
        for position, name in enumerate(map(normalise, self.header)):
            self.positions.setdefault(name, position)
        self.require_distinct(self.wanted)

    def require_distinct(self, names: Iterable[str]) -> None:
        counts = pd.Series(map(normalise, self.header)).value_counts()
        for name in names:
            require(counts[normalise(name)] == 1, f"{self.path} has two columns called {name!r}")

    def position(self, name: str) -> int:
        return self.positions[normalise(name)]

    def missing_from(self, row: list[str]) -> list[str]:
        present = set(map(normalise, row))
        return [name for name in self.wanted if normalise(name) not in present]

    def skip_to_header(self, rows: Rows) -> bool:
        """On success, `rows` goes on with the row after the header."""
        for _, row in islice(rows, TITLE_ROWS):
            if not self.missing_from(row):
                self.header = row
                return True
            self.nearest_header = min(
                self.nearest_header,
                row,
                key=lambda r: (len(self.missing_from(r)), -sum(map(bool, r))),
            )
        return False

    def no_header(self) -> InputError:
        missing = ", ".join(map(repr, self.missing_from(self.nearest_header)[:20]))
        found = ", ".join(name[:40] for name in self.nearest_header[:30]) or "none"
        return InputError(f"{self.path} has no column {missing}; the columns found are: {found}")

    def read_text(self) -> Rows:
        encoding = encoding_of(self.path)
        with self.path.open(encoding=encoding, errors="replace") as file:
            top = [line for line in islice(file, TITLE_ROWS) if line.strip()]
        # Lines that mention the wanted columns are the likeliest to show the header's separator.
        top.sort(
            key=lambda line: -sum(normalise(name) in line.casefold() for name in self.wanted[:50])
        )
        for line in top[:5]:
            self.separator = separator_of(line)
            padded = line.count(self.separator + " ") == line.count(self.separator) > 0
            rows = self.parse_text(encoding, self.separator, padded)
            if self.skip_to_header(rows):
                return rows
        raise self.no_header()

    def parse_text(self, encoding: str, separator: str, padded: bool) -> Rows:
        csv.field_size_limit(2**24)
        number = 0
        with self.path.open(encoding=encoding, newline="") as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=padded, strict=True)
            while True:
                try:
                    for number, row in enumerate(reader, start=number + 1):  # noqa: B020
                        yield number, row
                    return
                except UnicodeError as error:
                    raise InputError(f"{self.path} mixes encodings; save it as UTF-8") from error
                except csv.Error as error:
                    number += 1
                    if hasattr(self, "header"):  # in a title, stray quotes do not matter
                        message = (
                            f"{self.path}, row {number}: a quotation mark is misplaced ({error})"
                        )
                        raise InputError(message) from error

    def read_workbook(self) -> Rows:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_path(self.path)
            if self.sheet is not None:
                require_choice("sheet", self.sheet, book.sheet_names)
            found = {}
            for name in book.sheet_names if self.sheet is None else [self.sheet]:
                cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                rows = enumerate((list(map(as_typed, row)) for row in cells), start=1)
                if self.skip_to_header(rows):
                    found[name] = rows
        except CalamineError as error:
            raise InputError(f"cannot read {self.path} as a workbook: {error}") from error
        require(
            len(found) < 2, f"the sheets {list(found)} all have these columns; pick one with sheet="
        )
        if not found:
            raise self.no_header()
        return found.popitem()[1]

    def read_parquet(self) -> Iterator[pd.DataFrame]:
        from pyarrow import parquet

        try:
            file = parquet.ParquetFile(self.path, buffer_size=2**20, pre_buffer=False)
        except pa.ArrowException as error:
            raise InputError(f"cannot read {self.path} as Parquet: {error}") from error
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        if not self.skip_to_header(iter([(0, names)])):
            raise self.no_header()

        def chunks() -> Iterator[pd.DataFrame]:
            first = 1
            for batch in file.iter_batches(CHUNK_CELLS // len(names) + 1, columns=names):
                frame = batch.to_pandas(ignore_metadata=True, types_mapper=pd.ArrowDtype)
                frame.index, frame.columns = (
                    pd.RangeIndex(first, first + len(frame)),
                    range(len(names)),
                )
                first += len(frame)
                yield frame

        return chunks()

    def in_chunks(self, rows: Rows) -> Iterator[pd.DataFrame]:
        named = max(position for position, name in enumerate(self.header) if name.strip()) + 1
        width = None  # the first row's: it may differ from the header's by unnamed, empty cells
        while block := list(islice(rows, CHUNK_CELLS // len(self.header) + 1)):
            filled = [item for item in block if any(map(str.strip, item[1]))]
            self.n_empty_rows += len(block) - len(filled)
            if not filled:
                continue
            numbers, cells = zip(*filled, strict=True)
            if width is None:
                width = max(named, len(cells[0]))
                self.header = self.header[:width]
            for number, row in filled:
                if len(row) != width or (width > len(self.header) and any(row[len(self.header) :])):
                    raise InputError(
                        f"{self.path}, row {number}: {len(row)} cells under a header of "
                        f"{len(self.header)}. Is a {self.separator!r} missing, or unquoted?"
                    )
            flat = list(chain.from_iterable(cells))
            columns = {
                k: pd.array(pa.array(flat[k::width], pa.large_string()), dtype="str")
                for k in range(len(self.header))
            }
            yield pd.DataFrame(columns, index=pd.Index(numbers))


def as_typed(cell: Any) -> str:
    """A workbook keeps every number as a float."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def encoding_of(path: Path) -> str:
    """Judged by the first megabyte that is not plain ASCII, so that memory stays bounded."""
    import charset_normalizer

    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**20) + file.readline(2**20), b"")
        sample = next((block for block in blocks if not block.isascii()), b"")
    match = charset_normalizer.from_bytes(
        sample + b"\n" * (len(sample) % 2),  # a line of UTF-16 can end in half a character
        cp_isolation=["utf_8", "cp1252"] + ["utf_16"] * (b"\0" in sample),
        threshold=10,  # a table is mostly digits and punctuation, which it would take for noise
    ).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return "utf_8_sig" if match.encoding in ("utf_8", "ascii") else match.encoding


def separator_of(line: str) -> str:
    import duckdb

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        sample = Path(folder) / "line.csv"
        sample.write_text(line, encoding="utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, header=false, all_varchar=true, comment='')"
        try:
            return database.execute(query, [str(sample)]).fetchall()[0][0]
        except duckdb.Error:
            return ","


def most_rows(path: Path) -> int:
    """An upper bound, found quickly. Workbooks have a limit of their own, below ours."""
    if path.suffix.lower() in PARQUET:
        from pyarrow import parquet

        return parquet.read_metadata(path).num_rows
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**22), b"")
        return (
            0
            if path.suffix.lower() in WORKBOOKS
            else sum(b.count(b"\n") or b.count(b"\r") for b in blocks)
        )
