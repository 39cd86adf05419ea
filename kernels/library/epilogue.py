"""What the Vector unit does to the Cube's sums on their way out: scales, an activation, the cast.

These are the pieces that the fused matmuls share.
"""

from typing import NamedTuple

from ascendsim import asc
from ascendsim.kernels.library.common import GELU_CUBIC, GELU_SLOPE, long
from ascendsim.kernels.library.matmul import padded

BLOCK_BYTES = 32
BLOCK, REPEAT = 8, 64  # in float32 elements
SCALES = ("tensor", "channel", "channel+token")
ACTIVATIONS = ("relu", "gelu", "silu", "sigmoid")


class Epilogue(NamedTuple):
    """`chunk` elements are worked on at once. Chips with coupled cores have fewer instructions."""

    scale: str = ""
    activation: str = ""
    chunk: int = 8192
    has_padded_copy: bool = True
    is_coupled: bool = False


@asc.jit
def activate(
    x: asc.LocalTensor, spare: asc.LocalTensor, count: int, how: asc.ConstExpr[Epilogue]
) -> None:
    """In place, in float32. Where exp overflows, the quotient is the 0 that it should be."""
    if how.activation == "relu" and how.is_coupled:
        asc.duplicate(spare, 0.0, count)
        asc.max(x, x, spare, count)
    elif how.activation == "relu":
        asc.relu(x, x, count)
    elif how.activation != "":
        if how.activation == "gelu":
            asc.mul(spare, x, x, count)
            asc.muls(spare, spare, -GELU_SLOPE * GELU_CUBIC, count)
            asc.adds(spare, spare, -GELU_SLOPE, count)
            asc.mul(spare, spare, x, count)
        else:
            asc.muls(spare, x, -1.0, count)
        asc.exp(spare, spare, count)
        asc.adds(spare, spare, 1.0, count)
        if how.activation == "sigmoid":
            asc.duplicate(x, 1.0, count)
        asc.div(x, x, spare, count)


@asc.jit
def narrow(dst: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
    """Both modes round to nearest even, but each type takes only its own."""
    if dst.dtype == src.dtype:
        asc.data_copy(dst, src, padded(count, BLOCK))
    elif dst.dtype == asc.float16:
        asc.cast(dst, src, asc.RoundMode.CAST_NONE, count)
    else:
        asc.cast(dst, src, asc.RoundMode.CAST_RINT, count)


@asc.jit
def spread(
    queue: asc.TQue,
    blocks: asc.LocalTensor,
    values: asc.GlobalTensor,
    count: int,
    how: asc.ConstExpr[Epilogue],
) -> None:
    """Fill one block with each of `count` float32 values."""
    if not how.is_coupled:
        packed = read(queue, values, count, True)
        asc.brcb(blocks, packed, asc.ceildiv(count, BLOCK), asc.BrcbRepeatParams(1, BLOCK))
        queue.free_tensor(packed)
    else:
        for i in range(count):
            asc.duplicate(blocks[i * BLOCK :], values.get_value(i), BLOCK)


@asc.jit
def read(
    queue: asc.TQue, source: asc.GlobalTensor, count: int, is_ragged: asc.ConstExpr[bool]
) -> asc.LocalTensor:
    """Unless it may be ragged, `count` fills whole blocks."""
    tile, size = queue.alloc_tensor(source.dtype), source.dtype.sizeof()
    if is_ragged:
        rest = padded(count, BLOCK_BYTES // size) - count
        zeros = asc.DataCopyPadExtParams(source.dtype, True, 0, rest, 0)
        asc.data_copy_pad(tile, source, asc.DataCopyExtParams(1, count * size, 0, 0, 0), zeros)
    else:
        asc.data_copy(tile, source, count)
    queue.enque(tile)
    return queue.deque(source.dtype)


@asc.jit
def write(
    queue: asc.TQue,
    tile: asc.LocalTensor,
    target: asc.GlobalTensor,
    rows: int,
    width: int,
    tile_pitch: int,
    target_pitch: int,
    is_ragged: asc.ConstExpr[bool],
) -> None:
    """Store a tile that came from `queue`. Unless they may be ragged, rows fill whole blocks."""
    queue.enque(tile)
    tile, size = queue.deque(target.dtype), target.dtype.sizeof()
    tile_gap, gap = (tile_pitch - width) * size // BLOCK_BYTES, long(target_pitch - width) * size
    if is_ragged:
        asc.data_copy_pad(target, tile, asc.DataCopyExtParams(rows, width * size, tile_gap, gap, 0))
    elif gap < BLOCK_BYTES << 16:
        blocks = width * size // BLOCK_BYTES
        asc.data_copy(target, tile, asc.DataCopyParams(rows, blocks, tile_gap, gap // BLOCK_BYTES))
    else:  # too long for the instruction's field
        for i in range(rows):
            asc.data_copy(target[long(i) * target_pitch :], tile[i * tile_pitch :], width)
    queue.free_tensor(tile)
