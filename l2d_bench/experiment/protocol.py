"""Which cases train, validate and test, for each seed. Every method gets the same ones."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from l2d_bench.cases import Cases
from l2d_bench.data.base import Dataset
from l2d_bench.data.people import answered_by, make_person, make_team, require_share, smaller_team
from l2d_bench.errors import require
from l2d_bench.gaps import outcome_weights
from l2d_bench.randomness import stream
from l2d_bench.splits import (
    N_FOLDS,
    Split,
    hold_out,
    keep_repeats_together,
    partition,
    unit_numbers,
)


@dataclass(frozen=True)
class Protocol:
    """By default seeds are folds: seeds 0-4 deal the cases into five test parts, so that each
    case is tested once, and seeds 5-9 deal them again. That makes each split 70/10/20.

    A dataset's own test set is kept, and its other cases are split 90/10. With a `test_share`,
    each seed draws a split of its own. Cases that have a time are tested in five windows, each
    after training on all that came before it.
    """

    test_share: float | None = None
    validation_share: float = 0.1  # of all the cases, or of those outside a dataset's test set
    noisy_spell: list[float] | None = None  # the stretch of the test cases whose labels are noise
    n_train: int | None = None  # training and validation cases, at most
    answered: float | None = None  # the share of those with an answer that keep it
    person: dict[str, Any] | None = None  # simulated, in the place of the dataset's own people
    team_size: int | None = None  # how many such people; or how many of the dataset's own are kept
    all_answers: bool = False  # whether methods see all of a simulated team's answers, or one

    def __post_init__(self) -> None:
        shares = [self.validation_share, self.test_share or 1 / N_FOLDS]
        require(
            all(isinstance(share, Real) and share > 0 for share in shares) and sum(shares) < 1,
            "test_share and validation_share must be above 0, and leave some cases to train on",
        )
        require(
            self.n_train is None or (isinstance(self.n_train, Integral) and self.n_train > 1),
            f"n_train must be a whole number above 1, not {self.n_train!r}",
        )
        require(
            self.team_size is None or (isinstance(self.team_size, Integral) and self.team_size > 0),
            f"team_size must be a whole number above 0, not {self.team_size!r}",
        )
        if self.answered is not None:
            require_share("answered", self.answered)

    def notes(self, test: Cases) -> list[str]:
        """What a reader of the results needs to know."""
        notes = []
        if self.person:
            who = "Each person" if self.team_size else "The person"
            notes.append(f"{who} is simulated: {make_person(self.person).describe()}.")
        elif self.team_size:
            notes.append(
                f"Each five seeds draw {self.team_size:,} of the dataset's people, and leave out "
                "any case that none of them answered."
            )
        if test.times is not None:
            notes.append(
                "Each seed is tested on a window of time, after training on earlier cases."
            )
        return notes

    def sampling(self, dataset: Dataset, test: Cases) -> str:
        """How the test cases of two seeds are related, which intervals must allow for."""
        if dataset.fresh_draws:
            return "fresh"
        if test.in_test_set is not None:
            return "fixed"
        return "folds" if self.test_share is None or test.times is not None else "random"

    def split(self, dataset: Dataset, seed: int) -> tuple[Split, Cases]:
        """What a method may see, and apart from that the test cases."""
        cases = self.cases(dataset, seed)
        if cases.times is None:
            is_test = self.test_cases(cases, seed)
            is_seen = ~is_test
        else:
            is_seen, is_test = window(cases, seed % N_FOLDS)
        test = self.with_noisy_spell(cases[is_test], seed)
        return self.to_learn_from(dataset, cases[is_seen], seed), test

    def whole(self, dataset: Dataset, seed: int) -> Split:
        """For a policy to keep: every case, unless the dataset has a test set of its own."""
        cases = self.cases(dataset, seed)
        seen = cases if cases.in_test_set is None else cases[~cases.in_test_set]
        return self.to_learn_from(dataset, seen, seed)

    def to_learn_from(self, dataset: Dataset, seen: Cases, seed: int) -> Split:
        tested = 0 if seen.in_test_set is not None else self.test_share or 1 / N_FOLDS
        shows_one_answer = dataset.shows_one_answer
        if self.person and self.team_size:
            shows_one_answer = not self.all_answers
        if shows_one_answer:  # a test case keeps all its answers: that is less noisy
            seen = replace(seen, answers=seen.answers.one_a_case(stream(seed, "one answer")))
        split = hold_out(self.sample(seen, seed), self.validation_share / (1 - tested), seed)
        train, validation = (self.thinned(part, seed) for part in (split.train, split.validation))
        return replace(split, train=train, validation=validation)

    def cases(self, dataset: Dataset, seed: int) -> Cases:
        """Seeds that share their folds or a simulated person draw the dataset once a deal."""
        cases, draw = dataset.cases(seed), seed
        sampling = self.sampling(dataset, cases)
        if sampling == "folds" or ((self.person or self.team_size) and sampling != "fresh"):
            draw = seed // N_FOLDS
            cases = dataset.cases(draw)
        if cases.ids is None:
            cases = replace(cases, ids=np.arange(len(cases)))
        if self.person:
            cases = answered_by(make_team(self.person, self.team_size), cases, draw)
        elif self.team_size:
            cases = smaller_team(cases, self.team_size, draw)
        return keep_repeats_together(cases)

    def test_cases(self, cases: Cases, seed: int) -> np.ndarray:
        if cases.in_test_set is not None:
            return cases.in_test_set
        if self.test_share is None:
            deal, fold = divmod(seed, N_FOLDS)
            rows = partition(cases, [1 / N_FOLDS] * N_FOLDS, stream(deal, "test folds"))[fold]
        else:
            shares = [1 - self.test_share, self.test_share]
            rows = partition(cases, shares, stream(seed, "test cases"))[1]
        return np.isin(np.arange(len(cases)), rows)

    def sample(self, cases: Cases, seed: int) -> Cases:
        """Whole units in a random order, while they fit. So a larger sample holds a smaller."""
        if self.n_train is None:
            return cases
        require(
            self.n_train <= len(cases),
            f"n_train={self.n_train}, but only {len(cases)} cases are left beside the test cases",
        )
        unit = unit_numbers(cases)
        order = stream(seed, "training sample").permutation(unit.max() + 1)
        fitting = order[np.bincount(unit)[order].cumsum() <= self.n_train]
        return cases[np.isin(unit, fitting)]

    def thinned(self, cases: Cases, seed: int) -> Cases:
        """With the answers to only some of the cases. A larger share holds a smaller."""
        if self.answered is None:
            return cases
        order = stream(seed, "kept answers").permutation(np.flatnonzero(cases.n_answers))
        kept = order[: math.ceil(round(self.answered * len(order), 6))]
        return replace(cases, answers=cases.answers.where(np.isin(cases.answers.case, kept)))

    def with_noisy_spell(self, test: Cases, seed: int) -> Cases:
        if not self.noisy_spell:
            return test
        start, stop = (round(share * len(test)) for share in self.noisy_spell)
        y = test.y.copy()
        y[start:stop] = stream(seed, "noisy spell").permutation(y[start:stop])
        return replace(test, y=y)


def window(cases: Cases, number: int) -> tuple[np.ndarray, np.ndarray]:
    """The cases before a window of time, and those in it. The windows share equally the later
    half of the cases, up to where outcomes stop being a fair sample."""
    assert cases.times is not None
    times, usable = cases.times, outcome_weights(cases) > 0
    require(usable.any(), "no case has an outcome")
    ordered = np.sort(times[times <= times[usable].max()])
    starts = ordered[(np.linspace(0.5, 1, N_FOLDS + 1)[:-1] * len(ordered)).astype(int)]
    require(
        len(np.unique([ordered[0], *starts])) == N_FOLDS + 1,
        f"the cases with outcomes have too few distinct times ({len(np.unique(ordered))}) to be "
        f"tested in {N_FOLDS} windows",
    )
    start, end = np.append(starts, ordered[-1] + np.timedelta64(1, "us"))[number : number + 2]
    is_seen, is_test = times < start, (start <= times) & (times < end)
    first, last = np.datetime_as_string([start, times[is_test].max()], "D")
    require(usable[is_test].any(), f"no case from {first} to {last} has an outcome to test on")
    if cases.units is not None:
        unit = unit_numbers(cases)
        is_seen &= ~np.isin(unit, unit[is_test])
    require(usable[is_seen].any(), f"no case before {first} has an outcome and a unit of its own")
    return is_seen, is_test
