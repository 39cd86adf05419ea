"""The way of a finished block from L0C to its place in C.

With a Fixpipe that is one instruction. Without, the Vector pipe takes the block to the UB strip
by strip and reorders it there, and MTE3 stores it; the bias comes in through the UB too.
"""

from typing import NamedTuple

from ascendsim.isa import layouts
from ascendsim.isa.cube import Fixpipe, UnitFlags
from ascendsim.isa.cube_loads import LoadBias
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import Copy, Nz2Nd
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Region, Space
from ascendsim.isa.sync import Barrier, hand_over
from ascendsim.numerics.integers import round_down, round_up
from ascendsim.runtime.buffers import Arena
from ascendsim.runtime.core import Core
from ascendsim.runtime.matmul.spec import Block, Job, Spec, Tiling
from ascendsim.source import Location

_STRIP_BYTES = 16 * 1024


class Target(NamedTuple):
    """A sequential write puts every block at the start, with no gaps between its rows."""

    base: Pointer
    sequential: bool = False

    def region(self, job: Job, block: Block, rows: range) -> Region:
        """Where some of a block's rows go. `rows` counts within the block."""
        all_rows, columns = job.extent(block)
        top, left = (0, 0) if self.sequential else (all_rows.start, columns.start)
        top += rows.start
        if job.spec.c.is_nz:
            height = len(all_rows) if self.sequential else job.org.m
            corner = self.base.at(left * height + top * FRACTAL_ROWS)
            return layouts.nz_window(corner, len(rows), len(columns), height, FRACTAL_ROWS)
        pitch = len(columns) if self.sequential else job.org.c_row
        return self.base.at(top * pitch + left).matrix(len(rows), len(columns), pitch)


class Output:
    def __init__(self, core: Core, spec: Spec, tiling: Tiling, label: str):
        self._core = core
        self.pipe = Pipe.FIX if Pipe.FIX in core.pipes else Pipe.V
        if self.pipe is Pipe.V:
            row_bytes = tiling.base_n * spec.c.dtype.size_bytes
            self._strip_rows = max(
                round_down(_STRIP_BYTES // row_bytes, FRACTAL_ROWS), FRACTAL_ROWS
            )
            strip = self._strip_rows * row_bytes
            size = 2 * strip + bool(tiling.is_bias) * tiling.base_n * spec.bias.dtype.size_bytes
            first = core.state(Arena).lease(Space.UB, size, label)
            self._nz = Pointer(Space.UB, first, spec.c.dtype, first + strip)
            self._nd = Pointer(Space.UB, first + strip, spec.c.dtype, first + 2 * strip)
            self._bias = Pointer(Space.UB, first + 2 * strip, spec.bias.dtype, first + size)

    def write(
        self, job: Job, block: Block, c: Pointer, target: Target, unit_flag: bool, site: Location
    ) -> None:
        m, n = map(len, job.extent(block))
        pitch_rows, row_major = round_up(m, FRACTAL_ROWS), not job.spec.c.is_nz
        if self.pipe is Pipe.FIX:
            src, dst = layouts.nz_window(c, m, n, pitch_rows), target.region(job, block, range(m))
            flags = UnitFlags.of(c) if unit_flag else None
            self._core.issue(Fixpipe(dst, src, m, n, 0 if row_major else 16, flags, flags), site)
            return
        for top in range(0, m, self._strip_rows):
            rows = range(top, min(top + self._strip_rows, m))
            src = layouts.nz_window(c.at(top * FRACTAL_ROWS), len(rows), n, pitch_rows)
            nz = layouts.nz_window(self._nz, len(rows), n, len(rows), FRACTAL_ROWS)
            self._core.issue_all([Fixpipe(nz, src, len(rows), n, 16), Barrier(Pipe.V)], site)
            self._place(nz, target.region(job, block, rows), row_major, site)

    def _place(self, nz: Region, dst: Region, row_major: bool, site: Location) -> None:
        reorder = Nz2Nd if row_major else Copy
        if dst.base.space is Space.UB:
            self._core.issue_all([reorder(dst, nz), Barrier(Pipe.V)], site)
            return
        staged = Region(self._nd, dst.row_bytes, dst.rows, dst.row_bytes)
        store = [*hand_over(Pipe.V, Pipe.MTE3), Copy(dst, staged), Barrier(Pipe.V)]
        self._core.issue_all([*hand_over(Pipe.MTE3, Pipe.V), reorder(staged, nz), *store], site)

    def spread_bias(self, c: Pointer, bias: Region, rows: int, site: Location) -> None:
        """Start every row of a block in L0C from the bias."""
        staged = Region(self._bias, bias.row_bytes)
        instructions = [
            *hand_over(Pipe.V, Pipe.MTE2),
            Copy(staged, bias),
            *hand_over(Pipe.MTE2, Pipe.V),
            *hand_over(Pipe.M, Pipe.V),
            LoadBias.of(c, staged, rows),
            *hand_over(Pipe.V, Pipe.M),
        ]
        self._core.issue_all(instructions, site)
