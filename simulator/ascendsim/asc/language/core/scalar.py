"""Run-time scalars, which follow C where Python differs.

A scalar has a fixed type, and the leftmost run-time operand sets the type of an operation.
Division goes toward zero. Constants stay plain Python numbers, and follow Python.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias

import numpy as np
from greenlet import getcurrent

from ascendsim.core.core import running_core
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import BIT, FLOAT32, FLOAT64, INT32, DataType, lookup
from ascendsim.numerics.rounding import element, wrap
from ascendsim.source import caller

_Operation: TypeAlias = Callable[[Any, Any], Any]
_Method: TypeAlias = Callable[["Scalar", "Number"], "Scalar"]
_INT32_END = 2**31
_new = object.__new__


def _divide(a: int, b: int) -> int:
    if b == 0:
        raise KernelError(Kind.USAGE, f"integer division of {a} by zero")
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _divide_floats(a: float, b: float) -> float:
    if (core := running_core()) is not None:
        core.operations += core.soc.scalar.operations_in(core.soc.scalar.divide_cycles)
    return float(np.float64(a) / b)


def _warn(kind: Kind, message: str) -> None:
    if (core := running_core()) is not None:
        core.launch.warnings.add(kind, message, caller())


def _refused(operation: str, cure: str) -> None:
    if (core := running_core()) is not None and core.launch.checker is not None:
        _warn(Kind.PORTABILITY, f"pyasc refuses {operation} on a run-time value. {cure}")


def _power(a: int, b: int) -> int:
    _refused("**", "Multiply or shift instead")
    return int(a**b) if b <= 64 else pow(a, b, 1 << 64)


def _power_of_floats(a: float, b: float) -> float:
    _refused("**", "Multiply instead")
    return float(np.power(a, b))


def _converted(value: float | None, dtype: DataType) -> Any:
    """As a C cast would."""
    if value is None or dtype is FLOAT64:
        return value if value is None else float(value)
    if dtype is BIT:
        return int(value != 0)
    if dtype.kind == "float":
        return float(element(value, dtype))
    return wrap(int(value), dtype) if math.isfinite(value) else 0


def _operand(other: object, dtype: DataType) -> Any:
    """The other operand in the type that the leftmost run-time one has set."""
    if type(other) is int and dtype.kind == "int":
        return other
    if isinstance(other, Scalar):
        if other.dtype is dtype:
            return other.value
        value = other.value
    elif isinstance(other, int | float | np.integer | np.floating):
        value = other.item() if isinstance(other, np.generic) else other
    else:
        return NotImplemented
    if value is None or dtype.kind == "float":
        return _converted(value, dtype)
    if isinstance(value, float):
        if not value.is_integer():
            _warn(
                Kind.PORTABILITY,
                f"{value:g} loses its fraction here, because the leftmost run-time operand is an "
                f"{dtype} and sets the type. Cast that operand to a float first",
            )
        return _converted(value, dtype)
    return _converted(value, dtype) if dtype.kind == "uint" else value


def _result(value: Any, dtype: DataType) -> "Scalar":
    if (core := running_core()) is not None:
        core.operations += 1
    if value is None or dtype.kind == "float":
        return Scalar(_converted(value, dtype), dtype)
    least, greatest = dtype.integer_range
    if least <= value <= greatest:
        return Scalar(value, dtype)
    if least:
        _warn(
            Kind.OVERFLOW,
            f"{value} does not fit a run-time {dtype} and wraps to {wrap(value, dtype)}. "
            "Cast the leftmost operand to a wider type first",
        )
    return Scalar(wrap(value, dtype), dtype)


def _arithmetic(
    on_ints: _Operation, on_floats: _Operation | None = None
) -> tuple[_Method, _Method]:
    """The method of an operator, and its reflection."""

    def method(reflected: bool) -> _Method:
        def apply(self: "Scalar", other: "Number") -> "Scalar":
            dtype, a = self.dtype, self.value
            b: Any = other.value if type(other) is Scalar else other
            if type(a) is type(b) is int and dtype.kind == "int":  # as nearly all indexing is
                value = on_ints(b, a) if reflected else on_ints(a, b)
                if not (dtype.bits >= 32 and -_INT32_END <= value < _INT32_END):
                    return _result(value, dtype)
                if (core := getattr(getcurrent(), "core", None)) is not None:
                    core.operations += 1
                result = _new(Scalar)
                result.value, result.dtype = value, dtype
                return result
            dtype = INT32 if dtype is BIT else dtype
            b = _operand(other, dtype)
            operation = on_floats if dtype.kind == "float" else on_ints
            if b is NotImplemented or operation is None:
                return NotImplemented  # type: ignore[no-any-return]
            if a is None or b is None:
                return _result(None, dtype)
            return _result(operation(b, a) if reflected else operation(a, b), dtype)

        return apply

    return method(False), method(True)


def _comparison(compare: _Operation) -> Callable[["Scalar", object], Any]:
    def apply(self: "Scalar", other: object) -> Any:
        b = _operand(other, INT32 if self.dtype is BIT else self.dtype)
        if b is NotImplemented:
            return b
        if self.value is None or b is None:
            return _result(None, BIT)
        return _result(int(compare(self.value, b)), BIT)

    return apply


class Scalar:
    """`value` is None if it comes from tensor data and only timing is simulated."""

    __slots__ = ("dtype", "value")
    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to this class

    def __init__(self, value: Any, dtype: DataType):
        self.value = value
        self.dtype = dtype

    __add__, __radd__ = _arithmetic(operator.add, operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub, operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul, operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(_divide, _divide_floats)
    __floordiv__, __rfloordiv__ = _arithmetic(_divide, _divide_floats)
    __mod__, __rmod__ = _arithmetic(lambda a, b: a - _divide(a, b) * b, np.fmod)
    __pow__, __rpow__ = _arithmetic(_power, _power_of_floats)
    __lshift__, __rlshift__ = _arithmetic(lambda a, b: a << min(b, 64))
    __rshift__, __rrshift__ = _arithmetic(operator.rshift)
    __and__, __rand__ = _arithmetic(operator.and_)
    __or__, __ror__ = _arithmetic(operator.or_)
    __xor__, __rxor__ = _arithmetic(operator.xor)
    ceildiv = _arithmetic(lambda a, b: _divide(a + b - 1, b))[0]

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __neg__(self) -> "Scalar":
        return self * -1

    def __pos__(self) -> "Scalar":
        return self

    def __invert__(self) -> "Scalar":
        _refused("~", "Write x ^ -1")
        return self ^ -1

    def __abs__(self) -> "Scalar":
        return self if self.value is None or self.value >= 0 else -self

    def cast(self, dtype: DataType) -> "Scalar":
        return Scalar(_converted(self.value, dtype), dtype)

    def as_data(self) -> float:
        """The value, for an instruction that only computes with it."""
        return 0 if self.value is None else self.value

    def logical_and(self, other: "Number") -> "Scalar":
        return (self.cast(BIT) & run_time(other).cast(BIT)).cast(BIT)

    def logical_or(self, other: "Number") -> "Scalar":
        return (self.cast(BIT) | run_time(other).cast(BIT)).cast(BIT)

    def __bool__(self) -> bool:
        return bool(_no_data() if self.value is None else self.value)

    def __index__(self) -> int:
        return operator.index(_no_data() if self.value is None else self.value)

    def __int__(self) -> int:
        return int(_no_data() if self.value is None else self.value)

    def __float__(self) -> float:
        return float(_no_data() if self.value is None else self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return "<not computed>" if self.value is None else repr(self.value)

    def __format__(self, spec: str) -> str:
        return repr(self) if self.value is None else format(self.value, spec)


Int: TypeAlias = int | Scalar
Number: TypeAlias = float | Scalar
RuntimeInt: TypeAlias = Int  # pyasc's names for the two, which kernels use in annotations
RuntimeNumeric: TypeAlias = Number


def _no_data() -> NoReturn:
    raise KernelError(
        Kind.USAGE,
        "this branch, address or size depends on tensor data, which timing-only mode does not "
        "compute. Run the kernel with values",
    )


def run_time(value: object, dtype: DataType | None = None) -> Scalar:
    """A number as a run-time value: int32 or float32, unless it or `dtype` says otherwise."""
    if type(value) is int and dtype is None and -_INT32_END <= value < _INT32_END:
        return Scalar(value, INT32)
    if isinstance(value, Scalar):
        return value if dtype is None or dtype is value.dtype else value.cast(dtype)
    if isinstance(value, np.generic):
        dtype, value = dtype or lookup(value.dtype), value.item()
    if not isinstance(value, int | float):
        raise KernelError(Kind.USAGE, f"expected a number, not {type(value).__name__}")
    dtype = dtype or (
        BIT if isinstance(value, bool) else INT32 if isinstance(value, int) else FLOAT32
    )
    converted = _converted(value, dtype)
    if dtype.kind == "int" and isinstance(value, int) and converted != value:
        _warn(Kind.OVERFLOW, f"{value} does not fit a run-time {dtype} and wraps to {converted}")
    return Scalar(converted, dtype)


def data_value(number: Number) -> float:
    """The value of an operand that only feeds data, and so may be missing in timing-only mode."""
    if isinstance(number, Scalar):
        return number.as_data()
    return number if isinstance(number, int | float) else run_time(number).value
