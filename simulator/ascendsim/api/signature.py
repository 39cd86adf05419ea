"""The manual's name and types of each call, from which the C++ declarations are generated.

    @declared("Muls")
    def muls(core: Core, dst: Local, src: Local, scalar: Value, count: I32, *,
             is_set_mask: bool = True) -> None: ...

becomes

    template <typename T, bool isSetMask = true>
    void Muls(const LocalTensor<T>& dst, const LocalTensor<T>& src, T scalar, int32_t count);

Keyword-only parameters are the compile-time ones. They follow the element types T, U and V that the
other parameters name. A function may be declared several times, under other names or templates.
Dataclasses and `IntEnum`s that a declared function takes are generated with it.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, SupportsIndex, TypeAlias, TypeVar

from ascendsim.isa.operands import Pointer
from ascendsim.numerics.dtypes import DataType

Declarable = TypeVar("Declarable", bound=Callable[..., Any])

# An integer is anything with `__index__`. `fields.field` checks its range, and makes it an int.
Int: TypeAlias = SupportsIndex
U8: TypeAlias = Annotated[Int, "uint8_t"]
U16: TypeAlias = Annotated[Int, "uint16_t"]
U32: TypeAlias = Annotated[Int, "uint32_t"]
U64: TypeAlias = Annotated[Int, "uint64_t"]
I8: TypeAlias = Annotated[Int, "int8_t"]
I16: TypeAlias = Annotated[Int, "int16_t"]
I32: TypeAlias = Annotated[Int, "int32_t"]
I64: TypeAlias = Annotated[Int, "int64_t"]
# As the manual has it. That matters to code that takes the address of the function.
CountByReference: TypeAlias = Annotated[Int, "const int32_t&"]
Bool: TypeAlias = Annotated[object, "bool"]  # anything that has a truth value
# A number of leading lanes, or words of bits with the low word first.
Mask: TypeAlias = Annotated[Int | Sequence[Int], "Mask"]

# Tensors, by the template parameter that is their element type.
Local: TypeAlias = Annotated[Pointer, "LocalTensor<T>"]
LocalU: TypeAlias = Annotated[Pointer, "LocalTensor<U>"]
LocalV: TypeAlias = Annotated[Pointer, "LocalTensor<V>"]
LocalBytes: TypeAlias = Annotated[Pointer, "LocalTensor<uint8_t>"]
Global: TypeAlias = Annotated[Pointer, "GlobalTensor<T>"]
GlobalU: TypeAlias = Annotated[Pointer, "GlobalTensor<U>"]
Tensor: TypeAlias = Annotated[Pointer, "AnyTensor<T>"]  # local or global
TensorU: TypeAlias = Annotated[Pointer, "AnyTensor<U>"]
GmAddress: TypeAlias = Annotated[Pointer, "GM_ADDR"]

# A number that is converted to the element type. It takes no part in deducing that type.
Value: TypeAlias = Annotated[float, "Exactly<T>"]
ValueU: TypeAlias = Annotated[float, "Exactly<U>"]
# The template parameter itself: a keyword-only parameter, or the field of a template struct.
TypeT: TypeAlias = Annotated[DataType, "Type<T>"]
TypeU: TypeAlias = Annotated[DataType, "Type<U>"]


class Named(NamedTuple):
    """In `Annotated`: the manual's name of a field, where that is not ours in camelCase. Further
    names are aliases of the first."""

    name: str


class Omitted(NamedTuple):
    """In `Annotated`: the manual also has the overload without this parameter. That one passes
    the C++ `expression` in its place, or else None."""

    expression: str = ""


class Implied(NamedTuple):
    """In `Annotated`: not a parameter in C++, but the shape that this tensor carries."""

    tensor: str


class Declaration(NamedTuple):
    name: str
    template: str | None
    namespace: str
    unscoped: bool
    aggregate: bool
    constructors: Sequence[Sequence[str]]
    unread: str


def declared(
    name: str,
    template: str | None = None,
    *,
    namespace: str = "AscendC",
    unscoped: bool = False,
    aggregate: bool = False,
    constructors: Sequence[Sequence[str]] = (),
    unread: str = "",
) -> Callable[[Declarable], Declarable]:
    """Marks a function, a dataclass or an `IntEnum` with its name in the manual.

    `template` is the parameter list, where it is not the usual one. A keyword-only parameter that
    it leaves out has its default. An `unscoped` enum's members need no prefix. A struct has one
    constructor that takes its fields in order, or else the `constructors` with these fields; an
    `aggregate` has none, and so takes designated initialisers. After its fields come the `unread`
    ones, which only C++ has: each is `name` for a uint32_t, or else `name:type`. An enum may
    have such members too.
    """
    declaration = Declaration(name, template, namespace, unscoped, aggregate, constructors, unread)

    def mark(target: Declarable) -> Declarable:
        setattr(target, _MARK, (declaration, *declarations(target)))
        return target

    return mark


def declarations(target: object) -> tuple[Declaration, ...]:
    found: tuple[Declaration, ...] = getattr(target, "__dict__", {}).get(_MARK, ())
    return found


_MARK = "__declarations__"
