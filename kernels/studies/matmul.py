"""The matmul studies: C = A B on square float16 matrices, with B stored transposed.

`by_object` is the ladder of tilings for the Matmul object. `by_hand` writes the best of them out
with the Cube instructions, and can hand every tile of C to the vector cores for a GELU.

Core c owns the region at row c % R and column c // R. With two passes, all cores do the top half
of C and then the bottom half.

Try it:  ascendsim run kernels/studies/matmul.py
"""

from typing import NamedTuple

import numpy as np

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.library.common import smaller
from ascendsim.kernels.studies import gelu
from ascendsim.kernels.studies.pipeline import in_gm

BASE_N, BASE_K, STEP_KB, SIDE = 256, 64, 4, 16
CHUNK = 64 * 1024  # elements in each of the four L1 buffers
HALF = 16 * 1024  # elements in each half of L0A and L0B


class Case(NamedTuple):
    size: int
    core_m: int
    core_n: int
    passes: int = 1
    base_m: int = 128
    step_ka: int = 8
    loads_v2: bool = False  # the 950 has one load for any window, and an NZ L0A
    with_gelu: bool = False


@asc.jit(matmul_cube_only=True)
def by_object(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    passes: int,
    mdl: asc.ConstExpr[bool],
    unit_flag: asc.ConstExpr[bool],
) -> None:
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype, True),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, c.dtype),
        matmul_config=asc.adv.MatmulConfig(not mdl, False, mdl, en_unit_flag=unit_flag),
    )
    asc.adv.register_matmul(asc.TPipe(), c, mm, tiling)
    regions, core = tiling.m // passes // tiling.single_core_m, asc.get_block_idx()
    left = core // regions * tiling.single_core_n
    for turn in range(passes):
        top = (turn * regions + core % regions) * tiling.single_core_m
        mm.set_tensor_a(in_gm(a + top * tiling.k_a))
        mm.set_tensor_b(in_gm(b + left * tiling.k_b), True)
        mm.set_tail(-1, smaller(tiling.n - left, tiling.single_core_n))
        mm.iterate_all(in_gm(c + (top * tiling.n + left)))
    mm.end()


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def by_hand(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, case: asc.ConstExpr[Case]
) -> None:
    """With the GELU, launch it as MIX_AIC_1_2."""
    core, size = asc.get_block_idx() // asc.get_task_ratio(), case.size
    regions, down = size // case.passes // case.core_m, case.core_m // case.base_m
    first_column = core // regions * case.core_n
    tiles = down * (smaller(size - first_column, case.core_n) // BASE_N)
    if asc.ascend_is_aic():
        for i in asc.static_range(2):
            asc.set_flag(asc.HardEvent.M_MTE1, i)
        for i in asc.static_range(4):
            asc.set_flag(asc.HardEvent.MTE1_MTE2, i)
    for turn in range(case.passes):
        for tile in range(tiles):
            top = (turn * regions + core % regions) * case.core_m + tile % down * case.base_m
            left = first_column + tile // down * BASE_N
            corner = in_gm(c + (top * size + left))
            if asc.ascend_is_aic():
                multiply(corner, in_gm(a + top * size), in_gm(b + left * size), case)
            elif case.with_gelu:
                activate(corner, case)
    if asc.ascend_is_aic():
        for i in asc.static_range(2):
            asc.wait_flag(asc.HardEvent.M_MTE1, i)
        for i in asc.static_range(4):
            asc.wait_flag(asc.HardEvent.MTE1_MTE2, i)


@asc.jit
def multiply(
    c: asc.GlobalTensor, a: asc.GlobalTensor, b: asc.GlobalTensor, case: asc.ConstExpr[Case]
) -> None:
    """One tile. Slots 0 and 1 of L1 take the chunks of A in turn, and 2 and 3 those of B."""
    l1 = asc.LocalTensor(a.dtype, asc.TPosition.A1, 0, 4 * CHUNK)
    l0a = asc.LocalTensor(a.dtype, asc.TPosition.A2, 0, 2 * HALF)
    l0b = asc.LocalTensor(b.dtype, asc.TPosition.B2, 0, 2 * HALF)
    l0c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, case.base_m * BASE_N)
    a_length, b_length, ratio = case.step_ka * BASE_K, STEP_KB * BASE_K, case.step_ka // STEP_KB
    chunks = case.size // b_length
    fetch(l1, a, 0, case.base_m, a_length, case.size)
    fetch(l1, b, 2, BASE_N, b_length, case.size)
    fetch(l1, b[b_length:], 3, BASE_N, b_length, case.size)
    fetch(l1, a[a_length:], 1, case.base_m, a_length, case.size)
    for chunk in asc.static_range(chunks):
        a_chunk, place = chunk // ratio, chunk % ratio
        a_slot, b_slot = a_chunk % 2, 2 + chunk % 2
        if place == 0:
            asc.wait_flag(asc.HardEvent.MTE2_MTE1, a_slot)
        asc.wait_flag(asc.HardEvent.MTE2_MTE1, b_slot)
        a_part, b_part = l1[a_slot * CHUNK + place * b_length * case.base_m :], l1[b_slot * CHUNK :]
        k_steps(l0c, l0a, l0b, a_part, b_part, chunk == 0, 3 if chunk == chunks - 1 else 2, case)
        if place == ratio - 1:
            asc.set_flag(asc.HardEvent.MTE1_MTE2, a_slot)
        asc.set_flag(asc.HardEvent.MTE1_MTE2, b_slot)

        # The chunk after the next is asked for as soon as its slot may become free.
        if chunk + 2 < chunks:
            fetch(l1, b[(chunk + 2) * b_length :], b_slot, BASE_N, b_length, case.size)
        if place == ratio - 1 and (a_chunk + 2) * ratio < chunks:
            fetch(l1, a[(a_chunk + 2) * a_length :], a_slot, case.base_m, a_length, case.size)

    rounding = asc.QuantModes.F322F16 if c.dtype == asc.float16 else asc.QuantModes.NoQuant
    asc.fixpipe(
        c,
        l0c,
        asc.FixpipeParamsV220(BASE_N, case.base_m, case.base_m, case.size, rounding, unit_flag=3),
    )
    if case.with_gelu:
        asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)


@asc.jit
def k_steps(
    l0c: asc.LocalTensor,
    l0a: asc.LocalTensor,
    l0b: asc.LocalTensor,
    a: asc.LocalTensor,
    b: asc.LocalTensor,
    is_first: bool,
    last_unit_flag: int,
    case: asc.ConstExpr[Case],
) -> None:
    """Multiply one chunk of B, through the two halves of L0A and L0B in turn."""
    for step in asc.static_range(STEP_KB):
        half = step % 2
        block_a, block_b = l0a[half * HALF :], l0b[half * HALF :]
        asc.wait_flag(asc.HardEvent.M_MTE1, half)
        load(block_a, a[step * BASE_K * case.base_m :], case.base_m, True, case)
        load(block_b, b[step * BASE_K * BASE_N :], BASE_N, False, case)
        asc.set_flag(asc.HardEvent.MTE1_M, half)
        asc.wait_flag(asc.HardEvent.MTE1_M, half)
        shape = asc.MmadParams(
            case.base_m,
            BASE_N,
            BASE_K,
            unit_flag=last_unit_flag if step == STEP_KB - 1 else 2,
            cmatrix_source=False,
            cmatrix_init_val=is_first if step == 0 else False,
        )
        asc.mmad(l0c, block_a, block_b, shape)
        asc.set_flag(asc.HardEvent.M_MTE1, half)


@asc.jit
def fetch(
    l1: asc.LocalTensor, matrix: asc.GlobalTensor, slot: int, rows: int, columns: int, pitch: int
) -> None:
    asc.wait_flag(asc.HardEvent.MTE1_MTE2, slot)
    asc.data_copy(
        l1[slot * CHUNK :], matrix, asc.Nd2NzParams(1, rows, columns, 0, pitch, rows, 1, 0)
    )
    asc.set_flag(asc.HardEvent.MTE2_MTE1, slot)


def load(dst: asc.LocalTensor, src: asc.LocalTensor, rows: int, is_a: bool, case: Case) -> None:
    """One K step of a chunk."""
    down, across = rows // SIDE, BASE_K // SIDE
    if case.loads_v2:
        asc.load_data(dst, src, asc.LoadData2DParamsV2(0, 0, down, across, down, down))
    elif is_a:
        window = asc.LoadData3DParamsV2(
            l1_h=1, l1_w=rows, channel_size=BASE_K, k_extension=BASE_K, m_extension=rows
        )
        asc.load_data(dst, src, window)
    else:
        for i in range(across):
            asc.load_data(dst[i * rows * SIDE :], src, asc.LoadData2DParams(i * down, down, 1))


@asc.jit
def activate(tile: asc.GlobalTensor, case: asc.ConstExpr[Case]) -> None:
    """Each vector core takes half of the tile's rows. The study leaves out the flags that guard
    the buffers' reuse, since a tile takes far longer than this does; they cost nothing."""
    rows, row_blocks = case.base_m // 2, BASE_N // 8
    half, gap = tile[asc.get_sub_block_idx() * rows * case.size :], (case.size - BASE_N) // 8
    x = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, rows * BASE_N)
    y = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, rows * BASE_N * 4, rows * BASE_N)
    asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_S)
    asc.data_copy(x, half, asc.DataCopyParams(rows, row_blocks, gap, 0))
    asc.set_flag(asc.HardEvent.MTE2_V, 0)
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    gelu.gelu_chain(y, x, rows * BASE_N)
    asc.set_flag(asc.HardEvent.V_MTE3, 0)
    asc.wait_flag(asc.HardEvent.V_MTE3, 0)
    asc.data_copy(half, y, asc.DataCopyParams(rows, row_blocks, 0, gap))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def main() -> None:
    size = 1024
    a, b = np.random.default_rng(0).integers(-1, 2, (2, size, size)).astype(np.float16) / 8
    product = a.astype(np.float32) @ b.astype(np.float32).T

    c = np.zeros((size, size), np.float32)
    fused = Case(size, core_m=256, core_n=768, passes=2, with_gelu=True)
    by_hand[4](a, b, c, fused, kernel_type=KernelType.MIX_AIC_1_2)
    np.testing.assert_allclose(c, gelu.reference(product), atol=1e-5)

    tiling = asc.adv.TCubeTiling(m=size, n=size, k_a=size, k_b=size, step_m=1, step_n=1)
    tiling.single_core_m, tiling.single_core_n, tiling.single_core_k = 256, 768, size
    tiling.base_m, tiling.base_n, tiling.base_k = 128, BASE_N, BASE_K
    tiling.step_k_a, tiling.step_k_b, tiling.depth_a1, tiling.depth_b1 = 8, 4, 16, 8
    by_object[4](a, b, c, tiling, 2, True, True)
    np.testing.assert_array_equal(c, product)


if __name__ == "__main__":
    main()
