"""A policy's decisions on logged cases, beside the truth.

In a named team a case can go only to someone who really answered it, so that the result is exact.
One that nobody answered can go only to the average person, whose part is estimated.
"""

from typing import Any

import numpy as np

from l2d_bench.cases import Outcomes
from l2d_bench.evaluation.curves import most_deferred
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.names import of_team
from l2d_bench.policy.allocation import MODEL, allocate
from l2d_bench.policy.assignment import highest
from l2d_bench.policy.consulting import ANYONE
from l2d_bench.policy.panel import with_rows
from l2d_bench.policy.rule import Rule
from l2d_bench.policy.scorers import Scores
from l2d_bench.policy.team import TeamRule, apportioned


def single(values: np.ndarray | None) -> np.ndarray | None:
    return None if values is None else values.astype(np.float32)


def judge(
    cases: Outcomes, scores: Scores, rule: Rule, fuses: bool, as_batch: bool = False
) -> Decisions:
    """`as_batch` holds a team to its workloads exactly. Otherwise each case is taken alone."""
    person, score, asked = np.full(len(cases), ANYONE), scores.gain, None
    if isinstance(rule, TeamRule):
        person, score, deferred, asked = among_answerers(cases, scores, rule, as_batch)
    else:
        deferred = rule.defers(score)
    fused = [panel.fused(person[rows]) for panel, rows in with_rows(scores.panels) if fuses]
    return Decisions(
        **cases.outcomes(),
        prediction=scores.label,
        score=score,
        deferred=deferred,
        probabilities=single(scores.probabilities),
        expected_right=single(scores.human_right),
        asked=asked,
        fused=np.concatenate(fused) if fused else None,
    )


def among_answerers(
    cases: Outcomes, scores: Scores, rule: TeamRule, as_batch: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each case's person in the team, its score, whether it is deferred, and that person's
    position among the cases' own people (-1 if nobody answered)."""
    answers, n_people = of_team(cases.answers, rule.names), len(rule.names)
    as_batch = as_batch and rule.has_workloads
    available = who_answered(answers.case, answers.person, len(cases), n_people)
    person, surplus, offers = rule.wishes(scores.panels, available, as_batch)
    deferred = rule.defers(surplus)
    if as_batch:
        in_team, shares = person < n_people, rule.shares.clip(max=1)
        capacity = apportioned(int(most_deferred(shares.sum(), in_team.sum())), shares)
        prices = np.where(np.isfinite(rule.shares), rule.floors, rule.prices)
        given = allocate(offers.where(offers.person < n_people).less(prices), len(cases), capacity)
        deferred = np.where(in_team, given.asked != MODEL, deferred)
        if rule.budget is not None:  # the workloads may add up to more
            deferred = highest(surplus, deferred, int(most_deferred(rule.budget, len(cases))))
        person = np.where(given.asked != MODEL, given.asked, person)
    asked, theirs = np.full(len(cases), -1, np.int32), answers.person == person[answers.case]
    asked[answers.case[theirs]] = cases.answers.person[theirs]
    return person, np.nan_to_num(surplus, neginf=-1e30), deferred, asked


def who_answered(case: np.ndarray, person: np.ndarray, n_cases: int, n_people: int) -> Any:
    from scipy.sparse import csr_array

    unanswered = np.setdiff1d(np.arange(n_cases), case)
    pairs = np.append(case, unanswered), np.append(person, np.full(len(unanswered), n_people))
    return csr_array((np.ones(len(pairs[0]), bool), pairs), (n_cases, n_people + 1))
