"""When two spellings mean the same label, category or column name."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

MISSING = ("", "na", "n/a", "#n/a", "nan", "null")


def normalise(value: Any) -> str:
    """Case, spacing and a whole number's decimal zeros do not matter.

    >>> [normalise(value) for value in ["Yes", " yes", 1, "1.0", "1,0", True, "1.10", "007"]]
    ['yes', 'yes', '1', '1', '1', '1', '1.10', '007']
    """
    text = " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", {"true": "1", "false": "0"}.get(text, text))


def normalise_column(column: pd.Series) -> pd.Series:
    """Missing values become the empty string."""
    codes, distinct = pd.factorize(column)
    spellings = np.array([*map(normalise, distinct), ""], dtype=object)
    return pd.Series(spellings[codes], index=column.index, dtype=object)
