"""How long a 2048^3 float16 matmul with values takes, against NumPy's float32 product.

Both run on one thread and are measured in CPU time. Exits with 1 above 15 times NumPy's time.

Run it:  python benchmarks/matmul_values.py
"""

import os
import sys
import time

# BLAS reads these when NumPy is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np

import ascendsim
from ascendsim import asc
from ascendsim.asc.lib import host
from ascendsim.kernels.matmul_reuse import in_gm

SIZE, MOST = 2048, 15


@asc.jit(matmul_cube_only=True)
def matmul(a, b, c, workspace, tiling):
    half = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    mdl = asc.adv.MatmulConfig(do_norm=False, do_multi_data_load=True)
    mm = asc.adv.Matmul(half, half, half, matmul_config=mdl)
    asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
    strips = SIZE // tiling.single_core_m
    top = asc.get_block_idx() % strips * tiling.single_core_m
    left = asc.get_block_idx() // strips * tiling.single_core_n
    mm.set_tensor_a(in_gm(a + top * SIZE))
    mm.set_tensor_b(in_gm(b + left))
    mm.iterate_all(in_gm(c + top * SIZE + left))
    mm.end()


def cpu_seconds(work):
    """The least of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main():
    a, b = np.random.default_rng(0).standard_normal((2, SIZE, SIZE)).astype(np.float16)
    wide_a, wide_b, c = a.astype(np.float32), b.astype(np.float32), np.zeros_like(a)
    with ascendsim.simulate("Ascend910B1"):
        search, tiling = host.MultiCoreMatmulTiling(), asc.adv.TCubeTiling()
        for set_type in (search.set_a_type, search.set_b_type, search.set_c_type):
            set_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
        search.set_shape(SIZE, SIZE, SIZE)
        search.set_single_shape(512, 512)
        search.get_tiling(tiling)
        launch = matmul[tiling.used_core_num]
        simulated = cpu_seconds(lambda: launch(a, b, c, np.zeros(1, np.uint8), tiling))
    reference = cpu_seconds(lambda: wide_a @ wide_b)
    np.testing.assert_allclose(c, wide_a @ wide_b, rtol=2**-10, atol=1e-3)
    ratio = simulated / reference
    print(f"simulator {simulated:.2f} s, NumPy {reference:.3f} s: {ratio:.1f} times")
    return int(ratio > MOST)


if __name__ == "__main__":
    sys.exit(main())
