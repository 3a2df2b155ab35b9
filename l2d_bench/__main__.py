"""python -m l2d_bench: compose a config with Hydra, run its jobs, and show the results."""

import os
import re
import sys
from pathlib import Path

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException

from l2d_bench.cli import one_line, plain_errors
from l2d_bench.errors import InputError, require_choice
from l2d_bench.experiment.overrides import as_typed
from l2d_bench.experiment.runner import SCALES, run_job

PACKAGE = Path(__file__).resolve().parent
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"


def explain(error: Exception) -> None:
    """Raise Hydra's complaint as one line that lists the valid choices."""
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        require_choice(group, name, error.options)
    if scale := re.search(r"key 'figure\.(\w+)\.", str(error)):
        require_choice("scale", scale[1], SCALES)
        raise InputError(f"this experiment has no scale {scale[1]!r}; use quick or paper")
    cause = error.__cause__
    if isinstance(cause, OmegaConfBaseException) and hasattr(cause.parent_node, "keys"):
        require_choice("key", cause.full_key, [k for k in cause.parent_node if k != "_target_"])
    if str(error).startswith("Ambiguous value"):
        remedy = "add -m to sweep, write a list as [a,b], or quote a name as \"'a,b'\""
        raise InputError(f"{str(error).splitlines()[0]}: {remedy}")
    raise InputError(one_line(error))


def main() -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that Hydra raises, and the wording is ours
    # Hydra's parser wants the overrides in one run, with no flag among them.
    sys.argv[1:] = sorted(as_typed(sys.argv[1:]), key=lambda a: a[:1] == "-" or "=" not in a)
    with plain_errors():
        try:
            hydra.main(str(CONF), "config", version_base="1.3")(run_job)()
        except (HydraException, OmegaConfBaseException) as error:
            explain(error)


if __name__ == "__main__":
    main()
