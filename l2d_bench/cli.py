"""What the three commands share: one-line errors, and key=value arguments."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from l2d_bench.errors import InputError, require, require_choice


def one_line(error: object) -> str:
    return " ".join(str(error).split())


@contextmanager
def plain_errors() -> Iterator[None]:
    logging.basicConfig(format="%(message)s")
    try:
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
        key, equals, given[argument.partition("=")[0]] = argument.partition("=")
        require(equals, f"expected key=value, not {argument!r}; --help lists the keys")
        require_choice("key", key, defaults)
    values = {key: value for key, value in (defaults | given).items() if value is not None}
    missing = [f"{key}=" for key in defaults if key not in values]
    require(not missing, f"missing {' and '.join(missing)}; --help explains")
    return values
