"""The composite calls. The two that scale by DEQSCALE are in `conversions.py`."""

from ascendsim.api.signature import I32, U8, U32, Bool, Local, LocalU, Mask, ValueU, declared
from ascendsim.api.vector.elementwise import binary, converting, issue_counted, issue_masked
from ascendsim.api.vector.operands import UnaryRepeatParams, scalar_for, unary_strides
from ascendsim.core.core import Core
from ascendsim.isa import composite as ops

add_relu, add_relu_masked = binary(ops.add_relu, "AddRelu")
sub_relu, sub_relu_masked = binary(ops.sub_relu, "SubRelu")
fused_mul_add, fused_mul_add_masked = binary(ops.fused_mul_add, "FusedMulAdd")
fused_mul_add_relu, fused_mul_add_relu_masked = binary(
    ops.fused_mul_add_relu, "MulAddRelu", "FusedMulAddRelu"
)
abs_sub = binary(ops.abs_sub, "AbsSub", "FusedAbsSub")[0]

add_relu_cast, add_relu_cast_masked = converting(ops.add_relu_cast, "AddReluCast")
sub_relu_cast, sub_relu_cast_masked = converting(ops.sub_relu_cast, "SubReluCast")
mul_add_dst, mul_add_dst_masked = converting(ops.mul_add_dst, "MulAddDst")
mul_cast, mul_cast_masked = converting(ops.mul_cast, "MulCast")
exp_sub = converting(ops.exp_sub, "ExpSub", "FusedExpSub")[0]


@declared("Axpy")
def axpy(
    core: Core, dst: Local, src: LocalU, scalar: ValueU, count: I32, *, is_set_mask: Bool = True
) -> None:
    value = scalar_for(core, "axpy", src.dtype, scalar)
    issue_counted(core, ops.axpy, (dst, src), count, value, is_set_mask)


@declared("Axpy")
def axpy_masked(
    core: Core,
    dst: Local,
    src: LocalU,
    scalar: ValueU,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    value, strides = scalar_for(core, "axpy", src.dtype, scalar), unary_strides(repeat_params)
    issue_masked(core, ops.axpy, (dst, src), mask, repeat_times, strides, is_set_mask, value)


@declared("MulsCast")
@declared("FusedMulsCast")
def muls_cast(core: Core, dst: Local, src: LocalU, scalar: ValueU, count: U32) -> None:
    issue_counted(core, ops.muls_cast, (dst, src), count, scalar)
