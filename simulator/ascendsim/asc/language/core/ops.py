"""Constants, and the few functions that belong to the language itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, NoReturn, TypeAlias, TypeVar

from ascendsim.api.tensor import BLOCK_BYTES, Space, capacity_bytes
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Number, Scalar, run_time
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import INT16, INT32, DataType

__all__ = [
    "DEFAULT_C0_SIZE",
    "ONE_BLK_SIZE",
    "TOTAL_L0C_SIZE",
    "TOTAL_L1_SIZE",
    "ConstExpr",
    "ceildiv",
    "inline",
    "number",
    "property",
    "static_assert",
]

T = TypeVar("T")


@dataclass(frozen=True)
class Constant(Generic[T]):
    """`ConstExpr`: as an annotation or around an argument, it keeps a value compile-time."""

    value: T

    @staticmethod
    def unwrap(obj: Any) -> Any:
        return obj.value if isinstance(obj, Constant) else obj


if TYPE_CHECKING:
    ConstExpr: TypeAlias = Annotated[T, "compile-time"]
else:
    ConstExpr = Constant


@dataclass(frozen=True)
class Property:
    """A size in bytes: of a memory, or else of a block."""

    dtype: DataType
    space: Space | None = None


DEFAULT_C0_SIZE = Property(INT32)
ONE_BLK_SIZE = Property(INT16)
TOTAL_L1_SIZE = Property(INT32, Space.L1)
TOTAL_L0C_SIZE = Property(INT32, Space.L0C)


def property(prop: Property) -> Scalar:
    size = BLOCK_BYTES if prop.space is None else capacity_bytes(prop.space, current_core().soc)
    return Scalar(size, prop.dtype)


def number(value: Number, dtype: DataType) -> Scalar:
    return run_time(value, dtype)


def ceildiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def static_assert(test: object, message: str | None = None) -> None:
    if not test:
        reason = f": {message}" if message else ""
        raise KernelError(Kind.USAGE, f"static_assert failed{reason}")


def inline(code: str, args: object = None, before_function: bool = False) -> NoReturn:
    raise KernelError(Kind.UNSUPPORTED, "asc.inline pastes C++, which the simulator cannot run")
