"""What users are told about their columns, after fitting and after a batch."""

import warnings
from collections.abc import Iterable, Sequence

from l2d_bench.errors import require
from l2d_bench.policy.columns.base import Column, Tally
from l2d_bench.policy.columns.category import Category
from l2d_bench.policy.columns.text import Text
from l2d_bench.tables.spelling import LOST_BY_PANDAS
from l2d_bench.wording import first_few

LARGE_BATCH = 200  # fewer cases could be odd by chance


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)


def quoted(names: Sequence[str]) -> str:
    return first_few(list(map(repr, names)))


def remarks_on_fit(columns: Sequence[Column], varying: set[str], wild: Sequence[str]) -> list[str]:
    """`varying` and `wild` are names of features."""
    remarks = []
    unique = [c.name for c in columns if isinstance(c, Category) and c.share_matched < 0.1]
    if unique:
        remarks.append(
            f"Next to no feature comes from {quoted(unique)}, where values hardly ever repeat. "
            "If it is free text, name it under text; if it is an id, leave it out."
        )
    constant = [
        c.name for c in columns if varying.isdisjoint(c.feature_names()) and c.name not in unique
    ]
    if constant:
        remarks.append(f"No feature comes from {quoted(constant)}: all alike, or dates of no use.")
    if wild:
        remarks.append(
            f"Some values in {quoted(wild)} lie far beyond all the others, and count as only just "
            'beyond them. If they stand for "unknown", leave those cells empty.'
        )
    return remarks


def remarks_on_cuts(columns: Sequence[Column], tally: Tally) -> list[str]:
    return [c.remark_on_cuts(tally) for c in columns if isinstance(c, Text) and tally.cut[c.name]]


def require_filled(columns: Sequence[Column], tally: Tally) -> None:
    for column in columns:
        n_empty = tally.empty[column.name]
        share_filled = 1 - n_empty / tally.n_cases
        require(
            column.share_filled < 0.1 or share_filled > min(0.05, column.share_filled / 5),
            f"column {column.name!r} is empty in {n_empty:,} of the {tally.n_cases:,} cases, but "
            f"{column.share_filled:.0%} of it was filled in training; check how they were exported",
        )


def remarks_on_unseen(columns: Sequence[Column], tally: Tally) -> list[str]:
    remarks = []
    for column in columns:
        n_unseen, n_filled = tally.unseen[column.name], tally.n_cases - tally.empty[column.name]
        mostly_unseen = n_unseen > max(n_filled / 2, tally.n_cases / 10)
        if isinstance(column, Category) and column.share_matched > 0.7 and mostly_unseen:
            remarks.append(
                f"In column {column.name!r}, {n_unseen:,} of the {tally.n_cases:,} cases have a "
                f"category that the policy does not know. It knows {quoted(column.categories)}."
            )
    return remarks


def remarks_on_lost_blanks(columns: Sequence[Column], tally: Tally) -> list[str]:
    """Where gaps have swallowed categories that the policy tells apart."""
    remarks = []
    for column in columns:
        if isinstance(column, Category) and not tally.spelled_blank[column.name]:
            blanks = [category for category in column.categories if category in LOST_BY_PANDAS]
            if len(blanks) > 1 and tally.empty[column.name]:
                remarks.append(
                    f"The policy tells {quoted(blanks)} apart in column {column.name!r}, but these "
                    "cases have only gaps. If pandas read them, pass it keep_default_na=False."
                )
    return remarks
