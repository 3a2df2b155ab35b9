"""Named teams and fusing, in Python: against simulated people whose skill is known."""

import itertools
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import quick, teamwork
from scipy.special import expit

import l2d_bench
from l2d_bench import Answers, InputError, Scores, load_policy
from l2d_bench.costs import Costs
from l2d_bench.errors import NotApplicableError
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.teamwork import ABSENT, Seats
from l2d_bench.policy.assignment import CapacityWarning
from l2d_bench.policy.consulting import Consulting
from l2d_bench.policy.panel import everyone, offers_of
from l2d_bench.policy.people import FixedConfusion
from scripts.bench.assignment import by_linear_programme

NAMES = ["Ann", "Bob", "Cy"]
TEAM_METHODS = ["AutoDefer", "DeCCaF", "CrossEntropySurrogate", "OneVsAll", "MixtureOfExperts"]
TEAM_METHODS += ["TwoStage"]


def auto(name="AutoDefer", **options):
    return getattr(l2d_bench, name)(candidates=["linear"], **{"team": "named"} | options)


def specialists(n, seed=0, skill=None):
    """Ann knows the left and Bob the right. Cy is middling. Also: everyone's answers."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 2)), columns=["side", "clue"])
    y = (rng.random(n) < expit(1.5 * X["clue"])).to_numpy(int)
    left = X["side"].to_numpy() < 0
    skill = skill or [np.where(left, 0.97, 0.55), np.where(left, 0.55, 0.97), 0.75]
    said = {k: np.where(rng.random(n) < p, y, 1 - y) for k, p in zip(NAMES, skill, strict=True)}
    return X, y, pd.DataFrame(said)


def one_a_case(said, seed=0):
    who = np.random.default_rng(seed).integers(said.shape[1], size=len(said))
    return said.to_numpy()[np.arange(len(said)), who], said.columns.to_numpy()[who]


def errors(decided, y, said):
    person = said.columns.get_indexer(decided["assigned_to"])
    answer = said.to_numpy()[np.arange(len(y)), person]
    return (np.where(decided["defer"], answer, decided["prediction"]) != y).mean()


def fit(method, n=3000, **truth):
    X, y, said = specialists(n, **truth)
    human, who = one_a_case(said)
    return method.fit(X, y, human, who=who)


@pytest.fixture(scope="module")
def team():
    return fit(auto(deferral_cost=0.02)).policy_


@pytest.mark.parametrize("name", TEAM_METHODS)
def test_each_case_goes_to_whoever_knows_it(name, tmp_path):
    method = auto(name) if name in TEAM_METHODS[:2] else quick(name, team="named", epochs=100)
    X, y, said = specialists(3000, seed=1)
    decided = fit(method).assign(X)
    assert errors(decided, y, said) < 0.075  # a pool can do no better than 0.2
    clear = decided["defer"] & (X["side"].abs() > 1)
    assert (decided["assigned_to"] == np.where(X["side"] < 0, "Ann", "Bob"))[clear].mean() > 0.95
    assert method.score(X, y, said) == pytest.approx(1 - errors(decided, y, said))
    method.save(tmp_path / "policy")
    pd.testing.assert_frame_equal(load_policy(tmp_path / "policy").assign(X), decided)


def test_cross_fitting_averages_a_teams_networks():
    X, y, said = specialists(2000, seed=1)
    method = fit(quick("OneVsAll", team="named", cross_fit=True, costs={1: 2}))
    assert errors(method.assign(X), y, said) < 0.09


def test_the_best_person_and_a_random_one():
    skill = [0.7, 0.95, 0.8]
    X, _, _ = specialists(3000, seed=1)
    best = fit(auto("BestPerson"), skill=skill)
    assert set(best.assign(X)["assigned_to"]) == {"Bob", None}
    assert set(best.assign(X, available=["ann", "cy"])["assigned_to"]) == {"Cy", None}
    anyone = fit(auto("RandomPerson"), skill=skill).assign(X)["assigned_to"]
    assert anyone.value_counts(normalize=True).tolist() == pytest.approx([1 / 3] * 3, abs=0.04)


@pytest.mark.parametrize("name", ["CrossEntropySurrogate", "OneVsAll"])
def test_a_team_of_one_is_the_method_for_a_pool(name):
    X, y, human = teamwork(n_classes=3)
    human = np.where(np.arange(len(y)) % 5, human, np.nan)
    pool = quick(name).fit(X, y, human)
    named = quick(name, team="named").fit(X, y, pd.DataFrame({"ann": human}))
    assert named.chosen_ == pool.chosen_ and (named.defer(X) == pool.defer(X)).all()
    assert named.defer_score(X) == pytest.approx(pool.defer_score(X), abs=1e-3)


def test_the_team_losses_are_the_published_formulas():
    classes, people, right = np.array([1, -0.5, 0.25]), np.array([0.5, -1]), np.array([1.0, 0])
    logit, shares = (
        torch.tensor([*v, fill])[:, None] for v, fill in ((people, ABSENT), (right, 0))
    )
    g = Logits(torch.tensor(classes)[:, None], logit.logsumexp(0), torch.tensor([2]))
    batch = {"alpha": 1, "right": 0.5, "model_right": 1}

    def softmax(*logits):
        return np.exp(logits) / np.exp(logits).sum()

    p, w, u = softmax(*classes, *people), softmax(0, *people), softmax(1, *people)
    expected = {
        "CrossEntropySurrogate": -np.log(p[2] * p[3]),
        "OneVsAll": -np.log(expit(np.r_[classes, people] * [-1, -1, 1, 1, -1])).sum(),
        "MixtureOfExperts": -np.log(w[0] * softmax(*classes)[2] + w[1]),
        "TwoStage": -np.log(u[0] * u[1]),
    }
    for name, value in expected.items():
        assert quick(name).team_loss(g, Seats(logit, shares), batch).item() == pytest.approx(value)


@pytest.mark.parametrize("fuse", [False, True])
def test_gains_and_final_labels_against_brute_force(fuse):
    rng, n = np.random.default_rng(0), 40
    shares, confusion = rng.dirichlet([1] * 3, n), rng.dirichlet([1] * 3, 3)
    amounts = rng.uniform(0, 5, (n, 1))
    layers = Costs(by_class={0: "amount", 1: {0: 3, 1: 0.2}}).matrix(np.arange(3))
    matrices = layers[0] + amounts[:, :, None] * layers[1]
    labels = np.einsum("iy,iyd->id", shares, matrices).argmin(axis=1)
    scorer = Consulting(None, FixedConfusion(confusion), layers, fuse, overlap=0)
    scores = scorer.advise(np.zeros((n, 1)), Scores(labels, None, shares), amounts)
    fused = scores.panels[0].fused(np.zeros(n, int))
    twice = scores.panels[0].combined(Answers.from_labels(np.tile([0, 2], (n, 1))))
    for i, (p, costs) in enumerate(zip(shares, matrices, strict=True)):

        def cost(rule, p=p, costs=costs):
            pairs = itertools.product(range(3), repeat=2)
            return sum(p[y] * confusion[y, h] * costs[y, rule[h]] for y, h in pairs)

        best = min(itertools.product(range(3), repeat=3), key=cost)
        saved = cost([labels[i]] * 3) - cost(best if fuse else [0, 1, 2])
        assert scores.gain[i] == pytest.approx(saved) and tuple(fused[i]) == best
        assert twice[i] == ((p * confusion[:, 0] * confusion[:, 2]) @ costs).argmin()


def test_someone_who_is_nearly_always_wrong_is_avoided_or_read_backwards():
    skill = [0.75, 0.75, 0.02]
    X, y, said = specialists(2000, seed=1, skill=skill)
    assert "Cy" not in set(fit(auto(), skill=skill).assign(X)["assigned_to"])
    fusing = fit(auto(fuse=True), skill=skill)
    decided = fusing.assign(X)
    assert (decided["assigned_to"] == "Cy").mean() > 0.9
    final = fusing.combine(X, said["Cy"].where(decided["defer"]), who=["cy "] * len(X))
    assert (final != y).mean() < 0.03
    assert (final == decided["prediction"])[~decided["defer"]].all()
    assert fusing.score(X, y, said[["Cy"]]) == pytest.approx((final == y).mean(), abs=0.002)


@pytest.mark.parametrize("name", ["AutoDefer", "Kerrigan"])
def test_fusing_helps_a_pool_and_asks_only_where_an_answer_can_matter(name):
    def cases(seed, n=3000):
        rng = np.random.default_rng(seed)
        y = rng.integers(4, size=n)
        human = np.where(rng.random(n) < 0.55, y, rng.integers(4, size=n))
        return rng.normal(size=(n, 4)) + 1.5 * np.eye(4)[y], y, human

    X, y, human = cases(1)
    fusing, plain = (
        m.fit(*cases(0)) for m in (auto(name, team="pool", fuse=True), auto(team="pool"))
    )
    assert fusing.score(X, y, human) > plain.score(X, y, human) + 0.015
    finals = np.array([fusing.combine(X, np.full(len(X), answer)) for answer in range(4)])
    assert (fusing.defer(X) == (finals != fusing.predict(X)).any(axis=0)).all()


def test_without_fusing_the_commonest_answer_stands(team):
    X = pd.DataFrame({"side": [0] * 4, "clue": [3] * 4})
    said = pd.DataFrame([[0, 0, 1], [0, 1, None], [None] * 3, [None, 0, None]], columns=NAMES)
    assert team.combine(X, said).tolist() == [0, 1, 1, 0]


def test_specialists_in_classes_are_found_from_one_answer_a_case():
    def cases(seed, n=1500):
        rng = np.random.default_rng(seed)
        y = rng.integers(6, size=n)
        knows = y[:, None] // 2 == np.arange(9) % 3
        slip = (y[:, None] + rng.integers(1, 6, (n, 9))) % 6
        said = np.where(rng.random((n, 9)) < np.where(knows, 0.95, 0.5), y[:, None], slip)
        return rng.normal(size=(n, 3)) + 5 * np.eye(3)[y // 2], y, pd.DataFrame(said)

    X, y, said = cases(0)
    human, who = one_a_case(said)
    assert auto().fit(X, y, human, who=who).score(*cases(1)) > 0.92  # a pool's best is 0.65


def test_naming_people_who_are_all_alike_costs_next_to_nothing():
    rng = np.random.default_rng(0)
    X, y, _ = specialists(3000)
    human, who = np.where(rng.random(3000) < 0.8, y, 1 - y), rng.integers(30, size=3000)
    new, _, _ = specialists(5000, seed=1)
    chance = expit(1.5 * new["clue"].to_numpy())

    def expected_errors(method):
        decided = method.fit(X, y, human, who=who).assign(new)
        return np.where(decided["defer"], 0.2, abs(decided["prediction"] - chance)).mean()

    assert expected_errors(auto()) < expected_errors(auto(team="pool")) + 0.002


def test_a_batch_is_the_optimum_under_capacities_and_shifts(team):
    X, rng = specialists(500, seed=1)[0], np.random.default_rng(0)
    on_shift = pd.DataFrame(rng.random((500, 3)) < 0.7, columns=["cy", "ANN", " bob"])
    with pytest.warns(CapacityWarning, match="each person's"):
        decided = team.assign(X, capacity={"ann": 40, "bob": 25, "cy": 10}, available=on_shift)
    (offers,) = offers_of(team.scores(X).panels, everyone(500, 3))
    there = on_shift.set_axis(["Cy", "Ann", "Bob"], axis=1)[team.people_].to_numpy()
    gains = np.where(there, offers.gain.reshape(500, 3) - 0.02, -np.inf)
    capacity = [{"Ann": 40, "Bob": 25, "Cy": 10}[name] for name in team.people_]
    person = pd.Index(team.people_).get_indexer(decided["assigned_to"])
    assert np.bincount(person + 1)[1:].tolist() == capacity
    total = gains[person >= 0, person[person >= 0]].sum()
    assert total == pytest.approx(by_linear_programme(gains, capacity))


@pytest.mark.filterwarnings("ignore::l2d_bench.policy.assignment.CapacityWarning")
def test_with_nobody_there_or_no_room_the_model_decides(team):
    X = specialists(50, seed=1)[0].set_axis(range(100, 150))
    for terms in {"available": []}, {"capacity": dict.fromkeys(NAMES, 0)}, {"capacity": 0}:
        decided = team.assign(X, **terms)
        assert decided["assigned_to"].tolist() == [None] * 50 and not decided["defer"].any()
        assert decided.index.equals(X.index)
    assert team.assign(X[:0]).shape == (0, 4)
    assert team.assign(X, capacity=7)["defer"].sum() == 7


@pytest.mark.filterwarnings("ignore::l2d_bench.policy.assignment.CapacityWarning")
def test_daily_capacities_hold_the_audit_too(team):
    X, day = specialists(900, seed=1)[0], np.arange(900) % 3
    capacity = {"Ann": 30, "Bob": 20, "Cy": 0}
    decided = team.assign(X, capacity, time=day, audit=0.05, random_state=0)
    loads = pd.crosstab(day, decided["assigned_to"])
    assert list(loads) == ["Ann", "Bob"] and (loads <= [30, 20]).all().all()
    others = decided["review_chance"] < 1
    assert decided["audited"].sum() == pytest.approx(decided["review_chance"][others].sum(), abs=3)
    assert decided["audited"].sum() >= 36 and decided["defer"].sum() >= 147


@pytest.mark.parametrize("name", ["AutoDefer", "RandomPerson"])
def test_prices_keep_each_person_near_their_share_one_case_at_a_time(name):
    policy = fit(auto(name, workload={"ann": 0.05, "bob": 0.2, "cy": 0.1}), 6000).policy_
    X = specialists(6000, seed=1)[0]
    decided = policy.assign(X)
    shares = decided["assigned_to"].value_counts() / len(X)
    assert shares[NAMES].tolist() == pytest.approx([0.05, 0.2, 0.1], rel=0.25)
    alone = pd.concat(policy.assign(X[k : k + 1]) for k in range(30))
    assert alone["assigned_to"].tolist() == decided["assigned_to"][:30].tolist()
    assert (policy.defer(X) == decided["defer"]).all()


def test_a_budget_and_equal_workloads_need_no_retraining(team):
    X = specialists(6000, seed=1)[0]
    assert 0.16 < team.retuned(budget=0.2).defer(X).mean() <= 0.2
    equal = team.retuned(budget=0.3, workload="equal")
    loads = equal.assign(X)["assigned_to"].value_counts() / len(X)
    assert loads.sum() <= 0.3 and loads.tolist() == pytest.approx([0.1] * 3, abs=0.025)
    with pytest.warns(CapacityWarning):
        assert equal.assign(X, capacity=90)["assigned_to"].value_counts().tolist() == [30] * 3
        lopsided = equal.assign(X[X["side"] < -1])["assigned_to"]
    assert (lopsided == "Ann").mean() <= 0.1


def test_people_have_their_own_fees():
    X, y, said = specialists(3000, seed=1, skill=[0.95, 0.9, 0.6])
    method = fit(auto(deferral_cost={"ANN": 0.3, "bob": 0.01}), skill=[0.95, 0.9, 0.6])
    decided = method.assign(X)
    assert decided["assigned_to"].value_counts(normalize=True)["Bob"] > 0.99
    fees = decided["assigned_to"].map({"Ann": 0.3, "Bob": 0.01}).fillna(0).mean()
    assert method.score(X, y, said) == pytest.approx(1 - errors(decided, y, said) - fees)
    dear = method.retuned(deferral_cost={"bob": 0.3}).assign(X)["assigned_to"]
    assert dear.value_counts(normalize=True)["Ann"] > 0.99
    pool = fit(auto(team="pool", deferral_cost={"ann": 0.3}))
    assert pool.threshold_ == pytest.approx(0.1, abs=0.01)


def test_a_newcomer_or_someone_with_few_answers_is_about_average():
    X, y, said = specialists(3000, skill=[0.9, 0.8, 0.7])
    said = said.assign(Lucky=pd.Series(y[:2]), Idle=np.nan)
    policy = auto(newcomers=["Di"]).fit(X, y, said).retuned(newcomers="Ed")
    assert policy.people_ == [*NAMES, "Lucky", "Idle", "Di", "Ed"]
    gain = {k: policy.assign(X[:300], available=[k])["defer_score"].mean() for k in policy.people_}
    assert gain["Idle"] == pytest.approx(gain["Ed"], abs=1e-4) == gain["Di"]
    assert gain["Cy"] < gain["Di"] < gain["Lucky"] < gain["Ann"]
    assert gain["Di"] == pytest.approx(gain["Bob"], abs=0.03)


def test_costs_time_and_names_in_a_column_together():
    X, y, said = specialists(4000)
    human, who = one_a_case(said)
    who = np.where(np.arange(4000) % 2, who, [f" {name.upper()}" for name in who])
    log = X.assign(analyst=who, filed=np.arange(4000) // 40, amount=np.arange(4000) % 9)
    method = auto(fuse=True, costs={1: "amount", 0: 2}, deferral_cost=0.3, ignore=["amount"])
    method.fit(
        log, y, np.where(np.arange(4000) % 4 < 3, human, np.nan), who="analyst", time="filed"
    )
    assert sorted(map(str.lower, method.people_)) == ["ann", "bob", "cy"]
    new, y, said = specialists(2000, seed=1)
    assert not method.defer(new.assign(amount=0)).any()
    dear = new.assign(amount=6)
    assert method.defer(dear).mean() > 0.5
    assert method.score(dear, y, said) > fit(auto(team="pool", costs={1: 6, 0: 2})).score(
        new, y, said["Cy"]
    )


def test_a_persons_skill_is_followed_as_it_drifts():
    X, y, said = specialists(
        8000, skill=[np.linspace(1, 0.55, 8000), np.linspace(0.6, 0.9, 8000), 0.5]
    )
    decided = auto(half_life=10).fit(X, y, said, time=np.arange(8000) // 80).assign(X)
    assert decided["assigned_to"].value_counts(normalize=True)["Bob"] > 0.95


def test_memory_follows_the_answers_and_not_cases_by_people():
    rng, n, n_people = np.random.default_rng(0), 30_000, 2500
    X, y, _ = specialists(n)
    who = rng.integers(n_people, size=n)
    human = np.where(rng.random(n) < np.where(who % 2, 0.95, 0.5), y, 1 - y)
    tracemalloc.start()
    method = auto(fuse=True).fit(X, y, human, who=who)
    method.score(X, y, human, who=who)
    asked = method.assign(X[:4000])["assigned_to"].dropna().astype(int)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n_people and (asked % 2).mean() > 0.9  # under a byte a pair


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"capacity": {"Dee": 3}}, "capacity names 'Dee'"),
        ({"capacity": {"ann": -1}}, "capacity of 'ann'"),
        ({"capacity": {"ann": 1, "ANN": 2}}, "'Ann' twice"),
        ({"available": {"Dee": [True] * 5}}, "available names 'Dee'"),
        ({"available": {"ann": [True]}}, "one row a case"),
        ({"available": {"ann": ["maybe"] * 5}}, "maybe"),
        ({"available": np.ones((5, 3), bool)}, "named column"),
    ],
)
def test_a_bad_batch_is_named(team, terms, cause):
    with pytest.raises(InputError, match=cause):
        team.assign(specialists(5)[0], **terms)


def test_a_bad_team_is_named():
    X, y, said = specialists(200)
    for who in None, ["Ann", None] * 100:
        with pytest.raises(InputError, match="an answer has no name"):
            auto().fit(X, y, said["Ann"], who=who)
    for options, cause in [
        ({"team": "squad"}, "unknown team"),
        ({"deferral_cost": {"Dee": 1}}, "deferral_cost names 'Dee'"),
        ({"deferral_cost": {"Ann": -1}}, "deferral_cost of 'Ann'"),
        ({"workload": {"Ann": 2}}, "workload is"),
        ({"team": "pool", "newcomers": ["Di"]}, "need team=named"),
    ]:
        with pytest.raises(InputError, match=cause):
            auto(**options).fit(X, y, said)
    with pytest.raises(InputError, match="team=named"):
        auto(team="pool").fit(X, y, said).assign(X, capacity={"Ann": 3})
    for name, options, cause in [
        ("MILP", {"team": "named"}, "takes a pool"),
        ("ConformalDefer", {"team": "named"}, "takes a pool"),
        ("OneVsAll", {"fuse": True}, "cannot fuse"),
        ("OneVsAll", {"team": "named", "deferral_cost": {"Ann": 1}}, "fees that differ"),
    ]:
        with pytest.raises(NotApplicableError, match=cause):
            quick(name, **options).fit(X, y, said)


def test_a_newcomer_moves_nobody_elses_threshold():
    X, method = specialists(300, seed=1)[0], fit(quick("OneVsAll", team="named"))
    later = method.retuned(newcomers=["Di"]).assign(X, available=NAMES)
    pd.testing.assert_frame_equal(later, method.assign(X))


def test_the_log_shows_how_much_answers_to_one_case_overlap():
    X, y, said = specialists(3000, skill=[0.8] * 3)
    copied = said.assign(Bob=said["Ann"], Cy=said["Ann"])
    independent, alike = (auto(fuse=True).fit(X, y, own).policy_ for own in (said, copied))
    assert (independent.scorer.overlap, alike.scorer.overlap) == pytest.approx((0, 1), abs=0.04)
    assert (alike.combine(X, copied) == alike.combine(X, copied[["Ann"]])).mean() > 0.98


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_stored_model_of_people_gives_the_chances_that_were_fitted(n_classes, monkeypatch):
    from l2d_bench.methods.auto import people

    rng, n = np.random.default_rng(0), 1500
    x, y, who = rng.normal(size=(n, 2)), rng.integers(n_classes, size=n), rng.integers(3, size=n)
    logits = 2 * np.eye(n_classes)[y] * (x[:, 0] * (who - 1) + y % 2 * who)[:, None]
    logits[:, 0] += x[:, 1] * who + 2 * (y == 1) * (who == 0)
    said = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    cases = l2d_bench.Cases.from_answers(x, y, said, who=who)
    shares = rng.dirichlet([1] * n_classes, n)
    beliefs, fitted, grow = Scores(y, None, shares, None, shares[::-1]), [], people.add_effects
    monkeypatch.setattr(people, "add_effects", lambda *args: (grow(*args), fitted.extend(args[0])))
    softmax = replace(people.fit_answer_softmax(cases, beliefs, 3, seed=0), trees=None)
    chances = softmax.chances(x, beliefs, np.arange(n), cases.answers.person)[y, :, np.arange(n)]
    assert chances == pytest.approx(people.chances_of(fitted))
    truth = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    assert abs(chances - truth).mean() < 0.06


@pytest.mark.filterwarnings("ignore::l2d_bench.policy.assignment.CapacityWarning")
def test_each_day_is_a_batch_of_its_own(team):
    X, day = specialists(300, seed=1)[0], np.arange(300) % 3
    daily = team.assign(X, {"ann": 9, "bob": 5, "cy": 3}, time=day)
    alone = pd.concat(team.assign(X[day == k], {"ann": 9, "bob": 5, "cy": 3}) for k in range(3))
    pd.testing.assert_frame_equal(daily, alone.sort_index())


def test_an_audit_needs_just_one_person_to_be_there(team):
    X = specialists(900, seed=1)[0]
    on_shift = {"ann": np.arange(900) % 3 == 1, "bob": np.arange(900) % 3 == 2}
    decided = team.assign(X, audit=0.5, available=on_shift, random_state=0)
    nobody, on_merit = np.arange(900) % 3 == 0, decided["defer"] & ~decided["audited"]
    assert (decided["review_chance"] == np.select([nobody, on_merit], [0, 1], 0.5)).all()
    assert set(decided["assigned_to"][on_shift["ann"]]) == {"Ann", None}


def test_one_person_may_have_a_workload_and_the_others_none(team):
    X = specialists(4000, seed=1)[0]
    loads = team.retuned(workload={"ann": 0.05}).assign(X)["assigned_to"].value_counts() / 4000
    assert loads["Ann"] == pytest.approx(0.05, abs=0.02) and loads["Bob"] > 0.3


def test_only_those_who_went_without_are_counted(team):
    X = specialists(300, seed=1)[0]
    with pytest.warns(CapacityWarning, match=f"^{team.defer(X).sum() - 20} cases went without"):
        team.assign(X, capacity=20)


def test_lifting_a_teams_budget_gives_the_prices_of_none():
    rng = np.random.default_rng(0)
    x, y, human = teamwork(400)
    policy = quick("OneVsAll", team="named", budget=0.1).fit(
        x, y, human, who=rng.choice(["a", "b"], 400)
    )
    assert policy.retuned(budget=None).defer(x).mean() > 2 * policy.defer(x).mean()
