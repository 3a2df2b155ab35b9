"""A policy: what decides, and the record by which it is scored, retuned and saved."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.cases import Cases
from l2d_bench.costs import Costs
from l2d_bench.errors import require
from l2d_bench.evaluation.bins import Bins, bins_of, thinned
from l2d_bench.evaluation.guesses import BLIND, UNLIKE
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.evaluation.promise import Figure, Promise, estimate
from l2d_bench.gaps import completeness, is_blind_to_unreviewed
from l2d_bench.names import as_list, distinct
from l2d_bench.policy.budget import check_budget
from l2d_bench.policy.columns import Reader, as_rows
from l2d_bench.policy.decider import Decider, in_blocks
from l2d_bench.policy.judging import judge
from l2d_bench.policy.parts import to_data
from l2d_bench.policy.rule import Evidence, Rule
from l2d_bench.policy.scorers import LinearPair, Scores
from l2d_bench.policy.stakes import Weighted
from l2d_bench.policy.team import TeamEvidence, TeamRule
from l2d_bench.storage import write_archive
from l2d_bench.tables.frames import apart_from_features

UNCHANGED: Any = object()


@dataclass(frozen=True, eq=False, repr=False)
class Policy(Decider):
    """What a method learned, as frozen data. `load_policy` gives one, and a fitted method has
    one as `policy_`.

    Attributes
    ----------
    method, options : str, dict
        What made it, for the record.
    classes_ : array
    chosen_ : dict
        What the fit picked. Each entry is an attribute too, as in `train_errors_`.
    threshold_ : float
        Cases whose `defer_score` is above it are deferred.
    people_ : list of str
        Of a named team, as the log first spelled them.
    """

    options: dict[str, Any]
    chosen_: dict[str, Any]
    costs: Costs
    evidence: Evidence | TeamEvidence | None  # None where only another fit can move the threshold
    promise: Promise | None = None  # what `evaluate` holds it to
    training_bins: list[Bins] = field(default_factory=list)  # how each column was spread
    roles: dict[str, Any] = field(default_factory=dict)  # of its log's columns, if it had a file
    make_promise: Callable[[], Promise | None] | None = None  # until `remembering` calls it

    def decisions(
        self, cases: Cases, reader: Reader | None = None, as_batch: bool = False
    ) -> Decisions:
        """Its decision on each case, beside the truth. See `judging`."""
        reader, blocks, amounts = reader or self.columns.reader(), [], []
        for features in map(reader.read, in_blocks(cases.x)):
            blocks.append(self.scorer(*features))
            amounts += [] if features.amounts is None else [features.amounts]
        cases = replace(cases, amounts=np.concatenate(amounts) if amounts else None)
        return judge(cases, Scores.joined(blocks), self.rule, self.scorer.fuses, as_batch)

    def judged(self, cases: Cases, reader: Reader | None = None) -> Decisions:
        """The `decisions` on a whole log, with estimates for its gaps."""
        reader = reader or self.columns.reader()
        decisions = self.decisions(cases, reader)
        if cases.answered.all():
            return decisions
        from l2d_bench.evaluation.people import fill_gaps

        return replace(decisions, filling=fill_gaps(cases, self.as_table(cases.x, reader)))

    def as_table(self, X: Any, reader: Reader | None = None) -> pd.DataFrame:
        """Its columns of numbers and of categories, read as in training."""
        reader, X = reader or self.columns.reader(), as_rows(X)
        if len(self.columns.shape) > 1:
            return pd.DataFrame(index=range(len(X)))
        if self.columns.columns is None:
            return pd.DataFrame(reader.array(X), columns=self.columns.names)
        kinds = {k: v for k, v in self.columns.kinds().items() if v in ("number", "category")}
        return reader.parser.convert(reader.table(X), kinds)

    def remembering(self, log: Cases) -> "Policy":
        """With what a later check needs to know of the log that it was fitted on. A benchmark
        run needs none of it."""
        promise = self.make_promise() if self.make_promise else None
        promise = promise and replace(promise, completeness=completeness(log))
        if promise and is_blind_to_unreviewed(log):
            promise = replace(promise, cost=Figure(np.nan), deferred=Figure(np.nan))
        sample = log.x if log.x.ndim > 2 else thinned(pd.DataFrame(log.x))
        bins = bins_of(self.as_table(sample if hasattr(log.x, "columns") else np.asarray(sample)))
        return replace(self, promise=promise, make_promise=None, training_bins=list(bins.values()))

    def score(
        self,
        X: Any,
        y: Any,
        human: Any,
        sample_weight: Any = None,
        *,
        time: Any = None,
        review_chance: Any = None,
        who: Any = None,
    ) -> float:
        """1 less the cost of a case: with no costs or fees, the system accuracy.

        It stands for all the cases. Where the policy defers one that nobody answered, the person's
        part is estimated. In a named team, a case can go only to someone who answered it. `time`,
        `review_chance` and `who` are as for `fit`.
        """
        X, who = apart_from_features(as_rows(X), who)
        cases = Cases.from_answers(X, y, human, self.classes_, time, review_chance, who)
        require(
            (cases.labelled & (cases.y < len(self.classes_))).any(),
            f"no label in y is one of the policy's classes, {self.classes_[:20].tolist()}",
        )
        require(cases.answered.any(), f"none of the {len(cases)} cases has a human answer")
        require(
            not is_blind_to_unreviewed(cases),
            f"there can be no score: {BLIND}. If some were, pass review_chance=",
        )
        decided = self.judged(cases)
        cost = decided.case_costs(self.costs).deferring(decided.deferred)
        if sample_weight is not None:
            cost = cost.among(np.asarray(sample_weight))
        if cost.guess is not None and not estimate([decided], [cost]).can_be_shown:
            warnings.warn(f"The score is a guess: the policy {UNLIKE}.", stacklevel=2)
        return 1 - cost.mean

    def retuned(
        self,
        budget: Any = UNCHANGED,
        deferral_cost: Any = UNCHANGED,
        workload: Any = UNCHANGED,
        newcomers: Sequence[Any] = (),
    ) -> "Policy":
        """The same classifier and scores, with the prices for another budget or cost. A named
        team may also get other workloads, or more people."""
        budget = self.rule.budget if budget is UNCHANGED else budget
        fee = self.costs.deferral if deferral_cost is UNCHANGED else deferral_cost
        check_budget(budget)
        costs = replace(self.costs, deferral=fee)
        require(
            self.evidence is not None,
            f"this {self.method} policy must be fitted again for a new budget or cost: its "
            "threshold carries a promise, or it keeps no record of held-out cases",
        )
        options = self.options | {"budget": budget, "deferral_cost": fee}
        options |= {} if workload is UNCHANGED else {"workload": workload}
        rule: Rule
        if isinstance(self.evidence, TeamEvidence) and isinstance(self.rule, TeamRule):
            has_no_budget = budget is None and self.rule.budget is None
            threshold = self.rule.floors[0] if has_no_budget and costs == self.costs else None
            names = distinct([*self.people_, *as_list(newcomers)])
            rule = self.evidence.rule(names, budget, costs, options.get("workload"), threshold)
        else:
            assert isinstance(self.evidence, Evidence)
            require(
                workload is UNCHANGED and not newcomers and not isinstance(fee, Mapping),
                "workloads, newcomers and fees by person need a policy fitted with team=named",
            )
            rule = self.evidence.rule(budget, costs.net_fee, self.scorer.gives_expected_gain)
        return replace(self, rule=rule, costs=costs, options=options, promise=None)

    def save(self, path: str | Path) -> None:
        """Write the policy to one file, for `l2d_bench.load_policy` and `l2d_bench.predict`."""
        content = {
            "method": self.method,
            "options": self.options,
            "classes": self.classes_.tolist(),
            "class_type": self.classes_.dtype.str,
            "chosen": self.chosen_,
            "columns": self.columns.stored(),
            "scorer": to_data(self.scorer),
            "rule": to_data(self.rule),
            "costs": vars(self.costs),
            "evidence": to_data(self.evidence),
            "promise": self.promise and vars(self.promise),
            "training_bins": list(map(asdict, self.training_bins)),
            "roles": self.roles,
        }
        write_archive(Path(path).expanduser(), "policy", content)

    @property
    def n_features_in_(self) -> int:
        return self.columns.shape[0]

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self.columns.columns is None:
            raise AttributeError("feature_names_in_")
        return np.array(self.columns.names, dtype=object)

    @property
    def weights_(self) -> pd.DataFrame:
        """Of a linear pair. Each row is a sum of weight x feature, plus the bias. It defers where
        the row "defer" is above 0. It predicts the class whose row is largest; with two classes,
        the second if its row is above 0."""
        pair = self.scorer.scorer if isinstance(self.scorer, Weighted) else self.scorer
        if not isinstance(pair, LinearPair):
            raise AttributeError("weights_")
        names, weights = self.columns.in_users_units(pair.weights)
        weights[-1, -1] -= self.threshold_
        labels = self.classes_[len(self.classes_) + 1 - len(weights) :]
        rows = [*(f"class {label}" for label in labels), "defer"]
        return pd.DataFrame(weights, rows, [*names, "(bias)"])

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and name[:-1] in vars(self).get("chosen_", {}):
            return self.chosen_[name[:-1]]
        raise AttributeError(f"a policy has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<Policy from {self.method}, deferring above {self.threshold_:.4g}>"
