"""Formulas on whole vectors and matrices, traced into the steps that `lowering` issues."""

from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from typing import NamedTuple, TypeAlias

from ascendsim.isa import elementwise
from ascendsim.isa.casts import cast_modes, cast_op, nearest_cast
from ascendsim.isa.reduction import Operation
from ascendsim.isa.selection import CMPMODE
from ascendsim.isa.vector import VectorOp
from ascendsim.numerics.dtypes import BIT, FLOAT32, INT32, DataType
from ascendsim.numerics.rounding import RoundMode
from ascendsim.soc import Soc

_ALL_WHOLE = 2.0**23  # from here on a float32 has no fraction


class Varies(Flag):
    """A value is a matrix, or one number for each row or for each column, which stands for all."""

    BY_ROW = auto()
    BY_COLUMN = auto()
    BY_BOTH = BY_ROW | BY_COLUMN


class Step(Enum):
    INPUT = auto()
    MOVE = auto()
    SELECT = auto()  # its bits are its last source


class Fold(NamedTuple):
    """A reduction. Along the rows, only the first `columns` count, unless that is 0."""

    operation: Operation
    columns: int = 0


Op: TypeAlias = VectorOp | CMPMODE | Fold | Step
Operand: TypeAlias = "Value | float"


@dataclass(eq=False)
class Value:
    """What one step makes. A step with a `CMPMODE` is a compare."""

    soc: Soc
    steps: list["Value"] = field(repr=False)
    dtype: DataType
    varies: Varies
    op: Op = Step.INPUT
    sources: tuple["Value", ...] = ()
    scalar: float = 0

    def then(self, op: Op, *operands: Operand, to: DataType | None = None) -> "Value":
        sources = (self, *(each for each in operands if isinstance(each, Value)))
        scalar = next((each for each in operands if not isinstance(each, Value)), 0)
        varies = self.varies
        for each in sources[1:]:
            varies |= each.varies
        return self._step(to or self.dtype, varies, op, sources, scalar)

    def constant(self, number: float, dtype: DataType | None = None) -> "Value":
        return self._step(dtype or self.dtype, self.varies, elementwise.duplicate, (), number)

    def of_rows(self, operation: Operation, columns: int = 0) -> "Value":
        return self._step(self.dtype, Varies.BY_ROW, Fold(operation, columns), (self,))

    def of_columns(self, operation: Operation) -> "Value":
        return self._step(self.dtype, Varies.BY_COLUMN, Fold(operation), (self,))

    def _step(
        self,
        dtype: DataType,
        varies: Varies,
        op: Op,
        sources: tuple["Value", ...],
        scalar: float = 0,
    ) -> "Value":
        self.steps.append(Value(self.soc, self.steps, dtype, varies, op, sources, scalar))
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

    def differs(self, other: Operand) -> "Value":
        return self.then(CMPMODE.NE, other, to=BIT)

    def where(self, bits: "Value", otherwise: Operand) -> "Value":
        return self.then(Step.SELECT, otherwise, bits)

    def _bound(self, bound: Operand) -> Operand:
        """`maxs` and `mins` lack most unsigned types."""
        if isinstance(bound, Value) or not self.dtype.is_unsigned():
            return bound
        return self.constant(bound)

    def at_most(self, bound: Operand) -> "Value":
        return self._binary(self._bound(bound), elementwise.min_, elementwise.mins)

    def at_least(self, bound: Operand) -> "Value":
        return self._binary(self._bound(bound), elementwise.max_, elementwise.maxs)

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
