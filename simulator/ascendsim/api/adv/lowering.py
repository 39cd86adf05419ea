"""Gives the values of a formula their buffers, and issues its steps a piece at a time.

A piece is as many rows as the work space holds. A vector, or a formula that reduces columns, is
split into pieces of columns instead.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from ascendsim.api.adv import rows
from ascendsim.api.adv.programs import Fold, Step, Value, Varies
from ascendsim.api.adv.rows import Rows
from ascendsim.api.vector.scratch import (
    Room,
    buffer_bytes,
    check_operands,
    leave_undefined,
    work_space,
)
from ascendsim.core.core import Core
from ascendsim.errors import Kind
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, c0
from ascendsim.isa.overlap import share_bytes
from ascendsim.isa.selection import CMPMODE
from ascendsim.isa.vector import REPEAT_BYTES, VectorOp, lanes_of
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, UINT8
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc

# It takes a `Value`, or None, for each input, and returns one or a tuple for the outputs.
Formula: TypeAlias = Callable[..., Any]
Operands: TypeAlias = Sequence[Rows | None]


def _varies(operand: Rows) -> Varies:
    if operand.is_spread:
        return Varies.BY_ROW
    return Varies.BY_BOTH if operand.pitch else Varies.BY_COLUMN


def _meet(a: Region, b: Region) -> bool:
    return a.base.address < b.end and b.base.address < a.end


class Plan:
    """Where each value of a formula lives: in an operand, or in a slot of the work space."""

    def __init__(
        self, soc: Soc, formula: Formula, outputs: Operands, inputs: Operands, reuses: bool = False
    ):
        self.steps: list[Value] = []
        self.inputs: dict[Value, Rows] = {}
        self.homes: dict[Value, Rows] = {}  # of the steps that write into an output
        results = formula(*(self._input(soc, each) if each else None for each in inputs))
        results = results if isinstance(results, tuple) else (results,)
        for value, output in zip(results, outputs, strict=True):
            if output is not None:
                self._output(value, output)
        self._last_use = {each: at for at, step in enumerate(self.steps) for each in step.sources}
        kept = {*self.homes, *(() if reuses else self.inputs)}
        self.slots: dict[Value, int] = {}
        self._assign_slots()
        folds = [(at, step) for at, step in enumerate(self.steps) if isinstance(step.op, Fold)]
        # A reduction folds its source where it is, if nothing needs that any more.
        self.needs_copy = {
            step
            for at, step in folds
            if (src := step.sources[0]).varies is Varies.BY_BOTH
            and (src in kept or self._last_use[src] > at)
        }
        self._measure([step for _, step in folds])

    def _input(self, soc: Soc, operand: Rows) -> Value:
        value = Value(soc, self.steps, operand.dtype, _varies(operand))
        self.inputs[value] = operand
        if not operand.strip_pitch:
            return value
        return value.then(Step.MOVE) if value.dtype is FLOAT32 else value.cast(FLOAT32)

    def _output(self, value: Value, output: Rows) -> None:
        is_late = output.is_packed and output.dtype not in (value.dtype, FLOAT16, FLOAT32)
        if is_late:  # such a type cannot be reduced, so the cast comes after the packing
            self.homes[value.then(Fold("max"), to=output.dtype)] = output
            return
        value = value.cast(output.dtype)
        is_used = any(value in step.sources for step in self.steps)
        if output.is_packed and (is_used or not isinstance(value.op, Fold)):
            value = value.of_rows("max")  # of a block of equal values
        elif (
            value in self.inputs
            or value in self.homes
            or (output.strip_pitch and is_used)
            or self.steps.index(value) < self._free_from(output)
        ):
            value = value.then(Step.MOVE)
        self.homes[value] = output

    def _free_from(self, output: Rows) -> int:
        """The last step that reads an input which lies where this output goes."""
        aliases = {v for v, each in self.inputs.items() if _meet(each.region, output.region)}
        steps = enumerate(self.steps) if aliases else ()
        return max((at for at, step in steps if aliases.intersection(step.sources)), default=0)

    def _assign_slots(self) -> None:
        """A result takes the place of a source of its width that nothing needs any more. The last
        matrix that is written serves as a slot until then, and has the number -1."""
        spare, window = None, range(0)
        for value, output in self.homes.items():
            if value.varies is Varies.BY_BOTH and not output.strip_pitch:
                spare, window = output, range(self._free_from(output), self.steps.index(value) + 1)
        self.spare, slots = spare, self.slots
        live: set[Value] = set()
        for at, step in enumerate(self.steps):
            ending = {each for each in step.sources if self._last_use[each] == at}
            if step not in self.homes:
                rivals = (v for v in live if v not in ending or v.dtype.bits != step.dtype.bits)
                taken = {slots[v] for v in rivals if v.varies is step.varies}
                fits_spare = (
                    spare is not None
                    and (step.varies, step.dtype.bits) == (Varies.BY_BOTH, spare.dtype.bits)
                    and at in window
                    and self._last_use.get(step, at) in window
                )
                slots[step] = min(set(range(-fits_spare, len(taken) + 1)) - taken)
                if step in self._last_use:
                    live.add(step)
            live -= ending

    def _measure(self, folds: Sequence[Value]) -> None:
        operands = [*self.inputs.values(), *self.homes.values()]
        self.shape = shape = operands[0]
        self.counts: Counter[Varies] = Counter()
        for value, slot in self.slots.items():
            self.counts[value.varies] = max(self.counts[value.varies], slot + 1)
        self.widest = max((v.dtype for v in (*self.inputs, *self.steps)), key=lambda t: t.bits)
        across = [step for step in folds if step.varies is Varies.BY_ROW]
        self.by_columns = len(across) < len(folds) or (shape.rows == 1 and not across)
        late = [step.dtype for step in across if step.dtype is not step.sources[0].dtype]
        self.spreads = bool(late) or any(not self.homes.get(x, shape).is_packed for x in across)
        is_short = not self.by_columns and shape.columns <= lanes_of(self.widest)
        self.copies = bool(self.needs_copy) and not is_short
        self.fixed_bytes = shape.rows * BLOCK_BYTES * sum(x.is_packed for x in self.inputs.values())
        if self.by_columns:
            self.unit = max(lanes_of(self.widest), *(c0(each.dtype) for each in operands))
            self.units = ceil_div(shape.columns, self.unit)
            none, one = (sum(self.sizes(shape.rows, n * self.unit)) for n in range(2))
        else:
            self.unit = min(max(map(c0, late), default=1), shape.rows)
            self.units = ceil_div(shape.rows, self.unit)
            none, one = (sum(self.sizes(n * self.unit, shape.columns)) for n in range(2))
        self.fixed_bytes += none
        self.unit_bytes = one - none

    def slot_bytes(self, varies: Varies, height: int, width: int) -> int:
        row_bytes = buffer_bytes(self.widest, width) if Varies.BY_COLUMN in varies else BLOCK_BYTES
        return row_bytes * (height if Varies.BY_ROW in varies else 1)

    def sizes(self, height: int, width: int) -> tuple[int, int, int]:
        """The bytes of a piece's slots, of its copy for folding, and of its reduced rows."""
        slots = sum(n * self.slot_bytes(kind, height, width) for kind, n in self.counts.items())
        halved = self.slot_bytes(Varies.BY_BOTH, ceil_div(height, 2), width)
        copy = halved if self.by_columns else height * REPEAT_BYTES
        return slots, copy * self.copies, height * BLOCK_BYTES * self.spreads


def evaluate(
    core: Core,
    name: str,
    formula: Formula,
    outputs: Operands,
    inputs: Operands,
    temporary: Pointer | None,
    reuses: bool = False,
) -> None:
    """With `reuses`, the inputs may be overwritten. Outputs that are None are not stored."""
    shape = next(each for each in inputs if each)
    if not shape.rows * shape.columns:
        return
    written, read = ([each.region for each in side if each] for side in (outputs, inputs))
    for region in written:
        check_operands(core, name, region, *read)
    plan = Plan(core.soc, formula, outputs, inputs, reuses)
    space, units = work_space(core, name, temporary, plan.unit_bytes, plan.units, plan.fixed_bytes)
    if space.size_bytes and any(share_bytes(space, each) for each in (*written, *read)):
        message = (
            f"the work space of {name} overlaps its operands, and the call overwrites them while "
            "it runs"
        )
        core.launch.warnings.add(Kind.OVERLAP, message)
    room, operands = Room(space.base), plan.inputs | plan.homes
    for value, operand in plan.inputs.items():
        if operand.is_packed:
            blocks = room.take(operand.dtype, shape.rows * c0(operand.dtype))
            rows.spread(core, blocks, operand.base, shape.rows)
            operands[value] = shape.per_row(blocks, is_packed=False)
    for value, slot in plan.slots.items():
        if slot < 0 and plan.spare:
            operands[value] = plan.spare.like(plan.spare.base.as_type(value.dtype))
    total, take = (shape.columns, Rows.cut) if plan.by_columns else (shape.rows, Rows.part)
    for first in range(0, total, units * plan.unit):
        size = min(units * plan.unit, total - first)
        places = {value: take(operand, first, size) for value, operand in operands.items()}
        _issue_piece(core, name, plan, take(shape, first, size), places, Room(room.free))
    if space.size_bytes:
        leave_undefined(core, space, name)


def evaluate_vector(
    core: Core,
    name: str,
    formula: Formula,
    dst: Pointer,
    sources: Sequence[Pointer],
    count: int,
    temporary: Pointer | None,
) -> None:
    inputs = [Rows.line(each, count) for each in sources]
    evaluate(core, name, formula, [Rows.line(dst, count)], inputs, temporary)


def _issue_piece(
    core: Core, name: str, plan: Plan, shape: Rows, places: dict[Value, Rows], room: Room
) -> None:
    height, width = shape.rows, shape.columns
    slots = {
        (varies, slot): room.take(UINT8, plan.slot_bytes(varies, height, width))
        for varies, count in plan.counts.items()
        for slot in range(count)
    }
    copy, reduced = (room.take(UINT8, size) for size in plan.sizes(height, width)[1:])
    for step in plan.steps:
        if step not in places:
            base = slots[step.varies, plan.slots[step]].as_type(step.dtype)
            if step.varies is Varies.BY_ROW:
                places[step] = shape.per_row(base, is_packed=False)
            elif step.varies is Varies.BY_COLUMN:
                places[step] = shape.per_column(base)
            else:
                places[step] = Rows.padded(base, height, width)
        dst, *sources = (places[each] for each in (step, *step.sources))
        if not isinstance(step.op, Fold):
            _issue_step(core, step, dst, sources)
            continue
        src, work = sources[0], copy if step in plan.needs_copy else None
        if step.varies is Varies.BY_COLUMN:
            rows.reduce_columns(core, rows.COMBINES[step.op.operation], dst.base, src, work)
            continue
        src = _blocks(src) if src.is_spread else src.cut(0, step.op.columns or width)
        is_direct = dst.is_packed and dst.dtype is src.dtype
        results = dst.base if is_direct else reduced.as_type(src.dtype)
        rows.reduce_rows(core, name, step.op.operation, results, src, work)
        if not dst.is_packed:
            rows.spread(core, dst.base, results, height)
        elif not is_direct:
            rows.convert(core, Rows.line(dst.base, height), Rows.line(results, height))


def _blocks(operand: Rows) -> Rows:
    return Rows(operand.base, operand.rows, operand.pitch, operand.pitch)


def _issue_step(core: Core, step: Value, dst: Rows, sources: Sequence[Rows]) -> None:
    if step.varies is Varies.BY_ROW:
        dst = _blocks(dst)
        sources = [_blocks(each) if each.pitch == dst.pitch else each for each in sources]
    elif step.varies is Varies.BY_COLUMN:
        dst = dst.part(0, 1)
    if isinstance(step.op, VectorOp):
        rows.apply(core, step.op, dst, *sources, scalar=step.scalar)
    elif isinstance(step.op, CMPMODE):
        rows.compare(core, step.op, dst, sources, step.scalar)
    elif step.op is Step.SELECT:
        rows.select(core, dst, sources, step.scalar)
    else:
        rows.convert(core, dst, sources[0])
