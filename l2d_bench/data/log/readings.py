"""Rows that share an id: several readings of one case, or different cases of one unit.

Readings agree in the label and in every column, except those that describe the reading, such as
its annotator or how long it took. A customer's claims differ in what the label depends on.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from l2d_bench.cases import Cases
from l2d_bench.data.log.differences import differing_columns
from l2d_bench.data.log.roles import is_about_a_reading
from l2d_bench.repeats import as_cells, first_rows, kinds_of_row, merged, numbered
from l2d_bench.wording import first_few


def join_readings(rows: Cases, may_drop: Sequence[str] = ()) -> tuple[Cases, list[str]]:
    """One row a case, and notes. Of `may_drop`, the columns that describe a reading are dropped."""
    id_of_row = numbered(rows.ids)
    n_ids = id_of_row.max() + 1
    if n_ids == len(rows):
        return rows, []
    dropped = reading_columns(rows, id_of_row, may_drop)
    units = rows.ids if rows.units is None else merged(rows.units, first_rows(id_of_row))
    rows = replace(rows, x=rows.x.drop(columns=dropped), units=units)
    cases = joined(rows, split_by_label(alike(id_of_row, rows.x), rows.y))

    notes = []
    if len(cases) < len(rows):
        notes.append(
            f"The {len(rows):,} rows hold {len(cases):,} cases: rows with one id were joined."
        )
    if dropped:
        notes.append(
            f"These columns differ between readings of one case, so they cannot be features: "
            f"{first_few(dropped)}. If such rows are different cases, name the id as the unit instead."
        )
    if len(cases) > n_ids:
        differing = list(shares_varying(cases.x, numbered(cases.ids))) or ["the label"]
        notes.append(
            f"Rows of one id that differ (in {first_few(differing)}) are taken for different cases, "
            "and stay on one side of every split. Ignore any column that only describes a reading."
        )
    return cases, notes


def reading_columns(rows: Cases, id_of_row: np.ndarray, may_drop: Sequence[str]) -> list[str]:
    """Those named as such, and others that mostly vary within an id and say nothing of the label."""
    is_repeated = np.bincount(id_of_row)[id_of_row] > 1
    if (rows.n_answers[is_repeated] > 0).mean() < 0.5:
        return []
    varying = shares_varying(rows.x[list(may_drop)], id_of_row)
    named = [name for name in varying if is_about_a_reading(name)]
    unnamed = {n: rows.x[n] for n, share in varying.items() if share >= 0.5 and n not in named}
    is_evident = (
        len(unnamed) > 0
        and labels_agree_beyond_chance(id_of_row, rows.y)
        and not differing_columns(unnamed, [rows.y == k for k in commonest_classes(rows.y)])
    )
    dropped = [name for name in varying if name in named or (is_evident and name in unnamed)]
    if len(dropped) in (0, rows.x.shape[1]):
        return []
    before, after = alike(id_of_row, rows.x), alike(id_of_row, rows.x.drop(columns=dropped))
    # To be worth dropping, they must be most of what keeps the rows of an id apart.
    joins_most = after.max() - id_of_row.max() <= (before.max() - id_of_row.max()) / 2
    n_conflicts = split_by_label(after, rows.y).max() - after.max()
    return dropped if joins_most and n_conflicts <= 0.05 * (np.bincount(after) > 1).sum() else []


def shares_varying(x: pd.DataFrame, id_of_row: np.ndarray) -> dict[str, float]:
    """For each column that differs within an id: the share of the repeated ids where it does."""
    first, n_repeated = first_rows(id_of_row), (np.bincount(id_of_row) > 1).sum()
    shares = {}
    for name, column in x.items():
        values = numbered(column)
        if n_varying := len(np.unique(id_of_row[values != values[first]])):
            shares[name] = n_varying / n_repeated
    return shares


def labels_agree_beyond_chance(id_of_row: np.ndarray, y: np.ndarray) -> bool:
    id_of_row, y = numbered(id_of_row[y >= 0]), y[y >= 0]
    later = first_rows(id_of_row) != np.arange(len(y))
    shares = np.bincount(y) / len(y)
    by_chance = later.sum() * (1 - shares @ shares)
    return bool(by_chance >= 5 and (y != y[first_rows(id_of_row)]).sum() <= by_chance / 10)


def commonest_classes(y: np.ndarray) -> np.ndarray:
    return np.argsort(-np.bincount(y[y >= 0]))[:5]


def alike(id_of_row: np.ndarray, x: pd.DataFrame) -> np.ndarray:
    """A number for each row, shared by those that agree in the id and in all of x."""
    return numbered(id_of_row * len(x) + kinds_of_row(as_cells(x)))


def split_by_label(case_of_row: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Rows with different labels are different cases. A row with none goes with the others."""
    label = np.where(y >= 0, y, by_case(y, case_of_row, "max")[case_of_row])
    return numbered(case_of_row * (y.max() + 2) + label + 1)


def by_case(values: np.ndarray, case_of_row: np.ndarray, how: str) -> np.ndarray:
    return pd.Series(values).groupby(case_of_row).agg(how).to_numpy()


def joined(rows: Cases, case_of_row: np.ndarray) -> Cases:
    """A case came in at its earliest reading, and is otherwise as its first row says."""
    cases = rows[np.unique(case_of_row, return_index=True)[1]]
    cases = replace(
        cases, y=by_case(rows.y, case_of_row, "max"), answers=rows.answers.moved(case_of_row)
    )
    if rows.times is not None:
        cases = replace(cases, times=by_case(rows.times, case_of_row, "min"))
    if rows.review_chance is not None:
        cases = replace(cases, review_chance=by_case(rows.review_chance, case_of_row, "max"))
    return cases
