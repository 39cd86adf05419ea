"""Compare, which makes one bit for each lane, and the instructions that choose by such bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Memory, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Region
from ascendsim.isa.scattered import Bits
from ascendsim.isa.vector import Lanes, VectorCall, Workload, lanes_of, works_in_registers
from ascendsim.numerics.dtypes import INT32, UINT8, Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.numerics.rounding import element
from ascendsim.soc import Soc, support

COMPARE_MASK_BYTES = 16

# The built-in patterns of gather_mask, as (period, lane kept).
PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}


class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


COMPARISONS: dict[CMPMODE, np.ufunc] = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: np.not_equal,
}


class CompareMask:
    """The CMPMASK register. Only the Vector pipe reaches it, in order, so it needs no footprint."""

    def __init__(self) -> None:
        self.data = np.zeros(COMPARE_MASK_BYTES, np.uint8)


def _tensors(*operands: object) -> tuple[Lanes, ...]:
    return tuple(operand for operand in operands if isinstance(operand, Lanes))


def _in_memory(*operands: object) -> tuple[Lanes | Region, ...]:
    return tuple(operand for operand in operands if isinstance(operand, Lanes | Region))


def _alignment_bytes(src1: object, operand: Footprint) -> int | None:
    """A scalar may be any element of a tensor."""
    return src1.size_bytes if operand is src1 and isinstance(src1, Region) else None


def _second(src0: Lanes, src1: Lanes | float | Region | CompareMask, memory: Memory) -> Array:
    if isinstance(src1, CompareMask):
        return src1.data.view(src0.base.dtype.numpy)[0]
    if isinstance(src1, Region):
        return memory.read(src1)[0]
    return src1.load(memory) if isinstance(src1, Lanes) else element(src1, src0.base.dtype)


@dataclass(slots=True)
class Compare(VectorCall):
    dst: Bits | CompareMask
    src0: Lanes
    src1: Lanes | float | Region
    mode: CMPMODE

    @property
    def name(self) -> str:
        return "compare" if isinstance(self.src1, Lanes) else "compare_scalar"

    @property
    def reads(self) -> Sequence[Footprint]:
        return _in_memory(self.src0, self.src1)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst.footprint(),) if isinstance(self.dst, Bits) else ()

    @property
    def workload(self) -> Workload:
        sources = _tensors(self.src0, self.src1)
        return Workload("compare", self.src0.loop.repeats, self.src0.base.dtype.bits, sources)

    def alignment_bytes(self, operand: Footprint) -> int | None:
        return _alignment_bytes(self.src1, operand)

    def pipe_on(self, soc: Soc) -> Pipe:
        dtype = self.src0.base.dtype
        support.require_types(soc, self.name, dtype)
        only_equality = dtype is INT32 and support.has(soc, "compare of int32 only for EQ")
        if only_equality and self.mode is not CMPMODE.EQ:
            message = f"{self.name} on {soc.title} tests int32 only for EQ, not {self.mode.name}"
            raise KernelError(Kind.UNSUPPORTED, message)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        a, b = self.src0.load(memory), _second(self.src0, self.src1, memory)
        holds = COMPARISONS[self.mode](a, b)
        if self.mode is CMPMODE.NE and not works_in_registers(soc):
            holds &= ~(np.isnan(a) | np.isnan(b))  # unlike IEEE 754 (appendix)
        if isinstance(self.dst, Bits):
            self.dst.store(memory, holds)
        else:
            Bits(self.src0.base, self.src0.loop, 0).put(self.dst.data, holds)


@dataclass(slots=True)
class Select(VectorCall):
    """A set bit picks `src0`, or `src1` if they are `swapped`. The register may hold the bits, or
    else a scalar for `src1`."""

    dst: Lanes
    bits: Bits | CompareMask
    src0: Lanes
    src1: Lanes | float | Region | CompareMask
    swapped: bool = False

    @property
    def name(self) -> str:
        return "select"

    @property
    def reads(self) -> Sequence[Footprint]:
        sources = _in_memory(self.src0, self.src1)
        return (*sources, self.bits.footprint()) if isinstance(self.bits, Bits) else sources

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)

    @property
    def workload(self) -> Workload:
        sources, dst = _tensors(self.src0, self.src1), self.dst
        return Workload("select", dst.loop.repeats, dst.base.dtype.bits, sources, dst)

    def alignment_bytes(self, operand: Footprint) -> int | None:
        return _alignment_bytes(self.src1, operand)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.name, self.src0.base.dtype, self.dst.base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        if isinstance(self.bits, Bits):
            picks = self.bits.load(memory)
        else:
            picks = Bits(self.dst.base, self.dst.loop, 0).take(self.bits.data)
        other = _second(self.src0, self.src1, memory)
        self.dst.store(memory, np.where(picks != self.swapped, self.src0.load(memory), other))


@dataclass(slots=True)
class MoveCompareMask(VectorCall):
    """Between the register and the first bytes of a tensor."""

    register: CompareMask
    tensor: Pointer
    loads: bool

    @property
    def name(self) -> str:
        return "set_cmp_mask" if self.loads else "get_cmp_mask"

    @property
    def region(self) -> Region:
        return self.tensor.as_type(UINT8).span(COMPARE_MASK_BYTES)

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.region,) if self.loads else ()

    @property
    def writes(self) -> Sequence[Footprint]:
        return () if self.loads else (self.region,)

    @property
    def workload(self) -> Workload:
        return Workload("move", 1, 16)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require(soc, self.name)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        if self.loads:
            self.register.data[:] = memory.read(self.region)[0]
        else:
            memory.write(self.region, self.register.data)


def kept_by_pattern(src: Lanes, pattern: int) -> Array:
    period, lane = PATTERNS[pattern]
    return src.loop.numbers()[1] % period == lane


@dataclass(slots=True)
class GatherMask(VectorCall):
    """Packs the lanes that a pattern keeps. `count` is how many those were at issue."""

    dst: Pointer
    src: Lanes
    pattern: int | Bits
    count: int

    @property
    def name(self) -> str:
        return "gather_mask"

    @property
    def reads(self) -> Sequence[Footprint]:
        return (
            (self.src,) if isinstance(self.pattern, int) else (self.src, self.pattern.footprint())
        )

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst.span(self.count),) if self.count else ()

    @property
    def workload(self) -> Workload:
        loop, dtype = self.src.loop, self.src.base.dtype
        passes = ceil_div(loop.lanes, lanes_of(dtype))  # a counted repeat can be of any length
        reads = (self.src,) if passes == 1 else ()
        return Workload("gather_mask", loop.repeats * passes, dtype.bits, reads)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.name, self.src.base.dtype, self.dst.dtype)
        if self.pattern == 7 and not support.has(soc, "gather_mask with pattern 7"):
            raise KernelError(Kind.UNSUPPORTED, f"gather_mask on {soc.title} has no pattern 7")
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        pattern = self.pattern
        keeps = (
            kept_by_pattern(self.src, pattern) if isinstance(pattern, int) else pattern.load(memory)
        )
        kept = self.src.load(memory)[keeps]
        memory.elements(self.dst)[np.arange(len(kept))] = kept
