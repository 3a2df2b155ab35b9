"""A saved `auto` policy on one case, on ten rows, and on very long and very wide files."""

import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from l2d_bench import AutoDefer, load_policy
from scripts.bench.commands import drawn
from scripts.bench.common import command

PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


def curved(n: int, d: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """No line separates the classes, so trees and networks both get a say."""
    x, y, human = drawn(n, d, 2)
    flip = (abs(x[:, 1]) > 1.2) & (x[:, 2] > 0)
    return pd.DataFrame(x.round(4)).add_prefix("x"), y ^ flip, human ^ flip


def one_case(policy: Path, X: pd.DataFrame, y: np.ndarray) -> None:
    ours = load_policy(policy)
    for kind, rows in {"an array": X.to_numpy(), "a DataFrame": X}.items():
        theirs, case = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, y), rows[:1]
        for name in "defer", "assign":
            mine, plain = (
                min(timeit.repeat(lambda f=f, case=case: f(case), number=100, repeat=7)) / 100
                for f in (getattr(ours, name), theirs.predict)
            )
            print(
                f"{name} on one case in {kind}: {1e6 * mine:.0f} µs = {mine / plain:.2f} x", end=""
            )
            print(" a scikit-learn scaler and logistic regression", flush=True)


def against(what: str, line: tuple, yardstick: str, plain: tuple) -> None:
    runs = [(command(*line), command(*plain)) for _ in range(3)]
    (seconds, megabytes), (theirs, _) = np.median(runs, axis=0)
    print(f"predict on {what}: {seconds:.2f} s, {megabytes:.0f} MB", end="")
    print(f" = {seconds / theirs:.2f} x {yardstick}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        policy, new, out = (Path(name) / file for file in ("policy", "new.csv", "out.csv"))
        predict = "-m", "l2d_bench.predict", f"policy={policy}", f"input={new}", f"output={out}"
        copy = "pandas reading and writing it", ("-c", PANDAS, new, out)
        X, y, human = curved(20_000, 12)
        AutoDefer().fit(X, y, human).save(policy)
        print(load_policy(policy).summary_)
        one_case(policy, X, y)
        X[:10].to_csv(new, index=False)
        against("ten rows", predict, "import torch", ("-c", "import torch"))
        for n in 100_000, 1_000_000:
            curved(n, 12)[0].to_csv(new, index=False)
            against(f"{n:,} rows", predict, *copy)
        AutoDefer().fit(*curved(500, 2500)).save(policy)
        for n in 1000, 10_000:
            curved(n, 2500)[0].to_csv(new, index=False)
            against(f"{n:,} rows of 2,500 columns", predict, *copy)
