"""The seven methods against the paper's own code, with its scripts' epochs and grids."""

import contextlib
import importlib
import io
import os
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import l2d_bench
from l2d_bench.cases import Cases
from l2d_bench.experiment.protocol import Protocol
from l2d_bench.splits import Split
from scripts.bench.common import DATASETS, accuracy, show_ratio, standardised, timed

# epochs, learning rate, epochs between its validations, whether its rs tunes a threshold
SETTINGS = {
    "synthetic_noisy": (300, 0.1, 100, False),
    "compas": (500, 0.01, 5, True),
    "hatespeech": (100, 0.01, 5, True),
}
# ours: its module and class
METHODS = {
    "RealizableSurrogate": ("methods.realizable_surrogate", "RealizableSurrogate"),
    "CrossEntropySurrogate": ("baselines.lce_surrogate", "LceSurrogate"),
    "OneVsAll": ("baselines.one_v_all", "OVASurrogate"),
    "MixtureOfExperts": ("baselines.mix_of_exps", "MixtureOfExperts"),
    "DifferentiableTriage": ("baselines.differentiable_triage", "DifferentiableTriage"),
    "CompareConfidence": ("baselines.compare_confidence", "CompareConfidence"),
    "SelectivePrediction": ("baselines.selective_prediction", "SelectivePrediction"),
}


def let_it_run_on_a_cpu() -> None:
    from sklearn import metrics

    score = metrics.accuracy_score
    metrics.accuracy_score = lambda truth, guess: score(truth, guess) if len(truth) else np.nan
    torch.cuda.FloatTensor, torch.cuda.LongTensor = torch.FloatTensor, torch.LongTensor


def with_one_answer(split: Split, test: Cases) -> tuple[Split, Cases]:
    """Its code takes one answer a case, so both sides are tested on the same one."""
    return split, replace(test, answers=test.answers.one_a_case(np.random.default_rng(split.seed)))


def loader(cases: Cases, shuffle: bool) -> DataLoader:
    human = np.where(cases.n_right, cases.y, (cases.y + 1) % len(cases.classes))
    return DataLoader(TensorDataset(*map(torch.tensor, (cases.x, cases.y, human))), 1000, shuffle)


def their_accuracy(name: str, parts: tuple[Cases, ...], dataset: str) -> float:
    epochs, lr, interval, tuned = SETTINGS[dataset]
    d, c = parts[0].x.shape[1], len(parts[0].classes)
    joint, classifier, rejector = nn.Linear(d, c + 1), nn.Linear(d, c), nn.Linear(d, 2)
    arguments: dict[str, Any] = {
        "RealizableSurrogate": (1, 300, joint, "cpu", tuned),
        "MixtureOfExperts": (joint, "cpu"),
        "DifferentiableTriage": (classifier, rejector, "cpu"),
        "CompareConfidence": (classifier, rejector, "cpu"),
        "SelectivePrediction": (classifier, "cpu"),
    }
    module, kind = METHODS[name]
    method = getattr(importlib.import_module(module), kind)(
        *arguments.get(name, (1, 300, joint, "cpu"))
    )
    has_grid = name in ("RealizableSurrogate", "CrossEntropySurrogate", "DifferentiableTriage")
    loaders = [loader(cases, shuffle=cases is parts[0]) for cases in parts]
    with contextlib.redirect_stderr(io.StringIO()):
        result = (method.fit_hyperparam if has_grid else method.fit)(
            *loaders,
            epochs=epochs,
            optimizer=torch.optim.Adam,
            lr=lr,
            verbose=False,
            test_interval=interval,
        )
    return result["system_acc"]


def main() -> None:
    if not os.environ.get("PAPER_CODE"):
        print("skipped: set PAPER_CODE to a checkout of clinicalml/human_ai_deferral")
        return
    sys.path.append(os.environ["PAPER_CODE"])
    let_it_run_on_a_cpu()
    for module, _ in METHODS.values():
        importlib.import_module(module)
    torch.optim.Adam([torch.zeros(1)])  # its first use takes seconds
    for dataset, (epochs, lr, *_) in SETTINGS.items():
        data = [with_one_answer(*Protocol().split(DATASETS[dataset], seed)) for seed in range(5)]
        totals, n_timed = np.zeros(2), 5 if dataset == "synthetic_noisy" else 1
        for name in METHODS:
            grid = (
                {"variant": ["human_errors", "all_cases"]} if name == "DifferentiableTriage" else {}
            )
            method = getattr(l2d_bench, name)(
                epochs=epochs, lr=lr, weight_decay=0, device="cpu", **grid
            )
            ours, policies = timed(method.fit_splits, [split for split, _ in data])
            runs = [timed(their_accuracy, name, standardised(*d), dataset) for d in data[:n_timed]]
            theirs, result = np.mean(runs, axis=0)
            mine = np.mean([accuracy(policies[k], data[k][1]) for k in range(n_timed)])
            totals += 5 * theirs, ours
            show_ratio(f"  {name}", 5 * theirs, ours, f"accuracy {result:.3f} and {mine:.3f}")
        show_ratio(f"seven methods, {dataset}, 5 seeds", *totals, f"theirs timed on {n_timed}")
