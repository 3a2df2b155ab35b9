"""Labels that tell unlike runs apart, so that grouping by label never averages them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from l2d_bench.experiment.history import load_runs
from l2d_bench.experiment.results import TERMS, Config, Run, group_by

if TYPE_CHECKING:
    import pandas as pd

PAPER, EQUAL_TERMS = "paper's protocol", "equal terms"
# Top-level keys that a run keeps with its dataset.
DATASET_KEYS = ("n_train", "answered", "person", "team_size", "all_answers")
ALWAYS_CROSS_FITTED = ("AutoDefer", "DeCCaF", "Kerrigan", "BestPerson", "RandomPerson")


def track(run: Run) -> str:
    """Whether the method averaged fits over folds of all its cases, as `auto` always does."""
    kind = run.method.target.rpartition(".")[2]
    cross_fits = run.method.options.get("cross_fit") or kind in ALWAYS_CROSS_FITTED
    return EQUAL_TERMS if cross_fits else PAPER


def place_of(key: str) -> tuple[str, str]:
    """The part of a run that holds a command-line key, and its name there.

    >>> place_of("trainer.epochs"), place_of("person.skill"), place_of("budget")
    (('method', 'epochs'), ('dataset', 'person.skill'), ('method', 'budget'))
    """
    group, _, name = key.partition(".")
    if name and group in ("dataset", "method", "trainer"):
        return "dataset" if group == "dataset" else "method", name
    return "dataset" if group in DATASET_KEYS else "method", key


def flat_options(config: Config) -> dict[str, Any]:
    """With the simulated person's options under the names that the command line gives them."""
    options = dict(config.options)
    if isinstance(options.get("person"), dict):
        options |= {f"person.{name}": value for name, value in options.pop("person").items()}
    return options


def config_labels(configs: Iterable[Config]) -> dict[str, str]:
    """A label for each config's key: its name, what sets it apart from others of that name, and
    its terms where any other config's differ."""
    distinct = {config.key: config for config in configs}
    labels = {}
    for key, config in distinct.items():
        namesakes = [other for other in distinct.values() if other.name == config.name]
        differing = []
        for option, value in config.options.items():
            rivals = distinct.values() if option in TERMS and value else namesakes
            if option == "cross_fit":
                differing += [EQUAL_TERMS] if value else []
            elif any(other.options.get(option) != value for other in rivals):
                differing.append(f"{option}={value}")
        labels[key] = f"{config.name} ({', '.join(differing)})" if differing else config.name
    uses = Counter(labels.values())  # configs may differ in nothing but their class
    return {key: text if uses[text] == 1 else f"{text} {key[-8:]}" for key, text in labels.items()}


def labeller(runs: list[Run], part: str, plotted: Collection[str] = ()) -> Callable[[Run], str]:
    """Labels the "dataset" or the "method" of any of `runs`.

    `plotted` are keys, such as "dataset.n", that a figure shows in some other way.
    """

    hidden = set(map(place_of, plotted))

    def config(run: Run) -> Config:
        whole = getattr(run, part)
        options = {k: v for k, v in flat_options(whole).items() if (part, k) not in hidden}
        return replace(whole, options=options)

    # Releases have different options, which would swamp the ones that were chosen.
    releases = group_by(runs, lambda run: run.other_release)
    labels = {release: config_labels(map(config, own)) for release, own in releases.items()}

    def label(run: Run) -> str:
        text = labels[run.other_release][config(run).key]
        return f"{text} [{run.remark}]" if run.remark and part == "method" else text

    return label


def series(runs: list[Run], plotted: Collection[str] = ()) -> dict[str, list[Run]]:
    """Runs by label. Those of one label differ only in their seed and in what is `plotted`."""
    method, dataset = labeller(runs, "method", plotted), labeller(runs, "dataset", plotted)
    if "dataset" in plotted or len(set(map(dataset, runs))) == 1:
        return group_by(runs, method)
    return group_by(runs, lambda run: f"{method(run)} on {dataset(run)}")


def describe_terms(*runs: Run) -> str:
    """Each term once, with all the values that it has in these runs."""
    said = []
    for name in dict.fromkeys(name for run in runs for name in run.terms):
        values = (run.terms.get(name) for run in runs)
        texts = dict.fromkeys("none" if v is None else str(v).removesuffix(".0") for v in values)
        is_unset = list(texts) == ["none"]
        said.append(f"no {name}" if is_unset else f"{name.replace('_', ' ')} {' or '.join(texts)}")
    return ", ".join(said)


def load_results(results_dir: str | Path = "results", include_stale: bool = False) -> pd.DataFrame:
    """A table with one row a run. Runs whose configs, data or code differ get different `dataset`
    or `method` labels, so grouping by those never averages unlike runs."""
    import pandas as pd

    runs = load_runs(results_dir, include_stale)
    dataset, rows = labeller(runs, "dataset"), []
    for group in group_by(runs, lambda run: run.dataset.key).values():
        method = labeller(group, "method")
        rows += [
            {"dataset": dataset(run), "method": method(run), "seed": run.seed}
            | {"track": track(run)}
            | run.terms
            | run.metrics
            | {name: getattr(run, name) for name in ("fit_seconds", "n_train", "threshold")}
            | {"feature_source": run.feature_source, "chosen": run.chosen, "remark": run.remark}
            | {"dataset_options": run.dataset.options, "method_options": run.method.options}
            for run in group
        ]
    return pd.DataFrame(rows, columns=None if rows else ["dataset", "method", "seed"])
