"""What `python -m l2d_bench` shows once its jobs have ended."""

import sys
from pathlib import Path
from typing import Any

from l2d_bench.cli import one_line
from l2d_bench.errors import InputError
from l2d_bench.experiment.endings import Ending
from l2d_bench.experiment.history import read_runs
from l2d_bench.experiment.results import Run
from l2d_bench.report.comparison import Comparison, check_reference
from l2d_bench.report.console import show_comparisons
from l2d_bench.report.options import FigureOptions


def conclude(endings: list[Ending], config: Any) -> None:
    """Show the results; then fail if any job did."""
    paths = dict.fromkeys(path for ending in endings for path in ending.runs)
    runs = read_runs(map(Path, paths))
    skipped = list(dict.fromkeys(f"{e.job}: {e.skipped}" for e in endings if e.skipped))
    failed = list(dict.fromkeys(f"{e.job}: {e.failed}" for e in endings if e.failed))
    problems = failed if runs else failed + skipped
    try:
        if runs:
            show(runs, config)
    except InputError as error:  # such as a reference whose own job failed
        problems.append(str(error))
    if config.save is not None and runs:
        print(f"Saved {config.save}, fitted on the whole log. The figures are the held-out runs'.")

    for line in skipped if runs else []:
        print(one_line(f"Skipped {line}"), file=sys.stderr)
    if problems:
        sys.exit("\n".join(one_line(f"Error: {line}") for line in problems))


def show(runs: list[Run], config: Any) -> None:
    """A table and curves for each dataset, unless the `figure` keys ask for something else."""
    results_dir, keys = Path(str(config.results_dir)).expanduser(), config.figure or {}
    figure = FigureOptions.read(keys)
    reference = None if config.reference is None else str(config.reference)
    comparisons = Comparison.for_each_dataset(runs, reference)
    if figure.plot or figure.x:
        from l2d_bench.report.experiments import draw_figure

        scale = config.scale if config.scale in keys else None
        note = keys[scale].get("note", "") if scale else ""
        draw_figure(figure, runs, results_dir / "figures", reference, scale, note)
    else:
        show_comparisons(comparisons, results_dir, figure.titles)
    check_reference(comparisons, reference)
