"""Mmad, and the way of its result out of L0C.

Every operand is in its real layout, so a wrong stride gives the wrong values it would on a chip.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa import layouts
from ascendsim.isa.instruction import (
    FIRST_PRIVATE_ID,
    Flag,
    Instruction,
    Memory,
    Move,
    Pipe,
    all_fields,
)
from ascendsim.isa.operands import FRACTAL_ROWS, Footprint, Pointer, Region, Space, c0
from ascendsim.numerics import dtypes, quant
from ascendsim.numerics.dtypes import FLOAT32, INT8, INT32, UINT8, Array, DataType
from ascendsim.numerics.hf32 import Hf32, round_to_hf32
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.numerics.rounding import saturate
from ascendsim.soc import Soc

FP8 = (dtypes.FLOAT8_E4M3, dtypes.FLOAT8_E5M2)


def accumulator(dtype: DataType) -> DataType:
    """The type in which L0C sums products of `dtype`."""
    return FLOAT32 if dtype.is_float() else INT32


def check_cube_type(dtype: DataType, soc: Soc) -> None:
    if soc.cube is None or not soc.cores.cube:
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no Cube")
    if dtype.name not in soc.cube.macs_per_cycle:
        known = ", ".join(soc.cube.macs_per_cycle)
        raise KernelError(
            Kind.UNSUPPORTED, f"the Cube of {soc.title} multiplies {known}, but not {dtype}"
        )


def hf32_mantissa_bits(soc: Soc) -> int:
    if soc.cube is None or soc.cube.hf32_mantissa_bits is None:
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no HF32 mode")
    return soc.cube.hf32_mantissa_bits


def is_zz(space: Space, soc: Soc) -> bool:
    """L0B holds B as ZN, which is NZ of its transpose. L0A holds A as the profile says."""
    return space is Space.L0A and soc.cube is not None and soc.cube.l0a_layout == "zz"


def _overflowed(values: Array, dtype: DataType, soc: Soc) -> Array:
    """In saturation mode, a 16-bit result holds neither an infinity nor a NaN."""
    saturates = soc.vector.saturates and dtype in (dtypes.FLOAT16, dtypes.BFLOAT16)
    return saturate(values, dtype) if saturates else values


class UnitFlags(NamedTuple):
    """The unit flag of one L0C buffer, as three ordinary flags."""

    begun: Flag
    finished: Flag
    emptied: Flag

    @classmethod
    @lru_cache(maxsize=256)
    def of(cls, buffer: Pointer) -> "UnitFlags":
        first = (FIRST_PRIVATE_ID << 8) + buffer.address
        begun, finished = Flag(Pipe.M, Pipe.FIX, first), Flag(Pipe.M, Pipe.FIX, first + 1)
        return cls(begun, finished, Flag(Pipe.FIX, Pipe.M, first))


class Start(IntEnum):
    """What an Mmad adds its products to."""

    ZERO = 0
    L0C = 1
    BIAS = 2


@dataclass(slots=True)
class Mmad(Instruction):
    """C[m, n] += A[m, k] B[k, n].

    With the unit flag, L0C changes hands fractal by fractal: `after_fixpipe` overlaps the Fixpipe
    that empties the buffer, and `before_fixpipe` the one that takes this result.
    """

    c: Pointer
    a: Pointer
    b: Pointer
    m: int
    n: int
    k: int
    start: Start
    bias: Pointer | None = None
    after_fixpipe: bool = False
    before_fixpipe: bool = False
    hf32: Hf32 | None = None  # only with float32 operands
    gemv: bool = False  # A is one row of k consecutive elements
    k_alignment: int = 1  # of the rows of A in L0A, if more than their fractals ask for

    @property
    def signature(self) -> Hashable:
        return all_fields(self)

    @property
    def name(self) -> str:
        return "mmad"

    @property
    def reads(self) -> Sequence[Footprint]:
        regions = [*self.operands()]
        if self.start is Start.L0C:
            regions.append(layouts.fractals(self.c, self.m, self.n))
        elif self.bias is not None:
            regions.append(self.bias.span(self.n))
        return regions

    @property
    def writes(self) -> Sequence[Footprint]:
        return (layouts.fractals(self.c, self.m, self.n),)

    @property
    def waits(self) -> Sequence[Flag]:
        return UnitFlags.of(self.c)[2:] if self.after_fixpipe else ()

    @property
    def sets(self) -> Sequence[Flag]:
        return UnitFlags.of(self.c)[:2] if self.before_fixpipe else ()

    @property
    def rate_class(self) -> str:
        """Its key in the profile's `macs_per_cycle`."""
        if self.hf32 is not None:
            return "hf32"
        return INT8.name if self.a.dtype is UINT8 else self.a.dtype.name

    @property
    def padded_macs(self) -> int:
        """The Cube works on whole fractals."""
        rows = round_up(self.m, FRACTAL_ROWS) * round_up(self.n, FRACTAL_ROWS)
        return rows * round_up(self.k, c0(self.a.dtype))

    def alignment_bytes(self, operand: Footprint) -> int | None:
        in_l0c = operand.base.space is Space.L0C
        return FRACTAL_ROWS * FRACTAL_ROWS * self.c.dtype.size_bytes if in_l0c else None

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.M

    def execute(self, memory: Memory, soc: Soc) -> None:
        a, b = self.factors(memory, soc)
        dtype, product = self.c.dtype, a @ b.T
        if dtype.is_float():  # integers stay exact in float64 until they saturate
            product = product.astype(dtype.numpy, copy=False)
        if self.bias is not None:
            product += memory.read(self.bias.span(self.n))
        result = layouts.to_nz(layouts.padded(product, FRACTAL_ROWS, FRACTAL_ROWS), FRACTAL_ROWS)
        c = memory.elements(self.c)[: result.size].reshape(result.shape)
        if self.start is Start.L0C and dtype is dtypes.FLOAT32:
            c += result
            return
        if self.start is Start.L0C:
            result += c
        if dtype.is_int():
            result.clip(*dtype.integer_range, out=result)
        c[...] = _overflowed(result, dtype, soc)

    def operands(self) -> tuple[Region, Region]:
        b = layouts.fractals(self.b, self.n, self.k)
        if self.gemv:
            return Region(self.a, ceil_div(self.k * self.a.dtype.bits, 8)), b
        return layouts.fractals(self.a, self.m, round_up(self.k, self.k_alignment)), b

    def factors(self, memory: Memory, soc: Soc) -> tuple[Array, Array]:
        a, b = self.operands()
        return self.matrix(memory, soc, a, self.m), self.matrix(memory, soc, b, self.n)

    def matrix(self, memory: Memory, soc: Soc, region: Region, rows: int) -> Array:
        """An operand with K along its rows, in a type that BLAS multiplies."""
        space, dtype = region.base.space, region.base.dtype
        values = layouts.read_elements(memory, region)
        if not (self.gemv and space is Space.L0A):
            layout = layouts.from_zz if is_zz(space, soc) else layouts.from_nz
            values = layout(values, round_up(rows, FRACTAL_ROWS), c0(dtype))
        # BLAS has no integer or half product. float64 holds every int8 dot product exactly.
        matrix = values[:rows, : self.k].astype(np.float32 if dtype.is_float() else np.float64)
        if self.hf32 is not None:
            return round_to_hf32(matrix, hf32_mantissa_bits(soc), self.hf32)
        return matrix


class Scale(NamedTuple):
    """A quantisation word for the whole matrix, or the place of one for each column."""

    words: int | Region
    mask: int = quant.FIXPIPE_SCALE_MASK

    def read(self, memory: Memory) -> Array:
        if isinstance(self.words, int):
            return np.array([self.words], np.uint64)
        words = memory.read(self.words).reshape(-1)
        return quant.words_of(words) if self.words.base.dtype.is_float() else words


@dataclass(slots=True)
class Fixpipe(Move):
    """Takes an m x n result out of L0C, rounding it once to the destination's type.

    A chip without a Fixpipe does the same, as far as the UB, on its Vector pipe. `dst` has one
    row per group of `group_width` columns (NZ) or, if that is 0, per matrix row (ND), or per
    matrix column if it is `column_major`. Under the unit flag it follows `after_mmad`, and is
    followed by `before_mmad`.
    """

    m: int
    n: int
    group_width: int
    after_mmad: UnitFlags | None = None
    before_mmad: UnitFlags | None = None
    scale: Scale | None = None
    relu: bool = False
    column_major: bool = False

    @property
    def name(self) -> str:
        return "fixpipe"

    @property
    def reads(self) -> Sequence[Footprint]:
        if self.scale is None or isinstance(self.scale.words, int):
            return (self.src,)
        return self.src, self.scale.words

    @property
    def waits(self) -> Sequence[Flag]:
        return self.after_mmad[:2] if self.after_mmad else ()

    @property
    def sets(self) -> Sequence[Flag]:
        return self.before_mmad[2:] if self.before_mmad else ()

    def alignment_bytes(self, operand: Footprint) -> int | None:
        """Sixteen 8-bit results fill half a block."""
        return FRACTAL_ROWS if operand.base.dtype.bits == 8 else None

    def execute(self, memory: Memory, soc: Soc) -> None:
        dtype = self.dst.base.dtype
        values = layouts.from_nz(memory.read(self.src), self.m, FRACTAL_ROWS)[:, : self.n]
        if self.relu:
            values = np.maximum(values, 0)
        if self.scale is None:
            values = values.astype(dtype.numpy, copy=False)
        else:
            values = quant.quantise(values, self.scale.read(memory), dtype, self.scale.mask)
        values = _overflowed(values, dtype, soc)
        if self.group_width:
            values = layouts.to_nz(values, self.group_width)
        memory.write(self.dst, values.T if self.column_major else values)
