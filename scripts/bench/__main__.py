"""Speed, as ratios within one run. `make bench` runs every part; `make bench PARTS=milp` one.

DATA_DIR is the data directory. PAPER_CODE is a checkout of the paper's code, for the part `paper`.
"""

import importlib
import os
import platform
import sys

PARTS = [
    "training",
    "fresh",
    "released",
    "paper",
    "milp",
    "refusal",
    "commands",
    "deciding",
    "scaling",
    "queues",
    "assignment",
    "encoding",
]

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"unknown parts {sorted(unknown)}; choose from: {', '.join(PARTS)}")
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for part in sys.argv[1:] or PARTS:
    print(f"\n== {part} ==", flush=True)
    importlib.import_module(f"scripts.bench.{part}").main()
