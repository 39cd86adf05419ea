"""One streaming kernel with a switch for each mistake that advice should find."""

import linecache
from typing import NamedTuple

import ascendsim
from ascendsim import asc
from tests.support import gm


class Style(NamedTuple):
    """The defaults are well tuned."""

    tile: int = 8192
    buffers: int = 2
    gap: int = 256
    barrier: bool = False
    skew: int = 0
    bypass: bool = False


def add(z, x, y, count):
    asc.add(z, x, y, count)


@asc.jit
def stream(x, y, z, length: asc.ConstExpr[int], style: asc.ConstExpr[Style], body: asc.ConstExpr):
    x_gm, y_gm, z_gm, pipe = gm(x + style.skew), gm(y + style.skew), gm(z), asc.TPipe()
    if style.bypass:
        x_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        y_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, style.buffers, style.tile * 2)
    if style.gap:
        pipe.init_buffer(asc.TBuf(asc.TPosition.VECCALC), style.gap)
    pipe.init_buffer(y_queue, style.buffers, style.tile * 2)
    pipe.init_buffer(z_queue, style.buffers, style.tile * 2)
    for at in range(asc.get_block_idx() * style.tile, length, asc.get_block_num() * style.tile):
        x_ub, y_ub = x_queue.alloc_tensor(x.dtype), y_queue.alloc_tensor(y.dtype)
        asc.data_copy(x_ub, x_gm[at:], style.tile)
        asc.data_copy(y_ub, y_gm[at:], style.tile)
        x_queue.enque(x_ub)
        y_queue.enque(y_ub)
        x_ub, y_ub = x_queue.deque(x.dtype), y_queue.deque(y.dtype)
        z_ub = z_queue.alloc_tensor(z.dtype)
        body(z_ub, x_ub, y_ub, style.tile)
        z_queue.enque(z_ub)
        x_queue.free_tensor(x_ub)
        y_queue.free_tensor(y_ub)
        z_ub = z_queue.deque(z.dtype)
        asc.data_copy(z_gm[at:], z_ub, style.tile)
        z_queue.free_tensor(z_ub)
        if style.barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def timed(kernel, *args, blocks=1, soc="Ascend910B1", **options):
    """The report of one launch, with its timeline and advice."""
    kernel = kernel if hasattr(kernel, "fn") else asc.jit(kernel)
    options = {"timing_only": True, "check": False, "explain": True, "timeline": True} | options
    with ascendsim.simulate(soc, **options) as sim:
        kernel[blocks](*args)
    assert not [note for note in sim.launches[0].notes if "Advice" in note]
    return sim.launches[0]


def halves(elements):
    return ascendsim.placeholder((elements,), "float16")


def streamed(length=1 << 18, blocks=2, body=add, soc="Ascend910B1", **style):
    tensors = (halves(length + 256) for _ in "xyz")
    return timed(stream, *tensors, length, Style(**style), body, blocks=blocks, soc=soc)


def advice_of(launch, kind):
    [advice] = [each for each in launch.advice if each["kind"] == kind]
    return advice


def advised(launch):
    return [each["kind"] for each in launch.advice]


def text_at(entry):
    return linecache.getline(entry["file"], entry["line"]).strip()
