"""z = x + y: the standard vector pipeline, with every buffer doubled.

Try it:  ascendsim run kernels/add.py
"""

import numpy as np

from ascendsim import asc

# Buffers whose sizes are multiples of 512 bytes all start in one bank group, which halves the rate
# of a two-source instruction. This gap moves y to the other half of the groups.
BANK_GAP_BYTES = 256


@asc.jit
def add(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    length: asc.ConstExpr[int],
    chunk: asc.ConstExpr[int],
) -> None:
    """`length` and `chunk` are in elements, and whole numbers of 32-byte blocks."""
    dtype = x.dtype
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    z_gm.set_global_buffer(z)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, chunk * dtype.sizeof())
    pipe.init_buffer(asc.TBuf(asc.TPosition.VECCALC), BANK_GAP_BYTES)
    pipe.init_buffer(y_queue, 2, chunk * dtype.sizeof())
    pipe.init_buffer(z_queue, 2, chunk * dtype.sizeof())

    first = asc.get_block_idx().cast(asc.int64) * chunk
    for offset in range(first, length, asc.get_block_num() * chunk):
        count = asc.number(length, asc.int64) - offset
        if count > chunk:
            count = asc.number(chunk, asc.int64)

        x_ub, y_ub = x_queue.alloc_tensor(dtype), y_queue.alloc_tensor(dtype)
        asc.data_copy(x_ub, x_gm[offset:], count)
        asc.data_copy(y_ub, y_gm[offset:], count)
        x_queue.enque(x_ub)
        y_queue.enque(y_ub)

        x_ub, y_ub = x_queue.deque(dtype), y_queue.deque(dtype)
        z_ub = z_queue.alloc_tensor(dtype)
        asc.add(z_ub, x_ub, y_ub, count)
        z_queue.enque(z_ub)
        x_queue.free_tensor(x_ub)
        y_queue.free_tensor(y_ub)

        z_ub = z_queue.deque(dtype)
        asc.data_copy(z_gm[offset:], z_ub, count)
        z_queue.free_tensor(z_ub)


def main() -> None:
    x, y = np.random.default_rng(0).standard_normal((2, 1 << 20)).astype(np.float16)
    z = np.zeros_like(x)
    add[8](x, y, z, x.size, 8192)
    np.testing.assert_array_equal(z, x + y)


if __name__ == "__main__":
    main()
