"""The element-wise instructions, plain and composite, under their names in pyasc."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ascendsim.asc.language.basic.call_forms import (
    Form,
    Mask,
    api_function,
    bind,
    elementwise_forms,
    issue,
    named,
    of_type,
    scalar_for,
    supported_on,
    ub_pointer,
)
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.scalar import Int, data_value
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.isa import composite, elementwise
from ascendsim.isa.vector import VectorOp
from ascendsim.numerics.dtypes import FLOAT32

__all__ = [
    "CopyRepeatParams", "abs", "abs_sub", "add", "add_relu", "add_relu_cast", "adds", "axpy",
    "bitwise_and", "bitwise_not", "bitwise_or", "copy", "div", "duplicate", "exp", "exp_sub",
    "fused_mul_add", "fused_mul_add_relu", "leaky_relu", "ln", "max", "maxs", "min", "mins", "mul",
    "mul_add_dst", "mul_cast", "muls", "muls_cast", "reciprocal", "relu", "rsqrt", "shift_left",
    "shift_right", "sqrt", "sub", "sub_relu", "sub_relu_cast",
]  # fmt: skip

abs = api_function(elementwise.abs_)
add = api_function(elementwise.add)
adds = api_function(elementwise.adds)
bitwise_and = api_function(elementwise.bitwise_and)
bitwise_not = api_function(elementwise.bitwise_not)
bitwise_or = api_function(elementwise.bitwise_or)
div = api_function(elementwise.div)
exp = api_function(elementwise.exp)
leaky_relu = api_function(elementwise.leaky_relu)
ln = api_function(elementwise.ln)
max = api_function(elementwise.max_)
maxs = api_function(elementwise.maxs)
min = api_function(elementwise.min_)
mins = api_function(elementwise.mins)
mul = api_function(elementwise.mul)
muls = api_function(elementwise.muls)
reciprocal = api_function(elementwise.reciprocal)
relu = api_function(elementwise.relu)
rsqrt = api_function(elementwise.rsqrt)
sqrt = api_function(elementwise.sqrt)
sub = api_function(elementwise.sub)

abs_sub = api_function(composite.abs_sub, count_only=True)
add_relu = api_function(composite.add_relu)
add_relu_cast = api_function(composite.add_relu_cast)
axpy = api_function(composite.axpy)
exp_sub = api_function(composite.exp_sub, count_only=True)
fused_mul_add = api_function(composite.fused_mul_add)
fused_mul_add_relu = api_function(composite.fused_mul_add_relu)
mul_add_dst = api_function(composite.mul_add_dst)
mul_cast = api_function(composite.mul_cast)
sub_relu = api_function(composite.sub_relu)
sub_relu_cast = api_function(composite.sub_relu_cast)

_SCALAR_FORMS = elementwise_forms("dst", "src", "scalar")
_DUPLICATE_FORMS = (
    Form("dst", "scalar", "count", is_set_mask=True),
    Form(
        *("dst", "scalar", "mask", "repeat_times", "dst_block_stride", "dst_repeat_stride"),
        is_set_mask=True,
    ),
)


def _shift(op: VectorOp) -> Callable[..., None]:
    @supported_on(op.types)
    def call(*args: Any, **kwargs: Any) -> None:
        given = bind(op.name, _SCALAR_FORMS, args, kwargs)
        width = ub_pointer(given["src"], "src").dtype.bits
        issue(op, given, field("the shift", int(data_value(given["scalar"])), width))

    return named(call, op.name, _SCALAR_FORMS)


shift_left = _shift(elementwise.shift_left)
shift_right = _shift(elementwise.shift_right)


@supported_on(composite.muls_cast.types)
def muls_cast(dst: LocalTensor, src: Any, scalar: Any, count: Int) -> None:
    """The scalar may come first, or be the first element of a tensor."""
    if not isinstance(src, LocalTensor):
        src, scalar = scalar, src
    given = {"dst": dst, "src": src, "count": count}
    if isinstance(scalar, LocalTensor):
        issue(composite.muls_cast, given, ub_pointer(scalar, "scalar", (FLOAT32,)).span(1))
    else:
        issue(composite.muls_cast, given, data_value(scalar))


@supported_on(elementwise.duplicate.types)
def duplicate(*args: Any, **kwargs: Any) -> None:
    given = bind("duplicate", _DUPLICATE_FORMS, args, kwargs)
    block_stride = field("dst_block_stride", given.get("dst_block_stride", 1))
    repeat_stride = field("dst_repeat_stride", given.get("dst_repeat_stride", 8), 255)
    strides = ((block_stride, repeat_stride),)
    scalar = scalar_for(ub_pointer(given["dst"], "dst"), given["scalar"], "duplicate")
    issue(elementwise.duplicate, given, scalar, strides=strides)


@dataclass
class CopyRepeatParams:
    """A stride is from block to block, a repeat size from repeat to repeat; both are in blocks."""

    dst_stride: Int = 0
    src_stride: Int = 0
    dst_repeat_size: Int = 0
    src_repeat_size: Int = 0


@supported_on(elementwise.copy.types)
def copy(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: Int,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    params = of_type(repeat_params, CopyRepeatParams, "repeat_params")
    strides = tuple(
        (
            field(f"{name}_stride", getattr(params, f"{name}_stride")),
            field(f"{name}_repeat_size", getattr(params, f"{name}_repeat_size"), 4095),
        )
        for name in ("dst", "src")
    )
    given = {"dst": dst, "src": src, "mask": mask, "repeat_times": repeat_time}
    issue(elementwise.copy, given | {"is_set_mask": is_set_mask}, strides=strides)
