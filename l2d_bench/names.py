"""People's names. Two that differ only in case or spaces are one person."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from l2d_bench.answers import CROWD, Answers
from l2d_bench.errors import require
from l2d_bench.tables.spelling import normalise
from l2d_bench.wording import first_few


def as_list(names: Any) -> list[Any]:
    return [names] if isinstance(names, str | int) else [] if names is None else list(names)


def distinct(names: Iterable[Any]) -> list[str]:
    """As first spelled.

    >>> distinct(["Ann Lee", "bob", " ann  lee", ""])
    ['Ann Lee', 'bob']
    """
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(normalise(name), str(name).strip())
    return [name for key, name in first.items() if key != CROWD]


def numbers_of(wanted: Iterable[Any], names: Sequence[str]) -> np.ndarray:
    """Positions in `names`. Anyone else comes just after them, where the average person is."""
    numbers = {normalise(name): number for number, name in enumerate(names)}
    return np.array([numbers.get(normalise(name), len(names)) for name in wanted], np.int32)


def declared(wanted: Iterable[Any], names: Sequence[str], role: str) -> np.ndarray:
    wanted, shown = list(wanted), first_few(names, 20)
    numbers, seen = numbers_of(wanted, names), set()
    for name, number in zip(wanted, numbers.tolist(), strict=True):
        require(
            number < len(names),
            f"{role} names {name!r}, who is not in the team ({shown}); "
            "declare anyone new under newcomers",
        )
        require(number not in seen, f"{role} names {names[number]!r} twice")
        seen.add(number)
    return numbers


def by_person(
    values: Mapping[Any, Any], names: Sequence[str], role: str, otherwise: float
) -> np.ndarray:
    found = np.full(len(names), otherwise, float)
    found[declared(values, names, role)] = list(values.values())
    return found


def of_team(answers: Answers, names: Sequence[str]) -> Answers:
    """The answers, with their people numbered as in `names`."""
    numbers = numbers_of(answers.people, names)
    require(
        not (answers.people == CROWD)[answers.person].any(),
        "an answer has no name, and team=named needs each one's: give who (dataset.who), "
        "or a column of answers for each person",
    )
    has_answered = np.bincount(answers.person, minlength=len(numbers)) > 0
    if len(strangers := answers.people[has_answered & (numbers == len(names))]):
        warnings.warn(
            f"Not in the team, and so taken for the average person: {', '.join(strangers[:20])}.",
            stacklevel=2,
        )
    return replace(answers, person=numbers[answers.person], people=np.array(names, dtype=object))
