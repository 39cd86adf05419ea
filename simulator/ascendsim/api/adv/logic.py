"""The element-wise functions that only the 950's library has: tests, logic, bits and choices.

A bool is a byte that is 0 or 1. Where the manual allows it, a source may be a scalar.
"""

import math
from collections.abc import Callable
from typing import Annotated, TypeAlias

from ascendsim.api.adv import functions
from ascendsim.api.adv.calls import Work, enter, widened
from ascendsim.api.adv.lowering import Formula, evaluate, evaluate_vector
from ascendsim.api.adv.math import named, run
from ascendsim.api.adv.programs import Value
from ascendsim.api.adv.rows import Rows
from ascendsim.api.fields import count_of
from ascendsim.api.signature import U32, Local, LocalU, declared
from ascendsim.api.vector.operands import in_ub, keep_apart
from ascendsim.core.core import Core
from ascendsim.isa import elementwise
from ascendsim.isa.operands import Pointer
from ascendsim.isa.vector import vector_op
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT32, UINT8, Array, DataType
from ascendsim.soc import support

EitherU: TypeAlias = Annotated[Pointer | float, "U"]
EitherV: TypeAlias = Annotated[Pointer | float, "V"]

_CONFIG = "const auto& = ascendsim::Default<int>"  # it only allows a source to be overwritten
_ONE_TYPE = f"{_CONFIG}, typename T"
_TWO_TYPES, _THREE_TYPES = f"{_ONE_TYPE}, typename U", f"{_ONE_TYPE}, typename U, typename V"


def _run_mixed(
    core: Core,
    name: str,
    formula: Formula,
    dst: Pointer,
    operands: tuple[Pointer | float, ...],
    count: U32,
    work: Pointer | None = None,
) -> None:
    """The support table has the type of the first tensor. The formula gets scalars as they are."""
    title = f"adv.{name}"
    tensors = [each for each in operands if isinstance(each, Pointer)]
    enter(core, title, tensors[0], tensors[0], *tensors[1:], in_ub(dst, "dst"), work)
    keep_apart(core, title, dst.span(count_of(count)), *(x.span(count_of(count)) for x in tensors))

    def with_scalars(*values: Value) -> object:
        unused = iter(values)
        return formula(*(next(unused) if isinstance(x, Pointer) else x for x in operands))

    evaluate_vector(core, title, with_scalars, dst, tensors, count_of(count), work)


def _truth(bits: Value, dtype: DataType, holds: int = 1) -> Value:
    return bits.constant(holds, dtype).where(bits, 1 - holds)


def _test(name: str, bits: Callable[[Value], Value], template: str) -> Callable[..., None]:
    def call(core: Core, dst: Local, src: LocalU, temp_buffer: Work, count: U32) -> None:
        """dst is bool, or of the type of src."""

        def formula(x: Value) -> Value:
            return _truth(bits(x.cast(FLOAT32) if x.dtype is BFLOAT16 else x), dst.dtype)

        _run_mixed(core, name, formula, dst, (src,), count, temp_buffer)

    return named(call, name, template=template)


is_finite = _test("is_finite", lambda x: abs(x) < math.inf, "typename U, typename T")
is_inf = _test("is_inf", lambda x: abs(x).equals(math.inf), _TWO_TYPES)
is_nan = _test("is_nan", lambda x: x.differs(x), _TWO_TYPES)


def _logical(name: str, combine: Callable[[Value, Value], Value]) -> Callable[..., None]:
    def call(core: Core, dst: Local, src0: EitherU, src1: EitherV, count: U32) -> None:
        """Whatever is not 0 is true."""

        def formula(*sides: Value | float) -> Value:
            first = next(each for each in sides if isinstance(each, Value))
            return combine(
                *(
                    _truth(each.differs(0), dst.dtype)
                    if isinstance(each, Value)
                    else first.constant(bool(each), dst.dtype)
                    for each in sides
                )
            )

        _run_mixed(core, name, formula, dst, (src0, src1), count)

    return named(call, name, template=_THREE_TYPES)


def _and(a: Value, b: Value) -> Value:
    return a.then(elementwise.bitwise_and, b)


def _or(a: Value, b: Value) -> Value:
    return a.then(elementwise.bitwise_or, b)


logical_and, logical_or = _logical("logical_and", _and), _logical("logical_or", _or)
logical_xor = _logical("logical_xor", functions.xor)


@declared("LogicalNot", _TWO_TYPES)
def logical_not(core: Core, dst: Local, src: LocalU, count: U32) -> None:
    _run_mixed(core, "logical_not", lambda x: _truth(x.equals(0), dst.dtype), dst, (src,), count)


def _bitwise(name: str, formula: Formula) -> Callable[..., None]:
    def call(core: Core, dst: Local, src0: Local, src1: Local, count: U32) -> None:
        run(core, name, formula, dst, [src0, src1], None, count)

    return named(call, name, template=_ONE_TYPE)


bitwise_and, bitwise_or = _bitwise("bitwise_and", _and), _bitwise("bitwise_or", _or)
bitwise_xor = _bitwise("bitwise_xor", functions.xor)


@declared("BitwiseNot", _ONE_TYPE)
def bitwise_not(core: Core, dst: Local, src: Local, count: U32) -> None:
    run(core, "bitwise_not", lambda x: x.then(elementwise.bitwise_not), dst, [src], None, count)


@declared("Clamp", _THREE_TYPES)
def clamp(core: Core, dst: Local, src: Local, low: EitherU, high: EitherV, count: U32) -> None:
    _run_mixed(
        core, "clamp", lambda x, a, b: x.at_least(a).at_most(b), dst, (src, low, high), count
    )


@declared("Where")
def where(
    core: Core,
    dst: Local,
    src0: EitherU,
    src1: EitherV,
    condition: Annotated[Pointer, "LocalTensor<bool>"],
    count: U32,
) -> None:
    support.require_types(core.soc, "adv.where", dst.dtype)

    def formula(holds: Value, a: Value | float, b: Value | float) -> Value:
        bits = holds.differs(0)
        return (a if isinstance(a, Value) else bits.constant(a, dst.dtype)).where(bits, b)

    _run_mixed(core, "where", formula, dst, (condition.as_type(UINT8), src0, src1), count)


@vector_op("fma", name="fused_mul_add")
def _multiply_add(alu: Alu, src0: Array, src1: Array, src2: Array) -> Array:
    """Between registers, the instruction need not overwrite one of its sources."""
    return alu.mul_add(src0, src1, src2)


@declared("Fma", _ONE_TYPE)
def fma(
    core: Core, dst: Local, src0: Local, src1: Local, src2: Local, temp_buffer: Work, count: U32
) -> None:
    """src0 * src1 + src2, rounded once."""

    def formula(a: Value, b: Value, c: Value) -> Value:
        return a.then(_multiply_add, b, c)

    run(core, "fma", formula, dst, [src0, src1, src2], temp_buffer, count)


@declared("Rint", _ONE_TYPE)
def rint(core: Core, dst: Local, src: Local, temp_buffer: Work, count: U32) -> None:
    run(core, "rint", widened(functions.round_), dst, [src], temp_buffer, count)


@declared("SinCos", _ONE_TYPE)
def sin_cos(
    core: Core, sine: Local, cosine: Local, src: Local, temp_buffer: Work, count: U32
) -> None:
    enter(core, name := "adv.sin_cos", sine, src, cosine, temp_buffer)
    x = Rows.line(src, count_of(count))
    formula = widened(lambda x: (functions.sin(x), functions.cos(x)))
    evaluate(core, name, formula, [x.like(sine), x.like(cosine)], [x], temp_buffer)
