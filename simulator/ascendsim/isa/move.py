"""Copies between memories: plain, and changing between ND and NZ on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascendsim.isa import layouts
from ascendsim.isa.instruction import Memory, Move
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Pointer, Region, c0
from ascendsim.numerics.dtypes import Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc

_ARBITRARY_BYTE = 0xFF  # NaN in every floating type, like memory that nothing wrote


@dataclass(slots=True)
class Copy(Move):
    """Bursts of bytes, unchanged. Both regions have the same size."""

    @property
    def name(self) -> str:
        return "data_copy"

    def execute(self, memory: Memory, soc: Soc) -> None:
        memory.write(self.dst, memory.read(self.src))


@dataclass(slots=True)
class UnalignedCopy(Copy):
    """Bursts of any length, of which exactly the bytes asked for are written."""

    @property
    def name(self) -> str:
        return "data_copy_pad"


@dataclass(slots=True)
class PaddedCopy(UnalignedCopy):
    """Each burst of `src` becomes whole blocks of `dst`: left pad, data, right pad and filler.

    `pad` and `filler` are the bytes of one element, or None for arbitrary ones. With no pad on
    either side, a `filler` of None means the burst's first element instead. If `dst` is one row,
    the bursts follow each other in it.
    """

    left_bytes: int = 0
    right_bytes: int = 0
    pad: bytes | None = None
    filler: bytes | None = None

    @property
    def repeats_first(self) -> bool:
        """Whether the filler is each burst's first element."""
        return self.filler is None and not (self.left_bytes or self.right_bytes)

    @property
    def unspecified(self) -> list[Region]:
        """The bytes that are written with arbitrary values."""
        if not (self.left_bytes or self.right_bytes):
            return []
        base = self.dst.base
        return [
            self.dst._replace(base=base.plus_bytes(start), row_bytes=size)
            for start, size, value in self._margins()
            if size and value is None
        ]

    def _margins(self) -> list[tuple[int, int, bytes | None]]:
        """Offset, size and element of the parts of a row that are not data."""
        right = self.left_bytes + self.src.size_bytes // self.dst.rows
        rest = right + self.right_bytes
        return [
            (0, self.left_bytes, self.pad),
            (right, self.right_bytes, self.pad),
            (rest, self.dst.row_bytes - rest, self.filler),
        ]

    def execute(self, memory: Memory, soc: Soc) -> None:
        data = memory.read(self.src).view(np.uint8).reshape(self.dst.rows, -1)
        width = self.src.base.dtype.size_bytes
        rows = np.full((self.dst.rows, self.dst.row_bytes), _ARBITRARY_BYTE, np.uint8)
        rows[:, self.left_bytes : self.left_bytes + data.shape[1]] = data
        for start, size, value in self._margins():
            if value is not None:
                rows[:, start : start + size] = np.frombuffer(value * (size // width), np.uint8)
            elif not (self.left_bytes or self.right_bytes):
                rows[:, start : start + size] = np.tile(data[:, :width], size // width)
        memory.write(self.dst, rows)


@dataclass(slots=True)
class Nd2Nz(Move):
    """A row-major matrix to NZ. `dst` has one row per column group.

    Within a group, matrix rows are `row_stride` blocks apart. A partial last group is zero-filled.
    """

    row_stride: int = 1

    @classmethod
    def of(cls, dst: Pointer, src: Region, pitch_rows: int, row_stride: int = 1) -> "Nd2Nz":
        rows, row_bytes = cls._shape(src)
        groups, blocks = ceil_div(row_bytes, BLOCK_BYTES), (rows - 1) * row_stride + 1
        return cls(
            Region(dst, blocks * BLOCK_BYTES, groups, pitch_rows * BLOCK_BYTES), src, row_stride
        )

    @staticmethod
    def _shape(src: Region) -> tuple[int, int]:
        """The rows of the matrix, and the bytes in each."""
        return src.rows, src.row_bytes

    def _matrix(self, memory: Memory) -> Array:
        return memory.read(self.src)

    @property
    def name(self) -> str:
        return "data_copy (ND to NZ)"

    @property
    def writes(self) -> Sequence[Footprint]:
        return self._written()

    def _written(self) -> list[Region]:
        if self.row_stride == 1:
            return [self.dst]
        base, width = self.dst.base, c0(self.dst.base.dtype)
        pitch, (rows, _) = self.dst.pitch_bytes // BLOCK_BYTES * width, self._shape(self.src)
        return [
            base.at(group * pitch).matrix(rows, width, self.row_stride * width)
            for group in range(self.dst.rows)
        ]

    def execute(self, memory: Memory, soc: Soc) -> None:
        groups = layouts.to_nz(self._matrix(memory), c0(self.src.base.dtype))
        regions = self._written()
        for region, values in zip(regions, groups if len(regions) > 1 else [groups], strict=True):
            memory.write(region, values)


@dataclass(slots=True)
class Dn2Nz(Nd2Nz):
    """The same from a column-major matrix: `src` has one row for each of its columns."""

    @staticmethod
    def _shape(src: Region) -> tuple[int, int]:
        size = src.base.dtype.size_bytes
        return src.row_bytes // size, src.rows * size

    def _matrix(self, memory: Memory) -> Array:
        return memory.read(self.src).T

    @property
    def name(self) -> str:
        return "data_copy (DN to NZ)"


@dataclass(slots=True)
class Nz2Nd(Move):
    """Column groups of 16 elements to a row-major matrix. `src` has one row per group."""

    @property
    def name(self) -> str:
        return "data_copy (NZ to ND)"

    def execute(self, memory: Memory, soc: Soc) -> None:
        matrix = layouts.from_nz(memory.read(self.src), self.dst.rows, 16)
        memory.write(self.dst, matrix[:, : self.dst.row_bytes // matrix.itemsize])
