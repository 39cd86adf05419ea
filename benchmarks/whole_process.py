"""Whole processes side by side: `ascendsim estimate` and the vendor's TileSim.

Run from the checkout:  python -m benchmarks.whole_process [--peer PATH]

PATH is the `msopmodeling` command of msopmodeling 1.0.9, installed in an environment of its own.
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

TARGET_RATIO = 2
TARGET_MB = 200


def measure(command, folder):
    """Seconds from start to exit, and peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - began, usage.ru_maxrss * unit / 1e6


def ours(size):
    sizes = [f"--{name}={size}" for name in "mnk"]
    return [sys.executable, "-m", "ascendsim", "estimate", "matmul", *sizes]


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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", default=shutil.which("msopmodeling"))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if options.peer is None:
        parser.error("msopmodeling is not on PATH; install version 1.0.9 and give --peer")
    print(f"float16 matmul on Ascend910B1, timing only; median of {options.runs} alternating runs")
    print("size     ascendsim            msopmodeling         ratio")
    met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in (4096, 8192):
            commands = ours(size), theirs(options.peer, size, folder)
            runs = [[measure(each, folder) for each in commands] for _ in range(options.runs)]
            (own, own_mb), (peer, peer_mb) = (
                [statistics.median(column) for column in zip(*side, strict=True)]
                for side in zip(*runs, strict=True)
            )
            print(
                f"{size}^3   {own:5.2f} s  {own_mb:4.0f} MB     "
                f"{peer:5.2f} s  {peer_mb:4.0f} MB     {own / peer:.2f}"
            )
            met = met and own / peer <= TARGET_RATIO and own_mb < TARGET_MB
    verdict = "met" if met else "MISSED"
    print(f"targets: ratio at most {TARGET_RATIO}, under {TARGET_MB} MB: {verdict}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
