"""softmax(Q K' / sqrt(d)) V without ever holding the scores: Cube and Vector at work together.

A block takes a tile of queries through the keys, a tile at a time. Its cube core makes both
products, and each of its two vector cores keeps a running softmax of half the rows. They pass tiles
through GM, which stays in L2, and each runs one step ahead so that the other has work:

    cube     S0  S1      O0  S2  O1  S3  O2         S = Q K'    O = P V
    vector       P0  P1      U0  P2  U1  P3  U2     P = exp(S - m)    U: out = out * fade + O

m is the largest score of a row so far. When it grows, what has been summed fades by exp(old - new).
"""

from typing import NamedTuple

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.library.common import SIDE, ceil_div, round_up, whole_tile
from ascendsim.kernels.library.rowwise import BLOCK, LANES, Together, statistics
from ascendsim.kernels.library.tiles import Stream, Tiles, convert, global_tensor, scratch

WIDEST_HEAD = 256
SCORED, WEIGHTED, SUMMED = 0, 1, 2  # the cross-core flags that say S, P and O are in GM
_WITHIN_BLOCK = 2  # the mode of a flag between a cube core and its vector cores
_HIDDEN = -1e30  # the score of a key that a query must not see


class Attention(NamedTuple):
    """Q is [heads, queries, depth], and K and V are [heads / group, keys, depth].

    If `causal`, the last query sees all keys, and each one before it one fewer.
    """

    heads: int
    queries: int
    keys: int
    depth: int
    group: int = 1
    causal: bool = False

    @property
    def side(self) -> int:
        """Of a tile of scores: the largest whose operands fill half of L0A, L0B and L0C."""
        return 128 if self.depth <= 128 else 64

    @property
    def pitch(self) -> int:
        return round_up(self.depth, SIDE)

    @property
    def items(self) -> int:
        return self.heads * ceil_div(self.queries, self.side)

    def workspaces(self, blocks: int) -> tuple[tuple[int, ...], ...]:
        """The shapes for S (float32), P (as Q) and O (float32): two tiles for each block."""
        return tuple((blocks, 2, self.side, width) for width in (self.side, self.side, self.pitch))


@asc.jit
def locate(item: int, shape: asc.ConstExpr[Attention]) -> tuple[Int, Int, Int, Int]:
    """The head, first query, queries and visible keys of an item. The longest items come first."""
    head = asc.number(item % shape.heads, asc.int64)
    top = (shape.items - 1 - item) // shape.heads * shape.side
    rows = shape.queries - top if top + shape.side > shape.queries else shape.side
    return (
        head,
        top,
        rows,
        top + rows + (shape.keys - shape.queries) if shape.causal else shape.keys,
    )


class Matrix(NamedTuple):
    corner: asc.GlobalTensor
    rows: Int
    columns: Int
    pitch: int

    def as_nz(self) -> asc.Nd2NzParams:
        return asc.Nd2NzParams(1, self.rows, self.columns, 0, self.pitch, whole(self.rows), 1, 0)


def whole(size: Int) -> Int:
    return (size + (SIDE - 1)) // SIDE * SIDE


class CubeMatmul:
    """One of the two products, with a half of each of the Cube's buffers and its own flags."""

    def __init__(self, half: int, dtype: asc.DataType, shape: Attention):
        self._half, size = half, shape.side * max(shape.side, shape.pitch)
        start = half * size * dtype.sizeof()
        self._a1 = asc.LocalTensor(dtype, asc.TPosition.A1, 2 * start, 2 * size)
        self._b1 = self._a1[size:]
        self._a2 = asc.LocalTensor(dtype, asc.TPosition.A2, start, size)
        self._b2 = asc.LocalTensor(dtype, asc.TPosition.B2, start, size)
        self._c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 2 * start, size)
        self._free = asc.HardEvent.MTE1_MTE2, asc.HardEvent.M_MTE1, asc.HardEvent.FIX_M
        for event in self._free:
            asc.set_flag(event, half)

    def close(self) -> None:
        for event in self._free:
            asc.wait_flag(event, self._half)

    def run(self, c: Matrix, a: Matrix, b: Matrix, transposed: bool) -> None:
        """c = a b, or a b' if `transposed`."""
        half, event = self._half, asc.HardEvent
        m, n, k = whole(a.rows), whole(c.columns), whole(a.columns)
        asc.wait_flag(event.MTE1_MTE2, half)
        asc.data_copy(self._a1, a.corner, a.as_nz())
        asc.data_copy(self._b1, b.corner, b.as_nz())
        self._hand_over(event.MTE2_MTE1)

        asc.wait_flag(event.M_MTE1, half)
        asc.load_data(self._a2, self._a1, whole_tile(m, k))
        if transposed:  # the fractals of b in NZ are those of b' in ZN
            fractals = asc.LoadData2DParams(0, n // SIDE * (k // SIDE), src_stride=1)
            asc.load_data(self._b2, self._b1, fractals)
        else:
            asc.load_data(self._b2, self._b1, whole_tile(k, n))
        asc.set_flag(event.MTE1_MTE2, half)
        self._hand_over(event.MTE1_M)

        # Padding in m and n is never stored, but that in k would be summed.
        asc.wait_flag(event.FIX_M, half)
        size = asc.MmadParams(
            m, n, a.columns, unit_flag=0, cmatrix_source=False, cmatrix_init_val=True
        )
        asc.mmad(self._c, self._a2, self._b2, size)
        asc.set_flag(event.M_MTE1, half)
        self._hand_over(event.M_FIX)
        asc.fixpipe(c.corner, self._c, asc.FixpipeParamsV220(c.columns, c.rows, m, c.pitch))
        asc.set_flag(event.FIX_M, half)

    def _hand_over(self, event: asc.HardEvent) -> None:
        asc.set_flag(event, self._half)
        asc.wait_flag(event, self._half)


@asc.jit
def multiply(
    q: asc.GlobalTensor,
    k: asc.GlobalTensor,
    v: asc.GlobalTensor,
    s: asc.GlobalTensor,
    p: asc.GlobalTensor,
    o: asc.GlobalTensor,
    block: int,
    shape: asc.ConstExpr[Attention],
) -> None:
    """The cube core's part."""
    side, depth, pitch = shape.side, shape.depth, shape.pitch
    scoring, summing = CubeMatmul(0, q.dtype, shape), CubeMatmul(1, q.dtype, shape)
    for item in range(block, shape.items, asc.get_block_num()):
        head, top, rows, keys = locate(item, shape)
        queries = Matrix(q[(head * shape.queries + top) * depth :], rows, depth, depth)
        first = head // shape.group * shape.keys
        for left in range(0, keys + side, side):
            if left < keys:
                width, slot = side if left + side < keys else keys - left, left // side % 2
                scores = Matrix(s[slot * side * side :], rows, width, side)
                tile = Matrix(k[(first + left) * depth :], width, depth, depth)
                scoring.run(scores, queries, tile, transposed=True)
                asc.cross_core_set_flag(SCORED, _WITHIN_BLOCK, asc.PipeID.PIPE_FIX)
            if left > 0:
                before = left - side
                width, slot = side if left < keys else keys - before, before // side % 2
                weights = Matrix(p[slot * side * side :], rows, width, side)
                tile = Matrix(v[(first + before) * depth :], width, depth, depth)
                asc.cross_core_wait_flag(WEIGHTED, _WITHIN_BLOCK)
                summing.run(
                    Matrix(o[slot * side * pitch :], rows, depth, pitch), weights, tile, False
                )
                asc.cross_core_set_flag(SUMMED, _WITHIN_BLOCK, asc.PipeID.PIPE_FIX)
    scoring.close()
    summing.close()


class RunningSoftmax:
    """The state of a vector core's rows: largest score, sum of weights, and weighted sum of V."""

    def __init__(self, pipe: asc.TPipe, dtype: asc.DataType, shape: Attention):
        self._shape, height = shape, shape.side // 2
        square = Tiles(height, shape.side, height, shape.side, buffers=1)
        wide = square._replace(columns=shape.depth, width=shape.pitch)
        self._scores = Stream(pipe, asc.TPosition.VECIN, asc.float32, square)
        self._weights = Stream(pipe, asc.TPosition.VECOUT, dtype, square)
        self._terms = Stream(pipe, asc.TPosition.VECIN, asc.float32, wide)
        self._result = Stream(pipe, asc.TPosition.VECOUT, dtype, wide)
        self._square, self._wide = Together(square), Together(wide)
        self._out, self._work = scratch(pipe, wide.size), scratch(pipe, height * LANES)
        self._largest, self._total, self._new = (statistics(pipe, height) for _ in range(3))
        self._fades, self._slot_size = statistics(pipe, 2 * height), height * BLOCK

    def begin(self, rows: Int) -> None:
        asc.duplicate(self._largest, _HIDDEN, rows * BLOCK)
        asc.duplicate(self._total, 0.0, rows * BLOCK)
        asc.duplicate(self._out, 0.0, rows * self._shape.pitch)

    def weigh(
        self, p: asc.GlobalTensor, s: asc.GlobalTensor, slot: Int, rows: Int, seen: Int
    ) -> None:
        """P from S. The first row sees `seen` of the tile's keys."""
        side, count = self._shape.side, rows * BLOCK
        largest, total, new = self._largest, self._total, self._new
        scores, fade = self._scores.load(s, rows, side, side), self._fades[slot * self._slot_size :]
        asc.muls(scores, scores, self._shape.depth**-0.5, rows * side)
        hide(scores, rows, seen, self._shape)

        self._square.reduce(new, scores, self._work, False, rows)
        asc.max(new, new, largest, count)
        asc.sub(fade, largest, new, count)
        asc.exp(fade, fade, count)
        convert(largest, new, count)

        self._square.by_row(asc.sub, scores, largest, rows)
        asc.exp(scores, scores, rows * side)
        weights = self._weights.take()
        convert(weights, scores, rows * side)
        self._weights.store(p, weights, rows, side)

        self._square.reduce(new, scores, self._work, True, rows)
        self._scores.free(scores)
        asc.fused_mul_add(total, fade, new, count)

    def update(self, o: asc.GlobalTensor, slot: Int, rows: Int) -> None:
        shape = self._shape
        terms = self._terms.load(o, rows, shape.depth, shape.pitch)
        self._wide.by_row(asc.mul, self._out, self._fades[slot * self._slot_size :], rows)
        asc.add(self._out, self._out, terms, rows * shape.pitch)
        self._terms.free(terms)

    def finish(self, out: asc.GlobalTensor, rows: Int) -> None:
        self._wide.by_row(asc.div, self._out, self._total, rows)
        result = self._result.take()
        convert(result, self._out, rows * self._shape.pitch)
        self._result.store(out, result, rows, self._shape.depth)


@asc.jit
def hide(scores: asc.LocalTensor, rows: int, seen: int, shape: asc.ConstExpr[Attention]) -> None:
    """Overwrite the scores past the last key and, if causal, those above the diagonal."""
    for row in range(rows if seen < shape.side else 0):
        for left in asc.static_range(0, shape.side, LANES):
            kept = seen - left + (row if shape.causal else 0)
            if kept < LANES:
                lanes = asc.number(-1, asc.int64) << (kept if kept > 0 else 0)
                asc.duplicate(scores[row * shape.side + left :], _HIDDEN, [lanes, 0], 1, 1, BLOCK)


@asc.jit
def normalise(
    out: asc.GlobalTensor,
    s: asc.GlobalTensor,
    p: asc.GlobalTensor,
    o: asc.GlobalTensor,
    block: int,
    shape: asc.ConstExpr[Attention],
) -> None:
    """A vector core's part. One that has no rows still keeps step."""
    side, softmax = shape.side, RunningSoftmax(asc.TPipe(), out.dtype, shape)
    for item in range(block, shape.items, asc.get_block_num()):
        head, top, both, keys = locate(item, shape)
        skipped = asc.get_sub_block_idx() * (both // 2)
        rows = both // 2 if asc.get_sub_block_idx() == 0 else both - skipped
        seen = keys - both + skipped + 1 if shape.causal else keys
        softmax.begin(rows)
        for left in range(0, keys + side, side):
            slot = left // side % 2
            if left < keys:
                asc.cross_core_wait_flag(SCORED, _WITHIN_BLOCK)
                if rows > 0:
                    start = (slot * side + skipped) * side
                    softmax.weigh(p[start:], s[start:], slot, rows, seen - left)
                asc.cross_core_set_flag(WEIGHTED, _WITHIN_BLOCK, asc.PipeID.PIPE_MTE3)
            if left > 0:
                asc.cross_core_wait_flag(SUMMED, _WITHIN_BLOCK)
                if rows > 0:
                    softmax.update(o[((1 - slot) * side + skipped) * shape.pitch :], 1 - slot, rows)
        if rows > 0:
            softmax.finish(out[(head * shape.queries + top + skipped) * shape.depth :], rows)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def flash_attention(
    q: asc.GlobalAddress,
    k: asc.GlobalAddress,
    v: asc.GlobalAddress,
    out: asc.GlobalAddress,
    s: asc.GlobalAddress,
    p: asc.GlobalAddress,
    o: asc.GlobalAddress,
    shape: asc.ConstExpr[Attention],
) -> None:
    """Q, K, V and the result are float16 or bfloat16. S, P and O are `shape.workspaces`."""
    block = asc.get_block_idx() // asc.get_sub_block_num()
    first_row = block * 2 * shape.side
    s_gm, p_gm = (
        global_tensor(s + first_row * shape.side),
        global_tensor(p + first_row * shape.side),
    )
    o_gm = global_tensor(o + first_row * shape.pitch)
    if asc.ascend_is_aic():
        q_gm, k_gm, v_gm = global_tensor(q), global_tensor(k), global_tensor(v)
        multiply(q_gm, k_gm, v_gm, s_gm, p_gm, o_gm, block, shape)
    else:
        normalise(global_tensor(out), s_gm, p_gm, o_gm, block, shape)
