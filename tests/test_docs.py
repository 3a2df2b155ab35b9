"""Every command and example in the manual runs, on less training and with stand-in encoders."""

import re
import runpy
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT

from scripts import keys

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REAL_DATA = re.compile(r"dataset=(compas|cifar|hatespeech|imagenet|chestxray|letter)")


def run_command(words, cli, request):
    if words[0] == "make":  # the recipes are commands like those below; here they need only exist
        subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)
    elif words[0] == "source":
        assert words[1] == ".venv/bin/activate"
    elif words[1].endswith(".py"):
        runpy.run_path(words[1])
    elif words[2] != "l2d_bench":
        assert re.search(r"Wrote|\[kept\]", cli(*words[3:], module=words[2]))
    else:
        brief = [word for word in words[3:] if not word.startswith("seeds=")] + ["seeds=1"]
        if REAL_DATA.search(" ".join(words)):
            brief += [f"data_dir={request.getfixturevalue('data_dir')}"]
        assert "Wrote" in cli(*brief, *["trainer.epochs=3"] * ("dataset=letter" not in words))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli, request, monkeypatch):
    def stand_in(inputs):
        return np.random.default_rng(0).normal(size=(len(inputs), 4))

    monkeypatch.setattr("l2d_bench.data.cifar10h.encode_cached", lambda _, x, *__: stand_in(x))
    monkeypatch.setattr("l2d_bench.data.hatespeech.embed_cached", lambda x, *_: stand_in(x))
    shutil.copytree(ROOT / "examples", "examples")
    blocks = re.findall(r"```(bash|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    assert blocks or page.name in ("architecture.md", "logs.md", "keys.md")
    names = {"__name__": __name__}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for line in code.replace("\\\n", " ").splitlines() if language == "bash" else []:
            run_command(shlex.split(line, comments=True), cli, request)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if section:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert section in [re.sub(r"[^\w -]", "", own).replace(" ", "-") for own in headings]


def test_the_page_of_keys_is_current():
    assert (ROOT / "docs" / "keys.md").read_text(encoding="utf-8") == keys.page()
