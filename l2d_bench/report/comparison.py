"""Runs that can be ranked against each other: who leads, by how much, and whether that is real."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from l2d_bench.costs import ERRORS_ALONE
from l2d_bench.errors import require_choice
from l2d_bench.evaluation.intervals import Estimate
from l2d_bench.evaluation.measures import Measure
from l2d_bench.experiment.labels import DATASET_KEYS, describe_terms, flat_options, labeller
from l2d_bench.experiment.results import NO_TERMS, Run, group_by
from l2d_bench.report import references
from l2d_bench.report.classes import ClassErrors
from l2d_bench.report.estimates import (
    costs_of,
    counts_costs,
    estimate,
    metric_estimates,
    saving,
    system_cost,
    today_cost,
    values,
)
from l2d_bench.report.references import HUMAN_ALONE, TODAY
from l2d_bench.wording import counted

# Options that say which task a dataset is, so that they belong in its title.
TASK_OPTIONS = ("path", "k", "noise", "finding")
# Methods whose classifier is trained with no thought of deferring, the plainest first.
PLAIN_CLASSIFIERS = ("selective", "confidence", "chow", "posthoc", "twostage")
ITS_CLASSIFIER = "its classifier alone"
OWN_REFERENCES = {
    HUMAN_ALONE: references.always,
    ITS_CLASSIFIER: references.never,
    "its classifier, deferring at random": references.at_random,
}


def title_of(run: Run, dataset_label: str) -> str:
    options, title = flat_options(run.dataset), dataset_label
    task = [name for name in options if name in (*TASK_OPTIONS, *DATASET_KEYS)]
    unsaid = [name for name in task if options[name] is not None and f"{name}=" not in title]
    if unsaid:
        title += f" ({', '.join(f'{name}={options[name]}' for name in unsaid)})"
    if run.terms != NO_TERMS:
        title += f", {describe_terms(run)}"
    return f"{title} [release {run.other_release}]" if run.other_release else title


@dataclass(frozen=True)
class Yardstick:
    """Methods are ranked by cost. Where that is a count of errors, it is shown as accuracy."""

    in_cost: bool
    decimals: int = 2

    @classmethod
    def for_runs(cls, runs: list[Run]) -> "Yardstick":
        if not counts_costs(runs[0]):
            return cls(in_cost=False)
        dearest = np.nan_to_num(values(runs, "system_cost")).max() or 1.0
        return cls(in_cost=True, decimals=max(0, 3 - int(np.floor(np.log10(dearest)))))

    @property
    def name(self) -> str:
        return "cost per case" if self.in_cost else "system accuracy"

    @property
    def heading(self) -> str:
        return "Cost per case" if self.in_cost else "System accuracy (%)"

    @property
    def lead_unit(self) -> str:
        return "cost saved per case" if self.in_cost else "points of accuracy"

    def level(self, cost: Estimate) -> Estimate:
        return cost if self.in_cost else cost.scaled(-100, 100)

    def lead(self, saved: Estimate) -> Estimate:
        return saved if self.in_cost else saved.scaled(100)


@dataclass(frozen=True)
class Lead:
    size: Estimate  # in the yardstick's units; above 0 is better
    n_comparisons: int

    @property
    def is_ahead(self) -> bool:
        return self.size.mean > 0 and self.size.is_clear(self.n_comparisons)

    @property
    def is_behind(self) -> bool:
        return self.size.mean < 0 and self.size.is_clear(self.n_comparisons)

    @property
    def verdict(self) -> str:
        if np.isnan(self.size.margin()):
            return "too few shared cases"
        if not (self.size.can_be_shown or self.is_ahead or self.is_behind):
            return "the log cannot show it"
        return (
            "real lead" if self.is_ahead else "really behind" if self.is_behind else "within noise"
        )


@dataclass(frozen=True)
class Comparison:
    title: str
    methods: dict[str, list[Run]]  # by label, the least costly first
    reference: str | None = None  # the label or name of the method to compare the others with

    @classmethod
    def for_each_dataset(cls, runs: list[Run], reference: str | None = None) -> list["Comparison"]:
        """One for each dataset or, where its runs differ in data, terms or release, several."""

        def problem(run: Run) -> tuple[str, ...]:
            data = run.dataset.key, run.fingerprint["dataset"], run.sampling
            return *data, describe_terms(run), run.other_release

        def cost(method: tuple[str, list[Run]]) -> float:
            return np.nan_to_num(estimate(method[1], list(map(system_cost, method[1]))).mean)

        dataset_label, comparisons = labeller(runs, "dataset"), []
        for group in group_by(runs, problem).values():
            ranked = dict(sorted(group_by(group, labeller(group, "method")).items(), key=cost))
            comparisons.append(cls(title_of(group[0], dataset_label(group[0])), ranked, reference))
        return comparisons

    @property
    def runs(self) -> list[Run]:
        return [run for own in self.methods.values() for run in own]

    @property
    def one_run_a_seed(self) -> list[Run]:
        return list({run.seed: run for run in self.runs}.values())

    @property
    def has_human(self) -> bool:
        return bool(values(self.runs, "n_reviewed").any())

    @property
    def has_today(self) -> bool:
        return all(run.decisions.has_today for run in self.runs)

    @cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick.for_runs(self.runs)

    @property
    def leader(self) -> str:
        return next(iter(self.methods))

    @property
    def names(self) -> dict[str, str]:
        """What `reference` may be, and the label that it means. A name must have one config."""
        namesakes: dict[str, list[str]] = {}
        for label, runs in self.methods.items():
            namesakes.setdefault(runs[0].method.name, []).append(label)
        names = {name: labels[0] for name, labels in namesakes.items() if len(labels) == 1}
        return names | {label: label for label in self.methods}

    @property
    def has_reference(self) -> bool:
        return self.reference in self.names

    @property
    def anchor(self) -> str:
        """The method whose leads are shown."""
        return self.names.get(self.reference or "", self.leader)

    @property
    def plain_classifier(self) -> str:
        """The method whose classifier stands for the classifier alone."""
        labels = {self.methods[label][0].method.name: label for label in sorted(self.methods)[::-1]}
        return next((labels[name] for name in PLAIN_CLASSIFIERS if name in labels), self.leader)

    def scale(self) -> str:
        run, n_seeds = self.runs[0], len(self.one_run_a_seed)
        return (
            f"{counted(n_seeds, 'seed')}; {run.n_train:,} training and validation cases, "
            f"{run.metrics['n_test']:,} test cases a seed; features: {run.feature_source}; "
            f"{describe_terms(run)}"
        )

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """Every metric of every method."""
        return {label: metric_estimates(runs) for label, runs in self.methods.items()}

    def level(self, label: str) -> Estimate:
        return self.yardstick.level(self.estimates[label]["system_cost"])

    @cached_property
    def references(self) -> dict[str, tuple[list[Run], dict[str, Estimate]]]:
        """The rows that are not methods: the runs behind each, and its metrics."""
        if not self.has_human:
            return {}
        owner, every_seed = self.plain_classifier, self.one_run_a_seed
        deferrals: dict[str, tuple[list[Run], references.Deferral]] = {
            HUMAN_ALONE: (list(map(references.as_a_pool, every_seed)), references.always),
            f"classifier alone ({owner})": (self.methods[owner], references.never),
            f"random deferral ({owner})": (self.methods[owner], references.at_random),
            f"oracle deferral ({owner})": (self.methods[owner], references.oracle),
        }
        rows = {name: (runs, metrics_of(runs, how)) for name, (runs, how) in deferrals.items()}
        if self.has_today:
            rows = {TODAY: (every_seed, todays_metrics(every_seed))} | rows
        if every_seed[0].decisions.planted_right is not None:
            planted = [run.decisions.measures()["planted_accuracy"] for run in every_seed]
            rows["planted pair"] = every_seed, {"system_accuracy": estimate(every_seed, planted)}
        return rows

    def reference_level(self, name: str) -> Estimate:
        return self.yardstick.level(self.references[name][1]["system_cost"])

    @cached_property
    def classes(self) -> ClassErrors:
        labels = dict.fromkeys([self.anchor, *self.methods])
        tested = {label: [run.decisions for run in self.methods[label]] for label in labels}
        return ClassErrors(tested, self.runs[0].sampling)

    def leads_of(self, label: str, picked: bool) -> dict[str, Lead]:
        """Over each other method, and each of OWN_REFERENCES and today's practice.

        A method that was `picked` on these results could have been any of them, so then the risk
        is shared among all the pairs.
        """
        ours, n = self.methods[label], len(self.methods)
        savings = {name: saving(ours, runs) for name, runs in self.methods.items() if name != label}
        own_cost = list(map(system_cost, ours))
        for name, deferral in OWN_REFERENCES.items():
            others = map(references.as_a_pool, ours) if name == HUMAN_ALONE else ours
            other_cost = [costs_of(run).deferring(deferral(run)) for run in others]
            savings[name] = estimate(ours, other_cost, less=own_cost)
        if self.has_today:
            savings[TODAY] = estimate(ours, list(map(today_cost, ours)), less=own_cost)
        n_references = len(OWN_REFERENCES) + self.has_today
        n_comparisons = n * (n - 1) // 2 + n * n_references if picked else len(savings)
        return {name: Lead(self.yardstick.lead(s), n_comparisons) for name, s in savings.items()}

    @cached_property
    def leaders_leads(self) -> dict[str, Lead]:
        return self.leads_of(self.leader, picked=True)

    @cached_property
    def leads(self) -> dict[str, Lead]:
        """The anchor's."""
        return (
            self.leads_of(self.anchor, picked=False) if self.has_reference else self.leaders_leads
        )

    @property
    def ties(self) -> list[str]:
        """The methods that the leader is not shown to beat."""
        return [name for name in list(self.methods)[1:] if not self.leaders_leads[name].is_ahead]


def metrics_of(runs: list[Run], deferral: references.Deferral) -> dict[str, Estimate]:
    """Of the runs' classifiers, were they to defer in another way."""
    accuracy, cost, coverage = [], [], []
    for run in runs:
        deferred = np.broadcast_to(deferral(run), len(run.decisions))
        accuracy.append(run.decisions.case_costs(ERRORS_ALONE).deferring(deferred).complement())
        cost.append(costs_of(run).deferring(deferred))
        coverage.append(Measure(1 - deferred, np.ones(len(deferred))))
    return {
        "system_accuracy": estimate(runs, accuracy),
        "system_cost": estimate(runs, cost),
        "coverage": Estimate(estimate(runs, coverage).mean),
    }


def todays_metrics(runs: list[Run]) -> dict[str, Estimate]:
    unreviewed = np.concatenate([run.decisions.n_answers == 0 for run in runs])
    return {
        "system_accuracy": estimate(runs, [run.decisions.today().complement() for run in runs]),
        "system_cost": estimate(runs, list(map(today_cost, runs))),
        "coverage": Estimate(float(unreviewed.mean())),
    }


def check_reference(comparisons: list[Comparison], reference: str | None) -> None:
    if reference is not None:
        require_choice("reference", reference, sorted({n for c in comparisons for n in c.names}))
