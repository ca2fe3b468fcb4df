"""Prints the table in docs/benchmark.md. It builds its own inputs, and needs 1 GB of disk.

python tools/benchmark.py [--smoke] [WORKLOAD...]
"""

import sys
import tempfile
from pathlib import Path

from bench.workloads import WORKLOADS

if __name__ == "__main__":
    chosen = [word for word in sys.argv[1:] if word != "--smoke"]
    if unknown := set(chosen) - set(names := [workload.__name__ for workload in WORKLOADS]):
        sys.exit(f"No workload is called {min(unknown)}. Choose from: {', '.join(names)}.")
    scale = 100 if "--smoke" in sys.argv else 1
    if scale > 1:
        print("The inputs are a hundredth of their size, so these figures mean nothing.\n")
    print("| Work | Goal | Measured | Met |\n|---|---|---|---|")
    scratch = tempfile.gettempdir()  # before a workload clears the environment
    for workload in WORKLOADS:
        if workload.__name__ in (chosen or names):
            with tempfile.TemporaryDirectory(dir=scratch) as home:
                for work, goal, result, met in workload(Path(home), scale):
                    verdict = {True: "yes", False: "no", None: ""}[met]
                    print(f"| {work} | {goal} | {result} | {verdict} |", flush=True)
