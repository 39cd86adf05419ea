"""Memories, pointers into them, and the bytes that an operand covers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol

import numpy as np

from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.soc import Soc

BLOCK_BYTES = 32
FRACTAL_BYTES = 512
FRACTAL_ROWS = 16
_new = tuple.__new__  # builds a named tuple in half the time


class Space(StrEnum):
    """A memory. The values are those that profiles use in the names of buffers and paths."""

    GM = "gm"
    UB = "ub"
    L1 = "l1"
    L0A = "l0a"
    L0B = "l0b"
    L0C = "l0c"
    BIAS = "bias"
    FIXPIPE = "fixpipe"


LOCAL_SPACES: tuple[Space, ...] = tuple(space for space in Space if space is not Space.GM)


def capacity_bytes(space: Space, soc: Soc) -> int:
    kib: int = getattr(soc.buffers, f"{space}_kib")
    return kib * 1024


def c0(dtype: DataType) -> int:
    """Elements in one 32-byte block: the width of a fractal."""
    return BLOCK_BYTES * 8 // dtype.bits


@dataclass(eq=False, slots=True)
class Allocation:
    """Bytes outside the issuing core: a tensor in GM, or the UB of another core.

    `data` is None when only timing is simulated. L2 holds the share `in_l2` at the launch.
    `within` is the memory that it is a view of, which lasts from launch to launch, and its offset.
    """

    name: str
    size_bytes: int
    data: Array | None = None
    in_l2: float = 0
    within: "tuple[Allocation, int] | None" = None


class Atomic(NamedTuple):
    """Makes a store to GM a read-modify-write, computed in `dtype`."""

    operation: Literal["add", "max", "min"]
    dtype: DataType


class Pointer(NamedTuple):
    """A typed byte address, with the end of the tensor that it points into.

    A GM address counts from the start of its allocation, which is 512-byte aligned.
    """

    space: Space
    address: int
    dtype: DataType
    limit: int
    allocation: Allocation | None = None
    bypass_l2: bool = False
    atomic: Atomic | None = None

    def at(self, elements: int) -> "Pointer":
        space, address, dtype, limit, allocation, bypass_l2, atomic = self
        address += elements * dtype.bits // 8
        return _new(Pointer, (space, address, dtype, limit, allocation, bypass_l2, atomic))

    def plus_bytes(self, offset: int) -> "Pointer":
        return _new(Pointer, (self[0], self[1] + offset, *self[2:]))

    def as_type(self, dtype: DataType) -> "Pointer":
        return _new(Pointer, (*self[:2], dtype, *self[3:]))

    def span(self, elements: int) -> "Region":
        return _new(Region, (self, elements * self.dtype.bits // 8, 1, 0))

    def matrix(self, rows: int, columns: int, pitch: int) -> "Region":
        """A row-major window; all sizes are in elements."""
        bits = self.dtype.bits
        return _new(Region, (self, columns * bits // 8, rows, pitch * bits // 8))


class Footprint(Protocol):
    """The bytes that an operand covers. They lie between its pointer and `end`."""

    @property
    def base(self) -> Pointer: ...

    @property
    def end(self) -> int: ...

    @property
    def size_bytes(self) -> int: ...

    def addresses(self) -> Array:
        """The address of every byte."""
        ...


class Region(NamedTuple):
    """Rows of equal length, `pitch_bytes` apart from start to start."""

    base: Pointer
    row_bytes: int
    rows: int = 1
    pitch_bytes: int = 0

    @property
    def end(self) -> int:
        return self.base.address + (self.rows - 1) * self.pitch_bytes + self.row_bytes

    @property
    def size_bytes(self) -> int:
        return self.rows * self.row_bytes

    @property
    def bursts(self) -> int:
        """Runs of consecutive bytes."""
        return 1 if self.pitch_bytes == self.row_bytes else self.rows

    def addresses(self) -> Array:
        starts = self.base.address + np.arange(self.rows) * self.pitch_bytes
        return starts[:, None] + np.arange(self.row_bytes)
