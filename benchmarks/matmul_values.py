"""How long a 2048^3 float16 matmul with values takes, against NumPy's float32 product.

Both run on one thread and are measured in CPU time. Exits with 1 above 15 times NumPy's time.

Run it:  python benchmarks/matmul_values.py
"""

import os
import sys
import time

SIZE, MOST = 2048, 15


def cpu_seconds(work, repeats):
    """The least of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main():
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"  # BLAS reads this when it is loaded, so the imports come after
    import numpy as np

    import ascendsim
    from ascendsim import asc
    from ascendsim.jobs.matmul_plan import make_plan
    from ascendsim.kernels.matmul import matmul
    from ascendsim.numerics.dtypes import FLOAT16, FLOAT32
    from ascendsim.runtime.matmul.search import Problem
    from ascendsim.runtime.matmul.spec import Operand, Spec

    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE)).astype(np.float16)
    wide_a, wide_b, c = a.astype(np.float32), b.astype(np.float32), np.zeros_like(a)
    with ascendsim.simulate("Ascend910B1") as sim:
        half, cores = Operand(FLOAT16), sim.chip.cores.cube
        spec = Spec(half, half, half, Operand(FLOAT32))
        plan = make_plan(Problem(SIZE, SIZE, SIZE, spec, sim.chip), cores, {})
        tiling = asc.adv.TCubeTiling(**plan.tiling._asdict())
        arguments = a, b, c, np.zeros(1, np.uint8), tiling, plan.band
        simulated = cpu_seconds(lambda: matmul[cores](*arguments, mdl=True), 3)
    reference = cpu_seconds(lambda: wide_a @ wide_b, 3)
    np.testing.assert_allclose(c, wide_a @ wide_b, rtol=2**-10, atol=1e-3)
    ratio = simulated / reference
    print(
        f"simulator {simulated:.2f} s, NumPy {reference:.3f} s: {ratio:.1f} times (at most {MOST})"
    )
    return int(ratio > MOST)


if __name__ == "__main__":
    sys.exit(main())
