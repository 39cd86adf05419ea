"""The element-wise functions of `asc.adv`. Each costs the basic instructions that it is made of."""

from dataclasses import dataclass

from ascendsim.api.adv import filters, logic, math, policies, quantization
from ascendsim.api.adv.filters import MaskShapeInfo
from ascendsim.api.adv.policies import (
    DequantizeConfig,
    QuantizeConfig,
    QuantizeParams,
    QuantizePolicy,
)
from ascendsim.api.adv.quantization import AntiQuantShapeInfo, DeQuantMode, DequantParams
from ascendsim.asc.language.adv.forwarding import all_forwarded, forwarded, shape_of
from ascendsim.asc.language.core.scalar import Int, Number
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.memoised import memoised

__all__ = [
    "AntiQuantShapeInfo", "DeQuantMode", "DequantParams", "DequantizeConfig", "MaskShapeInfo",
    "QuantConfig", "QuantizeConfig", "QuantizeParams", "QuantizePolicy", "acos", "acosh",
    "antiquant", "antiquantize", "asin", "asinh", "atan", "atanh", "axpy", "bitwise_and",
    "bitwise_not", "bitwise_or", "bitwise_xor", "ceil", "clamp", "clamp_max", "clamp_min", "cos",
    "cosh", "dequant", "dequantize", "digamma", "drop_out", "erf", "erfc", "exp", "faster_gelu",
    "faster_gelu_v2", "floor", "fma", "fmod", "frac", "geglu", "gelu", "hypot", "is_finite",
    "is_inf", "is_nan", "lgamma", "log", "log2", "log10", "logical_and", "logical_not",
    "logical_or", "logical_xor", "power", "quant", "quantize", "reglu", "rint", "round", "select",
    "sigmoid", "sign", "silu", "sin", "sin_cos", "sinh", "swiglu", "swish", "tan", "tanh", "trunc",
    "where", "xor",
]  # fmt: skip

acos, acosh, asin, asinh = all_forwarded(math.acos, math.acosh, math.asin, math.asinh)
atan, atanh, cos, cosh = all_forwarded(math.atan, math.atanh, math.cos, math.cosh)
sin, sinh, tan, tanh = all_forwarded(math.sin, math.sinh, math.tan, math.tanh)
ceil, floor, frac, round = all_forwarded(math.ceil, math.floor, math.frac, math.round)
trunc, sign, fmod, hypot = all_forwarded(math.trunc, math.sign, math.fmod, math.hypot)
digamma, erf, erfc, lgamma = all_forwarded(math.digamma, math.erf, math.erfc, math.lgamma)
log, log2, log10, xor = all_forwarded(math.log, math.log2, math.log10, math.xor)
axpy, clamp_max, clamp_min = all_forwarded(math.axpy, math.clamp_max, math.clamp_min)
sigmoid, silu, swish = all_forwarded(math.sigmoid, math.silu, math.swish)
gelu, geglu, reglu = all_forwarded(math.gelu, math.geglu, math.reglu)
faster_gelu, faster_gelu_v2 = all_forwarded(math.faster_gelu, math.faster_gelu_v2)
dequant, antiquant = all_forwarded(quantization.dequant, quantization.antiquant)
drop_out = forwarded(filters.drop_out)

# The 950's own.
is_finite, is_inf, is_nan = all_forwarded(logic.is_finite, logic.is_inf, logic.is_nan)
logical_and, logical_or = all_forwarded(logic.logical_and, logic.logical_or)
logical_not, logical_xor = all_forwarded(logic.logical_not, logic.logical_xor)
bitwise_and, bitwise_or = all_forwarded(logic.bitwise_and, logic.bitwise_or)
bitwise_not, bitwise_xor = all_forwarded(logic.bitwise_not, logic.bitwise_xor)
clamp, where, fma = all_forwarded(logic.clamp, logic.where, logic.fma)
rint, sin_cos, quantize = all_forwarded(logic.rint, logic.sin_cos, policies.quantize)
dequantize, antiquantize = all_forwarded(policies.dequantize, policies.antiquantize)

_exp, _swiglu = forwarded(math.exp), forwarded(math.swiglu)
_quant, _quant_channels = all_forwarded(quantization.quant, quantization.quant_channels)
_selects = all_forwarded(filters.select_scalar_first, filters.select)
_powers = all_forwarded(math.power_of_scalar, math.power_to_scalar, math.power)


@dataclass
class QuantConfig:
    """Sizes that are fixed at compile time. Those that are not 0 replace the arguments."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


@memoised
def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: Int,
    taylor_expand_level: Int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    _exp(dst, src, taylor_expand_level, count, temp_buffer)


@memoised
def power(
    dst: LocalTensor,
    src0: LocalTensor | Number,
    src1: LocalTensor | Number,
    count: Int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    form = isinstance(src0, LocalTensor) and 1 + isinstance(src1, LocalTensor)
    _powers[form](dst, src0, src1, count, temp_buffer)


@memoised
def select(
    dst: LocalTensor,
    src0: LocalTensor | Number,
    src1: LocalTensor | Number,
    mask: LocalTensor,
    info: MaskShapeInfo,
    temp_buffer: LocalTensor | None = None,
) -> None:
    """src0 where the mask is 0, and src1 elsewhere. One of the two is a scalar."""
    _selects[isinstance(src0, LocalTensor)](dst, src0, src1, mask, info, temp_buffer)


@memoised
def swiglu(
    dst_tensor: LocalTensor,
    src_tensor0: LocalTensor,
    src_tensor1: LocalTensor,
    scalar_value: Number = 1.0,
    shared_tmp_buffer: LocalTensor | None = None,
    cal_count: Int | None = None,
) -> None:
    """src0 * src1 / (1 + exp(-scalar_value * src1))"""
    _swiglu(dst_tensor, src_tensor0, src_tensor1, scalar_value, cal_count, shared_tmp_buffer)


@memoised
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: LocalTensor | Number,
    offset: LocalTensor | Number,
    count: Int | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """src * scale + offset, rounded to int8. A tensor has one of them for each column."""
    sizes = config or QuantConfig()
    if isinstance(scale, LocalTensor):
        _quant_channels(dst, src, scale, offset, shape_of(scale).size, count, temp_buffer, sizes)
    else:
        _quant(dst, src, scale, offset, count, temp_buffer, sizes)
