"""The element-wise calls, plain and composite, under their names in pyasc."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ascendsim.api.signature import Bool, Int, Mask
from ascendsim.api.tensor import Pointer
from ascendsim.api.vector import arithmetic, composites, flexible
from ascendsim.api.vector.elementwise import Function
from ascendsim.api.vector.operands import BinaryRepeatParams, UnaryRepeatParams
from ascendsim.asc.language.overloads import Overload, overloaded
from ascendsim.core.core import Core

__all__ = [
    "BinaryRepeatParams", "CopyRepeatParams", "UnaryRepeatParams", "abs", "abs_sub", "add",
    "add_relu", "add_relu_cast", "adds", "ands", "axpy", "bitwise_and", "bitwise_not", "bitwise_or",
    "copy", "div", "divs", "duplicate", "exp", "exp_sub", "fused_mul_add", "fused_mul_add_relu",
    "leaky_relu", "ln", "max", "maxs", "min", "mins", "mul", "mul_add_dst", "mul_cast", "muls",
    "muls_cast", "neg", "ors", "prelu", "reciprocal", "relu", "rsqrt", "shift_left", "shift_right",
    "sqrt", "sub", "sub_relu", "sub_relu_cast", "subs",
]  # fmt: skip


@dataclass
class CopyRepeatParams(arithmetic.CopyRepeatParams):
    """pyasc's defaults are all 0."""

    dst_stride: Int = 0
    src_stride: Int = 0
    dst_repeat_size: Int = 0
    src_repeat_size: Int = 0


def both_forms(counted: Function, masked: Function) -> Callable[..., Any]:
    """pyasc's count forms take `is_set_mask` even where it means nothing."""
    return overloaded(counted.__name__, Overload(counted, is_set_mask=True), masked)


def _with_flexible_scalar(counted: Function, masked: Function) -> Callable[..., Any]:
    others = (getattr(flexible, each.__name__) for each in (counted, masked))
    return overloaded(counted.__name__, counted, masked, *others)


def _shift_right_masked(
    core: Core,
    dst: Pointer,
    src: Pointer,
    scalar: float,
    mask: Mask,
    repeat_times: Int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: Bool = True,
    round_en: Bool = False,
) -> None:
    """pyasc has no `round_en`, so here it comes last."""
    arithmetic.shift_right_masked(
        core, dst, src, scalar, mask, repeat_times, repeat_params, round_en, is_set_mask=is_set_mask
    )


abs = both_forms(arithmetic.abs, arithmetic.abs_masked)
add = both_forms(arithmetic.add, arithmetic.add_masked)
bitwise_and = both_forms(arithmetic.bitwise_and, arithmetic.bitwise_and_masked)
bitwise_not = both_forms(arithmetic.bitwise_not, arithmetic.bitwise_not_masked)
bitwise_or = both_forms(arithmetic.bitwise_or, arithmetic.bitwise_or_masked)
div = both_forms(arithmetic.div, arithmetic.div_masked)
exp = both_forms(arithmetic.exp, arithmetic.exp_masked)
ln = both_forms(arithmetic.ln, arithmetic.ln_masked)
max = both_forms(arithmetic.max, arithmetic.max_masked)
min = both_forms(arithmetic.min, arithmetic.min_masked)
mul = both_forms(arithmetic.mul, arithmetic.mul_masked)
reciprocal = both_forms(arithmetic.reciprocal, arithmetic.reciprocal_masked)
relu = both_forms(arithmetic.relu, arithmetic.relu_masked)
rsqrt = both_forms(arithmetic.rsqrt, arithmetic.rsqrt_masked)
sqrt = both_forms(arithmetic.sqrt, arithmetic.sqrt_masked)
sub = both_forms(arithmetic.sub, arithmetic.sub_masked)
neg = overloaded("neg", arithmetic.neg)
prelu = overloaded("prelu", arithmetic.prelu)

adds = _with_flexible_scalar(arithmetic.adds, arithmetic.adds_masked)
ands = _with_flexible_scalar(arithmetic.ands, arithmetic.ands_masked)
divs = _with_flexible_scalar(arithmetic.divs, arithmetic.divs_masked)
maxs = _with_flexible_scalar(arithmetic.maxs, arithmetic.maxs_masked)
mins = _with_flexible_scalar(arithmetic.mins, arithmetic.mins_masked)
muls = _with_flexible_scalar(arithmetic.muls, arithmetic.muls_masked)
ors = _with_flexible_scalar(arithmetic.ors, arithmetic.ors_masked)
subs = _with_flexible_scalar(arithmetic.subs, arithmetic.subs_masked)
leaky_relu = overloaded("leaky_relu", arithmetic.leaky_relu, arithmetic.leaky_relu_masked)
shift_left = overloaded(
    "shift_left",
    arithmetic.shift_left,
    arithmetic.shift_left_masked,
    arithmetic.shift_left_by_tensor,
)
shift_right = overloaded(
    "shift_right", arithmetic.shift_right, _shift_right_masked, arithmetic.shift_right_by_tensor
)
duplicate = overloaded(
    "duplicate",
    Overload(arithmetic.duplicate, is_set_mask=True),
    arithmetic.duplicate_masked,
    arithmetic.duplicate_element,
)
copy = overloaded("copy", arithmetic.copy_masked, arithmetic.copy)

add_relu = both_forms(composites.add_relu, composites.add_relu_masked)
add_relu_cast = both_forms(composites.add_relu_cast, composites.add_relu_cast_masked)
fused_mul_add = both_forms(composites.fused_mul_add, composites.fused_mul_add_masked)
fused_mul_add_relu = both_forms(composites.fused_mul_add_relu, composites.fused_mul_add_relu_masked)
mul_add_dst = both_forms(composites.mul_add_dst, composites.mul_add_dst_masked)
mul_cast = both_forms(composites.mul_cast, composites.mul_cast_masked)
sub_relu = both_forms(composites.sub_relu, composites.sub_relu_masked)
sub_relu_cast = both_forms(composites.sub_relu_cast, composites.sub_relu_cast_masked)
abs_sub = overloaded("abs_sub", composites.abs_sub)
axpy = overloaded("axpy", composites.axpy, composites.axpy_masked)
exp_sub = overloaded("exp_sub", composites.exp_sub)
muls_cast = overloaded(
    "muls_cast",
    composites.muls_cast,
    Overload(flexible.muls_cast, {"src0": "src", "src1": "scalar"}),
)
