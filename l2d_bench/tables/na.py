"""Whether NA, among labels, is a gap as R writes it or a class such as North America."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from l2d_bench.tables.series import exploded, spellings_of
from l2d_bench.tables.spelling import MISSING, normalise

NEVER_A_CLASS = {"", "#n/a"}
MOST_CONFUSED = 0.2  # people who give a class to more of the other classes' cases mean "no answer"


def gap_spellings(
    labels: pd.Series,
    answers: Iterable[pd.Series] = (),
    known: np.ndarray | None = None,
    na_is_class: bool | None = None,
) -> set[str]:
    """Which spellings stand for a missing label, among normalised `labels`. The `known` classes
    settle it, or else `na_is_class` does, or else the labels and the columns of answers do."""
    if known is not None:
        return set(MISSING) - set(map(normalise, known))
    doubtful = set(MISSING).intersection(labels.unique()) - NEVER_A_CLASS
    if na_is_class is None and doubtful:
        said = answers_beside_labels(labels, answers)
        return set(MISSING) - {each for each in doubtful if is_plainly_a_class(each, labels, said)}
    return set(MISSING) - doubtful if na_is_class else set(MISSING)


def answers_beside_labels(labels: pd.Series, answers: Iterable[pd.Series]) -> pd.DataFrame:
    pairs = [np.empty((0, 2), object)]
    for items, sizes in map(exploded, answers):
        pairs.append(np.column_stack([labels.repeat(sizes), spellings_of(items)]))
    return pd.DataFrame(np.concatenate(pairs), columns=["label", "answer"], dtype=object)


def is_plainly_a_class(spelling: str, labels: pd.Series, said: pd.DataFrame) -> bool:
    others = pd.Series([label for label in labels.unique() if label not in MISSING], dtype=object)
    if others.str.fullmatch(r"[-+\d.,]+").all():
        return False
    if len(others) == 1:
        return True

    other_gaps = set(MISSING) - {spelling}
    labels_have_other_gaps = labels.isin(other_gaps).any()
    has_other_gaps = labels_have_other_gaps or said["answer"].isin(other_gaps).any()
    said = said[~said["answer"].isin(other_gaps)]
    on_its_cases = said["answer"][said["label"] == spelling] == spelling
    on_other_cases = said["answer"][said["label"].isin(others)] == spelling
    if on_other_cases.mean() > 2 * MOST_CONFUSED and not has_other_gaps:
        return False

    is_among_codes = spelling == "na" and others.str.fullmatch("[a-z]{2}").all()
    is_common = (labels == spelling).mean() >= 0.2 / len(others)
    if on_its_cases.empty:
        return bool(is_common and (is_among_codes or labels_have_other_gaps))
    is_given = on_its_cases.any() and on_its_cases.mean() >= 1 / (len(others) + 2)
    is_confused = 0.5 <= on_its_cases.mean() < 1 and 0 < on_other_cases.mean() <= MOST_CONFUSED
    if is_common:
        return bool(is_given and (is_among_codes or has_other_gaps or is_confused))
    return bool(on_its_cases.sum() >= 3 and is_given and (has_other_gaps or is_confused))
