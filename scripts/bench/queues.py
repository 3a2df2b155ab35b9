"""A review queue and a team, from the log to the later check, at one size and at ten times it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from l2d_bench import AutoDefer
from scripts.bench.commands import drawn
from scripts.bench.common import command, timed

SIZES = 10_000, 100_000
COSTS = {1: "amount", 0: 12}
PEOPLE = [f"analyst{k}" for k in range(10)]


def drawn_log(n: int) -> pd.DataFrame:
    """Over 100 days. One of ten people answered half of the cases."""
    (x, y, human), rng = drawn(n, 12, 2), np.random.default_rng(1)
    log = pd.DataFrame(x.round(4)).add_prefix("x").assign(amount=rng.lognormal(3, 1, n).round(2))
    log["filed"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(n) * 100 // n, "D")
    said = pd.Series(human, dtype="Int64").where(rng.random(n) < 0.5)
    return log.assign(y=y, h=said, who=rng.choice(PEOPLE, n))


def seconds_of(n: int, is_team: bool, folder: Path) -> dict[str, float]:
    log, (logged, new, policy) = drawn_log(n), (folder / f for f in ("log.csv", "new.csv", "p"))
    X, capacity = log.drop(columns=["y", "h", "who"]), n // 1000
    log.to_csv(logged, index=False)
    X.to_csv(new, index=False)
    team = {"team": "named", "fuse": True} if is_team else {}
    method = AutoDefer(costs=COSTS, deferral_cost=1, budget=0.2, **team)
    limits = dict.fromkeys(PEOPLE, capacity // 10) if is_team else capacity
    fit = timed(method.fit, X, log["y"], log["h"], who=log["who"], time="filed")[0]
    method.save(policy)
    roles = "label=y", "human=h", "who=who", "time=filed", "unreviewed=0"
    deciding = f"capacity={limits}", "time=filed", "audit=0.02", f"output={folder}/out.csv"
    return {
        "fit": fit,
        "assign": timed(method.assign, X, limits, "filed", 0.02)[0],
        "predict": command(
            "-m", "l2d_bench.predict", f"policy={policy}", f"input={new}", *deciding
        )[0],
        "evaluate": command(
            "-m", "l2d_bench.evaluate", f"policy={policy}", f"input={logged}", *roles
        )[0],
    }


def main() -> None:
    for kind, is_team in {"a pool": False, "ten named people, fused": True}.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = (seconds_of(n, is_team, Path(folder)) for n in SIZES)
        for step in small:
            print(
                f"{kind}, {step}: {small[step]:.2f} s at {SIZES[0]:,} rows, {large[step]:.2f} s at "
                f"{SIZES[1]:,} = {large[step] / small[step]:.1f}x",
                flush=True,
            )
