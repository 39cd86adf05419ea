"""The instruction stream of one base block of C, on the core that has the Cube.

    for each step of K:
        bring the blocks of A and B into L1, unless they are there      MTE2
        load them into the free halves of L0A and L0B                   MTE1
        Mmad                                                            M
    Fixpipe                                                             FIX

Nothing is prefetched: the overlap comes from the scalar unit running ahead until a queue is full.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendsim.api.matmul.copy_in import CopyIn, Geometry, InputMatrix, Resident, Window
from ascendsim.api.matmul.job import Block, Input, Job
from ascendsim.api.matmul.k_loop import KLoops, Note
from ascendsim.api.matmul.output import Output, Target
from ascendsim.api.memory.buffers import Arena
from ascendsim.api.tiling.rules import l1_need
from ascendsim.api.tiling.spec import Operand, Spec, Tiling, l0_bytes
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import layouts
from ascendsim.isa.cube import Mmad, Start, UnitFlags, accumulator
from ascendsim.isa.cube_loads import Fill, LoadBias, LoadWindow
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Instruction, Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import FRACTAL_BYTES, FRACTAL_ROWS, Pointer, Space, capacity_bytes
from ascendsim.isa.scalar import ScalarWork
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag, flag_pair
from ascendsim.numerics.dtypes import UINT64, DataType
from ascendsim.numerics.hf32 import Hf32
from ascendsim.numerics.integers import ceil_div
from ascendsim.source import Location

LABEL = "the Matmul object"

_L0_IDS, _A_IDS, _B_IDS, _BIAS_ID = (FIRST_PRIVATE_ID + 4 * i for i in range(1, 5))
_L0_FREE = [Flag(Pipe.M, Pipe.MTE1, _L0_IDS + half) for half in range(2)]
_BIAS_TABLE_FREE = Flag(Pipe.M, Pipe.MTE1, _BIAS_ID)
# An Mmad of fewer result fractals than this ends before its result can be added to.
_PIPELINED_FRACTALS = 10


class _Stage(NamedTuple):
    """What stays the same from one K step to the next."""

    l0a: tuple[Pointer, ...]
    l0b: tuple[Pointer, ...]
    base_k: int
    step_cycles: int


class _Sum(NamedTuple):
    """The block of C that K steps add to, and how the first and the last of them treat it."""

    c: Pointer
    m: int
    n: int
    start: Start
    bias: Pointer | None
    after_fixpipe: bool
    before_fixpipe: bool
    hf32: Hf32 | None


class _Loop(NamedTuple):
    """The K steps of one base block, over `depth` elements. The first one's blocks are fetched."""

    a: CopyIn | Resident
    b: CopyIn | Resident
    block: Block
    total: _Sum
    steps: range
    depth: int
    windows: tuple[Window, Window]


class Lowering:
    """The buffers and flags of one template and tiling on one core."""

    def __init__(self, core: Core, spec: Spec, tiling: Tiling, site: Location):
        assert core.soc.matmul is not None
        self.spec, self.tiling = spec, tiling
        self._core = core
        self._library = core.soc.matmul
        self._unit_flag = (
            spec.unit_flag and Pipe.FIX in core.pipes and spec.c.space is not Space.L0C
        )
        self._has_bias_table = capacity_bytes(Space.BIAS, core.soc) > 0
        wide, t = accumulator(spec.a.dtype), tiling

        size_a, size_b, size_rows = l1_need(t, spec)
        (l1,) = self._lease(Space.L1, spec.a.dtype, size_a + size_b + size_rows)
        a, b = _geometries(t, size_a // t.depth_a1, size_b // t.depth_b1)
        l1_b = l1._replace(address=l1.address + size_a, dtype=spec.b.dtype)
        self._a = CopyIn(core, l1, a, spec.template, _pipe_into_l1(spec.a), _A_IDS)
        self._b = CopyIn(core, l1_b, b, spec.template, _pipe_into_l1(spec.b), _B_IDS)
        self._bias_l1_free = Flag(Pipe.MTE1, _pipe_into_l1(spec.bias), _BIAS_ID)
        self._bias_l1 = l1._replace(address=l1.address + size_a + size_b, dtype=spec.bias.dtype)

        halves = min(t.db_l0a, t.db_l0b)
        bytes_a = l0_bytes(t.base_m, t.base_k, spec.a.dtype)
        bytes_b = l0_bytes(t.base_n, t.base_k, spec.b.dtype)
        l0a = self._lease(Space.L0A, spec.a.dtype, bytes_a, halves)
        l0b = self._lease(Space.L0B, spec.b.dtype, bytes_b, halves)
        self._stage = _Stage(l0a, l0b, t.base_k, self._library.step_cycles[spec.template])
        self._half = 0
        results = 1 if self._unit_flag else t.db_l0c
        if spec.c.space is Space.L0C:  # the kernel brings its own
            results = 0
        self._l0c = self._lease(Space.L0C, wide, t.base_m * t.base_n * wide.size_bytes, results)
        self._turn = 0
        self._emptied: dict[Pointer, Flag] = {}  # set by a store, and not yet waited for
        self._result_of: Input | None = None  # the A of the block that L0C holds
        self._announced = False
        words = self._bias_l1.at(bool(t.is_bias) * t.base_n).as_type(UINT64)
        self._output = Output(core, spec, tiling, words, LABEL)

        self._free_flags = _L0_FREE[:halves] + self._output.free_flags
        if t.is_bias and self._has_bias_table:
            (self._bias_table,) = self._lease(Space.BIAS, wide, t.base_n * wide.size_bytes)
            self._free_flags += [self._bias_l1_free, _BIAS_TABLE_FREE]
        core.issue_all(map(SetFlag, self._free_flags), site)

    def compute(
        self, job: Job, block: Block, partial_sum: bool, site: Location, into: Pointer | None = None
    ) -> None:
        """Iterate: one base block over all of K, into L0C: its own buffer, or the kernel's."""
        core, org, base_k = self._core, job.org, self._stage.base_k
        a = self._a.begin(
            InputMatrix(
                job.a, not job.a.transposed, job.spec.a.is_nz, job.m, job.k, org.m, org.k_a
            ),
            site,
        )
        b = self._b.begin(
            InputMatrix(job.b, job.b.transposed, job.spec.b.is_nz, job.n, job.k, org.n, org.k_b),
            site,
        )
        core.replay(site, _scalar_work, self._library.block_cycles)
        c, overlaps = (into, False) if into else self._take_result_buffer(partial_sum, site)
        m, n = map(len, job.extent(block))
        start = Start.L0C if partial_sum else Start.ZERO
        total = _Sum(c, m, n, start, None, overlaps, self._unit_flag, job.hf32)
        first = block.k_step or 0
        k_steps = ceil_div(job.k, base_k) if block.k_step is None else first + 1
        windows = a.fetch(block.row, first, site), b.fetch(block.column, first, site)
        if first == 0 and job.bias is not None and not partial_sum:
            bias = job.bias.base.at(block.column * job.tiling.base_n)
            total = self._load_bias(total, bias, site)
        loop = _Loop(a, b, block, total, range(first, k_steps), job.k, windows)
        if a is self._a and b is self._b and self._repeats(loop):
            self._repeat(loop, site)
        else:
            self._run(loop, site)
        self._result_of, self._announced = None if into else job.a, self._unit_flag

    def store(self, job: Job, block: Block, targets: Sequence[Target], site: Location) -> None:
        """GetTensorC: the block in L0C goes to the targets, and the buffer is free again."""
        if self._result_of is not job.a:
            message = "another Matmul object has used L0C since iterate: fetch each result first"
            raise KernelError(Kind.USAGE, message, [site])
        c, out = self._l0c[self._turn], self._output.pipe
        self._settle(c, site)
        if not self._announced:
            self._core.issue_all(flag_pair(Pipe.M, out), site)
        self._output.write(
            job, block, c, targets, UnitFlags.of(c) if self._announced else None, site
        )
        if self._announced:
            self._emptied[c] = UnitFlags.of(c).emptied
        else:
            self._emptied[c] = Flag(out, Pipe.M, _L0_IDS + self._turn)
            self._core.issue(SetFlag(self._emptied[c]), site)
        self._result_of, self._announced = None, False

    def close(self, site: Location) -> None:
        """Wait for every flag that is still set, so that the buffers can be used afresh."""
        self._withdraw(site)
        self._core.issue_all(map(WaitFlag, [*self._free_flags, *self._emptied.values()]), site)
        self._a.close(site)
        self._b.close(site)

    def _run(self, loop: _Loop, site: Location, notes: list[Note] | None = None) -> None:
        a, b, block, total, steps, depth, windows = loop
        base_k, step = self._stage.base_k, steps.start
        while step < steps.stop:
            if step > steps.start:
                windows = a.fetch(block.row, step, site), b.fetch(block.column, step, site)
            # The steps up to the next copy into L1 are issued as one block.
            stop = min(
                step - step % a.tile_k + a.tile_k, step - step % b.tile_k + b.tile_k, steps.stop
            )
            k = min(stop * base_k, depth) - step * base_k
            ends = step == steps.start, stop == steps.stop
            args = self._stage, total, *windows, k, self._half, ends
            if notes is not None:
                notes.append((_k_steps, args, None))
            self._core.replay(site, _k_steps, *args)
            self._half = (self._half + stop - step) % len(self._stage.l0a)
            step = stop

    def _repeats(self, loop: _Loop) -> bool:
        """Whether the loop copies tiles, and can be kept for other base blocks."""
        a, b = self._a, self._b
        is_long = len(loop.steps) > min(a.tile_k, b.tile_k)
        is_allowed = self._core.launch.settings.shortcuts.call_memo
        return is_long and is_allowed and a.repeats() and b.repeats()

    def _repeat(self, loop: _Loop, site: Location) -> None:
        a, b, loops = self._a, self._b, self._core.launch.state(KLoops)
        (of_a, origin_a), (of_b, origin_b) = a.outlook(loop.block.row), b.outlook(loop.block.column)
        key = of_a, of_b, self._stage, self._half, loop.total, loop.steps, loop.windows
        if (known := loops.known.get(key)) is not None:
            known.issue(self._core, [origin_a, origin_b], site)
            self._half, after_a, after_b = known.after
            a.restore(after_a)
            b.restore(after_b)
            return
        notes: list[Note] = []
        a.notes, a.note_as, b.notes, b.note_as = notes, (0, origin_a[1]), notes, (1, origin_b[1])
        self._run(loop, site, notes)
        a.notes = b.notes = None
        loops.keep(key, notes, (self._half, a.save(), b.save()))

    def _take_result_buffer(self, partial_sum: bool, site: Location) -> tuple[Pointer, bool]:
        """The buffer, and whether the first Mmad overlaps the Fixpipe that empties it."""
        self._withdraw(site)
        if not partial_sum and self._result_of is None:
            self._turn = (self._turn + 1) % len(self._l0c)
        c = self._l0c[self._turn]
        overlaps = self._unit_flag and self._emptied.get(c) == UnitFlags.of(c).emptied
        if overlaps:
            del self._emptied[c]
        self._settle(c, site)
        return c, overlaps

    def _settle(self, c: Pointer, site: Location) -> None:
        if c in self._emptied:
            self._core.issue(WaitFlag(self._emptied.pop(c)), site)

    def _withdraw(self, site: Location) -> None:
        """No Fixpipe follows the last Mmad after all: take back its unit flags."""
        if self._announced:
            begun, finished, _ = UnitFlags.of(self._l0c[self._turn])
            self._core.issue_all([WaitFlag(begun), WaitFlag(finished)], site)
            self._announced = False

    def _load_bias(self, total: _Sum, bias: Pointer, site: Location) -> _Sum:
        if not self._has_bias_table:
            self._output.spread_bias(total.c, bias.span(total.n), total.m, site)
            return total._replace(start=Start.L0C)
        places = self._bias_table, self._bias_l1, self._bias_l1_free
        self._core.replay(site, _fill_bias_table, bias, *places, total.n)
        return total._replace(start=Start.BIAS, bias=self._bias_table)

    def _lease(
        self, space: Space, dtype: DataType, size_bytes: int, count: int = 1
    ) -> tuple[Pointer, ...]:
        first = self._core.state(Arena).lease(space, count * size_bytes, LABEL, FRACTAL_BYTES)
        self._core.mark_private(space, range(first, first + count * size_bytes))
        starts = (first + i * size_bytes for i in range(count))
        return tuple(Pointer(space, start, dtype, start + size_bytes) for start in starts)


def _geometries(t: Tiling, block_bytes_a: int, block_bytes_b: int) -> tuple[Geometry, Geometry]:
    kept_a, kept_b = (t.step_m, 1) if t.iterate_order == 1 else (1, t.step_n)
    return (
        Geometry(t.base_m, t.base_k, t.step_m, t.step_k_a, t.depth_a1, block_bytes_a, kept_a),
        Geometry(t.base_n, t.base_k, t.step_n, t.step_k_b, t.depth_b1, block_bytes_b, kept_b),
    )


def _scalar_work(cycles: int) -> Iterator[Instruction]:
    yield ScalarWork(cycles)


def _pipe_into_l1(operand: Operand) -> Pipe:
    return Pipe.MTE3 if operand.space is Space.UB else Pipe.MTE2


def _fill_bias_table(
    bias: Pointer, table: Pointer, l1: Pointer, l1_free: Flag, n: int
) -> Iterator[Instruction]:
    yield WaitFlag(l1_free)
    if bias.space is Space.L1:
        l1 = bias
    else:
        yield Copy(l1.span(n), bias.span(n))
        yield from flag_pair(l1_free.dst, Pipe.MTE1)
    yield WaitFlag(_BIAS_TABLE_FREE)
    yield LoadBias.of(table, l1.span(n))
    yield SetFlag(l1_free)


def _k_steps(
    stage: _Stage, total: _Sum, a: Window, b: Window, k: int, half: int, ends: tuple[bool, bool]
) -> Iterator[Instruction]:
    """The steps over `k` elements that are in L1. `ends` says if they begin and end the sum."""
    yield from (WaitFlag(window.arrival) for window in (a, b) if window.arrival)
    for done in range(0, k, stage.base_k):
        length = min(stage.base_k, k - done)
        first, last = ends[0] and done == 0, ends[1] and done + length == k
        l0a, l0b = stage.l0a[half], stage.l0b[half]
        yield ScalarWork(stage.step_cycles)
        yield WaitFlag(_L0_FREE[half])
        yield _load(l0a, a, total.m, done, length)
        yield _load(l0b, b, total.n, done, length)
        yield from flag_pair(Pipe.MTE1, Pipe.M, _L0_IDS + half)
        yield Mmad(
            total.c,
            l0a,
            l0b,
            total.m,
            total.n,
            length,
            start=total.start if first else Start.L0C,
            bias=total.bias if first else None,
            after_fixpipe=first and total.after_fixpipe,
            before_fixpipe=last and total.before_fixpipe,
            hf32=total.hf32,
        )
        if (total.m // FRACTAL_ROWS) * (total.n // FRACTAL_ROWS) < _PIPELINED_FRACTALS:
            yield Barrier(Pipe.M)
        if first and total.bias:
            yield SetFlag(_BIAS_TABLE_FREE)
        yield SetFlag(_L0_FREE[half])
        half = (half + 1) % len(stage.l0a)


def _load(dst: Pointer, window: Window, outer: int, done: int, length: int) -> Instruction:
    if window.constant is not None:
        return Fill(layouts.fractals(dst, outer, length), window.constant)
    along_outer = range(window.outer, window.outer + outer)
    along_k = range(window.k + done, window.k + done + length)
    rows, columns = (along_outer, along_k) if window.k_major else (along_k, along_outer)
    return LoadWindow.of(dst, window.tile, window.pitch_rows, rows, columns, not window.k_major)
