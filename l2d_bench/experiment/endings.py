"""How each job of a sweep ended. A job may run on another machine, so it says so in a file."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from l2d_bench.storage import write_text


@dataclass
class Ending:
    job: str
    number: int  # its place in the sweep
    runs: list[str] = field(default_factory=list)  # their paths
    skipped: str | None = None  # why
    failed: str | None = None

    def save(self, folder: Path) -> None:
        write_text(folder / f"ending-{self.number}.json", json.dumps(vars(self)))


def read_endings(folder: Path) -> list[Ending]:
    endings = [Ending(**json.loads(path.read_text())) for path in folder.glob("ending-*.json")]
    return sorted(endings, key=lambda ending: ending.number)


def clear(folder: Path) -> None:
    """Delete the sweep's own bookkeeping. Whatever else a job wrote in its folder stays."""
    shutil.rmtree(folder / ".submitit", ignore_errors=True)
    for pattern in ("ending-*.json", "multirun.yaml", "core-*.lock"):
        for path in list(folder.glob(pattern)):
            path.unlink()
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        with suppress(OSError):
            path.rmdir()  # only if it is empty
