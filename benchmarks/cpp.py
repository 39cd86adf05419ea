"""A small C++ program beside its pyasc twin, as whole processes: with its build, and once cached.

Run from the checkout:  python -m benchmarks.cpp [--runs N]

"Edited" compiles a source that the cache has not seen. "First" starts from an empty cache, so it
also builds our runtime and precompiled header, as happens once after an installation.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KERNELS = Path(__file__).parents[1] / "kernels"
TWIN, PROGRAM = KERNELS / "add.py", KERNELS / "cpp" / "add.asc"
TARGETS = {"edited": 4, "cached": 1.5}  # times the twin's time


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(file, cache):
    """Seconds on the clock and on the processor, the compiler's included."""
    command = [sys.executable, "-m", "ascendsim", "run", "--strict", file]
    environment = os.environ | {"ASCENDSIM_BUILD_CACHE": str(cache)}
    began, used = time.perf_counter(), processor_seconds()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began, processor_seconds() - used


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        cache, copy = Path(folder, "cache"), Path(folder, PROGRAM.name)
        times = {"pyasc": [], "first": [measure(PROGRAM, cache)], "edited": [], "cached": []}
        for run in range(runs):
            copy.write_text(f"{PROGRAM.read_text()}int edit = {run};\n")
            for name, file in (("pyasc", TWIN), ("edited", copy), ("cached", copy)):
                times[name].append(measure(file, cache))
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)]
        for name, rows in times.items()
    }
    print(f"ascendsim run, z = x + y on Ascend910B1; median of {runs} alternating runs")
    print(f"{'':<8}{'clock':>9}{'ratio':>7}{'processor':>12}{'ratio':>7}  target")
    all_met = True
    for name, (clock, used) in medians.items():
        ratios = clock / medians["pyasc"][0], used / medians["pyasc"][1]
        met = name not in TARGETS or max(ratios) <= TARGETS[name]
        verdict = f"  {TARGETS[name]}: {'met' if met else 'MISSED'}" if name in TARGETS else ""
        print(f"{name:<8}{clock:7.2f} s{ratios[0]:7.2f}{used:10.2f} s{ratios[1]:7.2f}{verdict}")
        all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
