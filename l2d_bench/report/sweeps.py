"""Any stored metric against any swept key."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter
from matplotlib.transforms import offset_copy

from l2d_bench.errors import require, require_choice
from l2d_bench.evaluation.intervals import Estimate, Spread
from l2d_bench.experiment.labels import flat_options, labeller, place_of, track
from l2d_bench.experiment.results import Run, group_by
from l2d_bench.report.estimates import counts_costs, metric_estimates
from l2d_bench.report.figures import (
    GREY,
    MOST_LINES,
    Drawn,
    keep_to_percent,
    legend_beside,
    literal,
    looks,
    new_figure,
)
from l2d_bench.report.options import FigureOptions

# A metric whose label ends in (%) is drawn, and written, in percent.
AXIS_LABELS = {
    "system_accuracy": "System accuracy (%)",
    "system_error": "System error (%)",
    "system_cost": "Cost per case",
    "accuracy_when_deferring": "Accuracy when deferring (%)",
    "accuracy_when_answering": "Accuracy when not deferring (%)",
    "classifier_accuracy": "Classifier's accuracy (%)",
    "classifier_accuracy_on_reviewed": "Classifier's accuracy on answered cases (%)",
    "human_accuracy": "Human's accuracy (%)",
    "planted_accuracy": "Planted pair's accuracy (%)",
    "area_under_curve": "Area under the curve (%)",
    "coverage": "Coverage (%)",
    "classifier_ece": "Classifier's ECE",
    "classifier_brier": "Classifier's Brier score",
    "human_ece": "ECE of the estimate that the person is right",
    "human_brier": "Brier score of that estimate",
    "fit_seconds": "Time to fit (s)",
    "train_errors": "Training errors",
}
REFERENCES = {
    "system_accuracy": {"human alone": "human_accuracy", "planted pair": "planted_accuracy"},
    "system_cost": {"human alone": "human_cost"},
}
FROM_ZERO = {"fit_seconds": 0, "train_errors": 1}  # their axes run from 0 to at least this
LOG_RANGE = 10  # values that span this ratio, in growing steps, get a log axis

Points = dict[Any, list[Run]]  # by the key's value


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def run_figures(run: Run) -> dict[str, float]:
    """What a run records apart from its cases."""
    chosen = {name: value for name, value in run.chosen.items() if is_number(value)}
    own = {"fit_seconds": run.fit_seconds, "n_train": run.n_train, "threshold": run.threshold}
    return chosen | own


def measured(runs: list[Run], metric: str) -> Estimate:
    if metric in runs[0].metrics:
        is_share = AXIS_LABELS.get(metric, "").endswith("(%)")
        return metric_estimates(runs)[metric].scaled(100 if is_share else 1)
    figures = np.array([run_figures(run).get(metric, np.nan) for run in runs], float)
    figures = figures[np.isfinite(figures)]
    if not len(figures):
        return Estimate()
    # Only fresh draws are independent, and seeds that train together share one time.
    varies = runs[0].sampling == "fresh" and np.ptp(figures) > 0 and metric != "fit_seconds"
    return Estimate(figures.mean(), over_seeds=Spread.of_draws(figures), fresh=bool(varies))


def points_of(runs: list[Run], key: str) -> Points:
    """Empty if none of the runs has the key. A limit that is not set is no limit."""
    part, name = place_of(key)
    if not any(name in flat_options(getattr(run, part)) for run in runs):
        return {}
    unlimited = {"budget": 1.0, "answered": 1.0, "n_train": max(run.n_train for run in runs)}

    def value(run: Run) -> Any:
        x = flat_options(getattr(run, part)).get(name)
        x = unlimited.get(name) if x is None else x
        return x if is_number(x) else str(x)

    # A limit that is set to all there is gives the same runs again, which are not more seeds.
    groups = group_by(runs, value)
    return {x: list({run.seed: run for run in groups[x]}.values()) for x in in_order(groups)}


def in_order(xs: Any) -> list[Any]:
    return sorted(set(xs), key=lambda x: (isinstance(x, str), x))


@dataclass(frozen=True)
class Panel:
    dataset: str
    lines: dict[str, Points]  # by the method's label

    @property
    def xs(self) -> list[Any]:
        return in_order(x for points in self.lines.values() for x in points)

    @property
    def methods(self) -> dict[str, list[Run]]:
        return {
            label: [run for runs in points.values() for run in runs]
            for label, points in self.lines.items()
        }

    def readable_parts(self) -> Iterator["Panel"]:
        """Too many lines for one panel are shared among several, one track after the other."""
        labels = list(self.lines)
        if len(labels) > MOST_LINES:
            labels.sort(key=lambda label: track(self.methods[label][0]), reverse=True)
        for part in np.array_split(np.arange(len(labels)), -(-len(labels) // MOST_LINES)):
            yield Panel(self.dataset, {labels[k]: self.lines[labels[k]] for k in part})


def panels_of(runs: list[Run], key: str) -> list[Panel]:
    """One for each dataset config; if the key was swept on any, just for those."""
    panels = []
    for dataset, own in group_by(runs, labeller(runs, "dataset", [key])).items():
        methods = group_by(own, labeller(own, "method", [key]))
        lines = {label: points for label in methods if (points := points_of(methods[label], key))}
        panels += [Panel(dataset, lines)] if lines else []
    require(panels, f"figure.x={key}: no run has that key")
    return [panel for panel in panels if len(panel.xs) > 1] or panels


def swept_runs(runs: list[Run], key: str) -> list[Run]:
    return [run for panel in panels_of(runs, key) for own in panel.methods.values() for run in own]


def suits_log(xs: list[float]) -> bool:
    """
    >>> suits_log([100, 300, 1000, 3000]), suits_log(list(range(1, 21))), suits_log([0, 1, 100])
    (True, False, False)
    """
    if len(xs) < 3 or xs[0] <= 0 or xs[-1] < LOG_RANGE * xs[0]:
        return False
    steps, log_steps = np.diff(xs), np.diff(np.log(xs))
    return bool(log_steps.std() / log_steps.mean() < steps.std() / steps.mean())


def set_x_axis(axis: Axes, xs: list[Any], options: FigureOptions) -> dict[Any, float]:
    """Returns where each value lies."""
    axis.set_xlabel(literal(options.x_label or str(options.x)))
    if options.log_x:
        positive = all(is_number(x) and x > 0 for x in xs)
        require(positive, f"figure.log_x needs numbers above 0, and {options.x} takes {xs}")
    if not all(map(is_number, xs)):
        axis.set_xticks(range(len(xs)), [literal(str(x), 14) for x in xs], fontsize=8)
        return {x: place for place, x in enumerate(xs)}
    if suits_log(xs) if options.log_x is None else options.log_x:
        axis.set_xscale("log")
        axis.set_xticks(xs, [f"{x:g}" for x in xs])
        axis.xaxis.set_minor_formatter(NullFormatter())
    return {x: x for x in xs}


def lines_of(panel: Panel, metric: str) -> Iterator[tuple[str, Points, str, dict[str, Any]]]:
    """Each line's label, runs, metric and look."""
    styles = looks(panel.methods)
    for label, points in panel.lines.items():
        yield label, points, metric, styles[label]
    lines = panel.lines.values()
    fullest = {x: max((points.get(x, []) for points in lines), key=len) for x in panel.xs}
    for (label, own), dashes in zip(REFERENCES.get(metric, {}).items(), (":", "--"), strict=False):
        yield label, fullest, own, {"color": GREY, "linestyle": dashes}


def draw_panel(
    axis: Axes, panel: Panel, metric: str, options: FigureOptions
) -> list[dict[str, Any]]:
    places, records, means = set_x_axis(axis, panel.xs, options), [], []
    lines = list(lines_of(panel, metric))
    for position, (label, points, own_metric, look) in enumerate(lines):
        found = {x: measured(runs, own_metric) for x, runs in points.items()}
        found = {x: value for x, value in found.items() if not np.isnan(value.mean)}
        if not found:
            continue
        xs, ys = [places[x] for x in found], [value.mean for value in found.values()]
        margins = [value.margin() for value in found.values()]
        for side in (-1, 1):
            axis.update_datalim(np.column_stack([xs, ys + side * np.nan_to_num(margins)]))
        # Each line is nudged sideways, so that the bars at one value do not hide each other.
        nudge = 2.0 * (position - (len(lines) - 1) / 2)
        nudged = offset_copy(axis.transData, axis.get_figure(), x=nudge, units="points")  # type: ignore[arg-type]
        axis.errorbar(xs, ys, margins, label=literal(label, 28), transform=nudged, lw=1.2, **look)
        means += ys
        for x, mean, margin in zip(found, ys, margins, strict=True):
            record = {"method": label, "dataset": panel.dataset} | points[x][0].terms
            record |= {place_of(str(options.x))[1]: x, "metric": metric}
            records.append(record | {"mean": mean, "mean_ci95": margin})
    axis.set_ylabel(literal(AXIS_LABELS.get(metric, metric.replace("_", " ").capitalize()), 34))
    times_differ = metric == "fit_seconds" and means and 0 < LOG_RANGE * min(means) <= max(means)
    if times_differ if options.log_y is None else options.log_y:
        axis.set_yscale("log")
    axis.margins(x=0.07)
    axis.autoscale_view()
    return records


def against(options: FigureOptions, runs: list[Run], caption: str) -> Drawn:
    """A panel for each dataset and metric."""
    whole = panels_of(runs, str(options.x))
    default = "system_cost" if any(map(counts_costs, runs)) else "system_accuracy"
    metrics = options.metrics or (default,)
    stored = dict.fromkeys(name for run in runs for name in run.metrics | run_figures(run))
    for metric in metrics:
        require_choice("metric", metric, stored)
    cells = [(part, metric) for p in whole for metric in metrics for part in p.readable_parts()]
    columns = min(2, len(cells))
    title = options.title or f"{', '.join(metrics)} against {options.x}"
    caption += " Bars: 95% intervals."
    figure, axes = new_figure(title, caption, -(-len(cells) // columns), columns)
    same_lines = len({tuple(panel.lines) for panel, _ in cells}) == 1
    records = []
    first_axes: dict[tuple[str, str], Axes] = {}
    for axis, (panel, metric) in zip(axes, cells, strict=False):
        if (panel.dataset, metric) in first_axes:
            axis.sharey(first_axes[panel.dataset, metric])
        first_axes.setdefault((panel.dataset, metric), axis)
        records += draw_panel(axis, panel, metric, options)
        if len(whole) > 1 or not options.title:
            axis.set_title(literal(panel.dataset, 50), fontsize=10)
    for (_, metric), axis in first_axes.items():  # only now, as setting limits ends autoscaling
        if metric in FROM_ZERO and axis.get_yscale() == "linear":
            top = max(axis.get_ylim()[1], FROM_ZERO[metric])
            axis.set_ylim(-0.03 * top, 1.05 * top)
    for axis in axes[: len(cells)]:
        keep_to_percent(axis)
        if not same_lines:
            legend_beside(axis)
    if same_lines:
        legend_beside(axes[columns - 1], *axes)
    for unused in axes[len(cells) :]:
        unused.set_visible(False)
    require(records, f"none of these runs has a value for {' or '.join(metrics)}")
    return figure, list({str(record): record for record in records}.values())  # references once
