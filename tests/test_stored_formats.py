"""Files written in each released format open and decide as they did. Never regenerate them: add
a folder for a new format version."""

import importlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import FIRST_RELEASE, decided, teamwork
from sklearn.linear_model import LogisticRegression

from l2d_bench import InputError, load_policy, load_results, load_runs, storage
from l2d_bench.experiment.results import Run

STORED = Path(__file__).parent / "stored" / "v1"
CASES = pd.read_csv(STORED / "cases.csv", parse_dates=["when"])
EXPECTED = json.loads((STORED / "expected.json").read_text())
MORE = STORED.with_name("v1-more")
MORE_EXPECTED = json.loads((MORE / "expected.json").read_text())
V2 = STORED.with_name("v2")
V2_EXPECTED = json.loads((V2 / "expected.json").read_text())


@pytest.mark.parametrize("name", [*FIRST_RELEASE, "forest"])
def test_a_policy_decides_as_it_did(name):
    labels, deferred, scores = decided(load_policy(STORED / f"{name}.policy"), CASES)
    assert [labels.tolist(), deferred.tolist()] == EXPECTED[name][:2]
    assert scores == pytest.approx(EXPECTED[name][2], abs=1e-5)


@pytest.mark.parametrize("name", MORE_EXPECTED)
def test_a_less_usual_policy_decides_as_it_did_and_after_saving_anew(name, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(MORE)
    users_code = importlib.import_module("old_plug_ins")
    supplied = {"model": getattr(users_code, name)} if "stackable" in name else {}
    cases = pd.read_csv(MORE / "cases.csv", parse_dates=["when"])
    load_policy(MORE / f"{name}.policy", **supplied).save(tmp_path / "anew")
    for path in (MORE / f"{name}.policy", tmp_path / "anew"):
        labels, deferred, scores = load_policy(path, **supplied).assign(cases).to_numpy().T.tolist()
        assert [labels, deferred] == MORE_EXPECTED[name][:2]
        assert scores == pytest.approx(MORE_EXPECTED[name][2], abs=1e-5)


def test_a_plug_in_of_the_earlier_contract_is_told_how_to_upgrade(monkeypatch):
    monkeypatch.syspath_prepend(MORE)
    with pytest.raises(InputError, match="upgrade step"):
        importlib.import_module("old_plug_ins").Centroids().fit(*teamwork(50))


@pytest.mark.parametrize("name", ["ova", "conformal", "online", "specialists"])
def test_a_runs_metrics_are_computed_as_they_were_stored(name):
    stored = storage.read_archive(MORE / f"{name}.run", "run")["metrics"]
    computed = Run.load(MORE / f"{name}.run").metrics
    assert {key: computed[key] for key in stored} == pytest.approx(stored, nan_ok=True)


def test_a_refusal_threshold_is_as_it_was():
    estimator = LogisticRegression().fit([[0], [1]], [0, 1])
    assert (
        load_policy(STORED / "refusal.policy", estimator=estimator).threshold_
        == EXPECTED["refusal"]
    )


def test_a_run_is_whole():
    (run,) = load_runs(STORED / "results")
    assert (
        run.decisions.accuracy()
        == load_results(STORED / "results")["system_accuracy"][0]
        == EXPECTED["run"]
    )
    assert np.array_equal(run.decisions.deferred, run.decisions.score > run.threshold)


def test_a_newer_format_asks_for_an_upgrade(monkeypatch):
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="upgrade"):
        load_policy(STORED / "MILP.policy")


@pytest.mark.parametrize("name", V2_EXPECTED["policies"])
def test_a_policy_of_version_2_decides_as_it_did(name):
    decisions = load_policy(V2 / f"{name}.policy").assign(pd.read_csv(V2 / "cases.csv"), 30)
    labels, deferred, scores = V2_EXPECTED["policies"][name]
    assert [decisions["prediction"].tolist(), decisions["defer"].tolist()] == [labels, deferred]
    assert decisions["defer_score"].tolist() == pytest.approx(scores, abs=1e-5)


def test_a_run_of_version_2_keeps_its_metrics():
    metrics = Run.load(V2 / "queue.run").metrics
    assert {name: metrics[name] for name in V2_EXPECTED["run"]} == pytest.approx(V2_EXPECTED["run"])
