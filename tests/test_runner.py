import errno
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, split_of
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser

import l2d_bench
from l2d_bench import RealizableSurrogate, load_results, load_runs
from l2d_bench.data.synthetic import Synthetic
from l2d_bench.experiment.jobs import create
from l2d_bench.experiment.labels import ALWAYS_CROSS_FITTED
from l2d_bench.experiment.runner import make_job

SMALL = "dataset.n=200", "dataset.n_test=300", "dataset.d=3", "trainer.epochs=10", "seeds=2"
COMMAND = [sys.executable, "-m", "l2d_bench", *SMALL]
CONF = ROOT / "conf"


def stamps(folder="results"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("seed-*.npz")}


def scores(folder):
    return np.array([run.decisions.score for run in load_runs(folder)])


def composed(*overrides):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return compose("config", list(overrides), return_hydra_config=True)


@pytest.mark.parametrize(
    "path",
    sorted(CONF.glob("*/**/*.yaml")),
    ids=lambda path: str(path.relative_to(CONF)),
)
def test_every_config_composes_and_builds(path):
    group, _, name = path.relative_to(CONF).with_suffix("").as_posix().partition("/")
    table = ["dataset.path=a", "dataset.label=b"] * (name == "table")
    for scale in ("quick", "paper") if group == "experiment" else ("quick",):
        overrides = [f"{group}={name}", f"scale={scale}", *table]
        for key, values in (composed(*overrides).hydra.sweeper.params or {}).items():
            sweep = OverridesParser.create().parse_override(f"{key}={values}")
            overrides.append(f"{key}={list(sweep.sweep_string_iterator())[-1]}")
        config = composed(*overrides)
        job = make_job(config, config.hydra.runtime.choices)
        assert (
            job.protocol
            and hasattr(job.make_dataset(), "cases")
            and hasattr(create(job.method), "fit_splits")
        )


@pytest.mark.parametrize("name", sorted(path.stem for path in CONF.glob("method/*.yaml")))
def test_the_cli_and_python_have_the_same_defaults(name):
    config = composed(f"method={name}")
    method = create(
        make_job(config, config.hydra.runtime.choices).as_the_method_takes_it("").method
    )
    for option, default in type(method)().get_params().items():
        assert np.array_equal(getattr(method, option), default), option


def test_a_sweep_ends_with_one_table_and_figure_and_is_not_repeated(cli):
    output = cli("-m", "method=rs,selective", *SMALL)
    assert output.count("oracle deferral") == output.count("classifier alone (selective)") == 1
    (folder,) = Path("results").glob("synthetic-*")
    assert {path.name for path in folder.glob("*.*")} >= {"curves.png", "curves.pdf", "summary.csv"}
    before = stamps()
    assert (
        len(before) == 4
        and cli("-m", "method=rs,selective", *SMALL) == output
        and stamps() == before
    )

    damaged = min(before)
    damaged.write_bytes(damaged.read_bytes()[:500])
    assert cli("-m", "method=rs,selective", *SMALL) == output
    assert [path for path, stamp in stamps().items() if stamp != before[path]] == [damaged]

    cli("method=rs", *SMALL, "trainer.epochs=5")
    assert set(load_results()["method"]) == {"rs (epochs=5)", "rs (epochs=10)", "selective"}


def test_python_gives_the_clis_numbers(cli):
    cli(*SMALL)
    split, test = split_of(Synthetic(n=200, n_test=300, d=3), 1)
    train, validation = ((c.x, c.y, c.y ^ (1 - c.n_right)) for c in (split.train, split.validation))
    policy = RealizableSurrogate(epochs=10, random_state=1).fit(*train, validation=validation)
    assert policy.defer_score(test.x) == pytest.approx(scores("results")[1], abs=1e-5)
    assert (
        policy.score(test.x, test.y, test.y ^ (1 - test.n_right))
        == load_results()["system_accuracy"][1]
    )


def test_changed_code_or_data_makes_runs_stale(cli):
    shutil.copytree(ROOT / "examples" / "plugin", "mine")
    command = "--config-dir", "mine", "-m", "method=focal,ova", "dataset=rings", "trainer.epochs=5"
    cli(*command, "seeds=2")
    before = stamps()
    for name, expected in {
        "focal.py": {"focal": 1, "ova": 2},
        "rings.py": {"focal": 1, "ova": 1},
    }.items():
        with Path("mine", name).open("a") as file:
            file.write("CHANGED = True\n")
        cli(*command, "seeds=1")
        assert load_results()["method"].value_counts().to_dict() == expected
    assert len(load_results(include_stale=True)) == len(before) == 4

    command = (
        "dataset=table",
        "dataset.path=log.csv",
        "dataset.label=y",
        "dataset.human=h",
        "trainer.epochs=2",
    )
    for n_rows, seeds in ((40, 2), (50, 1)):
        Path("log.csv").write_text("x,y,h\n" + "".join(f"{k},{k % 2},1\n" for k in range(n_rows)))
        cli(*command, f"seeds={seeds}", "results_dir=tables")
    assert list(load_results("tables")["n_test"]) == [10]


def test_a_failed_job_spares_the_others(cli):
    assert "diverged" in cli("-m", "trainer.lr=1e38,0.1", *SMALL, fails=True)
    assert [run.method.options["lr"] for run in load_runs()] == [0.1, 0.1]


@pytest.mark.parametrize(
    ("argument", "choice"),
    [
        ("method=nope", "selective"),
        ("dataset=nope", "cifar10h"),
        ("trainer.nope=1", "epochs"),
        ("nope=1", "seeds"),
        ("+method.nope=1", "alpha"),
        ("scale=nope", "paper"),
    ],
)
def test_an_unknown_name_gets_one_line_of_choices(cli, argument, choice):
    message = cli(argument, fails=True)
    assert "\n" not in message and "nope" in message and choice in message


def test_a_full_disk_names_the_file_and_loses_nothing(cli, monkeypatch):
    cli(*SMALL)
    before = stamps()

    def full(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "savez", full)
    assert "seed-2.npz: No space left" in cli(*SMALL, "seeds=3", fails=True)
    assert stamps() == before and not list(Path().rglob("*.partial"))


def test_a_killed_sweep_resumes_and_two_sweeps_share_the_work(cli):
    sweep = "-m", "method=ova,moe,ce,rs", "trainer.epochs=150"
    cli(*SMALL, *sweep, "results_dir=expected")
    process = subprocess.Popen([*COMMAND, *sweep])
    while not stamps() and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    process.wait()
    finished = stamps()
    assert 0 < len(finished) < 8
    assert [p.wait() for p in [subprocess.Popen([*COMMAND, *sweep]) for _ in "ab"]] == [0, 0]
    assert finished.items() <= stamps().items()
    assert scores("results") == pytest.approx(scores("expected"), abs=1e-4)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local", "ray"])
def test_a_launcher_gives_the_same_numbers_with_plug_ins_and_few_threads(cli, launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{launcher.split('_')[0]}_launcher")
    shutil.copytree(ROOT / "examples" / "plugin", "mine")
    with Path("mine/focal.py").open("a") as file:
        file.write(
            "import pathlib, torch\n"
            "pathlib.Path(__file__).with_name('threads').write_text(str(torch.get_num_threads()))\n"
            "import os\n"
            "gpus = os.getenv('CUDA_VISIBLE_DEVICES', '')\n"
            "pathlib.Path(__file__).with_name('gpus').write_text(gpus)\n"
        )
    sweep = "--config-dir", "mine", "-m", "method=rs,focal"
    cli(*SMALL, *sweep, "results_dir=expected")
    Path("mine/threads").unlink(missing_ok=True)
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"} | {
        "RAY_USAGE_STATS_ENABLED": "0"
    }
    if launcher == "submitit_local":
        environment["CUDA_VISIBLE_DEVICES"] = "3,5"
    local_ray = [
        "+hydra.launcher.ray.init.include_dashboard=false",
        "hydra.launcher.ray.init.address=local",
        "+hydra.launcher.ray.init._node_ip_address=127.0.0.1",
    ]
    command = [
        *COMMAND[:3],
        *sweep,
        *SMALL,
        f"hydra/launcher={launcher}",
        *local_ray * (launcher == "ray"),
    ]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert done.stdout.count("oracle deferral") == 1, done.stderr
    assert scores("results") == pytest.approx(scores("expected"), abs=1e-5)
    assert Path("mine/threads").read_text() == "1"
    assert launcher != "submitit_local" or Path("mine/gpus").read_text() == "3"


def test_help_reruns_and_reports_load_no_torch(cli):
    cli(*SMALL)
    for command in ([*COMMAND[1:]], [*COMMAND[1:], "--help"], ["-m", "l2d_bench.report"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *command],
            capture_output=True,
            text=True,
            check=True,
        )
        assert "numpy" in done.stderr and "torch" not in done.stderr


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", ROOT], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run = {"cwd": tmp_path, "env": environment, "check": True, "capture_output": True, "text": True}
    assert (
        str(tmp_path / "site") in subprocess.run([*COMMAND, "--info", "searchpath"], **run).stdout
    )
    assert "human alone" in subprocess.run(COMMAND, **run).stdout
    assert "report.html" in subprocess.run([sys.executable, "-m", "l2d_bench.report"], **run).stdout


def test_only_the_figures_on_cifar_k_have_a_medium_scale(cli):
    for name in "fig3b", "fig5":
        assert composed(f"experiment={name}", "scale=medium").dataset.n == 50_000
    assert "no scale 'medium'" in cli("experiment=fig3a", "scale=medium", fails=True)


def test_reports_know_which_methods_always_cross_fit():
    public = {name: getattr(l2d_bench, name) for name in l2d_bench.__all__}
    kinds = {name: kind for name, kind in public.items() if isinstance(kind, type)}
    on_auto = {name for name, kind in kinds.items() if issubclass(kind, l2d_bench.AutoDefer)}
    assert on_auto == set(ALWAYS_CROSS_FITTED)
