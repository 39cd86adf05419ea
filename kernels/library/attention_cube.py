"""The cube core's part of attention: S = Q K' and O = P V, a step of keys at a time.

A step is two tiles, each of which fills L0B. The Vector unit sets the pace, so L0 needs no second
buffer.
"""

from ascendsim import asc
from ascendsim.asc import HardEvent
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.attention_tiling import (
    SCORED,
    SUMMED,
    WEIGHTED,
    WITHIN_BLOCK,
    Attention,
    Item,
    Workspace,
    whole,
)
from ascendsim.kernels.library.common import SIDE, long, smaller, whole_tile

_FOR_SCORES, _FOR_SUMS = range(2)  # the flags of Q and K in L1, and those of P and V
_KEEPS_L0C, _PASSES_L0C = 2, 3  # unit flags: the Fixpipe takes each fractal as it is finished


class Cube:
    """`widths` are the keys of each tile of a step. S and P have rows of whole fractals."""

    def __init__(self, dtype: asc.DataType, shape: Attention):
        self._shape, self._token = shape, shape.kv_heads * shape.depth
        side, pitch, tile = shape.side, shape.pitch, shape.step // 2
        sizes = side * pitch, tile * pitch, tile * pitch, side * shape.step, shape.step * pitch
        self._q, *self._k, self._p, self._v = (
            asc.LocalTensor(dtype, asc.TPosition.A1, sum(sizes[:i]) * dtype.sizeof(), size)
            for i, size in enumerate(sizes)
        )
        self._a = asc.LocalTensor(dtype, asc.TPosition.A2, 0, side * max(tile, pitch))
        self._b = asc.LocalTensor(dtype, asc.TPosition.B2, 0, tile * pitch)
        self._c = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, side * max(tile, pitch))

    def open(self) -> None:
        asc.set_flag(HardEvent.MTE1_MTE2, _FOR_SCORES)
        asc.set_flag(HardEvent.MTE1_MTE2, _FOR_SUMS)
        asc.set_flag(HardEvent.M_MTE1, 0)

    def close(self) -> None:
        asc.wait_flag(HardEvent.MTE1_MTE2, _FOR_SCORES)
        asc.wait_flag(HardEvent.MTE1_MTE2, _FOR_SUMS)
        asc.wait_flag(HardEvent.M_MTE1, 0)

    def fetch_queries(self, q: asc.GlobalTensor, rows: Int) -> None:
        asc.wait_flag(HardEvent.MTE1_MTE2, _FOR_SCORES)
        asc.data_copy(self._q, q, _to_nz(rows, self._shape.depth, self._shape.depth))
        asc.set_flag(HardEvent.MTE1_MTE2, _FOR_SCORES)

    def score(self, s: asc.GlobalTensor, k: asc.GlobalTensor, rows: Int, *widths: Int) -> None:
        shape, m, tile = self._shape, whole(rows), self._shape.step // 2
        asc.wait_flag(HardEvent.MTE1_MTE2, _FOR_SCORES)
        for i, width in enumerate(widths):
            source = k[tile * self._token :] if i else k
            asc.data_copy(self._k[i], source, _to_nz(width, shape.depth, self._token))
        _hand_over(HardEvent.MTE2_MTE1, _FOR_SCORES)
        for i, width in enumerate(widths):
            n = whole(width)
            asc.wait_flag(HardEvent.M_MTE1, 0)
            if i == 0:
                asc.load_data(self._a, self._q, whole_tile(m, shape.pitch))
            # The fractals of K in NZ are those of K' in ZN.
            fractals = asc.LoadData2DParams(0, n // SIDE * (shape.pitch // SIDE), src_stride=1)
            asc.load_data(self._b, self._k[i], fractals)
            self._multiply(m, n, shape.depth, is_first=True, is_last=True)
            self._store(s[tile:] if i else s, rows, width, whole(sum(widths)))
        asc.set_flag(HardEvent.MTE1_MTE2, _FOR_SCORES)
        asc.cross_core_set_flag(SCORED, WITHIN_BLOCK, asc.PipeID.PIPE_FIX)

    def sum_values(
        self, o: asc.GlobalTensor, p: asc.GlobalTensor, v: asc.GlobalTensor, rows: Int, *widths: Int
    ) -> None:
        shape, m, keys, tile = self._shape, whole(rows), sum(widths), self._shape.step // 2
        asc.wait_flag(HardEvent.MTE1_MTE2, _FOR_SUMS)
        asc.data_copy(self._v, v, _to_nz(keys, shape.depth, self._token))
        asc.cross_core_wait_flag(WEIGHTED, WITHIN_BLOCK)
        asc.data_copy(self._p, p, _to_nz(rows, keys, whole(keys)))
        _hand_over(HardEvent.MTE2_MTE1, _FOR_SUMS)
        for i, width in enumerate(widths):
            asc.wait_flag(HardEvent.M_MTE1, 0)
            weights = self._p[tile * m :] if i else self._p
            asc.load_data(self._a, weights, whole_tile(m, whole(width)))
            window = whole_tile(whole(keys), shape.pitch)
            window.m_start_pt, window.m_extension = i * tile, whole(width)
            asc.load_data(self._b, self._v, window)
            self._multiply(m, shape.pitch, width, i == 0, i == len(widths) - 1)
        asc.set_flag(HardEvent.MTE1_MTE2, _FOR_SUMS)
        self._store(o, rows, shape.pitch, shape.pitch)
        asc.cross_core_set_flag(SUMMED, WITHIN_BLOCK, asc.PipeID.PIPE_FIX)

    def _multiply(self, m: Int, n: Int, k: Int, is_first: bool, is_last: bool) -> None:
        """Padding in m and n reaches no result, but that in k would be summed."""
        flag = _PASSES_L0C if is_last else _KEEPS_L0C
        size = asc.MmadParams(
            m, n, k, unit_flag=flag, cmatrix_source=False, cmatrix_init_val=is_first
        )
        _hand_over(HardEvent.MTE1_M, 0)
        asc.mmad(self._c, self._a, self._b, size)
        asc.set_flag(HardEvent.M_MTE1, 0)

    def _store(self, corner: asc.GlobalTensor, rows: Int, columns: Int, pitch: Int) -> None:
        params = asc.FixpipeParamsV220(columns, rows, whole(rows), pitch, unit_flag=_PASSES_L0C)
        asc.fixpipe(corner, self._c, params)


def _to_nz(rows: Int, columns: Int, pitch: Int) -> asc.Nd2NzParams:
    return asc.Nd2NzParams(1, rows, columns, 0, pitch, whole(rows), 1, 0)


def _hand_over(event: HardEvent, number: int) -> None:
    asc.set_flag(event, number)
    asc.wait_flag(event, number)


@asc.jit
def multiply(
    q: asc.GlobalTensor,
    k: asc.GlobalTensor,
    v: asc.GlobalTensor,
    room: Workspace,
    shape: asc.ConstExpr[Attention],
) -> None:
    """A whole step has its own code, in which every size is a constant."""
    cube, side, step = Cube(q.dtype, shape), shape.side, shape.step
    tile, token = step // 2, shape.kv_heads * shape.depth
    cube.open()
    for number in range(room.block, shape.items, asc.get_block_num()):
        item = Item.of(number, shape)
        rows, start = item.rows, item.kv_start + long(item.left) * token
        last_whole = item.right - step if rows == side else item.left - 2 * step
        cube.fetch_queries(q[item.row * shape.depth :], rows)
        for left in range(item.left, item.right + step, step):
            slot = left // step % 2
            if left <= last_whole:
                cube.score(room.s_at(slot), k[start:], side, tile, tile)
            elif left + tile < item.right:
                rest = smaller(item.right - left - tile, tile)
                cube.score(room.s_at(slot), k[start:], rows, tile, rest)
            elif left < item.right:
                cube.score(room.s_at(slot), k[start:], rows, item.right - left)
            if left > item.left:
                slot, before = 1 - slot, left - step
                o, p, values = room.o_at(slot), room.p_at(slot), v[start - step * token :]
                if before <= last_whole:
                    cube.sum_values(o, p, values, side, tile, tile)
                elif before + tile < item.right:
                    rest = smaller(item.right - before - tile, tile)
                    cube.sum_values(o, p, values, rows, tile, rest)
                else:
                    cube.sum_values(o, p, values, rows, item.right - before)
            start += step * token
    cube.close()
