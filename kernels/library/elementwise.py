"""The element-wise operators, with broadcasting: one pipeline, and a formula for each.

The result is a stack of matrices, which the blocks take tile by tile in turn. An operand that is
broadcast is first made a full tile in the UB: a row by copies, and a column or a scalar by
`duplicate`. As in the vendor's library, only a scalar's tile is made once for the whole result.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.common import ceil_div
from ascendsim.kernels.library.functions import FUNCTIONS
from ascendsim.kernels.library.tiles import (
    BLOCK_BYTES,
    Route,
    Stream,
    Tiles,
    convert,
    follow,
    global_tensor,
    scratch,
)

# It takes the result, one source or two, and the count.
Formula: TypeAlias = Callable[..., None]
Kernel: TypeAlias = Any  # what `asc.jit` returns has no public name


class View(NamedTuple):
    """The elements from one index of the result to the next, by axis. A step of 0 broadcasts.

    The last two are for the rows and the columns, and the very last is 0 or 1.
    """

    steps: tuple[int, ...]
    start: int = 0

    @property
    def is_constant(self) -> bool:
        return not any(self.steps)


class Layout(NamedTuple):
    """`planes` are the axes in front of the rows. Arithmetic is in the type `wide`. A function of
    one tensor has no `y`."""

    tiles: Tiles
    wide: asc.DataType
    x: View
    y: View | None
    planes: tuple[int, ...] = ()

    @property
    def per_plane(self) -> int:
        return ceil_div(self.tiles.rows, self.tiles.height) * self.tiles.strips

    @property
    def total(self) -> int:
        return math.prod(self.planes) * self.per_plane


class Operand:
    def __init__(self, pipe: asc.TPipe, address: asc.GlobalAddress, view: View, layout: Layout):
        self._gm, self._view, self._layout = global_tensor(address), view, layout
        self.is_constant = view.is_constant
        tiles = layout.tiles._replace(buffers=1) if self.is_constant else layout.tiles
        position = asc.TPosition.VECIN if view.steps[-1] else asc.TPosition.VECCALC
        self._stream = Stream(pipe, position, address.dtype, tiles)
        self._widens = address.dtype != layout.wide
        if self._widens:
            self._tile = scratch(pipe, tiles.size, layout.wide)
        if self.is_constant:
            self._load(self._gm[view.start :], tiles.height, min(tiles.columns, tiles.width))

    def tile(self, plane: Int, top: Int, left: Int, rows: Int, columns: Int) -> asc.LocalTensor:
        """In the wide type. It is valid until `release`."""
        if not self.is_constant:
            *outer, row_step, column_step = self._view.steps
            offset = top * row_step + left * column_step + self._view.start
            for size, step in zip(self._layout.planes[::-1], outer[::-1], strict=True):
                offset, plane = offset + plane % size * step, plane // size
            self._load(self._gm[offset:], rows, columns)
        return self._tile

    def release(self) -> None:
        if not (self._widens or self.is_constant):
            self._stream.free(self._tile)

    def close(self) -> None:
        if self.is_constant and not self._widens:
            self._stream.free(self._tile)

    def _load(self, corner: asc.GlobalTensor, rows: Int, columns: Int) -> None:
        tiles, (row_step, column_step) = self._layout.tiles, self._view.steps[-2:]
        if column_step:
            tile = self._stream.load(corner, rows, columns, row_step)
            filled = tiles.size if row_step else tiles.width
            while filled < tiles.size:
                asc.data_copy(tile[filled:], tile, min(filled, tiles.size - filled))
                filled *= 2
        else:
            tile = self._stream.take()
            fill_rows(tile, corner, rows, tiles.width, row_step)
        if self._widens:
            convert(self._tile, tile, tiles.span(rows, columns))
            self._stream.free(tile)
        else:
            self._tile = tile


class Operands:
    """The one or two inputs of a formula, and the place for a result that has yet to be rounded."""

    def __init__(
        self,
        pipe: asc.TPipe,
        addresses: tuple[asc.GlobalAddress, asc.GlobalAddress],
        result: asc.DataType,
        layout: Layout,
    ):
        views = zip(addresses, (layout.x, layout.y), strict=True)
        self._each = [Operand(pipe, x, view, layout) for x, view in views if view is not None]
        self._rounds, self._spare = result != layout.wide, None
        if self._rounds and layout.y is None:
            self._spare = scratch(pipe, layout.tiles.size, layout.wide)

    def tiles(self, *place: Int) -> tuple[asc.LocalTensor, ...]:
        return tuple(operand.tile(*place) for operand in self._each)

    def compute(
        self, formula: Formula, z: asc.LocalTensor, tiles: tuple[asc.LocalTensor, ...], count: Int
    ) -> None:
        """It releases the tiles."""
        if self._rounds:
            spare = tiles[self._each[0].is_constant] if self._spare is None else self._spare
            formula(spare, *tiles, count)
            convert(z, spare, count)
        else:
            formula(z, *tiles, count)
        for operand in self._each:
            operand.release()

    def close(self) -> None:
        for operand in self._each:
            operand.close()


@asc.jit
def fill_rows(
    tile: asc.LocalTensor, values: asc.GlobalTensor, rows: int, width: int, step: int
) -> None:
    for row in range(rows):
        asc.duplicate(tile[row * width :], values.get_value(row * step), width)


@asc.jit
def combine(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    layout: asc.ConstExpr[Layout],
    formula: asc.ConstExpr[Formula],
) -> None:
    """z = formula(x, y), of which at most one is constant; or z = formula(x)."""
    pipe, tiles, z_gm = asc.TPipe(), layout.tiles, global_tensor(z)
    operands = Operands(pipe, (x, y), z.dtype, layout)
    result = Stream(pipe, asc.TPosition.VECOUT, z.dtype, tiles)

    for item in range(asc.get_block_idx().cast(asc.int64), layout.total, asc.get_block_num()):
        plane, place = item // layout.per_plane, item % layout.per_plane
        top, left = place // tiles.strips * tiles.height, place % tiles.strips * tiles.width
        rows, columns = tiles.rows - top, tiles.columns - left
        rows = rows if rows < tiles.height else tiles.height
        columns = columns if columns < tiles.width else tiles.width
        count = tiles.span(rows, columns)

        sources = operands.tiles(plane, top, left, rows, columns)
        z_ub = result.take()
        operands.compute(formula, z_ub, sources, count)
        corner = z_gm[(plane * tiles.rows + top) * tiles.columns + left :]
        result.store(corner, z_ub, rows, columns)
    operands.close()


def _binary(name: str, formula: Formula) -> Kernel:
    def kernel(
        x: asc.GlobalAddress,
        y: asc.GlobalAddress,
        z: asc.GlobalAddress,
        layout: asc.ConstExpr[Layout],
        formula: asc.ConstExpr[Formula] = formula,
    ) -> None:
        combine(x, y, z, layout, formula)

    kernel.__name__ = name
    return asc.jit(kernel)


def _unary(name: str, formula: Formula) -> Kernel:
    def kernel(
        x: asc.GlobalAddress,
        z: asc.GlobalAddress,
        layout: asc.ConstExpr[Layout],
        formula: asc.ConstExpr[Formula] = formula,
    ) -> None:
        combine(x, x, z, layout, formula)

    kernel.__name__ = name
    return asc.jit(kernel)


def _copy(z: asc.LocalTensor, x: asc.LocalTensor, count: Int) -> None:
    block = BLOCK_BYTES // x.dtype.sizeof()
    asc.data_copy(z, x, (count + (block - 1)) // block * block)


add, sub = _binary("add", asc.add), _binary("sub", asc.sub)
mul, div = _binary("mul", asc.mul), _binary("div", asc.div)
maximum, minimum = _binary("maximum", asc.max), _binary("minimum", asc.min)
broadcast_to = _unary("broadcast_to", _copy)


@cache
def function(name: str) -> Kernel:
    return _unary(name, FUNCTIONS[name])


def gated(z: asc.LocalTensor, gate: asc.LocalTensor, up: asc.LocalTensor, count: Int) -> None:
    """z = gate * up / (1 + exp(-gate)). It works in its sources."""
    asc.mul(up, gate, up, count)
    asc.muls(gate, gate, -1.0, count)
    asc.exp(gate, gate, count)
    asc.adds(gate, gate, 1.0, count)
    asc.div(z, up, gate, count)


@asc.jit
def swiglu(x: asc.GlobalAddress, z: asc.GlobalAddress, layout: asc.ConstExpr[Layout]) -> None:
    """The two views are the halves of each row of x: the gate, and what it lets through."""
    combine(x, x, z, layout, gated)


def spare_type(route: Route) -> asc.DataType:
    return max((dtype for dtype, _ in route[:-1]), key=asc.DataType.sizeof, default=asc.int8)


@asc.jit
def cast(
    x: asc.GlobalAddress,
    z: asc.GlobalAddress,
    tiles: asc.ConstExpr[Tiles],
    route: asc.ConstExpr[Route],
) -> None:
    """The tensors are one row. An empty route copies."""
    pipe, x_gm, z_gm = asc.TPipe(), global_tensor(x), global_tensor(z)
    source = Stream(pipe, asc.TPosition.VECIN, x.dtype, tiles)
    result = Stream(pipe, asc.TPosition.VECOUT, z.dtype, tiles)
    spares: tuple[asc.LocalTensor, ...] = ()
    for _ in asc.static_range(2 if len(route) > 1 else 0):
        spares += (scratch(pipe, tiles.size, spare_type(route)),)

    for strip in range(asc.get_block_idx().cast(asc.int64), tiles.strips, asc.get_block_num()):
        left = strip * tiles.width
        count = tiles.columns - left if strip == tiles.strips - 1 else tiles.width
        x_ub, z_ub = source.load(x_gm[left:], 1, count, 0), result.take()
        if route:
            follow(route, z_ub, x_ub, spares, count)
        else:
            asc.data_copy(z_ub, x_ub, tiles.width)
        source.free(x_ub)
        result.store(z_gm[left:], z_ub, 1, count)
