"""The N-dimensional copy from GM to the UB, which strides and pads in every dimension."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Memory, Move
from ascendsim.isa.operands import Footprint, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.scattered import runs_at
from ascendsim.numerics.dtypes import Array
from ascendsim.numerics.rounding import element
from ascendsim.soc import Soc


class Dimension(NamedTuple):
    """All in elements."""

    size: int
    src_stride: int
    dst_stride: int
    pad_before: int
    pad_after: int

    @property
    def padded_size(self) -> int:
        return self.pad_before + self.size + self.pad_after


@dataclass(slots=True)
class NdCopy(Move):
    """`dimensions` has the innermost first. A `padding` of None repeats the nearest element.

    `src` has a row for each run of consecutive elements, which is what the copy's time depends on.
    `pieces` are the bytes that it reads.
    """

    dimensions: tuple[Dimension, ...]
    pieces: list[Region]
    padding: float | None

    @classmethod
    def of(
        cls,
        dst: Pointer,
        src: Pointer,
        dimensions: tuple[Dimension, ...],
        padding: float | None,
        soc: Soc,
    ) -> "NdCopy":
        elements = math.prod(each.padded_size for each in dimensions)
        if elements * dst.dtype.size_bytes > capacity_bytes(Space.UB, soc):
            message = f"this data_copy writes {elements:,} elements, more than the UB holds"
            raise KernelError(Kind.CAPACITY, message)
        run, outer = 1, [(each.size, each.src_stride) for each in dimensions]
        while outer and outer[0][1] == run:
            run *= outer.pop(0)[0]
        rows, pitch = outer.pop(0) if outer else (1, run)
        pieces = [src.at(int(start)).matrix(rows, run, pitch) for start in _offsets(outer)]
        reach = sum((each.size - 1) * each.src_stride for each in dimensions) + 1
        runs = rows * len(pieces)
        source = src.matrix(runs, run, (reach - run) // max(runs - 1, 1))
        return cls(dst.span(elements), source, dimensions, pieces, padding)

    @property
    def name(self) -> str:
        return "data_copy (N dimensions)"

    @property
    def reads(self) -> Sequence[Footprint]:
        return self.pieces

    @property
    def writes(self) -> Sequence[Footprint]:
        size = self.dst.base.dtype.size_bytes
        return (runs_at(self.dst.base, self._places() * size, size),)

    def _places(self) -> Array:
        return _offsets([(each.padded_size, each.dst_stride) for each in self.dimensions])

    def execute(self, memory: Memory, soc: Soc) -> None:
        outermost_first = self.dimensions[::-1]
        values = np.stack([memory.read(piece) for piece in self.pieces])
        values = values.reshape([each.size for each in outermost_first])
        pads = [(each.pad_before, each.pad_after) for each in outermost_first]
        if self.padding is None:
            padded = np.pad(values, pads, "edge")
        else:
            value = element(self.padding, self.src.base.dtype)
            padded = np.pad(values, pads, constant_values=value)
        memory.elements(self.dst.base)[self._places()] = padded.ravel()


def _offsets(loops: Sequence[tuple[int, int]]) -> Array:
    """Of every iteration of nested loops, given as size and stride with the innermost first."""
    offsets: Array = np.zeros(1, np.int64)
    for size, stride in loops:
        offsets = np.add.outer(np.arange(size) * stride, offsets).ravel()
    return offsets
