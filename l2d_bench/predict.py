"""Route new cases with a saved policy.

    python -m l2d_bench.predict policy=my-policy input=new.csv output=decisions.csv

The output keeps the input's rows and columns, and adds prediction, defer and defer_score.

    policy=    a file written by save=
    input=     CSV, TSV, Excel or Parquet; the columns may come in any order
    output=    .csv, .tsv, .xlsx or .parquet (default: decisions.csv)
    prefix=    text to put before the names of the three new columns
    sheet=     the sheet of a workbook
    decimal=   point or comma, where the file does not show it
    dayfirst=  true or false, where the dates do not show it
    plugin=    the Python file of a plug-in method or network
    model=     the import path of your own network, such as my_networks.Wide
"""

import gc
import importlib
import sys
from pathlib import Path

from l2d_bench.cli import plain_errors, read_arguments
from l2d_bench.errors import require, require_choice


def main() -> None:
    with plain_errors():
        optional = dict.fromkeys(("prefix", "sheet", "decimal", "dayfirst", "plugin", "model"), "")
        args = read_arguments(
            __doc__, {"policy": None, "input": None, "output": "decisions.csv", **optional}
        )
        policy_file, source, target = (
            Path(args[key]).expanduser() for key in ("policy", "input", "output")
        )
        orders = {"": None, "true": True, "false": False}
        require_choice("dayfirst", args["dayfirst"].lower(), orders)
        require(
            not (target.exists() and policy_file.exists() and target.samefile(policy_file)),
            f"the output {target} is the policy itself",
        )
        if args["plugin"]:
            plugin = Path(args["plugin"]).expanduser()
            require(plugin.is_file(), f"there is no file at {plugin}")
            sys.path.append(str(plugin.parent))
            importlib.import_module(plugin.stem)

        from l2d_bench.policies import load_policy
        from l2d_bench.routing import route_file

        policy = load_policy(policy_file, **({"model": args["model"]} if args["model"] else {}))
        gc.freeze()  # or the collector walks all of torch again for every few thousand rows
        n_cases, n_deferred = route_file(
            policy,
            source,
            target,
            prefix=args["prefix"],
            sheet=args["sheet"] or None,
            decimal=args["decimal"] or None,
            dayfirst=orders[args["dayfirst"].lower()],
        )
        print(f"Wrote {target}: {n_deferred:,} of {n_cases:,} cases go to a person.")


if __name__ == "__main__":
    main()
