"""Deciding a batch: who takes each case when there may not be room for every review."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.errors import require
from l2d_bench.policy.budget import batch_limit
from l2d_bench.policy.rule import Rule
from l2d_bench.tables.times import times_of
from l2d_bench.tables.values import Parser
from l2d_bench.wording import counted


class CapacityWarning(UserWarning):
    """Some cases went without the review that they wanted."""


@dataclass(frozen=True)
class Queue:
    """The room for reviews. `Policy.assign` explains the fields."""

    capacity: Any = None  # a number of cases, or one for each of some people
    audit: float | None = None
    random_state: int | None = None

    def __post_init__(self) -> None:
        limits = {"capacity": 0 if self.capacity is None else self.capacity}
        if isinstance(self.capacity, Mapping):
            limits = {f"the capacity of {name!r}": n for name, n in self.capacity.items()}
        for name, limit in limits.items():
            require(
                isinstance(limit, Integral) and int(limit) >= 0,
                f"{name} is a number of cases, 0 or more, not {limit!r}",
            )
        require(
            self.audit is None or (isinstance(self.audit, Real) and 0 <= self.audit <= 1),
            f"audit is a share of the cases, from 0 to 1, not {self.audit!r}",
        )
        require(
            self.random_state is None
            or (isinstance(self.random_state, Integral) and self.random_state >= 0),
            f"random_state must be a whole number, 0 or more, not {self.random_state!r}",
        )

    def reviews(
        self, rule: Rule, gain: np.ndarray, days: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        """The column "defer"; with an audit, also "audited" and "review_chance"."""
        wanted, rng = rule.defers(gain), np.random.default_rng(self.random_state)
        deferred, audited = np.zeros((2, len(gain)), bool)
        chance = np.ones(len(gain), np.float32)
        for rows in self.periods(days):
            granted = highest(gain[rows], wanted[rows], self.room(wanted[rows], rule.budget))
            if self.audit is not None:
                share = self.audited_share(int((~granted).sum()), int(granted.sum()))
                audited[rows] = drawn(~granted, share, rng)
                chance[rows] = np.where(granted, 1, share)
            deferred[rows] = granted | audited[rows]
        self.warn(wanted, deferred, rule.budget, daily=days is not None)
        if self.audit is None:
            return {"defer": deferred}
        return {"defer": deferred, "audited": audited, "review_chance": chance}

    def periods(self, days: np.ndarray | None) -> Iterable[np.ndarray | slice]:
        """The rows that share a capacity."""
        if days is None or self.capacity is None:
            return [slice(None)]
        return pd.Series(days).groupby(days).indices.values()

    def room(self, wanted: np.ndarray, budget: float | None) -> int:
        """For reviews on merit. A capacity must also hold the audit of all the other cases."""
        if self.capacity is None:
            return batch_limit(int(wanted.sum()), len(wanted), budget)
        audit = self.audit or 0
        if self.capacity >= len(wanted):
            return self.capacity
        if audit == 1:
            return 0
        return max(0, math.floor((self.capacity - audit * len(wanted)) / (1 - audit) + 1e-9))

    def audited_share(self, n_others: int, n_granted: int) -> float:
        if self.capacity is None or n_others == 0:
            return self.audit or 0
        return min(self.audit or 0, (self.capacity - n_granted) / n_others)

    def warn(
        self, wanted: np.ndarray, deferred: np.ndarray, budget: float | None, daily: bool
    ) -> None:
        if not (n_without := int((wanted & ~deferred).sum())):
            return
        if self.capacity is None:
            is_budget = budget is not None and wanted.mean() > budget
            limit = f"the budget of {100 * (budget or 0):g}%" if is_budget else "someone's workload"
            cause = (
                f"{wanted.mean():.0%} of this batch wanted one, far above {limit}, so these cases "
                "are not like the log's. The highest gains were kept; capacity= sets another limit"
            )
        else:
            period = "a day" if daily else "for the whole batch (time= makes it daily)"
            size = "each person's" if isinstance(self.capacity, Mapping) else f"{self.capacity:,}"
            cause = f"the capacity is {size} {period}"
        message = f"{went_without(n_without)}: {cause}."
        warnings.warn(message, CapacityWarning, stacklevel=4)


def went_without(n_cases: int) -> str:
    they = "it" if n_cases == 1 else "they"
    return f"{counted(n_cases, 'case')} went without the review that {they} wanted"


def highest(gain: np.ndarray, wanted: np.ndarray, room: int) -> np.ndarray:
    """Of the wanted cases, those with the highest gains; of equals, the earliest."""
    if wanted.sum() <= room:
        return wanted
    rows, kept = np.flatnonzero(wanted), np.zeros(len(gain), bool)
    kept[rows[np.argsort(-gain[rows], kind="stable")[:room]]] = True
    return kept


def drawn(among: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Each case has just this chance, and their number is the share rounded up or down."""
    rows, chosen = np.flatnonzero(among), np.zeros(len(among), bool)
    count = math.floor(round(share * len(rows), 9) + rng.random())
    chosen[rng.choice(rows, count, replace=False)] = True
    return chosen


def days_of(times: Any, name: str = "time", dayfirst: bool | None = None) -> np.ndarray:
    read = times_of(without_zone(times).rename(name), Parser(dayfirst=dayfirst))
    return read.astype("datetime64[D]").astype(np.int32)


def without_zone(times: Any) -> pd.Series:
    """A working day is local, so a time's zone is dropped rather than converted."""
    keeps_zone = isinstance(times, pd.Series | pd.Index | list)
    column = pd.Series(times if keeps_zone else np.asarray(times))
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    if pd.api.types.infer_dtype(column) == "string":
        return column.str.replace(
            r"(:\d\d(?:\.\d+)?) ?(?:GMT|UTC)?[+-]\d\d:?\d\d$", r"\1", regex=True
        )
    return column
