"""The stacked trainer against a competent plain PyTorch loop, at the same settings."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from l2d_bench import RealizableSurrogate
from l2d_bench.cases import Cases
from l2d_bench.data.cifark import CifarK
from l2d_bench.experiment.protocol import Protocol
from l2d_bench.splits import Split
from l2d_bench.training.models import MODELS
from l2d_bench.wording import counted
from scripts.bench.common import DATA_DIR, DATASETS, accuracy, show_ratio, standardised, timed


def tensors(cases: Cases) -> tuple[Tensor, Tensor, Tensor]:
    return torch.tensor(cases.x), torch.tensor(cases.y), torch.tensor(cases.share_right).float()


def rs_loss(g: Tensor, y: Tensor, right: Tensor, alpha: float) -> Tensor:
    p = g.softmax(dim=1)
    team = -torch.log(p.gather(1, y[:, None])[:, 0] + right * p[:, -1] + 1e-12).mean()
    return alpha * team + (1 - alpha) * nn.functional.cross_entropy(g[:, :-1], y)


@torch.no_grad()
def decisions(model: nn.Module, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    g = model.eval()(x)
    top, labels = g[:, :-1].max(dim=1)
    return g[:, -1] - top, (labels == y).float()


def plain_loop(parts: tuple[Cases, ...], method: Any) -> float:
    """One model at a time, on tensors in memory, with an exact threshold search each epoch."""
    (x, y, right), (x_val, y_val, right_val), (x_test, y_test, right_test) = map(tensors, parts)
    n_batches = method.settings.n_batches(len(x))
    best: tuple[float, Any, float] = (-1.0, None, 0.0)
    for point in method.settings.grid({"alpha": method.alpha}, x.shape[1], n_batches):
        model = MODELS[method.model](x.shape[1], len(parts[0].classes) + 1)
        optimizer = torch.optim.Adam(
            model.parameters(), point["lr"], weight_decay=point["weight_decay"]
        )
        for _ in range(method.settings.n_epochs(n_batches)):
            model.train()
            for rows in torch.randperm(len(x)).chunk(n_batches) if n_batches > 1 else [slice(None)]:
                optimizer.zero_grad()
                rs_loss(model(x[rows]), y[rows], right[rows], point["alpha"]).backward()
                optimizer.step()
            scores, correct = decisions(model, x_val, y_val)
            ranked, order = scores.sort(descending=True)
            gain, cut = (right_val - correct)[order].cumsum(0).max(dim=0)
            if (merit := float(correct.sum() + gain)) >= best[0]:
                best = merit, copy.deepcopy(model.state_dict()), float(ranked[cut])
    model.load_state_dict(best[1])
    scores, correct = decisions(model, x_test, y_test)
    return float(torch.where(scores >= best[2], right_test, correct).mean())


def compare(name: str, method: Any, plain_seeds: int, seeds: int = 5) -> None:
    data = [Protocol().split(DATASETS[name], seed) for seed in range(seeds)]
    ours, policies = timed(method.fit_splits, [split for split, _ in data])
    plain, theirs = timed(
        lambda: [plain_loop(standardised(*d), method) for d in data[:plain_seeds]]
    )
    mine = [
        accuracy(policy, test)
        for policy, (_, test) in zip(policies, data[:plain_seeds], strict=False)
    ]
    remark = f"accuracy {np.mean(theirs):.3f} and {np.mean(mine):.3f}"
    remark += f"; plain loop timed on {plain_seeds} and scaled" * (plain_seeds < seeds)
    show_ratio(
        f"rs, {method.model}, {name}, {counted(seeds, 'seed')}",
        plain * seeds / plain_seeds,
        ours,
        remark,
    )


def cnn_epoch() -> None:
    split, _ = Protocol().split(CifarK(data_dir=DATA_DIR, n=20_000), 0)
    x, y, right = tensors(split.train)
    model = nn.Sequential(
        *(nn.Conv2d(3, 50, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(50, 50, 5), nn.ReLU()),
        *(nn.MaxPool2d(2), nn.Flatten(), nn.Linear(1250, 100), nn.ReLU(), nn.Linear(100, 20)),
        *(nn.ReLU(), nn.Linear(20, 11)),
    )
    loader = DataLoader(TensorDataset((x - 120.0) / 64, y, right), batch_size=512, shuffle=True)
    optimizer = torch.optim.Adam(model.parameters())

    def epoch() -> None:
        for images, labels, human_right in loader:
            optimizer.zero_grad()
            rs_loss(model(images), labels, human_right, 0.5).backward()
            optimizer.step()

    method = RealizableSurrogate(model="cnn", alpha=0.5, weight_decay=0, epochs=1, batch_size=512)
    ours = timed(method.fit_splits, [Split(split.train, split.validation[:10], 0)])[0]
    show_ratio(
        "a CIFAR-K epoch of 18,000 images", timed(epoch)[0], ours, "against a DataLoader loop"
    )


def matrix_rate() -> float:
    """GFLOP/s on a large product: what this machine's arithmetic can do at best."""
    a = torch.randn(2000, 2000)
    return 2 * 2000**3 / 1e9 / min(timed(torch.mm, a, a)[0] for _ in range(5))


def main() -> None:
    rs = RealizableSurrogate(device="cpu")
    split, test = Protocol().split(DATASETS["synthetic"], 0)
    plain_loop(standardised(split, test), replace(rs, epochs=1))  # loads torch.optim
    replace(rs, epochs=1).fit_splits([split])
    compare("synthetic", rs, plain_seeds=5)
    compare("compas", rs, plain_seeds=5)
    compare("synthetic", rs, plain_seeds=1, seeds=1)
    compare("hatespeech", rs, plain_seeds=1)
    mlp = replace(rs, model="mlp", weight_decay=0.0)
    compare("compas", replace(mlp, epochs=50), plain_seeds=5)
    compare("hatespeech", replace(mlp, epochs=3), plain_seeds=2, seeds=2)
    cnn_epoch()
    print(f"matrix multiplication: {matrix_rate():.0f} GFLOP/s")
