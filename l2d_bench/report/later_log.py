"""A later log, as a saved policy reads it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.cases import Cases
from l2d_bench.data.log.file import LogFile, read_log
from l2d_bench.data.log.outcomes import read_outcomes
from l2d_bench.data.log.readings import join_readings
from l2d_bench.data.log.roles import Roles, as_names, decision_prefixes, snake_case
from l2d_bench.errors import require, require_choice
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.labels import positions
from l2d_bench.policy.policy import Policy
from l2d_bench.tables.cells import reject
from l2d_bench.tables.reading import TableFile
from l2d_bench.tables.series import flags
from l2d_bench.tables.spelling import normalise
from l2d_bench.wording import counted

NEARLY_ALL = 0.98  # of a log's decisions must be this policy's, for it to have made them


@dataclass(frozen=True)
class LaterLog:
    decisions: Decisions  # as they were made, or else as the policy would make them
    audited: np.ndarray
    were_made: bool
    table: pd.DataFrame  # the policy's numbers and categories
    notes: list[str]


def read_later_log(
    policy: Policy,
    path: Path,
    roles: dict[str, Any],
    decisions: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> LaterLog:
    """`roles` replace those that the policy remembers. `decisions` is "log" or "policy"; by
    default it is the log's, if this policy made them."""
    require_choice("decisions", decisions, (None, "log", "policy"))
    names = list(policy.columns.kinds())
    header = TableFile(path, names, sheet).header
    known, notes = roles_in(header, policy.roles, roles)
    log = read_log(path, known, sheet, decimal, dayfirst)
    outcomes = read_outcomes(log, policy.classes_)
    reason = f"is none of the policy's classes, {policy.classes_[:20].tolist()}"
    reject(log.cells[log.roles.label[0]], outcomes.y >= len(policy.classes_), reason)
    x = log.cells[[log.table.header[log.table.position(name)].strip() for name in names]]
    cases, on_readings = join_readings(Cases(x=x.set_axis(names, axis=1), **outcomes.outcomes()))

    reader = policy.columns.reader(table=log.table, decimal=decimal, dayfirst=dayfirst)
    judged = policy.judged(cases, reader)
    reader.finish()
    table, notes = policy.as_table(cases.x, reader), log.notes + notes + on_readings
    later = LaterLog(judged, np.zeros(len(cases), bool), False, table, notes)
    written = written_decisions(log).loc[cases.x.index]
    require(decisions != "log" or "defer" in written, f"{path} has no prediction and defer columns")
    if decisions == "policy" or "defer" not in written:
        return later
    if decisions == "log" or made_by(judged, written, log):
        return as_made(later, written)
    notes.append(
        "The log's decisions are not this policy's, so they stand for today's practice. "
        "decisions=log checks them instead."
    )
    return later


def roles_in(
    header: list[str], remembered: dict[str, Any], given: dict[str, Any]
) -> tuple[Roles, list[str]]:
    """A later log may lack a remembered column, such as that of a reviewer who has left."""
    kept = {role: as_names(names) for role, names in remembered.items() if role not in given}
    if "human" in given:
        kept.pop("who", None)
    if decision_prefixes(header):  # then the predictions were the labels of unreviewed cases
        kept.pop("unreviewed", None)
    present = set(map(normalise, header))
    optional = (names for role, names in kept.items() if role not in ("label", "unreviewed"))
    absent = [name for names in optional for name in names if normalise(name) not in present]
    require("label" in kept | given, "the policy does not know the log's columns; give label=")
    roles = Roles.of(**kept | given, ignore=absent)
    require(
        roles.human or "human" in given or (remembered and "human" not in remembered),
        "give human=, the column of people's answers, or human=null if there is none"
        + (f"; the log has no {kept['human'][0]!r}" if kept.get("human") else ""),
    )
    notes = [f"The log has no {', '.join(map(repr, absent))}, unlike the policy's own."]
    return replace(roles, ignore=()), notes if absent else []


def written_decisions(log: LogFile) -> pd.DataFrame:
    """The columns that `predict` added last, without their prefix."""
    columns = {snake_case(name): name for name in log.cells}
    found = {
        columns[prefix + name]: name
        for prefix in decision_prefixes(list(log.cells))[-1:]
        for name in ("prediction", "defer", "defer_score", "audited")
        if prefix + name in columns
    }
    return log.cells[list(found)].rename(columns=found)


def made_by(judged: Decisions, written: pd.DataFrame, log: LogFile) -> bool:
    same = positions(written["prediction"], judged.classes) == judged.prediction
    if "defer_score" in written and judged.asked is None:  # a team's depend on who was there
        scores = log.parser.numbers(written[["defer_score"]])[:, 0]
        same &= np.isclose(scores, judged.score, rtol=0.01, atol=0.006)  # a sheet may round them
    return bool(same.mean() >= NEARLY_ALL)


def as_made(later: LaterLog, written: pd.DataFrame) -> LaterLog:
    own, deferred = later.decisions, flags(written["defer"])
    prediction = positions(written["prediction"], own.classes)
    reject(written["prediction"], prediction < 0, "is none of the policy's classes")
    audited = flags(written["audited"]) if "audited" in written else later.audited
    notes = list(later.notes)
    if n_without := int((own.deferred & ~deferred).sum()):
        notes.append(
            f"{counted(n_without, 'case')} went without the review that the policy wanted."
        )
    made = replace(own, prediction=prediction, deferred=deferred, unreviewed=None)
    return LaterLog(made, audited, True, later.table, notes)
