"""Whole processes side by side: against the vendor's TileSim, at ten times the work, at start-up.

Run from the checkout:  python -m benchmarks.whole_process [--peer PATH] [--release CHECKOUT]

PATH is the `msopmodeling` command of msopmodeling 1.0.9, installed in an environment of its own.
CHECKOUT holds the release c939d27, whose attention at 8192 tokens takes many minutes.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ASCENDSIM = [sys.executable, "-m", "ascendsim"]
MOST_MB = 200


def measure(command, folder, busy=False):
    """Seconds from start to exit, or processor time if the machine is `busy`; and peak MB."""
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    unit = 1 if sys.platform == "darwin" else 1024
    seconds = usage.ru_utime + usage.ru_stime if busy else time.perf_counter() - began
    return seconds, usage.ru_maxrss * unit / 1e6


def ours(size, more=1):
    return [*ASCENDSIM, "estimate", "matmul", f"--m={more * size}", f"--n={size}", f"--k={size}"]


def add(rows):
    return [*ASCENDSIM, "estimate", "add", f"--shape={rows}x8192"]


def attention(tokens):
    return [*ASCENDSIM, "estimate", "flash_attention", f"--shape=1x32x{tokens}x128", "--causal"]


def theirs(peer, size, folder):
    case = {
        "op_name": "MatMul",
        "input_shapes": [[size, size]] * 2,
        "output_shapes": [[size, size]],
        "input_precision": ["FLOAT16"] * 2,
        "output_precision": ["FLOAT16"],
        "aic_core_num": 24,
        "backend_type": "eng",
    }
    (folder / "case.json").write_text(json.dumps([case]))
    return [str(Path(peer).absolute()), "-i", "case.json", "-s", "910B1"]


def comparisons(peer, release, folder):
    """A name, a command, its yardstick, and the most time and memory that it may take of that."""
    numpy = [sys.executable, "-c", "import numpy"]
    yield "--help / import numpy", [*ASCENDSIM, "--help"], numpy, 4, None
    yield "socs / import numpy", [*ASCENDSIM, "socs"], numpy, 4, None
    for size, most in ((4096, 0.7), (8192, 1)):
        yield f"{size}^3 / msopmodeling", ours(size), theirs(peer, size, folder), most, None
    yield "10 x 4096^3 / 4096^3", ours(4096, 10), ours(4096), 11, 2
    yield "10 x add / add 8192^2", add(81920), add(8192), 11, 2
    for tokens in (2048, 8192) if release else ():
        before = ["env", f"PYTHONPATH={release.absolute() / 'simulator'}", *attention(tokens)]
        yield f"attention {tokens} / release", attention(tokens), before, 0.1, None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", default=shutil.which("msopmodeling"))
    parser.add_argument("--release", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--busy", action="store_true", help="measure processor time")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows whose title has this")
    options = parser.parse_args()
    if options.peer is None:
        parser.error("msopmodeling is not on PATH; install version 1.0.9 and give --peer")
    print(f"float16 on Ascend910B1, timing only; median of {options.runs} alternating runs")
    print(f"{'':<24}{'command':>16}{'yardstick':>18}{'time':>7}  target")
    all_met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, *commands, most_time, most_memory in comparisons(
            options.peer, options.release, folder
        ):
            if options.only not in title:
                continue
            runs = [
                [measure(each, folder, options.busy) for each in commands]
                for _ in range(options.runs)
            ]
            (own, own_mb), (other, other_mb) = (
                [statistics.median(column) for column in zip(*side, strict=True)]
                for side in zip(*runs, strict=True)
            )
            most_mb = min(MOST_MB, most_memory * other_mb if most_memory else MOST_MB)
            met = own / other <= most_time and own_mb < most_mb
            print(
                f"{title:<24}{own:7.2f} s {own_mb:3.0f} MB{other:9.2f} s {other_mb:3.0f} MB"
                f"{own / other:7.2f}  {most_time}, {most_mb:.0f} MB: {'met' if met else 'MISSED'}",
                flush=True,
            )
            all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
