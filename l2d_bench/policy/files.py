"""Running a policy over a file, a chunk at a time."""

import csv
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from l2d_bench.errors import require
from l2d_bench.names import as_list
from l2d_bench.policy.answer_columns import AnswerColumns
from l2d_bench.policy.assignment import Queue, days_of
from l2d_bench.policy.judging import single
from l2d_bench.policy.policy import Policy
from l2d_bench.policy.scorers import Scores
from l2d_bench.policy.staffing import availability, needs_offers, team_reviews
from l2d_bench.policy.team import TeamRule, Wishes
from l2d_bench.tables.reading import TableFile
from l2d_bench.tables.writing import copy_with_columns
from l2d_bench.wording import counted

ADDED = ("prediction", "defer", "defer_score")
AUDIT_COLUMNS = ("audited", "review_chance")
FINAL = "final_label"
UNLIMITED = Queue()
log = logging.getLogger(__name__)


class Scored(NamedTuple):
    """The little that is kept of a chunk until its batch is decided."""

    scores: Scores
    times: pd.Series | None
    final: np.ndarray | None
    wishes: Wishes | None
    available: np.ndarray | None


@dataclass(frozen=True)
class FileJob:
    """`python -m l2d_bench.predict --help` explains the fields."""

    policy: Policy
    queue: Queue = UNLIMITED
    time: str | None = None
    available: Sequence[str] | Mapping[str, str] | None = None
    human: Sequence[str] | None = None
    who: Sequence[str] | None = None
    probabilities: bool = False
    prefix: str = ""
    sheet: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    escape_formulas: bool = True

    @property
    def shift_columns(self) -> Mapping[str, str]:
        return self.available if isinstance(self.available, Mapping) else {}

    @property
    def is_batch(self) -> bool:
        rule = self.policy.rule
        has_workloads = isinstance(rule, TeamRule) and rule.has_workloads
        return self.queue != UNLIMITED or rule.budget is not None or has_workloads

    def run(self, source: Path, target: Path) -> Counter[str]:
        """`Policy.assign`, and `Policy.combine` if the file has answers, from `source` to a copy
        with columns added. Returns how many "cases" there were, and how many "deferred"."""
        self.policy.check_queue(self.queue, self.available)
        table = TableFile(source, list(self.policy.columns.kinds()), self.sheet, keep_index=True)
        answers = AnswerColumns.find(self.policy, table.header, self.human, self.who, self.prefix)
        others = [*as_list(self.time), *self.shift_columns.values()]
        if others := others + (answers.names if answers else []):
            wanted = dict.fromkeys([*self.policy.columns.kinds(), *others])
            table = TableFile(source, list(wanted), self.sheet, keep_index=True)
        names, totals = self.new_columns(table.header, answers is not None), Counter[str]()

        def with_new_columns() -> Iterator[tuple[pd.DataFrame, list[Any]]]:
            for chunk, part, reviews in self.decided(table, answers):
                columns: dict[str, Any] = self.policy.assigned(part.scores, reviews)
                columns[FINAL] = part.final
                if (shares := part.scores.probabilities) is not None:
                    columns |= dict(zip(self.probability_columns(), shares.T, strict=True))
                totals["cases"] += len(chunk)
                if "defer" in names:
                    totals["deferred"] += int(reviews["defer"].sum())
                yield chunk, [columns[name] for name in names]

        header = [self.prefix + name for name in names]
        copy_with_columns(table, target, header, with_new_columns(), self.escape_formulas)
        if table.n_empty_rows:
            log.warning("Left out %s.", counted(table.n_empty_rows, "empty row"))
        return totals

    def probability_columns(self) -> list[str]:
        return [f"probability_{label}" for label in self.policy.classes_] * self.probabilities

    def new_columns(self, header: list[str], has_answers: bool) -> list[str]:
        """Decisions that come back with people's answers in them are not made again."""
        is_decided = all(self.prefix + name in header for name in ADDED)
        if has_answers and is_decided and self.queue == UNLIMITED and not self.probabilities:
            return [FINAL]
        names = [*ADDED, *["assigned_to"] * bool(self.policy.people_)]
        names += AUDIT_COLUMNS * (self.queue.audit is not None)
        return [*names, *self.probability_columns(), *[FINAL] * has_answers]

    def scored(
        self, table: TableFile, answers: AnswerColumns | None
    ) -> Iterator[tuple[pd.DataFrame, Scored]]:
        policy, rule = self.policy, self.policy.rule
        reader = policy.columns.reader(table=table, decimal=self.decimal, dayfirst=self.dayfirst)
        for chunk in table.chunks:
            cases = table.wanted_columns(chunk)
            scores, wishes, available = policy.scores(cases, reader), None, None
            if isinstance(rule, TeamRule):
                shifts = {name: cases[column] for name, column in self.shift_columns.items()}
                given = pd.DataFrame(shifts) if shifts else self.available
                available = availability(given, rule.names, len(cases))
                wishes = rule.wishes(scores.panels, available, needs_offers(self.queue, rule))
            shares = policy.require_probabilities(scores) if self.probabilities else None
            gain = (wishes.surplus if wishes else scores.gain).astype(np.float32)
            final = answers and policy.final_labels(scores, answers.read(cases, policy.classes_))
            kept = Scores(scores.label.astype(np.int16), gain, single(shares))
            yield chunk, Scored(kept, cases.get(self.time), final, wishes, available)
        reader.finish()

    def reviews(self, parts: list[Scored]) -> dict[str, np.ndarray]:
        rule, days = self.policy.rule, None
        if self.time:
            days = days_of(pd.concat([part.times for part in parts]), self.time, self.dayfirst)
        gain = np.concatenate([part.scores.gain for part in parts])
        if not isinstance(rule, TeamRule):
            return self.queue.reviews(rule, gain, days)
        wishes = Wishes.joined([part.wishes for part in parts if part.wishes])
        if self.shift_columns:
            available = np.concatenate([part.available for part in parts])
        else:
            available = availability(self.available, rule.names, len(gain))
        return team_reviews(self.queue, rule, wishes, available, days)

    def decided(
        self, table: TableFile, answers: AnswerColumns | None
    ) -> Iterator[tuple[pd.DataFrame, Scored, dict[str, np.ndarray]]]:
        if not self.is_batch:
            yield from ((c, part, self.reviews([part])) for c, part in self.scored(table, answers))
            return
        # Only the last row shows how much room there is, so the file is read twice.
        parts = [part for _, part in self.scored(table, answers)]
        reviews, start = self.reviews(parts) if parts else {}, 0
        for chunk, part in zip_longest(table.chunks, parts):
            same = chunk is not None and part is not None and len(chunk) == len(part.scores.gain)
            require(same, f"{table.path} changed while it was being read")
            rows, start = slice(start, start + len(chunk)), start + len(chunk)
            yield chunk, part, {name: column[rows] for name, column in reviews.items()}


def holds_decisions(path: Path) -> bool:
    """Whether a CSV's header ends as a `FileJob` ends it, under any prefix."""
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        try:
            header = next(csv.reader(file), [])
        except csv.Error:
            return False
    optional = "assigned_to", *AUDIT_COLUMNS, FINAL
    while header and (header[-1].endswith(optional) or "probability_" in header[-1]):
        header.pop()
    return len(header) > len(ADDED) and all(map(str.endswith, header[-len(ADDED) :], ADDED))
