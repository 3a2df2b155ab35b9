"""Time and memory at 100,000 rows and at a million, for fitting a table and reporting on it."""

import tempfile
from pathlib import Path

import pandas as pd

from scripts.bench.commands import drawn
from scripts.bench.common import command


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n in (100_000, 1_000_000):
            x, y, human = drawn(n, 12, 2)
            log = folder / f"{n}.csv"
            pd.DataFrame(x.round(4)).add_prefix("x").assign(y=y, h=human).to_csv(log, index=False)
            fit = "-m", "l2d_bench", "dataset=table", f"dataset.path={log}", "dataset.label=y"
            fit += "dataset.human=h", "seeds=1", f"results_dir={folder}"
            for method in ("rs", "auto"):
                policy = folder / method
                seconds, megabytes = command(*fit, f"method={method}", f"save={policy}")
                print(f"{n:>9,} rows, {method:<4} {seconds:6.1f} s {megabytes:5.0f} MB", flush=True)
        seconds, megabytes = command("-m", "l2d_bench.report", f"results_dir={folder}")
        print(f"the report on those runs: {seconds:.1f} s {megabytes:.0f} MB")
