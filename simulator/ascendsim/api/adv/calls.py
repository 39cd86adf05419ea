"""What the library's calls share: the types of their parameters, and their checks on entry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

from ascendsim.api.adv.programs import Value
from ascendsim.api.fields import field, forbidden
from ascendsim.api.signature import U32, Int, Omitted, declared
from ascendsim.api.vector.operands import in_ub, warn_of_overlap
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.dtypes import FLOAT32, DataType
from ascendsim.numerics.rounding import element
from ascendsim.soc import support

Work: TypeAlias = Annotated[Pointer | None, "LocalTensor<uint8_t>", Omitted()]
GivenWork: TypeAlias = Annotated[Pointer | None, "LocalTensor<uint8_t>"]
# Tensors that some modes do not use, and that need no memory then.
Spare: TypeAlias = Annotated[Pointer | None, "LocalTensor<T>"]
SpareU: TypeAlias = Annotated[Pointer | None, "LocalTensor<U>"]
SpareV: TypeAlias = Annotated[Pointer | None, "LocalTensor<V>"]
SpareFloat: TypeAlias = Annotated[Pointer | None, "LocalTensor<float>"]
Count: TypeAlias = Annotated[Int, "uint32_t", Omitted("src.GetSize()")]
Count0: TypeAlias = Annotated[Int, "uint32_t", Omitted("src0.GetSize()")]
Float: TypeAlias = Annotated[float, "float"]
LocalFloat: TypeAlias = Annotated[Pointer, "LocalTensor<float>"]
LocalInt32: TypeAlias = Annotated[Pointer, "LocalTensor<int32_t>"]
# Of the calls that do not compare their operands themselves.
_NEVER_IN_PLACE = frozenset(
    f"adv.{name}"
    for name in ("antiquant", "antiquantize", "log_softmax", "sin_cos", "topk", "trans_data")
)


@declared("TensorShape", namespace="ascendsim", aggregate=True)
@dataclass
class TensorShape:
    """A tensor's size and, unless they are 0, its `ShapeInfo` as a matrix."""

    size: U32 = 0
    rows: U32 = 0
    columns: U32 = 0
    original_columns: U32 = 0


def config_template(struct: str) -> str:
    """A template parameter that is a constant struct."""
    return f"const {struct}& config = ascendsim::Default<{struct}>"


def enter(core: Core, name: str, dst: Pointer, src: Pointer, *others: Pointer | None) -> None:
    """Checks that the chip has the call for these types. It leaves the mask at its default."""
    for each in (dst, src, *others):
        if each is not None:
            in_ub(each, f"a tensor of {name}")
    support.require_types(core.soc, name, src.dtype, dst.dtype)
    core.state(Registers).reset()
    if dst.address == src.address and name in _NEVER_IN_PLACE:
        warn_of_overlap(
            core, name, "has a dst that overlaps a source, which this call does not allow"
        )


def expect(core: Core, holds: object, rule: str) -> None:
    """A rule of the manual that the library itself does not check."""
    if not holds:
        forbidden(core, rule)


def expect_feature(core: Core, row: str) -> None:
    expect(core, support.has(core.soc, row), f"the library of {core.soc.title} has no {row}")


def typed(pointer: Pointer, role: str, *dtypes: DataType) -> Pointer:
    return in_ub(pointer, role, tuple(dict.fromkeys(dtypes)))


def needed(pointer: Pointer | None, role: str) -> Pointer:
    if pointer is None:
        raise KernelError(Kind.USAGE, f"{role} has no memory yet: allocate it")
    return pointer


def size(name: str, value: Int) -> int:
    return field(name, value, 2**32 - 1)


def rounded(scalar: float, dtype: DataType) -> float:
    """A scalar parameter has the tensors' type, even where the call computes in a wider one."""
    return float(element(scalar, dtype))


def check_rows(name: str, rows: int, columns: int, valid: int, multiple: int) -> None:
    if not (rows > 0 and 0 < valid <= columns):
        message = f"{name} is given {rows} rows of {columns} elements, of which {valid} are valid"
        raise KernelError(Kind.TILING, message)
    if columns % multiple:
        message = f"a row of {name} must be a multiple of {multiple} elements, not {columns}"
        raise KernelError(Kind.ALIGNMENT, f"{message}. Pad it")


def not_modelled(what: str) -> KernelError:
    return KernelError(Kind.UNSUPPORTED, f"{what} is not modelled")


def widened(formula: Callable[..., Any]) -> Callable[..., Any]:
    """The same formula, computed in float32."""

    def in_float32(*values: Value | None) -> Any:
        return formula(*(value and value.cast(FLOAT32) for value in values))

    return in_float32
