"""What a job gives its dataset and its protocol, and how it reads its test cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from conftest import teamwork

from l2d_bench import Cases, Chow, Dataset
from l2d_bench.experiment.jobs import Job
from l2d_bench.experiment.results import Config
from l2d_bench.policy import decider
from l2d_bench.policy.columns import Reader


@dataclass(kw_only=True)
class Survey(Dataset):
    n_train: str = "all"
    person: str = "ann"


def test_an_option_that_a_dataset_declares_is_its_own(tmp_path):
    options = {"n_train": "some", "person": "bob", "test_share": 0.3}
    dataset = Config("survey", f"{__name__}.Survey", options)
    job = Job(dataset, Config("chow", "l2d_bench.Chow", {}), range(1), *[tmp_path] * 3)
    assert (job.make_dataset().n_train, job.make_dataset().person) == ("some", "bob")
    assert (job.protocol.n_train, job.protocol.person, job.protocol.test_share) == (None, None, 0.3)


def test_decisions_read_a_block_at_a_time(monkeypatch):
    x, y, human = teamwork(250)
    X = pd.DataFrame(x).add_prefix("x").assign(amount=np.arange(250.0))
    policy = Chow(costs={1: "amount"}, epochs=3).fit(X, y, human).policy_
    sizes, read = [], Reader.read
    monkeypatch.setattr(decider, "BLOCK", 100)
    monkeypatch.setattr(Reader, "read", lambda self, X: sizes.append(len(X)) or read(self, X))
    decisions = policy.decisions(Cases.from_answers(X, y, human))
    assert sizes == [100, 100, 50]
    assert decisions.amounts[:, 0].tolist() == X["amount"].tolist()
    assert decisions.deferred.tolist() == policy.defer(X).tolist()
