"""C = relu(A B) from the library's kernel, in which Cube and Vector are at work together.

The source is in library/matmul_fused.py.

Try it:  ascendsim run kernels/matmul_fused.py
"""

import numpy as np

from ascendsim.kernels.library.common import SIDE
from ascendsim.kernels.library.epilogue import (
    Epilogue,
)
from ascendsim.kernels.library.matmul import (
    Form,
)
from ascendsim.kernels.library.matmul_fused import matmul_fused
from ascendsim.kernels.matmul import host_tiling


def main() -> None:
    m, n, k = 200, 300, 160
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    c, unused = np.zeros((m, n), np.float16), np.zeros(1, np.float32)
    tiling, work = host_tiling(m, n, k, cores=8)
    slots = np.zeros((8, tiling.single_core_m, tiling.single_core_n + SIDE), np.float32)
    tensors = a, b, unused, unused, unused, c, slots, np.zeros(16 << 20, np.uint8)
    matmul_fused[2](*tensors, tiling, work, Form(), Epilogue(activation="relu"))
    np.testing.assert_array_equal(c, np.maximum(a.astype(np.float32) @ b.astype(np.float32), 0))


if __name__ == "__main__":
    main()
