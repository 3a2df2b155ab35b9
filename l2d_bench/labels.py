"""From labels and answers as users hold them to positions in a list of classes."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.answers import CROWD, Answers
from l2d_bench.errors import InputError, require
from l2d_bench.tables.cells import distinct_cells, reject
from l2d_bench.tables.na import gap_spellings
from l2d_bench.tables.series import as_column, as_columns, exploded, is_table, spellings_of
from l2d_bench.tables.spelling import MISSING, loosely, normalise, plainly
from l2d_bench.tables.times import times_of
from l2d_bench.tables.values import Parser


def positions(values: Any, classes: np.ndarray) -> np.ndarray:
    """Each value's class: the one it equals, or else the one it spells, or else the only one that
    pandas or a spreadsheet would have turned into it. -1 where there is none.

    >>> positions(np.array([1.0, 0.0, np.nan, 7.0, 8.0]), np.array(["0", "1", "007"])).tolist()
    [1, 0, -1, 2, -1]
    """
    exact = {label: number for number, label in enumerate(classes.tolist())}
    spelled = {normalise(label): number for label, number in exact.items()}
    plain = {plainly(label): number for label, number in exact.items()}
    reread: dict[str, int] = {}
    for spelling, number in spelled.items():
        reread[loosely(spelling)] = -1 if loosely(spelling) in reread else number
    reread[""] = -1

    def position(cell: Any) -> int:
        if cell in exact:
            return exact[cell]
        if (spelling := normalise(cell)) in spelled:
            return spelled[spelling]
        return plain.get(plainly(cell), reread.get(loosely(spelling), -1))

    codes, cells = distinct_cells(pd.Series(values, copy=False))
    return np.array([*map(position, cells)], int)[codes]


def read_labels(
    y: Any, known: np.ndarray | None = None, human: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each case's position in the classes (-1 if it has no label yet), and the classes. Labels
    that are not among the `known` classes come after them. The `human` answers help to tell
    whether the text "NA" is a class.

    >>> read_labels([1.0, None, 0.0])
    (array([ 1, -1,  0]), array([0, 1]))
    """
    column = as_column(y, "y")
    require(len(column) > 0, "too few cases: there are none")
    missing = is_unlabelled(column, known, human)
    classes_of = partial(classes_as_held, has_gaps=bool(missing.any()))
    found, classes = label_positions(column, missing, known, classes_of, are_typed=False)
    is_numpy_text = known is None and isinstance(y, np.ndarray) and y.dtype.kind == "U"
    return found, classes.astype(y.dtype) if is_numpy_text else classes


def label_positions(
    column: pd.Series,
    missing: np.ndarray,
    known: np.ndarray | None,
    classes_of: Callable[[pd.Series], np.ndarray],
    are_typed: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """`classes_of` finds the classes of the labels that are neither missing nor `known`. Where
    people typed the labels, a variant such as "pay." makes no class of its own."""
    new = column[~missing if known is None else ~missing & (positions(column, known) < 0)]
    if are_typed:
        new = without_variants(new)
    if known is None:
        classes = classes_of(new)
    else:
        classes = np.concatenate([known, classes_of(new)], dtype=object) if len(new) else known
    return np.where(missing, -1, positions(column, classes)), classes


def without_variants(labels: pd.Series) -> pd.Series:
    """Of the spellings that are plainly one label, only the commonest is kept."""
    spellings = spellings_of(labels)
    commonest = {plainly(spelling): spelling for spelling in spellings.value_counts().index[::-1]}
    return labels[spellings.isin(commonest.values()).to_numpy()]


def is_unlabelled(column: pd.Series, known: np.ndarray | None, human: Any) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return column.isna().to_numpy()
    spellings = spellings_of(column)
    answers = [] if human is None else as_columns(human, "human")
    answers = [each for each in answers if len(each) == len(column)]
    is_declared = isinstance(column.dtype, pd.CategoricalDtype)
    missing = spellings.isin(gap_spellings(spellings, answers, known, is_declared or None))
    if known is None and len(written := column[missing & (spellings != "")]):
        warnings.warn(
            f"{written.iloc[0]!r} is taken for a missing label ({len(written):,} cases). "
            "If it is a class, pass y as a pandas Categorical.",
            stacklevel=2,
        )
    return missing.to_numpy()


def classes_as_held(labels: pd.Series, has_gaps: bool) -> np.ndarray:
    """In the type that they would have had with no gaps: one NaN turns 0 and 1 into floats."""
    try:
        distinct = pd.Series(sorted(labels.drop_duplicates().tolist()))
    except TypeError as error:
        raise InputError("y mixes types, such as numbers and text") from error
    if distinct.dtype.kind not in "biuf":
        return distinct.to_numpy(object)
    if has_gaps and distinct.dtype.kind == "f" and (distinct % 1 == 0).all():
        return distinct.to_numpy(int)
    is_plain = isinstance(labels.dtype, np.dtype) and labels.dtype != object
    return distinct.to_numpy(labels.dtype if is_plain else None)


def read_answers(human: Any, classes: np.ndarray, who: Any = None) -> Answers:
    """From shape (cases,) or (cases, people); a cell may hold a list of answers. People are named
    by `who`, which has the same shape, or else by a table's columns.

    >>> answers = read_answers([["a", "b"], [], ["b"]], np.array(["a", "b"]), ["Al", None, "al "])
    >>> answers.case.tolist(), answers.label.tolist(), answers.people.tolist()
    ([0, 0, 2], [0, 1, 1], ['Al'])
    """
    columns = as_columns(human, "human")
    if who is None:
        people = [str(column.name) for column in columns]
        has_people = len(columns) > 1 or is_table(human)
        return answers_by_column(columns, classes, people if has_people else [CROWD])
    names = as_columns(who, "who")
    require(
        [*map(len, names)] == [*map(len, columns)],
        f"who must have the shape of human, {len(columns[0]), len(columns)}, "
        f"but has {len(names[0]), len(names)}",
    )
    return answers_by_name(columns, classes, names)


def answers_by_column(columns: list[pd.Series], classes: np.ndarray, people: list[str]) -> Answers:
    """Each column is one of the `people`, whether or not they answered anything."""
    cases, labels = zip(*(answers_in(column, classes)[:2] for column in columns), strict=True)
    person_of_column, names = numbered_people(pd.Series(people), no_name=("",))
    person = np.repeat(person_of_column, [*map(len, cases)])
    return sparse_answers(
        len(columns[0]), np.concatenate(cases), np.concatenate(labels), person, names
    )


def answers_by_name(columns: list[pd.Series], classes: np.ndarray, who: list[pd.Series]) -> Answers:
    """Each column of answers has its column of names: one for a cell, or a list as long as it."""
    parts = []
    for column, names in zip(columns, who, strict=True):
        case, label, is_answer = answers_in(column, classes)
        n_items, (items, n_names) = exploded(column, classes)[1], exploded(names)
        misfits = (n_names > 1) & (n_names != n_items)
        reject(names, misfits, "must hold one name, or one for each answer")
        repeats = np.repeat(np.where(n_names == 1, n_items, 1), n_names)
        name = np.repeat(items.to_numpy(object), repeats)[is_answer]
        parts.append(pd.DataFrame({"case": case, "label": label, "name": name}))
    rows = pd.concat(parts).sort_values("case", kind="stable")
    person, people = numbered_people(rows["name"], no_name=MISSING)
    return sparse_answers(len(columns[0]), rows["case"], rows["label"], person, people)


def sparse_answers(n_cases: int, case: Any, label: Any, person: Any, people: np.ndarray) -> Answers:
    case, person, label = (np.asarray(values, np.int32) for values in (case, person, label))
    answers = Answers(n_cases, case, person, label, np.ones_like(case), people)
    return answers.where(np.argsort(case, kind="stable"))


def answers_in(column: pd.Series, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row and the class of each answer; and which of the column's items are answers."""
    items, sizes = exploded(column, classes)
    labels = positions(items, classes)
    others = items[labels < 0].dropna()
    if len(unknown := others[~spellings_of(others).isin(MISSING).to_numpy()]):
        raise InputError(
            f"column {column.name!r}: {repr(unknown.tolist()[0])[:60]} at row {unknown.index[0]} "
            f"matches no label (they are {classes[:20].tolist()}); {len(unknown)} answers do not"
        )
    is_answer = labels >= 0
    return np.repeat(np.arange(len(column)), sizes)[is_answer], labels[is_answer], is_answer


def numbered_people(names: pd.Series, no_name: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's person, and the people as first spelled. Case and spaces do not matter."""
    spellings = spellings_of(names)
    person, keys = pd.factorize(spellings.mask(spellings.isin(no_name), ""))
    first = names.iloc[np.unique(person, return_index=True)[1]].tolist()
    people = [
        CROWD if not key else key if isinstance(name, float) else str(name).strip()
        for key, name in zip(keys, first, strict=True)
    ]
    return person, np.array(people or [CROWD], dtype=object)


def read_keys(values: Any, name: str) -> np.ndarray:
    """One key a case, such as its group or unit. Several columns give their combinations.

    >>> read_keys({"sex": ["f", "m"], "band": [1, 2]}, "groups").tolist()
    ['f, 1', 'm, 2']
    """
    columns = as_columns(values, name)
    missing = np.any([column.isna() for column in columns], axis=0)
    require(not missing.any(), f"{name} is missing at row {missing.argmax()}")
    if len(columns) == 1:
        return columns[0].to_numpy()
    return np.array([", ".join(map(str, row)) for row in zip(*columns, strict=True)], dtype=object)


def read_times(values: Any, name: str) -> np.ndarray:
    """One time a case, as datetime64[us] in UTC: from datetimes, from text that can be read in
    one way only, or from plain numbers, which count days.

    >>> print(read_times(["2026-01-31 09:00+02:00"], "time"), read_times([1.5], "time"))
    ['2026-01-31T07:00:00.000000'] ['1970-01-02T12:00:00.000000']
    """
    return times_of(as_column(values, name).rename(name), Parser())
