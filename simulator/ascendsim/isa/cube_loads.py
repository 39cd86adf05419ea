"""The ways into L0A, L0B and the bias table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ascendsim.isa import layouts
from ascendsim.isa.cube import is_zz
from ascendsim.isa.instruction import Instruction, Memory, Move, Pipe, all_fields
from ascendsim.isa.operands import FRACTAL_ROWS, Footprint, Pointer, Region, Space, c0
from ascendsim.numerics.integers import round_up
from ascendsim.numerics.rounding import element
from ascendsim.soc import Soc


@dataclass(slots=True)
class LoadFractals(Move):
    """The 2D load: whole fractals, each transposed if asked."""

    transpose: bool = False

    @property
    def signature(self) -> Hashable:
        return LoadFractals, self.dst, self.src

    @property
    def name(self) -> str:
        return "load_data"

    def execute(self, memory: Memory, soc: Soc) -> None:
        values = memory.read(self.src)
        if self.transpose:
            values = values.reshape(-1, FRACTAL_ROWS, FRACTAL_ROWS).transpose(0, 2, 1)
        memory.write(self.dst, values)


@dataclass(slots=True)
class LoadSquares(Move):
    """Joins fractals into squares, transposes each, and cuts it into fractals again.

    A region has one row for each square. `src` and `dst` have the squares' first fractals, and
    the next ones follow a step further on. Fractals wider than high are stacked to make a square;
    the narrow ones of 32-bit data stand side by side.
    """

    src_step_bytes: int
    dst_step_bytes: int

    @staticmethod
    def fractals_in_square(width: int) -> int:
        return max(width // FRACTAL_ROWS, FRACTAL_ROWS // width)

    @property
    def signature(self) -> Hashable:
        return all_fields(self)

    @property
    def name(self) -> str:
        return "load_data_with_transpose"

    @property
    def reads(self) -> Sequence[Footprint]:
        return self._parts(self.src, self.src_step_bytes)

    @property
    def writes(self) -> Sequence[Footprint]:
        return self._parts(self.dst, self.dst_step_bytes)

    def _parts(self, first: Region, step_bytes: int) -> list[Region]:
        base = first.base
        return [
            first._replace(base=base.plus_bytes(i * step_bytes))
            for i in range(self.fractals_in_square(c0(base.dtype)))
        ]

    def execute(self, memory: Memory, soc: Soc) -> None:
        width = c0(self.src.base.dtype)
        axis = 1 if width >= FRACTAL_ROWS else 2
        parts = [
            layouts.read_elements(memory, part).reshape(-1, FRACTAL_ROWS, width)
            for part in self._parts(self.src, self.src_step_bytes)
        ]
        turned = np.split(np.concatenate(parts, axis).transpose(0, 2, 1), len(parts), axis)
        for part, values in zip(self._parts(self.dst, self.dst_step_bytes), turned, strict=True):
            layouts.write_elements(memory, part, values)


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
        dst_pitch_rows: int | None = None,
    ) -> "LoadWindow":
        width = c0(tile.dtype)
        group, skipped = divmod(columns.start, width)
        corner = tile.at((group * pitch_rows + rows.start) * width)
        window = layouts.nz_window(corner, len(rows), skipped + len(columns), pitch_rows)
        height, length = (len(columns), len(rows)) if transpose else (len(rows), len(columns))
        if dst_pitch_rows is None:
            target = layouts.fractals(dst, height, length)
        else:
            target = layouts.nz_window(dst, round_up(height, FRACTAL_ROWS), length, dst_pitch_rows)
        return cls(target, window, len(rows), slice(skipped, skipped + len(columns)), transpose)

    @property
    def signature(self) -> Hashable:
        return LoadWindow, self.dst, self.src

    @property
    def name(self) -> str:
        return "load_data"

    def execute(self, memory: Memory, soc: Soc) -> None:
        width = c0(self.src.base.dtype)
        stored = layouts.read_elements(memory, self.src)
        matrix = layouts.from_nz(stored, self.rows, width)[:, self.columns]
        matrix = layouts.padded(matrix.T if self.transpose else matrix, FRACTAL_ROWS, width)
        layout = layouts.to_zz if is_zz(self.dst.base.space, soc) else layouts.to_nz
        layouts.write_elements(memory, self.dst, layout(matrix, width))


@dataclass(slots=True)
class LoadBias(Move):
    """Bias, widened to the accumulator's type: into the bias table or, on a chip without one,
    into every row of an L0C block."""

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


@dataclass(slots=True)
class Fill(Instruction):
    """One value into L1, L0A or L0B."""

    dst: Region
    value: float

    @property
    def name(self) -> str:
        return "init_const_value"

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)

    @property
    def port(self) -> str:
        """The path whose pipe and rate it has: the usual one into its memory."""
        space = self.dst.base.space
        return "gm_l1" if space is Space.L1 else f"l1_{space}"

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe[soc.paths[self.port].pipe]

    def execute(self, memory: Memory, soc: Soc) -> None:
        dtype = self.dst.base.dtype
        count = self.dst.size_bytes // dtype.size_bytes
        memory.write(self.dst, np.full(count, element(self.value, dtype)))
