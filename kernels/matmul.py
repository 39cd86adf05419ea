"""C = A B on all cube cores: the library's kernel, with a tiling from the vendor's host API.

The source is in library/matmul.py.

Try it:  ascendsim run kernels/matmul.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.asc.lib import host
from ascendsim.kernels.library.matmul import Form, Work, matmul, share_out


def host_tiling(m: int, n: int, k: int, cores: int) -> tuple[asc.adv.TCubeTiling, Work]:
    """For row-major float16 matrices, from the vendor's host API: one item for each core."""
    search = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    search.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    search.set_shape(m, n, k)
    search.set_dim(cores)
    tiling = asc.adv.TCubeTiling()
    search.get_tiling(tiling)
    rows, columns = -(-m // tiling.single_core_m), -(-n // tiling.single_core_n)
    return tiling, share_out(rows, columns, band=rows)


def main() -> None:
    m, n, k = 512, 768, 384
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    c, unused = np.zeros((m, n), np.float32), np.zeros(1, np.float32)
    tiling, work = host_tiling(m, n, k, cores=8)
    matmul[work.items](a, b, unused, c, np.zeros(16 << 20, np.uint8), tiling, work, Form())
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


if __name__ == "__main__":
    main()
