"""What a comparison shows, and what a reader should know about it, in sentences."""

from l2d_bench.evaluation.guesses import BLIND
from l2d_bench.experiment.history import OLDER_CODE
from l2d_bench.experiment.labels import EQUAL_TERMS, PAPER, track
from l2d_bench.report.comparison import ITS_CLASSIFIER, Comparison, Lead
from l2d_bench.report.references import HUMAN_ALONE, TODAY
from l2d_bench.report.savings import for_a_manager
from l2d_bench.report.summaries import team_steps
from l2d_bench.report.tables import listed, number

HOW_TO_READ = (
    "System accuracy takes the person's answer where a policy defers, and the classifier's "
    "elsewhere. Coverage is the share of cases that the classifier answers. Random and oracle "
    "deferral use the named method's classifier: the first defers as many cases as that method, "
    "and the second knows every outcome.",
    "Every ± and band is a 95% interval. It comes from the test cases, with those of one unit "
    "kept together, and leads are paired by case. It covers the true value, or true difference, of "
    "the policies that were fitted here; fitting again on other cases would add to the noise. "
    "Where each seed draws fresh data, it is a t interval over seeds, which allows for that.",
    "Verdicts are stricter than intervals. They allow for the number of comparisons, for the "
    "leader having been picked on the same results, and for seeds that disagree.",
)


def standing(label: str, leads: dict[str, Lead]) -> str:
    ahead = [name for name, lead in leads.items() if lead.is_ahead]
    behind = [name for name, lead in leads.items() if lead.is_behind]
    level = [name for name in leads if name not in ahead + behind]
    unseen = [name for name in level if not leads[name].size.can_be_shown]
    level = [name for name in level if name not in unseen]
    claims = {"is really ahead of": ahead, "is really behind": behind, "cannot be told from": level}
    claims["cannot be compared, on this log, with"] = unseen
    said = [f"{claim} {listed(names)}" for claim, names in claims.items() if names]
    return f"{label} {'; it '.join(said)}."


def finding(comparison: Comparison) -> str:
    if not comparison.has_human:
        return "Nobody answered these cases, so the methods refuse them and are not ranked."
    if comparison.level(comparison.leader).guesswork.blind:
        return "This log cannot show how the methods would do on all its cases, or rank them."
    yardstick, leader = comparison.yardstick, comparison.leader
    level = number(comparison.level(leader).mean, yardstick.decimals)
    score = f"{yardstick.name} of {level}{'' if yardstick.in_cost else '%'}"
    if len(comparison.methods) == 1:
        first = f"{leader} has a {score}."
    elif comparison.ties:
        first = (
            f"No clear winner: {leader} comes first, with a {score}, "
            f"but cannot be told from {listed(comparison.ties)}."
        )
    else:
        first = f"{leader} wins, with a {score}: it is really ahead of every other method."
    leads = comparison.leaders_leads
    members = {"people alone": leads[HUMAN_ALONE], "its own classifier": leads[ITS_CLASSIFIER]}
    members |= {TODAY: leads[TODAY]} if TODAY in leads else {}
    sentences = [first, standing("It", members)]
    if comparison.has_reference and len(comparison.methods) > 1:
        rivals = {
            name: lead for name, lead in comparison.leads.items() if name in comparison.methods
        }
        sentences.append(standing(f"The reference, {comparison.anchor},", rivals))
    return " ".join(sentences)


def advice(comparison: Comparison) -> list[str]:
    if not comparison.has_human:
        return []
    label, n_comparisons = comparison.anchor, comparison.leads[HUMAN_ALONE].n_comparisons
    return for_a_manager(label, comparison.methods[label], n_comparisons)


def notes(comparison: Comparison) -> list[str]:
    runs = comparison.runs
    found = list(runs[0].notes)
    if release := runs[0].other_release:
        found.append(f"Release {release} stored these runs, so they are shown on their own.")
    if any(OLDER_CODE in run.remark for run in runs):
        found.append(
            f"Runs marked [{OLDER_CODE}] were made before an edit to code that they use. "
            "Run them again to compare like with like."
        )
    if len(set(map(track, runs))) > 1:
        found.append(
            f"There are two tracks. auto, and any method marked ({EQUAL_TERMS}), averages fits "
            f"over folds of all its cases. The rest follow the {PAPER}, and fit once."
        )
    if len({frozenset(run.seed for run in own) for own in comparison.methods.values()}) > 1:
        found.append(
            "The methods were run on different seeds. Each is ranked on its own, and a lead rests "
            "on those that both have."
        )
    if comparison.reference is not None and not comparison.has_reference:
        found.append(f"No one method here is {comparison.reference}, so leads are the leader's.")
    found += gap_notes(comparison) + team_notes(comparison)
    for label, own in comparison.methods.items():
        if remarks := [run for run in own if run.chosen.get("summary")]:
            found.append(f"{label}, seed {remarks[0].seed}: {remarks[0].chosen['summary']}")
    return found


def team_notes(comparison: Comparison) -> list[str]:
    tested, found = [run.decisions for run in comparison.runs], []
    if named := [own for own in tested if own.asked is not None]:
        choice = named[0].n_answers[named[0].n_answers > 0].mean()
        found.append(
            f"A named team's test case can go only to someone who really answered it: {choice:.1f} "
            "people, on average. A free choice among more can gain more than is shown."
        )
    if (named or any(own.fused is not None for own in tested)) and not team_steps(comparison):
        found.append("To see what naming and fusing each add: -m team=pool,named fuse=false,true.")
    return found


def gap_notes(comparison: Comparison) -> list[str]:
    tested = [run.decisions for run in comparison.one_run_a_seed]
    fillings = [own.filling for own in tested if own.filling is not None]
    if not fillings:
        n_reviewed, n_test = sum(own.answered.sum() for own in tested), sum(map(len, tested))
        older = (
            f"These runs keep no estimate for the cases that nobody answered. Their accuracies "
            f"rest on the {n_reviewed / n_test:.0%} that someone did, and are not the whole log's."
        )
        return [older] if 0 < n_reviewed < n_test else []
    if any(filling.blind for filling in fillings):
        return [f"Figures in brackets are of the cases with an outcome, not of the log: {BLIND}."]
    found = [
        "Figures stand for the whole log. Where a case is deferred and nobody answered it, the "
        "person's part is estimated."
    ]
    if any(filling.unlike.any() for filling in fillings):
        found[0] += " Any in brackets lean on cases unlike all those reviewed, and are guesses."
    if any((filling.weights > 1).any() for filling in fillings):
        found.append("An outcome known only through an audit stands for the cases left unaudited.")
    return found
