"""Errors that are the user's to fix. The entry points print them as one line."""

from collections.abc import Collection


class InputError(ValueError):
    """Data, a file or an option that cannot be used. The message names the cause."""


class DivergedError(InputError):
    """Training produced no model with finite weights."""


class InfeasibleError(InputError):
    """No policy was found that meets the constraints."""


class NotApplicableError(InputError):
    """The method cannot run on this kind of data. A sweep skips it and says why."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    listed = ", ".join(map(str, choices))
    require(value in list(choices), f"unknown {name} {value!r}; choose from: {listed}")
