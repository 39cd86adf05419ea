"""What checking costs, and how its time and memory grow with the size of a launch.

Run from the checkout:  python -m benchmarks.checker [--quick] [CASE ...]

Times are CPU seconds, the best of several runs with and without the checker in turn. Growth is that
of the checked run's time and peak memory at ten times the size, over that of the instruction count.
--quick gives only the overhead, at four times the size.
"""

import argparse
import gc
import os
import sys
import time
import tracemalloc
from typing import NamedTuple

# Waiting for BLAS's other threads would count as CPU time. It reads these when NumPy is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.core.context import Settings
from ascendsim.kernels.add import add
from ascendsim.kernels.matmul_by_hand import matmul_by_hand
from ascendsim.session import Simulation

MAX_OVERHEAD = 0.5
MAX_GROWTH = 1.2  # 1 is linear, and 10 would be quadratic; the rest allows for noise
RUNS = 5


@asc.jit(kernel_type=KernelType.MIX_AIV_1_0)
def strips(z: asc.GlobalAddress, turns: int, valid: int) -> None:
    """Interleaved column strips of z, from `valid` lanes of 128, with a barrier now and then."""
    z_gm, tile = asc.GlobalTensor(), asc.LocalTensor(z.dtype, asc.TPosition.VECOUT, 0, 128)
    z_gm.set_global_buffer(z)
    columns = turns * asc.get_block_num()
    asc.duplicate(tile, 0.0, valid)
    for turn in range(turns):
        asc.adds(tile, tile, 1.0, 128)
        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        column = turn * asc.get_block_num() + asc.get_block_idx()
        asc.data_copy(z_gm[column * 8 :], tile, asc.DataCopyParams(8, 1, 0, columns - 1))
        asc.set_flag(asc.HardEvent.MTE3_V, 0)
        asc.wait_flag(asc.HardEvent.MTE3_V, 0)
        if turn % 8 == 0:
            asc.sync_all()


@asc.jit(matmul_cube_only=True)
def library_matmul(a, b, c, workspace, tiling, mdl: asc.ConstExpr[bool]) -> None:
    """The cores take the base blocks of C in turn."""
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c)
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
        matmul_config=asc.adv.MatmulConfig(do_norm=not mdl, do_multi_data_load=mdl),
    )
    asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
    columns = tiling.n // tiling.base_n
    for item in range(
        asc.get_block_idx(), tiling.m // tiling.base_m * columns, asc.get_block_num()
    ):
        top, left = item // columns * tiling.base_m, item % columns * tiling.base_n
        mm.set_tensor_a(a_gm[top * tiling.k_a :])
        mm.set_tensor_b(b_gm[left:])
        mm.iterate_all(c_gm[top * tiling.n + left :])
    mm.end()


@asc.jit
def scalar_add(x: asc.GlobalAddress, z: asc.GlobalAddress, count: int) -> None:
    """Element by element, straight from and to GM."""
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + asc.get_block_idx() * count)
    z_gm.set_global_buffer(z + asc.get_block_idx() * count)
    for i in range(count):
        z_gm.set_value(i, x_gm.get_value(i) + 1)


def add_case(scale):
    x, y, z = np.ones((3, scale * 48 * 4 * 4096), np.float16)
    return lambda: add[48](x, y, z, x.size, 4096)


def matrices(m, n, k):
    return np.ones((m, k), np.float16), np.ones((k, n), np.float16), np.ones((m, n), np.float32)


def by_hand_case(scale):
    size = scale * 384, 1024, 512
    a, b, c = matrices(*size)
    return lambda: matmul_by_hand[24](a, b, c, *size)


def library_case(scale, mdl):
    m, n, k = scale * 384, 2048, 1024
    a, b, c = matrices(m, n, k)
    tiling = asc.adv.TCubeTiling(
        m=m, n=n, k_a=k, k_b=k, single_core_m=128, single_core_n=256, single_core_k=k,
        base_m=128, base_n=256, base_k=64, step_m=1, step_n=1, step_k_a=4, step_k_b=4,
        depth_a1=8, depth_b1=8, db_l0a=2, db_l0b=2,
    )  # fmt: skip
    return lambda: library_matmul[24](a, b, c, np.zeros(1), tiling, mdl)


def strips_case(scale, valid):
    z = np.zeros(scale * 8 * 48 * 64, np.float32)
    return lambda: strips[48](z, scale * 8, valid)


def scalar_case(scale):
    x, z = np.ones((2, scale * 8 * 128), np.int32)
    return lambda: scalar_add[8](x, z, scale * 128)


CASES = {
    "add": add_case,
    "matmul-by-hand": by_hand_case,
    "matmul-mdl": lambda scale: library_case(scale, mdl=True),
    "matmul-norm": lambda scale: library_case(scale, mdl=False),
    "strips": lambda scale: strips_case(scale, 128),
    "stale-padding": lambda scale: strips_case(scale, 64),
    "scalar": scalar_case,
}


class Cost(NamedTuple):
    plain_s: float
    checked_s: float
    peak_bytes: int
    instructions: int


def run(launch, timing_only, check):
    """CPU seconds, and the number of instructions."""
    progress = []
    gc.collect()
    began = time.thread_time()
    with Simulation(None, Settings(timing_only, on_progress=progress.append, check=check)) as sim:
        launch()
    seconds = time.thread_time() - began
    if sim.launches[0].findings:
        raise SystemExit(f"the kernel is not clean: {sim.launches[0].findings[0]}")
    return seconds, progress[-2].instructions


def peak_bytes(launch, timing_only):
    tracemalloc.start()
    run(launch, timing_only, check=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def best_times(launch, timing_only, runs=RUNS):
    pairs = [[run(launch, timing_only, check) for check in (False, True)] for _ in range(runs)]
    (plain, instructions), (checked, _) = map(min, zip(*pairs, strict=True))
    return plain, checked, instructions


def measure(launch, timing_only):
    plain, checked, instructions = best_times(launch, timing_only)
    return Cost(plain, checked, peak_bytes(launch, timing_only), instructions)


def quick(names):
    print("case            with values  timing only")
    worst = 0
    for name in names:
        times = [best_times(CASES[name](4), timing_only, runs=3) for timing_only in (False, True)]
        overheads = [checked / plain - 1 for plain, checked, _ in times]
        print(f"{name:15} {overheads[0]:11.0%} {overheads[1]:12.0%}", flush=True)
        worst = max(worst, *overheads)
    return 0 if worst <= MAX_OVERHEAD else 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    if arguments.quick:
        return quick(arguments.cases)
    print(
        "case            mode    instructions  plain s  overhead  memory  time growth  mem growth"
    )
    passed = True
    for name in arguments.cases:
        for timing_only in (False, True):
            small = measure(CASES[name](1), timing_only)
            large = measure(CASES[name](10), timing_only)
            more = large.instructions / small.instructions
            overhead = large.checked_s / large.plain_s - 1
            slower = large.checked_s / small.checked_s / more
            larger = large.peak_bytes / small.peak_bytes / more
            print(
                f"{name:15} {'timing' if timing_only else 'values'} {large.instructions:13,} "
                f"{large.plain_s:8.2f} {overhead:9.0%} {large.peak_bytes / 1e6:4.0f} MB "
                f"{slower:12.2f} {larger:11.2f}",
                flush=True,
            )
            passed &= overhead <= MAX_OVERHEAD
            passed &= max(slower, larger) <= MAX_GROWTH
    print(f"targets: overhead at most {MAX_OVERHEAD:.0%}, growth at most {MAX_GROWTH}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
