"""C = A B + bias from the library's kernel for first-generation chips, with all matrices in NZ.

The source is in library/matmul_nz.py.

Try it:  ascendsim run kernels/matmul_nz.py --soc atlas-training
"""

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.epilogue import Epilogue
from ascendsim.kernels.library.matmul import Form, share_out
from ascendsim.kernels.library.matmul_nz import matmul_nz, to_nz


def main() -> None:
    m, n, k = 272, 384, 208
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    bias = rng.integers(-4, 5, n).astype(np.float32)
    c, unused = to_nz(np.zeros((m, n), np.float32)), np.zeros(1, np.float32)
    tiling = asc.adv.TCubeTiling(m=m, n=n, k_a=k, base_m=128, base_n=128, base_k=64)
    tiling.single_core_m = tiling.single_core_n = 128
    tiling.step_k_a = tiling.step_k_b = tiling.db_l0a = tiling.db_l0b = tiling.db_l0c = 2
    tiling.depth_a1 = tiling.depth_b1 = 4
    tiling.step_m = tiling.step_n = 1
    tensors = to_nz(a), to_nz(b), bias, unused, unused, c
    matmul_nz[8](*tensors, tiling, share_out(3, 3, band=3), Form(bias=True), Epilogue())
    np.testing.assert_array_equal(c, to_nz(a.astype(np.float32) @ b.astype(np.float32) + bias))


if __name__ == "__main__":
    main()
