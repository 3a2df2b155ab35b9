"""The rule for a named team, and setting each person's price."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from l2d_bench.costs import Costs
from l2d_bench.errors import NotApplicableError, require
from l2d_bench.names import by_person
from l2d_bench.policy.allocation import MODEL, Offers, allocate
from l2d_bench.policy.budget import Sample
from l2d_bench.policy.panel import Panel, offers_of
from l2d_bench.policy.parts import Part
from l2d_bench.policy.rule import Evidence, Rule


class Wishes(NamedTuple):
    """Of some cases, each taken alone."""

    person: np.ndarray  # the best who is available, worth asking or not; MODEL if there is nobody
    surplus: np.ndarray  # their gain less their price; NaN if there is nobody
    offers: Offers  # all that a batch may choose from

    @property
    def asked(self) -> np.ndarray:
        return np.where(self.surplus > 0, self.person, MODEL)

    @classmethod
    def joined(cls, parts: "Sequence[Wishes]") -> "Wishes":
        starts = np.cumsum([0, *(len(part.person) for part in parts)]).tolist()
        offers = [
            part.offers._replace(case=part.offers.case + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        person = np.concatenate([part.person for part in parts])
        surplus = np.concatenate([part.surplus for part in parts])
        return cls(person, surplus, Offers.joined(offers))


@dataclass(frozen=True, eq=False, kw_only=True)
class TeamRule(Rule):
    names: list[str]
    floors: np.ndarray  # the prices, were there no workloads
    shares: np.ndarray  # the most of all the cases that each should get; infinite if not set

    @property
    def threshold(self) -> float:
        return 0.0  # a case's score has had the price taken from it

    @property
    def has_workloads(self) -> bool:
        return bool(np.isfinite(self.shares).any())

    def wishes(self, panels: Sequence[Panel], available: Any, for_batch: bool = False) -> Wishes:
        """`available` may have a last column more, for the average person."""
        prices, floors = (np.append(own, np.median(own)) for own in (self.prices, self.floors))
        person, surplus = np.full(available.shape[0], MODEL), np.full(available.shape[0], np.nan)
        kept = []
        for offers in offers_of(panels, available):
            best = offers.less(prices).best()
            person[best.case], surplus[best.case] = best.person, best.gain
            if for_batch:
                kept.append(offers.where(offers.gain > floors[offers.person]))
        return Wishes(person, surplus, Offers.joined(kept))


@dataclass(frozen=True, eq=False)
class GainTable(Part):
    """Gains that are spread as new cases' will be, for each person and then the average one."""

    gains: np.ndarray
    n_independent: float

    def of_team(self, n_people: int) -> np.ndarray:
        return self.gains[:, np.arange(n_people).clip(max=self.gains.shape[1] - 1)]

    def lowest_price(self, prices: np.ndarray, budget: float) -> float:
        """To add to everyone's."""
        best = (self.of_team(len(prices)) - prices).max(axis=1)
        return Sample(-np.sort(-best), self.n_independent).lowest_price(budget)


@dataclass(frozen=True, eq=False)
class TeamEvidence(Part):
    """Enough to set everyone's price for any budget, fees and workloads."""

    tables: list[GainTable]  # a budget must hold on each; the first sets the workloads' prices
    tested: Evidence | None  # where gains are not in units of cost: what asking the best saved

    def rule(
        self,
        names: list[str],
        budget: float | None,
        costs: Costs,
        workload: Any,
        own_threshold: float | None = None,
    ) -> TeamRule:
        fees, shares = fees_of(costs, names), shares_of(workload, names, budget)
        start = fees if self.tested is None else np.zeros(len(names))
        has_workloads = np.isfinite(shares).any()
        least = -np.inf if has_workloads else self.for_budget(start, budget)
        if self.tested is None:
            floors = fees + max(0.0, least)
        elif np.ptp(fees):
            raise NotApplicableError(
                "its scores are not in units of cost, so it cannot honour fees that differ by "
                "person; auto and deccaf can"
            )
        else:
            price = self.tested.best_price(fees[0], least)
            floors = start + (price if own_threshold is None else own_threshold)
            floors = floors.clip(min=2 * min(0, self.tables[0].gains.min()) - 1)  # finite
        rule = TeamRule(floors, budget, names=names, floors=floors, shares=shares)
        return replace(rule, prices=self.for_workloads(rule)) if has_workloads else rule

    def for_budget(self, prices: np.ndarray, budget: float | None) -> float:
        return (
            -np.inf if budget is None else max(t.lowest_price(prices, budget) for t in self.tables)
        )

    def for_workloads(self, rule: TeamRule) -> np.ndarray:
        gains = self.tables[0].of_team(len(rule.names)) - rule.floors
        capacity = np.ceil(rule.shares.clip(max=1) * len(gains)).astype(int)
        prices = rule.floors + allocate(Offers.of(gains), len(gains), capacity).prices
        prices[capacity == 0] = np.inf
        return prices + max(0.0, self.for_budget(prices, rule.budget))


def fees_of(costs: Costs, names: list[str]) -> np.ndarray:
    if isinstance(costs.deferral, Mapping):
        return by_person(costs.deferral, names, "deferral_cost", otherwise=0)
    return np.full(len(names), costs.net_fee)


def check_workload(workload: Any) -> None:
    is_shares = isinstance(workload, Mapping) and all(
        isinstance(share, Real) and 0 <= float(share) <= 1 for share in workload.values()
    )
    require(
        is_shares or workload in (None, "equal"),
        f"workload is 'equal', or shares of the cases as in {{ann: 0.1}}, not {workload!r}",
    )


def shares_of(workload: Any, names: list[str], budget: float | None) -> np.ndarray:
    check_workload(workload)
    if workload == "equal":
        return np.full(len(names), (1 if budget is None else budget) / len(names))
    return by_person(workload or {}, names, "workload", otherwise=np.inf)


def apportioned(total: int, weights: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to the weights, by largest remainders.

    >>> apportioned(10, np.array([1, 1, 2.5])).tolist()
    [2, 2, 6]
    """
    exact = total * weights / (weights.sum() or 1)
    whole = np.floor(exact + 1e-9).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: round(exact.sum()) - whole.sum()]] += 1
    return whole
