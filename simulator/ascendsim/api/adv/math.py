"""The library's element-wise functions and activations, each a formula of `functions`.

`is_reuse_source` allows the library to overwrite a source, which these never do.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from ascendsim.api.adv import functions
from ascendsim.api.adv.calls import (
    Count,
    Count0,
    Float,
    GivenWork,
    Work,
    enter,
    rounded,
    typed,
    widened,
)
from ascendsim.api.adv.lowering import Formula, evaluate_vector
from ascendsim.api.adv.programs import Value as Vector
from ascendsim.api.fields import count_of, field
from ascendsim.api.signature import (
    U8,
    U32,
    Bool,
    Int,
    Local,
    LocalU,
    Value,
    ValueU,
    declared,
)
from ascendsim.api.vector.offsets import memory_with
from ascendsim.api.vector.operands import keep_apart
from ascendsim.core.core import Core
from ascendsim.isa.operands import Pointer

# The 950 chooses between algorithms by a last template parameter. Here there is only one.
_TEMPLATE = "typename T, bool isReuseSource = false, const auto& = ascendsim::Default<int>"
# The pages of all other functions forbid dst to overlap a source.
_IN_PLACE = ("round", "trunc", "gelu", "faster_gelu", "faster_gelu_v2")

Call = TypeVar("Call", bound=Callable[..., None])


def run(
    core: Core,
    name: str,
    formula: Formula,
    dst: Pointer,
    sources: Sequence[Pointer],
    work: Pointer | None,
    count: Int,
    also: Sequence[Pointer] = (),
) -> None:
    """The formula takes the sources, which have one type, and then `also`."""
    title, count = f"adv.{name}", count_of(count)
    enter(core, title, dst, *sources, work)
    spans = [typed(each, "every source", sources[0].dtype).span(count) for each in sources]
    if name not in _IN_PLACE:
        keep_apart(core, title, dst.span(count), *spans)
    evaluate_vector(core, title, formula, dst, [*sources, *also], count, work)


def named(call: Call, name: str, title: str = "", template: str | None = _TEMPLATE) -> Call:
    call.__name__ = call.__qualname__ = name
    return declared(title or name.title().replace("_", ""), template)(call)


# The formulas of the functions whose work space the host can ask for.
FORMULAS: dict[str, Formula] = {
    name: widened(getattr(functions, name))
    for name in (
        *("acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "digamma"),
        *("erf", "erfc", "floor", "frac", "lgamma", "sin", "sinh", "tan", "tanh", "trunc"),
        *("fmod", "hypot", "power", "gelu", "geglu", "reglu"),
    )
} | {
    "log": Vector.ln,
    "log2": functions.log2,
    "log10": functions.log10,
    "round": widened(functions.round_),
    "sigmoid": functions.sigmoid,
    "sign": functions.sign,
    "xor": functions.xor,
}


def _unary(name: str) -> Callable[..., None]:
    def call(
        core: Core,
        dst: Local,
        src: Local,
        temp_buffer: Work,
        count: Count,
        *,
        is_reuse_source: Bool = False,
    ) -> None:
        run(core, name, FORMULAS[name], dst, [src], temp_buffer, count)

    return named(call, name)


def _binary(name: str, title: str = "") -> Callable[..., None]:
    def call(
        core: Core,
        dst: Local,
        src0: Local,
        src1: Local,
        temp_buffer: Work,
        count: Count0,
        *,
        is_reuse_source: Bool = False,
    ) -> None:
        run(core, name, FORMULAS[name], dst, [src0, src1], temp_buffer, count)

    return named(call, name, title)


def _gelu(formula: Callable[[Vector], Vector]) -> Callable[..., None]:
    def call(
        core: Core,
        dst: Local,
        src: Local,
        temp_buffer: Work,
        count: U32,
        *,
        high_precision: Bool = False,
        high_performance: Bool = False,
    ) -> None:
        """With `high_precision`, halves are computed in float32."""
        chosen = widened(formula) if high_precision else formula
        run(core, formula.__name__, chosen, dst, [src], temp_buffer, count)

    return named(call, formula.__name__, template=None)


def _clamp(name: str, bound: Callable[[Vector, float], Vector]) -> Callable[..., None]:
    def call(
        core: Core,
        dst: Local,
        src: Local,
        temp_buffer: Work,
        scalar: Value,
        count: U32,
        *,
        is_reuse_source: Bool = False,
    ) -> None:
        run(core, name, lambda x: bound(x, scalar), dst, [src], temp_buffer, count)

    return named(call, name)


acos, acosh, asin, asinh = map(_unary, ("acos", "acosh", "asin", "asinh"))
atan, atanh, cos, cosh = map(_unary, ("atan", "atanh", "cos", "cosh"))
sin, sinh, tan, tanh = map(_unary, ("sin", "sinh", "tan", "tanh"))
ceil, floor, frac, round, trunc = map(_unary, ("ceil", "floor", "frac", "round", "trunc"))
digamma, erf, erfc, lgamma = map(_unary, ("digamma", "erf", "erfc", "lgamma"))
log, log2, log10, sigmoid, sign = map(_unary, ("log", "log2", "log10", "sigmoid", "sign"))
fmod, hypot, xor = map(_binary, ("fmod", "hypot", "xor"))
geglu, reglu = _binary("geglu", "GeGLU"), _binary("reglu", "ReGlu")
gelu, faster_gelu = _gelu(functions.gelu), _gelu(functions.faster_gelu)
faster_gelu_v2 = _gelu(functions.faster_gelu_v2)
clamp_max, clamp_min = _clamp("clamp_max", Vector.at_most), _clamp("clamp_min", Vector.at_least)


@declared("Exp", "typename T, uint8_t taylorExpandLevel, bool isReuseSource = false")
def exp(
    core: Core,
    dst: Local,
    src: Local,
    temp_buffer: Work,
    count: U32,
    *,
    taylor_expand_level: U8,
    is_reuse_source: Bool = False,
) -> None:
    terms = field("taylor_expand_level", taylor_expand_level, 255)
    formula = widened(partial(functions.exp, terms=terms)) if terms else Vector.exp
    run(core, "exp", formula, dst, [src], temp_buffer, count)


@declared("Silu")
def silu(core: Core, dst: Local, src: Local, count: U32, *, is_reuse_source: Bool = False) -> None:
    run(core, "silu", functions.swish, dst, [src], None, count)


@declared("Swish")
def swish(
    core: Core, dst: Local, src: Local, count: U32, scalar: Value, *, is_reuse_source: Bool = False
) -> None:
    """src / (1 + exp(-scalar * src))"""
    run(core, "swish", partial(functions.swish, beta=scalar), dst, [src], None, count)


@declared("SwiGLU")
def swiglu(
    core: Core,
    dst: Local,
    src0: Local,
    src1: Local,
    scalar: Float,
    temp_buffer: Work,
    count: Count0,
    *,
    is_reuse_source: Bool = False,
) -> None:
    """src0 * src1 / (1 + exp(-scalar * src1))"""
    formula = widened(partial(functions.swiglu, beta=rounded(scalar, dst.dtype)))
    run(core, "swiglu", formula, dst, [src0, src1], temp_buffer, count)


@declared("Axpy")
def axpy(
    core: Core,
    dst: Local,
    src: LocalU,
    scalar: ValueU,
    temp_buffer: GivenWork,
    count: U32,
    *,
    is_reuse_source: Bool = False,
) -> None:
    """Unlike the basic call, it computes halves in float32."""
    factor = rounded(scalar, src.dtype)
    run(core, "axpy", widened(lambda x, y: x * factor + y), dst, [src], temp_buffer, count, [dst])


@declared("Power", _TEMPLATE)
def power(
    core: Core,
    dst: Local,
    src0: Local,
    src1: Local,
    temp_buffer: Work,
    count: Count0,
    *,
    is_reuse_source: Bool = False,
) -> None:
    run(core, "power", _power(core, dst, src1, count), dst, [src0, src1], temp_buffer, count)


@declared("Power", _TEMPLATE)
def power_of_scalar(
    core: Core,
    dst: Local,
    base: Value,
    src: Local,
    temp_buffer: Work,
    count: Count,
    *,
    is_reuse_source: Bool = False,
) -> None:
    formula = _power(core, dst, src, count)
    run(core, "power", lambda x: formula(x.constant(base), x), dst, [src], temp_buffer, count)


@declared("Power", _TEMPLATE)
def power_to_scalar(
    core: Core,
    dst: Local,
    src: Local,
    exponent: Value,
    temp_buffer: Work,
    count: Count,
    *,
    is_reuse_source: Bool = False,
) -> None:
    formula = _power(core, dst, exponent, count)
    run(core, "power", lambda x: formula(x, x.constant(exponent)), dst, [src], temp_buffer, count)


def _power(core: Core, dst: Pointer, exponents: Pointer | float, count: Int) -> Formula:
    """For integers, the library loops until the largest exponent is used up."""
    if not dst.dtype.is_int():
        return FORMULAS["power"]
    least, greatest = dst.dtype.integer_range
    if not isinstance(exponents, Pointer):
        least = greatest = int(exponents)
    elif (span := exponents.span(count_of(count))).size_bytes and (
        memory := memory_with(core, span)
    ):
        least, greatest = int(memory.read(span).min()), int(memory.read(span).max())
    bits = max(greatest, -1 - least).bit_length()
    return partial(functions.whole_power, bits=bits, has_negative=least < 0)
