"""From cells as people type them to numbers and dates. What is ambiguous is an error."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from l2d_bench.errors import InputError, require_choice
from l2d_bench.tables.reading import TableFile
from l2d_bench.tables.spelling import MISSING

BLANKS = (*MISSING, "none", "nat", "-", "?", ".")  # among numbers or dates, these mean "unknown"
DECORATION = "[\\s\u00a0\u202f'’$€£¥%()]"
NUMBER = {  # by decimal mark
    mark: rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)"
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
    for mark, other in (".,", ",.")
}
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY_AND_MONTH = r"(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(?:\d{4}|\d{2})\b"
YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
IN_WORDS = rf"(?:[a-z]+,? )?(?:\d{{1,2}}\w*\.?[- ]{MONTH}|{MONTH} \d{{1,2}}\w*),?[- ]\d{{2}}"
DATE = f"(?:{YEAR_FIRST}|{DAY_AND_MONTH}|{IN_WORDS})"
MARKS = {"point": ".", "comma": ","}
REMEDY = "correct it, or fit with the column under dataset.categorical"
MOSTLY = 0.8  # a column with this share of numbers or dates is one, and its other cells are errors


def cells_of(column: pd.Series) -> pd.Series:
    """The cells that hold something, trimmed and in lower case."""
    cells = column.dropna().astype("str").str.strip().str.lower()
    return cells[~cells.isin(BLANKS)]


def undecorated(cells: pd.Series) -> pd.Series:
    signed = cells.replace({"true": "1", "false": "0"}).str.replace("^[−(]", "-", regex=True)
    return signed.str.replace(DECORATION, "", regex=True).str.replace(
        r"^(.+)-$", r"-\1", regex=True
    )


def plain_numbers(column: pd.Series) -> np.ndarray | None:
    """The fast path: numbers as programs write them."""
    try:
        cells = pa.array(column if is_typed(column) else column.mask(column.isin(["", "NA"])))
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        return None


def is_typed(column: pd.Series) -> bool:
    return not pd.api.types.is_string_dtype(column.dtype)


def infer_kind(column: pd.Series) -> str:
    """ "number", "date" or "category". Codes with leading zeros, like postcodes, are categories."""
    if column.dtype.kind in "biufM":
        return "date" if column.dtype.kind == "M" else "number"
    cells = cells_of(column.iloc[:: 1 + len(column) // 5000])
    cells = cells if len(cells) else cells_of(column)
    if cells.str.match(DATE).mean() >= MOSTLY:
        return "date"
    numbers = cells[undecorated(cells).str.fullmatch("|".join(NUMBER.values()))]
    # Many distinct numbers among junk are a damaged measurement, not a set of categories.
    numeric = len(numbers) > len(cells) * (1 - MOSTLY if numbers.nunique() > 20 else MOSTLY)
    return "number" if numeric and not cells.str.fullmatch(r"0\d{2,}").any() else "category"


@dataclass
class Parser:
    """One file's conventions: as given, or as its own unambiguous cells show them."""

    decimal: str | None = None
    dayfirst: bool | None = None
    separator: str | None = None
    marks_seen: set[str] = field(default_factory=set)
    orders_seen: set[bool] = field(default_factory=set)

    def __post_init__(self) -> None:
        require_choice("decimal", self.decimal, (None, *MARKS))
        require_choice("dayfirst", self.dayfirst, (None, True, False))

    @classmethod
    def for_file(cls, table: TableFile, decimal: str | None, dayfirst: bool | None) -> "Parser":
        # A workbook's numeric cells arrive with points, whatever its text cells use.
        return cls(decimal, dayfirst, table.separator, {"."} if table.is_workbook else set())

    def convert(self, frame: pd.DataFrame, kinds: dict[str, str]) -> pd.DataFrame:
        plain = {name: plain_numbers(frame[name]) for name in kinds if kinds[name] == "number"}
        dates = [name for name in kinds if kinds[name] == "date"]
        if self.separator == ";" or any(values is None for values in plain.values()):
            for name, values in plain.items():
                self.learn_decimal_mark(frame[name] if values is None else frame[name].head(1000))
        for name in dates:
            self.learn_date_order(frame[name])
        converted = {name: self.dates(frame[name]) for name in dates}
        for name, values in plain.items():
            if values is None or not (is_typed(frame[name]) or self.points_are_decimal()):
                values = self.numbers(frame[name])
            reject(frame[name], np.isinf(values), "is infinite")
            converted[name] = values
        return pd.DataFrame({name: converted.get(name, frame[name]) for name in kinds}, frame.index)

    def points_are_decimal(self) -> bool:
        if self.decimal:
            return self.decimal == "point"
        return self.marks_seen == {"."} or not (self.marks_seen or self.separator == ";")

    def learn_decimal_mark(self, column: pd.Series) -> None:
        if not is_typed(column):
            cells = undecorated(cells_of(column))
            point, comma = (cells.str.fullmatch(NUMBER[mark]) for mark in ".,")
            self.marks_seen |= {"."} if (point & ~comma).any() else set()
            self.marks_seen |= {","} if (comma & ~point).any() else set()

    def numbers(self, column: pd.Series) -> np.ndarray:
        raw = cells_of(column)
        cells = undecorated(raw)
        fits = {mark: cells.str.fullmatch(NUMBER[mark]) for mark in ".,"}
        reject(column, ~(fits["."] | fits[","]), f"is not a number; {REMEDY}")
        marks = [MARKS[self.decimal]] if self.decimal else [m for m in ".," if fits[m].all()]
        if len(marks) == 2 and len(self.marks_seen) == 1:
            marks = list(self.marks_seen)
        if len(marks) == 2:
            doubtful = cells.str.contains("[.,]" if self.separator == ";" else ",")
            reject(
                column,
                doubtful,
                "may have decimals or thousands; set decimal=point or decimal=comma",
            )
        mark = marks[0] if marks else max(fits, key=lambda mark: fits[mark].sum())
        reject(
            column, ~fits[mark], f"does not have {mark!r} as its decimal mark, as the column does"
        )
        digits = cells.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
        digits = digits.mask(raw.str.endswith("%"), digits + "e-2")
        values = pa.array(digits).cast(pa.float64()).to_numpy(zero_copy_only=False)
        return pd.Series(values, cells.index).reindex(column.index).to_numpy()

    def learn_date_order(self, column: pd.Series) -> None:
        if column.dtype.kind != "M":
            parts = day_and_month(cells_of(column))
            self.orders_seen |= {True} if ((parts[0] > 12) | (parts[1] == ".")).any() else set()
            self.orders_seen |= {False} if (parts[2] > 12).any() else set()

    def dates(self, column: pd.Series) -> pd.Series:
        if column.dtype.kind == "M":
            return pd.to_datetime(column, utc=True)
        cells = cells_of(column)
        reject(column, ~cells.str.match(DATE), f"is not a date; {REMEDY}")
        parts, dayfirst = day_and_month(cells), self.dayfirst
        if dayfirst is None:
            doubtful = (parts[0] != parts[2]) & (len(self.orders_seen) != 1)
            reject(
                column,
                doubtful,
                "may have the day or the month first; set dayfirst=true or dayfirst=false",
            )
            dayfirst = True in self.orders_seen
        reject(column, parts[2 if dayfirst else 0] > 12, f"is not a date with dayfirst={dayfirst}")
        # Only day-and-month cells get the hint: pandas would swap those of ISO dates too.
        hinted = cells.str.match(DAY_AND_MONTH)
        dates = pd.concat(
            pd.to_datetime(
                cells[rows].str.upper(), format="mixed", dayfirst=hint, utc=True, errors="coerce"
            ).dt.as_unit("us")
            for rows, hint in ((hinted, dayfirst), (~hinted, False))
        )
        reject(column, dates.isna(), "is not a date")
        return dates.reindex(column.index)


def day_and_month(cells: pd.Series) -> pd.DataFrame:
    """For distinct cells like 31/12/2026: the first number, the punctuation, the second number."""
    candidates = cells[cells.str.match(DAY_AND_MONTH)].drop_duplicates()
    return candidates.str.extract(DAY_AND_MONTH).astype({0: int, 2: int})


def reject(column: pd.Series, bad: pd.Series | np.ndarray, reason: str) -> None:
    if bad.any():
        row = (bad.index if isinstance(bad, pd.Series) else column.index)[np.asarray(bad)].min()
        raise InputError(
            f"row {row}, column {column.name!r}: {str(column.loc[row])[:60]!r} {reason}"
        )
