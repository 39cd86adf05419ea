"""C = A B from the Cube instructions, with every flag written out, for chips with a Fixpipe.

A and B are row-major float16 or bfloat16, and C is float32. Each base block of C is one work item.
L1, L0A, L0B and L0C all have two halves, so that the four pipes work at once:

    MTE2  GM to L1, as NZ      MTE1  L1 to L0A and L0B      M  Mmad      FIX  L0C to GM

Two flags guard each half. One says that it is full, and the other that it may be filled again.

Try it:  ascendsim run kernels/matmul_by_hand.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.library.common import smaller, whole_tile

SIDE = 16  # of a fractal
BASE_M, BASE_N, BASE_K = 128, 128, 128
A_SIZE, B_SIZE, C_SIZE = BASE_M * BASE_K, BASE_K * BASE_N, BASE_M * BASE_N


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def matmul_by_hand(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, m: int, n: int, k: int
) -> None:
    """`m`, `n` and `k` are multiples of 16."""
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c)
    a1 = asc.LocalTensor(a.dtype, asc.TPosition.A1, 0, 2 * A_SIZE)
    b1 = asc.LocalTensor(b.dtype, asc.TPosition.B1, 2 * A_SIZE * a.dtype.sizeof(), 2 * B_SIZE)
    a2 = asc.LocalTensor(a.dtype, asc.TPosition.A2, 0, 2 * A_SIZE)
    b2 = asc.LocalTensor(b.dtype, asc.TPosition.B2, 0, 2 * B_SIZE)
    co1 = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 2 * C_SIZE)

    for i in range(2):  # at first, every half is free
        asc.set_flag(asc.HardEvent.MTE1_MTE2, i)
        asc.set_flag(asc.HardEvent.M_MTE1, i)
        asc.set_flag(asc.HardEvent.FIX_M, i)

    rows, steps = (m + BASE_M - 1) // BASE_M, (k + BASE_K - 1) // BASE_K
    items = rows * ((n + BASE_N - 1) // BASE_N)
    for item in range(asc.get_block_idx(), items, asc.get_block_num()):
        turn = item // asc.get_block_num()
        top, left = item % rows * BASE_M, item // rows * BASE_N
        height, width = smaller(m - top, BASE_M), smaller(n - left, BASE_N)
        total = co1[turn % 2 * C_SIZE :]
        asc.wait_flag(asc.HardEvent.FIX_M, turn % 2)

        for step in range(steps):
            half, start = (turn * steps + step) % 2, step * BASE_K
            depth = smaller(k - start, BASE_K)
            tile_a, tile_b = a1[half * A_SIZE :], b1[half * B_SIZE :]
            block_a, block_b = a2[half * A_SIZE :], b2[half * B_SIZE :]

            asc.wait_flag(asc.HardEvent.MTE1_MTE2, half)
            asc.data_copy(tile_a, a_gm[top * k + start :], as_nz(height, depth, k))
            asc.data_copy(tile_b, b_gm[start * n + left :], as_nz(depth, width, n))
            asc.set_flag(asc.HardEvent.MTE2_MTE1, half)

            asc.wait_flag(asc.HardEvent.MTE2_MTE1, half)
            asc.wait_flag(asc.HardEvent.M_MTE1, half)
            asc.load_data(block_a, tile_a, whole_tile(height, depth))
            asc.load_data(block_b, tile_b, whole_tile(depth, width))
            asc.set_flag(asc.HardEvent.MTE1_MTE2, half)
            asc.set_flag(asc.HardEvent.MTE1_M, half)

            asc.wait_flag(asc.HardEvent.MTE1_M, half)
            size = asc.MmadParams(
                height, width, depth, unit_flag=0, cmatrix_source=False, cmatrix_init_val=step == 0
            )
            asc.mmad(total, block_a, block_b, size)
            if (height // SIDE) * (width // SIDE) < 10:  # so short that the next would overtake it
                asc.pipe_barrier(asc.PipeID.PIPE_M)
            asc.set_flag(asc.HardEvent.M_MTE1, half)

        asc.set_flag(asc.HardEvent.M_FIX, turn % 2)
        asc.wait_flag(asc.HardEvent.M_FIX, turn % 2)
        asc.fixpipe(c_gm[top * n + left :], total, asc.FixpipeParamsV220(width, height, height, n))
        asc.set_flag(asc.HardEvent.FIX_M, turn % 2)

    for i in range(2):  # leave no flag set
        asc.wait_flag(asc.HardEvent.MTE1_MTE2, i)
        asc.wait_flag(asc.HardEvent.M_MTE1, i)
        asc.wait_flag(asc.HardEvent.FIX_M, i)


@asc.jit
def as_nz(rows: int, columns: int, pitch: int) -> asc.Nd2NzParams:
    return asc.Nd2NzParams(1, rows, columns, 0, pitch, rows, 1, 0)


def main() -> None:
    m, n, k = 400, 528, 336
    rng = np.random.default_rng(0)
    a = rng.integers(-4, 5, (m, k)).astype(np.float16)
    b = rng.integers(-4, 5, (k, n)).astype(np.float16)
    c = np.zeros((m, n), np.float32)
    matmul_by_hand[4](a, b, c, m, n, k)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


if __name__ == "__main__":
    main()
