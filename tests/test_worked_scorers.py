"""What each scorer says, against its formula written out plainly."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from conftest import quick, teamwork
from scipy.special import expit, logit, logsumexp, softmax

from l2d_bench import MILP, Answers, Costs, InputError, Scorer, Scores
from l2d_bench.policy import people
from l2d_bench.policy.blend import Blend, GatedPair, LabelOnly, TwoHeads, log_softmax
from l2d_bench.policy.consulting import Consulting, by_vote, updated
from l2d_bench.policy.files import FileJob, holds_decisions
from l2d_bench.policy.formulas import FORMULAS, Outputs
from l2d_bench.policy.frozen import ChowsRule, RegressedGain, confidence_features
from l2d_bench.policy.networks import DenseNetwork
from l2d_bench.policy.rule import Rule
from l2d_bench.policy.scorers import Average, NetworkScorer
from l2d_bench.policy.stakes import Weighted, class_stakes
from l2d_bench.policy.team_networks import TeamNetwork
from l2d_bench.policy.trees import Forest

G, DEFER = np.array([1, -0.5, 0.25]), 0.5
Q, X = softmax(G), np.array([[*G, DEFER]])


def linear(weight):
    return DenseNetwork([{"kind": "linear", "weight": weight, "bias": np.zeros(len(weight))}])


SAME = linear(np.eye(4))
ASM = expit(DEFER - logsumexp(G[1:]))


@pytest.mark.parametrize(
    ("formula", "gain", "right"),
    [
        ("margin", -0.5, None),
        ("softmax margin", -0.5, np.exp(DEFER) / np.exp(G).sum()),
        ("gate", 0.5, None),
        ("doubt", 1 - Q[0], None),
        ("confidence gap", expit(DEFER) - Q[0], expit(DEFER)),
        ("asymmetric gap", ASM - Q[0], ASM),
        ("sigmoid gap", expit(DEFER) - expit(1), expit(DEFER)),
    ],
)
def test_a_networks_scores(formula, gain, right):
    scores = NetworkScorer(formula, SAME)(X)
    shares = expit(G) / expit(G).sum() if formula == "sigmoid gap" else Q
    assert scores.label == 0 and scores.gain == pytest.approx(gain)
    assert scores.probabilities[0] == pytest.approx(shares)
    assert scores.human_right == (right and pytest.approx(right))


def test_an_existing_models_probabilities_become_each_classs_own_logit():
    logits = FORMULAS["sigmoid gap"].class_logits(Outputs(np.log([[0.2], [1.0]]), None))
    assert logits[:, 0] == pytest.approx(logit([0.2, 1 - 1e-6]))


def test_a_blend_weighs_its_candidates_and_the_persons_average():
    two_heads, label_only = TwoHeads(SAME, 3), LabelOnly(linear(-np.eye(4)[:3]))
    weights = np.array([0.7, 0.2]), np.array([2, 9, 0.6, -0.1])
    blend = Blend([[two_heads] * 2, [label_only]], 3, *weights, np.array([0.8]), 0.25, G / 10)
    shares = softmax(0.5 * G)
    right = 0.25 * expit(2 * DEFER + 0.2 * logit(shares) - 0.1 + G / 10) + 0.75 * 0.8
    scores = blend(X)
    assert scores.probabilities[0] == pytest.approx(shares)
    assert scores.right_by_class[0] == pytest.approx(right, abs=1e-4)
    assert scores.gain[0] == pytest.approx(shares @ right - shares[0], abs=1e-4)


def test_a_gated_pair_has_no_view_of_the_label_where_it_defers():
    (log_shares,), (log_odds,) = GatedPair(SAME).opinion(X)
    trust = 0.95 * expit(-DEFER)
    assert np.exp(log_shares) == pytest.approx(trust * Q + (1 - trust) / 3)
    assert log_odds == pytest.approx([np.tanh(DEFER / 2)] * 3)


def test_rules_on_a_frozen_classifier():
    existing, right = np.log([[0.2, 0.7, 0.1]]), np.array([0.5, 0.9, 1])
    scores = ChowsRule(right)(X, existing)
    assert (scores.label[0], scores.gain[0]) == pytest.approx((1, 0.83 - 0.7))
    entropy = -(np.exp(existing) @ existing.T).item()
    assert confidence_features(existing)[0] == pytest.approx([entropy, 0.7, 0.2, 0.1, 0, 1, 0])
    scores = RegressedGain(linear(np.eye(7)[2:3]))(X, existing)
    assert (scores.label[0], scores.gain[0]) == pytest.approx((1, 0.2))


@dataclass(frozen=True, eq=False)
class Constant(Scorer):
    scores: Scores

    def score(self, x, existing):
        return self.scores


def test_an_average_of_scorers_with_no_probabilities_votes():
    members = [Constant(Scores(np.array([label]), np.array([label + 1.0]))) for label in (0, 2, 2)]
    scores = Average(members)(X)
    assert (scores.label[0], scores.gain[0]) == pytest.approx((2, 7 / 3))


def test_a_person_whose_logit_was_not_trained_gets_the_others_mean():
    scorer = TeamNetwork("gate", linear(np.eye(5)), np.array([True, False, True]))
    scores = scorer(np.array([[0, 1, 2, 50, 6.0]]))
    gains = scores.panels[0].gains(np.zeros(5, int), np.arange(5))
    assert gains.tolist() == [2, 4, 6, 4, 4] and (scores.label, scores.gain) == (1, 4)


def test_stakes_are_what_any_wrong_decision_adds():
    def stakes(costs):
        return class_stakes(Costs(by_class=costs).matrix(np.arange(3)))

    assert stakes({0: {0: 1, 1: 5, 2: 5}}).tolist() == [[4, 1, 1]]
    assert stakes({0: {1: 5}}) is None and stakes({0: {0: 3}}) is None


def test_weights_tilt_the_label_and_not_the_probabilities():
    scorer = Weighted(NetworkScorer("doubt", SAME), np.array([[1, 8, 1.0]]))
    scores = scorer(X, np.log(Q)[None])
    assert scores.label == 1 and scores.probabilities[0] == pytest.approx(Q)


BELIEFS = Scores(np.array([0]), np.zeros(1), np.array([[0.9, 0.1]]), None, np.array([[1, 0.7]]))


def test_the_cues_and_the_chances_of_a_person_with_one_accuracy():
    likely, usual = people.cues(BELIEFS)
    assert 3 * likely[0] == pytest.approx(np.log([0.9001, 0.1001]))
    assert usual[0] == pytest.approx(logit([0.999, 0.7]))
    confusions = np.array([[0, 0.25, 0.75], [1, 0, 0], [1, 0, 0]])
    model = people.Accuracies(logit(np.array([0.6, 0.8])), confusions)
    chances = model.chances(X, BELIEFS, np.zeros(2, int), np.array([0, 7]))
    assert pytest.approx(np.array([[0.6, 0.1, 0.3], [0.8, 0.05, 0.15]])) == chances[0].T
    assert people.confidence(BELIEFS) == 0.9


def test_answers_that_overlap_count_for_less():
    logits = updated(np.ones((3, 1)), np.full((3, 1), 6.0), np.array([0, 1, 5]), overlap=0.5)
    assert logits[:, 0] == pytest.approx([6, 6, 2])
    person = people.FixedConfusion(np.array([[0.7, 0.3], [0.3, 0.7]]))
    scorer = Consulting(Constant(BELIEFS), person, Costs().matrix(np.arange(2)), fuses=True)

    def final(n_against, overlap=0.0):
        (panel,) = replace(scorer, overlap=overlap)(X).panels
        return panel.combined(Answers.from_rows(1, [0], [1], count=n_against)).item()

    # Odds of 9 take three answers at odds of 7 to 3.
    assert [final(2), final(3), final(3, overlap=0.2), final(2000)] == [0, 1, 0, 1]


def test_the_classifier_settles_only_a_tied_vote():
    answers = Answers.from_rows(3, [0, 0, 1, 1], [0, 2, 0, 2], count=[1, 1, 2, 1])
    assert by_vote(answers, np.array([2, 2, 1]), 3).tolist() == [2, 0, 1]


@pytest.mark.parametrize("right_child", [0, 3])
def test_a_tree_that_never_ends_is_refused(right_child):
    tree = dict.fromkeys(("feature", "threshold", "label"), np.zeros(3, int))
    with pytest.raises(InputError, match="damaged"):
        Forest([tree | {"children": np.array([[1, -1, -1], [right_child, -1, -1]])}], 2)


def test_a_linear_pairs_weights_hold_its_threshold():
    x, y, human = teamwork(80)
    policy = replace(
        MILP(n_starts=4, time_limit=0.1).fit(x, y, human).policy_, rule=Rule.for_one(3)
    )
    *slopes, bias = policy.weights_.loc["defer"]
    assert x @ slopes + bias == pytest.approx(policy.defer_score(x) - 3, abs=1e-4)


def test_huge_logits_still_give_probabilities():
    assert log_softmax(np.array([[900.0, 899]]))[0] == pytest.approx(np.log(softmax([1, 0])))
    assert NetworkScorer("doubt", SAME)(1000 * X).probabilities[0] == pytest.approx([1, 0, 0])


def test_a_file_is_counted_and_decided_as_python_does(tmp_path):
    x, y, human = teamwork(80)
    policy = quick("OneVsAll", epochs=5).fit(x, y, human).policy_
    pd.DataFrame(x).add_prefix("x").to_csv(tmp_path / "new.csv", index=False)
    totals = FileJob(policy, probabilities=True).run(tmp_path / "new.csv", tmp_path / "out.csv")
    assert totals == {"cases": 80, "deferred": policy.defer(x).sum()} and totals["deferred"] > 0
    shares = pd.read_csv(tmp_path / "out.csv").filter(like="probability").to_numpy()
    assert shares == pytest.approx(policy.predict_proba(x), abs=1e-6)
    assert holds_decisions(tmp_path / "out.csv") and not holds_decisions(tmp_path / "new.csv")
