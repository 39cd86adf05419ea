"""What the vector kernels share: a matrix cut into tiles, and a tensor's way through the UB.

The classes here are plain Python, which runs while a kernel is compiled. They may compute with
run-time values, but branch only on constants.
"""

from typing import NamedTuple, TypeAlias

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.common import ceil_div, round_up

BLOCK_BYTES = 32
_WIDEST_GAP_BYTES = BLOCK_BYTES * 0xFFFF
_BANK_ROW_BYTES = 512

# Each hop of a conversion: the type that it ends in, and how it rounds.
Route: TypeAlias = tuple[tuple[asc.DataType, asc.RoundMode], ...]


class Tiles(NamedTuple):
    """A tile is `height` whole rows or, if a row is longer than `width`, a strip of one row.

    In the UB its rows are `width` elements apart, which is a whole number of blocks in every type.
    """

    rows: int
    columns: int
    height: int
    width: int
    buffers: int = 2  # of each queue

    @property
    def strips(self) -> int:
        return ceil_div(self.columns, self.width)

    @property
    def size(self) -> int:
        return self.height * self.width

    def span(self, rows: Int, columns: Int) -> Int:
        """The elements that a vector call covers in a tile, with the padding between its rows."""
        return columns if self.height == 1 else rows * self.width


def buffer_bytes(elements: int, dtype: asc.DataType) -> int:
    return round_up(elements * dtype.sizeof(), _BANK_ROW_BYTES)


def scratch(pipe: asc.TPipe, elements: int, dtype: asc.DataType = asc.float32) -> asc.LocalTensor:
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, buffer_bytes(elements, dtype))
    return buffer.get(dtype)


def global_tensor(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


def convert(dst: asc.LocalTensor, src: asc.LocalTensor, count: Int) -> None:
    """Between float32 and the narrower floats, to nearest even; or a copy."""
    if dst.dtype == src.dtype:
        asc.muls(dst, src, 1, count)
    elif dst.dtype == asc.bfloat16:
        asc.cast(dst, src, asc.RoundMode.CAST_RINT, count)
    else:
        asc.cast(dst, src, asc.RoundMode.CAST_NONE, count)


def follow(
    route: Route,
    dst: asc.LocalTensor,
    src: asc.LocalTensor,
    spares: tuple[asc.LocalTensor, ...],
    count: Int,
) -> None:
    """Convert hop by hop. The hops before the last end in the two spares by turns."""
    for hop, (dtype, mode) in enumerate(route):
        target = dst if hop == len(route) - 1 else spares[hop % 2].reinterpret_cast(dtype)
        asc.cast(target, src, mode, count)
        src = target


class Stream:
    """The queue by which tiles of one type enter or leave the UB.

    Rows that are whole blocks move by `data_copy`, which every chip has, and the others by
    `data_copy_pad`.
    """

    def __init__(self, pipe: asc.TPipe, position: asc.TPosition, dtype: asc.DataType, tiles: Tiles):
        self.dtype, self.tiles, self.queue = dtype, tiles, asc.TQue(position, 1)
        pipe.init_buffer(self.queue, tiles.buffers, buffer_bytes(tiles.size, dtype))
        self._size = dtype.sizeof()

    def take(self) -> asc.LocalTensor:
        return self.queue.alloc_tensor(self.dtype)

    def free(self, tile: asc.LocalTensor) -> None:
        self.queue.free_tensor(tile)

    def load(
        self, corner: asc.GlobalTensor, rows: Int, columns: Int, row_step: int
    ) -> asc.LocalTensor:
        self.request(corner, rows, columns, row_step)
        return self.receive()

    def request(self, corner: asc.GlobalTensor, rows: Int, columns: Int, row_step: int) -> None:
        tile = self.take()
        bursts, length, gm_gap, ub_gap = self._bursts(rows, columns, row_step)
        if self._in_blocks(gm_gap):
            blocks = asc.DataCopyParams(
                bursts, length // BLOCK_BYTES, gm_gap // BLOCK_BYTES, ub_gap
            )
            asc.data_copy(tile, corner, blocks)
        else:
            params = asc.DataCopyExtParams(bursts, length, gm_gap, ub_gap)
            asc.data_copy_pad(tile, corner, params, asc.DataCopyPadExtParams(self.dtype))
        self.queue.enque(tile)

    def receive(self) -> asc.LocalTensor:
        return self.queue.deque(self.dtype)

    def store(
        self, corner: asc.GlobalTensor, tile: asc.LocalTensor, rows: Int, columns: Int
    ) -> None:
        """Into a dense matrix. It frees the tile."""
        self.queue.enque(tile)
        tile = self.receive()
        bursts, length, _, ub_gap = self._bursts(rows, columns, self.tiles.columns)
        if self._in_blocks(0):
            asc.data_copy(corner, tile, asc.DataCopyParams(bursts, length // BLOCK_BYTES, ub_gap))
        else:
            asc.data_copy_pad(corner, tile, asc.DataCopyExtParams(bursts, length, ub_gap))
        self.free(tile)

    def _bursts(self, rows: Int, columns: Int, row_step: int) -> tuple[Int, Int, int, int]:
        """Their number and bytes, the bytes between them in GM, and the blocks in the UB."""
        tiles, size = self.tiles, self._size
        if tiles.height == 1 or row_step == 0:
            return 1, columns * size, 0, 0
        if row_step == tiles.columns == tiles.width:
            return 1, rows * (tiles.width * size), 0, 0
        ub_gap = (tiles.width - tiles.columns) * size // BLOCK_BYTES
        return rows, tiles.columns * size, (row_step - tiles.columns) * size, ub_gap

    def _in_blocks(self, gap_bytes: int) -> bool:
        ragged = self.tiles.columns * self._size % BLOCK_BYTES or gap_bytes % BLOCK_BYTES
        return not ragged and gap_bytes <= _WIDEST_GAP_BYTES
