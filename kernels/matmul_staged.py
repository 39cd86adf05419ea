"""C = A B for a long K: the library's kernel rewrites B as NZ, splits K and sums the slices.

The source is in library/matmul_staged.py.

Try it:  ascendsim run kernels/matmul_staged.py
"""

import numpy as np

from ascendsim.kernels.library.matmul import Form, share_out
from ascendsim.kernels.library.matmul_staged import Stages, matmul_staged
from ascendsim.kernels.matmul import host_tiling


def main() -> None:
    m, n, k = 72, 100, 3000
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    c, unused = np.zeros((m, n), np.float32), np.zeros(1, np.float32)
    tiling, _ = host_tiling(m, n, k, cores=1)
    tiling.single_core_k = 512
    work = share_out(1, 1, band=1, slices=6)
    nz_b, partials = np.zeros((3008, 112), np.float16), np.zeros((6, m, n), np.float32)
    scratch = unused, nz_b, partials, np.zeros(16 << 20, np.uint8)
    stages = Stages(rewrite_b=True, sum_slices=True)
    matmul_staged[6](a, b, unused, c, *scratch, tiling, work, Form(nz_b=True), stages)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


if __name__ == "__main__":
    main()
