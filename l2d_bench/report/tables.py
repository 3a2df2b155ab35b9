"""A table of text, its Markdown form, and CSV. Users' text stays text in each."""

import csv
import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from l2d_bench.evaluation.intervals import Estimate
from l2d_bench.tables.formulas import defuse

MARGINS = "± is a 95% interval"
MOST_NAMED = 4
LONGEST_NAME = 60


class Bold(str):
    """A cell that every format sets in bold."""

    is_bold = True


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]

    def plain(self) -> list[str]:
        """Lines for a terminal, where the small install has no library to draw tables."""
        rows = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        cells = ([row[0].ljust(first), *map(str.rjust, row[1:], widths)] for row in rows)
        return [self.title, *map("   ".join, cells)]

    def markdown(self) -> str:
        def cell(text: str) -> str:
            return (
                f"**{escape_markdown(text)}**" if isinstance(text, Bold) else escape_markdown(text)
            )

        rule = "|---" + "|---:" * (len(self.header) - 1) + "|"
        head, *body = (
            "| " + " | ".join(map(cell, row)) + " |" for row in [self.header, *self.rows]
        )
        return "\n".join([cell(Bold(self.title)), "", head, rule, *body, ""])


def listed(names: list[str]) -> str:
    """
    >>> listed(["a"]), listed(["a", "b", "c"]), listed(list("abcdef"))
    ('a', 'a, b and c', 'a, b, c and 3 others')
    """
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…"


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))


def number(value: float, decimals: int = 2) -> str:
    return "" if np.isnan(value) else f"{value:.{decimals}f}"


def with_margin(estimate: Estimate, decimals: int = 2) -> str:
    """The mean ± half its 95% interval, where it has one. A guess is in brackets."""
    if estimate.is_a_guess:
        return f"({number(estimate.mean, decimals)})"
    parts = number(estimate.mean, decimals), number(estimate.margin(), decimals)
    return " ± ".join(filter(None, parts))


def columns(name: str, estimate: Estimate) -> dict[str, float]:
    """An estimate in a CSV: the mean, and half its 95% interval."""
    return {name: estimate.mean, f"{name}_ci95": estimate.margin()}


def as_csv(records: list[dict[str, Any]]) -> bytes:
    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if np.isnan(value) else f"{value:.6g}"
        return defuse(value) if isinstance(value, str) else value

    text = io.StringIO()
    names = list(dict.fromkeys(name for record in records for name in record))
    rows: list[list[Any]] = [names, *([record.get(name) for name in names] for record in records)]
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()
