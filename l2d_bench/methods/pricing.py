"""Setting the price of a review on what a method learned, from the cases that it held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from l2d_bench.cases import Cases
from l2d_bench.costs import Costs
from l2d_bench.errors import InfeasibleError, require
from l2d_bench.methods.budgeting import Scored, budget_samples, sample
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.named import asking_the_best, gain_table
from l2d_bench.names import distinct
from l2d_bench.policy.rule import Evidence, Rule
from l2d_bench.policy.team import TeamEvidence
from l2d_bench.splits import Split

# From cases and the model's labels: what deferring each saves, and where that is known.
Savings = Callable[[Cases, np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Pricing:
    learned: Learned
    split: Split
    waiting: list[Cases]  # those with no usable label
    budget: float | None
    costs: Costs
    is_linear: bool
    own_threshold: float | None  # the method's, unless a budget or a fee has a say

    def samples(self) -> list[Scored]:
        return budget_samples(self.learned, self.split, self.waiting, self.is_linear)

    def for_pool(self, savings_of: Savings) -> tuple[Rule, Evidence | None]:
        if self.learned.final:
            return self.final_rule(), None
        cases, scores = self.learned.held_out(self.split.validation)
        savings, answered = savings_of(cases, scores.label)
        gain, weights = scores.gain.astype(np.float32), cases.weights.astype(np.float32)
        samples = list(map(sample, self.samples()))
        evidence = Evidence(gain, weights * savings, weights * answered, samples)
        if self.own_threshold is not None:
            return Rule.for_one(self.own_threshold), evidence
        gives_gain = self.learned.scorer.gives_expected_gain
        if not gives_gain:
            require_answers(evidence.answered, "validation")
        return evidence.rule(self.budget, self.costs.net_fee, gives_gain), evidence

    def final_rule(self) -> Rule:
        threshold, budget = self.learned.threshold, self.budget
        assert threshold is not None
        if budget is not None and any(
            threshold < sample(own).lowest_price(budget) for own in self.samples()
        ):
            summary = self.learned.chosen.get("summary", "")
            raise InfeasibleError(f"its promise and budget={budget} cannot both be met. {summary}")
        return Rule.for_one(threshold, budget)

    def for_team(self, workload: Any, newcomers: Sequence[Any]) -> tuple[Rule, TeamEvidence]:
        people, tested = self.split.train.answers.people, None
        tables = [gain_table(own, len(people)) for own in self.samples()]
        if not self.learned.scorer.gives_expected_gain:
            tested = asking_the_best(*self.learned.held_out(self.split.validation), self.costs)
        evidence, names = TeamEvidence(tables, tested), distinct([*people, *newcomers])
        return evidence.rule(names, self.budget, self.costs, workload, self.own_threshold), evidence


def require_answers(answered: np.ndarray, part: str) -> None:
    require(
        answered.any(), f"too few human answers: none of the {len(answered)} {part} cases has one"
    )
