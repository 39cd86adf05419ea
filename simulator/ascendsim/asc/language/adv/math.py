"""The element-wise functions of `asc.adv`. Each costs the basic instructions that it is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from ascendsim.api.adv import functions
from ascendsim.api.adv.programs import Value, evaluate
from ascendsim.api.vector.offsets import memory_with
from ascendsim.api.vector.registers import Registers
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import keep_apart, named, supported_on, ub_pointer
from ascendsim.asc.language.basic.fields import count_of, field
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.core.core import Core
from ascendsim.isa.legality import AI_CORES, BYTES, FLOATS, SINCE_2002, Legal, on
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT16,
    UINT32,
)
from ascendsim.numerics.rounding import element
from ascendsim.soc import Arch

__all__ = [
    "QuantConfig", "acos", "acosh", "asin", "asinh", "atan", "atanh", "axpy", "ceil", "cos", "cosh",
    "digamma", "erf", "erfc", "exp", "floor", "frac", "lgamma", "log", "power", "quant", "round",
    "sign", "sin", "sinh", "swiglu", "tan", "tanh", "trunc", "xor",
]  # fmt: skip

# Which products have which function is as the API reference lists it.
_NEWER = (Arch.V2201, Arch.V3510)
_COMMON = (Arch.V2002, *_NEWER)
_REAL = Legal(on(_COMMON, *FLOATS))
_WITH_KIRIN = Legal(on((*_COMMON, Arch.V3003), *FLOATS))
_EXP = Legal(on(_NEWER, *FLOATS))
_POWER = Legal(on(_COMMON, *FLOATS, INT32, newest=(BFLOAT16, INT16, UINT16, UINT32, *BYTES)))
_SIGN = Legal(on(_WITH_KIRIN, *FLOATS, newest=(INT64,)))
_AXPY = Legal(on(_COMMON, *FLOATS, (FLOAT16, FLOAT32)))
_XOR = Legal(on((*_COMMON, Arch.V3002), INT16, UINT16))
_QUANT = Legal(on(AI_CORES - {Arch.V3002}, (FLOAT16, INT8), (FLOAT32, INT8)))
_IN_PLACE = ("quant", "round", "trunc")  # the pages of all others forbid dst to overlap a source


@dataclass
class QuantConfig:
    """Sizes that are fixed at compile time. Only `calc_count` matters for one scale and offset."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


def library_call(name: str, legal: Legal, dst: Pointer, src: Pointer) -> Core:
    """The core, if it has this call for these types. The call leaves the mask in its default."""
    core = current_core()
    legal.require(f"adv.{name}", core.soc, src.dtype, dst.dtype)
    core.state(Registers).reset()
    return core


def optional_pointer(tensor: LocalTensor | None, role: str) -> Pointer | None:
    return None if tensor is None else ub_pointer(tensor, role)


def _count(count: Int | None, src: LocalTensor) -> int:
    return count_of(src.get_size() if count is None else count)


def _run(
    name: str,
    legal: Legal,
    formula: Callable[..., Value],
    dst: LocalTensor,
    sources: list[LocalTensor],
    count: Int | None,
    temp_buffer: LocalTensor | None,
    more: Iterable[Pointer] = (),
) -> None:
    target, first = ub_pointer(dst, "dst"), ub_pointer(sources[0], "src")
    pointers = [ub_pointer(each, "every source", (first.dtype,)) for each in sources]
    core, count = library_call(name, legal, target, first), _count(count, sources[0])
    if name not in _IN_PLACE:
        keep_apart(core, f"adv.{name}", target.span(count), *(p.span(count) for p in pointers))
    work = optional_pointer(temp_buffer, "temp_buffer")
    evaluate(core, f"adv.{name}", formula, target, [*pointers, *more], count, work)


def _widened(formula: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: formula(*(value.cast(FLOAT32) for value in values))


def _unary(name: str, formula: Callable[[Value], Value], legal: Legal) -> Callable[..., None]:
    @supported_on(legal)
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: Int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        """`is_reuse_source` allows the library to overwrite `src`, which this one never does."""
        _run(name, legal, formula, dst, [src], count, temp_buffer)

    return named(call, name)


def _function(formula: Callable[[Value], Value], legal: Legal = _REAL) -> Callable[..., None]:
    return _unary(formula.__name__.rstrip("_"), _widened(formula), legal)


acos = _function(functions.acos, _WITH_KIRIN)
acosh = _function(functions.acosh)
asin = _function(functions.asin, _WITH_KIRIN)
asinh = _function(functions.asinh)
atan = _function(functions.atan, _WITH_KIRIN)
atanh = _function(functions.atanh)
ceil = _function(functions.ceil)
cos = _function(functions.cos, _WITH_KIRIN)
cosh = _function(functions.cosh, _WITH_KIRIN)
digamma = _function(functions.digamma)
erf = _function(functions.erf, _WITH_KIRIN)
erfc = _function(functions.erfc, _WITH_KIRIN)
floor = _function(functions.floor, Legal(on(SINCE_2002, *FLOATS)))
frac = _function(functions.frac)
lgamma = _function(functions.lgamma)
log = _unary("log", Value.ln, _WITH_KIRIN)
round = _function(functions.round_)
sign = _unary("sign", functions.sign, _SIGN)
sin = _function(functions.sin, _WITH_KIRIN)
sinh = _function(functions.sinh, _WITH_KIRIN)
tan = _function(functions.tan, _WITH_KIRIN)
tanh = _function(functions.tanh, _WITH_KIRIN)
trunc = _function(functions.trunc)


@supported_on(_EXP)
def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: Int,
    taylor_expand_level: Int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    terms = field("taylor_expand_level", taylor_expand_level, 255)
    formula = _widened(partial(functions.exp, terms=terms)) if terms else Value.exp
    _run("exp", _EXP, formula, dst, [src], count, temp_buffer)


@supported_on(_POWER)
def power(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: Int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    formula, exponents = _widened(functions.power), ub_pointer(src1, "src1")
    if exponents.dtype.is_int():
        least, greatest = _value_range(exponents, _count(count, src0))
        bits = max(greatest, -1 - least).bit_length()
        formula = partial(functions.whole_power, bits=bits, has_negative=least < 0)
    _run("power", _POWER, formula, dst, [src0, src1], count, temp_buffer)


def _value_range(exponents: Pointer, count: int) -> tuple[int, int]:
    """The library loops until the largest exponent is used up."""
    memory = memory_with(current_core(), exponents.span(count))
    if memory is None or not count:
        return exponents.dtype.integer_range
    values = memory.read(exponents.span(count))
    return int(values.min()), int(values.max())


@supported_on(_XOR)
def xor(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: Int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    _run("xor", _XOR, functions.xor, dst, [src0, src1], count, temp_buffer)


@supported_on(_AXPY)
def axpy(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Number,
    count: Int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Unlike `asc.axpy`, it computes halves in float32."""
    factor = float(element(data_value(scalar), ub_pointer(src, "src").dtype))
    formula = _widened(lambda x, y: x * factor + y)
    _run("axpy", _AXPY, formula, dst, [src], count, temp_buffer, [ub_pointer(dst, "dst")])


@supported_on(_WITH_KIRIN)
def swiglu(
    dst_tensor: LocalTensor,
    src_tensor0: LocalTensor,
    src_tensor1: LocalTensor,
    scalar_value: Number = 1.0,
    shared_tmp_buffer: LocalTensor | None = None,
    cal_count: Int | None = None,
) -> None:
    """src0 * src1 / (1 + exp(-scalar_value * src1))"""
    beta = float(element(data_value(scalar_value), ub_pointer(dst_tensor, "dst_tensor").dtype))
    formula, sources = _widened(partial(functions.swiglu, beta=beta)), [src_tensor0, src_tensor1]
    _run("swiglu", _WITH_KIRIN, formula, dst_tensor, sources, cal_count, shared_tmp_buffer)


@supported_on(_QUANT)
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: Number,
    offset: Number,
    count: Int | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """src * scale + offset, rounded to int8. As on the device, even float32 is scaled as half."""

    def formula(x: Value) -> Value:
        return x.cast(FLOAT16) * data_value(scale) + data_value(offset)

    if config is not None and config.calc_count:
        count = config.calc_count
    _run("quant", _QUANT, formula, dst, [src], count, temp_buffer)
