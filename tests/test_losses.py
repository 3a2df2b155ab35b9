import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import l2d_bench as l2d
from l2d_bench.methods.logits import Logits

WORKED = [
    (l2d.RealizableSurrogate, {"alpha": 1.0}, 0.757851, 1.583790),
    (l2d.RealizableSurrogate, {"alpha": 0.5}, 1.017913, 1.430883),
    (l2d.CrossEntropySurrogate, {"alpha": 1.0}, 2.917580, 1.583790),
    (l2d.CrossEntropySurrogate, {"alpha": 0.5}, 2.125685, 1.583790),
    (l2d.OneVsAll, {}, 2.837355, 3.337355),
    (l2d.MixtureOfExperts, {}, 0.696083, 1.318542),
    (l2d.AsymmetricSoftmax, {}, 2.041898, 1.905027),
]


def logits(values, y):
    g = torch.as_tensor(values, dtype=torch.float32)[:, None]
    return Logits(g[:-1], g[-1], torch.tensor([y]))


@pytest.mark.parametrize(("kind", "options", "right", "wrong"), WORKED)
def test_worked_values(kind, options, right, wrong):
    losses = kind().loss(logits([1, -0.5, 0.25, 0.5], 2), **options)
    assert [float(loss) for loss in losses] == pytest.approx([right, wrong], abs=2e-6)


@pytest.mark.parametrize(("kind", "options"), [row[:2] for row in WORKED])
@pytest.mark.parametrize("values", [[1e6, -1e6, 0, 3e5], [-1e6, -1e6, 1e6, -1e6], [0, 0, 0, 1e6]])
def test_huge_logits_give_finite_losses_and_gradients(kind, options, values):
    g = torch.tensor(values, dtype=torch.float32, requires_grad=True)
    total = sum(kind().loss(logits(g, 1), **options)).sum()
    assert total.isfinite() and torch.autograd.grad(total, g)[0].isfinite().all()


@given(st.lists(st.floats(-20, 20), min_size=4, max_size=4), st.integers(0, 2), st.booleans())
def test_rs_is_never_below_the_system_loss(values, y, human_right):
    g = logits(values, y)
    loss = l2d.RealizableSurrogate().loss(g, alpha=1.0)[0 if human_right else 1]
    is_right = human_right if g.defer > g.top else g.labels == y
    assert 2 * loss / math.log(2) >= (not is_right) - 1e-5


def test_rs_vanishes_as_a_perfect_solution_is_scaled_up():
    answered, _ = l2d.RealizableSurrogate().loss(logits([50, 0, -50], 0), alpha=1.0)
    deferred, _ = l2d.RealizableSurrogate().loss(logits([0, -50, 50], 1), alpha=1.0)
    assert answered < 1e-6 and deferred < 1e-6


@pytest.mark.parametrize(
    "method",
    [
        l2d.CrossEntropySurrogate(alpha=1.0),
        l2d.OneVsAll(),
        l2d.AsymmetricSoftmax(),
        l2d.CompareConfidence(),
    ],
)
def test_consistent_surrogates_recover_the_bayes_rule(method):
    p_y, p_right = np.array([0.9, 0.6, 0.2, 0.45]), np.array([0.75, 0.8, 0.95, 0.35])
    rng = np.random.default_rng(0)
    kind = rng.integers(4, size=6000)
    y = rng.random(6000) < p_y[kind]
    human = np.where(rng.random(6000) < p_right[kind], y, ~y)
    method.set_params(epochs=40, weight_decay=0, lr=0.05).fit(np.eye(4)[kind], y, human)
    assert list(method.defer(np.eye(4))) == list(p_right > np.maximum(p_y, 1 - p_y))
    assert list(method.predict(np.eye(4))[[0, 3]]) == [True, False]
