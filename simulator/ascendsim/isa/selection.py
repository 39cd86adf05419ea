"""Compare, which makes one bit for each lane, and the instructions that choose by such bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Memory, Pipe
from ascendsim.isa.legality import (
    AI_CORES,
    BYTES,
    FLOATS,
    LONGS,
    MOVABLE,
    SINCE_2002,
    WORDS,
    Legal,
    on,
)
from ascendsim.isa.operands import Footprint, Pointer, Region
from ascendsim.isa.scattered import Bits
from ascendsim.isa.vector import Lanes, VectorCall, Workload, lanes_of, works_in_registers
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT64, INT32, UINT8, Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.numerics.rounding import element
from ascendsim.soc import Arch, Soc

COMPARE_MASK_BYTES = 16

_ALL = (BFLOAT16, *WORDS, *BYTES, *LONGS)
_INT32_EQUALITY = (Arch.V2201, Arch.V3003)
_COMPARED = on(AI_CORES, *FLOATS, newest=(*_ALL, FLOAT64)) | on(_INT32_EQUALITY, *FLOATS, INT32)
COMPARE_TYPES = Legal(_COMPARED)
COMPARE_SCALAR_TYPES = Legal({**_COMPARED, Arch.V1001: (), Arch.V3002: (*FLOATS, *WORDS)})
SELECT_TYPES = Legal(on(AI_CORES, *FLOATS, newest=_ALL) | {Arch.V3003: (*FLOATS, *WORDS, *BYTES)})
GATHER_MASK_TYPES = Legal(
    on(SINCE_2002 - {Arch.V3003}, *FLOATS, *WORDS, newest=(BFLOAT16, *BYTES))
    | {Arch.V2201: MOVABLE}
)
# Elsewhere a compare runs all lanes of a repeat, whatever the mask.
COMPARE_HONOURS_MASK = (Arch.V3002, Arch.V3510)

# The built-in patterns of gather_mask, as (period, lane kept).
PATTERNS = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3), 7: (1, 0)}


class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


_TESTS: dict[CMPMODE, np.ufunc] = {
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


def _second(src0: Lanes, src1: Lanes | float | CompareMask, memory: Memory) -> Array:
    if isinstance(src1, CompareMask):
        return src1.data.view(src0.base.dtype.numpy)[0]
    return src1.load(memory) if isinstance(src1, Lanes) else element(src1, src0.base.dtype)


@dataclass(slots=True)
class Compare(VectorCall):
    dst: Bits | CompareMask
    src0: Lanes
    src1: Lanes | float
    mode: CMPMODE

    @property
    def name(self) -> str:
        return "compare" if isinstance(self.src1, Lanes) else "compare_scalar"

    @property
    def reads(self) -> tuple[Lanes, ...]:
        return _tensors(self.src0, self.src1)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst.footprint(),) if isinstance(self.dst, Bits) else ()

    @property
    def workload(self) -> Workload:
        return Workload("compare", self.src0.loop.repeats, self.src0.base.dtype.bits, self.reads)

    def pipe_on(self, soc: Soc) -> Pipe:
        dtype = self.src0.base.dtype
        legal = COMPARE_TYPES if isinstance(self.src1, Lanes) else COMPARE_SCALAR_TYPES
        legal.require(self.name, soc, dtype)
        if dtype is INT32 and soc.arch in _INT32_EQUALITY and self.mode is not CMPMODE.EQ:
            message = f"{self.name} on {soc.title} tests int32 only for EQ, not {self.mode.name}"
            raise KernelError(Kind.UNSUPPORTED, message)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        a, b = self.src0.load(memory), _second(self.src0, self.src1, memory)
        holds = _TESTS[self.mode](a, b)
        if self.mode is CMPMODE.NE and not works_in_registers(soc):
            holds &= ~(np.isnan(a) | np.isnan(b))  # unlike IEEE 754 (appendix)
        if isinstance(self.dst, Bits):
            self.dst.store(memory, holds)
        else:
            Bits(self.src0.base, self.src0.loop, 0).put(self.dst.data, holds)


@dataclass(slots=True)
class Select(VectorCall):
    """A set bit picks `src0`. The register may hold the bits, or else a scalar for `src1`."""

    dst: Lanes
    bits: Bits | CompareMask
    src0: Lanes
    src1: Lanes | float | CompareMask

    @property
    def name(self) -> str:
        return "select"

    @property
    def reads(self) -> Sequence[Footprint]:
        sources = _tensors(self.src0, self.src1)
        return (*sources, self.bits.footprint()) if isinstance(self.bits, Bits) else sources

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)

    @property
    def workload(self) -> Workload:
        sources, dst = _tensors(self.src0, self.src1), self.dst
        return Workload("select", dst.loop.repeats, dst.base.dtype.bits, sources, dst)

    def pipe_on(self, soc: Soc) -> Pipe:
        SELECT_TYPES.require(self.name, soc, self.src0.base.dtype, self.dst.base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        if isinstance(self.bits, Bits):
            picks = self.bits.load(memory)
        else:
            picks = Bits(self.dst.base, self.dst.loop, 0).take(self.bits.data)
        other = _second(self.src0, self.src1, memory)
        self.dst.store(memory, np.where(picks, self.src0.load(memory), other))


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
        if soc.arch not in AI_CORES:
            raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no {self.name}")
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
        GATHER_MASK_TYPES.require(self.name, soc, self.src.base.dtype, self.dst.dtype)
        if self.pattern == 7 and soc.arch is Arch.V2002:
            raise KernelError(Kind.UNSUPPORTED, f"gather_mask on {soc.title} has no pattern 7")
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        pattern = self.pattern
        keeps = (
            kept_by_pattern(self.src, pattern) if isinstance(pattern, int) else pattern.load(memory)
        )
        kept = self.src.load(memory)[keeps]
        memory.elements(self.dst)[np.arange(len(kept))] = kept
