"""The figures that the `figure` keys ask for. `conf/experiment/` has the paper's and the talk's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from l2d_bench.data.synthetic import Synthetic, side
from l2d_bench.errors import require_choice
from l2d_bench.experiment.labels import describe_terms, series
from l2d_bench.experiment.ownership import write_derived
from l2d_bench.experiment.results import TERMS, Run, slug
from l2d_bench.report import refusal, summaries, sweeps
from l2d_bench.report.comparison import Comparison
from l2d_bench.report.console import print_table, print_written
from l2d_bench.report.curves import curves_figure
from l2d_bench.report.figures import Drawn, legend_beside, literal, new_figure, save_figure
from l2d_bench.report.options import FigureOptions
from l2d_bench.report.tables import TextTable, as_csv
from l2d_bench.wording import counted


def curves(options: FigureOptions, runs: list[Run], caption: str, reference: str | None) -> Drawn:
    comparisons = Comparison.for_each_dataset(runs, reference)
    figure = curves_figure(comparisons, options.title, caption)
    kept = {"dataset", "method", "seeds", "system_accuracy", "coverage", "area_under_curve", *TERMS}
    if any(comparison.yardstick.in_cost for comparison in comparisons):
        kept |= {"system_cost", "area_under_cost_curve"}
    records = [record for comparison in comparisons for record in summaries.records(comparison)]
    return figure, [{k: r[k] for k in r if k.removesuffix("_ci95") in kept} for r in records]


def halfspaces(options: FigureOptions, runs: list[Run], caption: str) -> Drawn:
    """A row for each config, from its first seed."""
    configs, records = series(runs), []
    figure, axes = new_figure(options.title, caption, rows=len(configs), columns=2)
    for row, (label, (run, *_)) in enumerate(configs.items()):
        drawn = draw_halfspaces(axes[2 * row : 2 * row + 2], run, label)
        records += [record | run.terms for record in drawn]
    legend_beside(axes[1])
    return figure, records


def draw_halfspaces(axes: list[Axes], run: Run, method: str) -> list[dict[str, Any]]:
    dataset = Synthetic(**run.dataset.options)
    cases, planted = dataset.cases(run.seed)[: dataset.n], dataset.planted(run.seed)
    learned = [np.array(list(row.values())) for row in run.chosen["weights"].values()]
    grid = np.stack(np.meshgrid(*np.linspace(cases.x.min(0), cases.x.max(0), 400).T), axis=-1)
    records = []
    pairs = {
        "Planted": (planted, "planted_accuracy"),
        f"Learned by {method}": (learned, "system_accuracy"),
    }
    for axis, (name, ((classifier, rejector), metric)) in zip(axes, pairs.items(), strict=True):
        deferred = side(rejector, grid)
        axis.contourf(*grid.T, deferred.T, [0.5, 1.5], colors="#DDDDDD")
        height = np.ma.masked_where(deferred, grid @ classifier[:-1] + classifier[-1])
        axis.contour(*grid.T, height.T, [0], colors="black")
        for label, colour in enumerate(("#0072B2", "#D55E00")):
            for right, marker in ((1, "."), (0, "x")):
                points = cases.x[(cases.y == label) & (cases.n_right == right)]
                text = f"class {label}, human {'right' if right else 'wrong'}"
                axis.plot(*points.T, marker, color=colour, markersize=4, label=text)
        axis.set_title(literal(f"{name}: {run.metrics[metric]:.1%} on test cases", 50), fontsize=10)
        axis.set(xlabel="x0 (grey: deferred; black line: the classifier)", ylabel="x1")
        records.append({"pair": name, "system_accuracy": run.metrics[metric]})
    return records


def describe(runs: list[Run]) -> str:
    def span(numbers: list[float]) -> str:
        return " to ".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)}))

    n_seeds, sources = len({run.seed for run in runs}), {run.feature_source for run in runs}
    families = {source.rpartition(",")[0] or source for source in sources}
    return (
        f"{counted(n_seeds, 'seed')}; "
        f"{span([run.n_train for run in runs])} training and validation cases; "
        f"{span([run.metrics['n_test'] for run in runs])} test cases. "
        f"Features: {'; '.join(sources if len(sources) == 1 else sorted(families))}. "
        f"Terms: {describe_terms(*runs)}."
    )


def draw_figure(
    options: FigureOptions,
    runs: list[Run],
    folder: Path,
    reference: str | None = None,
    scale: str | None = None,
    note: str = "",
) -> None:
    """`scale` and `note` are an experiment's."""
    plots: dict[str, Callable[[FigureOptions, list[Run], str], Drawn]] = {
        "curves": partial(curves, reference=reference),
        "against": sweeps.against,
        "halfspaces": halfspaces,
        "refusal": refusal.rates,
        "online": refusal.online,
        "drift": refusal.drift,
    }
    plot = options.plot or "against"
    require_choice("figure.plot", plot, plots)
    if plot == "against":
        runs = sweeps.swept_runs(runs, str(options.x))
    caption = " ".join(filter(None, [scale and f"Scale: {scale}.", describe(runs), note]))
    figure, records = plots[plot](options, runs, caption)
    name = slug(options.name or "-".join([*options.metrics, plot, options.x or ""]).strip("-"))
    written = save_figure(figure, folder / name, options.titles)
    table = as_csv([record | ({"scale": scale} if scale else {}) for record in records])
    written.append(write_derived(folder / f"{name}.csv", table))
    header = list(dict.fromkeys(column for record in records for column in record))
    rows = [[as_text(record.get(column)) for column in header] for record in records]
    print_table(TextTable(f"{options.title}\n{caption}".strip(), header, rows))
    print_written(written)


def as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.4g}"
    return "" if cell is None else str(cell)
