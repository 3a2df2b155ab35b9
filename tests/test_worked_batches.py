"""Prices, capacities and audits, on batches small enough to work by hand."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import binom

from l2d_bench import Answers, Costs, InputError, Scores
from l2d_bench.cases import Outcomes
from l2d_bench.policy.allocation import MODEL, Offers
from l2d_bench.policy.assignment import CapacityWarning, Queue
from l2d_bench.policy.budget import Sample, batch_limit, cases_to_outweigh
from l2d_bench.policy.judging import judge
from l2d_bench.policy.panel import Panel, everyone
from l2d_bench.policy.rule import Evidence, Rule
from l2d_bench.policy.staffing import held_to_shares, part, team_reviews
from l2d_bench.policy.team import GainTable, TeamEvidence, TeamRule, Wishes, check_workload

NAMES, INF = ["ann", "bob"], np.inf
# For Ann, Bob and the average person.
GAINS = np.array([[9, 8, 1], [7, 2, 1], [6, 5, 1], [3, -1, 1], [-1, 4, 1], [-2, -2, 1.0]])


@dataclass(frozen=True, eq=False)
class Listed(Panel):
    """Its x is its table of gains."""

    def gains(self, case, person):
        return self.x[case, person]


def rule_of(prices=(0, 0), floors=(0, 0), shares=(INF, INF), budget=None):
    prices, floors, shares = np.array([prices, floors, shares], float)
    return TeamRule(prices, budget, names=NAMES, floors=floors, shares=shares)


def reviewed(rule, gains=GAINS, available=None, days=None, **queue):
    available = everyone(len(gains), 2) if available is None else available
    wishes = rule.wishes([Listed(gains)], available, for_batch=True)
    return team_reviews(Queue(**queue), rule, wishes, available, days)


def initials(reviews):
    return "".join((name or "-")[0] for name in reviews["assigned_to"])


@pytest.mark.filterwarnings("ignore::l2d_bench.policy.assignment.CapacityWarning")
@pytest.mark.parametrize(
    ("rule", "capacity", "expected"),
    [
        (rule_of(), None, "aaaab-"),
        (rule_of(prices=(2, 0)), None, "babab-"),
        (rule_of(), 2, "aa----"),
        (rule_of(), {"ann": 1, "bob": 1}, "ba----"),
        (rule_of(), {"ann": 1}, "bab-b-"),
        (rule_of(prices=(8, 5.5)), {"ann": 2}, "aa----"),  # Bob's price stays, and Ann's goes
        (rule_of(floors=(5.5, 0)), {"ann": 9, "bob": 0}, "aaa---"),
        (rule_of(shares=(0.1, 0.2)), 3, "bab---"),
        (rule_of(shares=(0.1, INF)), 3, "aaa---"),
    ],
)
def test_who_gets_each_case(rule, capacity, expected):
    assert initials(reviewed(rule, capacity=capacity)) == expected


def test_each_day_has_its_capacity_and_the_warning_counts_the_rest():
    days = np.array([1, 2, 1, 2, 2, 1])
    with pytest.warns(CapacityWarning, match="^1 case went .* it wanted: .* person's a day"):
        assert initials(reviewed(rule_of(), days=days, capacity={"ann": 1, "bob": 1})) == "aab-b-"


def test_the_offers_on_some_cases():
    offers = Offers.of(GAINS[:, :2])
    some = part(offers, np.searchsorted(offers.case, np.arange(7)), np.array([1, 3, 4, 5]))
    assert [own.tolist() for own in some] == [[0, 0, 1, 2], [0, 1, 0, 1], [7, 2, 3, 4]]


def test_the_wishes_of_two_chunks_are_those_of_both_together():
    def wishes(gains):
        return rule_of(floors=(3.5, 0)).wishes([Listed(gains)], everyone(len(gains), 2), True)

    joined, whole = Wishes.joined([wishes(GAINS[:2]), wishes(GAINS[2:])]), wishes(GAINS)
    assert joined.offers.case.tolist() == whole.offers.case.tolist() == [0, 0, 1, 1, 2, 2, 4]
    assert joined.asked.tolist() == [0, 0, 0, 0, 1, MODEL]


def test_a_tie_break_only_ever_lowers_a_gain_and_by_little():
    case, person = everyone(6, 3).nonzero()
    lowered = (GAINS.ravel() - Listed(GAINS).offers(case, person).gain) / abs(GAINS.ravel())
    assert (lowered > 0).all() and 5e-5 < lowered.max() < 1e-4


@pytest.mark.filterwarnings("ignore::l2d_bench.policy.assignment.CapacityWarning")
def test_a_teams_audit_takes_its_room_first():
    gains = np.column_stack([np.arange(100.0) - 59.5, np.full((100, 2), -1)])  # Ann is wanted on 40
    reviews = reviewed(rule_of(), gains, capacity={"ann": 14, "bob": 14}, audit=0.1, random_state=0)
    on_merit = reviews["defer"] & ~reviews["audited"]
    assert np.flatnonzero(on_merit).tolist() == list(range(90, 100))
    assert reviews["audited"].sum() == 9
    assert reviews["review_chance"] == pytest.approx(np.where(on_merit, 1, 0.1))


def test_an_audits_chance_is_what_the_people_who_are_there_leave_of_it():
    available = np.zeros((30, 2), bool)
    available[:20, 0] = True
    reviews = reviewed(rule_of(), -np.ones((30, 3)), available, capacity={"ann": 4}, audit=0.5)
    assert initials(reviews).count("a") == reviews["audited"].sum() == 4
    assert reviews["review_chance"] == pytest.approx([0.2] * 20 + [0] * 10)


def test_audits_are_shared_by_chance():
    reviews = reviewed(rule_of(), -np.ones((400, 3)), audit=0.5, random_state=0)
    assert 75 < initials(reviews).count("a") < 125 and reviews["audited"].sum() == 200


def test_a_batch_is_held_to_the_workloads_only_if_far_beyond_one():
    shares = np.array([0.1, 0.3, INF])
    assert held_to_shares(np.array([14, 5, 50]), 100, shares).tolist() == [INF] * 3
    assert held_to_shares(np.array([40, 5, 50]), 100, shares).tolist() == [10, 30, INF]
    gains = np.column_stack([np.arange(1.0, 101), np.zeros((100, 2))])
    with pytest.warns(CapacityWarning, match="^90 cases .* 100% .* far above someone's workload"):
        assert initials(reviewed(rule_of(shares=(0.1, 0.3)), gains)) == "-" * 90 + "a" * 10


@pytest.mark.parametrize(
    ("queue", "room"),
    [((28, 0.1), 20), ((5, 0.1), 0), ((50, 1), 0), ((100, 1), 100), ((7, None), 7)],
)
def test_the_room_that_an_audit_leaves(queue, room):
    assert Queue(*queue).room(np.ones(100, bool), None) == room


def test_a_pools_audit_fills_no_more_than_its_capacity():
    reviews = Queue(5, 0.1, 0).reviews(Rule.for_one(0), -np.ones(100))
    assert reviews["audited"].sum() == 5 and reviews["review_chance"] == pytest.approx(0.05)
    with pytest.warns(CapacityWarning, match="^40 cases .* 60% .* the budget of 20%"):
        Queue().reviews(Rule.for_one(39.5, budget=0.2), np.arange(100.0))


@pytest.mark.parametrize(
    "terms", [{"audit": 1.1}, {"audit": "a"}, {"random_state": -1}, {"random_state": 0.5}]
)
def test_a_bad_queue_is_named(terms):
    with pytest.raises(InputError, match=next(iter(terms))):
        Queue(**terms)


@pytest.mark.parametrize("workload", [{"ann": 0.1, "bob": 1.5}, {"ann": "a"}, 0.2])
def test_a_bad_workload_is_named(workload):
    with pytest.raises(InputError, match="workload"):
        check_workload(workload)


def test_a_batch_is_limited_where_chernoffs_bound_says():
    def surprise(k):
        return k * np.log(k / 29) + (100 - k) * np.log((100 - k) / 71)

    for k in range(30, 100):
        assert batch_limit(k, 100, 0.29) == (k if np.exp(-surprise(k)) > 1e-4 else 29)
    assert [cases_to_outweigh(d) for d in (3, 30)] == [60, 1800]


def test_a_budget_that_cuts_off_the_gains_gets_the_best_that_is_left():
    evidence = Evidence(np.arange(6.0, 0, -1), np.array([1, -1, -1, 1, 1, 1]), np.ones(6), [])
    prices = [evidence.best_price(fee=0, floor=floor) for floor in (-INF, 2.5, 3.5)]
    assert prices == [-INF, 2.5, 5.5]
    assert evidence.best_price(fee=0.5, floor=-INF) == 5.5


TABLE = GainTable(np.column_stack([np.arange(100.0), np.arange(100.0) - 10, np.zeros(100)]), 100)
MOST = int(binom.ppf(0.05, 100, 0.2)) - 1  # of 100 scores may lie above a price for a fifth


def test_a_teams_prices_are_its_fees_and_what_the_budget_adds():
    costs, higher = Costs({"ann": 15, "bob": 2}), replace(TABLE, gains=TABLE.gains + 5)
    assert TeamEvidence([TABLE], None).rule(NAMES, None, costs, None).prices.tolist() == [15, 2]
    added = 99 + 5 - 10 - 2 - MOST
    rule = TeamEvidence([TABLE, higher], None).rule(NAMES, 0.2, costs, None)
    assert rule.prices.tolist() == [15 + added, 2 + added]
    assert TeamEvidence([TABLE], None).rule(NAMES, 0.2, Costs(95), None).prices.tolist() == [95, 95]


def test_a_workload_adds_a_price_of_its_own():
    evidence, apart = TeamEvidence([TABLE], None), Costs({"ann": 1, "bob": 200})
    rule = evidence.rule(NAMES, None, apart, {"ann": 0.095})
    assert rule.floors.tolist() == [1, 200] and 89 <= rule.prices[0] <= 90
    assert evidence.rule(NAMES, None, Costs(), {"ann": 0}).prices.tolist() == [INF, 0]
    assert evidence.rule(NAMES, 0.2, apart, {"ann": 0.5}).prices[0] == pytest.approx(99 - MOST)
    assert evidence.rule(NAMES, 0.4, Costs(), "equal").shares.tolist() == [0.2, 0.2]


def test_scores_that_are_no_gains_are_priced_by_what_asking_saved():
    def prices(savings, **options):
        tested = Evidence(np.array([3.0, 1]), np.array(savings), np.ones(2), [])
        rule = TeamEvidence([TABLE], tested).rule(NAMES, None, Costs(0.5), None, **options)
        return rule.prices.tolist()

    assert prices([1, 0]) == [2, 2] and prices([1, 0], own_threshold=7) == [7, 7]
    assert prices([1, 1]) == [-21, -21]  # finite, and below every gain


def test_a_thinned_sample_keeps_every_other_score():
    sample = Sample.of(np.arange(3000.0))
    assert sample.scores[:2].tolist() == [2999, 2997] and sample.n_independent == 3000
    exact = 2999 - (binom.ppf(0.05, 3000, 0.2) - 1)
    assert exact <= sample.lowest_price(0.2) <= exact + 3


def judged(rule, as_batch):
    """Both answered the first four cases, Bob the fifth, and nobody the last."""
    said = np.array([[0, 0]] * 4 + [[0, -1], [-1, -1]])
    answers = Answers.from_labels(said, people=["Bob", "Ann"])
    cases = Outcomes(y=np.zeros(6, int), answers=answers, classes=np.arange(2))
    scores = Scores(np.zeros(6, int), GAINS[:, 2], panels=(Listed(GAINS),))
    decisions = judge(cases, scores, rule, fuses=False, as_batch=as_batch)
    return "".join(np.where(decisions.deferred, np.array(list("ba?"))[decisions.asked], "-"))


@pytest.mark.parametrize(
    ("rule", "alone", "as_batch"),
    [
        (rule_of(), "aaaab?", "aaaab?"),
        (rule_of(prices=(6.5, 4.5), shares=(0.2, 0.2)), "bab---", "ba----"),
        (rule_of(prices=(6.5, 0), shares=(0.4, 0.4)), "bbb-b-", "aab-b-"),
        (rule_of(shares=(0.4, 0.4), budget=0.34), "aaaab?", "aa----"),
    ],
)
def test_a_logged_case_goes_only_to_someone_who_answered_it(rule, alone, as_batch):
    assert (judged(rule, False), judged(rule, True)) == (alone, as_batch)


def test_a_budget_of_everything_or_of_nothing():
    assert [Sample.of(np.arange(9.0)).lowest_price(budget) for budget in (1, 0)] == [-INF, INF]


@pytest.mark.parametrize(("capacity", "chance"), [(None, 0.5), (80, 0.5), (30, 0.3)])
@pytest.mark.filterwarnings("ignore::l2d_bench.policy.assignment.CapacityWarning")
def test_an_audit_is_a_share_of_the_cases_not_reviewed_on_merit(capacity, chance):
    reviews = Queue(capacity, 0.5, 0).reviews(Rule.for_one(39.5), np.arange(100.0))
    n_on_merit = 0 if capacity == 30 else 60
    assert reviews["audited"].sum() == round(chance * (100 - n_on_merit))
    assert reviews["defer"].sum() == n_on_merit + reviews["audited"].sum()
    assert reviews["review_chance"].min() == pytest.approx(chance)


def test_the_share_that_an_audit_can_have():
    assert Queue(30, 0.5).audited_share(n_others=80, n_granted=20) == 0.125


def test_the_best_price_above_a_floor_ignores_what_lies_below_it():
    evidence = Evidence(np.arange(9.0, 0, -1), np.array([1, -1, -1, *[1] * 6]), np.ones(9), [])
    assert evidence.best_price(fee=0, floor=6.5) == 8.5
