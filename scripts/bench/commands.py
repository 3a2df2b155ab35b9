"""The commands: how soon they answer, and every method through the CLI and through Python."""

import tempfile
from statistics import median

import numpy as np

import l2d_bench
from l2d_bench.data.synthetic import Synthetic
from l2d_bench.experiment.protocol import Protocol
from scripts.bench.common import DATA_DIR, command, timed

METHODS = {
    "rs": "RealizableSurrogate",
    "ce": "CrossEntropySurrogate",
    "ova": "OneVsAll",
    "moe": "MixtureOfExperts",
    "triage": "DifferentiableTriage",
    "selective": "SelectivePrediction",
    "confidence": "CompareConfidence",
    "asm": "AsymmetricSoftmax",
    "chow": "Chow",
    "posthoc": "PostHoc",
    "twostage": "TwoStage",
    "conformal": "ConformalDefer",
    "milp": "MILP",
    "auto": "AutoDefer",
}


def drawn(n: int, d: int, n_classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, d))
    y = (x @ rng.normal(size=(d, n_classes)) + rng.gumbel(size=(n, n_classes))).argmax(axis=1)
    return x, y, np.where(rng.random(n) < 0.6 + 0.35 * (x[:, 0] > 0), y, (y + 1) % n_classes)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = "-m", "l2d_bench", f"data_dir={DATA_DIR}"
        compas = *run, "method=rs", "dataset=compas"
        lines = {
            "import torch": lambda k: ("-c", "import torch"),
            "--help": lambda k: (*run, "--help"),
            "a config error": lambda k: (*run, "method=nothing"),
            "a cold method=rs dataset=compas": lambda k: (*compas, f"results_dir={folder}/{k}"),
            "its rerun": lambda k: (*compas, f"results_dir={folder}/{k}"),
        }
        times = {
            name: median(command(*line(k))[0] for k in range(3)) for name, line in lines.items()
        }
        for name, seconds in times.items():
            print(
                f"{name:<34} {seconds:5.2f} s, {seconds / times['import torch']:.2f} x import torch"
            )

        shapes = {"50 classes": drawn(3000, 20, 50), "1000 features": drawn(2000, 1000, 2)}
        splits = [Protocol().split(Synthetic(), seed)[0] for seed in range(50)]
        print(f"\n{'seconds':<11} CLI, 1 seed | Python: 1 seed | 50 seeds | {' | '.join(shapes)}")
        for name, kind in METHODS.items():
            method = getattr(l2d_bench, kind)()
            row = [command(*run, f"method={name}", "seeds=1", f"results_dir={folder}/all")[0]]
            row += [timed(method.fit_splits, splits[:n])[0] for n in (1, 50)]
            row += [timed(method.fit, *data)[0] for data in shapes.values()]
            print(f"{name:<11}", *(f"{seconds:12.2f}" for seconds in row), flush=True)
        report = command("-m", "l2d_bench.report", f"results_dir={folder}/all")[0]
        print(f"the report on those {len(METHODS)} runs: {report:.2f} s")
