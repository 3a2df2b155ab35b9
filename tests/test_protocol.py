"""Which cases train, validate and test, against plain sets and counts."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pytest
from conftest import split_of

from l2d_bench import Answers, Cases, Dataset, InputError, load_results, load_runs
from l2d_bench.data.openml import OpenMLTable
from l2d_bench.data.synthetic import Synthetic
from l2d_bench.experiment.protocol import Protocol, window


@dataclass(kw_only=True)
class Given(Dataset):
    given: Cases
    shuffles: bool = False
    shows_one_answer: bool = False

    def cases(self, seed):
        order = np.random.default_rng(seed).permutation(len(self.given))
        return self.given[order] if self.shuffles else self.given


def crowd(n=1000, **columns):
    """Three people answer each case."""
    rng = np.random.default_rng(0)
    return Cases(
        x=rng.normal(size=(n, 3)),
        y=rng.integers(4, size=n),
        answers=Answers.from_labels(rng.integers(4, size=(n, 3)), people="abc"),
        classes=np.arange(4),
        ids=np.arange(n),
        **columns,
    )


def parts(dataset, seed=0, **protocol):
    split, test = split_of(dataset, seed, **protocol)
    return split.train, split.validation, test


def ids(dataset, seed=0, **protocol):
    return [set(part.ids) for part in parts(dataset, seed, **protocol)]


def said(cases):
    answers = cases.answers
    return set(zip(cases.ids[answers.case], answers.person, answers.label, strict=True))


@pytest.mark.parametrize("shuffles", [False, True])
def test_a_deal_tests_each_case_once(shuffles):
    dataset = Given(given=crowd(), shuffles=shuffles)
    splits = [ids(dataset, seed) for seed in range(10)]
    for train, validation, test in splits:
        assert (len(train), len(validation), len(test)) == (700, 100, 200)
        assert train | validation | test == set(range(1000))
    for deal in (splits[:5], splits[5:]):
        assert sorted(case for *_, test in deal for case in test) == list(range(1000))
    assert len({frozenset(test) for *_, test in splits}) == 10


@pytest.mark.parametrize("protocol", [{}, {"test_share": 0.25}, {"n_train": 300}])
def test_units_and_repeats_stay_whole(protocol):
    cases = crowd(units=np.random.default_rng(1).integers(400, size=1000))
    cases.x[:60] = cases.x[-60:]
    for seed in range(5):
        sides = ids(Given(given=cases), seed, **protocol)
        side = [next((k for k in range(3) if case in sides[k]), None) for case in range(1000)]
        assert side[:60] == side[-60:]
        assert len(set(zip(cases.units, side, strict=True))) == len(set(cases.units))


def test_labels_and_answers_play_no_part():
    cases = crowd()
    other = replace(cases, y=np.sort(cases.y), answers=Answers.from_labels(cases.y))
    for protocol in ({}, {"test_share": 0.3}, {"n_train": 100}):
        assert ids(Given(given=cases), 3, **protocol) == ids(Given(given=other), 3, **protocol)


def test_methods_see_one_answer_and_tests_keep_all():
    cases = crowd()
    train, validation, test = parts(Given(given=cases, shows_one_answer=True))
    assert set(train.n_answers) == set(validation.n_answers) == {1}
    assert said(train) | said(validation) <= said(cases)
    assert said(test) == {row for row in said(cases) if row[0] in test.ids}
    assert np.bincount(train.answers.person) == pytest.approx([700 / 3] * 3, abs=45)
    assert set(parts(Given(given=cases))[0].n_answers) == {3}


def test_a_datasets_own_test_set_is_kept():
    dataset = Given(given=crowd(in_test_set=np.arange(1000) >= 600))
    first, second = ids(dataset, 0), ids(dataset, 7)
    assert first[2] == second[2] == set(range(600, 1000)) and first[1] != second[1]
    assert list(map(len, first)) == [540, 60, 400]


def test_shares_make_a_split_for_each_seed():
    shares = {"test_share": 0.25, "validation_share": 0.25}
    first, second = (ids(Given(given=crowd()), seed, **shares) for seed in (0, 1))
    assert list(map(len, first)) == [500, 250, 250]
    assert len(first[2] & second[2]) == pytest.approx(250 / 4, abs=20)


@pytest.mark.parametrize("folder", ["letter", "codrna"])
def test_the_tables_repeats_stay_on_one_side(data_dir, folder):
    dataset = OpenMLTable(data_dir=data_dir, folder=folder, openml_id=0)
    sides = parts(dataset, test_share=0.25, validation_share=0.25)
    rows = [Counter(map(bytes, side.x)) for side in sides]
    assert len(set().union(*rows)) == sum(map(len, rows)) < sum(map(len, sides)) - 300
    shares = np.array(list(map(len, sides))) / sum(map(len, sides))
    assert shares == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_samples_are_nested_and_leave_the_rest_alone():
    dataset = Given(given=crowd(), shows_one_answer=True)
    smaller, (*_, whole_test) = set(), parts(dataset, 2)
    for n in (40, 200, 800):
        train, validation, test = parts(dataset, 2, n_train=n)
        assert (len(train), len(validation)) == (n * 7 / 8, n / 8)
        assert smaller < said(train) | said(validation) and said(test) == said(whole_test)
        smaller = said(train) | said(validation)
    assert ids(dataset, 2, n_train=800) == ids(dataset, 2)


def test_kept_answers_are_nested_and_tests_keep_theirs():
    dataset, fewer = Given(given=crowd()), set()
    for share in (0.07, 0.5, 1):
        train, validation, test = parts(dataset, answered=share)
        assert [train.answered.mean(), validation.answered.mean()] == [share, share]
        assert fewer < said(train) | said(validation) and set(test.n_answers) == {3}
        assert ids(dataset, answered=share) == ids(dataset)
        fewer = said(train) | said(validation)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"n_train": 1001}, "only 1000 cases"),
        ({"n_train": 0.5}, "n_train must be a whole number"),
        ({"answered": 30}, "answered must be a number from 0 to 1"),
        ({"answered": "30%"}, "answered must be a number from 0 to 1"),
        ({"person": {"kind": "noisy", "accuracy": 80}}, "person.accuracy must be"),
        ({"person": {"kind": "noisy", "accuracy": 1, "share": 1}}, "unknown option of noisy"),
    ],
)
def test_bad_keys_are_named(protocol, message):
    with pytest.raises(InputError, match=message):
        split_of(Synthetic(), **protocol)


def test_the_sweeps_keys_belong_to_the_task_once_set(cli):
    brief = "method=selective", "dataset.n_test=500", "trainer.epochs=2", "seeds=1"
    cli(*brief)
    cli(*brief, "n_train=60", "answered=0.5", "person=noisy", "person.accuracy=0.3")
    plain, swept = sorted(load_runs("results"), key=lambda run: run.finished)
    added = {"n_train": 60, "answered": 0.5, "person": {"kind": "noisy", "accuracy": 0.3}}
    assert swept.dataset.options == plain.dataset.options | added
    assert not {*added, "cross_fit"} & {*plain.dataset.options, *plain.method.options}
    assert swept.n_train == 60 and swept.metrics["human_accuracy"] == pytest.approx(0.3, abs=0.07)
    assert set(load_results()["dataset"]) == {
        "synthetic",
        "synthetic with a simulated noisy person",
    }


def test_the_tables_with_no_human_serve_every_method(cli, data_dir):
    def models():
        return {(run.method.name, run.method.options["model"]) for run in load_runs("results")}

    brief = f"data_dir={data_dir}", "dataset.max_rows=400", "trainer.epochs=2", "seeds=1"
    cli("-m", "method=rs,conformal", "dataset=letter", "person=by_class", *brief)
    assert models() == {("rs", "linear"), ("conformal", "forest")}
    cli("method=conformal", "dataset=letter", "trainer.model=linear", *brief)
    assert ("conformal", "linear") in models()


def dated(y, **columns):
    days = np.datetime64("2026-01-01", "us") + np.arange(len(y)) * np.timedelta64(1, "D")
    answers = Answers.from_labels(np.zeros(len(y), int))
    return Cases(x=days, y=y, answers=answers, classes=np.arange(2), times=days, **columns)


def test_a_window_drops_earlier_cases_of_its_units_and_needs_just_one_outcome():
    y = np.where(np.isin(np.arange(100), [3, 65]), -1, 0)
    is_seen, is_test = window(dated(y, units=np.arange(100) % 55), 1)
    assert np.flatnonzero(is_test).tolist() == list(range(60, 70))
    assert np.flatnonzero(is_seen).tolist() == [*range(5), *range(15, 60)]


def test_a_window_with_no_outcome_is_named_by_its_days():
    y = np.where(np.arange(100) // 10 == 5, -1, 0)
    with pytest.raises(InputError, match="from 2026-02-20 to 2026-03-01 has an outcome"):
        window(dated(y), 0)


def test_a_noisy_spell_shuffles_just_its_own_labels():
    y = Protocol(noisy_spell=[0.2, 0.5]).with_noisy_spell(dated(np.arange(100)), 0).y
    moved = np.flatnonzero(y != np.arange(100))
    assert 20 <= moved.min() < 23 and 47 <= moved.max() < 50


@pytest.mark.parametrize(("all_answers", "n_seen"), [(False, 1), (True, 3)])
def test_only_a_simulated_team_is_seen_one_answer_a_case(all_answers, n_seen):
    class Crowd(Dataset):
        def cases(self, seed):
            return Cases.from_answers(np.arange(50.0)[:, None], [0, 1] * 25, np.zeros((50, 4), int))

    options = {"team_size": 3, "all_answers": all_answers}
    simulated = Protocol(person={"kind": "noisy", "accuracy": 0.8}, **options)
    assert set(simulated.split(Crowd(), 0)[0].train.n_answers) == {n_seen}
    assert set(Protocol(**options).split(Crowd(), 0)[0].train.n_answers) == {3}


def test_a_policy_to_keep_learns_from_all_but_a_datasets_own_test_set():
    split = Protocol().whole(Synthetic(n=50, n_test=7), 0)
    assert len(split.whole) == 50 and not split.whole.in_test_set.any()


def test_each_share_must_be_above_zero():
    with pytest.raises(InputError, match="must be above 0"):
        Protocol(validation_share=0)
