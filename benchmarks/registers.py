"""Vector functions of the Ascend 950: the cycles of our restatements beside the measured ones.

Run from the checkout:  python -m benchmarks.registers [--speed [--rows N]]

The measured times are read from ../shared/measurements, which is not part of the project.
`--speed` needs none: it times the whole GELU study, with values and checks, beside the same work in
count-form calls on the A2.
"""

import argparse
import csv
import re
import statistics
import sys
import time
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ascendsim
from ascendsim.kernels.studies import gelu
from benchmarks.studies import FOLDER, SIZE

KERNELS = ascendsim.load(Path(__file__).with_suffix(".cpp"))
CLOCK_MHZ = 1650
GELU_TILES = 128  # of a core
ND2NZ_TILES, ND2NZ_ROWS = 57, 8192 / 57  # the means of a core, and of a tile
SPEED_TARGET = 3
SIGNS = {"Add": "+", "Mul": "*", "Div": "/"}
CHAINS = {"Tensor API": 0, "registers, 1 chain": 1, "registers, 4 chains": 4}


class Case(NamedTuple):
    """The cases of one `ladder` do the same work."""

    name: str
    ladder: str
    measured: float
    simulated: float

    @property
    def error(self):
        return self.simulated / self.measured - 1


def launch(kernel, *arguments, soc="Ascend950PR"):
    has_data = any(isinstance(each, np.ndarray) for each in arguments)
    with ascendsim.simulate(soc, timing_only=not has_data, check=False) as sim:
        KERNELS[kernel][1](*arguments)
    return sim.launches[0]


def vector_cycles(kernel, *arguments):
    return launch(kernel, *arguments).pipes["V"]["active_cycles"]


def table(name):
    with (FOLDER / f"{name}.csv").open() as rows:
        return list(csv.DictReader(rows))


def bank_cycles(row):
    places = [int(row[key] or "0", 16) for key in ("src0", "src1", "dst")]
    return vector_cycles(
        *{
            "add_unroll2": ("add_in_pairs", *places),
            "add": ("add_after_chain", *places, 0),
            "add_after_1000_adds": ("add_after_chain", *places, 1000),
            "gather_linear": ("gather_and_scatter", np.arange(256, dtype=np.uint32)),
            "gather_0_128": ("gather_and_scatter", np.uint32([0, 128] * 128)),
            "rows": ("strided", 1, 8, 1, 8),
            "columns": ("strided", 8, 1, 8, 1),
            "broadcast_block": ("strided", 0, 8, 1, 8),
            "same_source": ("strided", 1, 0, 1, 8),
        }[row["body"]]
    )


def studies():
    """The vendor's studies on a 950PR, as the cycles of one call."""
    others = {row["id"]: row for row in table("study_other")}
    for row in table("study_gelu")[1:]:
        measured = float(row["aiv_vec_us"]) * CLOCK_MHZ / GELU_TILES
        yield Case(row["id"], "gelu", measured, vector_cycles("gelu_tile", 0))
    for step, version in enumerate((1, 2, 3, 3)):
        name = f"gelu_eltwise.950.{step}"
        measured = float(others[name]["value"]) * CLOCK_MHZ / GELU_TILES
        yield Case(name, "gelu_eltwise", measured, vector_cycles("gelu_tile", version))
    for step in range(6):
        name = f"softmax.950.{step}"
        yield Case(name, "softmax", float(others[name]["value"]), vector_cycles("softmax", step))
    for row in table("study_bank_conflict_3510"):
        ladder = f"{row['bytes_per_call']} bytes"
        yield Case(row["id"], ladder, float(row["derived_cycles_per_call"]), bank_cycles(row))
    for row in table("study_bank_conflict_nd2nz")[2:]:
        stride = int(row["dst_blk_stride"])
        measured = float(row["aiv_vec_us"]) * CLOCK_MHZ / ND2NZ_TILES
        cycles = vector_cycles("nd2nz", 0x12000 + 0x100 * (stride % 2), stride, round(ND2NZ_ROWS))
        yield Case(row["id"], "nd2nz", measured, cycles)


def chains():
    """A user's timings on a 950DT, until the scalar unit sees the end of the work."""
    empty = launch("repeated", 0, 0, 0, 0, soc="Ascend950DT").cycles
    for row in table("known_kernels"):
        found = re.fullmatch(r"fp32 ((\w+) n=(\d+) steps=(\d+)); (.*)", row["case"])
        if found and found[5] in CHAINS:
            arguments = ord(SIGNS[found[2]]), CHAINS[found[5]], int(found[3]), int(found[4])
            cycles = launch("repeated", *arguments, soc="Ascend950DT").cycles - empty
            yield Case(row["case"], found[1], float(row["measured_us"]) * CLOCK_MHZ, cycles)


def out_of_order(cases):
    return [
        (fast.name, slow.name)
        for fast, slow in combinations(sorted(cases, key=lambda case: case.measured), 2)
        if fast.ladder == slow.ladder
        and slow.measured > 1.05 * fast.measured
        and slow.simulated <= fast.simulated
    ]


def report(title, cases):
    print(f"{title:<48}{'measured':>10}{'simulated':>11}{'error':>8}")
    for case in cases:
        print(f"{case.name:<48}{case.measured:>10.0f}{case.simulated:>11.0f}{case.error:>+8.1%}")
    errors = [abs(case.error) for case in cases]
    print(f"{len(cases)} cases, mean {statistics.mean(errors):.1%}, worst {max(errors):.1%}")
    print(f"out of order: {out_of_order(cases) or 'none'}\n")


def speed(rows):
    x = np.random.default_rng(0).standard_normal((rows, SIZE), np.float32)
    runs = {"Ascend950PR": KERNELS.gelu[64], "Ascend910B1": gelu.gelu[64]}
    seconds = []
    for soc, run in runs.items():
        y = np.zeros_like(x)
        with ascendsim.simulate(soc, explain=False):
            run(x[:64], y[:64], 64, SIZE)  # the build is not part of the time
        began = time.process_time()
        with ascendsim.simulate(soc, explain=False) as sim:
            run(x, y, rows, SIZE)
        seconds.append(time.process_time() - began)
        assert not sim.launches[0].findings
        np.testing.assert_allclose(y[::61], gelu.reference(x[::61]), atol=1e-5)
        print(f"{soc}: {seconds[-1]:.1f} s of processor time")
    ratio = seconds[0] / seconds[1]
    print(
        f"ratio {ratio:.2f}; target {SPEED_TARGET}: {'met' if ratio <= SPEED_TARGET else 'MISSED'}"
    )
    return int(ratio > SPEED_TARGET)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--rows", type=int, default=SIZE, help="a multiple of 64")
    arguments = parser.parse_args()
    if arguments.speed:
        return speed(arguments.rows)
    if not FOLDER.is_dir():
        raise SystemExit(f"the measured times are not part of the project; expected in {FOLDER}")
    report("cycles of a call on the 950PR", list(studies()))
    report("cycles on the 950DT", list(chains()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
