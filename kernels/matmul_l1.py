"""C = A B + bias under MDL, with A in L1 and B in GM, in the names of the C++ manual.

The kernel brings A into L1 one strip of rows at a time, and sums each base block of C over K by
itself. On the 950, MDL reads a matrix in L1 with the org shape, so one SetOrgShape gives the padded
shape of the strip together with the shapes of B and C in GM.

Try it:  ascendsim run kernels/matmul_l1.py --soc Ascend950PR
"""

from typing import Any

import numpy as np

from ascendsim import asc
from ascendsim.asc.lib import host
from ascendsim.kernels.library.common import smaller
from ascendsim.kernels.matmul_reuse import in_gm, operands

SIDE = 16  # of a float16 fractal


@asc.jit(matmul_cube_only=True)
def matmul_l1(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    sets_org_shape: asc.ConstExpr[bool] = True,
) -> None:
    """Without `sets_org_shape` the 950 reads the wrong addresses, and the simulator warns."""
    gm_a, gm_b, gm_bias, gm_c = in_gm(a), in_gm(b), in_gm(bias), in_gm(c)
    mm: Any = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.TSCM, asc.CubeFormat.NZ, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
        matmul_config=asc.adv.MatmulConfig(do_norm=False, do_multi_data_load=True),
    )
    pipe, strips = asc.TPipe(), asc.TQue(asc.TPosition.TSCM, 1)
    aligned_k = tiling.k_a.ceildiv(SIDE) * SIDE
    pipe.init_buffer(strips, 2, tiling.base_m * aligned_k * a.dtype.sizeof())
    asc.adv.register_matmul(pipe, workspace, mm, tiling)

    for top in range(0, tiling.m, tiling.base_m):
        rows = smaller(tiling.m - top, tiling.base_m)
        aligned_m = (rows + SIDE - 1) // SIDE * SIDE
        tscm_a = strips.alloc_tensor(a.dtype)
        as_nz = asc.Nd2NzParams(1, rows, tiling.k_a, 0, tiling.k_a, aligned_m, 1, 0)
        asc.data_copy(tscm_a, gm_a[top * tiling.k_a :], as_nz)
        strips.enque(tscm_a)

        tscm_a = strips.deque(a.dtype)
        for left in range(0, tiling.n, tiling.base_n):
            columns = smaller(tiling.n - left, tiling.base_n)
            for start in range(0, tiling.k_a, tiling.base_k):
                if sets_org_shape:
                    mm.SetOrgShape(aligned_m, tiling.n, aligned_k, tiling.k_b, tiling.n)
                mm.SetSingleShape(rows, columns, smaller(tiling.k_a - start, tiling.base_k))
                mm.SetTensorA(tscm_a[start * aligned_m :])
                mm.SetTensorB(gm_b[start * tiling.n + left :])
                mm.SetBias(gm_bias[left:])
                mm.Iterate(start != 0)
            mm.GetTensorC(gm_c[top * tiling.n + left :])
        strips.free_tensor(tscm_a)
    mm.End()


def make_tiling(m: int, n: int, k: int) -> asc.adv.TCubeTiling:
    search = host.MatmulApiTiling(host.get_ascendc_platform())
    search.set_a_type(host.TPosition.TSCM, host.CubeFormat.NZ, host.DataType.DT_FLOAT16, False)
    search.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    search.set_bias_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    search.enable_bias(True)
    search.set_shape(m, n, k)
    search.set_fix_split(64, 64, 64)
    tiling = asc.adv.TCubeTiling()
    search.get_tiling(tiling)
    return tiling


def main() -> None:
    m, n, k = 150, 136, 200
    a, b, bias, c = operands(m, n, k)
    matmul_l1[1](a, b, bias, c, np.zeros(16 << 20, np.uint8), make_tiling(m, n, k))
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32) + bias)


if __name__ == "__main__":
    main()
