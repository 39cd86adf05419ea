"""The geometry of footprints: which bytes two of them share, and which lie near a third."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from ascendsim.isa.operands import Footprint, Region
from ascendsim.numerics.dtypes import Array

_Class: TypeAlias = tuple[int, int, int]  # the pitch, and the bits of a cell's height and width
_Cell: TypeAlias = int | tuple[int, int]
_LONG_CELL_BITS = 6
_start = attrgetter("start")


class Shape:
    """A set of bytes between `start` and `end`: all of them, rows with gaps, or any other.

    `pitch` is nonzero only for rows with gaps. The bytes of an irregular shape are listed only
    if something comes near enough to ask.
    """

    def __init__(self, footprint: Footprint):
        self.start, self.end = footprint.base.address, footprint.end
        self.row_bytes, self.rows, self.pitch = self.end - self.start, 1, 0
        self.footprint = footprint
        self._irregular = False
        if type(footprint) is not Region or footprint.pitch_bytes < 0:
            self._irregular = not getattr(footprint, "is_contiguous", False)
        elif footprint.rows > 1 and footprint.pitch_bytes > footprint.row_bytes:
            _, self.row_bytes, self.rows, self.pitch = footprint[:4]
        self.is_dense = not self.pitch and not self._irregular
        # Equal for shapes that are plainly the same bytes.
        self.key: object = (
            object() if self._irregular else (self.start, self.row_bytes, self.rows, self.pitch)
        )

    @cached_property
    def runs(self) -> tuple[Array, Array]:
        """The starts and the ends of the stretches of consecutive bytes, in order."""
        if not self._irregular:
            starts = self.start + np.arange(self.rows) * self.pitch
            return starts, starts + self.row_bytes
        present = np.zeros(self.end - self.start + 2, np.bool_)
        present[self.footprint.addresses() - (self.start - 1)] = True
        edges = np.flatnonzero(present[1:] != present[:-1]) + self.start
        return edges[::2], edges[1::2]

    @cached_property
    def mask(self) -> Array:
        """For each byte from `start` to `end`, whether it belongs to the shape."""
        edges = np.column_stack(self.runs).ravel()
        lengths = np.diff(edges, prepend=self.start, append=self.end)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)

    def mask_of(self, start: int, end: int) -> Array:
        """The same for a part of that range."""
        return self.mask[start - self.start : end - self.start]

    @cached_property
    def _met(self) -> dict["Shape", bool]:
        return {}

    def meets(self, other: "Shape") -> bool:
        """`overlaps`, for shapes that recur."""
        if (known := self._met.get(other)) is None:
            known = self._met[other] = self.overlaps(other)
        return known

    def overlaps(self, other: "Shape") -> bool:
        if self.start >= other.end or other.start >= self.end:
            return False
        if self.is_dense and other.is_dense:
            return True
        if self.pitch == other.pitch != 0:
            first, second = (self, other) if self.start <= other.start else (other, self)
            row, column = divmod(second.start - first.start, self.pitch)
            wraps = column + second.row_bytes > self.pitch and row + 1 < first.rows
            return column < first.row_bytes or wraps
        (starts, ends), (other_starts, other_ends) = self.runs, other.runs
        return bool(
            (other_starts.searchsorted(ends) > other_ends.searchsorted(starts, "right")).any()
        )

    def shared_runs(self, other: "Shape") -> list[tuple[int, int]]:
        (starts, ends), (other_starts, other_ends) = self.runs, other.runs
        firsts, stops = other_ends.searchsorted(starts, "right"), other_starts.searchsorted(ends)
        return [
            (int(max(starts[i], other_starts[j])), int(min(ends[i], other_ends[j])))
            for i in np.flatnonzero(stops > firsts)
            for j in range(firsts[i], stops[i])
        ]


def runs_of(numbers: Array) -> list[tuple[int, int]]:
    """Sorted numbers, as the starts and ends of their unbroken stretches."""
    parts = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts]


class ShapeIndex:
    """The distinct shapes seen in one memory, in grids that find neighbours in constant time.

    Shapes of one pitch are rectangles in a matrix of that width. Each class of pitch and size has
    a grid of its own, with cells as large as its shapes, and a shape is filed under its corner.
    Shapes without a pitch lie along one row, whose cells are 64 times as large and kept sorted.
    """

    def __init__(self) -> None:
        self._shapes: dict[object, Shape] = {}
        self._grids: defaultdict[_Class, dict[_Cell, list[Shape]]] = defaultdict(dict)

    def enter(self, shape: Shape) -> Shape:
        """Returns the one object that stands for these bytes here."""
        known = self._shapes.get(shape.key)
        if known is not None:
            return known
        self._shapes[shape.key] = shape
        grid, cell = _place(shape)
        insort(self._grids[grid].setdefault(cell, []), shape, key=_start)
        return shape

    def remove(self, shape: Shape) -> None:
        del self._shapes[shape.key]
        grid, cell = _place(shape)
        cells = self._grids[grid]
        cells[cell].remove(shape)
        if not cells[cell]:
            del cells[cell]
        if not cells:
            del self._grids[grid]

    def near(self, shape: Shape) -> Iterator[Shape]:
        """Every shape that overlaps this one, and a few more that only come close."""
        for (pitch, row_bits, column_bits), grid in self._grids.items():
            if pitch:
                rows, columns = _cells(shape, pitch, row_bits, column_bits)
                is_wide = len(rows) * len(columns) > len(grid)
                for cell in grid if is_wide else filter(grid.__contains__, product(rows, columns)):
                    yield from grid[cell]
                continue
            first, bits = shape.start - (1 << column_bits) + 1, column_bits + _LONG_CELL_BITS
            columns = _coarse(first, shape.end - 1, bits)
            for cell in grid if len(columns) > len(grid) else columns:
                if shapes := grid.get(cell):
                    stop = bisect_left(shapes, shape.end, key=_start)
                    yield from shapes[bisect_left(shapes, first, 0, stop, key=_start) : stop]


def _place(shape: Shape) -> tuple[_Class, _Cell]:
    """The shape's grid, and its cell there."""
    row_bits, column_bits = (shape.rows - 1).bit_length(), (shape.row_bytes - 1).bit_length()
    if not shape.pitch:
        return (0, 0, column_bits), shape.start >> column_bits + _LONG_CELL_BITS
    row, column = divmod(shape.start, shape.pitch)
    return (shape.pitch, row_bits, column_bits), (row >> row_bits, column >> column_bits)


def _cells(
    shape: Shape, pitch: int, row_bits: int, column_bits: int
) -> tuple[range, Sequence[int]]:
    """The cells of a grid with a pitch that can hold the corner of whatever overlaps the shape."""
    reach = (1 << column_bits) - 1
    top = (shape.start - reach) // pitch - (1 << row_bits) + 1
    rows = _coarse(top, (shape.end - 1) // pitch, row_bits)
    width = reach + (shape.row_bytes if shape.pitch == pitch else shape.end - shape.start)
    left = (shape.start - reach) % pitch
    if width + reach >= pitch:
        return rows, _coarse(0, pitch - 1, column_bits)
    if left + width <= pitch:
        return rows, _coarse(left, left + width - 1, column_bits)
    wrapped = _coarse(0, left + width - 1 - pitch, column_bits)
    return rows, [*_coarse(left, pitch - 1, column_bits), *wrapped]


def _coarse(first: int, last: int, bits: int) -> range:
    return range(first >> bits, (last >> bits) + 1)
