"""The Cube's data path: loads into L0A and L0B, Mmad, and the ways out of L0C.

Every operand is in its real layout, so a wrong stride gives the wrong values it would on a chip.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa import layouts
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Instruction, Memory, Move, Pipe
from ascendsim.isa.operands import FRACTAL_ROWS, Footprint, Pointer, Region, Space, c0
from ascendsim.numerics.dtypes import FLOAT32, INT32, Array, DataType
from ascendsim.numerics.hf32 import Hf32, round_to_hf32
from ascendsim.numerics.integers import round_up
from ascendsim.numerics.rounding import saturate_half
from ascendsim.soc import Soc


def accumulator(dtype: DataType) -> DataType:
    """The type in which L0C sums products of `dtype`."""
    return FLOAT32 if dtype.is_float() else INT32


def _is_zz(base: Pointer, soc: Soc) -> bool:
    """L0B holds B as ZN, which is NZ of its transpose. L0A holds A as the profile says."""
    return base.space is Space.L0A and soc.cube is not None and soc.cube.l0a_layout == "zz"


@dataclass(slots=True)
class LoadFractals(Move):
    """The 2D load: whole fractals, one per row of both regions, each transposed if asked."""

    transpose: bool = False

    @property
    def name(self) -> str:
        return "load_data"

    def execute(self, memory: Memory, soc: Soc) -> None:
        values = memory.read(self.src)
        if self.transpose:
            values = values.reshape(-1, FRACTAL_ROWS, FRACTAL_ROWS).transpose(0, 2, 1)
        memory.write(self.dst, values)


@dataclass(slots=True)
class LoadWindow(Move):
    """Cuts a window out of an NZ tile and lays it out for Mmad, with K along its rows.

    This is the 3D load with a 1 x 1 filter, and the 2D V2 load. `transpose` is for a tile that
    has K down its columns.
    """

    rows: int
    columns: slice  # within the column groups that `src` covers
    transpose: bool

    @classmethod
    def of(
        cls,
        dst: Pointer,
        tile: Pointer,
        pitch_rows: int,
        rows: range,
        columns: range,
        transpose: bool,
    ) -> "LoadWindow":
        width = c0(tile.dtype)
        group, skipped = divmod(columns.start, width)
        corner = tile.at((group * pitch_rows + rows.start) * width)
        window = layouts.nz_window(corner, len(rows), skipped + len(columns), pitch_rows)
        shape = (len(columns), len(rows)) if transpose else (len(rows), len(columns))
        wanted = slice(skipped, skipped + len(columns))
        return cls(layouts.fractals(dst, *shape), window, len(rows), wanted, transpose)

    @property
    def name(self) -> str:
        return "load_data"

    def execute(self, memory: Memory, soc: Soc) -> None:
        width = c0(self.src.base.dtype)
        matrix = layouts.from_nz(memory.read(self.src), self.rows, width)[:, self.columns]
        matrix = layouts.padded(matrix.T if self.transpose else matrix, FRACTAL_ROWS, width)
        layout = layouts.to_zz if _is_zz(self.dst.base, soc) else layouts.to_nz
        memory.write(self.dst, layout(matrix, width))


class UnitFlags(NamedTuple):
    """The unit flag of one L0C buffer, as three ordinary flags."""

    begun: Flag
    finished: Flag
    emptied: Flag

    @classmethod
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

    @property
    def name(self) -> str:
        return "mmad"

    @property
    def reads(self) -> Sequence[Footprint]:
        regions = [
            layouts.fractals(self.a, self.m, self.k),
            layouts.fractals(self.b, self.n, self.k),
        ]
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
        return self.a.dtype.name if self.hf32 is None else "hf32"

    @property
    def padded_macs(self) -> int:
        """The Cube works on whole fractals."""
        rows = round_up(self.m, FRACTAL_ROWS) * round_up(self.n, FRACTAL_ROWS)
        return rows * round_up(self.k, c0(self.a.dtype))

    def pipe_on(self, soc: Soc) -> Pipe:
        check_cube_type(self.a.dtype, soc)
        return Pipe.M

    def execute(self, memory: Memory, soc: Soc) -> None:
        # BLAS has no integer or half product. float64 holds every int8 dot product exactly.
        wide = np.float32 if self.a.dtype.is_float() else np.float64
        a: Array = self._operand(memory, soc, self.a, self.m).astype(wide)
        b: Array = self._operand(memory, soc, self.b, self.n).astype(wide)
        if self.hf32 is not None:
            a, b = (round_to_hf32(x, hf32_mantissa_bits(soc), self.hf32) for x in (a, b))
        product = (a @ b.T).astype(self.c.dtype.numpy, copy=False)
        if self.bias is not None:
            product += memory.read(self.bias.span(self.n))
        result = layouts.to_nz(layouts.padded(product, FRACTAL_ROWS, FRACTAL_ROWS), FRACTAL_ROWS)
        c = memory.elements(self.c)[: result.size].reshape(result.shape)
        if self.start is Start.L0C:
            c += result
        else:
            c[...] = result

    def _operand(self, memory: Memory, soc: Soc, base: Pointer, rows: int) -> Array:
        stored = memory.read(layouts.fractals(base, rows, self.k))
        layout = layouts.from_zz if _is_zz(base, soc) else layouts.from_nz
        return layout(stored, round_up(rows, FRACTAL_ROWS), c0(base.dtype))[:rows, : self.k]


def hf32_mantissa_bits(soc: Soc) -> int:
    if soc.cube is None or soc.cube.hf32_mantissa_bits is None:
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no HF32 mode")
    return soc.cube.hf32_mantissa_bits


def check_cube_type(dtype: DataType, soc: Soc) -> None:
    if soc.cube is None or not soc.cores.cube:
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no Cube")
    if dtype.name not in soc.cube.macs_per_cycle:
        known = ", ".join(soc.cube.macs_per_cycle)
        raise KernelError(
            Kind.UNSUPPORTED, f"the Cube of {soc.title} multiplies {known}, but not {dtype}"
        )


@dataclass(slots=True)
class Fixpipe(Move):
    """Takes an m x n result out of L0C, rounding it once to the destination's type.

    A chip without a Fixpipe does the same, as far as the UB, on its Vector pipe. `dst` has one
    row per matrix row (ND) or per group of 16 columns (NZ). `after_mmad` is the unit flag.
    """

    m: int
    n: int
    row_major: bool
    after_mmad: bool = False

    @property
    def name(self) -> str:
        return "fixpipe"

    @property
    def waits(self) -> Sequence[Flag]:
        return UnitFlags.of(self.src.base)[:2] if self.after_mmad else ()

    @property
    def sets(self) -> Sequence[Flag]:
        return UnitFlags.of(self.src.base)[2:] if self.after_mmad else ()

    def execute(self, memory: Memory, soc: Soc) -> None:
        values = memory.read(self.src).astype(self.dst.base.dtype.numpy, copy=False)
        if soc.vector.saturates:
            values = saturate_half(values)
        if self.row_major:
            values = layouts.from_nz(values, self.m, FRACTAL_ROWS)[:, : self.n]
        memory.write(self.dst, values)


@dataclass(slots=True)
class LoadBias(Move):
    """One row of bias, widened to the accumulator's type: into the bias table or, on a chip
    without one, into every row of an L0C block."""

    @classmethod
    def of(cls, dst: Pointer, src: Region, rows: int = 1) -> "LoadBias":
        columns = src.size_bytes // src.base.dtype.size_bytes
        in_l0c = dst.space is Space.L0C
        return cls(layouts.fractals(dst, rows, columns) if in_l0c else dst.span(columns), src)

    @property
    def name(self) -> str:
        return "data_copy (bias)"

    def execute(self, memory: Memory, soc: Soc) -> None:
        row = memory.read(self.src).astype(self.dst.base.dtype.numpy)
        if self.dst.base.space is Space.L0C:
            groups = layouts.to_nz(row, FRACTAL_ROWS)
            row = groups.repeat(self.dst.size_bytes // groups.nbytes, axis=1)
        memory.write(self.dst, row)
