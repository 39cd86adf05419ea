"""C = A B with the Matmul object, on the cube cores alone.

C is cut into work items of the tiling's single shape, which are dealt to the cores in turn. Items
go down the columns of a band of rows, so that the band's part of A stays in L2 while B streams by.

Try it:  ascendsim run kernels/matmul.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.asc.lib import host


@asc.jit(matmul_cube_only=True)
def matmul(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    band: asc.ConstExpr[int],
    trans_a: asc.ConstExpr[bool] = False,
    trans_b: asc.ConstExpr[bool] = False,
    mdl: asc.ConstExpr[bool] = False,
    unit_flag: asc.ConstExpr[bool] = True,
    hf32: asc.ConstExpr[bool] = False,
) -> None:
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c)
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype, trans_a),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype, trans_b),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
        matmul_config=asc.adv.MatmulConfig(
            do_norm=not mdl, do_multi_data_load=mdl, en_unit_flag=unit_flag
        ),
    )
    asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
    if hf32:
        mm.set_hf32(True, 1)

    rows = tiling.m.ceildiv(tiling.single_core_m)
    columns = tiling.n.ceildiv(tiling.single_core_n)
    for item in range(asc.get_block_idx(), rows * columns, asc.get_block_num()):
        first_row = item // (columns * band) * band
        height = smaller(rows - first_row, band)
        place = item - first_row * columns
        top = (first_row + place % height).cast(asc.int64) * tiling.single_core_m
        left = (place // height).cast(asc.int64) * tiling.single_core_n
        mm.set_tensor_a(a_gm[top if trans_a else top * tiling.k_a], trans_a)
        mm.set_tensor_b(b_gm[left * tiling.k_b if trans_b else left], trans_b)
        mm.set_tail(
            smaller(tiling.m - top, tiling.single_core_m),
            smaller(tiling.n - left, tiling.single_core_n),
        )
        mm.iterate_all(c_gm[top * tiling.n + left])
    mm.end()


@asc.jit
def smaller(one: int, other: int) -> int:
    return one if one < other else other


def main() -> None:
    m, n, k = 512, 768, 384
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    c = np.zeros((m, n), np.float32)

    search = host.MultiCoreMatmulTiling(host.get_ascendc_platform())
    search.set_a_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16, False)
    search.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    search.set_shape(m, n, k)
    search.set_dim(8)
    tiling = asc.adv.TCubeTiling()
    search.get_tiling(tiling)

    matmul[tiling.used_core_num](a, b, c, np.zeros(16 << 20, np.uint8), tiling, band=8)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


if __name__ == "__main__":
    main()
