"""Surrogate losses for a named team: a network with a logit for each person.

People who did not answer a case drop out of its loss, and out of any softmax. So a logit tells how
often a person is right, and not how often they were asked.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from l2d_bench.cases import Cases
from l2d_bench.methods.learned import Learned
from l2d_bench.methods.logits import Logits
from l2d_bench.methods.rejecting import RejectorMethod
from l2d_bench.policy.formulas import FORMULAS
from l2d_bench.policy.team_networks import TeamNetwork
from l2d_bench.splits import Split
from l2d_bench.training.batches import Arrays, Batch
from l2d_bench.training.loop import train
from l2d_bench.training.tasks import Objective

FEWEST_ANSWERS = 10  # for a logit of one's own
MOST_SEATS = 64  # people a case, in training
ABSENT = -1e4  # a logit that no softmax notices


class Seats(NamedTuple):
    """Those who answered each case, shaped (..., seats, cases)."""

    logit: Tensor  # ABSENT in an empty seat
    right: Tensor  # 0 in an empty seat


@dataclass(kw_only=True, eq=False)
class ForTeams(RejectorMethod):
    """Goes before a method for a pool among a class's bases, which then writes `team_loss`."""

    takes_team = True

    def team_loss(self, g: Logits, seats: Seats, batch: Batch) -> Tensor:
        """Of each case. g⊥ is the log-sum-exp of the seats' logits."""
        raise NotImplementedError

    def team_objective(self, n_classes: int, n_people: int) -> Objective:
        def parts(outputs: Tensor, batch: Batch) -> tuple[Logits, Seats]:
            classes, people = outputs.split([outputs.shape[-2] - n_people, n_people], dim=-2)
            if "existing" in batch:
                classes = FORMULAS[self.formula].class_logits(Logits(batch["existing"], None))
                classes = classes.expand(*outputs.shape[:-2], -1, -1)
            logit = people.gather(-2, batch["seat"].expand(*outputs.shape[:-2], -1, -1))
            is_taken = batch["is_taken"]
            seats = Seats(logit * is_taken + ABSENT * (1 - is_taken), batch["seat_right"])
            return Logits(classes, seats.logit.logsumexp(dim=-2), batch["y"]), seats

        def merit(outputs: Tensor, batch: Batch) -> np.ndarray:
            g, seats = parts(outputs, batch)
            best, seat = seats.logit.max(dim=-2)
            right = seats.right.expand_as(seats.logit).gather(-2, seat.unsqueeze(-2)).squeeze(-2)
            if_deferred = batch["if_deferred"] + batch["if_wrong"] * (batch["right"] - right)
            return self.merit(replace(g, defer=best), batch | {"if_deferred": if_deferred})

        return Objective(
            name=type(self).__name__,
            n_outputs=n_classes + n_people,
            loss=lambda outputs, batch: self.team_loss(*parts(outputs, batch), batch),
            merit=merit,
            searched={name: getattr(self, name) for name in getattr(self, "searched", ())},
        )

    def learn_for_team(self, splits: list[Split]) -> list[Learned]:
        sizes = {len(split.train.answers.people) for split in splits}
        if len(sizes) > 1:  # networks of different widths cannot share a stack
            return [self.learn_for_team([split])[0] for split in splits]
        regulars = [is_regular(split.train) for split in splits]
        splits = list(map(of_regulars, splits, regulars))
        most_answers = max(np.bincount(c.answers.case).max(initial=1) for c in parts_of(splits))
        n_seats, tasks = min(most_answers, MOST_SEATS), []
        for split in splits:
            task = self.task(split)
            train_part = task.train | seated(split.train, n_seats)
            validation = task.validation | seated(split.validation, n_seats)
            tasks.append(replace(task, train=train_part, validation=validation))
        objective = self.team_objective(len(splits[0].train.classes), sizes.pop())
        return [
            Learned(
                TeamNetwork(self.formula, best.network, own),
                best.chosen,
                None if self.tune_threshold else self.own_threshold(split),
            )
            for split, own, best in zip(
                splits, regulars, train(tasks, objective, self.settings), strict=True
            )
        ]

    def learn_together(self, splits: list[Split]) -> list[Learned]:
        learn: Any = self.learn_for_team if self.is_named else super().learn_together
        return learn(splits)


def parts_of(splits: list[Split]) -> list[Cases]:
    return [cases for split in splits for cases in (split.train, split.validation)]


def is_regular(cases: Cases) -> np.ndarray:
    answers = cases.answers
    loads = np.bincount(answers.person, answers.count, len(answers.people))
    return loads >= min(FEWEST_ANSWERS, loads.max())


def of_regulars(split: Split, is_regular: np.ndarray) -> Split:
    train_part, validation = (
        replace(c, answers=c.answers.where(is_regular[c.answers.person])) for c in parts_of([split])
    )
    return replace(split, train=train_part, validation=validation)


def seated(cases: Cases, n_seats: int) -> Arrays:
    """Someone who answered a case twice has one seat, and is right by the share."""
    answers, n_people = cases.answers, len(cases.answers.people)
    keys, row = np.unique(answers.case.astype(int) * n_people + answers.person, return_inverse=True)
    is_right = answers.label == cases.y[answers.case]
    right = np.bincount(row, answers.count * is_right) / np.bincount(row, answers.count)
    case, person = np.divmod(keys, n_people)
    seat = np.arange(len(case)) - np.searchsorted(case, case)
    fits = seat < n_seats

    def table(values: np.ndarray) -> np.ndarray:
        seats = np.zeros((len(cases), n_seats), values.dtype)
        seats[case[fits], seat[fits]] = values[fits]
        return seats

    return {
        "seat": table(person),
        "seat_right": table(right),
        "is_taken": table(np.ones(len(case))),
    }


def log_sum_of_right(seats: Seats) -> Tensor:
    """log Σ a_j exp r_j"""
    return (seats.logit + torch.where(seats.right > 0, seats.right.log(), ABSENT)).logsumexp(dim=-2)
