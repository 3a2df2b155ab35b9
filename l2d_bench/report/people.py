"""Each person's load and errors. Someone who is given the hard cases errs more, so a person is
held against what colleagues do on like cases, and only once they have answered enough."""

import numpy as np

from l2d_bench.evaluation.colleagues import colleagues_errors
from l2d_bench.evaluation.measures import Measure
from l2d_bench.evaluation.metrics import Decisions
from l2d_bench.experiment.results import Run
from l2d_bench.policy.allocation import MODEL, loads
from l2d_bench.report.comparison import Comparison
from l2d_bench.report.estimates import estimate
from l2d_bench.report.tables import MARGINS, TextTable, number, shortened, with_margin
from l2d_bench.splits import N_FOLDS

FEWEST_CASES = 30  # to give a person's errors
MOST_ROWS = 20
TOO_FEW = "too few cases"
HEADER = [
    *("person", "load", "errors on that load", "the classifier's on it"),
    *("cases answered", "errors on those", "more than colleagues'", "verdict"),
]


def people(comparison: Comparison) -> TextTable | None:
    """For the anchor, or else the best named team. The busiest come first, never the best."""
    labels = [comparison.anchor, *comparison.methods]
    label = next((k for k in labels if comparison.methods[k][0].decisions.asked is not None), None)
    if label is None:
        return None
    runs = comparison.methods[label]
    # Other seeds may have drawn other people.
    if len({tuple(run.decisions.answers.people) for run in runs}) > 1 or is_simulated(runs[0]):
        runs = [run for run in runs if run.seed // N_FOLDS == runs[0].seed // N_FOLDS]
        runs = runs[:1] if runs[0].sampling == "fresh" else runs
    tested, names = [run.decisions for run in runs], runs[0].decisions.answers.people
    given = np.concatenate(list(map(given_to, tested)))
    answers = np.bincount(np.concatenate([d.answers.person for d in tested]), minlength=len(names))
    order = [k for k in np.lexsort((-answers, -loads(given, len(names)))) if answers[k]]
    expected, shown = colleagues_errors(tested), order[:MOST_ROWS]
    rows = [[shortened(names[k]), *cells(runs, [k], expected, len(shown))] for k in shown]
    if others := order[MOST_ROWS:]:
        rows.append([f"{len(others):,} others", *cells(runs, others, expected, 1)[:-2], "", ""])
    title = f"Each person under {label} (%; colleagues are compared on like cases; {MARGINS})"
    return TextTable(title, HEADER, rows)


def given_to(decisions: Decisions) -> np.ndarray:
    assert decisions.asked is not None
    return np.where(decisions.deferred, decisions.asked, MODEL)


def is_simulated(run: Run) -> bool:
    return bool(run.dataset.options.get("person"))


def cells(runs: list[Run], who: list[int], expected: list[np.ndarray], n_people: int) -> list[str]:
    tested = [run.decisions for run in runs]
    given = [np.isin(given_to(own), who) for own in tested]
    load = estimate(runs, [Measure(own, np.ones(len(own), bool)) for own in given])
    row = [with_margin(load.scaled(100))]

    def shown(measures: list[Measure]) -> str:
        enough = n_cases(tested, measures) >= FEWEST_CASES
        return with_margin(estimate(runs, measures).scaled(100)) if enough else ""

    pairs = list(zip(tested, given, strict=True))
    row.append(shown([Measure(1 - d.reviews.share_right, own & d.answered) for d, own in pairs]))
    row.append(shown([Measure(~d.model_right, own & d.answered) for d, own in pairs]))
    errors = [of_answers(d, who, d.answers.label != d.y[d.answers.case]) for d in tested]
    n_answered = n_cases(tested, errors)
    row += [number(n_answered, 0), shown(errors)]
    if n_answered < FEWEST_CASES:
        return [*row, "", TOO_FEW]
    usual = [of_answers(d, who, own) for d, own in zip(tested, expected, strict=True)]
    excess = estimate(runs, errors, less=usual).scaled(100)
    verdict = "errs more" if excess.mean > 0 else "errs less"
    return [*row, with_margin(excess), verdict if excess.is_clear(n_people) else "within noise"]


def of_answers(decisions: Decisions, who: list[int], values: np.ndarray) -> Measure:
    """The mean of `values` over those people's answers to each case."""
    theirs = np.isin(decisions.answers.person, who)
    answers = decisions.answers.where(theirs)
    return Measure(answers.mean(values[theirs]), decisions.labelled & (answers.total() > 0))


def n_cases(tested: list[Decisions], measures: list[Measure]) -> int:
    """Each once, however many seeds test it."""
    ids = (
        own.ids[m.weights > 0]
        for own, m in zip(tested, measures, strict=True)
        if own.ids is not None
    )
    return len(set(np.concatenate(list(ids)).tolist()))
