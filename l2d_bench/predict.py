"""Route new cases with a saved policy.

    python -m l2d_bench.predict policy=my-policy input=new.csv output=decisions.csv

The output keeps the input's rows and columns, and adds prediction, defer and defer_score. A named
team adds assigned_to, and a file with answers in it gets final_label.

    policy=           a file written by save=
    input=            CSV, TSV, Excel, Parquet or JSON Lines; the columns may come in any order
    output=           .csv, .tsv, .xlsx or .parquet (default: decisions.csv)
    capacity=         the most cases that people can take; the highest gains go first. For a named
                      team it may be each person's, as in {ann:40,bob:25}
    available=        who is there, as in [ann,bob]; or a column for each, as in {ann:ann_on_shift}
    human=            the column of people's answers, or a [list] of them
    who=              the column of their names (default: the log's, or else assigned_to)
    time=             the column of the cases' times, which makes the capacity a daily one
    audit=            a share of the other cases to send to people too, at random
    random_state=     a seed for that
    probabilities=    true adds each class's probability
    budget=           another budget than the policy's, or null for none
    deferral_cost=    another cost of a review than the policy's, or each person's
    workload=         other shares of the cases than the policy's: equal, null or {ann:0.1}
    newcomers=        more people for a named team, as in [cy,di]
    prefix=           text to put before the names of the new columns
    sheet=            the sheet of a workbook
    decimal=          point or comma, where the file does not show it
    dayfirst=         true or false, where the dates do not show it
    escape_formulas=  false writes text such as =1+1 to CSV without the ' that keeps it text
    plugin=           the Python file of a plug-in method or network
    model=            the import path of your own network, such as my_networks.Wide
"""

import gc
from pathlib import Path
from typing import Any

from l2d_bench.cli import (
    flag,
    import_plugin,
    input_paths,
    mapping_in,
    names_in,
    number,
    numbers,
    plain_errors,
    read_arguments,
)
from l2d_bench.errors import require

DEFAULT_OUTPUT = Path("decisions.csv")
OPTIONAL = (
    *("output", "capacity", "available", "human", "who", "time", "audit", "random_state"),
    *("probabilities", "budget", "deferral_cost", "workload", "newcomers", "prefix", "sheet"),
    *("decimal", "dayfirst", "escape_formulas", "plugin", "model"),
)


def main() -> None:
    with plain_errors():
        args = read_arguments(
            __doc__, {"policy": None, "input": None, **dict.fromkeys(OPTIONAL, "")}
        )
        dayfirst = flag(args, "dayfirst")
        escape_formulas = flag(args, "escape_formulas") is not False
        inputs = input_paths(args)
        target = choose_output(args["output"], inputs)
        if "plugin" in inputs:
            import_plugin(inputs["plugin"])

        from l2d_bench.policy.assignment import Queue
        from l2d_bench.policy.files import FileJob
        from l2d_bench.policy.loading import load_policy

        supplied = {"model": args["model"]} if args["model"] else {}
        policy = load_policy(inputs["policy"], **supplied)
        if terms := new_terms(args):
            policy = policy.retuned(**terms)
        gc.freeze()  # or the collector walks all that was imported for every few thousand rows
        lists = {key: names_in(args[key]) for key in ("available", "human", "who") if args[key]}
        totals = FileJob(
            policy,
            Queue(
                capacity=numbers(args["capacity"], "capacity"),
                audit=number(args["audit"], "audit"),
                random_state=number(args["random_state"], "random_state"),
            ),
            time=args["time"] or None,
            available=mapping_in(args["available"]) or lists.get("available"),
            human=lists.get("human"),
            who=lists.get("who"),
            probabilities=bool(flag(args, "probabilities")),
            prefix=args["prefix"],
            sheet=args["sheet"] or None,
            decimal=args["decimal"] or None,
            dayfirst=dayfirst,
            escape_formulas=escape_formulas,
        ).run(inputs["input"], target)
        n_cases = totals["cases"]
        if "deferred" in totals or not n_cases:
            print(f"Wrote {target}: {totals['deferred']:,} of {n_cases:,} cases go to a person.")
        else:
            print(f"Wrote {target}, with the final labels of {n_cases:,} cases.")


def new_terms(args: dict[str, str]) -> dict[str, Any]:
    terms = {key: numbers(args[key], key) for key in ("budget", "deferral_cost") if args[key]}
    if workload := args["workload"]:
        terms["workload"] = workload if workload == "equal" else numbers(workload, "workload")
    return terms | ({"newcomers": names_in(args["newcomers"])} if args["newcomers"] else {})


def choose_output(named: str, inputs: dict[str, Path]) -> Path:
    """No input is replaced, and the default output replaces only earlier decisions."""
    from l2d_bench.policy.files import holds_decisions
    from l2d_bench.tables.writing import require_distinct_file

    target = Path(named).expanduser() if named else DEFAULT_OUTPUT
    for role, source in inputs.items():
        require_distinct_file(target, source, role)
    require(
        named or not target.exists() or holds_decisions(target),
        f"{target} exists, and is not as predict wrote it; "
        f"name another output=, or give output={target} to replace it",
    )
    return target


if __name__ == "__main__":
    main()
