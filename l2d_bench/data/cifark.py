"""CIFAR-K: CIFAR-10 with a simulated human who knows the first K classes and guesses the rest."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from l2d_bench.cases import Cases, Split, partition
from l2d_bench.data import cifar10
from l2d_bench.data.base import Dataset
from l2d_bench.errors import require, require_choice

N_TRAINING = 50_000


@dataclass(kw_only=True)
class CifarK(Dataset):
    """`n` of the training images are split 90/10. The test set is CIFAR-10's own."""

    k: int = 5
    n: int = N_TRAINING

    def files(self) -> list[Path]:
        require_choice("k", self.k, range(11))
        require(self.n in range(10, N_TRAINING + 1), f"dataset.n must be from 10 to {N_TRAINING}")
        return cifar10.ALL.fetch(self.data_dir)

    def feature_source(self) -> str:
        return "raw pixels"

    @cached_property
    def images(self) -> tuple[np.ndarray, np.ndarray]:
        return cifar10.read_batches(self.files())

    def cases(self, seed: int) -> Cases:
        x, y = self.images
        guess = np.random.default_rng([seed, 7]).integers(10, size=len(y))
        right = ((y < self.k) | (guess == y)).astype(int)
        return Cases(x, y, np.ones_like(y), right, cifar10.CLASSES, ids=np.arange(len(y)))

    def split(self, seed: int) -> tuple[Split, Cases]:
        cases = self.cases(seed)
        sample = cases[np.random.default_rng([seed, 8]).permutation(N_TRAINING)[: self.n]]
        train, validation = (sample[rows] for rows in partition(sample, [0.9, 0.1], seed))
        return Split(train, validation, seed), cases[N_TRAINING:]
