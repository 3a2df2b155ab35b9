"""Check a saved policy on a later log, against what it promised.

    python -m l2d_bench.evaluate policy=my-policy input=january.csv

It exits with 0 if all is well, 3 if a promise is broken by more than noise, 4 if the log cannot
show whether the promised cost was kept, and 1 for bad input.

    policy=         a file written by save=
    input=          CSV, TSV, Excel, Parquet or JSON Lines, with outcomes and people's answers
    output=         a .json file for the figures (default: no file is written)
    decisions=      log or policy: check the decisions that predict wrote in the log, or those that
                    the policy would make (default: the log's, if this policy made them)

A policy saved with save= remembers the roles of its log's columns. These replace or supply them,
as a name, a list such as [ann,bob], or null:

    label= human= who= time= id= unit= unreviewed= review_chance=

These are as for predict:

    sheet= decimal= dayfirst= plugin= model=
"""

import json
import sys
from pathlib import Path

from l2d_bench.cli import (
    flag,
    import_plugin,
    input_paths,
    names_in,
    one_line,
    plain_errors,
    read_arguments,
)
from l2d_bench.errors import require

ROLES = ("label", "human", "who", "time", "id", "unit", "unreviewed", "review_chance")
OPTIONAL = ("output", "decisions", "sheet", "decimal", "dayfirst", "plugin", "model", *ROLES)


def main() -> None:
    with plain_errors():
        args = read_arguments(
            __doc__, {"policy": None, "input": None, **dict.fromkeys(OPTIONAL, "")}
        )
        inputs = input_paths(args)
        output = checked_output(args["output"], inputs)
        if "plugin" in inputs:
            import_plugin(inputs["plugin"])

        from l2d_bench.policy.loading import load_policy
        from l2d_bench.report.checkup import Checkup
        from l2d_bench.report.later_log import read_later_log
        from l2d_bench.storage import write_text

        supplied = {"model": args["model"]} if args["model"] else {}
        policy = load_policy(inputs["policy"], **supplied)
        log = read_later_log(
            policy,
            inputs["input"],
            roles={role: names_in(args[role]) for role in ROLES if args[role]},
            decisions=args["decisions"] or None,
            sheet=args["sheet"] or None,
            decimal=args["decimal"] or None,
            dayfirst=flag(args, "dayfirst"),
        )
        checkup = Checkup(policy, log)
        print("\n".join(checkup.lines()))
        if output:
            write_text(output, json.dumps(checkup.record(), indent=2) + "\n")
            print(one_line(f"Wrote {output}"))
    sys.exit(checkup.status)


def checked_output(named: str, inputs: dict[str, Path]) -> Path | None:
    if not named:
        return None
    from l2d_bench.tables.writing import require_distinct_file

    output = Path(named).expanduser()
    require(output.suffix == ".json", f"output must end in .json, unlike {output}")
    for role, source in inputs.items():
        require_distinct_file(output, source, role)
    return output


if __name__ == "__main__":
    main()
