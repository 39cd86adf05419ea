"""The row-wise operators on a chip with registers: one vector function computes a whole tile.

pyasc has no register language, so the function comes with the plan. This kernel only moves tiles.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.common import round_up
from ascendsim.kernels.library.tiles import Stream, Tiles, global_tensor, scratch

LANES = 64  # of float32, in a register
STATISTICS = 2  # the most that an operator keeps for each row


class Buffers(NamedTuple):
    """`results` has y, and then the sum of the two inputs or the scales, if they are stored."""

    inputs: tuple[asc.LocalTensor, ...]
    weights: tuple[asc.LocalTensor, ...]
    results: tuple[asc.LocalTensor, ...]
    statistics: tuple[asc.LocalTensor, ...]


# It takes the buffers, the number of rows in them, and epsilon.
TileFunction: TypeAlias = Callable[[Buffers, Int, asc.RuntimeNumeric], None]


class Traffic:
    """The queues of all tensors."""

    def __init__(
        self,
        inputs: tuple[asc.GlobalAddress, ...],
        weights: tuple[asc.GlobalAddress, ...],
        results: tuple[asc.GlobalAddress, ...],
        tiles: Tiles,
    ):
        pipe, self._columns = asc.TPipe(), tiles.columns
        line, column = tiles._replace(height=1, buffers=1), round_up(tiles.height, LANES)
        self._has_scales = len(results) > len(inputs)
        shapes = tiles, Tiles(1, 1, 1, column) if self._has_scales else tiles

        def stream(address: asc.GlobalAddress, position: asc.TPosition, shape: Tiles) -> Stream:
            return Stream(pipe, position, address.dtype, shape)

        self._inputs = [(global_tensor(x), stream(x, asc.TPosition.VECIN, tiles)) for x in inputs]
        self._results = [
            (global_tensor(x), stream(x, asc.TPosition.VECOUT, shape))
            for x, shape in zip(results, shapes, strict=False)
        ]
        self._lines = [stream(x, asc.TPosition.VECIN, line) for x in weights]
        self._weights = tuple(
            each.load(global_tensor(x), 1, tiles.columns, 0)
            for x, each in zip(weights, self._lines, strict=True)
        )
        self._statistics = tuple(scratch(pipe, column) for _ in range(STATISTICS))

    def load(self, top: Int, rows: Int) -> Buffers:
        columns = self._columns
        inputs = tuple(
            x.load(gm[top * columns :], rows, columns, columns) for gm, x in self._inputs
        )
        results = tuple(each.take() for _, each in self._results)
        return Buffers(inputs, self._weights, results, self._statistics)

    def store(self, buffers: Buffers, top: Int, rows: Int) -> None:
        for (_, each), tile in zip(self._inputs, buffers.inputs, strict=True):
            each.free(tile)
        for number, (gm, each) in enumerate(self._results):
            if number and self._has_scales:
                each.store(gm[top:], buffers.results[number], 1, rows)
            else:
                each.store(gm[top * self._columns :], buffers.results[number], rows, self._columns)

    def close(self) -> None:
        for each, tile in zip(self._lines, self._weights, strict=True):
            each.free(tile)


@asc.jit
def by_function(
    traffic: Traffic,
    epsilon: float,
    tiles: asc.ConstExpr[Tiles],
    function: asc.ConstExpr[TileFunction],
) -> None:
    share = asc.number(tiles.rows, asc.int64).ceildiv(asc.get_block_num())
    first = share * asc.get_block_idx()
    end = first + share if first + share < tiles.rows else tiles.rows
    for top in range(first, end, tiles.height):
        rows = end - top if top + tiles.height > end else tiles.height
        buffers = traffic.load(top, rows)
        function(buffers, rows, epsilon)
        traffic.store(buffers, top, rows)
    traffic.close()
