"""The scorer of a network that has a logit for each person."""

from dataclasses import dataclass

import numpy as np

from l2d_bench.policy.formulas import FORMULAS, Outputs
from l2d_bench.policy.networks import Network
from l2d_bench.policy.panel import Panel
from l2d_bench.policy.people import row_of
from l2d_bench.policy.scorers import NetworkScorer, Scorer, Scores

OUTPUTS = 2**20  # at a time


@dataclass(frozen=True, eq=False)
class TeamNetwork(Scorer):
    """The last outputs are people's. Anyone whose own was not trained gets the others' mean."""

    formula: str
    rejector: Network
    is_trained: np.ndarray  # of each person's logit

    def outputs(self, x: np.ndarray, existing: np.ndarray | None) -> Outputs:
        """Its `defer` has a row for each person, and then one for the average person."""
        classes, people = np.split(self.rejector(x), [-len(self.is_trained)])
        if existing is not None:
            classes = FORMULAS[self.formula].class_logits(Outputs(existing.T, None))
        mean = people[self.is_trained].mean(axis=0)
        return Outputs(classes, np.vstack([np.where(self.is_trained[:, None], people, mean), mean]))

    def score(self, x: np.ndarray, existing: np.ndarray | None) -> Scores:
        alone = NetworkScorer(self.formula, self.rejector)
        blocks, step = [], max(1, OUTPUTS // len(self.is_trained))
        for rows in (slice(start, start + step) for start in range(0, max(1, len(x)), step)):
            g = self.outputs(x[rows], None if existing is None else existing[rows])
            blocks.append(alone.read(Outputs(g.classes, g.defer[-1])))
        return Scores.joined(blocks)._replace(panels=(LogitPanel(x, existing, self),))


@dataclass(frozen=True, eq=False)
class LogitPanel(Panel):
    existing: np.ndarray | None
    scorer: TeamNetwork

    def gains(self, case: np.ndarray, person: np.ndarray) -> np.ndarray:
        rows, own = np.unique(case, return_inverse=True)
        g = self.scorer.outputs(
            self.x[rows], None if self.existing is None else self.existing[rows]
        )
        return FORMULAS[self.scorer.formula].gain(g)[row_of(g.defer, person), own]
