"""What accuracy hides: each class's errors, and the policies that give a class up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from l2d_bench.evaluation.intervals import Estimate, mean_over_cases
from l2d_bench.evaluation.measures import Measure
from l2d_bench.evaluation.metrics import Decisions, by_class
from l2d_bench.report.estimates import cached_units
from l2d_bench.report.references import HUMAN_ALONE, TODAY
from l2d_bench.report.tables import MARGINS, TextTable, listed, number, shortened, with_margin

MOST_SHOWN = 5
MOST_TESTED = 3  # of a method's classes, the likeliest to be really worse
FEWEST_CASES = 10  # of a class, before it is odd never to predict it
MATTERS = 0.02  # more of a class missed
RIVALS = {"today": "today's practice does", "person": "people do"}


class Row(NamedTuple):
    tested: list[Decisions]
    errors: list[Measure]

    def among(self, k: int) -> list[Measure]:
        pairs = zip(self.errors, self.tested, strict=True)
        return [errors.among(cases.y == k) for errors, cases in pairs]


class Excess(NamedTuple):
    size: float
    method: str
    k: int
    ours: float
    theirs: float


@dataclass(frozen=True)
class ClassErrors:
    methods: dict[str, list[Decisions]]  # one a seed; the method that matters most comes first
    sampling: str = "fixed"
    as_logged: bool = False  # whether the deferrals really took place, audits and all

    @cached_property
    def errors(self) -> dict[str, dict[str, Row]]:
        """For each method, the rows of `Decisions.errors`."""
        found = {}
        for label, tested in self.methods.items():
            each = [decisions.errors(self.as_logged) for decisions in tested]
            names = [name for name in each[0] if all(name in own for own in each)]
            found[label] = {name: Row(tested, [own[name] for own in each]) for name in names}
        return found

    @cached_property
    def fullest(self) -> dict[str, Row]:
        return max(self.errors.values(), key=lambda rows: len(rows["policy"].tested))

    @cached_property
    def sizes(self) -> np.ndarray:
        return by_class(*self.fullest["policy"])[1]

    @cached_property
    def rows(self) -> dict[str, Row]:
        rows = {label: own["policy"] for label, own in self.errors.items()}
        others = {TODAY: "today", HUMAN_ALONE: "person"}
        rows |= {name: self.fullest[key] for name, key in others.items() if key in self.fullest}
        (tested, errors), k = self.fullest["policy"], int(self.sizes.argmax())
        pairs = zip(tested, errors, strict=True)
        always = [Measure(cases.y != k, own.weights) for cases, own in pairs]
        return rows | {f"always {self.name(k)}": Row(tested, always)}

    def name(self, k: int) -> str:
        return repr(shortened(str(self.fullest["policy"].tested[0].classes[k])))

    def estimate(self, row: Row, errors: list[Measure], less: Any = ()) -> Estimate:
        return mean_over_cases(self.sampling, cached_units(tuple(row.tested)), errors, less)

    def shown(self) -> list[int]:
        """All of a few classes. Of many, those in which the first method makes most errors."""
        present = np.flatnonzero(self.sizes)
        if len(present) > MOST_SHOWN:
            rates, sizes = by_class(*next(iter(self.rows.values())))
            present = np.argsort(-np.nan_to_num(rates * sizes), kind="stable")[:MOST_SHOWN]
        return present.tolist()

    def table(self) -> TextTable:
        shown, n_classes, cells = self.shown(), int(np.count_nonzero(self.sizes)), []
        for label, row in self.rows.items():
            estimates = [self.estimate(row, row.among(k)) for k in shown]
            if label == list(self.rows)[-1]:  # one label for all is wrong or right for certain
                estimates = [Estimate(estimate.mean) for estimate in estimates]
            rates, sizes = by_class(*row)
            means = np.nanmean(rates), np.nansum(rates * sizes) / sizes.sum()
            own = [with_margin(estimate.scaled(100), 1) for estimate in estimates]
            cells.append([label, *own, *(number(100 * mean, 1) for mean in means)])
        header = [f"{self.name(k)} ({self.sizes[k] / self.sizes.sum():.1%})" for k in shown]
        which = f"the {len(shown)} of {n_classes:,} with most errors; " * (n_classes > len(shown))
        title = f"Share of each class that is got wrong (%; {which}{MARGINS})"
        return TextTable(title, ["method", *header, "mean of classes", "all cases"], cells)

    def records(self) -> list[dict[str, Any]]:
        """Every class of every row."""
        return [
            {"method": label, "class": name, "cases": size, "error": rate}
            for label, row in self.rows.items()
            for name, rate, size in zip(
                row.tested[0].classes.tolist(), *by_class(*row), strict=True
            )
        ]

    def warnings(self) -> list[str]:
        """One sentence at most for each kind of fault, however many methods have it."""
        return list(filter(None, [self.never_predicted(), *map(self.worse_than, RIVALS)]))

    def never_predicted(self) -> str:
        lacking = {}
        for label, tested in self.methods.items():
            y = np.concatenate([cases.y[cases.labelled] for cases in tested])
            common = np.flatnonzero(np.bincount(y) >= FEWEST_CASES)
            predicted = np.concatenate([cases.prediction[~cases.deferred] for cases in tested])
            if len(predicted) >= FEWEST_CASES and len(never := np.setdiff1d(common, predicted)):
                lacking[label] = never
        if not lacking:
            return ""
        first, *others = lacking
        names = listed([self.name(k) for k in lacking[first]])
        also = f" Some class is never predicted by {listed(others)} too." if others else ""
        return f"{first} never predicts {names} for a case that it decides itself.{also}"

    def worse_than(self, rival: str) -> str:
        found = [excess for label in self.methods if (excess := self.excess(label, rival))]
        if not found:
            return ""
        first, others = found[0], [excess.method for excess in found[1:]]
        sentence = (
            f"{first.method} misses more of {self.name(first.k)} than {RIVALS[rival]}: "
            f"{first.ours:.1%} against {first.theirs:.1%}."
        )
        if others:
            verb = "does" if len(others) == 1 else "do"
            sentence += f" So, for some class, {verb} {listed(others)}."
        return sentence

    def excess(self, label: str, rival: str) -> Excess | None:
        """The largest that chance does not explain, among all the methods' classes."""
        if rival not in self.errors[label]:
            return None
        ours, theirs = self.errors[label]["policy"], self.errors[label][rival]
        (own, sizes), (other, _) = by_class(*ours), by_class(*theirs)
        more, n_comparisons = np.nan_to_num(own - other), len(self.methods) * len(sizes)
        found = [
            Excess(more[k], label, k, own[k], other[k])
            for k in np.argsort(-more * np.sqrt(sizes))[:MOST_TESTED].tolist()
            if more[k] > MATTERS
            and self.estimate(ours, ours.among(k), theirs.among(k)).is_clear(n_comparisons)
        ]
        return max(found, default=None)
