"""A new dataset: the label is a ring, and the human is reliable on the right-hand side."""

from dataclasses import dataclass

import numpy as np

from l2d_bench import Cases, Dataset


@dataclass(kw_only=True)
class Rings(Dataset):
    n: int = 1000

    fresh_draws = True

    def cases(self, seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(self.n, 2))
        y = np.hypot(*x.T) > 1.2
        return Cases.from_answers(x, y, human=np.where(x[:, 0] > 0, y, rng.random(self.n) < 0.5))
