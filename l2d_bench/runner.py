"""Hydra's side of a run: from a config to a job, and from a finished sweep to its report.

A job may run on another machine, so it leaves its outcome as a file in the sweep's folder.
"""

import json
import os
import shutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf

from l2d_bench.cli import one_line
from l2d_bench.errors import InputError, NotApplicableError, require, require_choice
from l2d_bench.jobs import Job
from l2d_bench.report.console import show_comparisons
from l2d_bench.results import Config, Run
from l2d_bench.storage import write_text

SCALES = ("quick", "paper")


def make_job(config: DictConfig, choices: Any) -> Job:
    def plain(group: str) -> dict[str, Any]:
        try:
            return OmegaConf.to_container(config[group], resolve=True, throw_on_missing=True)  # type: ignore[return-value]
        except MissingMandatoryValue as error:
            raise InputError(f"{group}={choices[group]} needs {error.full_key}=...") from error

    def folder(key: str) -> Path:
        return Path(str(config[key])).expanduser()

    for key, least in {"seeds": 1, "first_seed": 0}.items():
        require(
            isinstance(config[key], int) and config[key] >= least,
            f"{key} must be a whole number of at least {least}, not {config[key]}",
        )
    require_choice("scale", config.scale, SCALES)
    dataset, method, trainer = plain("dataset"), plain("method"), plain("trainer")
    device = trainer.pop("device")
    shared = {"budget": config.budget, "deferral_cost": config.deferral_cost}
    method = (trainer if method.pop("uses_trainer", True) else {}) | shared | method
    return Job(
        dataset=Config(dataset.pop("name", choices["dataset"]), dataset.pop("_target_"), dataset),
        method=Config(method.pop("name", choices["method"]), method.pop("_target_"), method),
        seeds=range(config.first_seed, config.first_seed + config.seeds),
        data_dir=folder("data_dir"),
        results_dir=folder("results_dir"),
        cache_dir=folder("cache_dir"),
        device=str(device),
        save=None if config.save is None else folder("save"),
    )


def run_job(config: DictConfig) -> None:
    """Never raises, so that one failure leaves the rest of a sweep to run."""
    hydra = HydraConfig.get()
    for source in hydra.runtime.config_sources:  # a plug-in's code lies beside its config
        if source.provider == "command-line" and source.path not in sys.path:
            sys.path.append(source.path)
    choices = hydra.runtime.choices
    outcome: dict[str, Any] = {"job": f"{choices['method']} on {choices['dataset']}"}
    try:
        with share_of_cores(hydra):
            outcome["runs"] = [str(path) for path in make_job(config, choices).run()]
    except NotApplicableError as error:
        outcome["skipped"] = one_line(error)
    except (InputError, OSError) as error:
        outcome["failed"] = one_line(error)
    except Exception as error:
        traceback.print_exc()
        outcome["failed"] = f"{type(error).__name__}: {one_line(error)}"
    write_text(Path(hydra.runtime.output_dir) / "outcome.json", json.dumps(outcome))


@contextmanager
def share_of_cores(hydra: Any) -> Iterator[None]:
    """joblib, Ray and Slurm limit their workers' threads. Submitit's local mode starts every job
    at once with no limit, so there each takes one thread and waits for a core."""
    if not hydra.launcher._target_.endswith("LocalLauncher"):
        yield
        return
    from threadpoolctl import threadpool_limits

    os.environ["OMP_NUM_THREADS"] = "1"
    core = hydra.job.num % (os.cpu_count() or 1)
    with FileLock(Path(hydra.sweep.dir) / f"core-{core}.lock"), threadpool_limits(1):
        yield


class Sweep(Callback):
    """Tells the process that launched the jobs where their outcomes will be."""

    started: ClassVar[list[tuple[Path, DictConfig]]] = []

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.started.append((Path(config.hydra.run.dir), config))

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        if config.save is not None:  # Hydra would turn an exception into a warning
            sys.exit("Error: save= writes one policy; name one method, and leave out -m")
        self.started.append((Path(config.hydra.sweep.dir), config))


def conclude(folder: Path, config: DictConfig) -> None:
    """Show one table and draw one figure for each dataset; then fail if any job did."""
    files = sorted(folder.rglob("outcome.json"), key=lambda path: (len(str(path)), path))
    outcomes = [json.loads(path.read_text()) for path in files]
    paths = dict.fromkeys(path for outcome in outcomes for path in outcome.get("runs", []))
    runs = [Run.load(Path(path)) for path in paths]
    results_dir = Path(str(config.results_dir)).expanduser()
    if config.figure and runs:
        from l2d_bench.report.experiments import draw_experiment

        draw_experiment(config.figure, config.scale, runs, results_dir / "figures")
    else:
        show_comparisons(runs, results_dir)
    if config.save is not None and runs:
        print(f"Policy of seed {config.first_seed}: {config.save}")

    def listed(kind: str) -> list[str]:
        return list(dict.fromkeys(f"{o['job']}: {o[kind]}" for o in outcomes if kind in o))

    for line in listed("skipped") if runs else []:
        print(f"Skipped {line}", file=sys.stderr)
    if not listed("failed") or len(outcomes) == 1:
        shutil.rmtree(folder, ignore_errors=True)
    if errors := listed("failed") + ([] if runs else listed("skipped")):
        sys.exit("\n".join(f"Error: {line}" for line in errors))
