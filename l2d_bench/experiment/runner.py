"""Hydra's side of a run: from a config to a job, and the start and end of a sweep."""

import sys
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from l2d_bench.cli import one_line, plain_output, printable
from l2d_bench.errors import InputError, NotApplicableError, require, require_choice
from l2d_bench.experiment.endings import Ending, clear, read_endings
from l2d_bench.experiment.jobs import Job
from l2d_bench.experiment.launchers import prepare_launcher, share_of_machine
from l2d_bench.experiment.overrides import escaped, quoted, with_typed_keys
from l2d_bench.experiment.results import Config

SCALES = ("quick", "medium", "paper")
REFUSING = ("l2d_bench.ConformalDefer", "l2d_bench.methods.streams.SpecialistForest")


def make_job(config: DictConfig, choices: Any, command: str = "") -> Job:
    def plain(key: str) -> Any:
        value = config[key]
        if not OmegaConf.is_config(value):
            return value
        try:
            return with_typed_keys(
                OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
            )
        except MissingMandatoryValue as error:
            raise InputError(f"{key}={choices[key]} needs {error.full_key}=...") from error

    def those_set(*keys: str) -> dict[str, Any]:
        return {k: plain(k) for k in keys if config[k] is not None and config[k] is not False}

    def folder(key: str) -> Path:
        return Path(str(config[key])).expanduser()

    for key, least in {"seeds": 1, "first_seed": 0}.items():
        require(
            isinstance(config[key], int) and config[key] >= least,
            f"{key} must be a whole number of at least {least}, not {config[key]}",
        )
    require_choice("scale", config.scale, SCALES)
    require_choice("team", config.team, ("pool", "named"))
    require_choice("cross_fit", config.cross_fit, (True, False))
    dataset, method, trainer = plain("dataset"), plain("method"), plain("trainer")
    device = trainer.pop("device")
    if trainer["model"] is None:
        refuses = method["_target_"] in REFUSING
        trainer = {"model": "forest"} if refuses else trainer | {"model": "linear"}
    shared = {key: plain(key) for key in ("budget", "deferral_cost")}
    shared |= those_set("costs", "cross_fit", "half_life", "fuse", "workload", "newcomers")
    shared |= {"team": config.team} if config.team != "pool" else {}
    method = shared | method
    dataset_name = dataset.pop("name", choices["dataset"])
    dataset.pop("by_team", None)  # defaults that other keys refer to
    dataset |= those_set("n_train", "answered", "team_size", "all_answers")
    if person := plain("person"):
        dataset["person"] = person
        kind = "person" if config.team_size is None else "team"
        dataset_name = f"{dataset_name} with a simulated {choices['person']} {kind}"
    return Job(
        dataset=Config(dataset_name, dataset.pop("_target_"), dataset),
        method=Config(method.pop("name", choices["method"]), method.pop("_target_"), method),
        trainer=trainer,
        seeds=range(config.first_seed, config.first_seed + config.seeds),
        data_dir=folder("data_dir"),
        results_dir=folder("results_dir"),
        cache_dir=folder("cache_dir"),
        device=str(device),
        save=None if config.save is None else folder("save"),
        command=command,
    )


def run_job(config: DictConfig) -> None:
    """Never raises, so that one failure leaves the rest of a sweep to run."""
    hydra = HydraConfig.get()
    for source in hydra.runtime.config_sources:  # a plug-in's code lies beside its config
        if source.provider == "command-line" and source.path not in sys.path:
            sys.path.append(source.path)
    choices = hydra.runtime.choices
    in_sweep = hydra.mode == RunMode.MULTIRUN
    folder, number = (hydra.sweep.dir, hydra.job.num) if in_sweep else (hydra.run.dir, 0)
    ending = Ending(f"{choices['method']} on {choices['dataset']}", number)
    try:
        with plain_output(), share_of_machine(hydra):
            paths = make_job(config, choices, command=folder).run()
        ending.runs = [str(path.absolute()) for path in paths]
    except NotApplicableError as error:
        ending.skipped = one_line(error)
    except (InputError, OSError, OmegaConfBaseException) as error:
        ending.failed = one_line(error)
    except Exception as error:
        sys.stderr.write(printable(traceback.format_exc()))
        ending.failed = f"{type(error).__name__}: {one_line(error)}"
    ending.save(Path(folder))


@dataclass
class Sweep(Callback):
    """Gives the jobs a folder of their own, and hands their endings to `conclude`."""

    conclude: Callable[[list[Ending], DictConfig], None]

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.use_new_folder(config, "hydra.run.dir")

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        if config.save is not None:
            sys.exit("Error: save= writes one policy; name one method, and leave out -m")
        with fatal_errors():
            prepare_launcher(config.hydra, config.trainer.device)
        self.use_new_folder(config, "hydra.sweep.dir")

    def use_new_folder(self, config: DictConfig, key: str) -> None:
        """The folder that `key` names may be the user's, so work in a new one inside it."""
        with fatal_errors():
            parent = Path(str(OmegaConf.select(config, key))).expanduser().absolute()
            self.folder = parent / f"sweep-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}"
            self.folder.mkdir(parents=True)
            OmegaConf.update(config, key, escaped(str(self.folder)))
            # Each job of a sweep composes its config afresh, from the overrides.
            config.hydra.overrides.hydra.append(f"{key}={quoted(str(self.folder))}")

    def on_run_end(self, config: DictConfig, **kwargs: Any) -> None:
        with fatal_errors():
            endings = read_endings(self.folder)
            # A launcher's logs hold the tracebacks of its failed jobs.
            if len(endings) == 1 or not any(ending.failed for ending in endings):
                clear(self.folder)
            self.conclude(endings, config)

    on_multirun_end = on_run_end


@contextmanager
def fatal_errors() -> Iterator[None]:
    """Hydra would turn a callback's exception into a warning, and exit as if all were well."""
    try:
        yield
    except (InputError, OSError, OmegaConfBaseException) as error:
        sys.exit(f"Error: {one_line(error)}")
    except Exception:
        sys.stderr.write(printable(traceback.format_exc()))
        sys.exit(1)
