"""The model of people that fills a log's gaps, and the bins and kinds that describe a log."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtri
from scipy.stats import chi2_contingency, rankdata
from sklearn.linear_model import Ridge

from l2d_bench import Answers
from l2d_bench.cases import Outcomes
from l2d_bench.evaluation import people
from l2d_bench.evaluation.bins import Bins, bins_of, round_edges
from l2d_bench.evaluation.kinds import kinds_deferred


def log_of(y, said, **columns):
    """`said` is -1 where nobody answered."""
    y, classes = np.array(y), np.arange(max(y) + 1)
    return Outcomes(y=y, answers=Answers.from_labels(np.array(said)), classes=classes, **columns)


def queue(n=4000):
    """Few cases with a low `risk` are reviewed, and people err more on the `hard` ones."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"risk": rng.normal(size=n), "hard": rng.normal(size=n)})
    y, chance = 1 * (rng.random(n) < 0.3), expit(3 * table["risk"].to_numpy())
    wrong = expit(table["hard"].to_numpy() + y - 2)
    said = np.where(rng.random(n) < chance, y ^ (rng.random(n) < wrong), -1)
    return log_of(y, said), table, chance, wrong


def test_a_filling_finds_how_people_err_and_whom_they_never_saw():
    cases, table, chance, wrong = queue()
    filling, answered = people.fill_gaps(cases, table), cases.answered
    assert abs(filling.wrong - wrong).mean() < 0.025
    assert not filling.unlike[answered | (chance > 0.15)].any()
    assert filling.unlike[~answered & (chance < 0.01)].all()
    unseen = 0.2 * ~answered * (1 - chance) * filling.wrong * (1 - filling.wrong)
    assert filling.doubts[:, -1] == pytest.approx(unseen, abs=0.012)


def test_a_case_that_had_a_chance_of_review_is_never_unlike():
    cases, table, *_ = queue()
    recorded = np.where(np.arange(len(cases)) % 2, 0.02, np.nan)
    unlike = people.fill_gaps(replace(cases, review_chance=recorded), table).unlike
    assert np.array_equal(unlike, people.fill_gaps(cases, table).unlike & np.isnan(recorded))


def test_with_nothing_to_learn_from_or_no_need_the_answers_stand():
    x, weights = np.zeros((4, 1)), np.array([1, 1, 1, 0])
    whole = people.fill_gaps(log_of([0, 1, 1, 0], [0, 0, 1, -1]), x, weights)
    assert whole.wrong.tolist() == [0, 1, 0, 0.5] and not whole.unlike.any()
    empty = people.fill_gaps(log_of([0, 1, 1, 0], [-1] * 4), x, weights)
    assert empty.unlike.tolist() == [True, True, True, False]


def test_classes_come_commonest_first():
    assert people.commonest(log_of([3, 0, 3, 1, 3, 1, -1], [-1] * 7)).tolist() == [3, 1, 0]


def test_a_number_becomes_its_normal_score_and_a_category_flags():
    numbers = pd.Series([5, 1, 1e9, 5, np.nan])
    scores = people.as_features(numbers, Bins.learn("x", numbers))[:, 0]
    assert scores == pytest.approx([0, ndtri(1 / 8), ndtri(7 / 8), 0, 0])
    words = pd.Series(np.repeat(list("abcde"), [15, 14, 13, 12, 11]))
    flags = people.as_features(words, Bins.learn("x", words))
    assert flags.sum(axis=0).tolist() == [15, 14, 13, 12]


def test_the_telling_columns_have_the_highest_chi_squared(monkeypatch):
    monkeypatch.setattr(people, "MOST_COLUMNS", 5)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({k: rng.choice(list("abcd"[: 2 + k % 3]), 300) for k in range(20)})
    events = [rng.random(300) < share for share in (0.5, 0.1)]

    def statistic(name):
        tables = (pd.crosstab(table[name], event) for event in events)
        return sum(chi2_contingency(own, correction=False).statistic for own in tables)

    assert (
        people.telling_columns(table, bins_of(table), events) == sorted(table, key=statistic)[-5:]
    )


def test_ease_is_the_rank_of_a_ridge_classifiers_margin_within_its_class():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 2)))
    y = np.digitize(table[0] + table[1] * rng.random(60), [-0.5, 0.5])
    x = np.column_stack([np.ones(60), ndtri((rankdata(table, axis=0) - 0.5) / 60)])
    scores = Ridge(alpha=3, fit_intercept=False).fit(x, np.eye(3)[y]).predict(x)
    margins = scores[np.arange(60), y] - np.where(np.eye(3)[y], -np.inf, scores).max(axis=1)
    ease = people.ease(log_of(y, y), table, bins_of(table))
    for own in y == np.arange(3)[:, None]:
        assert ease[own] == pytest.approx(ndtri((rankdata(margins[own]) - 0.5) / own.sum()))


def test_each_class_has_its_own_rate_and_trends():
    slopes, ease, chance = np.full((3, 1), 7), np.array([2.0, 3, 4]), np.array([0.5, 1, 0.5])
    design, priors = people.people_design(log_of([1, 0, 1], [1, 0, 1]), slopes, ease, chance)
    z = ndtri(0.99)
    expected = [[1, 1, 0, 2, 0, 2, 0, 0, 0, 7], [1, 0, 1, 3, z, 0, 0, 3, z, 7]]
    assert design[:2] == pytest.approx(np.array(expected))
    assert priors.tolist() == [3, 1.5, 1.5, 0.7, 0.7, *[0.3] * 5]


def test_the_doubt_in_one_rate_is_its_standard_error():
    cases = log_of([0] * 399 + [1], [1] * 80 + [0] * 319 + [1])
    wrong, doubts = people.chance_of_mistake(cases, np.ones((400, 1)), np.array([100.0]))
    assert (wrong[0], doubts[0, 0]) == pytest.approx((0.2, np.sqrt(0.2 * 0.8 / 400)), rel=0.03)


def test_the_chance_of_review_follows_the_class_and_a_step():
    rng, n = np.random.default_rng(0), 3000
    y, band = 1 * (rng.random(n) < 0.3), rng.integers(3, size=n)
    truth = expit(2 * y + 3 * (band == 1) - 2)
    cases = log_of(y, np.where(rng.random(n) < truth, y, -1))
    steps = [people.one_hot(band, 3)]
    found = people.chance_of_review(cases, np.ones(n, bool), np.zeros((n, 0)), steps)
    assert abs(found - truth).max() < 0.05


def test_edges_keep_two_digits_of_their_narrowest_gap():
    numbers = np.repeat([1.23456, 1.28891, 731.5678, 900], 10)
    assert round_edges(numbers, 4) == [1.235, 1.289, 731.568]
    assert round_edges(np.full(9, 123456.789), 4) == [123460]
    assert round_edges(np.zeros(9), 4) == [0] and round_edges(np.full(3, np.nan), 4) == []


def test_the_parts_of_a_column_that_can_be_said():
    bins = Bins("x", [1, 2], [], [], 0)
    assert {words: np.flatnonzero(own).tolist() for words, own in bins.parts().items()} == {
        "empty": [3],
        "up to 1": [0],
        "above 1": [1, 2],
        "up to 2": [0, 1],
        "above 2": [2],
    }
    words = Bins.learn("x", pd.Series(["Web"] * 11 + ["NA"] * 10 + ["someone's name"] * 9))
    assert words.names() == ["'Web'", "empty", "another value"]
    assert words.shares == pytest.approx([11 / 30, 10 / 30, 9 / 30])
    assert words.parts()["empty"].tolist() == [False, True, False]


@pytest.mark.parametrize("n_sent", range(14, 26))
def test_a_kind_is_named_once_its_chi_squared_passes_twenty(n_sent):
    table = pd.DataFrame({"channel": ["web"] * 50 + ["app"] * 150})
    deferred = np.append(np.arange(50) < n_sent, np.arange(150) < 15)
    statistic = chi2_contingency([[n_sent, 50 - n_sent], [15, 135]], correction=False).statistic
    expected = [("channel is 'web'", 0.25, n_sent / 50)] if statistic > 20 else []
    assert kinds_deferred(table, deferred) == expected
