import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import quick
from hypothesis import given
from hypothesis import strategies as st

from l2d_bench import InputError, load_policy, load_runs
from l2d_bench.data.table import Table
from l2d_bench.routing import route_file
from l2d_bench.storage import read_archive, write_archive
from l2d_bench.tables import log as log_module
from l2d_bench.tables import reading
from l2d_bench.tables.values import Parser

RNG, N = np.random.default_rng(0), 120
LOG = pd.DataFrame(
    {
        "id": [f"{k:04}" for k in range(N)],
        "amount, net": RNG.normal(0, 2000, N).round(2),
        "région": RNG.choice(["Süd", "NA", "Ouest; élargi"], N),
        "opened": pd.Timestamp("2026-01-01") + pd.to_timedelta(RNG.integers(0, 300, N), "D"),
    }
)
LOG["outcome"] = np.where(LOG["amount, net"] > 0, "Yes", "None")
LOG["reviewer"] = RNG.choice(["Yes", "None", ""], N)
CLEAN = LOG.to_csv(index=False)
SAVED_AS = {
    "semicolons.csv": LOG.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y").encode(
        "cp1252"
    ),
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "mac.csv": CLEAN.replace("\n", "\r").encode(),
    "unicode.txt": LOG.to_csv(index=False, sep="\t").encode("utf-16"),
    "title.csv": ('"Export" of outcome; by reviewer, id\n\n' + CLEAN).encode(),
    "padded.csv": (
        "Export,,,,,\n,,,,,\n" + CLEAN.replace("\n0007", "\n\n,,,,,\n0007") + "\n\n"
    ).encode(),
    "case.csv": CLEAN.replace("Yes,Yes", "Yes,yes ").replace("outcome", " Outcome").encode(),
    "index.csv": LOG.to_csv().encode(),
    "trailing.csv": CLEAN.replace("\n", ",\n").encode(),
    "us.csv": LOG.assign(**{"amount, net": LOG["amount, net"].map("${:,.2f}".format)})
    .to_csv(index=False, date_format="%m/%d/%Y")
    .encode(),
    "words.csv": LOG.to_csv(index=False, date_format="%d %b %Y", quoting=csv.QUOTE_ALL).encode(),
    "table.parquet": LOG.to_parquet(),
}
LOG.to_excel(workbook := io.BytesIO(), index=False, startrow=2, startcol=1)
SAVED_AS["book.xlsx"] = workbook.getvalue()
COLUMNS = ["dataset.label=outcome", "dataset.human=reviewer", "dataset.id=id"]


def table(tmp_path, content, name="log.csv", **roles):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Table(path=tmp_path / name, **{"label": "outcome", "human": "reviewer"} | roles)


@pytest.fixture(scope="module")
def policy():
    return quick("OneVsAll").fit(
        LOG.iloc[:, 1:4], LOG["outcome"], LOG["reviewer"].replace("", None)
    )


@pytest.mark.parametrize("name", SAVED_AS)
def test_however_it_was_saved_it_reads_and_routes_the_same(name, tmp_path, policy, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_CELLS", 300)
    cases = table(tmp_path, SAVED_AS[name], name, id="id").cases(0)
    assert list(cases.x.columns) == ["amount, net", "région", "opened"]
    assert list(cases.x["amount, net"]) == list(LOG["amount, net"])
    assert list(cases.x["région"]) == list(LOG["région"]) and list(cases.ids) == list(LOG["id"])
    assert list(cases.x["opened"].dt.tz_localize(None)) == list(LOG["opened"])
    assert list(cases.classes[cases.y]) == list(LOG["outcome"])
    assert list(cases.n_answers) == list(LOG["reviewer"] != "")
    assert list(cases.n_right) == list(LOG["reviewer"] == LOG["outcome"])

    route_file(policy, tmp_path / name, tmp_path / "out.csv")
    out = pd.read_csv(
        tmp_path / "out.csv", dtype={"id": str, "defer_score": np.float32}, keep_default_na=False
    )
    assert list(out["id"]) == list(LOG["id"])
    for column, expected in zip(
        ("prediction", "defer", "defer_score"), policy.route(LOG), strict=True
    ):
        assert list(out[column]) == list(expected)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8),
    st.sampled_from([".,", ",.", ", ", ".'"]),
)
def test_any_convention_for_numbers_reads_back(cents, marks):
    cells = [f"{value / 100:,.2f}".translate(str.maketrans(".,", marks)) for value in cents]
    read = Parser().convert(pd.DataFrame({"a": cells}), {"a": "number"})["a"]
    assert list(read) == [value / 100 for value in cents]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,a,a\n2,b,c\n", r"row 3, column 'reviewer': 'c' matches no label"),
        ("1,a,a\n2,,b\n", "row 3.*every row needs one"),
        ("1,0,0\n2,NA,1\n3,1,1\n", "row 3.*missing label"),
        ("1,a,a\n2,b,b,b\n", "row 3: 4 cells"),
        ("1,a,a\n2,b\n", "row 3: 2 cells"),
        ("1,a,a\n2,5,b,\n", "row 3: 4 cells"),
        ('1,a,"a\n2,b,b\n', "quotation mark"),
        ("1,a,a\n" * 9 + "12 kg,b,b\n", "row 11.*not a number"),
        ('"1,234",a,a\n"2,500",b,b\n', "decimals or thousands"),
        ("01/02/2026,a,a\n03/04/2026,b,b\n", "day or the month first"),
        ("", "no rows"),
        ("".join(f"1,{k},\n" for k in range(1001)), "1000 distinct labels"),
    ],
    ids=lambda value: value[:12],
)
def test_a_doubtful_file_names_the_cause(rows, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        table(tmp_path, "x,outcome,reviewer\n" + rows).cases(0)


def test_limits_and_roles(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"no column 'result'.*outcome"):
        table(tmp_path, CLEAN, label="result").cases(0)
    with pytest.raises(InputError, match="cannot also be a feature"):
        table(tmp_path, CLEAN, text="reviewer").cases(0)
    with pytest.raises(InputError, match="two columns called"):
        table(tmp_path, CLEAN.replace("opened", "Outcome")).cases(0)
    monkeypatch.setattr(log_module, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="limits are 100 rows"):
        table(tmp_path, CLEAN).cases(0)


def test_several_people_as_columns_or_as_rows(tmp_path):
    wide = table(tmp_path, "x,outcome,a,b\n5,1,1.0,0\n6,0,,NA\n", human=["a", "b"]).cases(0)
    long = table(tmp_path, "id,x,outcome,reviewer\n7,5,1,1\n8,6,0.0,\n7,5,1,0\n", id="id").cases(0)
    for cases in (wide, long):
        assert (list(cases.n_answers), list(cases.n_right), list(cases.classes)) == (
            [2, 0],
            [1, 0],
            ["0", "1"],
        )


def test_it_says_when_reviewers_saw_only_some_kinds_of_case(tmp_path):
    selected = LOG.assign(reviewer=LOG["outcome"].where(abs(LOG["amount, net"]) < 1000))
    assert (
        "differ from the rest (in amount, net"
        in table(tmp_path, selected.to_csv(index=False), id="id").notes()[-1]
    )
    assert "differ" not in " ".join(table(tmp_path, CLEAN, id="id").notes())


def test_the_saved_policy_is_the_first_seeds_even_on_a_rerun(cli, tmp_path):
    (tmp_path / "my log (1).csv").write_text(CLEAN, encoding="utf-8")
    command = (
        "dataset=table",
        "dataset.path=my log (1).csv",
        *COLUMNS,
        "dataset.group=région",
        "trainer.epochs=9",
    )
    assert "test rows that a person answered" in cli(*command, "seeds=3")
    cli(*command, "seeds=3", "save=policy")
    cli("policy=policy", "input=my log (1).csv", "output=out.parquet", module="l2d_bench.predict")
    stored = load_runs()[0].decisions
    assert list(
        pd.read_parquet("out.parquet").set_index("id").loc[stored.ids, "defer_score"]
    ) == list(stored.score)
    assert "not a policy" in cli(*command, "save=out.parquet", fails=True)
    assert "one policy" in cli("-m", "method=rs,ce", "save=policy", fails=True)


def test_changing_the_test_labels_changes_no_policy(cli, tmp_path):
    test_rows = LOG["id"].isin(table(tmp_path, CLEAN, id="id").split(0)[1].ids)
    changed = LOG.copy()
    changed.loc[test_rows, ["outcome", "reviewer"]] = ["Yes", "None"]
    changed.to_csv("changed.csv", index=False)
    methods = "rs,ce,ova,moe,triage,selective,confidence,asm,milp,conformal,auto"
    cli(
        "-m",
        f"method={methods}",
        "dataset=table",
        "dataset.path=log.csv,changed.csv",
        *COLUMNS,
        "seeds=1",
        "trainer.epochs=9",
        "budget=0.5",
    )
    runs = sorted(load_runs(), key=lambda run: run.method.name)
    assert len(runs) == 22
    for first, second in zip(runs[::2], runs[1::2], strict=True):
        assert first.threshold == second.threshold and np.array_equal(
            first.decisions.score, second.decisions.score
        )
        assert not np.array_equal(first.decisions.y, second.decisions.y)


def test_predict_loses_nothing_when_it_fails(tmp_path, policy, monkeypatch):
    source, target = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text(CLEAN + "9999,oops,NA,2026-01-01,,\n", encoding="utf-8")
    target.write_text("earlier")
    monkeypatch.setattr(reading, "CHUNK_CELLS", 100)
    with pytest.raises(InputError, match=r"row 122.*oops"):
        route_file(policy, source, target)
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(InputError, match="is the input itself"):
        route_file(policy, source, tmp_path / "link.csv")
    source.write_text(CLEAN.replace("opened", "closed"), encoding="utf-8")
    with pytest.raises(InputError, match="no column 'opened'"):
        route_file(policy, source, target)
    assert target.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 3


def test_text_stays_text_and_unseen_categories_work(tmp_path, policy):
    new = LOG[:2].assign(région="Mars", note=["=1+1", "{=A1}"])
    new.to_csv(tmp_path / "in.csv", index=False)
    new.to_parquet(tmp_path / "in.parquet")
    for source, target in [("in.csv", "a.xlsx"), ("in.csv", "b.csv"), ("in.parquet", "c.csv")]:
        assert route_file(policy, tmp_path / source, tmp_path / target)[0] == 2
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["G"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("{=A1}", "s")]
    assert [pd.read_csv(tmp_path / name)["note"][0] for name in ("b.csv", "c.csv")] == [
        "=1+1",
        "'=1+1",
    ]


def test_a_file_with_no_rows_gives_a_header(tmp_path, policy):
    LOG[:0].to_csv(tmp_path / "in.csv", index=False)
    route_file(policy, tmp_path / "in.csv", tmp_path / "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv")) == [*LOG, "prediction", "defer", "defer_score"]


def test_loading_runs_no_code(tmp_path, policy):
    policy.save(tmp_path / "policy")
    content = read_archive(tmp_path / "policy", "policy")
    for change, cause in [
        ({"method": "os.system"}, "plug-in"),
        ({"options": {"model": "os.system"}}, "supply it"),
    ]:
        write_archive(tmp_path / "edited", "policy", content | change)
        with pytest.raises(InputError, match=cause):
            load_policy(tmp_path / "edited")
    np.savez(tmp_path / "pickled.npz", header=np.array([print], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        load_policy(tmp_path / "pickled.npz")
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(tmp_path / "policy").namelist())


def test_free_text_is_understood(data_dir, tmp_path):
    things = ["film", "meal", "hotel", "book", "trip", "show"] * 8
    frame = pd.DataFrame(
        {"words": [f"The {t} was {v}" for v in ("wonderful", "terrible") for t in things]}
    )
    y = np.repeat(["good", "bad"], 48)
    quick("SelectivePrediction", text=["words"]).fit(frame, y, y).save(tmp_path / "policy")
    new = pd.DataFrame({"words": ["Un concert magnifique", "An awful concert", None]})
    assert list(load_policy(tmp_path / "policy").predict(new)[:2]) == ["good", "bad"]


def test_a_tables_text_is_embedded_once_for_all_seeds_and_methods(cli, tmp_path, monkeypatch):
    seen = []

    def lengths(texts):
        seen.extend(texts)
        return np.array([[len(text)] for text in texts], np.float32)

    monkeypatch.setattr("l2d_bench.features.text.embed", lengths)
    log = LOG.drop(columns="amount, net").assign(note=LOG["outcome"] + LOG["id"])
    log.to_csv("log.csv", index=False)
    cli(
        "-m",
        "method=ova,ce",
        "dataset=table",
        "dataset.path=log.csv",
        "dataset.text=note",
        *COLUMNS,
        "seeds=2",
    )
    assert sorted(seen) == sorted(log["note"])
    assert min(run.metrics["classifier_accuracy"] for run in load_runs()) > 0.8


def test_accountants_signs_and_percentages():
    cells = pd.DataFrame({"a": ["12.5-", "(3)", "−2", "45%", "€ 7"]})
    assert list(Parser().convert(cells, {"a": "number"})["a"]) == [-12.5, -3, -2, 0.45, 7]
