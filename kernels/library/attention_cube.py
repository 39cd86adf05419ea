"""The cube core's part of attention: S = Q K' and O = P V, a step of keys at a time."""

from typing import NamedTuple

from ascendsim import asc
from ascendsim.asc import HardEvent
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.attention_tiling import (
    SCORED,
    SUMMED,
    TILES_PER_STEP,
    WEIGHTED,
    WITHIN_BLOCK,
    Attention,
    Item,
    Workspace,
    whole,
)
from ascendsim.kernels.library.common import SIDE, long, smaller, whole_tile

_KEEPS_L0C, _PASSES_L0C = 2, 3  # unit flags: the Fixpipe takes each fractal as it is finished
_PIPELINED_RESULTS = 10 * SIDE * SIDE  # a smaller Mmad ends before its result can be added to


class Buffer(NamedTuple):
    """A place in L1, with the id of its flags."""

    tensor: asc.LocalTensor
    event: int

    def take(self) -> None:
        asc.wait_flag(HardEvent.MTE1_MTE2, self.event)

    def hand_over(self) -> None:
        asc.set_flag(HardEvent.MTE2_MTE1, self.event)
        asc.wait_flag(HardEvent.MTE2_MTE1, self.event)

    def fill(self, corner: asc.GlobalTensor, rows: Int, columns: Int, pitch: Int) -> None:
        self.take()
        asc.data_copy(self.tensor, corner, to_nz(rows, columns, pitch))
        self.hand_over()

    def free(self) -> None:
        asc.set_flag(HardEvent.MTE1_MTE2, self.event)


def to_nz(rows: Int, columns: Int, pitch: Int) -> asc.Nd2NzParams:
    return asc.Nd2NzParams(1, rows, columns, 0, pitch, whole(rows), 1, 0)


class Cube:
    """Q, K, P and V have a place each in L1. The tiles of a step take the halves of L0 by turns."""

    def __init__(self, dtype: asc.DataType, shape: Attention):
        side, step, pitch = shape.side, shape.step, shape.pitch
        sizes = side * pitch, step * pitch, side * step, step * pitch
        starts = (sum(sizes[:i]) * dtype.sizeof() for i in range(len(sizes)))
        self.in_l1 = self.q, self.k, self.p, self.v = [
            Buffer(asc.LocalTensor(dtype, asc.TPosition.A1, start, size), event)
            for event, (start, size) in enumerate(zip(starts, sizes, strict=True))
        ]
        self.k_tiles = [self.k.tensor[i * side * pitch :] for i in range(TILES_PER_STEP)]
        size = side * max(side, pitch)
        places = (
            (dtype, asc.TPosition.A2),
            (dtype, asc.TPosition.B2),
            (asc.float32, asc.TPosition.CO1),
        )
        self.a, self.b, self.c = (
            [asc.LocalTensor(kind, at, half * size * kind.sizeof(), size) for half in range(2)]
            for kind, at in places
        )

    def open(self) -> None:
        for buffer in self.in_l1:
            buffer.free()
        for half in range(2):
            asc.set_flag(HardEvent.M_MTE1, half)

    def close(self) -> None:
        for buffer in self.in_l1:
            buffer.take()
        for half in range(2):
            asc.wait_flag(HardEvent.M_MTE1, half)

    def multiply(self, c: asc.LocalTensor, half: int, size: asc.MmadParams) -> None:
        """What was just loaded into this half. Padding in m and n is never stored, but that in k
        would be summed."""
        asc.set_flag(HardEvent.MTE1_M, half)
        asc.wait_flag(HardEvent.MTE1_M, half)
        asc.mmad(c, self.a[half], self.b[half], size)
        asc.set_flag(HardEvent.M_MTE1, half)


def mmad_size(m: Int, n: Int, k: Int, unit_flag: Int, is_first: bool) -> asc.MmadParams:
    return asc.MmadParams(
        m, n, k, unit_flag=unit_flag, cmatrix_source=False, cmatrix_init_val=is_first
    )


def tile_widths(keys: Int, side: int) -> list[Int]:
    return [smaller(keys - tile * side, side) for tile in range(TILES_PER_STEP)]


def to_nd(rows: Int, columns: Int, pitch: Int) -> asc.FixpipeParamsV220:
    return asc.FixpipeParamsV220(columns, rows, whole(rows), pitch, unit_flag=_PASSES_L0C)


@asc.jit
def score(
    cube: Cube,
    s: asc.GlobalTensor,
    k: asc.GlobalTensor,
    rows: int,
    keys: int,
    shape: asc.ConstExpr[Attention],
) -> None:
    """S has rows of whole fractals."""
    m, side, token = whole(rows), shape.side, shape.kv_heads * shape.depth
    widths = tile_widths(keys, side)
    cube.k.take()
    for tile in asc.static_range(TILES_PER_STEP):
        if widths[tile] > 0:
            params = to_nz(widths[tile], shape.depth, token)
            asc.data_copy(cube.k_tiles[tile], k[tile * side * token :], params)
    cube.k.hand_over()
    for tile in asc.static_range(TILES_PER_STEP):
        if widths[tile] > 0:
            n, half = whole(widths[tile]), tile % 2
            asc.wait_flag(HardEvent.M_MTE1, half)
            if tile == half:  # Q stays there for the later tiles
                asc.load_data(cube.a[half], cube.q.tensor, whole_tile(m, shape.pitch))
            # The fractals of K in NZ are those of K' in ZN.
            fractals = asc.LoadData2DParams(0, n // SIDE * (shape.pitch // SIDE), src_stride=1)
            asc.load_data(cube.b[half], cube.k_tiles[tile], fractals)
            cube.multiply(cube.c[half], half, mmad_size(m, n, shape.depth, _PASSES_L0C, True))
            asc.fixpipe(s[tile * side :], cube.c[half], to_nd(rows, widths[tile], whole(keys)))
    cube.k.free()
    asc.cross_core_set_flag(SCORED, WITHIN_BLOCK, asc.PipeID.PIPE_FIX)


@asc.jit
def sum_values(
    cube: Cube,
    o: asc.GlobalTensor,
    p: asc.GlobalTensor,
    v: asc.GlobalTensor,
    rows: int,
    keys: int,
    shape: asc.ConstExpr[Attention],
) -> None:
    m, side, pitch = whole(rows), shape.side, shape.pitch
    cube.v.fill(v, keys, shape.depth, shape.kv_heads * shape.depth)
    asc.cross_core_wait_flag(WEIGHTED, WITHIN_BLOCK)
    cube.p.fill(p, rows, keys, whole(keys))
    for tile in asc.static_range(TILES_PER_STEP):
        left, half = tile * side, tile % 2
        if left < keys:
            k = smaller(keys - left, side)
            asc.wait_flag(HardEvent.M_MTE1, half)
            asc.load_data(cube.a[half], cube.p.tensor[left * m :], whole_tile(m, whole(k)))
            part = whole_tile(whole(keys), pitch)
            part.m_start_pt, part.m_extension = left, whole(k)
            asc.load_data(cube.b[half], cube.v.tensor, part)
            flag = _KEEPS_L0C if left + side < keys else _PASSES_L0C
            cube.multiply(cube.c[0], half, mmad_size(m, pitch, k, flag, tile == 0))
            if m * pitch < _PIPELINED_RESULTS:
                asc.pipe_barrier(asc.PipeID.PIPE_M)
    cube.v.free()
    cube.p.free()
    asc.fixpipe(o, cube.c[0], to_nd(rows, pitch, pitch))
    asc.cross_core_set_flag(SUMMED, WITHIN_BLOCK, asc.PipeID.PIPE_FIX)


@asc.jit
def multiply(
    q: asc.GlobalTensor,
    k: asc.GlobalTensor,
    v: asc.GlobalTensor,
    room: Workspace,
    shape: asc.ConstExpr[Attention],
) -> None:
    cube, step, token = Cube(q.dtype, shape), shape.step, shape.kv_heads * shape.depth
    cube.open()
    for number in range(room.block, shape.items, asc.get_block_num()):
        item = Item.of(number, shape)
        cube.q.fill(q[item.row * shape.depth :], item.rows, shape.depth, shape.depth)
        for left in range(item.left, item.right + step, step):
            start, slot = item.kv_start + long(left) * token, left // step % 2
            if left < item.right:
                keys = smaller(item.right - left, step)
                score(cube, room.s_at(slot), k[start:], item.rows, keys, shape)
            if left > item.left:
                keys, before = smaller(item.right + step - left, step), 1 - slot
                values = v[start - step * token :]
                sum_values(
                    cube, room.o_at(before), room.p_at(before), values, item.rows, keys, shape
                )
        cube.q.free()
    cube.close()
