"""Basic instructions over the rows of a matrix: the steps that library calls are made of.

Each function issues as few instructions as the layout allows, and then a barrier.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ascendsim.api.vector.scratch import in_turn
from ascendsim.api.vector.sequences import spread_over_blocks
from ascendsim.core.core import Core
from ascendsim.isa import elementwise
from ascendsim.isa.casts import nearest_cast
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Pointer, Region, c0
from ascendsim.isa.reduction import Operation, Reduce
from ascendsim.isa.scattered import Bits
from ascendsim.isa.selection import CMPMODE, Compare, GatherMask, Select
from ascendsim.isa.sync import Barrier
from ascendsim.isa.vector import Elementwise, Lanes, Loop, VectorOp, lanes_of
from ascendsim.numerics.dtypes import BIT, UINT8, UINT16, DataType
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc import support

NZ_COLUMNS = 16
COMBINES = {"sum": elementwise.add, "max": elementwise.max_, "min": elementwise.min_}
_ALL_LANES = 7  # the pattern of gather_mask that keeps every running lane


class Rows(NamedTuple):
    """A matrix. With a pitch of 0 one row stands for all. With `is_spread`, a row is one block or,
    at a pitch of 1, one element, which stands for all of its columns. With a `strip_pitch` it is in
    NZ, and its strips of 16 columns are that far apart."""

    base: Pointer
    rows: int
    columns: int
    pitch: int
    is_spread: bool = False
    strip_pitch: int = 0

    @classmethod
    def line(cls, base: Pointer, count: int) -> "Rows":
        return cls(base, 1, count, count)

    @classmethod
    def padded(cls, base: Pointer, rows: int, columns: int) -> "Rows":
        """Each row starts at a block."""
        return cls(base, rows, columns, round_up(columns, c0(base.dtype)))

    @property
    def dtype(self) -> DataType:
        return self.base.dtype

    @property
    def is_packed(self) -> bool:
        return self.is_spread and self.pitch == 1

    @property
    def region(self) -> Region:
        if self.is_spread:
            return self.base.span(self.rows * self.pitch)
        if self.strip_pitch:
            strips = ceil_div(self.columns, NZ_COLUMNS)
            return self.base.matrix(strips, self.rows * NZ_COLUMNS, self.strip_pitch)
        if self.rows == 1 or not self.pitch:
            return self.base.span(self.columns)
        return self.base.matrix(self.rows, self.columns, self.pitch)

    def like(self, base: Pointer) -> "Rows":
        return self._replace(base=base)

    def per_row(self, base: Pointer, is_packed: bool = True) -> "Rows":
        return Rows(base, self.rows, self.columns, 1 if is_packed else c0(base.dtype), True)

    def per_column(self, base: Pointer) -> "Rows":
        return Rows(base, self.rows, self.columns, 0)

    def part(self, first: int, rows: int) -> "Rows":
        return self._replace(base=self.base.at(first * self.pitch), rows=rows)

    def cut(self, first: int, columns: int) -> "Rows":
        if self.strip_pitch:
            first = first // NZ_COLUMNS * self.strip_pitch
        return self._replace(base=self.base.at(0 if self.is_spread else first), columns=columns)

    def as_halves(self) -> "Rows":
        """The same bytes, as uint16."""
        columns, pitch, strips = (
            ceil_div(size * self.dtype.bits, 16)
            for size in (self.columns, self.pitch, self.strip_pitch)
        )
        return Rows(self.base.as_type(UINT16), self.rows, columns, pitch, self.is_spread, strips)

    def along(self, row: int, loop: Loop) -> Lanes:
        base = self.base.at(row * self.pitch)
        return Lanes(base, loop, 0, 0) if self.is_spread else Lanes.packed(base, loop)

    def down(self, column: int, loop: Loop) -> Lanes:
        base = self.cut(column, 0).base
        return Lanes(base, loop, 0 if self.is_spread else 1, self.pitch // c0(self.dtype))

    def strip(self, lanes: int, column: int = 0, width: int = 0) -> Loop:
        """A repeat for each row."""
        return Loop.masked(lanes, self.rows, (1 << min(self.columns - column, width or lanes)) - 1)


def together(core: Core, instructions: Iterable[Instruction]) -> None:
    """Issue instructions that do not depend on each other."""
    core.issue_all((*instructions, Barrier(Pipe.V)))


def _calls(*operands: Rows) -> Iterator[list[Lanes]]:
    """One call if the rows lie end to end; else one for each row or each strip, if fewer."""
    shape, dtypes = operands[0], [each.dtype for each in operands]
    lanes = lanes_of(*dtypes)
    is_nz = any(each.strip_pitch for each in operands)
    if not is_nz and all(x.pitch == shape.columns and not x.is_spread for x in operands):
        loop = Loop.counted(lanes, shape.rows * shape.columns)
        yield [each.along(0, loop) for each in operands]
    elif not is_nz and (BIT in dtypes or shape.rows < ceil_div(shape.columns, lanes)):
        loop = Loop.counted(lanes, shape.columns)
        yield from ([each.along(row, loop) for each in operands] for row in range(shape.rows))
    else:
        width = NZ_COLUMNS if is_nz else lanes
        for column in range(0, shape.columns, width):
            loop = shape.strip(lanes, column, width)
            yield [each.down(column, loop) for each in operands]


def apply(core: Core, op: VectorOp, dst: Rows, *sources: Rows, scalar: float = 0) -> None:
    calls = _calls(dst, *sources)
    together(core, (Elementwise(op, first, tuple(rest), scalar) for first, *rest in calls))


def fill(core: Core, dst: Rows, value: float) -> None:
    apply(core, elementwise.duplicate, dst, scalar=value)


def convert(core: Core, dst: Rows, src: Rows) -> None:
    """A cast, or a move between equal types. A chip without `copy` ors the bits with themselves."""
    if dst.dtype is not src.dtype:
        apply(core, nearest_cast(core.soc, src.dtype, dst.dtype), dst, src)
    elif support.takes(core.soc, "copy", dst.dtype):
        apply(core, elementwise.copy, dst, src)
    elif dst.dtype.is_float() and (dst.strip_pitch or src.strip_pitch):
        apply(core, elementwise.muls, dst, src, scalar=1)
    else:
        apply(core, elementwise.bitwise_or, dst.as_halves(), src.as_halves(), src.as_halves())


def _bits(lanes: Lanes) -> Bits:
    return Bits(lanes.base.as_type(UINT8), lanes.loop, lanes.loop.lanes)


def compare(core: Core, mode: CMPMODE, dst: Rows, sources: Sequence[Rows], scalar: float) -> None:
    calls = _calls(dst, *sources)
    together(core, (Compare(_bits(to), a, b[0] if b else scalar, mode) for to, a, *b in calls))


def select(core: Core, dst: Rows, sources: Sequence[Rows], scalar: float) -> None:
    """The last source has the bits."""
    calls = _calls(dst, *sources)
    together(core, (Select(to, _bits(bits), a, b[0] if b else scalar) for to, a, *b, bits in calls))


def spread(core: Core, dst: Pointer, src: Pointer, count: int) -> None:
    """Fills a block with each element."""
    together(core, [spread_over_blocks(dst, src, count)])


def pack(core: Core, dst: Pointer, src: Rows) -> None:
    """Puts the rows end to end, without their padding."""
    if src.dtype.bits < 16:
        dst, src = dst.as_type(UINT16), src.as_halves()
    lanes = src.down(0, Loop.masked(src.columns, src.rows))
    together(core, [GatherMask(dst, lanes, _ALL_LANES, src.rows * src.columns)])


def fold_across(core: Core, op: VectorOp, total: Rows, rest: Rows) -> None:
    """Combines `rest`, a repeat at a time, into `total`, which has one repeat for each row."""
    lanes = lanes_of(rest.dtype)
    if rest.rows < ceil_div(rest.columns, lanes):
        loop = Loop.counted(lanes, rest.columns)
        totals = [total.along(row, loop)._replace(repeat_stride=0) for row in range(rest.rows)]
        calls = [(each, (rest.along(row, loop), each)) for row, each in enumerate(totals)]
        together(core, (Elementwise(op, *call, in_order=True) for call in calls))
        return
    for column in range(0, rest.columns, lanes):
        into = total.down(0, loop := rest.strip(lanes, column))
        in_turn(core, [Elementwise(op, into, (rest.down(column, loop), into))])


def reduce_rows(
    core: Core, name: str, operation: Operation, dst: Pointer, src: Rows, work: Pointer | None
) -> None:
    """One element for each row. Long rows are folded into `work`, or else into their own start."""
    lanes = lanes_of(src.dtype)
    if src.columns > lanes:
        rest, src = src.cut(lanes, src.columns - lanes), src.cut(0, lanes)
        if work is not None:
            convert(core, total := Rows(work.as_type(src.dtype), src.rows, lanes, lanes), src)
            src = total
        fold_across(core, COMBINES[operation], src, rest)
    together(core, [Reduce(name, operation, "repeat", dst, src.down(0, src.strip(lanes)))])


def reduce_columns(core: Core, op: VectorOp, dst: Pointer, src: Rows, work: Pointer | None) -> None:
    """One element for each column. The rows are halved in `work`, or else where they are."""
    result = Rows.line(dst, src.columns)
    while src.rows > 2:
        half, kept = src.rows // 2, ceil_div(src.rows, 2)
        into = Rows.padded(work.as_type(src.dtype), kept, src.columns) if work else src
        apply(core, op, into.part(0, half), src.part(0, half), src.part(kept, half))
        if kept > half and into.base != src.base:
            convert(core, into.part(half, 1), src.part(half, 1))
        src = into.part(0, kept)
    if src.rows == 2:
        apply(core, op, result, src.part(0, 1), src.part(1, 1))
    else:
        convert(core, result, src)
