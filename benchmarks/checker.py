"""What checking costs, and how its time and memory grow with the size of a launch.

Run from the checkout:  python -m benchmarks.checker [CASE ...]

Times are CPU seconds, the best of several runs with and without the checker in turn. Growth is that
of the checked run's time and peak memory at ten times the size, over that of the instruction count.
"""

import gc
import sys
import time
import tracemalloc
from typing import NamedTuple

import numpy as np

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.jobs.matmul_plan import make_plan, parse_tiling
from ascendsim.kernels.add import add
from ascendsim.kernels.matmul import matmul
from ascendsim.kernels.matmul_by_hand import matmul_by_hand
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32
from ascendsim.runtime.context import Settings
from ascendsim.runtime.matmul.search import Problem
from ascendsim.runtime.matmul.spec import Operand, Spec
from ascendsim.runtime.session import Simulation
from ascendsim.soc import DEFAULT_SOC, load_profile

MAX_OVERHEAD = 0.5
# In this case every vector call reads stale lanes, and so is executed three times.
MAX_OVERHEAD_OF = {("stale-padding", False): 1.0}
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


def add_case(scale):
    x, y, z = np.ones((3, scale * 48 * 4 * 4096), np.float16)
    return lambda: add[48](x, y, z, x.size, 4096)


def matrices(m, n, k):
    return np.ones((m, k), np.float16), np.ones((k, n), np.float16), np.ones((m, n), np.float32)


def by_hand_case(scale):
    size = scale * 384, 1024, 512
    a, b, c = matrices(*size)
    return lambda: matmul_by_hand[24](a, b, c, *size)


def library_case(scale, text):
    size = scale * 384, 2048, 1024
    a, b, c = matrices(*size)
    spec = Spec(Operand(FLOAT16), Operand(FLOAT16), Operand(FLOAT32), Operand(FLOAT32))
    problem = Problem(*size, spec, load_profile(DEFAULT_SOC).soc)
    plan = make_plan(problem, 24, parse_tiling(f"base=128x256x64;single=128x256;{text}"))
    tiling = asc.adv.TCubeTiling(**plan.tiling._asdict())
    options = False, False, plan.spec.template == "mdl", plan.spec.unit_flag
    return lambda: matmul[24](a, b, c, np.zeros(1), tiling, plan.band, *options)


def strips_case(scale, valid):
    z = np.zeros(scale * 8 * 48 * 64, np.float32)
    return lambda: strips[48](z, scale * 8, valid)


CASES = {
    "add": add_case,
    "matmul-by-hand": by_hand_case,
    "matmul-mdl": lambda scale: library_case(scale, "template=mdl"),
    "matmul-norm": lambda scale: library_case(scale, "template=norm"),
    "strips": lambda scale: strips_case(scale, 128),
    "stale-padding": lambda scale: strips_case(scale, 64),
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


def measure(launch, timing_only):
    pairs = [[run(launch, timing_only, check) for check in (False, True)] for _ in range(RUNS)]
    (plain, instructions), (checked, _) = map(min, zip(*pairs, strict=True))
    return Cost(plain, checked, peak_bytes(launch, timing_only), instructions)


def main():
    print(
        "case            mode    instructions  plain s  overhead  memory  time growth  mem growth"
    )
    passed = True
    for name in sys.argv[1:] or CASES:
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
            passed &= overhead <= MAX_OVERHEAD_OF.get((name, timing_only), MAX_OVERHEAD)
            passed &= max(slower, larger) <= MAX_GROWTH
    print(f"targets: overhead at most {MAX_OVERHEAD:.0%}, growth at most {MAX_GROWTH}")
    print("stale-padding with values is the worst case, and is held to 100%")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
