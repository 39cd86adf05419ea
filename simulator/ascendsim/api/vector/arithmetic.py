"""The plain element-wise calls."""

from dataclasses import dataclass

from ascendsim.api.fields import field
from ascendsim.api.signature import (
    I32,
    U8,
    U16,
    U32,
    Bool,
    Int,
    Local,
    LocalU,
    Mask,
    Value,
    declared,
)
from ascendsim.api.vector.elementwise import (
    WITH_SCALAR_TYPE,
    Pointers,
    binary,
    issue_counted,
    issue_masked,
    unary,
    with_scalar,
)
from ascendsim.api.vector.operands import UnaryRepeatParams, in_ub, scalar_for, unary_strides
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import Kind
from ascendsim.isa import elementwise as ops
from ascendsim.isa.operands import BLOCK_BYTES, Pointer
from ascendsim.isa.vector import VectorOp
from ascendsim.numerics.dtypes import INT16, DataType
from ascendsim.soc import support

abs, abs_masked = unary(ops.abs_, "Abs")
bitwise_not, bitwise_not_masked = unary(ops.bitwise_not, "Not")
exp, exp_masked = unary(ops.exp, "Exp")
ln, ln_masked = unary(ops.ln, "Ln")
reciprocal, reciprocal_masked = unary(ops.reciprocal, "Reciprocal")
relu, relu_masked = unary(ops.relu, "Relu")
rsqrt, rsqrt_masked = unary(ops.rsqrt, "Rsqrt")
sqrt, sqrt_masked = unary(ops.sqrt, "Sqrt")
neg = unary(ops.neg, "Neg")[0]

add, add_masked = binary(ops.add, "Add")
bitwise_and_masked = binary(ops.bitwise_and, "And")[1]
bitwise_or_masked = binary(ops.bitwise_or, "Or")[1]
div, div_masked = binary(ops.div, "Div")
max, max_masked = binary(ops.max_, "Max")
min, min_masked = binary(ops.min_, "Min")
mul, mul_masked = binary(ops.mul, "Mul")
sub, sub_masked = binary(ops.sub, "Sub")
prelu = binary(ops.prelu, "Prelu")[0]

adds, adds_masked = with_scalar(ops.adds, "Adds")
ands, ands_masked = with_scalar(ops.ands, "Ands")
divs, divs_masked = with_scalar(ops.divs, "Divs")
leaky_relu, leaky_relu_masked = with_scalar(ops.leaky_relu, "LeakyRelu")
maxs, maxs_masked = with_scalar(ops.maxs, "Maxs")
mins, mins_masked = with_scalar(ops.mins, "Mins")
muls, muls_masked = with_scalar(ops.muls, "Muls")
ors, ors_masked = with_scalar(ops.ors, "Ors")
subs, subs_masked = with_scalar(ops.subs, "Subs")


def _bitwise(core: Core, op: VectorOp, pointers: Pointers, count: Int) -> None:
    """For old kernels, the count form takes 32-bit tensors as if they held 16-bit elements."""
    dtype = pointers[0].dtype
    if support.takes(core.soc, "bitwise_and and bitwise_or on halves of 32-bit elements", dtype):
        message = (
            f"{op.name} on {core.soc.title} works on 16-bit elements, so this count covers only "
            f"half as many of {dtype}. Use reinterpret_cast to a 16-bit type, and count those "
            "elements"
        )
        core.launch.warnings.add(Kind.PORTABILITY, message)
        pointers = tuple(each.as_type(INT16) if each.dtype is dtype else each for each in pointers)
    issue_counted(core, op, pointers, count)


@declared("And")
def bitwise_and(core: Core, dst: Local, src0: Local, src1: Local, count: I32) -> None:
    _bitwise(core, ops.bitwise_and, (dst, src0, src1), count)


@declared("Or")
def bitwise_or(core: Core, dst: Local, src0: Local, src1: Local, count: I32) -> None:
    _bitwise(core, ops.bitwise_or, (dst, src0, src1), count)


def _shift(core: Core, src: Pointer, scalar: float) -> int:
    shift, width = int(scalar), src.dtype.bits
    if shift > width and support.has(core.soc, "shift past the width"):
        return width
    return field("the shift", shift, width)


@declared("ShiftLeft")
@declared("ShiftLeft", WITH_SCALAR_TYPE)
def shift_left(
    core: Core, dst: Local, src: Local, scalar: Value, count: I32, *, is_set_mask: Bool = True
) -> None:
    issue_counted(core, ops.shift_left, (dst, src), count, _shift(core, src, scalar), is_set_mask)


@declared("ShiftLeft")
@declared("ShiftLeft", WITH_SCALAR_TYPE)
def shift_left_masked(
    core: Core,
    dst: Local,
    src: Local,
    scalar: Value,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    shift, strides = _shift(core, src, scalar), unary_strides(repeat_params)
    issue_masked(core, ops.shift_left, (dst, src), mask, repeat_times, strides, is_set_mask, shift)


@declared("ShiftRight")
@declared("ShiftRight", WITH_SCALAR_TYPE)
def shift_right(
    core: Core, dst: Local, src: Local, scalar: Value, count: I32, *, is_set_mask: Bool = True
) -> None:
    issue_counted(core, ops.shift_right, (dst, src), count, _shift(core, src, scalar), is_set_mask)


@declared("ShiftRight")
@declared("ShiftRight", WITH_SCALAR_TYPE)
def shift_right_masked(
    core: Core,
    dst: Local,
    src: Local,
    scalar: Value,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    round_en: Bool = False,
    *,
    is_set_mask: Bool = True,
) -> None:
    op = ops.shift_right_rounding if round_en else ops.shift_right
    shift, strides = _shift(core, src, scalar), unary_strides(repeat_params)
    issue_masked(core, op, (dst, src), mask, repeat_times, strides, is_set_mask, shift)


def _shifts(src0: Pointer, src1: Pointer) -> Pointer:
    """They are signed, and as wide as the values."""
    return in_ub(src1, "src1", (DataType(f"int{src0.dtype.bits}"),)).as_type(src0.dtype)


@declared("ShiftLeft")
def shift_left_by_tensor(core: Core, dst: Local, src0: Local, src1: LocalU, count: I32) -> None:
    issue_counted(core, ops.shift_left_each, (dst, src0, _shifts(src0, src1)), count)


@declared("ShiftRight")
def shift_right_by_tensor(core: Core, dst: Local, src0: Local, src1: LocalU, count: I32) -> None:
    issue_counted(core, ops.shift_right_each, (dst, src0, _shifts(src0, src1)), count)


@declared("Duplicate")
def duplicate(core: Core, dst: Local, scalar: Value, count: I32) -> None:
    value = scalar_for(core, "duplicate", dst.dtype, scalar)
    issue_counted(core, ops.duplicate, (dst,), count, value)


@declared("Duplicate")
def duplicate_masked(
    core: Core,
    dst: Local,
    scalar: Value,
    mask: Mask,
    repeat_times: U8,
    dst_block_stride: U16,
    dst_repeat_stride: U8,
    *,
    is_set_mask: Bool = True,
) -> None:
    steps = (
        field("dst_block_stride", dst_block_stride),
        field("dst_repeat_stride", dst_repeat_stride, 255),
    )
    value = scalar_for(core, "duplicate", dst.dtype, scalar)
    issue_masked(core, ops.duplicate, (dst,), mask, repeat_times, (steps,), is_set_mask, value)


@declared("Duplicate")
def duplicate_element(core: Core, dst: Local, src: Local, count: I32) -> None:
    """The scalar is the first element of `src`."""
    support.require(core.soc, "scalar that comes first or from a tensor")
    issue_counted(core, ops.duplicate, (dst,), count, in_ub(src, "src", (dst.dtype,)).span(1))


@declared("CopyRepeatParams")
@dataclass
class CopyRepeatParams:
    """A stride is from block to block, a repeat size from repeat to repeat; both are in blocks."""

    dst_stride: U16 = 1
    src_stride: U16 = 1
    dst_repeat_size: U16 = 8
    src_repeat_size: U16 = 8


# Kernels for older chips define a Copy of this form themselves, so there it is not declared.
@declared(
    "Copy",
    "typename T, bool isSetMask = true, "
    "std::enable_if_t<sizeof(T) && __NPU_ARCH__ == 3510, int> = 0",
)
def copy(core: Core, dst: Local, src: Local, count: U32, *, is_set_mask: Bool = True) -> None:
    support.require(core.soc, "copy with a count")
    issue_counted(core, ops.copy, (dst, src), count, 0, is_set_mask)


@declared("Copy")
def copy_masked(
    core: Core,
    dst: Local,
    src: Local,
    mask: Mask,
    repeat_time: U8,
    repeat_params: CopyRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    strides = tuple(
        (
            field(f"{name}_stride", getattr(repeat_params, f"{name}_stride")),
            field(f"{name}_repeat_size", getattr(repeat_params, f"{name}_repeat_size"), 4095),
        )
        for name in ("dst", "src")
    )
    if not core.state(Registers).is_counter:
        issue_masked(core, ops.copy, (dst, src), mask, repeat_time, strides, is_set_mask)
        return
    # Unlike in other calls, the counter is the length of each repeat, and the repeats still count.
    (dst_block, dst_step), (src_block, src_step) = strides
    onwards = (dst_block, 8 * dst_block), (src_block, 8 * src_block)
    for i in range(field("repeat_time", repeat_time, 255)):
        row = dst.plus_bytes(i * dst_step * BLOCK_BYTES), src.plus_bytes(i * src_step * BLOCK_BYTES)
        issue_masked(core, ops.copy, row, mask, 1, onwards, is_set_mask)
