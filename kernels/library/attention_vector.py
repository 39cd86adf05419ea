"""A vector core's part of attention: a running softmax of half the rows of each item."""

from ascendsim import asc
from ascendsim.asc import HardEvent
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.attention_tiling import (
    PIECE,
    SCORED,
    SUMMED,
    WEIGHTED,
    WITHIN_BLOCK,
    Attention,
    Item,
    Workspace,
    whole,
)
from ascendsim.kernels.library.common import smaller
from ascendsim.kernels.library.rowwise import BLOCK, LANES, Together
from ascendsim.kernels.library.tiles import Tiles, convert, scratch

_HIDDEN = -1e30  # the score of a key that a query must not see


class Tile:
    """A buffer of float32. What is loaded into it is worked on, narrowed and stored in place."""

    def __init__(self, pipe: asc.TPipe, size: int, narrow: asc.DataType, event: int):
        self.wide, self._event = scratch(pipe, size), event
        self.narrow = self.wide.reinterpret_cast(narrow)

    def load(self, source: asc.GlobalTensor, count: Int) -> None:
        self.take()
        asc.data_copy(self.wide, source, count)
        self.to_vector()

    def take(self) -> None:
        asc.wait_flag(HardEvent.MTE3_MTE2, self._event)

    def to_vector(self) -> None:
        self._pass(HardEvent.MTE2_V)

    def to_store(self) -> None:
        self._pass(HardEvent.V_MTE3)

    def free(self) -> None:
        asc.set_flag(HardEvent.MTE3_MTE2, self._event)

    def _pass(self, event: HardEvent) -> None:
        asc.set_flag(event, self._event)
        asc.wait_flag(event, self._event)


class RunningSoftmax:
    """The state of the rows: the largest score, the sum of weights, and the weighted sum of V.
    Statistics are kept one to a block."""

    def __init__(self, pipe: asc.TPipe, dtype: asc.DataType, shape: Attention):
        height = shape.side // 2
        self.tiles = [Tile(pipe, PIECE * shape.step, dtype, event) for event in range(2)]
        self.out = scratch(pipe, height * shape.pitch)
        self.rows = Together(Tiles(height, shape.pitch, height, shape.pitch))
        self.size = height * BLOCK
        self.statistics = scratch(pipe, 2 * self.size)
        self.largest, self.total = self.statistics, self.statistics[self.size :]
        self.fades = scratch(pipe, 2 * self.size)  # of two steps
        self.triangle = scratch(pipe, PIECE * LANES)
        self.work = scratch(pipe, 3 * PIECE * LANES // 2).reinterpret_cast(asc.uint8)
        self.tiling = asc.adv.SoftmaxTiling()
        self._shape = shape
        self._pieces = [
            (self.total[top * BLOCK :], self.largest[top * BLOCK :])
            for top in range(0, height, PIECE)
        ]

    def begin(self) -> None:
        asc.duplicate(self.largest, _HIDDEN, self.size)
        asc.duplicate(self.total, 0.0, self.size)
        asc.duplicate(self.out, 0.0, self.out.get_size())

    def fetch(self, piece: int, s: asc.GlobalTensor, count: Int) -> None:
        tile = self.tiles[piece]
        tile.load(s, count)
        asc.muls(tile.wide, tile.wide, self._shape.depth**-0.5, count)

    def weigh(
        self, piece: int, p: asc.GlobalTensor, fade: asc.LocalTensor, rows: Int, keys: Int
    ) -> None:
        """P from the scores that were fetched."""
        tile, (total, largest), pitch = self.tiles[piece], self._pieces[piece], whole(keys)
        size = asc.adv.SoftMaxShapeInfo(rows, pitch, rows, keys)
        tensors = tile.wide, total, largest, tile.wide, fade, total, largest
        asc.adv.softmax_flash_v2(*tensors, self.tiling, size, self.work, is_update=True)
        convert(tile.narrow, tile.wide, rows * pitch)
        tile.to_store()
        asc.data_copy(p, tile.narrow, rows * pitch)
        tile.free()

    def add_terms(self, tile: Tile, fade: asc.LocalTensor, rows: Int) -> None:
        """out = out * fade + the tile."""
        self.rows.by_row(asc.mul, self.out, fade, rows)
        asc.add(self.out, self.out, tile.wide, rows * self._shape.pitch)
        tile.to_store()
        tile.free()

    def update(self, o: asc.GlobalTensor, slot: Int, rows: Int) -> None:
        self.tiles[0].load(o, rows * self._shape.pitch)
        self.add_terms(self.tiles[0], self.fades[slot * self.size :], rows)


@asc.jit
def draw_triangle(triangle: asc.LocalTensor, shape: asc.ConstExpr[Attention]) -> None:
    """What the causal mask adds to the rows of a piece, from the block of its first edge."""
    asc.duplicate(triangle, 0.0, PIECE * LANES)
    for row in range(PIECE):
        seen = (shape.keys - shape.queries + 1) % BLOCK + row % shape.queries
        asc.duplicate(
            triangle[row * LANES :], _HIDDEN, [asc.number(-1, asc.int64) << seen, 0], 1, 1, BLOCK
        )


@asc.jit
def hide(
    scores: asc.LocalTensor, triangle: asc.LocalTensor, rows: int, pitch: int, edge: int
) -> None:
    """The triangle starts at the column `edge`, which may lie outside the scores."""
    start, stride = edge if edge > 0 else 0, pitch // BLOCK
    lanes = smaller(edge + LANES, pitch) - start
    if lanes > 0:
        params = asc.BinaryRepeatParams(1, 1, 1, stride, stride, BLOCK)
        asc.add(scores[start:], scores[start:], triangle[start - edge :], lanes, rows, params)
        start += lanes
    for left in range(start, pitch, LANES):
        asc.duplicate(scores[left:], _HIDDEN, smaller(pitch - left, LANES), rows, 1, stride)


@asc.jit
def weigh(
    softmax: RunningSoftmax,
    room: Workspace,
    slot: int,
    first: int,
    rows: int,
    keys: int,
    seen: int,
    shape: asc.ConstExpr[Attention],
) -> None:
    """P from S, for the rows from `first`, which sees `seen` of the keys."""
    pitch = whole(keys)
    for piece in asc.static_range(shape.side // 2 // PIECE):
        top = piece * PIECE
        if top < rows:
            height, start = smaller(rows - top, PIECE), (first + top) * pitch
            softmax.fetch(piece, room.s_at(slot)[start:], height * pitch)
            if shape.causal:
                edge = seen - (shape.keys - shape.queries + 1) % BLOCK
                edge += 0 if shape.stacks_heads else top
                if edge < keys:
                    hide(softmax.tiles[piece].wide, softmax.triangle, height, pitch, edge)
            fade = softmax.fades[slot * softmax.size + top * BLOCK :]
            softmax.weigh(piece, room.p_at(slot)[start:], fade, height, keys)


def weigh_whole(
    softmax: RunningSoftmax, room: Workspace, slot: Int, first: Int, shape: Attention
) -> None:
    """The same for a whole step with nothing to hide, in which every size is a constant."""
    size, start = PIECE * shape.step, first * shape.step
    s, p, fade = (
        room.s_at(slot)[start:],
        room.p_at(slot)[start:],
        softmax.fades[slot * softmax.size :],
    )
    for piece in range(shape.side // 2 // PIECE):
        if piece:
            s, p, fade = s[size:], p[size:], fade[PIECE * BLOCK :]
        softmax.fetch(piece, s, size)
        softmax.weigh(piece, p, fade, PIECE, shape.step)


@asc.jit
def finish(
    softmax: RunningSoftmax, out: asc.GlobalTensor, rows: int, shape: asc.ConstExpr[Attention]
) -> None:
    tile, size = softmax.tiles[0], out.dtype.sizeof()
    softmax.rows.by_row(asc.div, softmax.out, softmax.total, rows)
    tile.take()
    tile.to_vector()
    convert(tile.narrow, softmax.out, rows * shape.pitch)
    tile.to_store()
    asc.data_copy_pad(out, tile.narrow, asc.DataCopyExtParams(rows, shape.depth * size))
    tile.free()


@asc.jit
def join_parts(
    softmax: RunningSoftmax, room: Workspace, first: int, rows: int, shape: asc.ConstExpr[Attention]
) -> None:
    """The block with the first part of the keys takes in the results of the next blocks."""
    is_first, count, size = room.block % shape.parts == 0, rows * shape.pitch, softmax.size
    theirs, tile = softmax.tiles[0], softmax.tiles[1]
    mine, other = softmax.fades, softmax.fades[size:]
    statistics_at = asc.get_sub_block_idx() * (2 * size)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if rows > 0 and not is_first:
        asc.data_copy(room.o_at(0)[first * shape.pitch :], softmax.out, count)
        asc.data_copy(room.s_at(0)[statistics_at:], softmax.statistics, 2 * size)
    asc.sync_all()
    for part in range(1, shape.parts if rows > 0 and is_first else 0):
        theirs.load(room.s_at(2 * part)[statistics_at:], 2 * size)
        tile.load(room.o_at(2 * part)[first * shape.pitch :], count)
        asc.max(other, softmax.largest, theirs.wide, size)
        asc.sub(mine, softmax.largest, other, size)
        convert(softmax.largest, other, size)
        asc.sub(other, theirs.wide, other, size)
        asc.exp(softmax.fades, softmax.fades, 2 * size)
        asc.mul(softmax.total, softmax.total, mine, size)
        asc.mul_add_dst(softmax.total, theirs.wide[size:], other, size)
        theirs.to_store()
        theirs.free()
        softmax.rows.by_row(asc.mul, tile.wide, other, rows)
        softmax.add_terms(tile, mine, rows)


@asc.jit
def normalise(out: asc.GlobalTensor, room: Workspace, shape: asc.ConstExpr[Attention]) -> None:
    """A core that has no rows still keeps step."""
    softmax, step, unit = RunningSoftmax(asc.TPipe(), out.dtype, shape), shape.step, shape.row_unit
    for index in asc.static_range(2):
        softmax.tiles[index].free()
    if shape.causal:
        draw_triangle(softmax.triangle, shape)
    for number in range(room.block, shape.items, asc.get_block_num()):
        item = Item.of(number, shape)
        half = smaller((item.rows + 2 * unit - 1) // (2 * unit) * unit, item.rows)
        first = asc.get_sub_block_idx() * half
        rows = half if first == 0 else item.rows - half
        seen = item.seen if shape.stacks_heads else item.seen + first
        is_whole, sums = rows == shape.side // 2, first * shape.pitch
        last_whole = (smaller(seen, item.right) if shape.causal else item.right) - step
        softmax.begin()
        for left in range(item.left, item.right + step, step):
            slot = left // step % 2
            if left < item.right:
                asc.cross_core_wait_flag(SCORED, WITHIN_BLOCK)
                if is_whole and left <= last_whole:
                    weigh_whole(softmax, room, slot, first, shape)
                else:
                    keys = smaller(item.right - left, step)
                    weigh(softmax, room, slot, first, rows, keys, seen - left, shape)
                asc.cross_core_set_flag(WEIGHTED, WITHIN_BLOCK, asc.PipeID.PIPE_MTE3)
            if left > item.left:
                asc.cross_core_wait_flag(SUMMED, WITHIN_BLOCK)
                slot = 1 - slot
                if is_whole:
                    softmax.update(room.o_at(slot)[sums:], slot, shape.side // 2)
                elif rows > 0:
                    softmax.update(room.o_at(slot)[sums:], slot, rows)
        if shape.parts > 1:
            join_parts(softmax, room, first, rows, shape)
        if rows > 0 and item.left == 0:
            finish(softmax, out[(item.row + first) * shape.depth :], rows, shape)
    for index in asc.static_range(2):
        softmax.tiles[index].take()
