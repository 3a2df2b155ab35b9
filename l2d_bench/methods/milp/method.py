"""The exact method of Mozannar et al. (2023): a search for a good pair, then a solver."""

import time
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.costs import Costs
from l2d_bench.errors import InfeasibleError, require
from l2d_bench.methods.base import Method, Prepared
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.milp.formulation import Formulation, n_coefficients
from l2d_bench.methods.milp.problem import Assessment, Problem
from l2d_bench.methods.milp.search import search
from l2d_bench.methods.milp.solver import check_solver, solve
from l2d_bench.methods.unequal_costs import ByWeights
from l2d_bench.policy.policy import Policy
from l2d_bench.policy.scorers import LinearPair
from l2d_bench.splits import Split

DEFAULT_SECONDS = 10.0
PROVABLE_CASES = 100  # beyond this, the solver seldom improves on the search or proves anything
MAX_COEFFICIENTS = 2e7  # about a gigabyte in the solver
MAX_GROUPS = 100


@dataclass(kw_only=True, eq=False)
class MILP(Method):
    """The linear classifier and linear rejector with the least system loss on the given cases.

    There is nothing to tune, so it trains on all the cases, unless there is a `budget`.

    Parameters
    ----------
    time_limit : float, optional
        Seconds for the search and the solver together. By default the search runs to its end,
        and the solver gets 10 seconds only where they buy something: on at most 100 cases,
        under `l1`, or if the search met no constraint.
    min_deferral, max_deferral : float
        Limits on the share of training cases deferred.
    fairness_tolerance : float, optional
        The widest gap allowed between the error rates of any two groups.
    answer_cost : float
        The cost of each case that the classifier answers; `deferral_cost` is its counterpart.
    l1 : float
        Adds l1 x (‖M‖₁ + ‖R‖₁) to the mean loss, with features and weights within [-1, 1].
    margin : float
        Bounds and proofs cover the pairs that keep every case this far from their boundaries.
    solver : str
        "highs", "cbc", or the name of any PuLP solver.
    n_starts : int
        Random starts of the search.
    export : str, optional
        Write the program to this .lp or .mps file.

    Attributes
    ----------
    train_errors_, train_loss_ : float
        Recounted from the weights, before any budget moves the threshold. The loss adds costs
        and the L1 term to the errors.
    lower_bound_ : float
        No pair with the margin has a lower loss.
    is_optimal_ : bool
        True only if that is proven of this pair.
    weights_ : DataFrame
        In the units of the features, and with their names.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [4], [5]]
    >>> policy = MILP().fit(X, y=[0, 1, 1, 0, 1, 0], human=[1, 0, 0, 0, 1, 0])
    >>> policy.train_errors_, policy.is_optimal_, policy.defer(X).tolist()
    (0.0, True, [False, False, False, True, True, True])
    """

    time_limit: float | None = None
    min_deferral: float = 0.0
    max_deferral: float | None = None
    fairness_tolerance: float | None = None
    answer_cost: float = 0.0
    l1: float = 0.0
    margin: float = 1e-4
    solver: str = "highs"
    n_starts: int = 32
    export: str | None = None

    has_probabilities = False
    honours_costs = ByWeights
    why_no_cross_fit = "an average of linear pairs is neither linear nor exact"

    @property
    def tariff(self) -> Costs:
        return Costs(self.deferral_cost, self.answer_cost, self.costs)

    @property
    def is_linear(self) -> bool:
        return True

    def check_split(self, split: Split) -> None:
        super().check_split(split)
        limits = {"min_deferral": 1, "max_deferral": 1, "fairness_tolerance": 1, "margin": 1}
        for name in (*limits, "time_limit", "l1"):
            value, limit = getattr(self, name), limits.get(name, 1e9)
            require(
                value is None or (isinstance(value, Real) and 0 <= float(value) <= limit),
                f"{name} must be a number from 0 to {limit:g}, not {value!r}",
            )
        require(self.margin >= 1e-5, "a margin under 1e-5 is lost in the solver's tolerances")
        require(self.n_starts >= 1, "n_starts must be at least 1")
        require(
            self.budget is None
            or (self.fairness_tolerance, self.max_deferral, self.min_deferral) == (None, None, 0),
            "a budget moves the threshold and would undo other constraints; use max_deferral alone",
        )
        if self.fairness_tolerance is not None:
            groups = split.train.groups
            require(
                groups is not None, "fairness_tolerance needs groups, and these cases have none"
            )
            require(len(pd.unique(groups)) <= MAX_GROUPS, f"the limit is {MAX_GROUPS} groups")
        check_solver(self.solver)

    def learn(self, split: Split) -> Learned:
        deadline = time.monotonic() + (np.inf if self.time_limit is None else self.time_limit)
        problem = Problem(
            cases=split.whole if self.budget is None else split.train,
            max_deferral=min(v for v in (self.max_deferral, self.budget, 1.0) if v is not None),
            min_deferral=self.min_deferral,
            fairness_tolerance=self.fairness_tolerance,
            costs=self.tariff,
            l1=self.l1,
            margin=self.margin,
        )
        if problem.deferral_limits[0] > problem.deferral_limits[1]:
            raise self.infeasible(problem, deferral_met=False, proven=True)
        if self.export:
            Formulation(problem).program().export(Path(self.export))
        best, bound = self.optimise(problem, split.seed, deadline)
        if not best.feasible:
            raise self.infeasible(problem, best.deferral_met, proven=bound == np.inf)

        optimal = bool(bound >= best.loss - 1e-5)
        bound = best.loss if optimal else bound
        proof = (
            "proven optimal"
            if optimal
            else f"not proven optimal (loss {best.loss:g}, lower bound {bound:.4g})"
        )
        chosen: dict[str, Any] = {
            "train_errors": best.errors,
            "train_loss": best.loss,
            "lower_bound": bound,
            "is_optimal": optimal,
        }
        chosen["summary"] = (
            f"{best.errors:g} errors on {len(problem.cases):,} training cases; {proof}."
        )
        return Learned(LinearPair(best.weights), chosen, threshold=0.0, final=self.budget is None)

    def optimise(self, problem: Problem, seed: int, deadline: float) -> tuple[Assessment, float]:
        best, bound = search(problem, seed, self.n_starts, deadline), problem.trivial_bound()
        seconds = deadline - time.monotonic()
        if self.time_limit is None:
            worthwhile = len(problem.cases) <= PROVABLE_CASES or self.l1 or not best.feasible
            seconds = DEFAULT_SECONDS if worthwhile else 0
        solved = best.feasible and best.loss <= bound + 1e-9
        if solved or seconds < 0.2 or n_coefficients(problem) > MAX_COEFFICIENTS:
            return best, bound
        stop = time.monotonic() + seconds
        formulation = Formulation(problem)
        program = formulation.program(best.weights if best.feasible else None)
        solution = solve(program, self.solver, max(stop - time.monotonic(), 0))
        if solution.values is not None:
            best = min(
                best, problem.assess(formulation.weights_of(solution.values)), key=Assessment.rank
            )
        proven = solution.bound + problem.constant_cost
        if best.feasible and proven > best.loss + 1e-4:
            return best, bound  # this pair beats all that have the margin, so their bound is idle
        return best, max(bound, proven)

    def infeasible(self, problem: Problem, deferral_met: bool, proven: bool) -> InfeasibleError:
        limits = f"min_deferral={problem.min_deferral} and max_deferral={problem.max_deferral}"
        fairness = f"fairness_tolerance={self.fairness_tolerance}"
        if problem.limits_deferral:
            fairness += f" together with {limits}"
        which = fairness if deferral_met else limits
        if proven:
            return InfeasibleError(
                f"{which} cannot be met: proven for all pairs with margin {self.margin}"
            )
        return InfeasibleError(
            f"{which} was not met before time ran out; it is not proven impossible"
        )

    def policy(self, learned: Learned, prepared: Prepared) -> Policy:
        """With the weights among what was chosen, so that a stored run shows them too."""
        policy = super().policy(learned, prepared)
        weights = policy.weights_.to_dict("index")
        return replace(policy, chosen_=policy.chosen_ | {"weights": weights})
