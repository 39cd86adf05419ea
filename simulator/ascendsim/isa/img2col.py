"""The 3D load, which unrolls a feature map into the left matrix of a convolution.

The map lies in L1 as C1 x H x W x C0; channels that do not fill a last C0 follow it as H x W x
rest. Row i of the unrolled matrix is the i-th place of the filter, and its columns run through
C1, the filter's height, its width, and C0. An instruction loads a window of that matrix.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendsim.isa import layouts
from ascendsim.isa.instruction import Memory, Move
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Footprint, Pointer, Region
from ascendsim.numerics.dtypes import Array
from ascendsim.numerics.rounding import element
from ascendsim.soc import Soc

# What an element of the result may be besides one of the map's. They index from the end.
_ZERO, _PADDING = -1, -2


class Axis(NamedTuple):
    """How the filter slides along the height or the width of the map."""

    size: int
    pad_before: int
    pad_after: int
    taps: int
    stride: int
    dilation: int

    @property
    def places(self) -> int:
        reach = self.dilation * (self.taps - 1) + 1
        return max((self.pad_before + self.size + self.pad_after - reach) // self.stride + 1, 0)

    def position(self, place: Array, tap: Array) -> Array:
        return place * self.stride + tap * self.dilation - self.pad_before


class Unrolling(NamedTuple):
    """All that decides which element goes where."""

    height: Axis
    width: Axis
    channels: int
    c0: int
    rows: tuple[range, ...]  # of the unrolled matrix, one range for each repeat
    columns: tuple[range, ...]
    transpose: bool
    zz: bool
    wrap: tuple[int, int] | None = None  # elements up to the boundary of L1, and from 0 up to it

    @property
    def shape(self) -> tuple[int, int]:
        """Of the result, in whole fractals. A transposed one is made of squares."""
        rows, columns = sum(map(len, self.rows)), sum(map(len, self.columns))
        width = self.c0
        if self.transpose:
            rows, columns, width = columns, rows, max(width, FRACTAL_ROWS)
        return rows + -rows % FRACTAL_ROWS, columns + -columns % width


@lru_cache(maxsize=256)
def _plan(how: Unrolling) -> tuple[tuple[tuple[int, int], ...], Array]:
    """The runs of blocks that are read, as (first, count), and for each element of the result
    in the order of its layout, its index in those runs."""
    height, width, c0 = how.height, how.width, how.c0
    m = np.concatenate([np.array(part) for part in how.rows])[:, None]
    k = np.concatenate([np.array(part) for part in how.columns])[None, :]
    taps = height.taps * width.taps
    group, within = np.divmod(k, taps * c0)
    depth = np.clip(how.channels - group * c0, 1, c0)
    tap, channel = np.divmod(within, depth)
    y = height.position(m // max(width.places, 1), tap // width.taps)
    x = width.position(m % max(width.places, 1), tap % width.taps)
    offsets = group * height.size * width.size * c0 + (y * width.size + x) * depth + channel
    if how.wrap is not None:
        offsets = np.where(offsets >= how.wrap[0], offsets - how.wrap[1], offsets)
    exists = (m < height.places * width.places) & (k < taps * how.channels)
    in_map = exists & (y >= 0) & (y < height.size) & (x >= 0) & (x < width.size)

    blocks, ranks = np.unique(offsets[in_map] // c0, return_inverse=True)
    picks = np.where(exists, _PADDING, _ZERO).astype(np.int32)
    picks[in_map] = ranks * c0 + offsets[in_map] % c0
    picks = picks.T if how.transpose else picks
    whole = np.full(how.shape, _ZERO, np.int32)
    whole[: len(picks), : picks.shape[1]] = picks
    runs = np.split(blocks, np.flatnonzero(np.diff(blocks) > 1) + 1)
    layout = layouts.to_zz if how.zz else layouts.to_nz
    return tuple((int(run[0]), len(run)) for run in runs if len(run)), layout(
        whole, c0
    ).ravel().astype(np.intp)


@dataclass(slots=True)
class Img2Col(Move):
    """`src` only says where the map starts; `runs` are the parts of it that the window needs."""

    runs: tuple[Region, ...]
    how: Unrolling
    padding: float

    @classmethod
    def of(cls, dst: Region, source: Pointer, how: Unrolling, padding: float) -> "Img2Col":
        runs = [
            Region(source.at(first * how.c0), count * BLOCK_BYTES) for first, count in _plan(how)[0]
        ]
        return cls(dst, Region(source, 0), tuple(runs), how, padding)

    @property
    def signature(self) -> Hashable:
        return Img2Col, self.dst, self.src, self.how

    @property
    def name(self) -> str:
        return "load_data (3D)"

    @property
    def reads(self) -> Sequence[Footprint]:
        return self.runs

    def execute(self, memory: Memory, soc: Soc) -> None:
        dtype = self.src.base.dtype
        constants = element(self.padding, dtype).reshape(1), np.zeros(1, dtype.numpy)
        parts = [layouts.read_elements(memory, run).ravel() for run in self.runs]
        values = np.concatenate([*parts, *constants])
        layouts.write_elements(memory, self.dst, values.take(_plan(self.how)[1], mode="wrap"))
