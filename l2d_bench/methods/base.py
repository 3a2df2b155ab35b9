"""What every method shares: its options, and the steps from a split to a policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from l2d_bench.cases import MAX_CLASSES, Cases
from l2d_bench.costs import Costs
from l2d_bench.errors import NotApplicableError, require, require_choice
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.features import text as text_encoder
from l2d_bench.methods import plug_ins  # noqa: F401  # its scorers load once a plug-in has
from l2d_bench.methods.estimator import Estimator
from l2d_bench.methods.importance import with_fair_outcomes, with_recency
from l2d_bench.methods.learned import Learned, averaged
from l2d_bench.methods.named import usual_fee, with_one_team
from l2d_bench.methods.pricing import Pricing
from l2d_bench.methods.promising import promise_of
from l2d_bench.names import as_list
from l2d_bench.policy.budget import check_budget
from l2d_bench.policy.columns import Columns, Embed
from l2d_bench.policy.policy import Policy
from l2d_bench.policy.team import check_workload
from l2d_bench.splits import Split, cross_folds

MIN_CASES = 5
THIS_MACHINES = ("device", "checkpoint_dir", "export")  # options that a policy does not record
Tested = tuple[Decisions, dict[str, Any]]


class Prepared(NamedTuple):
    columns: Columns
    split: Split  # the cases with a usable label, as features
    waiting: list[Cases]  # the others
    chosen: dict[str, Any]


@dataclass(kw_only=True, eq=False)
class Method(Estimator):
    """A way to learn who should decide. A subclass adds its options, and writes `learn`.

    Parameters
    ----------
    budget : float, optional
        The largest share of cases that people can take.
    deferral_cost : float or dict
        The cost of one review, in the units of `costs`. It may map names to their own fees;
        anyone left out is free.
    team : {"pool", "named"}
        Whether people are interchangeable, or each case goes to one of them by name.
    fuse : bool
        Weigh an answer with the model's view, rather than let it stand.
    workload : "equal" or dict, optional
        The largest share of all the cases that each person should get. "equal" divides the
        budget; anyone left out of a dict has no limit.
    newcomers : list of str
        People of a named team who are not in the log. Each counts as the average person.
    costs : dict, optional
        Maps a true class to the cost of getting it wrong, or to {decision: cost}. A cost is a
        number or the name of a column. Any mistake that is left out costs 1.
    half_life : float, optional
        Where cases have a time: the days after which one counts half. By default it is chosen on
        the most recent cases; infinity weighs all alike.
    ignore : list of str
        Columns that are not features, such as one that only `costs` needs.
    text : list of str
        Columns of free text, which Sentence-BERT embeds.
    probabilities : list or dict, optional
        Columns that hold an existing classifier's probabilities, as {class: column} or as names
        that end in their class. That classifier is kept; only who should decide is learned.
    cross_fit : bool
        Fit five models, each on four fifths of all the cases, and average them, as `auto` does.
        The threshold is then set on their out-of-fold scores.
    validation_fraction : float
        The share of the cases that `fit` holds out.
    random_state : int, optional
    """

    budget: float | None = None
    deferral_cost: Any = 0.0
    team: str = "pool"
    fuse: bool = False
    workload: Any = None
    newcomers: Sequence[Any] = ()
    costs: Mapping[Any, Any] | None = None
    half_life: float | None = None
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    probabilities: Any = None
    cross_fit: bool = False

    needs_human: ClassVar[bool] = True
    takes_images: ClassVar[bool] = False
    takes_team: ClassVar[bool] = False
    can_fuse: ClassVar[bool] = False
    has_trainer: ClassVar[bool] = False
    honours_costs: ClassVar[Any] = None  # a class of `unequal_costs`, if it can
    why_no_cross_fit: ClassVar[str] = ""

    def learn(self, split: Split) -> Learned:
        """From labelled cases whose features are standardised numbers."""
        raise NotImplementedError

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        """For a method that gains from training many seeds at once."""
        return [self.learn(split) for split in splits]

    def learn_cross_fitted(self, splits: list[Split]) -> list[Learned]:
        folds = [cross_folds(split.whole, split.seed) for split in splits]
        learned = iter(self.learn_together([fold for own in folds for fold in own]))
        return [averaged([next(learned) for _ in own], own) for own in folds]

    def fit_splits(
        self, splits: Sequence[Split], embed: Embed = text_encoder.embed
    ) -> list[Policy]:
        """One policy for each split, all trained together."""
        if isinstance(self.deferral_cost, Mapping) and not self.is_named:
            pools = (replace(self, deferral_cost=usual_fee(self.tariff, s)) for s in splits)
            return [pool.fit_splits([s], embed)[0] for pool, s in zip(pools, splits, strict=True)]
        prepared = [self.prepare(split, embed) for split in splits]
        learned = self.learn_with_costs([own.split for own in prepared])
        return list(map(self.policy, learned, prepared))

    def prepare(self, split: Split, embed: Embed) -> Prepared:
        split = with_fair_outcomes(split)
        known = split.labelled()
        self.check_split(known)
        known = with_one_team(known) if self.is_named else known
        train = known.train
        columns, features = Columns.learn(
            train.x,
            train.classes,
            self.text,
            self.probabilities,
            embed,
            outcomes=[train.y, np.where(train.answered, train.share_right > 0.5, -1)],
            amounts=self.tariff.columns,
            ignore=self.ignore,
        )
        train = replace(train, **features._asdict())
        known = replace(known, train=train, validation=read(known.validation, columns, embed))
        found = {}
        if train.times is not None:
            known, found["half_life"] = with_recency(known, self.half_life)
        parts = [part[~part.labelled] for part in (split.train, split.validation)]
        waiting = [read(part, columns, embed) for part in parts if len(part)]
        return Prepared(columns, known, waiting, found)

    def learn_with_costs(self, splits: list[Split]) -> list[Learned]:
        learn = self.learn_cross_fitted if self.cross_fit else self.learn_together
        if not self.costs:
            return learn(splits)
        if self.honours_costs is None:
            raise NotApplicableError("it counts all errors alike, and cannot honour costs=")
        way = self.honours_costs(self.tariff.matrix(splits[0].train.classes))
        return list(map(way.after, learn(list(map(way.before, splits))), splits))

    def test(self, policy: Policy, split: Split, cases: Cases, embed: Embed) -> Tested:
        """How the benchmark tests it: the decisions, and what to record as chosen."""
        return policy.decisions(cases, policy.columns.reader(embed), as_batch=True), policy.chosen_

    @property
    def tariff(self) -> Costs:
        return Costs(self.deferral_cost, by_class=self.costs)

    @property
    def has_terms(self) -> bool:
        """Whether a budget or a fee has a say in the threshold."""
        return self.budget is not None or self.tariff.has_fees

    @property
    def is_named(self) -> bool:
        return self.team == "named"

    @property
    def is_linear(self) -> bool:
        return False

    def columns_with_roles(self) -> list[Any]:
        given = (
            self.probabilities.values()
            if isinstance(self.probabilities, dict)
            else self.probabilities
        )
        return [name for names in (self.text, self.ignore, given) for name in as_list(names)]

    def check_split(self, split: Split) -> None:
        require(
            "splits" not in signature(self.learn).parameters,
            f"{type(self).__name__}.learn must take one split and return Learned(scorer): "
            "CHANGELOG.md has the upgrade step, and docs/extending.md an example",
        )
        check_budget(self.budget)
        self.tariff  # noqa: B018  # making it checks the costs
        self.check_team()
        if self.cross_fit and self.why_no_cross_fit:
            raise NotApplicableError(f"it cannot be cross-fitted: {self.why_no_cross_fit}")
        train, n_cases = split.train, len(split.train) + len(split.validation)
        require(
            n_cases >= MIN_CASES and len(train) and len(split.validation),
            f"too few cases with a label: {len(train)} to train on and {len(split.validation)} to "
            f"validate on; the least is {MIN_CASES} in all, and one of each",
        )
        require(len(train.classes) > 1, "y has a single class; at least two are needed")
        require(
            len(train.classes) <= MAX_CLASSES,
            f"y has {len(train.classes)} distinct values; the limit is {MAX_CLASSES} classes",
        )
        if train.x.ndim > 2 and not self.takes_images:
            raise NotApplicableError("it needs rows of features, and these cases are images")
        if self.needs_human and not (train.answered.any() or split.validation.answered.any()):
            raise NotApplicableError("it learns from human answers, and these cases have none")

    def check_team(self) -> None:
        require_choice("team", self.team, ("pool", "named"))
        require_choice("fuse", self.fuse, (True, False))
        check_workload(self.workload)
        require(
            self.is_named or not (as_list(self.newcomers) or isinstance(self.workload, Mapping)),
            "newcomers, and workloads by name, need team=named",
        )
        if self.is_named and not self.takes_team:
            raise NotApplicableError(
                "it takes a pool, not a named team; auto, ce, ova, moe, twostage and deccaf do"
            )
        if self.fuse and not self.can_fuse:
            raise NotApplicableError(
                "it lets an answer stand, and cannot fuse; auto and kerrigan can"
            )

    def policy(self, learned: Learned, prepared: Prepared) -> Policy:
        split, waiting = prepared.split, prepared.waiting
        threshold = None if self.has_terms else learned.threshold
        pricing = Pricing(
            learned, split, waiting, self.budget, self.tariff, self.is_linear, threshold
        )
        rule, evidence = (
            pricing.for_team(self.workload, as_list(self.newcomers))
            if self.is_named
            else pricing.for_pool(self.savings)
        )
        return Policy(
            method=type(self).__name__,
            options=self.recorded_options(),
            classes_=split.train.classes,
            chosen_=learned.chosen | prepared.chosen,
            columns=prepared.columns,
            scorer=learned.scorer,
            rule=rule,
            costs=self.tariff,
            evidence=evidence,
            make_promise=partial(promise_of, learned, split.validation, rule, self.tariff),
        )

    def savings(self, cases: Cases, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What deferring each case saves, and where that is known."""
        return self.tariff.savings(cases, labels), cases.answered

    def recorded_options(self) -> dict[str, Any]:
        options = self.get_params(deep=False)
        options |= {k: list(v) for k, v in options.items() if isinstance(v, range | pd.Series)}
        if not isinstance(options.get("model", ""), str):
            options["model"] = "custom"
        left_out = (*THIS_MACHINES, "text", "probabilities", "ignore")  # its columns hold these
        return {name: value for name, value in options.items() if name not in left_out}


def read(cases: Cases, columns: Columns, embed: Embed) -> Cases:
    return replace(cases, **columns.reader(embed).read(cases.x)._asdict())
