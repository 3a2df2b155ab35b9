"""What the commands share: one-line errors and warnings, and key=value arguments."""

import importlib
import logging
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from l2d_bench.errors import InputError, require, require_choice

# All control characters but tab and newline; those that reorder text; and undecodable bytes.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Spell out whatever a terminal would obey.

    >>> print(printable("Prüfer\x1b[2J"))
    Prüfer\x1b[2J
    """
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(message: object) -> str:
    return printable(" ".join(str(message).split()))


class PrintableStream:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return self.stream.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class OneLineHandler(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        return one_line(record.getMessage())


@contextmanager
def plain_output() -> Iterator[None]:
    """Each warning is one line, and nothing that is printed or logged controls the terminal."""

    def show_warning(message: Warning | str, *origin: Any, **keywords: Any) -> None:
        logging.getLogger(__name__).warning("Warning: %s", message)

    root, handler = logging.getLogger(), OneLineHandler()
    if not any(isinstance(other, OneLineHandler) for other in root.handlers):
        root.addHandler(handler)
    try:
        with warnings.catch_warnings(), redirect_stdout(PrintableStream(sys.stdout)):
            warnings.showwarning = show_warning
            yield
    finally:
        root.removeHandler(handler)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        with plain_output():
            yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {one_line(error)}")
    except KeyboardInterrupt:
        print("Interrupted. Whatever had finished is kept.", file=sys.stderr)
        sys.exit(130)


def read_arguments(usage: str | None, defaults: dict[str, str | None]) -> dict[str, str]:
    """A default of None makes the key required."""
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(usage)
        sys.exit(0)
    given = {}
    for argument in sys.argv[1:]:
        key, equals, value = argument.partition("=")
        require(equals, f"expected key=value, not {argument!r}; --help lists the keys")
        require_choice("key", key, defaults)
        given[key] = value
    values = {key: value for key, value in (defaults | given).items() if value is not None}
    missing = [f"{key}=" for key in defaults if key not in values]
    require(not missing, f"missing {' and '.join(missing)}; --help explains")
    return values


def flag(args: dict[str, str], key: str) -> bool | None:
    if not args[key]:
        return None
    require_choice(key, args[key].lower(), ("true", "false"))
    return args[key].lower() == "true"


def number(text: str, what: str) -> Any:
    if text in ("", "null"):
        return None
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError as error:
        raise InputError(f"{what} must be a number, not {text!r}") from error


def numbers(text: str, what: str) -> Any:
    """A number, or one for each of some names."""
    if (by_name := mapping_in(text)) is None:
        return number(text, what)
    return {
        name: number(own or "nothing", f"the {what} of {name!r}") for name, own in by_name.items()
    }


def items_in(text: str) -> list[str]:
    """Between the commas that no quotes enclose."""
    return [item for item in re.findall(r"""\s*(?:"[^"]*"|'[^']*')?[^,]*""", text) if item.strip()]


def unquoted(text: str) -> str:
    return re.sub(r"""^(['"])(.*)\1$""", r"\2", text.strip())


def names_in(text: str) -> list[str]:
    """
    >>> names_in("[O'Neil, 'Lee, B']"), names_in("Paid, in full"), names_in("null")
    (["O'Neil", 'Lee, B'], ['Paid, in full'], [])
    """
    names = items_in(text[1:-1]) if text.startswith("[") and text.endswith("]") else [text]
    return [] if text == "null" else list(map(unquoted, names))


def mapping_in(text: str) -> dict[str, str] | None:
    """
    >>> mapping_in("{ann: 40, 'Lee, B':25}"), mapping_in("40")
    ({'ann': '40', 'Lee, B': '25'}, None)
    """
    if not (text.startswith("{") and text.endswith("}")):
        return None
    pairs = [item.rpartition(":") for item in items_in(text[1:-1])]
    require(all(name for name, _, _ in pairs), f"expected {{name:value,...}}, not {text}")
    return {unquoted(name): unquoted(value) for name, _, value in pairs}


def input_paths(args: dict[str, str]) -> dict[str, Path]:
    """The files that `predict` and `evaluate` read, by key."""
    require(args["policy"] and args["input"], "policy= and input= each need a file")
    return {key: Path(args[key]).expanduser() for key in ("policy", "input", "plugin") if args[key]}


def import_plugin(path: Path) -> None:
    require(path.is_file(), f"there is no file at {path}")
    sys.path.append(str(path.parent))
    importlib.import_module(path.stem)
