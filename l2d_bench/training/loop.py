"""The one training loop. It trains every problem at every grid point, and keeps each problem's
best member at its best epoch. It knows nothing of deferral."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from l2d_bench.errors import DivergedError, require
from l2d_bench.training import checkpoints
from l2d_bench.training.adam import Adam
from l2d_bench.training.batches import Arrays, Batch, Batches
from l2d_bench.training.models import build
from l2d_bench.training.settings import Grid, Settings
from l2d_bench.training.stack import Stack, StackOfOne, is_stackable

# Numbers in a stack's batch or widest layer. Past the processor's cache, more is no faster.
STACK_CAPACITY = {"cpu": 2**21, "other": 2**27}
CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Problem:
    train: Arrays
    validation: Arrays
    seed: int


@dataclass(frozen=True)
class Objective:
    """`loss` gives each case's loss, shaped (problems, grid, cases); its batch also holds the
    `searched` values. `merit` rates members on the validation cases, shaped (problems, grid)."""

    name: str
    n_outputs: int
    loss: Callable[[Tensor, Batch], Tensor]
    merit: Callable[[Tensor, Batch], Any]
    searched: dict[str, Grid] = field(default_factory=dict)


@dataclass
class Trained:
    weights: Arrays = field(default_factory=dict)
    chosen: dict[str, float] = field(default_factory=dict)  # the grid point and the epoch
    rank: tuple[float, int, int] = (-math.inf, 0, 0)  # merit; then the later epoch and grid point


def train(problems: Sequence[Problem], objective: Objective, settings: Settings) -> list[Trained]:
    settings.check()
    best = [Trained() for _ in problems]
    device = settings.torch_device()
    for numbers, points in plan_stacks(problems, objective, settings):
        with torch.enable_grad(), torch.random.fork_rng([device] if device.type == "cuda" else []):
            winners = train_stack([problems[n] for n in numbers], points, objective, settings)
        for number, winner in zip(numbers, winners, strict=True):
            best[number] = max(best[number], winner, key=lambda trained: trained.rank)
    return best


def plan_stacks(
    problems: Sequence[Problem], objective: Objective, settings: Settings
) -> Iterator[tuple[list[int], list[tuple[int, dict]]]]:
    """Problems share a stack if they take the same steps on inputs of the same shape."""
    alike: dict[tuple[int, tuple[int, ...]], list[int]] = {}
    for number, problem in enumerate(problems):
        x = problem.train["x"]
        alike.setdefault((settings.n_batches(len(x)), x.shape[1:]), []).append(number)
    for (n_batches, shape), numbers in alike.items():
        points = list(enumerate(settings.grid(objective.searched, shape[0], n_batches)))
        module = build(settings.model, shape, objective.n_outputs, seed=0)
        members = most_problems = 1
        if is_stackable(module):
            width = max(getattr(layer, "out_features", 0) for layer in module.children())
            n_cases = len(problems[numbers[0]].train["x"]) / n_batches
            capacity = STACK_CAPACITY["cpu" if settings.torch_device().type == "cpu" else "other"]
            members = max(1, int(capacity / (width * n_cases)))
            most_problems = int(capacity / (shape[0] * n_cases))
        per_stack = max(1, min(most_problems, members // len(points)))
        for start in range(0, len(numbers), per_stack):
            for first in range(0, len(points), members):
                yield numbers[start : start + per_stack], points[first : first + members]


def train_stack(
    problems: list[Problem],
    points: list[tuple[int, dict]],
    objective: Objective,
    settings: Settings,
) -> list[Trained]:
    device, x = settings.torch_device(), problems[0].train["x"]
    modules = [build(settings.model, x.shape[1:], objective.n_outputs, p.seed) for p in problems]
    alone = not is_stackable(modules[0])
    stack = StackOfOne(modules[0], device) if alone else Stack(modules, len(points), device)
    grid = {
        name: torch.tensor([[point[name]] for _, point in points], device=device).float()
        for name in points[0][1]
    }
    adam = make_adam(stack, grid, settings)
    batches = Batches([problem.train for problem in problems], device)
    n_batches = settings.n_batches(len(x))
    n_epochs = settings.n_epochs(n_batches)
    whole = [(batches.whole(), batches.sizes)] if n_batches == 1 else None
    selection = Selection(problems, points, objective, device)

    checkpoint, first_epoch, saved_at = None, 1, time.monotonic()
    if alone and settings.checkpoint_dir:
        recipe = [objective.name, points, problems[0].seed, repr(modules[0]), n_epochs, n_batches]
        checkpoint = checkpoints.path_for(
            Path(settings.checkpoint_dir),
            [*recipe, settings.optimizer, settings.schedule],
            [*problems[0].train.values(), *problems[0].validation.values()],
        )
        first_epoch += checkpoints.restore(checkpoint, stack.state, adam, selection.best[0])

    generators = [np.random.default_rng([problem.seed, 1]) for problem in problems]
    for epoch in tqdm(
        range(first_epoch, n_epochs + 1), objective.name, delay=5, leave=False, disable=None
    ):
        if alone:  # streams that depend on the epoch alone make a resumed run the same run
            generators = [np.random.default_rng([problems[0].seed, epoch])]
            torch.manual_seed(generators[0].integers(2**62))
        for batch, sizes in whole or batches.shuffled(generators, n_batches):
            outputs = stack(batch["x"], list(zip(generators, sizes, strict=True)))
            require(
                outputs.shape[2] == objective.n_outputs,
                f"the model has {outputs.shape[2]} outputs, and {objective.n_outputs} are needed",
            )
            loss = (objective.loss(outputs, batch | grid) * batch["weight"]).sum()
            cosine = (1 + math.cos(math.pi * adam.steps / (n_epochs * n_batches))) / 2
            adam.step(loss, cosine if settings.schedule == "cosine" else 1.0)
        selection.consider(stack, epoch, at_once=alone or epoch == n_epochs)
        if checkpoint and (epoch == n_epochs or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
            checkpoints.save(checkpoint, epoch, stack.state, adam, selection.best[0])
            saved_at = time.monotonic()
    return selection.best


def make_adam(stack: Stack | StackOfOne, grid: Batch, settings: Settings) -> Adam:
    def per_member(name: str, parameter: Tensor) -> Tensor:
        trailing = [1] * (parameter.ndim - 2)
        return grid[name].view(-1, *trailing) if isinstance(stack, Stack) else grid[name].view(())

    decayed = [is_weight and bool(grid["weight_decay"].any()) for is_weight in stack.is_weight]
    return Adam(
        stack.parameters,
        lrs=[per_member("lr", parameter) for parameter in stack.parameters],
        decays=[
            per_member("weight_decay", parameter) if decays else None
            for parameter, decays in zip(stack.parameters, decayed, strict=True)
        ],
        decoupled=settings.optimizer == "adamw",
    )


class Selection:
    """Rates every epoch on validation data. Small epochs wait, and are rated many at a time."""

    def __init__(
        self,
        problems: list[Problem],
        points: list[tuple[int, dict]],
        objective: Objective,
        device: torch.device,
    ) -> None:
        self.points, self.objective = points, objective
        self.validation = Batches([problem.validation for problem in problems], device).whole()
        self.best = [Trained() for _ in problems]
        self.waiting: list[tuple[int, Tensor, dict[str, Tensor]]] = []

    @torch.no_grad()
    def consider(self, stack: Stack | StackOfOne, epoch: int, at_once: bool) -> None:
        outputs = stack(self.validation["x"])
        self.waiting.append((epoch, outputs, stack.snapshot()))
        size = outputs.numel() + sum(parameter.numel() for parameter in stack.parameters)
        if at_once or size * len(self.waiting) > STACK_CAPACITY["cpu"] / 4:
            self.rate()

    def rate(self) -> None:
        epochs, outputs, snapshots = zip(*self.waiting, strict=True)
        self.waiting = []
        finite = outputs[-1].isfinite().transpose(0, 1).flatten(1).all(dim=1).tolist()
        if not all(finite):
            raise DivergedError(
                f"{self.objective.name} diverged by epoch {epochs[-1]} with "
                f"{self.points[finite.index(False)][1]}; try a lower learning rate"
            )
        merits = self.objective.merit(torch.cat(outputs, dim=1), self.validation)
        for problem, row in enumerate(torch.as_tensor(merits).double().cpu().numpy().round(7)):
            last_best = len(row) - 1 - int(row[::-1].argmax())
            turn, member = divmod(last_best, len(self.points))
            rank = (float(row[last_best]), epochs[turn], self.points[member][0])
            if rank > self.best[problem].rank:
                self.best[problem] = Trained(
                    {
                        k: v[problem, member].cpu().numpy().copy()
                        for k, v in snapshots[turn].items()
                    },
                    {**self.points[member][1], "epoch": epochs[turn]},
                    rank,
                )


def restored(model: Any, shape: tuple[int, ...], n_outputs: int, weights: Arrays) -> nn.Module:
    module = build(model, shape, n_outputs, seed=0)
    module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return module.eval()


@torch.no_grad()
def infer(settings: Settings, n_outputs: int, weights: Arrays, x: np.ndarray) -> Tensor:
    """A trained network's outputs, shaped (outputs, cases).

    Rows of features go through in double precision. Rounded to single, a case's score is then the
    same in any batch and on any machine, so equal cases always tie.
    """
    module = restored(settings.model, x.shape[1:], n_outputs, weights)
    exact = is_stackable(module)
    dtype = torch.float64 if exact else torch.float32
    device = torch.device("cpu") if exact else settings.torch_device()
    module.to(device, dtype)
    batches = torch.from_numpy(x).split(4096 if exact else 256)
    return torch.cat([module(batch.to(device, dtype)).cpu() for batch in batches]).T.double()
