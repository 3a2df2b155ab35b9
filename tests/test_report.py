import html
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import teamwork

from l2d_bench import load_results

HOSTILE = "<script>document.title='$\\x&_%'</script>"


@pytest.fixture
def page(cli):
    x, y, human = teamwork(300)
    pd.DataFrame(x).add_prefix("x").assign(
        y=y, h=human, g=np.where(x[:, 2] > 0, HOSTILE, "b")
    ).to_csv("$a_{$.csv", index=False)
    table = (
        "dataset=table",
        "dataset.path='$a_{$.csv'",
        "dataset.label=y",
        "dataset.human=h",
        "dataset.group=g",
    )
    cli(
        "-m", "method=rs,selective", *table, "+dataset.name='=evil'", "trainer.epochs=40", "seeds=4"
    )
    cli(module="l2d_bench.report")
    return Path("results/report.html")


def test_the_report_has_the_right_interval_and_keeps_text_as_text(page):
    text = page.read_text(encoding="utf-8")
    accuracy = load_results().pivot(index="seed", columns="method", values="system_accuracy")
    gaps = 100 * (accuracy["rs"] - accuracy["selective"])
    half = 3.182446 * np.sqrt(gaps.var() * (1 / 4 + 60 / 240))
    assert f"{gaps.mean() - half:+.2f} to {gaps.mean() + half:+.2f}" in text
    assert (
        "<script" not in text
        and HOSTILE in html.unescape(text)
        and "http" not in text.split("base64")[0]
    )
    assert r"\$\textbackslash{}x\&\_\%" in page.with_suffix(".tex").read_text(encoding="utf-8")
    assert r"\<script\>" in page.with_suffix(".md").read_text(encoding="utf-8")
    assert pd.read_csv(page.with_suffix(".csv"))["dataset"][0].startswith("'=evil")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_renders_in_a_browser(page, tmp_path):
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += [
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run(
        ["chromium", *flags, "--dump-dom", page.resolve().as_uri()],
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert "<title>l2d-bench report</title>" in done.stdout and done.stdout.count("<table>") == 4


@pytest.mark.parametrize(
    ("name", "overrides", "n_rows"),
    [
        ("fig2", [], 2),
        ("fig7", ["dataset.n=60,90", "method=rs,ce", "seeds=2", "trainer.epochs=3"], 8),
        ("fig4b", ["dataset=synthetic", "method=ova", "trainer.epochs=3"], 4),
        ("fig-refusal", ["dataset=letter", "seeds=1", "method.error_share=0.5"], 2),
        (
            "fig-online",
            [
                "method.epsilon=0.2",
                "method.rule=certified",
                "method.substreams=2",
                "dataset.max_rows=60",
                "dataset.test_share=0.9",
            ],
            1,
        ),
        ("fig-drift", ["seeds=1", "method.epsilon=0.3"], 3),
    ],
)
def test_each_kind_of_figure_is_drawn(cli, name, overrides, n_rows):
    x, y, _ = teamwork(600)
    for folder in ("letter", "satimage"):
        Path("datasets", folder).mkdir(parents=True)
        pd.DataFrame(x).assign(label=y).to_csv(f"datasets/{folder}/table.csv", index=False)
    assert "Scale: quick" in cli(f"experiment={name}", *overrides)
    assert len(pd.read_csv(f"results/figures/{name}.csv")) == n_rows
    assert Path(f"results/figures/{name}.png").stat().st_size > 10_000
