"""Kernels with the same copies, calls and queues as those that known_kernels.py has timings of.

They only take time: their values mean nothing.
"""

from ascendsim import asc
from ascendsim.asc import GlobalAddress as Address
from ascendsim.asc import HardEvent, TPosition
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.library.common import in_gm

TILE, ROW, SIDE = 8192, 256, 128
HALF = asc.float16


def queue(pipe, position, buffers, size_bytes):
    made = asc.TQue(position, 1)
    pipe.init_buffer(made, buffers, size_bytes)
    return made


@asc.jit
def stream(
    y: Address,
    a: Address,
    b: Address,
    c: Address,
    d: Address,
    tiling: Address,
    name: asc.ConstExpr[str],
    inputs: asc.ConstExpr[int],
    each: int,
    tiles: int,
):
    """div has one divisor for each row of 256, which the scalar unit reads."""
    pipe, sizes = asc.TPipe(), (TILE, TILE // ROW) if name == "div" else (TILE,) * inputs
    in_gm(tiling).get_value(0)
    queues = [queue(pipe, TPosition.VECIN, 2, 2 * size) for size in sizes]
    results, first = queue(pipe, TPosition.VECOUT, 2, 2 * TILE), asc.get_block_idx() * each
    for tile in range(first, min(first + each, tiles)):
        for own, size, address in zip(queues, sizes, (a, b, c, d), strict=False):
            x = own.alloc_tensor(HALF)
            asc.data_copy(x, in_gm(address)[tile * size :], size)
            own.enque(x)
        xs, z = [own.deque(HALF) for own in queues], results.alloc_tensor(HALF)
        if name == "div":
            for row in range(TILE // ROW):
                start = row * ROW
                asc.duplicate(z[start:], xs[1].get_value(row), ROW)
                asc.div(z[start:], xs[0][start:], z[start:], ROW)
        else:
            getattr(asc, name)(z, *xs[:2], TILE)
            for x in xs[2:]:
                asc.add(z, z, x, TILE)
        results.enque(z)
        for own, x in zip(queues, xs, strict=True):
            own.free_tensor(x)
        z = results.deque(HALF)
        asc.data_copy(in_gm(y)[tile * TILE :], z, TILE)
        results.free_tensor(z)


def load_by_rows(dst, src, transposes=False):
    for row in range(SIDE // 16):
        params = asc.LoadData2DParams(0, SIDE // 16, SIDE // 16, if_transpose=transposes)
        asc.load_data(dst[row * 16 * SIDE :], src[row * 256 :], params)


def store_product(c, total):
    asc.fixpipe(in_gm(c), total, asc.FixpipeParamsV220(SIDE, SIDE, SIDE, SIDE))


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def products(a: Address, b: Address, c: Address, turns: int):
    """Each turn loads, multiplies and stores 128 cubed, with one buffer at every stage."""
    pipe, size = asc.TPipe(), 2 * SIDE * SIDE
    in_l1 = [queue(pipe, x, 1, size) for x in (TPosition.A1, TPosition.B1)]
    in_l0 = [queue(pipe, x, 1, size) for x in (TPosition.A2, TPosition.B2)]
    sums = queue(pipe, TPosition.CO1, 1, 2 * size)
    for turn in range(turns):
        tiles, step = [own.alloc_tensor(HALF) for own in in_l1], turn % 32 * SIDE
        for tile, corner, pitch in zip(
            tiles, (a + step, b + step * SIDE), (4096, SIDE), strict=True
        ):
            asc.data_copy(tile, in_gm(corner), asc.Nd2NzParams(1, SIDE, SIDE, 0, pitch, SIDE, 1, 0))
        for own, tile in zip(in_l1, tiles, strict=True):
            own.enque(tile)
        for outer, inner in zip(in_l1, in_l0, strict=True):
            tile, block = outer.deque(HALF), inner.alloc_tensor(HALF)
            load_by_rows(block, tile, inner is in_l0[1])
            inner.enque(block)
            outer.free_tensor(tile)
        blocks, total = [own.deque(HALF) for own in in_l0], sums.alloc_tensor(asc.float32)
        asc.mmad(total, *blocks, asc.MmadParams(SIDE, SIDE, SIDE))
        sums.enque(total)
        for own, block in zip(in_l0, blocks, strict=True):
            own.free_tensor(block)
        total = sums.deque(asc.float32)
        store_product(c, total)
        sums.free_tensor(total)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_1)
def handoff(a: Address, b: Address, c: Address, d: Address, turns: int):
    if asc.ascend_is_aic():
        products(a, b, c, turns)
        asc.sync_all(is_aiv_only=False)
    else:
        x = queue(asc.TPipe(), TPosition.VECIN, 1, 4 * ROW).alloc_tensor(HALF)
        asc.sync_all(is_aiv_only=False)
        asc.data_copy(x, in_gm(d), ROW)
        asc.data_copy(in_gm(d)[ROW:], x[ROW:], ROW)


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def into_l1(a: Address, cycle: int, turns: int):
    """Each core goes round `cycle` pieces of 256 KiB."""
    size = 128 * 1024
    tile = asc.LocalTensor(HALF, TPosition.A1, 0, size)
    for turn in range(turns):
        asc.data_copy(tile, in_gm(a)[(asc.get_block_idx() * cycle + turn % cycle) * size :], size)


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def into_l0a(turns: int):
    tile, block = (asc.LocalTensor(HALF, x, 0, TILE) for x in (TPosition.A1, TPosition.A2))
    for _ in range(16 * turns):
        asc.load_data(block, tile, asc.LoadData2DParams(0, TILE // 256, 1))


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def out_of_l0c(c: Address, turns: int):
    for _ in range(turns):
        store_product(c, asc.LocalTensor(asc.float32, TPosition.CO1, 0, SIDE * SIDE))


@asc.jit
def through_ub(a: Address, c: Address, turns: int):
    size = 32 * 1024
    tile = asc.LocalTensor(HALF, TPosition.VECIN, 0, size)
    for turn in range(turns):
        asc.data_copy(tile, in_gm(a)[turn * size :], size)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        asc.data_copy(in_gm(c)[turn * size :], tile, size)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)


@asc.jit
def awaited(a: Address, stores: asc.ConstExpr[bool], size: int, turns: int):
    tile = asc.LocalTensor(HALF, TPosition.VECIN, 0, size)
    ends, event = (tile, in_gm(a)), HardEvent.MTE3_S if stores else HardEvent.MTE2_S
    for _ in range(turns):
        asc.data_copy(*(ends[::-1] if stores else ends), size)
        asc.set_flag(event, 0)
        asc.wait_flag(event, 0)


@asc.jit
def scalar_chain(turns: int):
    total = asc.number(1.0, asc.float32)
    for _ in range(turns):
        total = total * 0.5 + 1.0


@asc.jit
def vector_calls(calls: asc.ConstExpr[tuple], turns: int):
    """One call on two sources, or a chain of calls on one."""
    x, y, z = (asc.LocalTensor(HALF, TPosition.VECCALC, 2 * ROW * i, ROW) for i in range(3))
    for _ in range(turns):
        calls[0](z, *((x,) if calls[1:] else (x, y)), ROW)
        for call in calls[1:]:
            call(z, z, ROW)
