"""The part of a policy that decides new cases, alone or as a batch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from l2d_bench.answers import Answers
from l2d_bench.errors import InputError, require
from l2d_bench.labels import read_answers
from l2d_bench.names import of_team
from l2d_bench.policy.assignment import Queue, days_of
from l2d_bench.policy.columns import Columns, Reader, as_rows
from l2d_bench.policy.consulting import by_vote
from l2d_bench.policy.panel import everyone, with_rows
from l2d_bench.policy.rule import Rule
from l2d_bench.policy.scorers import BLOCK, Scorer, Scores
from l2d_bench.policy.staffing import availability, needs_offers, team_reviews
from l2d_bench.policy.team import TeamRule
from l2d_bench.tables.frames import apart_from_features


def in_blocks(X: Any) -> Iterable[Any]:
    """Spread out as features, all the rows at once could be many times the table's size."""
    X = as_rows(X)
    rows, starts = getattr(X, "iloc", X), range(0, max(1, len(X)), BLOCK)
    return [X] if len(starts) == 1 else (rows[start : start + BLOCK] for start in starts)


@dataclass(frozen=True, eq=False, repr=False)
class Decider:
    method: str
    classes_: np.ndarray
    columns: Columns
    scorer: Scorer
    rule: Rule

    @property
    def threshold_(self) -> float:
        return self.rule.threshold

    @property
    def people_(self) -> list[str]:
        return self.rule.names if isinstance(self.rule, TeamRule) else []

    def scores(self, X: Any, reader: Reader | None = None) -> Scores:
        """All that the scorer says of each case. Give a `reader` if X is only part of a batch,
        and finish it after the last part."""
        own = reader or self.columns.reader()
        scores = Scores.joined([self.scorer(*own.read(block)) for block in in_blocks(X)])
        if reader is None:
            own.finish()
        return scores

    def predict(self, X: Any) -> np.ndarray:
        """The classifier's label for every case, deferred or not."""
        return self.classes_[self.scores(X).label]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The classifier's probabilities, with a column for each of `classes_`."""
        return self.require_probabilities(self.scores(X))

    def require_probabilities(self, scores: Scores) -> np.ndarray:
        if scores.probabilities is None:
            raise InputError(f"{self.method} gives labels, but no probabilities")
        return scores.probabilities

    def defer_score(self, X: Any) -> np.ndarray:
        """Higher means hand it over. In a named team: the highest gain less price."""
        return self.defer_score_of(self.scores(X))

    def defer_score_of(self, scores: Scores) -> np.ndarray:
        if not isinstance(self.rule, TeamRule):
            return scores.gain
        available = everyone(len(scores.gain), len(self.people_))
        return self.rule.wishes(scores.panels, available).surplus

    def defer(self, X: Any) -> np.ndarray:
        """True where the person should decide. Each case is taken alone."""
        return self.rule.defers(self.defer_score(X))

    def assign(
        self,
        X: Any,
        capacity: int | Mapping[Any, int] | None = None,
        time: Any = None,
        audit: float | None = None,
        random_state: int | None = None,
        available: Any = None,
    ) -> pd.DataFrame:
        """Decide a batch: `prediction`, `defer` and `defer_score`, in X's order. A named team
        adds `assigned_to`, which is None where the model decides.

        A warning says how many cases went without the review that they wanted.

        Parameters
        ----------
        capacity : int or dict, optional
            The most cases to defer; the highest gains go first. With none, a batch that would
            exceed the budget by far more than chance allows is held to the budget. For a named
            team it may map names to their own; anyone left out has no limit.
        time : array or column name, optional
            When each case came in. It makes the capacity a daily one.
        audit : float, optional
            The share of the other cases that go to people too, at random and within any
            capacity. It adds the columns `audited` and `review_chance`.
        random_state : int, optional
            For the audit.
        available : table of booleans, or list of names, optional
            For a named team: who can take each case, or all of them. Anyone left out cannot.
        """
        capacity = capacity.to_dict() if isinstance(capacity, pd.Series) else capacity
        X, queue = as_rows(X), Queue(capacity, audit, random_state)
        if isinstance(time, str):
            require(time in getattr(X, "columns", ()), f"X has no column {time!r}")
            time = X[time]
        days = None if time is None else days_of(time)
        require(days is None or len(days) == len(X), "lengths differ: time needs one row a case")
        self.check_queue(queue, available)
        scores = self.scores(X)
        if isinstance(self.rule, TeamRule):
            table = availability(available, self.people_, len(X))
            wishes = self.rule.wishes(scores.panels, table, needs_offers(queue, self.rule))
            scores = scores._replace(gain=wishes.surplus)
            reviews = team_reviews(queue, self.rule, wishes, table, days)
        else:
            reviews = queue.reviews(self.rule, scores.gain, days)
        index = getattr(X, "index", None)
        frame = pd.DataFrame(self.assigned(scores, reviews), index)
        if "assigned_to" in reviews:  # as text, None would turn into NaN
            frame["assigned_to"] = pd.Series(reviews["assigned_to"], frame.index, object)
        return frame

    def check_queue(self, queue: Queue, available: Any) -> None:
        require(
            self.people_ or not (isinstance(queue.capacity, Mapping) or available is not None),
            "a capacity by person, and available, need a policy that was fitted with team=named",
        )

    def assigned(self, scores: Scores, reviews: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        first = {"prediction": self.classes_[scores.label], "defer": reviews["defer"]}
        return first | {"defer_score": scores.gain} | reviews

    def combine(self, X: Any, human: Any, who: Any = None) -> np.ndarray:
        """The final labels; the classifier's where nobody answered. With `fuse`, answers are
        weighed with the model's view. Otherwise the commonest answer stands.

        `human` and `who` are as for `fit`.
        """
        X, who = apart_from_features(as_rows(X), who)
        answers = read_answers(human, self.classes_, who)
        require(answers.n_cases == len(X), "lengths differ: human needs one row a case")
        return self.final_labels(self.scores(X), answers)

    def final_labels(self, scores: Scores, answers: Answers) -> np.ndarray:
        if not self.scorer.fuses:
            return self.classes_[by_vote(answers, scores.label, len(self.classes_))]
        answers = of_team(answers, self.people_) if self.people_ else answers
        parts = [panel.combined(answers[rows]) for panel, rows in with_rows(scores.panels)]
        return self.classes_[np.concatenate(parts)]
