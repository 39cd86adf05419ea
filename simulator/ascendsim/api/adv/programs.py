"""Turns a formula on `Value`s into basic instructions over a few buffers of work space."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from ascendsim.api.vector.scratch import check_operands, in_turn, leave_undefined, work_space
from ascendsim.core.core import Core
from ascendsim.errors import Kind
from ascendsim.isa import elementwise
from ascendsim.isa.casts import cast_modes, cast_op, nearest_cast
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import Pointer
from ascendsim.isa.overlap import share_bytes
from ascendsim.isa.scattered import Bits
from ascendsim.isa.selection import CMPMODE, Compare, Select
from ascendsim.isa.vector import REPEAT_BYTES, Elementwise, Lanes, Loop, VectorOp, lanes_of
from ascendsim.numerics.dtypes import BIT, FLOAT32, INT32, UINT8, DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.numerics.rounding import RoundMode
from ascendsim.soc import Soc

Operand: TypeAlias = "Value | float"
_ALL_WHOLE = 2.0**23  # from here on a float32 has no fraction


@dataclass(eq=False)
class Value:
    """A vector that one instruction makes. A step with a `CMPMODE` is a compare, and one with
    neither that nor a `VectorOp` a select, whose bits come last. An input has no step."""

    soc: Soc
    steps: list["Value"] = field(repr=False)
    dtype: DataType
    op: VectorOp | CMPMODE | None = None
    sources: tuple["Value", ...] = ()
    scalar: float = 0

    def then(
        self, op: VectorOp | CMPMODE | None, *operands: Operand, to: DataType | None = None
    ) -> "Value":
        sources = (self, *(each for each in operands if isinstance(each, Value)))
        scalar = next((each for each in operands if not isinstance(each, Value)), 0)
        self.steps.append(Value(self.soc, self.steps, to or self.dtype, op, sources, scalar))
        return self.steps[-1]

    def constant(self, number: float) -> "Value":
        self.steps.append(
            Value(self.soc, self.steps, self.dtype, elementwise.duplicate, (), number)
        )
        return self.steps[-1]

    def _binary(self, other: Operand, with_vector: VectorOp, with_scalar: VectorOp) -> "Value":
        return self.then(with_vector if isinstance(other, Value) else with_scalar, other)

    def __add__(self, other: Operand) -> "Value":
        return self._binary(other, elementwise.add, elementwise.adds)

    def __mul__(self, other: Operand) -> "Value":
        return self._binary(other, elementwise.mul, elementwise.muls)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Operand) -> "Value":
        return self.then(elementwise.sub, other) if isinstance(other, Value) else self + -other

    def __rsub__(self, other: float) -> "Value":
        return -self + other

    def __neg__(self) -> "Value":
        return self * -1

    def __truediv__(self, other: "Value") -> "Value":
        return self.then(elementwise.div, other)

    def __rtruediv__(self, other: float) -> "Value":
        return self.constant(other) / self

    def __abs__(self) -> "Value":
        return self.then(elementwise.abs_)

    def __lt__(self, other: Operand) -> "Value":
        return self.then(CMPMODE.LT, other, to=BIT)

    def __gt__(self, other: Operand) -> "Value":
        return self.then(CMPMODE.GT, other, to=BIT)

    def equals(self, other: Operand) -> "Value":
        return self.then(CMPMODE.EQ, other, to=BIT)

    def where(self, bits: "Value", otherwise: Operand) -> "Value":
        return self.then(None, otherwise, bits)

    def at_most(self, bound: Operand) -> "Value":
        return self._binary(bound, elementwise.min_, elementwise.mins)

    def at_least(self, bound: Operand) -> "Value":
        return self._binary(bound, elementwise.max_, elementwise.maxs)

    def exp(self) -> "Value":
        return self.then(elementwise.exp)

    def ln(self) -> "Value":
        return self.then(elementwise.ln)

    def sqrt(self) -> "Value":
        return self.then(elementwise.sqrt)

    def cast(self, dtype: DataType) -> "Value":
        if dtype is self.dtype:
            return self
        return self.then(nearest_cast(self.soc, self.dtype, dtype), to=dtype)

    def whole(self, mode: RoundMode) -> "Value":
        """Rounded to a whole number, by way of int32 on a chip that has no cast for it."""
        if (FLOAT32, FLOAT32) in cast_modes(self.soc.arch):
            return self.then(cast_op(self.soc, FLOAT32, FLOAT32, mode))
        rounded = self.then(cast_op(self.soc, FLOAT32, INT32, mode), to=INT32).cast(FLOAT32)
        return rounded.where(abs(self) < _ALL_WHOLE, self)


def evaluate(
    core: Core,
    name: str,
    formula: Callable[..., Value],
    dst: Pointer,
    sources: Sequence[Pointer],
    count: int,
    temporary: Pointer | None,
) -> None:
    """Run the formula over `count` elements, in as few pieces as the work space allows."""
    steps: list[Value] = []
    inputs = {Value(core.soc, steps, pointer.dtype): pointer for pointer in sources}
    formula(*inputs).cast(dst.dtype)
    slots = _assign_slots(steps)
    unit_bytes = (max(slots.values(), default=0) + 1) * REPEAT_BYTES
    if not count:
        return
    check_operands(core, name, dst.span(count), *(each.span(count) for each in sources))
    slot_lanes = lanes_of(FLOAT32, dst.dtype)
    repeats = ceil_div(count, slot_lanes)
    if not slots:
        in_turn(core, _instructions(steps, {**inputs, steps[-1]: dst}, count))
        return
    work, repeats = work_space(core, name, temporary, unit_bytes, repeats)
    if any(share_bytes(work, each.span(count)) for each in (dst, *sources)):
        message = f"the work space of {name} overlaps its operands, which it overwrites as it goes"
        core.launch.warnings.add(Kind.OVERLAP, message)
    places = {
        value: work.base.at(slot * repeats * REPEAT_BYTES).as_type(
            UINT8 if value.dtype is BIT else value.dtype
        )
        for value, slot in slots.items()
    }
    for first in range(0, count, piece := repeats * slot_lanes):
        places |= {value: pointer.at(first) for value, pointer in inputs.items()}
        places[steps[-1]] = dst.at(first)
        in_turn(core, _instructions(steps, places, min(piece, count - first)))
    leave_undefined(core, work, name)


def _assign_slots(steps: Sequence[Value]) -> dict[Value, int]:
    """A result takes the buffer of a source that nothing needs any more, if it is no wider."""
    last_use = {source: step for step in steps for source in step.sources}
    slots: dict[Value, int] = {}
    live: set[Value] = set()
    for step in steps[:-1]:
        ending = {source for source in step.sources if last_use[source] is step}
        taken = {slots[v] for v in live if v not in ending or v.dtype.bits < step.dtype.bits}
        slots[step] = min(set(range(len(taken) + 1)) - taken)
        live = live - ending | {step}
    return slots


def _instructions(
    steps: Sequence[Value], places: dict[Value, Pointer], count: int
) -> Iterator[Instruction]:
    for step in steps:
        values = (step, *step.sources)
        loop = Loop.counted(lanes_of(*(value.dtype for value in values)), count)
        first, *rest = (Lanes.packed(places[v], loop) for v in values if v.dtype is not BIT)
        bits = [Bits(places[v], loop, loop.lanes) for v in values if v.dtype is BIT]
        if isinstance(step.op, VectorOp):
            yield Elementwise(step.op, first, tuple(rest), step.scalar)
        elif step.op is None:
            yield Select(first, bits[0], rest[0], rest[1] if rest[1:] else step.scalar)
        else:
            yield Compare(bits[0], first, rest[0] if rest else step.scalar, step.op)
