"""Refusal's rules, against plain versions of them and values worked by hand."""

import math

import numpy as np
import pytest
from scipy.special import betainc
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from l2d_bench import OnlineRefusal, RefusalClassifier, Specialists, load_policy
from l2d_bench.refusal import rules
from l2d_bench.refusal.by_class import calibrate_by_class, excess_over_limits
from l2d_bench.refusal.identity import difference, record_of
from l2d_bench.refusal.inputs import collected
from l2d_bench.refusal.p_values import p_values_of_errors, p_values_of_prefixes
from l2d_bench.refusal.rules import calibrate, refusal_scores, start_counts
from l2d_bench.refusal.units import Allowance, Seen, allowance_for
from l2d_bench.repeats import UnitRange


@pytest.mark.parametrize(
    ("rule", "score"), [("certified", -0.15), ("conjugate", 0.35), ("chow", 0.5)]
)
def test_each_rules_score(rule, score):
    assert refusal_scores(np.array([[0.35, 0.15, 0.5]]), rule) == pytest.approx(score)


def test_starts_run_from_the_fewest_cases_that_can_pass_to_half_of_them():
    assert start_counts(30, 0.1, 0.1).tolist() == [22]
    assert start_counts(140, 0.1, 0.1).tolist() == [33, 48, 70]
    assert start_counts(10**6, 0.1, 0.1)[[0, 5]].tolist() == [39, 500_000]


@pytest.mark.parametrize("seed", range(20))
def test_the_certified_threshold_is_the_fallback_procedures(seed):
    wrong = np.random.default_rng(seed).random(600) < np.linspace(0.02, 0.2, 600)
    starts, level, answered = start_counts(600, 0.1, 0.1).tolist(), 0, 0
    for n in range(1, 601):
        level += 0.1 * starts.count(n) / len(starts)
        passes = binom.cdf(wrong[:n].sum(), n, 0.1) <= level
        answered, level = (n, level) if passes else (answered, 0)
    assert calibrate(np.arange(600.0), wrong, 0.1).refusal_rate == pytest.approx(1 - answered / 600)


def test_a_failure_says_whether_more_cases_are_all_that_it_needs():
    def summary(n, wrong):
        return calibrate(np.arange(n), np.full(n, wrong), 0.1, units=np.arange(n) // 3).summary

    assert "0.9 that at most 10.00%" in summary(63, False)
    assert "at least 66 calibration cases in units of up to 3, and there are 63" in summary(
        63, False
    )
    assert "Refuses scores above 65, about 0.0%" in summary(66, False)
    assert "out of reach" in summary(66, True)


def gaffke(excesses, assumed):
    over = np.append(excesses[excesses > 0], assumed)
    under = -excesses[excesses < 0]
    (a, s), (b, t) = (
        (part.sum() ** 2 / (part @ part), part @ part / part.sum()) for part in (under, over)
    )
    return betainc(a, b, t / (s + t))


def test_p_values_for_units_count_only_their_first_cases_and_pay_for_the_rest():
    units, wrong = np.array([0, 0, 0, 1, 2, 2, 3]), np.array([1, 0, 1, 0, 0, 0, 0])
    allowance = Allowance(2, np.arange(7) != 2, overflow=np.array([0.5]))
    assumed, first = 0.75 * np.array([0.5, 2]), np.array([0.5, -0.25, -0.5, -0.25])
    found = p_values_of_prefixes(np.array([5, 7]), wrong, units, allowance, 0.25)
    expected = gaffke(np.array([0.5, -0.25, -0.25]), assumed), gaffke(first, assumed)
    assert found == pytest.approx(expected)
    clean = gaffke(np.array([-0.5, -0.25, -0.5, -0.25]), assumed)
    found = p_values_of_errors(np.array([2, 0]), units, allowance, 0.25)
    assert found == pytest.approx([clean, clean, gaffke(first, assumed)], abs=1e-6)


def test_a_training_units_overflow_counts_by_the_share_that_calibrates():
    known = UnitRange(2, np.array([1, 2, 11, 1, 1, 1, 1, 1]))
    allowance = allowance_for(3, np.array([5, 6, 6]), known)
    assert allowance.size == 3 and allowance.overflow == pytest.approx([8 * 2 / 6])
    assert allowance_for(3, np.array([5, 6, 6]), 7).size == 7
    assert not Allowance(1, np.array([True, False]), np.zeros(0)).is_for_single_cases
    assert not Allowance(1, np.array([True]), np.array([0, 0.5])).is_for_single_cases


def by_class(n, epsilon, scores=None):
    """Every case is of the second class, and the model gives none of them that label."""
    scores = np.linspace(0.1, 0.4, n) if scores is None else scores
    seen = Seen(np.arange(n)[:, None], np.ones(n, int), None, np.arange(n))
    shares = np.column_stack([1 - scores, scores])
    return scores, calibrate_by_class(shares, np.zeros(n, int), np.arange(2), epsilon, 0.1, seen)


def test_a_classs_limit_lies_just_below_the_first_error_that_it_cannot_afford():
    for epsilon, delta in ({1: 0.1}, 0.1), ({0: 0.1, 1: 0.1}, 0.05):
        scores, result = by_class(200, epsilon)
        afforded = int(binom.ppf(delta, 200, 0.1)) - 1
        assert scores[afforded] - 1e-5 < result.limits[1] < scores[afforded]
        assert result.refusal_rate == pytest.approx(1 - afforded / 200)
        assert result.certified_error == {1: 0.1} and "Confidence 0.9 that" in result.summary
        assert "lowest score" not in result.summary
    assert result.has_failed and "at least 29 calibration cases of that class" in result.summary
    assert "lowest score" in by_class(200, {1: 0.1}, np.zeros(200))[1].summary


def test_specialists_weights_follow_the_rule_of_sleeping_experts():
    mixer = Specialists(3, epsilon=0.2)
    mixer.learn_one(["a", "b", None], "a")
    rate = math.sqrt((math.log(4) + 1) / 4)
    awake = np.exp(-rate * np.array([0, 1, 0.2]))
    weights = np.insert(0.75 * awake / awake.sum(), 2, 0.25)
    assert mixer.weights == pytest.approx(weights / 2 + 1 / 8)
    assert mixer.expected_answers == pytest.approx(2 / 3)
    variance = 0.72 * (0.8**2 + 0.2**2) / 3
    assert mixer.regret_bound() == pytest.approx(math.log(4 * 2) / rate + rate * variance)


def test_a_new_epoch_keeps_the_regret_of_the_last():
    mixer = Specialists(1, epsilon=0.01)
    while mixer.allowance == 4:
        before = mixer.regret_bound()
        mixer.learn_one(["a"], "b")
    assert mixer.allowance == 8 and mixer.weights.tolist() == [0.5, 0.5]
    assert before < mixer.earlier_regret < before + 0.5


def test_a_model_is_the_same_until_its_numbers_move_by_about_a_percent():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 3))
    model = LogisticRegression().fit(x, x.sum(axis=1) > 0.5)
    record, coefficients = record_of(model), model.coef_ * 1
    for factor, differs in (1.005, False), (1.02, True), (-1, True):
        model.coef_ = coefficients * factor
        assert bool(difference(record, model)) == differs


def test_a_threshold_is_saved_where_a_policy_is_looked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    x = np.linspace(-1, 1, 300)[:, None]
    model = RefusalClassifier(LogisticRegression()).fit(x, x[:, 0] > 0)
    model.save("~/threshold")
    assert load_policy("~/threshold", estimator=model.estimator_).threshold_ == model.threshold_


def test_a_stream_calibrates_each_model_on_just_the_cases_that_it_did_not_see():
    x = np.arange(400.0)[:, None]
    y = np.random.default_rng(0).integers(2, size=400)
    stream = OnlineRefusal(KNeighborsClassifier(1), epsilon=0.2)  # always right on its own cases
    assert stream.run(x, y)[1].all()
    for substream, (model, _) in stream.judges.items():
        assert model.kneighbors(x[[substream, 1 - substream]])[0].ravel().tolist() == [1, 0]


@pytest.mark.parametrize(("sizes", "stretch"), [([4] * 500, 4), ([4] + [1] * 1996, 6.999)])
def test_starts_lie_later_among_units_and_later_still_among_small_ones(sizes, stretch, monkeypatch):
    asked, units = [], np.repeat(np.arange(len(sizes)), sizes)
    monkeypatch.setattr(rules, "start_counts", lambda *a: asked.append(a) or start_counts(*a))
    calibrate(np.arange(2000.0), np.zeros(2000, bool), 0.1, units=units)
    assert asked == [(round(2000 / stretch), 0.1, 0.1)]


def test_only_a_mapping_of_columns_becomes_a_table():
    texts = ["one text", "another"]
    assert collected(texts) is texts and collected({"a": [1, 2]}).shape == (2, 1)


def test_any_missing_score_is_a_refusal_by_class():
    scores, classes = np.array([[np.nan, 0.1], [0.9, 0.1]]), np.arange(2)
    assert excess_over_limits(scores, np.zeros(2), classes, [np.inf, 0.6]).tolist() == [
        np.inf,
        -0.5,
    ]
