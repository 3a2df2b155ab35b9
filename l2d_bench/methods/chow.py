"""Chow's rule (1970), with the person's average error as the cost of deferring."""

from dataclasses import dataclass

from l2d_bench.methods.frozen import FrozenClassifier
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.unequal_costs import ByExpectation, usual_accuracy
from l2d_bench.policy.frozen import ChowsRule
from l2d_bench.splits import Split


@dataclass(kw_only=True, eq=False)
class Chow(FrozenClassifier):
    """Defers where the classifier's expected cost is above the person's average. It tunes no
    threshold. Its classifier is cross-fitted already, so `cross_fit` changes nothing."""

    honours_costs = ByExpectation

    def learn_cross_fitted(self, splits: list[Split]) -> list[Learned]:
        return self.learn_together(splits)

    def learn_on_top(self, splits: list[Split]) -> list[Learned]:
        learned = []
        for split in splits:
            cases = split.whole
            right = usual_accuracy(cases, self.tariff)
            scorer = ChowsRule(right)
            scores = scorer(cases.x, cases.existing)
            learned.append(
                Learned(
                    scorer, {"human_right": right.squeeze().tolist()}, out_of_fold=(cases, scores)
                )
            )
        return learned
