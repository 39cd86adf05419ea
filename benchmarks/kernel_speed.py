"""Users' kernels, side by side with the release c939d27, and at ten times the work.

Run from the checkout:  python -m benchmarks.kernel_speed --release PATH [--runs N] [--work X]

PATH is a checkout of that release. Each run is a process of its own, and is timed by the processor
time of its launch. The kernels are in user_kernels.py and user_kernels.asc.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
KERNELS = ("add", "rms_norm", "matmul_by_hand")
# Our mode, the release's mode beside it, and how many times as fast ours is to be.
TARGETS = (("timing", "timing", 3), ("checked", "checked", 1.8), ("c++", "timing", 5))
MOST_TIME, MOST_MEMORY = 11, 2  # at ten times the work


def measure(checkout, kernel, mode, work):
    command = [sys.executable, CHECKOUT / "benchmarks" / "user_kernels.py", kernel, mode, str(work)]
    environment = os.environ | {"PYTHONPATH": str(checkout / "simulator"), "OMP_NUM_THREADS": "1"}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output)


def medians(runs, cases):
    """Of each case's seconds and memory. The cases take turns, since a machine's speed drifts."""
    rounds = [[measure(*case) for case in cases] for _ in range(runs)]
    return [
        {name: statistics.median(each[name] for each in results) for name in ("seconds", "kib")}
        for results in zip(*rounds, strict=True)
    ]


def verdict(is_met):
    return "met" if is_met else "MISSED"


def beside_release(release, kernel, runs, work):
    theirs = [(release, kernel, mode, work) for mode in ("timing", "checked")]
    cases = theirs + [(CHECKOUT, kernel, mode, work) for mode, _, _ in TARGETS]
    timing, checked, *ours = (each["seconds"] for each in medians(runs, cases))
    for (mode, their_mode, target), seconds in zip(TARGETS, ours, strict=True):
        before = timing if their_mode == "timing" else checked
        is_met = before / seconds >= target
        print(
            f"{kernel:<16}{mode:<9}{before:7.2f} s{seconds:7.2f} s{before / seconds:7.1f}"
            f"  {target}: {verdict(is_met)}",
            flush=True,
        )
        yield is_met


def at_ten_times(kernel, runs, work):
    for mode in ("timing", "c++"):
        one, ten = medians(runs, [(CHECKOUT, kernel, mode, x) for x in (work, 10 * work)])
        time, memory = (ten[name] / one[name] for name in ("seconds", "kib"))
        is_met = time <= MOST_TIME and memory <= MOST_MEMORY
        print(f"{kernel:<16}{mode:<9}{time:9.1f}{memory:9.2f}  {verdict(is_met)}", flush=True)
        yield is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", type=Path, help="without it, only the scaling is measured")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", type=float, default=1)
    parser.add_argument("--no-scaling", action="store_true")
    options, results = parser.parse_args(), []
    if options.release:
        print(f"{'':<25}{'release':>9}{'now':>9}{'ratio':>7}  target")
        for kernel in KERNELS:
            results += beside_release(options.release, kernel, options.runs, options.work)
    if not options.no_scaling:
        print(f"{'Ten times the work':<25}{'time':>9}{'memory':>9}")
        for kernel in KERNELS:
            results += at_ten_times(kernel, options.runs, options.work / 2)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
