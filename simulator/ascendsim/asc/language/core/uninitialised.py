"""Scalars that were read from bytes that nothing wrote.

Such a scalar carries what the checker's shadow memories hold in its place, and every operation is
applied to those values too. Where they make no difference the result is an ordinary scalar again.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.core.core import Core
from ascendsim.errors import KernelError
from ascendsim.numerics.dtypes import BIT, DataType
from ascendsim.source import caller

_OPERATORS = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"
)  # fmt: skip
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")


def loaded(core: Core, element: Pointer, value: float | None) -> Scalar:
    """The result of a `get_value`."""
    found = value is not None and core.checker and core.checker.shadows_of(element, core.site)
    if not found:
        return Scalar(value, element.dtype)
    number = float if element.dtype.is_float() else int
    shadows = [Scalar(number(each), element.dtype) for each in found[0]]
    return ShadowedScalar(Scalar(value, element.dtype), shadows, found[1])


class ShadowedScalar(Scalar):
    __slots__ = ("origin", "shadows")

    def __init__(self, real: Scalar, shadows: Sequence[Scalar], origin: int):
        super().__init__(real.value, real.dtype)
        self.shadows, self.origin = shadows, origin

    def cast(self, dtype: DataType) -> Scalar:
        result: Scalar = _apply(lambda scalar: scalar.cast(dtype), self)
        return self._undecided(result) if dtype is BIT and self.dtype is not BIT else result

    def _undecided(self, test: Scalar) -> Scalar:
        """Three samples say little about a test such as `== 0`, so it may go either way."""
        return ShadowedScalar(test, [Scalar(0, BIT), Scalar(1, BIT)], self.origin)

    def as_data(self) -> Any:
        if (checker := current_core().checker) is not None:
            checker.scalar_origin = self.origin
        return self.value

    def __bool__(self) -> bool:
        self._steers("this branch")
        return super().__bool__()

    def __index__(self) -> int:
        self._steers("this address, size or loop bound")
        return super().__index__()

    def __int__(self) -> int:
        self._steers("this number")
        return super().__int__()

    def __float__(self) -> float:
        self._steers("this number")
        return super().__float__()

    def _steers(self, what: str) -> None:
        if (checker := current_core().launch.checker) is not None:
            checker.uninitialised.report(what, self.origin, caller())


def _apply(operation: Callable[..., Any], *operands: object) -> Any:
    first = next(each for each in operands if isinstance(each, ShadowedScalar))
    real = operation(*(Scalar(x.value, x.dtype) if isinstance(x, Scalar) else x for x in operands))
    if not isinstance(real, Scalar):
        return real
    shadows = []
    with current_core().untimed():
        for number in range(len(first.shadows)):
            values = (x.shadows[number] if isinstance(x, ShadowedScalar) else x for x in operands)
            try:
                shadows.append(operation(*values))
            except (KernelError, ValueError, OverflowError):  # such as a division by zero
                shadows.append(Scalar(0 if real.value else 1, real.dtype))
    if all(repr(shadow) == repr(real) for shadow in shadows):  # so that NaN equals NaN
        return real
    return ShadowedScalar(real, shadows, first.origin)


def _forward(name: str) -> Callable[[ShadowedScalar, object], Any]:
    return lambda self, other: _apply(getattr(Scalar, name), self, other)


def _comparison(name: str) -> Callable[[ShadowedScalar, object], Any]:
    def method(self: ShadowedScalar, other: object) -> Any:
        result = _apply(getattr(Scalar, name), self, other)
        return result if result is NotImplemented else self._undecided(result)

    return method


def _reflected(name: str) -> Callable[[ShadowedScalar, object], Any]:
    """Python asks a subclass on the right first, but a scalar on the left still sets the type."""

    def method(self: ShadowedScalar, other: object) -> Any:
        if isinstance(other, Scalar):
            return _apply(getattr(Scalar, f"__{name}__"), other, self)
        return _apply(getattr(Scalar, f"__r{name}__"), self, other)

    return method


for _name in ("ceildiv", *(f"__{each}__" for each in _OPERATORS)):
    setattr(ShadowedScalar, _name, _forward(_name))
for _name in (f"__{each}__" for each in _COMPARISONS):
    setattr(ShadowedScalar, _name, _comparison(_name))
for _name in _OPERATORS:
    setattr(ShadowedScalar, f"__r{_name}__", _reflected(_name))
