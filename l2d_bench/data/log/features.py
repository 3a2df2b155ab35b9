"""Which of a log's columns describe a case, and what kind of value each holds."""

import pandas as pd

from l2d_bench.data.log.file import LogFile
from l2d_bench.data.log.outcomes import unreviewed_column
from l2d_bench.data.log.roles import FEATURE_ROLES, decision_columns
from l2d_bench.errors import require
from l2d_bench.tables.cells import reject
from l2d_bench.tables.kinds import infer_kind
from l2d_bench.wording import first_few

OTHER_ROLES = ("label", "human", "who", "id", "unit", "group", "time", "review_chance", "ignore")


def feature_kinds(log: LogFile) -> dict[str, str]:
    """A column with no role is a feature, unless a policy wrote it."""
    roles = log.roles
    declared = {name: kind for role, kind in FEATURE_ROLES.items() for name in roles.columns(role)}
    decisions = [name for name in decision_columns(list(log.cells)) if name not in declared]
    if decisions:
        log.notes.append(f"A policy's own decisions are not features: {first_few(decisions)}.")
    reserved = {*roles.columns(*OTHER_ROLES), unreviewed_column(log), *decisions}
    names = [name for name in log.cells if name in declared or name not in reserved]
    require(names, "there are no columns left to use as features")
    declared |= dict.fromkeys(roles.amounts, "number")
    return {name: declared.get(name) or infer_kind(log.cells[name]) for name in names}


def read_features(log: LogFile, kinds: dict[str, str]) -> pd.DataFrame:
    """With the amounts that the costs need, whether or not they are features."""
    x = log.parser.convert(log.cells, kinds | dict.fromkeys(log.roles.amounts, "number"))
    for name in log.roles.amounts:
        reject(log.cells[name], ~(x[name] >= 0), "is a cost, so it must be a number, 0 or more")
    log.notes.extend(log.parser.remarks())
    return x


def describe_features(kinds: dict[str, str]) -> str:
    by_kind = {kind: [n for n in kinds if kinds[n] == kind] for kind in sorted(set(kinds.values()))}
    return (
        f"Features. {'; '.join(f'{kind}: {first_few(names)}' for kind, names in by_kind.items())}."
    )
