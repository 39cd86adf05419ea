"""Two products of different shapes from one Matmul object, in the names of the C++ manual.

The tiling is made for the first product. The second takes a window out of larger matrices:
SetOrgShape gives their row lengths, and the single shape, which stays, gives the window's size.

Try it:  ascendsim run kernels/matmul_reuse.py
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from ascendsim import asc
from ascendsim.asc.lib import host


@asc.jit(matmul_cube_only=True)
def matmul_reuse(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    a1: asc.GlobalAddress,
    b1: asc.GlobalAddress,
    bias1: asc.GlobalAddress,
    c1: asc.GlobalAddress,
    org_m: int,
    org_n: int,
    org_k: int,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
) -> None:
    mm: Any = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
    )
    asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
    mm.SetTensorA(in_gm(a))
    mm.SetTensorB(in_gm(b))
    mm.SetBias(in_gm(bias))
    mm.IterateAll(in_gm(c))

    mm.SetOrgShape(org_m, org_n, org_k)
    mm.SetTensorA(in_gm(a1))
    mm.SetTensorB(in_gm(b1))
    mm.SetBias(in_gm(bias1))
    mm.IterateAll(in_gm(c1))
    mm.End()


@asc.jit
def in_gm(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def operands(m: int, n: int, k: int) -> list[npt.NDArray[Any]]:
    """A, B, a bias, and a C of zeros."""
    rng = np.random.default_rng(m)
    a, b = (rng.integers(-4, 5, shape).astype(np.float16) for shape in ((m, k), (k, n)))
    return [a, b, rng.integers(-9, 10, n).astype(np.float32), np.zeros((m, n), np.float32)]


def main() -> None:
    (m, n, k), larger = (80, 96, 112), (128, 200, 160)
    search = host.MatmulApiTiling(host.get_ascendc_platform())
    search.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    search.set_bias_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    search.enable_bias(True)
    search.set_shape(m, n, k)
    tiling = asc.adv.TCubeTiling()
    search.get_tiling(tiling)

    first, second = operands(m, n, k), operands(*larger)
    matmul_reuse[1](*first, *second, *larger, np.zeros(16 << 20, np.uint8), tiling)
    for a, b, bias, c in (first, second):
        expected = np.zeros_like(c)
        expected[:m, :n] = a[:m, :k].astype(np.float32) @ b[:k, :n].astype(np.float32) + bias[:n]
        np.testing.assert_array_equal(c, expected)


if __name__ == "__main__":
    main()
