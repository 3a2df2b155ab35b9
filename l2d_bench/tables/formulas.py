"""Keeping text from being run as a formula when a spreadsheet opens a CSV."""

import re

FORMULA = re.compile(r"(?![+-]?[\d.,]*(?:[eE][+-]?\d+)?%?$)[=+\-@\t\r]")


def defuse(text: str) -> str:
    """
    >>> [defuse(text) for text in ["=1+1", "-1.5", "-", "ok"]]
    ["'=1+1", '-1.5', '-', 'ok']
    """
    return "'" + text if FORMULA.match(text) else text
