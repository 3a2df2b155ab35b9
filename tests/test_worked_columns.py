"""How columns become features, on examples small enough to work by hand."""

from collections import Counter
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import chi2

from l2d_bench import InputError
from l2d_bench.policy.columns import Columns, checks, from_version_1
from l2d_bench.policy.columns.base import Tally
from l2d_bench.policy.columns.category import Category
from l2d_bench.policy.columns.date import CYCLES, Date, drifts
from l2d_bench.policy.columns.learning import kind_of
from l2d_bench.policy.columns.number import Number
from l2d_bench.policy.columns.outliers import usual_range, usual_ranges
from l2d_bench.policy.columns.probabilities import (
    class_named_in,
    column_named,
    given_log_probabilities,
)
from l2d_bench.policy.columns.scaling import Scaling
from l2d_bench.policy.parts import from_data
from l2d_bench.policy.version_1 import network_of
from l2d_bench.tables.dates import DAY
from l2d_bench.tables.values import Conventions
from l2d_bench.training.models import build

USUAL = np.arange(100.0, 200)


def test_probabilities_may_be_rounded_but_no_further():
    def read(*second):
        return given_log_probabilities({"a": np.full(2, 0.5), "b": np.array(second)}, ["a", "b"])

    assert np.exp(read(0.5, 0.525))[1] == pytest.approx([0.5, 0.525])
    for wrong in 0.535, 0.465:
        with pytest.raises(InputError, match=rf"\[0.5, {wrong}\]"):
            read(0.5, wrong)


def test_a_probability_column_is_for_the_longest_class_that_it_names():
    assert class_named_in("p_high_risk", ["risk", "high risk"]) == "high risk"
    assert [column_named(k, ["a", "b"]) for k in (-2, 1)] == ["a", "b"]
    for position in -3, 2:
        with pytest.raises(InputError, match="no column at"):
            column_named(position, ["a", "b"])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("extra", "highest"),
    [
        ([1180], 1180),  # within ten ranges of the rest
        ([1200], 199),
        ([1200, 1300], 199),
        ([1200, 1300, 1400], 1400),  # a second population
        ([9000] * 20, 9000),
        ([11_000] * 20, 199),  # a code, a hundred ranges away
        ([11_000] * 40, 11_000),
    ],
)
def test_which_values_are_wild(extra, highest, sign):
    values = sign * np.append(USUAL, extra)
    expected = sorted([sign * 100, sign * highest])
    assert list(usual_range(values)) == expected
    column = values[:, None]
    assert usual_ranges(column, column.min(0), column.max(0))[:, 0].tolist() == expected


def test_a_wild_value_stands_just_beyond_the_others():
    values, tamed = np.append(USUAL, [1e9, -1e9]), np.append(USUAL, [208.9, 90.1])
    scaling, had_wild = Scaling.learn([values[:, None]], None)
    assert had_wild.all()
    assert (scaling.centre[0], scaling.scale[0]) == pytest.approx((tamed.mean(), tamed.std()))
    later = scaling.apply([np.array([[1180], [1200], [-880], [-900.0]])], None)[:, 0]
    assert later * tamed.std() + tamed.mean() == pytest.approx([1180, 208.9, -880, 90.1], rel=1e-5)


def test_a_flag_stays_two_units_wide_and_a_constant_counts_for_nothing():
    values = np.column_stack([np.arange(100) < 2, np.full(100, 7.0)])
    features = Scaling.learn([values], None)[0].apply([np.array([[1.0, 9], [0, 7]])], None)
    assert features == pytest.approx(np.array([[1.96, 0], [-0.04, 0]]))


def test_drift_is_found_when_it_is_there_and_seldom_otherwise():
    rng, times = np.random.default_rng(0), np.arange(300.0) // 100 * DAY  # ties make waves uneven

    def share_found(rates):
        return np.mean([drifts((rng.random(300) < rates) * 1, times) for _ in range(200)])

    assert share_found(0.3) < 0.04
    assert share_found(np.repeat([0.2, 0.35, 0.5], 100)) > 0.8
    assert share_found(np.repeat([0.2, 0.5, 0.2], 100)) > 0.9


def test_a_date_counts_only_where_the_log_has_seen_it():
    days = np.array([day for day in range(7, 1008) if day % 7 < 5], float)
    date = Date.learn("opened", days * DAY, Conventions(), [(days > 500) * 1])
    assert (date.first, date.last, date.margin) == (7, 1005, pytest.approx(998 / 500))
    assert date.cycles == {"week": [0, 1, 2, 3, 4], "year": list(range(12))}
    features = date.features(np.array([100, 1006, 1010]) * DAY, Tally())
    assert features[:, 0].tolist() == [100, 1005, np.median(days)]
    week = np.array(CYCLES["week"].wave(days * DAY)).mean(axis=1)
    angle = 2 * np.pi * 2 / 7
    assert features[:2, 1:3] == pytest.approx(np.array([[np.sin(angle), np.cos(angle)], week]))


def test_a_version_1_cnn_scores_as_its_module_did():
    module = build("cnn", (3, 32, 32), 4, seed=0).eval()
    weights = {name: value.numpy() for name, value in module.state_dict().items()}
    images = np.random.default_rng(0).integers(256, size=(3, 3, 32, 32), dtype=np.uint8)
    expected = module(torch.tensor(images).float()).detach().numpy().T
    assert from_data(network_of("cnn", weights, 4), {})(images) == pytest.approx(expected, abs=1e-5)


def test_a_code_for_unknown_is_far_from_the_middle_wherever_that_lies():
    assert usual_range(np.append(USUAL - 9000, [9000] * 20)) == (-8900, -8801)


def test_a_category_counts_what_is_filled_matched_and_unseen():
    column = Category.learn("x", pd.Series(["web"] * 5 + ["007"] * 2 + ["once", "NA", None]))
    assert (column.share_filled, column.share_matched) == (0.8, 0.7)
    tally, cells = Tally(), ["Web", 7, "fax", "NA", ""]
    flags = column.features(np.array([0, 1, 2, 2, 3, 3, 3, 4]), cells, tally)
    assert flags.sum(axis=0).tolist() == [1, 1] and flags[:2].diagonal().all()
    assert [tally.unseen["x"], tally.empty["x"], tally.spelled_blank["x"]] == [2, 4, 3]


@pytest.mark.parametrize(
    ("in_training", "n_empty", "is_refused"),
    [(1, 949, False), (1, 951, True), (0.15, 969, False), (0.15, 971, True), (0.09, 1000, False)],
)
def test_how_empty_a_column_may_come(in_training, n_empty, is_refused):
    column, tally = Number(name="x", share_filled=in_training), Tally(1000, Counter(x=n_empty))
    with pytest.raises(InputError, match="is empty") if is_refused else nullcontext():
        checks.require_filled([column], tally)


@pytest.mark.parametrize(
    ("matched", "n_empty", "n_unseen", "is_told"),
    [(1, 400, 299, 0), (1, 400, 301, 1), (1, 900, 99, 0), (1, 890, 101, 1), (0.6, 0, 1000, 0)],
)
def test_how_many_categories_may_be_new(matched, n_empty, n_unseen, is_told):
    column = Category(name="x", categories=["a"], aliases={}, share_matched=matched)
    tally = Tally(1000, Counter(x=n_empty), Counter(x=n_unseen))
    assert len(checks.remarks_on_unseen([column], tally)) == is_told


@pytest.mark.parametrize("n_late", range(36, 48))
def test_drift_is_a_chi_squared_test_on_three_waves(n_late):
    times = np.arange(200.0)
    codes = np.append(np.arange(100) % 5 == 0, np.diff(np.arange(101) * n_late // 100) > 0)
    waves = np.cos(np.pi * np.outer([1, 2, 3], (times + 1) / 200))
    statistic = 200 * sum(np.corrcoef(wave, codes)[0, 1] ** 2 for wave in waves)
    assert drifts(1 * codes, times) == (chi2.sf(statistic, 3) < 0.005)


def test_one_class_or_one_day_shows_no_drift(recwarn):
    assert not drifts(np.zeros(50, int), np.arange(50.0))
    assert not drifts(np.arange(50) // 25, np.zeros(50)) and not recwarn


@pytest.mark.parametrize(("years", "has_trend"), [(14, False), (16, True)])
def test_dates_that_span_many_years_keep_their_trend(years, has_trend):
    days = np.append(np.linspace(1000, 1000 + 365 * years, 99), np.nan)
    date = Date.learn("born", days * DAY, Conventions(), [np.arange(100) % 2])
    assert (date.last - date.first, date.margin * 20) == pytest.approx(
        [365 * years * has_trend] * 2
    )
    assert date.share_filled == 0.99 and date.feature_names()[-1] == "born is missing"


def test_a_class_with_no_column_gets_what_the_others_leave():
    by_class = {"a": np.array([0.2]), "c": np.array([0.5])}
    assert np.exp(given_log_probabilities(by_class, "abc"))[0] == pytest.approx([0.2, 0.3, 0.5])


def test_a_wild_value_among_tiny_ones_is_found():
    column = np.append(np.linspace(0, 1e-3, 500), 1)[:, None]
    assert usual_ranges(column, column.min(0), column.max(0))[:, 0].tolist() == [0, 1e-3]


def test_an_array_is_read_as_the_table_that_it_stands_for():
    table = pd.DataFrame({"amount": np.arange(6.0), "code": pd.Categorical([1, 2] * 3)})
    columns, features = Columns.learn(table, np.arange(2))
    assert np.array_equal(columns.reader().read(table.to_numpy(float)).x, features.x)


def test_too_many_numbers_are_refused(monkeypatch):
    monkeypatch.setattr("l2d_bench.policy.columns.fitted.MAX_NUMBERS", 29)
    with pytest.raises(InputError, match="10 cases of 3 features"):
        Columns.learn(np.arange(30.0).reshape(10, 3), np.arange(2))


def test_version_1_kept_the_top_probability_as_a_last_column():
    old = {"shape": [3], "columns": None, "names": ["x0", "x1", "top"]}
    upgraded = from_version_1(old | {"centre": np.zeros(3), "scale": np.ones(3)}, {"yes": -1})
    assert (upgraded["shape"], upgraded["probabilities"]) == ([2], {"yes": "x1"})


def test_a_filled_column_that_never_varies_or_never_repeats_is_named():
    table = pd.DataFrame({"x": range(40), "same": 1, "note": [f"n {k}" for k in range(40)]})
    with pytest.warns(UserWarning) as warned:
        Columns.learn(table, np.arange(2))
    unique, constant = (str(warning.message) for warning in warned)
    assert "from 'note', where" in unique and "from 'same': all alike" in constant


@pytest.mark.parametrize(
    ("categories", "n_empty", "n_spelled", "is_told"),
    [(["na", ""], 5, 0, 1), (["na", ""], 5, 1, 0), (["na", ""], 0, 0, 0), (["na", "a"], 5, 0, 0)],
)
def test_when_gaps_have_swallowed_a_category(categories, n_empty, n_spelled, is_told):
    column = Category(name="x", categories=categories, aliases={})
    tally = Tally(200, Counter(x=n_empty), spelled_blank=Counter(x=n_spelled))
    assert len(checks.remarks_on_lost_blanks([column], tally)) == is_told


@pytest.mark.parametrize(
    ("cells", "typed", "kind"),
    [
        (["1", "2"] * 20, True, "category"),
        (["1", "2"] * 20, False, "number"),
        (["1", "2.5"] * 20, True, "number"),
        (list(map(str, range(40))), True, "number"),
    ],
)
def test_digits_left_as_text_among_typed_columns_are_codes(cells, typed, kind):
    assert kind_of(pd.Series(cells), has_types=typed) == kind


def test_a_value_that_is_wild_only_below_gives_way_too():
    scaling = Scaling.learn([USUAL[:, None]], None)[0]
    later = scaling.apply([np.array([[150], [-1e9]])], None)[:, 0]
    assert later * USUAL.std() + USUAL.mean() == pytest.approx([150, 90.1], rel=1e-5)


def test_an_array_of_words_is_refused():
    with pytest.raises(InputError, match="must hold numbers"):
        Columns.learn(np.array([["a"], ["b"]]), np.arange(2))
