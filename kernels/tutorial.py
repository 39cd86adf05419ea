"""z = relu(x + y), with a switch for each step of docs/tutorial.md. It starts out naive.

Try it:  ascendsim run kernels/tutorial.py -- --blocks 8
"""

import argparse
from typing import NamedTuple

import numpy as np

from ascendsim import asc

LENGTH = 1 << 21


class Choices(NamedTuple):
    blocks: int = 1
    tile: int = 2048
    buffers: int = 1
    barrier: bool = True
    fused: bool = False
    gap: int = 0


@asc.jit
def add_relu(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, my: asc.ConstExpr[Choices]
) -> None:
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    z_gm.set_global_buffer(z)
    pipe, z_queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(x_queue, my.buffers, my.tile * 2)
    if my.gap:
        pipe.init_buffer(asc.TBuf(asc.TPosition.VECCALC), my.gap)
    pipe.init_buffer(y_queue, my.buffers, my.tile * 2)
    pipe.init_buffer(z_queue, my.buffers, my.tile * 2)

    for at in range(asc.get_block_idx() * my.tile, LENGTH, my.blocks * my.tile):
        x_ub, y_ub = x_queue.alloc_tensor(x.dtype), y_queue.alloc_tensor(y.dtype)
        asc.data_copy(x_ub, x_gm[at:], my.tile)
        asc.data_copy(y_ub, y_gm[at:], my.tile)
        x_queue.enque(x_ub)
        y_queue.enque(y_ub)

        z_ub = z_queue.alloc_tensor(z.dtype)
        x_ub, y_ub = x_queue.deque(x.dtype), y_queue.deque(y.dtype)
        if my.fused:
            asc.add_relu(z_ub, x_ub, y_ub, my.tile)
        else:
            asc.add(z_ub, x_ub, y_ub, my.tile)
            asc.relu(z_ub, z_ub, my.tile)
        x_queue.free_tensor(x_ub)
        y_queue.free_tensor(y_ub)
        z_queue.enque(z_ub)

        z_ub = z_queue.deque(z.dtype)
        asc.data_copy(z_gm[at:], z_ub, my.tile)
        z_queue.free_tensor(z_ub)
        if my.barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def main() -> None:
    parser = argparse.ArgumentParser()
    for name, default in Choices._field_defaults.items():
        if isinstance(default, bool):
            parser.add_argument(f"--{name}", action=argparse.BooleanOptionalAction, default=default)
        else:
            parser.add_argument(f"--{name}", type=int, default=default)
    choices = Choices(**vars(parser.parse_args()))
    x, y = np.random.default_rng(0).standard_normal((2, LENGTH), np.float32).astype(np.float16)
    z = np.zeros_like(x)
    add_relu[choices.blocks](x, y, z, choices)
    np.testing.assert_array_equal(z, np.maximum(x + y, 0))


if __name__ == "__main__":
    main()
