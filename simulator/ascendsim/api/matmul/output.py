"""The way of a finished block from L0C to its place in C.

With a Fixpipe that is one instruction. Without, the Vector pipe takes the block to the UB strip
by strip and reorders it there, and MTE3 stores it; the bias and the scales come in through the UB.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ascendsim.api.matmul.job import Block, Job
from ascendsim.api.memory.buffers import Arena
from ascendsim.api.tiling.spec import WORD_BYTES, Spec, Tiling
from ascendsim.core.core import Core
from ascendsim.isa import layouts
from ascendsim.isa.cube import Fixpipe, Scale, UnitFlags
from ascendsim.isa.cube_loads import LoadBias
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Pipe
from ascendsim.isa.move import Copy, Nz2Nd
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag, flag_pair
from ascendsim.numerics.dtypes import UINT64
from ascendsim.numerics.integers import round_down, round_up
from ascendsim.source import Location

_STRIP_BYTES = 16 * 1024
_WORDS_FREE = Flag(Pipe.FIX, Pipe.MTE2, FIRST_PRIVATE_ID + 1)


class Target(NamedTuple):
    """A sequential write puts every block at the start, with no gaps between its rows."""

    base: Pointer
    sequential: bool = False

    def region(self, job: Job, block: Block, rows: range | None = None) -> Region:
        """Where a block goes, or some of its rows. `rows` counts within the block."""
        all_rows, columns = job.extent(block)
        rows = rows or range(len(all_rows))
        top, left = (0, 0) if self.sequential else (all_rows.start, columns.start)
        top += rows.start
        if width := job.spec.c_group_width:
            height = len(all_rows) if self.sequential else job.org.c_rows
            height = round_up(height, FRACTAL_ROWS) if job.spec.channel_split else height
            corner = self.base.at(left * height + top * width)
            return layouts.nz_window(corner, len(rows), len(columns), height, width)
        if job.spec.c.column_major:
            pitch = len(all_rows) if self.sequential else job.org.c_rows
            return self.base.at(left * pitch + top).matrix(len(columns), len(rows), pitch)
        pitch = job.spec.c.row_length(len(columns) if self.sequential else job.org.c_row)
        return self.base.at(top * pitch + left).matrix(len(rows), len(columns), pitch)


class LocalWorkspace:
    """UB for the way out of L0C: what the kernel has set aside for it, or else free space."""

    def __init__(self, core: Core):
        self.tensor: Pointer | None = None
        self._core = core

    def take(self, size_bytes: int, label: str) -> int:
        if self.tensor is not None and self.tensor.address + size_bytes <= self.tensor.limit:
            return self.tensor.address
        return self._core.state(Arena).lease(Space.UB, size_bytes, label)


class Output:
    """`words` is where L1 has room for the scales of one block."""

    def __init__(self, core: Core, spec: Spec, tiling: Tiling, words: Pointer, label: str):
        self._core = core
        self._words = words
        self.pipe = Pipe.FIX if Pipe.FIX in core.pipes else Pipe.V
        self.free_flags = [_WORDS_FREE] if spec.scales_by_column and self.pipe is Pipe.FIX else []
        if self.pipe is Pipe.V:
            row_bytes = round_up(tiling.base_n * spec.c.dtype.size_bytes, BLOCK_BYTES)
            self._strip_rows = max(
                round_down(_STRIP_BYTES // row_bytes, FRACTAL_ROWS), FRACTAL_ROWS
            )
            strip = self._strip_rows * row_bytes
            bias = bool(tiling.is_bias) * tiling.base_n * spec.bias.dtype.size_bytes
            size = 2 * strip + bias + spec.scales_by_column * tiling.base_n * WORD_BYTES
            first = core.state(LocalWorkspace).take(size, label)
            given = core.state(LocalWorkspace).tensor
            self._is_borrowed = given is not None and given.address == first
            self._nz = Pointer(Space.UB, first, spec.c.dtype, first + strip)
            self._nd = Pointer(Space.UB, first + strip, spec.c.dtype, first + 2 * strip)
            self._bias = Pointer(Space.UB, first + 2 * strip, spec.bias.dtype, first + size)
            self._words = Pointer(Space.UB, first + 2 * strip + bias, UINT64, first + size)

    def write(
        self,
        job: Job,
        block: Block,
        c: Pointer,
        targets: Sequence[Target],
        unit_flags: UnitFlags | None,
        site: Location,
    ) -> None:
        rows, columns = job.extent(block)
        m, n, width = len(rows), len(columns), job.spec.c_group_width
        scale = None if job.scale is None else self._scale(job.scale, columns, site)
        if self.pipe is Pipe.V:
            for target in targets:
                self._write_in_strips(job, block, c, target, scale, site)
            if self._is_borrowed:
                strips = Region(self._nz, self._nd.limit - self._nz.address)
                self._core.mark_undefined(
                    strips, Pipe.MTE3, "the local workspace of a Matmul object"
                )
            return
        src = layouts.nz_window(c, m, n, round_up(m, FRACTAL_ROWS))
        for i, target in enumerate(targets):
            flags = unit_flags if i == 0 else None, unit_flags if i == len(targets) - 1 else None
            dst, options = target.region(job, block), (job.spec.relu, job.spec.c.column_major)
            self._core.issue(Fixpipe(dst, src, m, n, width, *flags, scale, *options), site)

    def spread_bias(self, c: Pointer, bias: Region, rows: int, site: Location) -> None:
        """Start every row of a block in L0C from the bias."""
        staged = self._into_ub(self._bias, bias, site)
        spread = [*flag_pair(Pipe.M, Pipe.V), LoadBias.of(c, staged, rows)]
        self._core.issue_all([*spread, *flag_pair(Pipe.V, Pipe.M)], site)

    def _scale(self, words: int | Pointer, columns: range, site: Location) -> Scale:
        if isinstance(words, int):
            return Scale(words)
        source = words.at(columns.start).span(len(columns))
        if self.pipe is Pipe.V:
            return Scale(self._into_ub(self._words, source, site))
        buffer = Pointer(Space.FIXPIPE, 0, UINT64, capacity_bytes(Space.FIXPIPE, self._core.soc))
        in_l1, in_buffer = self._words.span(len(columns)), buffer.span(len(columns))
        fetch = [WaitFlag(_WORDS_FREE), Copy(in_l1, source), *flag_pair(Pipe.MTE2, Pipe.FIX)]
        load = [Barrier(Pipe.FIX), Copy(in_buffer, in_l1), SetFlag(_WORDS_FREE), Barrier(Pipe.FIX)]
        self._core.issue_all([*fetch, *load], site)
        return Scale(in_buffer)

    def _into_ub(self, place: Pointer, row: Region, site: Location) -> Region:
        staged = Region(place, row.row_bytes)
        before, after = flag_pair(Pipe.V, Pipe.MTE2), flag_pair(Pipe.MTE2, Pipe.V)
        self._core.issue_all([*before, Copy(staged, row), *after], site)
        if row.base.space is Space.UB:  # then the copy is on the Vector pipe
            self._core.issue(Barrier(Pipe.V), site)
        return staged

    def _write_in_strips(
        self,
        job: Job,
        block: Block,
        c: Pointer,
        target: Target,
        scale: Scale | None,
        site: Location,
    ) -> None:
        m, n = map(len, job.extent(block))
        width = job.spec.c_group_width or FRACTAL_ROWS
        for top in range(0, m, self._strip_rows):
            rows = range(top, min(top + self._strip_rows, m))
            src = layouts.nz_window(
                c.at(top * FRACTAL_ROWS), len(rows), n, round_up(m, FRACTAL_ROWS)
            )
            nz = layouts.nz_window(self._nz, len(rows), n, len(rows), width)
            take = Fixpipe(nz, src, len(rows), n, width, scale=scale)
            self._core.issue_all([take, Barrier(Pipe.V)], site)
            self._place(nz, target.region(job, block, rows), not job.spec.c.is_nz, site)

    def _place(self, nz: Region, dst: Region, row_major: bool, site: Location) -> None:
        reorder = Nz2Nd if row_major else Copy
        if dst.base.space is Space.UB:
            self._core.issue_all([reorder(dst, nz), Barrier(Pipe.V)], site)
            return
        staged = Region(self._nd, dst.row_bytes, dst.rows, dst.row_bytes)
        store = [*flag_pair(Pipe.V, Pipe.MTE3), Copy(dst, staged), Barrier(Pipe.V)]
        self._core.issue_all([*flag_pair(Pipe.MTE3, Pipe.V), reorder(staged, nz), *store], site)
