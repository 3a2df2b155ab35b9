"""The one training loop. It trains every task at every grid point, and keeps each task's
best member at its best epoch. It knows nothing of deferral."""

import math
import time
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm

from l2d_bench.devices import choose_device, choose_precision
from l2d_bench.errors import require
from l2d_bench.randomness import stream
from l2d_bench.training import checkpoints
from l2d_bench.training.adam import Adam
from l2d_bench.training.batches import Batch, Batches
from l2d_bench.training.export import as_network
from l2d_bench.training.models import build
from l2d_bench.training.selection import Best, Selection
from l2d_bench.training.settings import Settings
from l2d_bench.training.stack import Stack, StackOfOne, is_stackable
from l2d_bench.training.tasks import Objective, Task, Trained

# Numbers in a stack's batch or widest layer. Past the processor's cache, more is no faster.
STACK_CAPACITY = {"cpu": 2**21, "other": 2**27}
CHECKPOINT_SECONDS = 30


def train(tasks: Sequence[Task], objective: Objective, settings: Settings) -> list[Trained]:
    def exported(task: Task, best: Best) -> Trained:
        shape = task.train["x"].shape[1:]
        network = as_network(settings, shape, objective.n_outputs, best.weights)
        return Trained(network, best.chosen, merit=best.rank[0])

    return list(map(exported, tasks, best_members(tasks, objective, settings)))


def best_members(tasks: Sequence[Task], objective: Objective, settings: Settings) -> list[Best]:
    best = [Best() for _ in tasks]
    device = choose_device(settings.device)
    for plan in plan_stacks(tasks, objective, settings):
        with torch.enable_grad(), torch.random.fork_rng([device] if device.type == "cuda" else []):
            winners = train_stack([tasks[n] for n in plan.tasks], plan, objective, settings)
        for number, winner in zip(plan.tasks, winners, strict=True):
            best[number] = max(best[number], winner, key=lambda one: one.rank)
    return best


class Plan(NamedTuple):
    """One stack."""

    tasks: list[int]
    points: list[tuple[int, dict]]  # numbered grid points
    n_batches: int


def plan_stacks(tasks: Sequence[Task], objective: Objective, settings: Settings) -> Iterator[Plan]:
    """Tasks share a stack if they take the same steps on inputs of the same shape. A family
    always does, unless its model has to train alone."""
    families: dict[Hashable, list[int]] = {}
    for number, task in enumerate(tasks):
        families.setdefault(number if task.family is None else (task.family,), []).append(number)
    alike: dict[tuple[int, tuple[int, ...]], list[list[int]]] = {}
    for family in families.values():
        x = min((tasks[number].train["x"] for number in family), key=len)
        alike.setdefault((settings.n_batches(len(x)), x.shape[1:]), []).append(family)

    capacity = STACK_CAPACITY["cpu" if choose_device(settings.device).type == "cpu" else "other"]
    for (n_batches, shape), groups in alike.items():
        points = list(enumerate(settings.grid(objective.searched, shape[0], n_batches)))
        module = build(settings.model, shape, objective.n_outputs, seed=0)
        if is_stackable(module):
            width = max(getattr(layer, "out_features", 0) for layer in module.children())
            n_cases = sum(len(tasks[number].train["x"]) for number in groups[0]) / n_batches
            n_points = max(1, int(capacity / (width * n_cases)))
            n_groups = max(1, min(int(capacity / (shape[0] * n_cases)), n_points // len(points)))
        else:
            groups, n_points, n_groups = [[number] for own in groups for number in own], 1, 1
        for start in range(0, len(groups), n_groups):
            numbers = [number for own in groups[start : start + n_groups] for number in own]
            for first in range(0, len(points), n_points):
                yield Plan(numbers, points[first : first + n_points], n_batches)


def train_stack(
    tasks: list[Task], plan: Plan, objective: Objective, settings: Settings
) -> list[Best]:
    points, n_batches = plan.points, plan.n_batches
    device, x = choose_device(settings.device), tasks[0].train["x"]
    modules = [build(settings.model, x.shape[1:], objective.n_outputs, t.seed) for t in tasks]
    alone = not is_stackable(modules[0])
    is_unasked = settings.precision == "auto" and settings.model != "cnn"
    precision = "float32" if is_unasked else choose_precision(settings.precision, settings.device)
    stack = (
        StackOfOne(modules[0], device, precision) if alone else Stack(modules, len(points), device)
    )
    grid = {
        name: torch.tensor([[point[name]] for _, point in points], device=device).float()
        for name in points[0][1]
    }
    adam = make_adam(stack, grid, settings)
    batches = Batches([task.train for task in tasks], device)
    n_epochs = settings.n_epochs(n_batches)
    whole = [(batches.whole(), batches.sizes)] if n_batches == 1 else None
    selection = Selection(tasks, points, objective, device)

    checkpoint, first_epoch, saved_at = None, 1, time.monotonic()
    if alone and settings.checkpoint_dir:
        recipe = [objective.name, points, tasks[0].seed, repr(modules[0]), n_epochs, n_batches]
        checkpoint = checkpoints.path_for(
            Path(settings.checkpoint_dir),
            [*recipe, settings.optimizer, settings.schedule, precision],
            [*tasks[0].train.values(), *tasks[0].validation.values()],
        )
        first_epoch += checkpoints.restore(checkpoint, stack.state, adam, selection.best[0])

    generators = [stream(task.seed, "batches") for task in tasks]
    for epoch in tqdm(
        range(first_epoch, n_epochs + 1), objective.name, delay=5, leave=False, disable=None
    ):
        if alone:  # streams that depend on the epoch alone make a resumed run the same run
            generators = [stream(tasks[0].seed, f"epoch {epoch}")]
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
        if (n_epochs - epoch) % settings.epochs_a_rating(n_epochs) == 0:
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
