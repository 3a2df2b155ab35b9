"""A batched multi-start search for a good pair: gradient steps on a smoothed loss that sharpens
as it goes, then an exact choice of the rejector's bias.

The first round starts at random, and the weaker starts drop out as it goes. Later rounds restart
near the best pairs and their average, with all the rows and a sharper loss.
"""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from l2d_bench.methods.milp.problem import Assessment, Problem
from l2d_bench.randomness import stream
from l2d_bench.training.adam import Adam

FORGIVENESS = (1e-4, 0.01, 0.1, 0.3)  # added inside the log; the larger, the more noise is let go
THOROUGH_FORGIVENESS = (0.01, 0.3, 1.0, 5.0)  # nearer the 0-1 loss: best on very noisy data
HEATS = (0.2, 0.45)  # at each of these shares of a round, the worse half of the starts drop out
FIRST_ROUND_ROWS = 2000
STEP_PRODUCTS = 6e7  # multiplications a step; larger problems take fewer starts and mini-batches


def search(problem: Problem, seed: int, n_starts: int, deadline: float = np.inf) -> Assessment:
    """The best pair found. Given a deadline or constraints, it looks harder."""
    rng, smooth = stream(seed, "search"), SmoothProblem(problem)
    shape = problem.n_vectors + 1, smooth.rows.z.shape[1]
    n_starts = int(np.clip(STEP_PRODUCTS / (500 * np.prod(shape)), min(4, n_starts), n_starts))

    def assess(weights: np.ndarray) -> Assessment:
        return problem.assess(problem.rescaled(problem.with_best_bias(weights)))

    starts = rng.normal(size=(n_starts, *shape)) / np.sqrt(shape[1])
    thorough = deadline < np.inf or problem.is_constrained
    found: list[tuple[Assessment, np.ndarray]] = []
    forgiveness = FORGIVENESS
    for round_number in tqdm(range(4), "Searching", delay=3, leave=False, disable=None):
        for point in smooth.descend(starts, round_number, forgiveness, rng, deadline):
            found.append((assess(point @ smooth.whitening.T), point))
            if time.monotonic() > deadline:
                break
        found.sort(key=lambda pair: pair[0].rank())
        best = found[0][0]
        gap = (best.loss - problem.trivial_bound()) / len(problem.cases)
        # On noisy data that the first round saw whole, more rounds fit only the noise.
        enough = gap > 0.02 and len(problem.cases) <= FIRST_ROUND_ROWS and not thorough
        if thorough and gap > 0.02:
            forgiveness = THOROUGH_FORGIVENESS
        if time.monotonic() > deadline or (best.feasible and (gap < 1e-12 or enough)):
            break
        starts = near([point for _, point in found[:4]], max(4, n_starts // 2), rng)
    # Of equally good pairs, the one in their midst does best on new cases.
    equals = [point for outcome, point in found if outcome.rank() == best.rank()]
    centre = np.mean([p / np.linalg.norm(p[-1]).clip(min=1e-12) for p in equals], axis=0)
    finalists = assess(centre @ smooth.whitening.T), best, assess(constant_pair(problem))
    return min(finalists, key=Assessment.rank)


def constant_pair(problem: Problem) -> np.ndarray:
    """Always the commonest class; `with_best_bias` then defers all or none."""
    weights = np.zeros((problem.n_vectors + 1, problem.cases.x.shape[1] + 1))
    commonest = np.bincount(problem.cases.y).argmax()
    if problem.n_vectors == 1:
        weights[0, -1] = 2 * commonest - 1
    elif problem.n_vectors:
        weights[commonest, -1] = 1
    return weights


def near(points: list[np.ndarray], count: int, rng: np.random.Generator) -> np.ndarray:
    parents = np.array([np.mean(points, axis=0), *points])[np.arange(count) % (len(points) + 1)]
    spread = np.linspace(0, 0.3, count)[:, None, None] * parents.std(axis=-1, keepdims=True)
    return parents + spread * rng.normal(size=parents.shape)


def better_half(losses: Tensor, n_kinds: int) -> Tensor:
    """Starts take turns among the kinds of forgiveness, and only those of one kind compare."""
    ranked = losses.view(-1, n_kinds).argsort(dim=0)
    return (ranked[: len(ranked) // 2] * n_kinds + torch.arange(n_kinds)).flatten()


class Rows(NamedTuple):
    """Cases as tensors, one row each."""

    z: Tensor  # whitened features, and a 1 for the bias
    y: Tensor
    wrong_way: Tensor  # with two classes: the sign of a logit that is wrong
    answered: Tensor
    weight: Tensor  # the next two are in units of the case's own, which this gives back
    cost_if_wrong: Tensor
    cost_of_deferring: Tensor
    human_error: Tensor
    existing_mistakes: Tensor
    in_group: Tensor

    def take(self, rows: Tensor) -> "Rows":
        return Rows(*(column[rows] for column in self))


class SmoothProblem:
    """The problem on whitened features, with sigmoids in the place of decisions."""

    def __init__(self, problem: Problem) -> None:
        cases, self.problem = problem.cases, problem
        sample = cases.x[:: 1 + len(cases) // 20_000].astype(float)
        _, spreads, directions = np.linalg.svd(sample / np.sqrt(len(sample)), full_matrices=False)
        # The ridge keeps directions that are mostly sampling noise from being blown up.
        basis = directions.T / np.sqrt(spreads**2 + 1e-6 + (sample.shape[1] / len(sample)) ** 2)
        basis = basis[:, spreads > 1e-5]
        self.whitening = np.zeros((len(basis) + 1, basis.shape[1] + 1))
        self.whitening[:-1, :-1], self.whitening[-1, -1] = basis, 1
        z = torch.ones(len(cases), basis.shape[1] + 1)
        z[:, :-1] = torch.from_numpy(cases.x).float() @ torch.from_numpy(basis).float()
        unit = np.maximum(
            problem.stakes, problem.importance * max(abs(problem.costs.net_fee), 1e-9)
        )
        self.rows = Rows(
            z=z,
            y=torch.tensor(cases.y).long(),
            wrong_way=torch.tensor(1 - 2 * cases.y).float(),
            answered=torch.tensor(cases.answered).float(),
            weight=torch.tensor(unit / unit.mean()).float(),
            cost_if_wrong=torch.tensor(problem.stakes / unit).float(),
            cost_of_deferring=torch.tensor(problem.cost_of_deferring / unit).float(),
            human_error=torch.tensor(problem.human_error).float(),
            existing_mistakes=torch.tensor(problem.existing_mistakes).float(),
            in_group=torch.tensor(problem.group_means.T > 0).float(),
        )
        self.to_original = torch.tensor(self.whitening.T * problem.reach).float()
        self.worst = max(1.0, float(self.rows.cost_of_deferring.max()))
        # A step's time is its number of operations, so products with 1 are left out.
        self.is_even = bool((unit == 1).all() and (problem.stakes == 1).all())
        self.all_answered = bool(cases.answered.all())

    def descend(
        self,
        starts: np.ndarray,
        round_number: int,
        forgiveness: tuple[float, ...],
        rng: np.random.Generator,
        deadline: float,
    ) -> np.ndarray:
        first = round_number == 0
        n_steps, lr = (450, 0.12) if first else (225, 0.1 / 2**round_number)
        n_cases = len(self.rows.y)
        n_rows = min(
            n_cases,
            max(500, int(STEP_PRODUCTS / starts.size)),
            FIRST_ROUND_ROWS if first else 16_000,
        )
        points = torch.tensor(starts).float().requires_grad_()
        of_each_start = torch.tensor(np.resize(forgiveness, len(starts)))[:, None].float()
        adam = Adam([points], [lr], [None], beta2=0.99)
        rows, began = self.rows, time.monotonic()
        is_plain = deadline == np.inf and not (self.problem.is_constrained or self.problem.l1)
        heats = [int(share * n_steps) for share in HEATS] if is_plain else []
        for step in range(n_steps):
            # Short of time, hurry through the schedule rather than stop in the middle of it.
            progress = max(
                step / n_steps, (time.monotonic() - began) / max(0.8 * (deadline - began), 1e-9)
            )
            if progress >= 1:
                break
            if n_rows < n_cases and step % 10 == 0:
                rows = self.rows.take(torch.from_numpy(rng.choice(n_cases, n_rows, replace=False)))
            sharpness = 1 + 6 * progress**2 if first else 2 * (8 * 2**round_number) ** progress
            with torch.enable_grad():
                losses = self.losses(points, sharpness, rows, of_each_start, progress)
                adam.step(losses.sum(), 1.0 if first else 1 - 0.9 * progress)
            if step in heats and len(points) % (2 * len(forgiveness)) == 0:
                kept = better_half(losses.detach(), len(forgiveness))
                (points,), of_each_start = adam.keep(kept), of_each_start[kept]
        return points.detach().double().numpy()

    def losses(
        self,
        points: Tensor,
        sharpness: float,
        rows: Rows,
        forgiveness: Tensor,
        progress: float,
    ) -> Tensor:
        problem = self.problem
        classes, defer = ((sharpness * points) @ rows.z.T).split([problem.n_vectors, 1], dim=1)
        deferred = defer.squeeze(1).sigmoid()
        if problem.n_vectors == 1:
            wrong = (classes.squeeze(1) * rows.wrong_way).sigmoid()
        elif problem.n_vectors:
            truth = rows.y.expand(len(points), 1, -1)
            wrong = 1 - classes.softmax(dim=1).gather(1, truth).squeeze(1)
        else:
            wrong = rows.existing_mistakes
        to_human = deferred if self.all_answered else deferred * rows.answered
        if_kept = wrong if self.is_even else wrong * rows.cost_if_wrong
        spare = self.worst + forgiveness - torch.lerp(if_kept, rows.cost_of_deferring, to_human)
        loss = -(spare.log() if self.is_even else spare.log() * rows.weight).mean(dim=1)

        strictness = 10 + 200 * progress
        if problem.limits_deferral:
            rate = deferred.mean(dim=1)
            excess = rate - rate.clamp(problem.min_deferral, problem.max_deferral)
            loss = loss + strictness * excess**2
        if problem.fairness_tolerance is not None:
            each = torch.lerp(wrong, rows.human_error, to_human)
            errors = each @ rows.in_group / rows.in_group.sum(dim=0).clamp(min=1)
            gap = errors.amax(dim=1) - errors.amin(dim=1)
            loss = loss + strictness * (gap - problem.fairness_tolerance / 2).relu() ** 2
        if problem.l1:  # each start tries another strength; the true objective then picks one
            strengths = torch.logspace(-4, -1, len(points))
            loss = loss + strengths * (points @ self.to_original)[..., :-1].abs().sum(dim=(1, 2))
        return loss
