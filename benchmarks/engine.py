"""The fast engine against the naive SimPy oracle, on the recorded steps of one matmul.

Run from the checkout:  python -m benchmarks.engine [SIZE]
"""

import sys
import time
from functools import partial
from unittest import mock

import ascendsim
from ascendsim.soc import load_profile
from ascendsim.timing import engine
from ascendsim.timing.memory import SharedMemory
from tests.timing import oracle

TARGET_RATIO = 15
SOC = load_profile("Ascend910B1").soc


def record(size):
    """The programs of a launch, each with the chunks that it handed over."""
    recorded, real_run = [], engine.run

    def keep(program):
        chunks = []
        recorded.append((program, chunks))

        def fetch(cycle, woken_by):
            chunks.append(program.fetch(cycle, woken_by))
            return chunks[-1]

        return program._replace(fetch=fetch)

    def run(programs, *rest, **options):
        return real_run([keep(program) for program in programs], *rest, **options)

    with mock.patch.object(engine, "run", run):
        ascendsim.estimate("matmul", m=size, n=size, k=size)
    return recorded


def playing(chunks):
    rest = iter(chunks)
    return lambda cycle, woken_by: next(rest)


def replay(run, recorded):
    """CPU seconds, and the cycle in which each core ended."""
    programs = [program._replace(fetch=playing(chunks)) for program, chunks in recorded]
    began = time.process_time()
    cores = run(programs, SOC.scalar.queue_depth, SharedMemory(SOC))
    return time.process_time() - began, [core.end_cycle for core in cores]


def main():
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 4096
    recorded = record(size)
    steps = sum(len(chunk) for _, chunks in recorded for chunk in chunks)
    fast, fast_ends = min(replay(engine.run, recorded) for _ in range(3))
    plain, _ = min(replay(partial(engine.run, folding=False), recorded) for _ in range(3))
    naive, naive_ends = replay(oracle.simulate, recorded)
    print(f"{size}^3 float16 matmul on {SOC.name}: {steps:,} steps, CPU time")
    print(f"engine  {fast:6.2f} s  {fast / steps * 1e6:5.2f} us a step")
    print(f"no fold {plain:6.2f} s  {plain / steps * 1e6:5.2f} us a step")
    print(f"oracle  {naive:6.2f} s  {naive / steps * 1e6:5.2f} us a step")
    print(f"ratio   {naive / fast:6.1f}    target {TARGET_RATIO}")
    print(f"cycles  {'equal' if fast_ends == naive_ends else 'DIFFER'} on every core")
    return 0 if fast_ends == naive_ends and naive / fast >= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
