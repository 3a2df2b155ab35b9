"""The tables that describe one comparison."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from l2d_bench.evaluation.curves import Ranking
from l2d_bench.evaluation.intervals import Estimate
from l2d_bench.evaluation.measures import Measure
from l2d_bench.experiment.labels import track
from l2d_bench.experiment.results import Run
from l2d_bench.report.comparison import Comparison, Lead
from l2d_bench.report.estimates import costs_of, estimate, saving, system_cost, today_cost
from l2d_bench.report.people import people
from l2d_bench.report.references import TODAY
from l2d_bench.report.tables import MARGINS, TextTable, columns, number, shortened, with_margin

BUDGETS = (0.05, 0.1, 0.2, 0.5)
MAX_GROUPS = 12


def metric_rows(comparison: Comparison) -> dict[str, tuple[list[Run], dict[str, Estimate]]]:
    methods = comparison.methods.items()
    rows = {label: (runs, comparison.estimates[label]) for label, runs in methods}
    return rows | comparison.references


def records(comparison: Comparison) -> list[dict[str, Any]]:
    """Every metric, as numbers."""
    rows = []
    for label, (runs, metrics) in metric_rows(comparison).items():
        row: dict[str, Any] = {"dataset": comparison.title, "method": label, "seeds": len(runs)}
        for name, value in metrics.items():
            row |= columns(name, value)
        row["track"] = track(runs[0]) if label in comparison.methods else None
        rows.append(row | {"feature_source": runs[0].feature_source} | runs[0].terms)
    return rows


def summary(comparison: Comparison) -> TextTable:
    if not comparison.has_human:
        return refusals(comparison)
    yardstick, rows = comparison.yardstick, []
    is_whole = any(run.decisions.filling is not None for run in comparison.runs)
    classifier = "classifier_accuracy" if is_whole else "classifier_accuracy_on_reviewed"
    shares = "system_accuracy", "coverage", classifier
    for label, (runs, metrics) in metric_rows(comparison).items():
        cells = [with_margin(metrics.get(name, Estimate()).scaled(100)) for name in shares]
        if yardstick.in_cost:
            cells.insert(0, with_margin(metrics.get("system_cost", Estimate()), yardstick.decimals))
        rows.append([label, *cells, str(len(runs))])
    header = ["system accuracy", "coverage", "its classifier", "seeds"]
    if yardstick.in_cost:
        title = f"Ranked by cost per case, with accuracy beside it (%; {MARGINS})"
        return TextTable(title, ["method", yardstick.name, *header], rows)
    return TextTable(f"Accuracy (%; {MARGINS})", ["method", *header], rows)


def refusals(comparison: Comparison) -> TextTable:
    names = "accuracy_when_answering", "coverage", "classifier_accuracy"
    rows = [
        [label, *(with_margin(metrics[name].scaled(-100, 100)) for name in names), str(len(runs))]
        for label, (runs, metrics) in metric_rows(comparison).items()
    ]
    header = ["method", "error among answered", "refused", "classifier's error", "seeds"]
    return TextTable(f"Refusal (%; {MARGINS})", header, rows)


def lead_cells(lead: Lead, decimals: int) -> list[str]:
    """Its size, its 95% interval and the verdict."""
    if not lead.size.can_be_shown:
        return ["", "", lead.verdict]
    mean, margin = lead.size.mean, lead.size.margin()
    size, low, high = (f"{x:+z.{decimals}f}" for x in (mean, *lead.size.interval()))
    interval = "" if np.isnan(margin) else f"{low} to {high}"
    return ["" if np.isnan(mean) else size, interval, lead.verdict]


def leads(comparison: Comparison) -> TextTable:
    yardstick, found = comparison.yardstick, comparison.leads
    rows = [[label, *lead_cells(lead, yardstick.decimals)] for label, lead in found.items()]
    n_comparisons = next(iter(found.values())).n_comparisons
    title = (
        f"Is {comparison.anchor} really ahead? ({yardstick.lead_unit}, paired by case; "
        f"verdicts allow for {n_comparisons} comparisons)"
    )
    return TextTable(title, ["over", "lead", "95% interval", "verdict"], rows)


def team_steps(comparison: Comparison) -> list[tuple[str, str, str]]:
    """Configs that differ only in `team`, or only in `fuse`: the step, with it, and without."""
    methods, steps = comparison.methods, []
    for key, step in {"team": "naming", "fuse": "fusing"}.items():
        for label, (run, *_) in methods.items():
            simpler = replace(run.method, options=without(run.method.options, key))
            steps += [
                (step, label, other)
                for other, (theirs, *_) in methods.items()
                if other != label and theirs.method == simpler and theirs.remark == run.remark
            ]
    return steps


def teamwork(comparison: Comparison) -> TextTable | None:
    methods, yardstick, steps = comparison.methods, comparison.yardstick, team_steps(comparison)
    rows = []
    for step, label, other in steps:
        lead = Lead(yardstick.lead(saving(methods[label], methods[other])), len(steps))
        rows.append([step, other, *lead_cells(lead, yardstick.decimals)])
    title = (
        f"What naming people and fusing their answers add ({yardstick.lead_unit}, paired by case)"
    )
    header = ["step", "added to", "lead", "95% interval", "verdict"]
    return TextTable(title, header, rows) if rows else None


def without(options: dict[str, Any], key: str) -> dict[str, Any]:
    gone = (key, "newcomers") if key == "team" else (key,)
    return {name: value for name, value in options.items() if name not in gone}


def level_cell(comparison: Comparison, runs: list[Run], costs: list[Measure]) -> str:
    yardstick = comparison.yardstick
    return with_margin(yardstick.level(estimate(runs, costs)), yardstick.decimals)


def budgets(comparison: Comparison) -> TextTable:
    def row(label: str, runs: list[Run], scores: list[np.ndarray]) -> list[str]:
        ranked = list(zip(map(costs_of, runs), map(Ranking, scores), strict=True))
        cells = [[costs.deferring(ranking.mean_deferral()) for costs, ranking in ranked]]
        for share in BUDGETS:
            cells.append([costs.deferring(ranking.deferring(share)) for costs, ranking in ranked])
        return [label, *(level_cell(comparison, runs, cell) for cell in cells)]

    rows = [
        row(label, runs, [run.decisions.score for run in runs])
        for label, runs in comparison.methods.items()
    ]
    owner = comparison.plain_classifier
    plain = comparison.methods[owner]
    rows.append(
        row(f"random deferral ({owner})", plain, [np.zeros(len(r.decisions)) for r in plain])
    )
    rows.append(row(f"oracle deferral ({owner})", plain, [costs_of(run).gains for run in plain]))
    if comparison.has_today:
        reviewed = 1 - comparison.references[TODAY][1]["coverage"].mean
        today = with_margin(comparison.reference_level(TODAY), comparison.yardstick.decimals)
        rows.append([f"{TODAY} (always {reviewed:.0%} deferred)", "", *[today] * len(BUDGETS)])
    header = ["method", "area under curve", *(f"{share:.0%} deferred" for share in BUDGETS)]
    return TextTable(f"{comparison.yardstick.heading} along the curve ({MARGINS})", header, rows)


def calibration(comparison: Comparison) -> TextTable | None:
    names = "classifier_ece", "classifier_brier", "human_ece", "human_brier"
    rows = [
        [label, *(with_margin(metrics[name], 3) for name in names)]
        for label, metrics in comparison.estimates.items()
    ]
    header = ["method", "classifier's ECE", "classifier's Brier", "person's ECE", "person's Brier"]
    title = (
        "Calibration of the classifier, and of the estimate that the person is right "
        f"(lower is better; {MARGINS})"
    )
    return TextTable(title, header, rows) if any(any(row[1:]) for row in rows) else None


def by_group(comparison: Comparison) -> TextTable | None:
    tested = [g for run in comparison.one_run_a_seed if (g := run.decisions.groups) is not None]
    if not tested:
        return None
    sizes = Counter(group for groups in tested for group in groups.tolist())
    shown, rows = dict(sizes.most_common(MAX_GROUPS)), []
    today = {TODAY: comparison.one_run_a_seed} if comparison.has_today else {}
    for label, runs in (comparison.methods | today).items():
        cost_of = today_cost if label in today else system_cost
        costs = [(cost_of(run), run.decisions.groups) for run in runs]
        cells = ([cost.among(groups == name) for cost, groups in costs] for name in shown)
        rows.append([label, *(level_cell(comparison, runs, cell) for cell in cells)])
    header = [f"{shortened(str(g))} ({number(n / len(tested), 0)} cases)" for g, n in shown.items()]
    largest = f"largest {MAX_GROUPS} of {len(sizes)}; " * (len(sizes) > MAX_GROUPS)
    title = f"{comparison.yardstick.heading} by group ({largest}{MARGINS})"
    return TextTable(title, ["method", *header], rows)


def guesswork(comparison: Comparison) -> TextTable | None:
    yardstick, rows = comparison.yardstick, []
    costs = {label: own.get("system_cost") for label, (_, own) in metric_rows(comparison).items()}
    if not any(
        cost.guesswork.share and not cost.guesswork.blind for cost in costs.values() if cost
    ):
        return None
    for label, cost in costs.items():
        if cost is not None:
            ends = [
                cost.mean + end for end in (cost.guesswork.range[0], 0, cost.guesswork.range[1])
            ]
            levels = [number(yardstick.level(Estimate(x)).mean, yardstick.decimals) for x in ends]
            rows.append([label, number(100 * cost.guesswork.share, 1), *levels])
    title = f"{yardstick.heading}, whatever people would have done on the cases that are estimated"
    return TextTable(
        title, ["method", "cases estimated (%)", "at best", "estimate", "at worst"], rows
    )


def classes(comparison: Comparison) -> TextTable:
    return comparison.classes.table()


def class_records(comparison: Comparison) -> list[dict[str, Any]]:
    return [{"dataset": comparison.title} | row for row in comparison.classes.records()]


def all_tables(comparison: Comparison) -> list[TextTable]:
    makers = [summary, classes, leads, teamwork, people, budgets, guesswork, calibration, by_group]
    makers = makers if comparison.has_human else [summary, classes, calibration]
    return [table for make in makers if (table := make(comparison))]
