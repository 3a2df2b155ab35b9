"""The page of every key and public name, from the source: python -m scripts.keys > docs/keys.md"""

import ast
import inspect
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import l2d_bench

ROOT = Path(__file__).parents[1]
COMMANDS = {"predict": "predict.py", "evaluate": "evaluate.py", "report": "report/__main__.py"}
KEY = re.compile(r"^( *)(\w+):(?: +([^#]*?))?(?: +# (.*))?$")
NOT_KEYS = ("defaults", "hydra", "_target_", "by_team", "kind", "name")
INTRO = """# Keys and names

Every key of the commands, and every public name. `python -m scripts.keys > docs/keys.md` writes
this page from the source, and a test keeps it current.
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = ([cell.replace("|", "&#124;") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, ["---"] * len(header), *lines))


def keys_in(path: Path, prefix: str = "") -> list[list[str]]:
    """Each key with its default and its comment."""
    rows, parent, text = [], "", path.read_text(encoding="utf-8")
    prefix = "" if "@package _global_" in text else prefix
    for indent, key, value, comment in (
        m.groups("") for m in map(KEY.match, text.splitlines()) if m
    ):
        parent = parent if indent else key
        name = f"{parent}.{key}" if indent else key
        if value and parent not in NOT_KEYS and (key not in NOT_KEYS or parent == "figure"):
            default = "by `team`" if "by_team" in value else f"`{value}`"
            rows.append([f"`{prefix}{name}`", default.replace("`???`", "required"), comment])
    return rows


def group(name: str) -> str:
    rows, folder = [], ROOT / "conf" / name
    for path in sorted(folder.rglob("*.yaml")):
        choice = f"`{path.relative_to(folder).with_suffix('').as_posix()}`"
        own = keys_in(path, f"{name}.") or [["", "", ""]]
        rows += [[choice if k == 0 else "", *row] for k, row in enumerate(own)]
    return f"### `{name}=`\n\n" + table(["Choice", "Key", "Default", "Means"], rows)


def usage(command: str, file: str) -> str:
    text = ast.get_docstring(ast.parse((ROOT / "l2d_bench" / file).read_bytes()))
    return f"## `python -m l2d_bench.{command}`\n\n```text\n{text}\n```\n"


def summary(thing: object) -> str:
    """The first sentence of its own docstring."""
    paragraph = " ".join((thing.__doc__ or "").strip().split("\n\n")[0].split())
    return re.split(r"(?<!\bal)\. ", paragraph)[0].removesuffix(".")


def arguments(thing: object) -> list[str]:
    if is_dataclass(thing):
        return [field.name for field in fields(thing) if field.init]
    return [name for name in inspect.signature(thing).parameters if name != "self"]


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def names() -> str:
    public = {name: getattr(l2d_bench, name) for name in l2d_bench.__all__}
    shared, trainer = arguments(l2d_bench.Method), arguments(l2d_bench.Surrogate)
    rows = []
    for name, thing in public.items():
        own = [] if name in ("InputError", "Policy") else arguments(thing)
        if name not in ("Method", "Surrogate") and set(shared) <= set(own):
            base = "Surrogate" if set(trainer) <= set(own) else "Method"
            inherited = trainer if base == "Surrogate" else shared
            own = listed([a for a in own if a not in inherited])
            rows.append(
                [f"`{name}`", summary(thing), ", ".join(filter(None, [f"`{base}`'s", own]))]
            )
        else:
            rows.append([f"`{name}`", summary(thing), listed(own)])
    calls = {"fit": l2d_bench.Method.fit} | {
        name: getattr(l2d_bench.Policy, name)
        for kind in reversed(l2d_bench.Policy.__mro__)
        for name in vars(kind)
        if hasattr(l2d_bench.Method, name) and name[0] != "_" and name[-1] != "_"
    }
    call_rows = [
        [f"`{name}`", summary(f), listed(arguments(f))] for name, f in calls.items() if callable(f)
    ]
    return (
        "## Python\n\nAll come from `l2d_bench`, and `help()` explains their arguments.\n\n"
        + table(["Name", "Is", "Takes"], rows)
        + "\nA method has these calls, and its policy all but `fit`.\n\n"
        + table(["Call", "Does", "Takes"], call_rows)
    )


def page() -> str:
    figures = sorted(path.stem for path in (ROOT / "conf" / "experiment").glob("*.yaml"))
    return "\n".join(
        [
            INTRO,
            "## `python -m l2d_bench`\n",
            table(["Key", "Default", "Means"], keys_in(ROOT / "conf" / "config.yaml")),
            *map(group, ("dataset", "person", "method", "trainer")),
            f"### `experiment=`\n\n{listed(figures)}\n",
            *(usage(command, file) for command, file in COMMANDS.items()),
            names(),
        ]
    )


if __name__ == "__main__":
    print(page(), end="")
