"""Library calls that work along the rows of a matrix: softmax and RMS normalisation.

They compute in float32, on as many rows at a time as the work space holds.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.api.vector.scratch import check_operands, in_turn, leave_undefined, work_space
from ascendsim.api.vector.sequences import spread_over_blocks
from ascendsim.core.core import Core
from ascendsim.isa import elementwise
from ascendsim.isa.casts import nearest_cast
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, c0
from ascendsim.isa.reduction import Operation, Reduce
from ascendsim.isa.vector import REPEAT_BYTES, Elementwise, Lanes, Loop, VectorOp, lanes_of
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.integers import ceil_div

Steps = Iterator[Instruction]

_LANES = lanes_of(FLOAT32)
_BLOCK = c0(FLOAT32)
_NZ_COLUMNS = 16
_RMSNORM = "adv.rmsnorm"
_ALIGNED_ROWS = 16  # one value for each of so many rows makes whole blocks in any type


class Rows(NamedTuple):
    """A matrix. With `is_spread`, a row is one block, which stands for all of its columns."""

    base: Pointer
    rows: int
    columns: int
    pitch: int
    is_spread: bool = False

    @property
    def spread(self) -> "Rows":
        return self._replace(is_spread=True)

    def part(self, first: int, rows: int) -> "Rows":
        return self._replace(base=self.base.at(first * self.pitch), rows=rows)

    def along(self, row: int, loop: Loop) -> Lanes:
        base = self.base.at(row * self.pitch)
        return Lanes(base, loop, 0, 0) if self.is_spread else Lanes.packed(base, loop)

    def down(self, column: int, loop: Loop) -> Lanes:
        stride = self.pitch // c0(self.base.dtype)
        if self.is_spread:
            return Lanes(self.base, loop, 0, stride)
        return Lanes(self.base.at(column), loop, 1, stride)

    def strip(self, column: int) -> Loop:
        return Loop.masked(_LANES, self.rows, (1 << min(self.columns - column, _LANES)) - 1)


def _apply(op: VectorOp, dst: Rows, *sources: Rows, scalar: float = 0) -> Steps:
    """One call if the rows lie end to end; else one for each row or each strip, if fewer."""
    operands = (dst, *sources)
    if all(each.pitch == dst.columns and not each.is_spread for each in operands):
        loop = Loop.counted(_LANES, dst.rows * dst.columns)
        calls = [[each.along(0, loop) for each in operands]]
    elif dst.rows < ceil_div(dst.columns, _LANES):
        loop = Loop.counted(_LANES, dst.columns)
        calls = [[each.along(row, loop) for each in operands] for row in range(dst.rows)]
    else:
        strips = range(0, dst.columns, _LANES)
        calls = [[each.down(at, dst.strip(at)) for each in operands] for at in strips]
    for written, *read in calls:
        yield Elementwise(op, written, tuple(read), scalar)


class _Work:
    """Hands out float32 matrices of `rows` rows from the work space."""

    def __init__(self, core: Core, name: str, space: Region, rows: int):
        self._soc, self._name, self.rows = core.soc, name, rows
        self._free = space.base.as_type(FLOAT32)
        self._folded, self._compact = self.take(_LANES), self.take(_BLOCK).base

    @staticmethod
    def row_bytes(columns: int, blocks: int) -> int:
        return REPEAT_BYTES + (1 + blocks) * BLOCK_BYTES + columns * FLOAT32.size_bytes

    def take(self, columns: int = _BLOCK) -> Rows:
        base, self._free = self._free, self._free.at(self.rows * columns)
        return Rows(base, self.rows, columns, columns)

    def convert(self, dst: Rows, src: Rows) -> Steps:
        if dst.base.dtype is src.base.dtype:
            return _apply(elementwise.muls, dst, src, scalar=1)
        return _apply(nearest_cast(self._soc, src.base.dtype, dst.base.dtype), dst, src)

    def reduce(self, operation: Operation, dst: Rows, src: Rows) -> Steps:
        """Folds each row into one repeat, reduces that, and fills a block with the result."""
        op, folded = elementwise.add if operation == "sum" else elementwise.max_, self._folded
        rest = Rows(src.base.at(_LANES), src.rows, src.columns - _LANES, src.pitch)
        if rest.columns > 0:
            yield from self.convert(folded, src)
            if rest.rows < ceil_div(rest.columns, _LANES):
                loop = Loop.counted(_LANES, rest.columns)
                for row in range(rest.rows):
                    total = folded.along(row, loop)._replace(repeat_stride=0)
                    yield Elementwise(op, total, (rest.along(row, loop), total), in_order=True)
            else:
                for column in range(0, rest.columns, _LANES):
                    total = folded.down(0, loop := rest.strip(column))
                    yield Elementwise(op, total, (rest.down(column, loop), total))
            src = folded
        yield Reduce(self._name, operation, "repeat", self._compact, src.down(0, src.strip(0)))
        yield spread_over_blocks(dst.base, self._compact, self.rows)

    def load(self, dst: Rows, statistic: Pointer, first: int, is_compact: bool) -> Steps:
        """A value for each row, from a tensor that has a block for each or, if compact, one."""
        if is_compact:
            yield from self.convert(self._line(self._compact), self._line(statistic.at(first)))
            yield spread_over_blocks(dst.base, self._compact, self.rows)
        else:
            yield from self.convert(dst, self._blocks(statistic, first))

    def store(self, statistic: Pointer, src: Rows, first: int, is_compact: bool) -> Steps:
        if is_compact:
            yield Reduce(self._name, "max", "repeat", self._compact, src.down(0, src.strip(0)))
            yield from self.convert(self._line(statistic.at(first)), self._line(self._compact))
        else:
            yield from self.convert(self._blocks(statistic, first), src.spread)

    def _line(self, base: Pointer) -> Rows:
        return Rows(base, 1, self.rows, self.rows)

    def _blocks(self, base: Pointer, first: int) -> Rows:
        return Rows(base.at(first * c0(base.dtype)), self.rows, c0(base.dtype), c0(base.dtype))


class Update(NamedTuple):
    """The state of an online softmax before this tile, and where its rescaling factor goes."""

    old_sum: Pointer
    old_max: Pointer
    factor: Pointer
    tile_max: Pointer | None


class Softmax(NamedTuple):
    """Columns from `valid_columns` on are padding: they are computed, but count for nothing."""

    name: str
    dst: Pointer
    src: Pointer
    sum: Pointer
    max: Pointer
    rows: int
    columns: int
    valid_columns: int
    is_nz: bool
    divides: bool = True
    is_compact: bool = False
    update: Update | None = None

    @property
    def is_staged(self) -> bool:
        return self.is_nz or self.src.dtype is not FLOAT32


def softmax(core: Core, call: Softmax, temporary: Pointer | None) -> None:
    size = call.rows * call.columns
    check_operands(core, call.name, call.dst.span(size), call.src.span(size))
    row_bytes = _Work.row_bytes(call.columns * call.is_staged, 4 if call.update else 2)
    unit = min(_ALIGNED_ROWS, call.rows) if call.is_compact else 1
    space, units = work_space(
        core, call.name, temporary, unit * row_bytes, ceil_div(call.rows, unit)
    )
    for first in range(0, call.rows, unit * units):
        work = _Work(core, call.name, space, min(unit * units, call.rows - first))
        in_turn(core, _softmax_steps(call, work, first))
    leave_undefined(core, space, call.name)


def _pieces(
    call: Softmax, tensor: Pointer, staged: Rows, first: int
) -> Iterator[tuple[Rows, Rows]]:
    """The staged rows beside their place in a tensor, which in NZ is a strip at a time."""
    width = _NZ_COLUMNS if call.is_nz else call.columns
    for column in range(0, call.columns, width):
        strip = Rows(tensor.at(column * call.rows), call.rows, width, width)
        place = strip.part(first, staged.rows)
        yield staged._replace(base=staged.base.at(column), columns=width), place


def _softmax_steps(call: Softmax, work: _Work, first: int) -> Steps:
    src, out = (
        Rows(base, call.rows, call.columns, call.columns).part(first, work.rows)
        for base in (call.src, call.dst)
    )
    if call.is_staged:
        src = out = work.take(call.columns)
        for staged, place in _pieces(call, call.src, src, first):
            yield from work.convert(staged, place)
    largest, total, at = work.take(), work.take(), (first, call.is_compact)
    yield from work.reduce("max", largest, src._replace(columns=call.valid_columns))
    if update := call.update:
        factor, carried = work.take(), work.take()
        yield from work.load(factor, update.old_max, *at)
        yield from work.load(carried, update.old_sum, *at)
        if update.tile_max:
            yield from work.store(update.tile_max, largest, *at)
        yield from _apply(elementwise.max_, largest, largest, factor)
        yield from _apply(elementwise.sub, factor, factor, largest)
        yield from _apply(elementwise.exp, factor, factor)
        yield from _apply(elementwise.mul, carried, carried, factor)
        yield from work.store(update.factor, factor, *at)
    yield from _apply(elementwise.sub, out, src, largest.spread)
    yield from _apply(elementwise.exp, out, out)
    yield from work.reduce("sum", total, out._replace(columns=call.valid_columns))
    if update:
        yield from _apply(elementwise.add, total, total, carried)
    if call.divides:
        yield from _apply(elementwise.div, out, out, total.spread)
    yield from work.store(call.max, largest, *at)
    yield from work.store(call.sum, total, *at)
    if call.is_staged:
        for staged, place in _pieces(call, call.dst, out, first):
            yield from work.convert(place, staged)


class RmsNorm(NamedTuple):
    """`dst` and `src` have the columns that count; `inverse_length` turns a sum into the mean."""

    dst: Rows
    src: Rows
    gamma: Pointer
    epsilon: float
    inverse_length: float


def rmsnorm(core: Core, call: RmsNorm, temporary: Pointer | None) -> None:
    dst, src = (x.base.matrix(x.rows, x.columns, x.pitch) for x in (call.dst, call.src))
    check_operands(core, _RMSNORM, dst, src, call.gamma.span(call.src.columns))
    rows, is_staged = call.src.rows, call.src.base.dtype is not FLOAT32
    pitch = call.src.pitch
    gamma_bytes, row_bytes = is_staged * pitch * 4, _Work.row_bytes(pitch * (1 + is_staged), 1)
    space, most = work_space(core, _RMSNORM, temporary, row_bytes, rows, gamma_bytes)
    rest = Region(space.base.at(gamma_bytes), space.row_bytes - gamma_bytes)
    gamma = Rows(call.gamma, 1, call.src.columns, 0)
    if is_staged:
        widened = gamma._replace(base=space.base.as_type(FLOAT32))
        in_turn(core, _apply(nearest_cast(core.soc, call.gamma.dtype, FLOAT32), widened, gamma))
        gamma = widened
    for first in range(0, rows, most):
        work = _Work(core, _RMSNORM, rest, min(most, rows - first))
        in_turn(core, _rmsnorm_steps(call, work, first, gamma))
    leave_undefined(core, space, _RMSNORM)


def _rmsnorm_steps(call: RmsNorm, work: _Work, first: int, gamma: Rows) -> Steps:
    dst, src = (each.part(first, work.rows) for each in (call.dst, call.src))
    squares, mean, out = work.take(src.pitch)._replace(columns=src.columns), work.take(), dst
    if src.base.dtype is not FLOAT32:
        out = work.take(src.pitch)._replace(columns=src.columns)
        yield from work.convert(out, src)
        src = out
    yield from _apply(elementwise.mul, squares, src, src)
    yield from work.reduce("sum", mean, squares)
    yield from _apply(elementwise.muls, mean, mean, scalar=call.inverse_length)
    yield from _apply(elementwise.adds, mean, mean, scalar=call.epsilon)
    yield from _apply(elementwise.sqrt, mean, mean)
    yield from _apply(elementwise.div, out, src, mean.spread)
    yield from _apply(elementwise.mul, out, out, gamma)
    if out is not dst:
        yield from work.convert(dst, out)
