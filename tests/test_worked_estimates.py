"""Estimates, intervals and shifts, against values worked by hand or by another library."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import chi2_contingency, t
from sklearn.linear_model import LogisticRegression

from l2d_bench import Answers, Costs, Specialists
from l2d_bench.cases import Outcomes
from l2d_bench.evaluation.bins import Bins
from l2d_bench.evaluation.colleagues import colleagues_errors
from l2d_bench.evaluation.curves import most_deferred
from l2d_bench.evaluation.guesses import (
    Filling,
    Guess,
    Guesswork,
    Leaning,
    misfit_variance,
    model_variance,
)
from l2d_bench.evaluation.intervals import (
    Estimate,
    Pooled,
    Spread,
    means_differ,
    spread_of_units,
    times_tested,
    with_guesswork,
)
from l2d_bench.evaluation.measures import Measure, case_costs
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.evaluation.people import confusion, logistic
from l2d_bench.evaluation.promise import Figure
from l2d_bench.evaluation.shifts import shifted_columns

COSTS = Costs(deferral=0.5, by_class={0: {1: 2, 2: 6}, 1: 3})
# The first case was answered, wrongly. The last is unlike any that was.
CASES = Outcomes(
    y=np.array([0, 0, 1]), answers=Answers.from_rows(3, [0], [2]), classes=np.arange(3)
)
FILLING = Filling(
    weights=np.ones(3),
    wrong=np.array([0.1, 0.2, 0.5]),
    doubts=np.array([[0.1], [0.2], [0.3]], np.float32),
    unlike=np.array([False, False, True]),
    confusion=np.array([[0, 0.75, 0.25], [0.5, 0, 0.5], [0.5, 0.5, 0]]),
    blind=False,
)


def test_what_a_person_would_cost_where_nobody_answered():
    guess = Guess.of(CASES, FILLING, COSTS)
    assert guess.at_stake.tolist() == [3, 3, 3] and guess.cost == pytest.approx([0.3, 0.6, 1.5])
    assert guess.range == pytest.approx(np.array([[0, -0.6, -1.5], [0, 5.4, 1.5]]))
    assert guess.surprise == pytest.approx([5.7, 0, 0])
    costs = case_costs(CASES, np.array([1, 1, 1]), COSTS, FILLING)
    assert costs.deferring(1.0).values == pytest.approx([6.5, 1.1, 2.0])


def test_the_same_once_answers_are_fused():
    fused = np.array([[0, 1, 1], [0, 0, 2], [0, 0, 0]])
    costs = case_costs(CASES, np.array([1, 1, 1]), COSTS, FILLING, fused).deferring(1.0)
    assert costs.values == pytest.approx([2.5, 0.5 + 0.2 * 0.25 * 6, 3.5])
    assert costs.lean[1:] == pytest.approx([0.5, 0])


def test_how_far_guesses_can_move_a_mean():
    leaning = Leaning(Guess.of(CASES, FILLING, COSTS), np.array([0.2, 0.5, -0.1]))
    guesswork = Guesswork.of([leaning])
    assert guesswork.share == pytest.approx(0.6)
    assert [*guesswork.range, *guesswork.unlike] == pytest.approx([-0.45, 2.85, -0.15, 0.15])
    assert guesswork.scaled(-2).range == pytest.approx((-5.7, 0.9))
    guessed, answered = 3 * (0.5 * 0.2 - 0.1 * 0.3), 3 * 0.2 * 0.1
    assert model_variance([leaning]) == pytest.approx(guessed**2 + 2 * guessed * answered)
    assert misfit_variance([leaning]) == 0  # one surprise may be luck
    assert misfit_variance([leaning] * 2) == pytest.approx(2 * (0.2 * 5.7) ** 2 * 3**2)
    blind = Leaning(replace(leaning.guess, filling=replace(FILLING, blind=True)), leaning.by)
    assert Guesswork.of([leaning, blind]).blind


@pytest.mark.parametrize(("fresh", "mean"), [(False, 2 / 6), (True, 3 / 8)])
def test_pooling_seeds_of_unequal_size(fresh, mean):
    guess = Guess.of(CASES, FILLING, COSTS)
    values = np.array([1.0, 0]), np.array([1.0, 0, 0, 0])
    pooled = Pooled.of([Measure(v, np.ones(len(v)), 3, guess, 1.0) for v in values], fresh)
    shares = [1 / 4, 1 / 8] if fresh else [1 / 6, 1 / 6]
    assert (pooled.mean, pooled.one_case) == pytest.approx((mean, 3 / 6))
    for own, pulls, leaning, share in zip(
        values, pooled.pulls, pooled.leanings, shares, strict=True
    ):
        assert pulls == pytest.approx(share * (own - (own.mean() if fresh else mean)))
        assert leaning.by == pytest.approx([share] * len(own))


def test_two_units_are_imagined():
    spread = spread_of_units(np.array([1.0, 3.0, 0.0]), one_case=1)
    assert spread == pytest.approx((np.sqrt(4 * 3 / 2 + 2 * 10 / 4), 2))
    assert spread_of_units(np.zeros(3), one_case=0.5).error == pytest.approx(np.sqrt(0.5))


def test_an_estimate_that_is_partly_a_guess():
    def estimate(mean, unlike):
        return Estimate(mean, Spread(1 / 1.959964, 1e9), guesswork=Guesswork(unlike=unlike))

    assert estimate(5, (-0.5, 1)).interval() == pytest.approx((3.5, 7))
    assert [estimate(5, (-1, up)).is_a_guess for up in (0.9, 1.1)] == [False, True]
    assert [estimate(mean, (-1, 2)).can_be_shown for mean in (5.9, -6.1)] == [False, True]
    clear = [estimate(mean, (-1, 2)).is_clear(1) for mean in (1.9, 2.1, -2.9, -3.1)]
    assert clear == [False, True, False, True]


def test_a_promise_is_broken_only_beyond_both_figures_noise():
    promise = Figure(mean=10, error=3, leeway=1)
    later = (Estimate(m, Spread(4, 99), guesswork=Guesswork(unlike=(-2, 9))) for m in (25.8, 26))
    assert list(map(promise.is_exceeded_by, later)) == [False, True]  # 10 + 1 + 2.58 x 5 + 2


def test_means_differ_at_one_percent():
    def sample(ones):
        return 1.0 * (np.arange(100) < ones)

    assert [means_differ(sample(40), sample(ones)) for ones in (58, 59)] == [False, True]


@pytest.mark.parametrize("n_high", range(28, 42))
def test_a_shift_is_the_chi_squared_tests(n_high):
    before, now = (
        pd.Series(["high"] * k + ["low"] * (n - k)) for k, n in ((30, 150), (n_high, 100))
    )
    shifts = shifted_columns([Bins.learn("x", before)], now.to_frame("x"))
    test = chi2_contingency([[30, 120], [n_high, 100 - n_high]], correction=False)
    assert bool(shifts) == (test.pvalue < 0.01)
    for shift in shifts:
        assert shift.part == "'high'" and shift.moved == pytest.approx(n_high / 100 - 0.2)


def test_the_logistic_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3))
    y = rng.random(2000) < expit(x @ [2, -1, 0])
    weights, precision = logistic(x, y, np.full(3, 0.1))
    theirs = LogisticRegression(C=0.01, fit_intercept=False).fit(x, y)
    assert weights == pytest.approx(theirs.coef_[0], abs=0.02)
    spread = theirs.predict_proba(x).prod(axis=1)
    assert precision.diagonal() == pytest.approx(spread @ x**2 + 100, rel=0.02)


def test_which_wrong_answers_people_give():
    assert confusion(CASES)[:2] == pytest.approx(np.array([[0, 0.2, 0.8], [0.5, 0, 0.5]]))


def test_colleagues_are_the_others_on_a_case_or_anyone_on_like_cases():
    rng, n = np.random.default_rng(0), 6000
    chance = rng.uniform(0.02, 0.98, n)
    wrong = expit(-1 - np.log(chance / (1 - chance)))
    said = np.append([1, 1, 0], rng.random(n - 1) < wrong[1:])
    decisions = Decisions(
        y=np.zeros(n, int),
        answers=Answers.from_rows(n, np.append([0, 0], np.arange(n)), said),
        classes=np.arange(2),
        prediction=np.zeros(n, int),
        score=chance,
        deferred=np.zeros(n, bool),
        probabilities=np.column_stack([chance, 1 - chance]),
    )
    (expected,) = colleagues_errors([decisions])
    assert expected[:3].tolist() == [0.5, 0.5, 1] and abs(expected[3:] - wrong[1:]).max() < 0.05


def test_the_specialists_bound_with_a_confidence():
    mixer = Specialists(1, epsilon=0.1)
    mixer.run([["a"]] * 1023, ["a"] * 1023)
    answers, log_term = mixer.expected_answers, np.log(2 * 11 / 0.1)
    slack = np.sqrt(4 * answers * log_term) + 2 * log_term / 3
    assert mixer.error_bound() == pytest.approx(0.1 + mixer.regret_bound() / answers)
    expected = 0.1 + (mixer.regret_bound() + slack) / (answers - slack)
    assert mixer.error_bound(0.1) == pytest.approx(expected)


def test_costs_from_two_columns_and_for_a_right_decision():
    costs = Costs(by_class={0: {0: 1, 1: "b", 2: "b"}, 1: "a"})
    cases = replace(CASES, amounts=np.array([[10.0, 20], [30, 40], [50, 60]]))
    assert costs.mistakes(cases, np.array([0, 1, 2])).tolist() == [1, 40, 50]
    even = Guess.of(cases, replace(FILLING, confusion=None), costs)
    assert even.at_stake.tolist() == [19, 39, 50]


def test_wrong_answers_are_even_unless_a_log_shows_otherwise():
    even = replace(FILLING, confusion=None)
    assert even.wrong_answers(3)[0].tolist() == [0, 0.5, 0.5]


def test_a_budget_loses_no_case_to_rounding():
    assert most_deferred(0.29, 100) == 29 and most_deferred(None, 7) == 7


def decisions_of(**columns):
    """Five cases. The person answered the first four, and is wrong on the second and third."""
    plain = {
        "y": np.array([0, 0, 1, 1, 1]),
        "answers": Answers.from_labels(np.array([0, 1, 0, 1, -1])),
        "classes": np.arange(2),
        "prediction": np.array([1, 0, 0, 1, 0]),
        "score": np.arange(5.0),
        "deferred": np.array([True, True, False, False, True]),
    }
    return Decisions(**plain | columns)


GAPS = Filling(np.array([1, 1, 1, 4, 1.0]), np.full(5, 0.25), np.zeros((5, 0)), None, None, False)


def test_a_log_with_gaps_and_an_audited_case():
    decisions = decisions_of(filling=GAPS, unreviewed=np.zeros(5, int))
    metrics = decisions.metrics(Costs(deferral=0.5))
    assert metrics["system_error"] == pytest.approx(2.25 / 8)
    assert metrics["system_cost"] == pytest.approx((2.25 + 3 * 0.5) / 8)
    assert metrics["share_estimated"] == pytest.approx(1 / 8)
    # The audited case stands for three more, which passed unreviewed and were missed.
    assert metrics["today_accuracy"] == pytest.approx(1 - (2 + 3 + 1) / 8)
    errors = decisions.class_errors()
    assert errors["commonest"] == {0: 1, 1: 0}
    assert errors["policy"] == pytest.approx({0: 0.5, 1: 1.25 / 6})
    assert errors["classifier"] == pytest.approx({0: 0.5, 1: 2 / 6})


def test_errors_by_group_count_the_cases_that_can_be_judged():
    errors = decisions_of(groups=np.array(list("aaabc"))).error_by_group()
    assert errors == pytest.approx({"a": 2 / 3, "b": 0, "c": np.nan}, nan_ok=True)


def test_with_no_human_a_policy_errs_only_where_it_answers():
    errors = decisions_of(answers=Answers.from_rows(5, [], [])).errors()
    assert {name: own.mean for name, own in errors.items()} == {"policy": 0.2, "classifier": 0.6}


def test_a_complement_leans_the_other_way_and_dear_mistakes_set_the_stake():
    spent = decisions_of().case_costs(Costs(by_class={1: 3})).deferring(1.0)
    assert spent.stake == (1 + 1 + 9 + 9) / 8 and spent.complement().lean == -1


def test_an_estimate_on_another_scale():
    scaled = Estimate(0.25, Spread(0.01, 9), Spread(0.02, 4)).scaled(-100, 100)
    assert (scaled.mean, scaled.over_cases, scaled.over_seeds) == (75, (1, 9), (2, 4))
    assert Spread(2, 9).margin(5) == pytest.approx(2 * t.ppf(0.995, 9))
    assert Spread.of_draws(np.array([1.0, 2, 6])) == pytest.approx((np.sqrt(7 / 3), 2))


def test_seeds_that_disagree_lend_a_verdict_satterthwaites_freedom():
    margin = 2 * t.ppf(0.975, 1 / (0.75**2 / 4 + 0.25**2 / 30))
    clear = [Estimate(k * margin, Spread(1, 30), Spread(2, 4)).is_clear(1) for k in (0.995, 1.005)]
    assert clear == [False, True]


def test_guesses_add_their_variance_unless_both_sides_share_them():
    ours = [Leaning(Guess.of(CASES, FILLING, COSTS), np.array([0.2, 0.5, 0.1]))] * 2
    half = [own._replace(by=own.by / 2) for own in ours]
    plain, model, misfit = Estimate(0, Spread(3, 9)), model_variance(ours), misfit_variance(ours)
    found = [
        with_guesswork(plain, s).over_cases.error ** 2 for s in ([ours], [ours] * 2, [ours, half])
    ]
    assert found == pytest.approx([9 + model + misfit, 9, 9 + model / 4 + misfit / 4 + misfit / 4])


def test_how_often_seeds_test_a_unit():
    assert times_tested([np.array([0, 0, 1]), np.array([1, 3]), np.array([1])]) == 5 / 3


def test_a_shift_names_the_part_that_grew_most():
    before, now = (pd.Series(np.repeat(list("abc"), n)) for n in ([700, 200, 100], [600, 150, 250]))
    (shift,) = shifted_columns([Bins.learn("x", before)], now.to_frame("x"))
    assert shift.part == "'c'" and (shift.before, shift.now) == (0.1, 0.25)


def test_a_misfit_counts_if_any_answered_case_is_deferred():
    cases = replace(CASES, answers=Answers.from_rows(3, [0, 1], [2, 2]))
    leaning = Leaning(Guess.of(cases, FILLING, COSTS), np.array([0.2, 0, 0.1]))
    assert misfit_variance([leaning] * 2) == pytest.approx(2 * (0.2 * 5.7) ** 2 / 4)


def test_one_more_mistake_counts_as_much_as_the_heaviest_case():
    assert Pooled.of([Measure(np.zeros(3), np.array([1, 1, 8]), 2)], False).one_case == 2 * 8 / 10


def test_a_shift_in_numbers_adds_up_its_ranges():
    bins = Bins("x", [1, 2], [], [0.8, 0.1, 0.1, 0], 1000)
    (shift,) = shifted_columns([bins], pd.DataFrame({"x": np.repeat([1, 2, 3], [400, 300, 300])}))
    assert shift.part == "above 1" and (shift.before, shift.now) == pytest.approx((0.2, 0.6))
