"""Who said what about which case."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

CROWD = ""  # the name of people who have none: they count as one person
UNRECORDED = -1  # the label of an answer that is known only to have been wrong


@dataclass(frozen=True, eq=False)
class Answers:
    """Sparse rows of (case, person, label, count), in the order of their cases.

    >>> answers = Answers.from_rows(3, case=[2, 0, 2], label=[1, 1, 0], who=["bo", "al", "al"])
    >>> answers.total().tolist(), answers[[2]].label.tolist(), answers.people.tolist()
    ([1.0, 0.0, 2.0], [1, 0], ['bo', 'al'])
    """

    n_cases: int
    case: np.ndarray
    person: np.ndarray  # positions in `people`
    label: np.ndarray  # positions in the cases' classes
    count: np.ndarray
    people: np.ndarray

    @classmethod
    def from_rows(
        cls, n_cases: int, case: Any, label: Any, who: Any = None, count: Any = 1
    ) -> Answers:
        """`who` holds each row's name. People are numbered by their first appearance."""
        person, people = 0, [CROWD]
        if who is not None:
            import pandas as pd

            person, distinct = pd.factorize(np.asarray(who), use_na_sentinel=False)
            people = [CROWD if pd.isna(name) else str(name) for name in distinct]
        order = np.argsort(np.asarray(case), kind="stable")

        def column(values: Any) -> np.ndarray:
            return np.broadcast_to(values, order.shape)[order].astype(np.int32)

        names = np.array(people, dtype=object)
        return cls(n_cases, column(case), column(person), column(label), column(count), names)

    @classmethod
    def from_labels(cls, labels: np.ndarray, people: Any = None) -> Answers:
        """From shape (cases,) or (cases, people), with -1 where there is no answer."""
        table = labels[:, None] if labels.ndim == 1 else labels
        case, column = np.nonzero(table >= 0)
        answers = cls.from_rows(len(table), case, table[case, column])
        if people is None:
            return answers
        names = np.array([str(name) for name in people], dtype=object)
        return replace(answers, person=column.astype(np.int32), people=names)

    @classmethod
    def from_votes(cls, votes: np.ndarray) -> Answers:
        """From a crowd's votes, shaped (cases, classes)."""
        case, label = np.nonzero(votes)
        return cls.from_rows(len(votes), case, label, count=votes[case, label])

    def total(self, values: Any = 1) -> np.ndarray:
        """For each case, the sum of `values` over its answers."""
        return np.bincount(self.case, self.count * values, self.n_cases)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each case, the mean of `values` over its answers; 0 if it has none."""
        return self.total(values) / np.maximum(self.total(), 1)

    def where(self, rows: np.ndarray) -> Answers:
        """Some of the answers, to the same cases."""
        columns = "case", "person", "label", "count"
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def moved(self, new_case: np.ndarray) -> Answers:
        """The same answers, once each case has been joined into its `new_case`."""
        case = new_case[self.case].astype(np.int32)
        moved = replace(self, n_cases=int(new_case.max()) + 1, case=case)
        return moved.where(np.argsort(case, kind="stable"))

    def one_a_case(self, rng: np.random.Generator) -> Answers:
        """Keep one of each case's answers, drawn at random."""
        totals = self.total()
        drawn = totals.cumsum() - totals + np.floor(rng.random(self.n_cases) * totals)
        kept = self.where(self.count.cumsum().searchsorted(drawn[totals > 0], side="right"))
        return replace(kept, count=np.ones_like(kept.count))

    def __getitem__(self, cases: Any) -> Answers:
        """The answers to some of the cases, which are numbered anew."""
        cases = np.arange(self.n_cases)[cases]
        sizes = np.bincount(self.case, minlength=self.n_cases)
        rows, renumbered = rows_of_cases((sizes.cumsum() - sizes)[cases], sizes[cases])
        return replace(self.where(rows), n_cases=len(cases), case=renumbered)

    def __add__(self, other: Answers) -> Answers:
        """The answers to these cases, and then to the other's. People are matched by name."""
        names = dict.fromkeys([*self.people, *other.people])
        position = {name: number for number, name in enumerate(names)}
        theirs = np.array([position[name] for name in other.people], np.int32)
        return Answers(
            n_cases=self.n_cases + other.n_cases,
            case=np.concatenate([self.case, other.case + self.n_cases]),
            person=np.concatenate([self.person, theirs[other.person]]),
            label=np.concatenate([self.label, other.label]),
            count=np.concatenate([self.count, other.count]),
            people=np.array(list(names), dtype=object),
        )


def rows_of_cases(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each case has a run of rows: all those rows, and each one's case.

    >>> [own.tolist() for own in rows_of_cases(np.array([7, 0, 2]), np.array([2, 0, 3]))]
    [[7, 8, 2, 3, 4], [0, 0, 2, 2, 2]]
    """
    rows = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    return rows, np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
