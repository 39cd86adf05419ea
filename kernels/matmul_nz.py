"""C = A B with the Cube instructions, for first-generation chips, which have no Matmul object.

These chips cannot reorder data on its way into L1, so A, B and C are all in the NZ layout,
padded to multiples of 16, as in the vendor's library. Results leave L0C through the UB.

Try it:  ascendsim run kernels/matmul_nz.py --soc atlas-training
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from ascendsim import asc
from ascendsim.kernels.matmul import smaller

SIDE = 16  # of a fractal
FRACTAL = SIDE * SIDE


@asc.jit
def matmul_nz(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    band: asc.ConstExpr[int],
    trans_a: asc.ConstExpr[bool] = False,
    trans_b: asc.ConstExpr[bool] = False,
) -> None:
    """One work item is one base block, and step_k_a serves B too. Sizes count fractals."""
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c)
    all_m, all_n, all_k = tiling.m.ceildiv(SIDE), tiling.n.ceildiv(SIDE), tiling.k_a.ceildiv(SIDE)
    base_m, base_n, base_k = tiling.base_m // SIDE, tiling.base_n // SIDE, tiling.base_k // SIDE
    tile_k = base_k * tiling.step_k_a

    pipe = asc.TPipe()
    a1, b1 = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.B1, 1)
    a2, b2 = asc.TQue(asc.TPosition.A2, 1), asc.TQue(asc.TPosition.B2, 1)
    co1, co2 = asc.TQue(asc.TPosition.CO1, 1), asc.TQue(asc.TPosition.CO2, 1)
    fractal_bytes = FRACTAL * a.dtype.sizeof()
    pipe.init_buffer(a1, 2, base_m * tile_k * fractal_bytes)
    pipe.init_buffer(b1, 2, base_n * tile_k * fractal_bytes)
    pipe.init_buffer(a2, tiling.db_l0a, base_m * base_k * fractal_bytes)
    pipe.init_buffer(b2, tiling.db_l0b, base_n * base_k * fractal_bytes)
    pipe.init_buffer(co1, tiling.db_l0c, base_m * base_n * FRACTAL * asc.float32.sizeof())
    pipe.init_buffer(co2, 1, base_m * base_n * FRACTAL * c.dtype.sizeof())

    rows, columns = all_m.ceildiv(base_m), all_n.ceildiv(base_n)
    for item in range(asc.get_block_idx(), rows * columns, asc.get_block_num()):
        first_row = item // (columns * band) * band
        height = smaller(rows - first_row, band)
        place = item - first_row * columns
        top, left = (first_row + place % height) * base_m, place // height * base_n
        m, n = smaller(all_m - top, base_m), smaller(all_n - left, base_n)

        total = co1.alloc_tensor(asc.float32)
        for start in range(0, all_k, tile_k):
            length = smaller(all_k - start, tile_k)
            tile_a = fetch(a1, a_gm, top, m, all_m, start, length, all_k, not trans_a)
            tile_b = fetch(b1, b_gm, left, n, all_n, start, length, all_k, trans_b)
            for done in range(0, length, base_k):
                k = smaller(length - done, base_k)
                block_a = load(a2, tile_a, m, done, k, length, not trans_a, True)
                block_b = load(b2, tile_b, n, done, k, length, trans_b, False)
                depth = smaller(tiling.k_a - (start + done) * SIDE, k * SIDE)  # without padding
                size = asc.MmadParams(m * SIDE, n * SIDE, depth, cmatrix_init_val=start + done == 0)
                asc.mmad(total, block_a, block_b, size)
                asc.pipe_barrier(asc.PipeID.PIPE_M)
                a2.free_tensor(block_a)
                b2.free_tensor(block_b)
            a1.free_tensor(tile_a)
            b1.free_tensor(tile_b)
        co1.enque(total)

        total, staged = co1.deque(asc.float32), co2.alloc_tensor(c.dtype)
        as_matrix = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
        asc.data_copy(staged, total, asc.DataCopyParams(1, m * n), as_matrix)
        co1.free_tensor(total)
        co2.enque(staged)

        staged = co2.deque(c.dtype)
        for column in range(n):
            offset = ((left + column).cast(asc.int64) * all_m + top) * FRACTAL
            asc.data_copy(c_gm[offset:], staged[column * m * FRACTAL :], m * FRACTAL)
        co2.free_tensor(staged)


@asc.jit
def fetch(
    queue: asc.TQue,
    matrix: asc.GlobalTensor,
    outer_start: int,
    outer: int,
    all_outer: int,
    k_start: int,
    k: int,
    all_k: int,
    k_major: int,
) -> asc.LocalTensor:
    """Copy a tile into L1. *Outer* is M or N; a matrix is `k_major` if its rows run along K."""
    top, rows, all_rows, left, columns = k_start, k, all_k, outer_start, outer
    if k_major:
        top, rows, all_rows, left, columns = outer_start, outer, all_outer, k_start, k
    tile = queue.alloc_tensor(matrix.dtype)
    corner = matrix[(asc.number(left, asc.int64) * all_rows + top) * FRACTAL :]
    gap = (all_rows - rows) * SIDE
    if gap < 1 << 16:
        asc.data_copy(tile, corner, asc.DataCopyParams(columns, rows * SIDE, gap, 0))
    else:  # too long for the instruction's field
        for i in range(columns):
            source = corner[asc.number(i, asc.int64) * all_rows * FRACTAL :]
            asc.data_copy(tile[i * rows * FRACTAL :], source, rows * FRACTAL)
    queue.enque(tile)
    return queue.deque(matrix.dtype)


@asc.jit
def load(
    queue: asc.TQue,
    tile: asc.LocalTensor,
    outer: int,
    k_start: int,
    k: int,
    tile_k: int,
    k_major: int,
    is_a: int,
) -> asc.LocalTensor:
    """Load a base block. In L0A fractals run along K first, and in L0B along N first."""
    block = queue.alloc_tensor(tile.dtype)
    outer_step = 1 if k_major else tile_k
    k_step = outer if k_major else 1
    for i in range(k):
        first = (k_start + i) * k_step
        gap = k - 1 if is_a else 0
        params = asc.LoadData2DParams(first, outer, outer_step, 0, gap, not k_major)
        asc.load_data(block[(i if is_a else i * outer) * FRACTAL :], tile, params)
    queue.enque(block)
    return queue.deque(tile.dtype)


def to_nz(matrix: npt.NDArray[Any]) -> npt.NDArray[Any]:
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, SIDE).transpose(1, 0, 2))


def main() -> None:
    m, n, k = 272, 384, 208
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    c = to_nz(np.zeros((m, n), np.float32))
    tiling = asc.adv.TCubeTiling(m=m, n=n, k_a=k, base_m=128, base_n=128, base_k=64, step_k_a=2)
    tiling.db_l0a = tiling.db_l0b = tiling.db_l0c = 2
    matmul_nz[8](to_nz(a), to_nz(b), c, tiling, band=8)
    np.testing.assert_array_equal(c, to_nz(a.astype(np.float32) @ b.astype(np.float32)))


if __name__ == "__main__":
    main()
