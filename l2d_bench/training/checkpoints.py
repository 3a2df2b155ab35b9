"""Saving and resuming the training of one network."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from l2d_bench.errors import InputError
from l2d_bench.storage import digest, read_archive, write_archive
from l2d_bench.training.adam import Adam
from l2d_bench.training.selection import Best

log = logging.getLogger(__name__)


def path_for(folder: Path, recipe: list[Any], data: list[np.ndarray]) -> Path:
    return folder / f"{digest([recipe, [digest(values) for values in data]])}.npz"


def save(path: Path, epoch: int, state: dict[str, Tensor], adam: Adam, best: Best) -> None:
    tensors = [tensor.cpu().numpy() for tensor in (*state.values(), *adam.means, *adam.squares)]
    content = {"epoch": epoch, "steps": adam.steps, "tensors": tensors, "best": vars(best)}
    write_archive(path, "checkpoint", content)


def restore(path: Path, state: dict[str, Tensor], adam: Adam, best: Best) -> int:
    """Load a checkpoint in place, if there is one. Returns the number of epochs that it covers."""
    if not path.exists():
        return 0
    try:
        content = read_archive(path, "checkpoint")
    except InputError:
        log.warning("%s is damaged; training from the start", path)
        return 0
    tensors = *state.values(), *adam.means, *adam.squares
    for tensor, values in zip(tensors, content["tensors"], strict=True):
        tensor.copy_(torch.from_numpy(values))
    adam.steps = content["steps"]
    stored = content["best"]
    best.weights = stored["weights"]
    best.chosen = stored["chosen"]
    best.rank = tuple(stored["rank"])
    return content["epoch"]
