"""flowlab's speed as a multiple of real TensorFlow's, measured in one run.

    python benchmarks/compare.py --tensorflow1 PYTHON --tensorflow2 PYTHON

Each PYTHON is the command that starts a Python with that TensorFlow installed. Give either or both.
The contestants take turns, and each figure is the median of the rounds.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median

WORKLOADS = Path(__file__).with_name("workloads.py")
FLOOR = Path(__file__).with_name("floor.py")
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")


def measure(python, *arguments, script=WORKLOADS):
    environment = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    finished = subprocess.run([*python, script, *arguments], env=environment, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(finished.stderr)
    return json.loads(finished.stdout.splitlines()[-1])


def one_round(tensorflow1, tensorflow2):
    """For each workload that a TensorFlow ran: the seconds of flowlab, TensorFlow 1 and TensorFlow 2."""
    ours = measure([sys.executable], "flowlab.v1", "graph") | measure([sys.executable], "flowlab.v2", "eager")
    first = measure(tensorflow1, "tensorflow", "graph") if tensorflow1 else {}
    second = {}
    for suite in ("graph", "eager") if tensorflow2 else ():
        second |= measure(tensorflow2, "tensorflow", suite)
    rows = {f"`{name}`": (name, seconds) for name, seconds in ours.items() if name in first | second}
    for name, seconds in measure([sys.executable], script=FLOOR).items():
        rows[f"NumPy's floor for `{name}`"] = name, seconds
    return {row: (seconds, first.get(name), second.get(name)) for row, (name, seconds) in rows.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tensorflow1", type=shlex.split, metavar="PYTHON")
    parser.add_argument("--tensorflow2", type=shlex.split, metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not options.tensorflow1 and not options.tensorflow2:
        parser.error("a ratio needs at least one TensorFlow")

    rounds = [one_round(options.tensorflow1, options.tensorflow2) for _ in range(options.rounds)]
    print("| workload | flowlab, µs | TensorFlow 1, µs | TensorFlow 2, µs | times the faster one's speed |")
    print("|---|--:|--:|--:|--:|")
    for name in rounds[0]:
        rows = [each[name] for each in rounds]
        times = [f"{median(column) * 1e6:,.1f}" if column[0] else "" for column in zip(*rows, strict=True)]
        ratio = median(min(filter(None, theirs)) / ours for ours, *theirs in rows)
        print(f"| {name} | {' | '.join(times)} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
