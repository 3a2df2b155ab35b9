"""Rankings, verdicts and tables, on runs whose decisions are planted."""

import io
import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from l2d_bench import Answers
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.experiment.results import Config, Run, running_release
from l2d_bench.report import summaries, sweeps, words
from l2d_bench.report.comparison import Comparison
from l2d_bench.report.curves import curves_figure
from l2d_bench.report.options import FigureOptions
from l2d_bench.report.overview import Overview
from l2d_bench.report.page import write_report
from l2d_bench.report.tables import as_csv
from scripts.leaderboard import leaderboard

N = 1000
CASES = np.arange(N)


def planted(name, wrong, deferred=0, dataset="log", dataset_options=None, groups=None, **options):
    """The classifier errs on the first `wrong` cases, or on a mask; the first `deferred` go to a
    person, who errs on the last 200."""
    decisions = Decisions(
        y=np.zeros(N, int),
        classes=np.array([0, 1]),
        answers=Answers.from_labels((CASES >= N - 200).astype(int)),
        ids=CASES,
        groups=groups,
        prediction=(wrong > CASES if np.isscalar(wrong) else wrong).astype(int),
        score=-1.0 * CASES,
        deferred=deferred > CASES,
    )
    return Run(
        dataset=Config(dataset, "", dataset_options or {}),
        method=Config(name, "l2d_bench.AutoDefer" if name == "auto" else "", options),
        seed=0,
        fingerprint={"dataset": "", "method": ""},
        versions={"l2d-bench": running_release()},
        code={"a.py": ""},
        finished=0.0,
        fit_seconds=1.0,
        n_train=N,
        sampling="folds",
        feature_source="",
        notes=[],
        chosen={},
        threshold=0.0,
        decisions=decisions,
    )


def compared(*runs, reference=None):
    (comparison,) = Comparison.for_each_dataset(list(runs), reference)
    return comparison


def means(table):
    return {row[0]: [cell.split(" ±")[0] for cell in row[1:]] for row in table.rows}


def test_with_a_fee_the_cheapest_wins_and_every_figure_is_a_cost():
    eager = planted("eager", 100, deferred=800, deferral_cost=0.25)
    thrifty = planted("selective", 100, deferred=60, deferral_cost=0.25)
    comparison = compared(eager, thrifty)
    assert words.finding(comparison).startswith("selective wins, with a cost per case of 0.0550")
    assert {name: row[:2] for name, row in means(summaries.summary(comparison)).items()} == {
        "selective": ["0.0550", "96.00"],
        "eager": ["0.2000", "100.00"],
        "human alone": ["0.4500", "80.00"],
        "classifier alone (selective)": ["0.1000", "90.00"],
        "random deferral (selective)": ["0.1210", "89.40"],
        "oracle deferral (selective)": ["0.0250", "100.00"],
    }
    assert means(summaries.leads(comparison))["eager"][::2] == ["+0.1450", "real lead"]
    assert means(summaries.budgets(comparison))["eager"][1:] == [
        "0.0625",
        "0.0250",
        "0.0500",
        "0.1250",
    ]


def test_unequal_costs_are_ranked_in_their_own_units():
    comparison = compared(planted("a", 100, costs={"0": 20}), planted("b", 200, costs={"0": 20}))
    assert means(summaries.summary(comparison))["a"][:2] == ["2.000", "90.00"]
    plain = compared(planted("a", 100), planted("b", 200))
    assert comparison.leads["b"].size.margin() == pytest.approx(plain.leads["b"].size.margin() / 5)


def test_the_oracle_keeps_to_the_budget():
    table = summaries.summary(compared(planted("a", 100, budget=0.04)))
    assert means(table)["oracle deferral (a)"][:2] == ["94.00", "96.00"]


@pytest.mark.parametrize("n_methods", [2, 11])
def test_equally_good_methods_seldom_show_a_real_lead(n_methods):
    rng, n_leads = np.random.default_rng(0), 0
    for _ in range(100):
        runs = [planted(f"m{k}", rng.random(N) < 0.2) for k in range(n_methods)]
        n_leads += len(compared(*runs).ties) < n_methods - 1
    assert n_leads <= 8


def test_a_reference_can_be_really_behind():
    comparison = compared(planted("a", 100), planted("b", 200), planted("c", 202), reference="b")
    assert [comparison.leads[name].verdict for name in "ac"] == ["really behind", "within noise"]
    assert "The reference, b, is really behind a" in words.finding(comparison)


def test_runs_that_were_split_in_different_ways_are_not_paired():
    runs = [planted("a", 100), replace(planted("b", 100), sampling="random")]
    assert len(Comparison.for_each_dataset(runs)) == 2


def test_the_overview_marks_the_best_and_its_ties():
    errors = {"=one": {"a": 100, "b": 102, "c": 200}, "two": {"a": 300, "b": 100, "c": 100}}
    runs = [planted(m, n, dataset=d) for d, own in errors.items() for m, n in own.items()]
    overview = Overview.of(Comparison.for_each_dataset(runs))
    assert means(overview.table()) == {
        "b": ["1.8", "†89.80", "90.00"],
        "a": ["2.0", "90.00", "70.00"],
        "c": ["2.2", "80.00", "90.00"],
    }
    assert overview.table().markdown().count("**90.00") == 3
    table = pd.read_csv(io.BytesIO(as_csv(overview.records())), index_col="method")
    assert table["'=one: mark"].dropna().to_dict() == {"a": "best", "b": "tie"}


def test_one_long_group_name_costs_no_memory():
    groups = np.array(["x" * 100_000, *["a"] * 499, *["b"] * 500], dtype=object)
    run = planted("m", 100, groups=groups)
    comparison = compared(run)
    summaries.summary(comparison)
    tracemalloc.start()
    table, errors = summaries.by_group(comparison), run.decisions.error_by_group()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6 and len(table.header[-1]) < 100
    assert means(table)["m"] == ["100.00", "80.16", "0.00"] and errors["a"] == 99 / 499


@pytest.mark.parametrize(
    ("key", "options", "scale"),
    [
        ("n_train", [{"n_train": 10}, {"n_train": 100}, {}], "log"),
        ("person.skill", [{"person": {"skill": skill}} for skill in (0.5, 0.7, 0.9)], "linear"),
        ("dataset.kind", [{"kind": kind} for kind in "abc"], "linear"),
    ],
)
def test_a_sweep_joins_the_runs_that_differ_in_its_key(key, options, scale):
    runs = [planted("m", 100 * k, dataset_options=own) for k, own in enumerate(options)]
    figure, records = sweeps.against(FigureOptions(x=key), runs, "")
    assert [record["mean"] for record in records] == pytest.approx([100, 90, 80, 80, 80, 80])
    assert [axis.get_xscale() for axis in figure.axes] == [scale]


@pytest.mark.parametrize("metric", ["fit_seconds", "train_errors"])
def test_panels_that_share_an_axis_from_zero_show_every_point(metric):
    values = range(10, 11 + sweeps.MOST_LINES)
    runs = [
        replace(
            planted(f"m{value}", 100, dataset_options={"n": n}),
            fit_seconds=value,
            chosen={"train_errors": value},
        )
        for value in values
        for n in (1, 2)
    ]
    figure, _ = sweeps.against(FigureOptions(x="dataset.n", metrics=(metric,)), runs, "")
    first, second = (axis.get_ylim() for axis in figure.axes)
    assert first == second and first[0] <= 0 and first[1] > max(values)


def test_a_method_that_refuses_everything_is_still_drawn():
    run = planted("m", 100, deferred=N)
    run = replace(run, decisions=replace(run.decisions, answers=Answers.from_rows(N, [], [])))
    assert curves_figure([compared(run)]).axes[0].get_ylim()[1] >= 10


def test_the_leaderboard_keeps_the_tracks_apart():
    errors = {"compas": (100, 101, 300), "chestxray": (80, 200, 120), "imagenet16h": (180, 99, 99)}
    runs = []
    for dataset, (auto, rs, ova) in errors.items():
        runs += [planted("auto", auto, dataset=dataset), planted("rs", 0, dataset=dataset)]
        runs += [
            planted(m, n, dataset=dataset, cross_fit=True) for m, n in (("rs", rs), ("ova", ova))
        ]
    text = leaderboard(runs)
    assert "| compas (dev) | 80.0 | **100.0** |" in text
    assert "| compas (dev) | 80.0 | **90.0** | †89.9 | 70.0 |" in text
    assert "every baseline: chestxray." in text and "behind one: imagenet16h." in text
    assert "rs (equal terms) makes the fewest" in text and "auto makes 10.0% fewer" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_latex_compiles_and_fits_whatever_the_names(tmp_path):
    names = ["[Prüfer] ą ß 中文 😀 α", "*a_b^c & 50% \\input{x} ~#$\x07", "long " * 40]
    groups = np.array([f"gruppe {k % 12} é" for k in CASES], dtype=object)
    runs = [planted(m, 100, dataset=d, groups=groups) for m in names for d in names]
    write_report(runs, tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        r"\input{report-overview}\input{report}\end{document}"
    )
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "paper",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Overfull" not in done.stdout
