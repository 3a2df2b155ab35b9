"""Repeats that no id names, even where a row number or an annotator makes every row distinct.

Rows that agree in a few columns by chance seldom agree in the rest. Repeats agree in all but the
columns that hide them. That suggests which columns to compare, and `repeats.join_repeats` then
judges whether chance explains the rows that are equal in those. Labels play no part.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from l2d_bench.cases import Cases
from l2d_bench.data.log.roles import is_about_a_reading
from l2d_bench.leaks import is_row_number
from l2d_bench.randomness import stream
from l2d_bench.repeats import agreement, first_rows, kinds_of_row, numbered
from l2d_bench.splits import keep_repeats_together, unit_numbers
from l2d_bench.wording import first_few

MOST_COLUMNS = 64
MOST_PAIRS = 2000
FEWEST_PAIRS = 10
N_SEARCHES = 12
MOST_SETS = 8  # each takes a pass over the log
LEAST_SHARE = 0.02  # of the rows; fewer hidden repeats would hardly move a result


def keep_hidden_repeats_together(cases: Cases, features: list[str]) -> tuple[Cases, list[str]]:
    """The cases with repeats as their units, and a note if there are any."""
    x = cases.x
    plain = [name for name in features if not (is_about_a_reading(name) or is_row_number(x[name]))]
    suggested = suggested_columns(x[plain[:: 1 + len(plain) // MOST_COLUMNS]])
    n_units = unit_numbers(cases).max() + 1

    def compared_in(names: list[str]) -> Cases:
        return replace(keep_repeats_together(replace(cases, x=x[names])), x=x)

    def n_repeats(names: list[str]) -> int:
        return int(n_units - (unit_numbers(compared_in(names)).max() + 1))

    found = [(plain or features, n_repeats(plain or features))]
    found += [(names, n) for names in suggested if (n := n_repeats(names)) > LEAST_SHARE * len(x)]
    # Fewer columns always find a few more by chance, so take the most that find nearly all.
    nearly_all = 0.9 * max(n for _, n in found)
    names, n_joined = next((names, n) for names, n in found if n >= nearly_all)
    if n_joined == 0:
        return cases, []
    joined = compared_in(names)
    first = first_rows(unit_numbers(joined))
    hiding = [name for name in features if name not in names and differs(x[name], first)]
    return joined, [describe(n_joined, hiding)]


def differs(column: pd.Series, first: np.ndarray) -> bool:
    values = numbered(column)
    return bool((values != values[first]).any())


def describe(n_joined: int, hiding: list[str]) -> str:
    apart_from = f" (apart from {first_few(hiding)})" if hiding else ""
    return (
        f"{n_joined:,} of the rows repeat an earlier one{apart_from}, and stay on its side of "
        "every split. If they are readings of one case, name its id to join them."
    )


def suggested_columns(x: pd.DataFrame) -> list[list[str]]:
    """Sets of columns in which many rows are equal, the largest first."""
    x = x.loc[:, x.nunique(dropna=False) > 1]
    if x.shape[1] < 3:
        return []
    codes = np.array([numbered(column).astype(np.int32) for _, column in x.items()]).T
    chance = np.array([agreement(column) for column in codes.T])
    found: set[tuple[int, ...]] = set()
    for key in search_keys(chance, len(x)):
        first = first_rows(kinds_of_row(codes[:, key]))
        later = np.flatnonzero(first != np.arange(len(x)))
        later = later[:: 1 + len(later) // MOST_PAIRS]
        found.update(shared_columns(codes[later] == codes[first[later]], chance, len(key)))
    largest_first = sorted(found, key=lambda each: (-len(each), each))
    return [list(x.columns[list(each)]) for each in largest_first[:: 1 + len(found) // MOST_SETS]]


def search_keys(chance: np.ndarray, n_rows: int) -> Iterator[list[int]]:
    """Random sets of columns, just large enough that a row meets only a few others by chance."""
    can_repeat = np.flatnonzero(chance * n_rows > 1 + LEAST_SHARE)
    rng = stream(0, "hidden repeats")
    for _ in range(N_SEARCHES if len(can_repeat) else 0):
        order = rng.permutation(can_repeat)
        n_too_few = np.count_nonzero(chance[order].cumprod() * n_rows > 4)
        yield order[: n_too_few + 1].tolist()


def shared_columns(
    equal: np.ndarray, chance: np.ndarray, n_in_key: int
) -> Iterator[tuple[int, ...]]:
    """`equal` says in which columns each pair of rows agrees. Pairs that met by chance are shed a
    column at a time. What the rest share counts if it is at least half of the columns, and more
    than brought them together."""
    while len(equal) >= FEWEST_PAIRS:
        beyond_chance = (equal.mean(axis=0) - chance) / (1 - chance)
        is_shared = beyond_chance > 0.95
        if is_shared.sum() > n_in_key and is_shared.mean() >= 0.5:
            yield tuple(np.flatnonzero(is_shared).tolist())
        next_best = np.where(is_shared, 0, beyond_chance).argmax()
        if is_shared[next_best] or beyond_chance[next_best] < 0.05:
            return
        equal, n_in_key = equal[equal[:, next_best]], n_in_key + 1
