"""Every method on every task, on both tracks, as Markdown: python -m scripts.leaderboard RESULTS"""

import sys

import numpy as np

from l2d_bench import load_runs
from l2d_bench.experiment.labels import DATASET_KEYS, EQUAL_TERMS, PAPER, labeller, track
from l2d_bench.experiment.results import NO_TERMS, Run
from l2d_bench.report.comparison import HUMAN_ALONE, Comparison
from l2d_bench.report.overview import MARKS, Overview, marked, marks, mean_rank
from l2d_bench.report.summaries import lead_cells
from l2d_bench.report.tables import TextTable, number

DEVELOPMENT = ("synthetic", "synthetic_noisy", "compas", "hatespeech", "cifar10h")
STAGES = "Tasks marked (dev) were used to develop auto; no choice was made on the others"


def is_standard(run: Run) -> bool:
    """Today's code, on a whole dataset with its own people, with no budget or cost."""
    altered = any(run.dataset.options.get(key) is not None for key in DATASET_KEYS)
    return not (run.remark or altered) and run.terms == NO_TERMS and run.metrics["n_reviewed"] > 0


def is_development(task: Comparison) -> bool:
    return task.runs[0].dataset.name in DEVELOPMENT


def is_real(task: Comparison) -> bool:
    return task.runs[0].decisions.planted_right is None


def task_name(task: Comparison) -> str:
    return task.title + " (dev)" * is_development(task)


def tasks_of(runs: list[Run], own_track: str) -> list[Comparison]:
    own = [run for run in runs if track(run) == own_track]
    tasks = Comparison.for_each_dataset(own, reference="auto")
    return sorted(tasks, key=lambda task: (not is_development(task), task.title))


def standings(own_track: str, tasks: list[Comparison]) -> TextTable:
    entries, rows = Overview(tasks).entries, []
    for task in tasks:
        labels = [next((label for c, label in own if c is task), None) for own in entries.values()]
        cells = [
            marked(number(task.level(label).mean, 1), marks(task).get(label)) if label else ""
            for label in labels
        ]
        human = task.references[HUMAN_ALONE][1]["system_accuracy"].mean
        rows.append([task_name(task), number(100 * human, 1), *cells])
    once = [task for task in tasks if not is_development(task)]
    for name, counted in {"mean rank": tasks, "mean rank, without dev": once}.items():
        among = [
            [e for e in own if any(e[0] is task for task in counted)] for own in entries.values()
        ]
        rows.append([name, "", *(number(mean_rank(own), 1) if own else "" for own in among)])
    header = ["task", "human", *(name.replace(f" ({EQUAL_TERMS})", "") for name in entries)]
    return TextTable(
        f"{own_track.capitalize()}: system accuracy (%). {MARKS}. {STAGES}", header, rows
    )


def against_baselines(tasks: list[Comparison]) -> TextTable:
    rows = []
    for task in tasks:
        leads = {label: task.leads[label] for label in task.methods if label != task.anchor}
        strongest = next(iter(leads))
        ahead = [label for label, lead in leads.items() if lead.is_ahead]
        behind = [label for label, lead in leads.items() if lead.is_behind]
        cells = [task_name(task), strongest, *lead_cells(leads[strongest], 2)]
        cells += [f"{len(ahead)} of {len(leads)}", ", ".join(behind) or "none"]
        rows.append([cell.replace(f" ({EQUAL_TERMS})", "") for cell in cells])
    header = ["task", "strongest baseline", "lead", "95% interval", "verdict"]
    header += ["really ahead of", "really behind"]
    return TextTable("auto against the baselines, on equal terms (points)", header, rows)


def verdicts(tasks: list[Comparison]) -> str:
    def where(found: list[Comparison]) -> str:
        return ", ".join(task.title for task in found) or "none"

    def leads(task: Comparison) -> list:
        return [task.leads[label] for label in task.methods if label != task.anchor]

    ahead = [task for task in tasks if all(lead.is_ahead for lead in leads(task))]
    behind = [task for task in tasks if any(lead.is_behind for lead in leads(task))]
    return (
        f"Tasks where auto is significantly ahead of every baseline: {where(ahead)}. "
        f"Tasks where it is significantly behind one: {where(behind)}."
    )


def errors_saved(tasks: list[Comparison]) -> str:
    """Tasks differ in size and difficulty, so this is given for each way of adding them up."""
    name = labeller([run for task in tasks for run in task.runs], "method")
    rates: dict[str, list[float]] = {}
    for task in tasks:
        for label, runs in task.methods.items():
            key = "auto" if label == task.anchor else name(runs[0])
            rates.setdefault(key, []).append(task.estimates[label]["system_cost"].mean)
    ours = np.array(rates.pop("auto", []))
    baselines = {label: np.array(own) for label, own in rates.items() if len(own) == len(tasks)}
    if not baselines:
        return "No baseline was run beside auto on every real task."
    sizes = np.array([n_cases(task) for task in tasks])
    sentences = []
    for how, weights in {
        "each task counts alike": sizes**0,
        "each case counts alike": sizes,
    }.items():
        totals = {label: own @ weights for label, own in baselines.items()}
        best = min(totals, key=totals.__getitem__)
        saved = 1 - ours @ weights / totals[best]
        sentences.append(
            f"If {how}, {best} makes the fewest errors of any baseline over the {len(tasks)} real "
            f"tasks, and auto makes {abs(saved):.1%} {'fewer' if saved >= 0 else 'more'}."
        )
    return " ".join(sentences)


def n_cases(task: Comparison) -> int:
    """That were tested and answered, each once."""
    tested = (run.decisions for run in task.one_run_a_seed)
    return len({case for own in tested for case in own.ids[own.answered].tolist()})


def leaderboard(stored: list[Run]) -> str:
    runs, blocks = list(filter(is_standard, stored)), []
    if len(runs) < len(stored):
        blocks.append(f"Left out {len(stored) - len(runs)} runs of other code or on other terms.\n")
    tracks = {name: tasks_of(runs, name) for name in (PAPER, EQUAL_TERMS)}
    blocks += [standings(name, tasks).markdown() for name, tasks in tracks.items() if tasks]
    if contests := [t for t in tracks[EQUAL_TERMS] if t.has_reference and len(t.methods) > 1]:
        blocks += [against_baselines(contests).markdown(), verdicts(contests) + "\n"]
        blocks.append(errors_saved(list(filter(is_real, contests))))
    return "\n".join(blocks)


if __name__ == "__main__":
    print(leaderboard(load_runs(sys.argv[1])))
