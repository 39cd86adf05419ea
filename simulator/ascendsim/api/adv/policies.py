"""The 950's quantisation calls, whose policy says which elements share a scale and an offset."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, TypeAlias

from ascendsim.api.adv.calls import Work, check_rows, enter, not_modelled, size
from ascendsim.api.adv.lowering import evaluate
from ascendsim.api.adv.programs import Value
from ascendsim.api.adv.rows import Rows
from ascendsim.api.signature import I32, U32, Bool, Local, LocalU, declared
from ascendsim.core.core import Core
from ascendsim.isa.operands import Pointer, c0
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32
from ascendsim.numerics.rounding import RoundMode

Scale: TypeAlias = Annotated[Pointer | float, "ScaleT"]
Offset: TypeAlias = Annotated[Pointer | float | None, "OffsetT"]


@declared("QuantizePolicy")
@declared("DequantizePolicy")
@declared("AntiQuantizePolicy")
class QuantizePolicy(IntEnum):
    PER_TENSOR = 0
    PER_CHANNEL = 1
    PER_TOKEN = 2
    PER_GROUP = 3


@declared("QuantizeConfig", aggregate=True)
@dataclass(frozen=True)
class QuantizeConfig:
    """Groups run along the axis `k_dim`."""

    policy: QuantizePolicy = QuantizePolicy.PER_TENSOR
    has_offset: Bool = False
    round_mode: RoundMode = RoundMode.CAST_RINT
    k_dim: I32 = 1


@declared("DequantizeConfig", aggregate=True)
@declared("AntiQuantizeConfig")
@dataclass(frozen=True)
class DequantizeConfig:
    policy: QuantizePolicy = QuantizePolicy.PER_TENSOR
    has_offset: Bool = False
    k_dim: I32 = 1


@declared("QuantizeParams", aggregate=True)
@declared("DequantizeParams")
@declared("AntiQuantizeParams")
@dataclass
class QuantizeParams:
    m: U32 = 0
    n: U32 = 0
    group_size: U32 = 0


def _parts(
    name: str, src: Pointer, config: QuantizeConfig | DequantizeConfig, params: QuantizeParams
) -> Iterator[tuple[int, int, Rows, bool]]:
    """Where each part and its factors start, its shape, and whether each row has a factor."""
    m, n, group = (size("the shape", x) for x in (params.m, params.n, params.group_size))
    if config.policy == QuantizePolicy.PER_TENSOR:
        m, n = 1, m * n
    check_rows(name, m, n, n, c0(src.dtype) if m > 1 else 1)
    if config.policy != QuantizePolicy.PER_GROUP:
        yield 0, 0, Rows(src, m, n, n), config.policy == QuantizePolicy.PER_TOKEN
        return
    check_rows(f"a group of {name}", 1, group, group, 32)
    if not config.k_dim:
        for at, first in enumerate(range(0, m, group)):
            yield first * n, at * n, Rows(src, min(group, m - first), n, n), False
    elif n % group:
        raise not_modelled(f"{name} of rows that end in a short group")
    else:
        yield 0, 0, Rows(src, m * n // group, group, group), True


def _by_policy(
    core: Core,
    name: str,
    combine: Callable[..., Value],
    operands: tuple[Pointer, Pointer, Pointer | float, Pointer | float | None],
    work: Pointer | None,
    params: QuantizeParams,
    config: QuantizeConfig | DequantizeConfig,
) -> None:
    dst, src, scale, offset = operands
    enter(core, name, dst, src, work)
    factors = scale, offset if config.has_offset else None

    def formula(x: Value, *tensors: Value | None) -> Value:
        x = x.cast(FLOAT16) if x.dtype.is_int() and x.dtype.bits <= 8 else x
        given = (t.cast(FLOAT32) if t else f for t, f in zip(tensors, factors, strict=True))
        return combine(x.cast(FLOAT32), *given)

    for start, at, shape, by_row in _parts(name, src, config, params):
        x = shape.like(src.at(start))
        place = x.per_row if by_row else x.per_column
        inputs = [x, *(place(f.at(at)) if isinstance(f, Pointer) else None for f in factors)]
        evaluate(core, name, formula, [x.like(dst.at(start))], inputs, work)


def _template(config: str) -> str:
    return f"const {config}& config, typename T, typename U, typename ScaleT, typename OffsetT"


@declared("Quantize", _template("QuantizeConfig"))
def quantize(
    core: Core,
    dst: Local,
    src: LocalU,
    temp_buffer: Work,
    scale: Scale,
    offset: Offset,
    params: QuantizeParams,
    *,
    config: QuantizeConfig,
) -> None:
    """src * scale + offset. An integer result is rounded once, before it goes by way of half."""

    def combine(x: Value, scale: Value | float, offset: Value | float | None) -> Value:
        x = x * scale if offset is None else x * scale + offset
        return x.whole(config.round_mode).cast(FLOAT16) if dst.dtype.is_int() else x

    _by_policy(
        core, "adv.quantize", combine, (dst, src, scale, offset), temp_buffer, params, config
    )


def _restored(x: Value, scale: Value | float, offset: Value | float | None) -> Value:
    return (x if offset is None else x + offset) * scale


def _restoring(name: str, title: str) -> Callable[..., None]:
    def call(
        core: Core,
        dst: Local,
        src: LocalU,
        scale: Scale,
        offset: Offset,
        temp_buffer: Work,
        params: QuantizeParams,
        *,
        config: DequantizeConfig,
    ) -> None:
        """scale * (src + offset)"""
        operands = dst, src, scale, offset
        _by_policy(core, f"adv.{name}", _restored, operands, temp_buffer, params, config)

    call.__name__ = call.__qualname__ = name
    return declared(title, _template("DequantizeConfig"))(call)


dequantize = _restoring("dequantize", "Dequantize")
antiquantize = _restoring("antiquantize", "AntiQuantize")
