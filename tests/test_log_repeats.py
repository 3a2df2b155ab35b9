"""Logs with a row for each reading."""

import numpy as np
import pandas as pd
import pytest
from conftest import split_of
from logs import table
from sklearn.ensemble import ExtraTreesClassifier
from test_repeats import TABLES, same_groups

from l2d_bench import InputError


def claims(n, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(n, 3)), columns=["amount", "age", "tenure"])
    y = rng.random(n) < 1 / (1 + np.exp(-3 * x["amount"]))
    return x.assign(outcome=y * 1, reviewer=(y ^ (rng.random(n) < 0.1)) * 1)


def readings(cases, extras, copies=3):
    rng = np.random.default_rng(1)
    rows = cases.loc[rng.permutation(cases.index.repeat(copies))]
    n = len(rows)
    columns = {
        "annotator": rng.integers(5, size=n),
        "lead_time": rng.gamma(2, 5, n),
        "n": np.arange(n),
        "person": rng.choice(["al", "bo", "cy"], n),
        "stamp": pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(10**7, size=n), "s"),
    }
    return rows.assign(**{name: columns[name] for name in extras})


@pytest.mark.parametrize("extras", [["annotator", "lead_time"], ["person", "stamp", "n"]], ids=str)
def test_readings_are_joined_despite_columns_about_each_reading(extras, tmp_path):
    log = table(tmp_path, readings(claims(200), extras).to_csv(index_label="id"), id="id")
    cases = log.cases(0)
    assert list(cases.x) == ["amount", "age", "tenure"] and cases.n_answers.tolist() == [3] * 200
    assert f"cannot be features: {', '.join(extras)}." in " ".join(log.notes())


@pytest.mark.parametrize("label", ["each claim's", "rare", "the customer's"])
def test_a_customers_claims_stay_apart_as_a_unit(label, tmp_path):
    log, customer = claims(600).assign(annotator=np.arange(600) % 7), np.arange(600) // 3
    log = log.assign(id=customer, age=log["age"].to_numpy()[customer])
    if label == "rare":
        log["outcome"] = (log["amount"] * log["tenure"] > 2.5) * 1
    if label == "the customer's":
        log = log.assign(outcome=customer % 2, amount=log["amount"] + customer % 2)
    cases = table(tmp_path, log.to_csv(index=False), id="id").cases(0)
    assert len(cases) == 600 and {"amount", "tenure"} < set(cases.x)
    assert same_groups(cases.units, customer)


def test_a_joined_case_has_its_earliest_time_and_any_label(tmp_path):
    content = "id,x,outcome,reviewer,by,at\n1,5,,a,Al,9\n2,6,b,b,al,4\n1,5,a,b,Bo,3\n"
    cases = table(tmp_path, content, id="id", who="by", time="at").cases(0)
    assert cases.y.tolist() == [0, 1] and cases.times.astype("M8[D]").astype(int).tolist() == [3, 4]
    assert cases.answers.people[cases.answers.person].tolist() == ["Al", "Bo", "Al"]


def test_rows_of_one_id_share_their_group_and_their_side_of_a_split(tmp_path):
    content = "id,x,outcome,reviewer,ward\n1,5,a,a,N\n2,6,b,b,S\n1,7,a,b,S\n3,8,b,b,W\n"
    with pytest.raises(InputError, match=r"row 4, column 'ward'.*same id"):
        table(tmp_path, content, id="id", group="ward").cases(0)
    assert same_groups(table(tmp_path, content, id="id", unit="ward").cases(0).units, [0, 0, 0, 1])


HIDERS = [[], ["n"], ["annotator", "lead_time"], ["person"], ["stamp"], ["person", "stamp", "n"]]


@pytest.mark.parametrize("extras", HIDERS, ids=str)
@pytest.mark.parametrize("kind", ["measurements", "ratings", "a tenth repeated"])
def test_repeats_are_found_with_no_id(kind, extras, tmp_path):
    cases = claims(400)
    if kind == "ratings":
        ratings = pd.DataFrame(np.random.default_rng(0).integers(6, size=(400, 12)))
        cases = cases[["outcome", "reviewer"]].join(ratings.add_prefix("q"))
    rows = readings(cases, extras, 1 + (np.arange(400) < 40) if kind == "a tenth repeated" else 3)
    log = table(tmp_path, rows.to_csv(index=False))
    assert same_groups(log.cases(0).units, rows.index)
    assert f"{len(rows) - 400} of the rows repeat an earlier one" in " ".join(log.notes())


@pytest.mark.parametrize("kind", TABLES)
def test_rows_that_are_equal_by_chance_stay_free(kind, tmp_path):
    rng = np.random.default_rng(0)
    log = pd.DataFrame(TABLES[kind](rng, 3000)).add_prefix("x")
    log = log.assign(outcome=rng.integers(2, size=3000), reviewer=0)
    for content in log, log.assign(n=range(3000), amount=rng.normal(size=3000)):
        assert table(tmp_path, content.to_csv(index=False)).cases(0).units is None


def test_the_accuracy_on_a_log_of_readings_is_the_accuracy_on_new_cases(tmp_path):
    extras, columns = ["person", "n"], ["amount", "age", "tenure"]
    log = table(tmp_path, readings(claims(1500), extras).to_csv(index=False))
    new, reported, true = claims(5000, seed=9), [], []
    for seed in range(5):
        split, test = split_of(log, seed)
        memoriser = ExtraTreesClassifier(20, random_state=0).fit(
            split.train.x[columns], split.train.y
        )
        reported.append(memoriser.score(test.x[columns], test.y))
        true.append(memoriser.score(new[columns], new["outcome"]))
    assert np.mean(reported) == pytest.approx(np.mean(true), abs=0.03)
