"""Deciding a batch for a named team, under each person's capacity and availability."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from l2d_bench.answers import rows_of_cases
from l2d_bench.errors import require
from l2d_bench.names import as_list, by_person, declared
from l2d_bench.policy.allocation import MODEL, Offers, allocate, loads
from l2d_bench.policy.assignment import Queue, drawn, highest
from l2d_bench.policy.budget import batch_limit
from l2d_bench.policy.panel import everyone
from l2d_bench.policy.team import TeamRule, Wishes, apportioned
from l2d_bench.tables.series import as_columns, flags, is_table


def availability(available: Any, names: list[str], n_cases: int) -> np.ndarray:
    """From a table of cases by names, or from the names of those who are there for every case."""
    if available is None:
        return everyone(n_cases, len(names))
    if not is_table(available):
        available = as_list(available)
        require(np.ndim(available) == 1, "available needs a named column for each person")
        is_there = np.isin(np.arange(len(names)), declared(available, names, "available"))
        return np.broadcast_to(is_there, (n_cases, len(names)))
    columns, table = as_columns(available, "available"), np.zeros((n_cases, len(names)), bool)
    require(len(columns[0]) == n_cases, "lengths differ: available needs one row a case")
    people = declared([column.name for column in columns], names, "available")
    for person, column in zip(people, columns, strict=True):
        table[:, person] = flags(column, empty_is_false=True)
    return table


def needs_offers(queue: Queue, rule: TeamRule) -> bool:
    """Otherwise a case goes to its best person or to nobody."""
    return rule.has_workloads or isinstance(queue.capacity, Mapping)


def team_reviews(
    queue: Queue, rule: TeamRule, wishes: Wishes, available: np.ndarray, days: np.ndarray | None
) -> dict[str, np.ndarray]:
    """As `Queue.reviews`, with "assigned_to"."""
    n_cases, rng = len(wishes.person), np.random.default_rng(queue.random_state)
    limits, total = capacities(queue, rule), queue  # each person's, and the whole team's
    if isinstance(queue.capacity, Mapping):
        total = replace(queue, capacity=int(limits.sum()) if np.isfinite(limits).all() else 2**62)
    asked, audited = np.full(n_cases, MODEL), np.zeros(n_cases, bool)
    chance = np.ones(n_cases, np.float32)
    starts = np.searchsorted(wishes.offers.case, np.arange(n_cases + 1))
    cases = np.arange(n_cases)
    for period in queue.periods(days):
        rows = cases[period]
        own = Wishes(wishes.person[rows], wishes.surplus[rows], part(wishes.offers, starts, rows))
        asked[rows] = on_merit(total, rule, own, limits)
        if queue.audit is not None:
            room = limits - loads(asked[rows], len(limits))
            others = rows[asked[rows] == MODEL]
            chance[others] = 0  # unless someone with room is there to take them
            others = others[available[others][:, room > 0].any(axis=1)]
            share = total.audited_share(len(others), int((asked[rows] != MODEL).sum()))
            chosen = others[drawn(np.ones(len(others), bool), share, rng)]
            asked[chosen] = at_random(available[chosen], room, rng)
            audited[chosen] = asked[chosen] != MODEL
            chance[others] = share * (audited[chosen].mean() if len(chosen) else 1)
    queue.warn(wishes.asked != MODEL, asked != MODEL, rule.budget, daily=days is not None)
    columns = {"defer": asked != MODEL, "assigned_to": np.array([*rule.names, None], object)[asked]}
    return columns | ({} if queue.audit is None else {"audited": audited, "review_chance": chance})


def capacities(queue: Queue, rule: TeamRule) -> np.ndarray:
    if isinstance(queue.capacity, Mapping):
        return by_person(queue.capacity, rule.names, "capacity", otherwise=np.inf)
    if queue.capacity is not None and np.isfinite(rule.shares).all():
        return apportioned(queue.capacity, rule.shares).astype(float)
    return np.full(len(rule.names), np.inf)


def on_merit(total: Queue, rule: TeamRule, wishes: Wishes, limits: np.ndarray) -> np.ndarray:
    """A capacity takes the place of the price that a person's workload had set."""
    asked, n_cases, is_limited = wishes.asked, len(wishes.person), np.isfinite(limits)
    if is_limited.all() and total.audit:
        limits = apportioned(total.room(asked != MODEL, None), limits)
    if total.capacity is None and rule.has_workloads:
        limits = held_to_shares(loads(asked, len(limits)), n_cases, rule.shares)
    if np.isfinite(limits).any():
        offers = wishes.offers.less(np.where(is_limited, rule.floors, rule.prices))
        asked = allocate(offers, n_cases, limits.clip(max=n_cases).astype(int)).asked
    wanted = asked != MODEL
    return np.where(highest(wishes.surplus, wanted, total.room(wanted, rule.budget)), asked, MODEL)


def held_to_shares(wanted: np.ndarray, n_cases: int, shares: np.ndarray) -> np.ndarray:
    """No limits, unless someone's load is beyond their share by far more than chance allows."""
    pairs = zip(wanted.tolist(), shares.clip(max=1), strict=True)
    granted = np.array([batch_limit(load, n_cases, share) for load, share in pairs])
    if (granted == wanted).all():
        return np.full(len(shares), np.inf)
    return np.maximum(granted, np.floor(shares * n_cases))


def part(offers: Offers, starts: np.ndarray, cases: np.ndarray) -> Offers:
    """The offers on some of the cases, which are numbered anew."""
    if len(cases) == len(starts) - 1:
        return offers
    rows, renumbered = rows_of_cases(starts[cases], starts[cases + 1] - starts[cases])
    return offers.where(rows)._replace(case=renumbered)


def at_random(available: np.ndarray, room: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many of the cases as there is room for, each to anyone."""
    offers = Offers.of(available * (1 + rng.random(available.shape) / (1 + len(available))))
    return allocate(offers, len(available), room.clip(max=len(available)).astype(int)).asked
