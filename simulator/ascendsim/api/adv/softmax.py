"""Softmax and its kin, along the last axis. They compute in float32.

A sum or a maximum is one block for each row, filled with that row's value. Columns past the
original shape are padding: they are computed, but count for nothing.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeAlias

from ascendsim.api.adv import rows
from ascendsim.api.adv.calls import (
    SpareV,
    TensorShape,
    Work,
    check_rows,
    config_template,
    enter,
    expect,
    expect_feature,
    size,
    typed,
    widened,
)
from ascendsim.api.adv.lowering import evaluate
from ascendsim.api.adv.programs import Value as Vector
from ascendsim.api.adv.rows import NZ_COLUMNS, Rows
from ascendsim.api.adv.tilings import LogSoftMaxTiling, SoftMaxTiling
from ascendsim.api.enums import SoftmaxMode
from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import U8, U32, Bool, Implied, Local, LocalU, LocalV, Value, declared
from ascendsim.api.vector.scratch import buffers
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Pointer, c0
from ascendsim.isa.sync import flag_pair
from ascendsim.numerics.dtypes import FLOAT32, DataType


@declared("SoftmaxConfig", aggregate=True)
@dataclass(frozen=True)
class SoftmaxConfig:
    is_check_tiling: Bool = True
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


@declared("SoftMaxShapeInfo", aggregate=True)
@dataclass(frozen=True)
class SoftMaxShapeInfo:
    src_m: U32 = 0
    src_k: U32 = 0
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0


SrcShape: TypeAlias = Annotated[TensorShape, Implied("src")]
NO_INFO, NO_SHAPE, DEFAULT = SoftMaxShapeInfo(), TensorShape(), SoftmaxConfig()


def template(*flags: str, has_config: bool = True) -> str:
    """T is not used: halves may come with statistics in float, so both types are deduced."""
    config = [config_template("SoftmaxConfig")] * has_config
    flags = tuple(f"bool {flag} = false" for flag in flags)
    return ", ".join(["typename T = void", *flags, *config, "typename U", "typename V"])


_USUAL = template("isReuseSource", "isBasicBlock", "isDataFormatNz")


def matrix(
    name: str,
    src: Pointer,
    info: SoftMaxShapeInfo,
    shape: TensorShape = NO_SHAPE,
    tiling: SoftMaxTiling | LogSoftMaxTiling | None = None,
    is_nz: object = False,
    config: SoftmaxConfig = DEFAULT,
) -> tuple[Rows, int]:
    """The source, and the length of its rows without padding, from the first thing that says."""
    if info.src_m and info.src_k:
        given = info.src_m, info.src_k, info.ori_src_k
    elif shape.columns:
        given = shape.rows, shape.columns, shape.original_columns
    elif tiling and tiling.src_k:
        given = tiling.src_m, tiling.src_k, 0
    else:
        raise KernelError(Kind.USAGE, f"{name} needs the shape of src: call its set_shape_info")
    m, k, valid = (size("the shape", each) for each in given)
    check_rows(name, m, k, valid or k, NZ_COLUMNS if is_nz else c0(src.dtype))
    valid = min(size("ori_src_k", config.ori_src_k) or valid or k, k)
    if is_nz:
        return Rows(src, m, k, NZ_COLUMNS, strip_pitch=m * NZ_COLUMNS), valid
    return Rows(src, m, k, k), valid


def check_form(core: Core, name: str, is_nz: object, *tensors: Pointer | None) -> None:
    """`tensors` are the sum and the maximum."""
    if is_nz:
        expect_feature(core, "softmax in NZ")
    types = {each.dtype for each in tensors if each is not None}
    expect(core, len(types) < 2, f"the sum and the maximum of {name} must have the same type")


def statistics(x: Rows, is_packed: bool = False, /, **tensors: Pointer | None) -> list[Rows | None]:
    return [
        each and x.per_row(typed(each, role, x.dtype, FLOAT32), is_packed)
        for role, each in tensors.items()
    ]


def _softmax(x: Vector, valid: int, is_log: bool = False) -> tuple[Vector, ...]:
    largest = x.of_rows("max", valid)
    grown = (x - largest).exp()
    total = grown.of_rows("sum", valid)
    share = grown / total
    return share.ln() * (1 / math.log(10)) if is_log else share, total, largest


@declared("SoftMax", _USUAL)
def softmax(
    core: Core,
    dst: LocalU,
    sum: SpareV,
    max: SpareV,
    src: LocalU,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    is_reuse_source: Bool = False,
    is_basic_block: Bool = False,
    is_data_format_nz: Bool = False,
    config: SoftmaxConfig = DEFAULT,
) -> None:
    enter(core, name := "adv.softmax", dst, src, sum, max, temp_buffer)
    check_form(core, name, is_data_format_nz, sum, max)
    x, valid = matrix(name, src, info, shape, tiling, is_data_format_nz, config)
    outputs = [x.like(dst), *statistics(x, sum=sum, max=max)]
    evaluate(core, name, widened(partial(_softmax, valid=valid)), outputs, [x], temp_buffer)


@declared(
    "SoftMax",
    "typename T, bool isReuseSource = false, bool isBasicBlock = false, "
    + config_template("SoftmaxConfig"),
)
def softmax_alone(
    core: Core,
    dst: Local,
    src: Local,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    config: SoftmaxConfig = DEFAULT,
) -> None:
    softmax(core, dst, None, None, src, temp_buffer, tiling, info, shape, config=config)


@declared("LogSoftMax", template("isReuseSource", "isDataFormatNz", has_config=False))
def log_softmax(
    core: Core,
    dst: LocalU,
    sum: LocalV,
    max: LocalV,
    src: LocalU,
    temp_buffer: Work,
    tiling: LogSoftMaxTiling,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    is_data_format_nz: Bool = False,
) -> None:
    """The logarithm is to base 10, as the manual has it."""
    enter(core, name := "adv.log_softmax", dst, src, sum, max, temp_buffer)
    x, valid = matrix(name, src, info, shape, tiling, is_data_format_nz)
    formula = widened(partial(_softmax, valid=valid, is_log=True))
    evaluate(core, name, formula, [x.like(dst), *statistics(x, sum=sum, max=max)], [x], temp_buffer)


@declared("SimpleSoftMax", _USUAL)
def simple_softmax(
    core: Core,
    dst: LocalU,
    in_sum: LocalV,
    in_max: LocalV,
    src: LocalU,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    is_data_format_nz: Bool = False,
    config: SoftmaxConfig = DEFAULT,
) -> None:
    """exp(src - in_max) / in_sum"""
    enter(core, name := "adv.simple_softmax", dst, src, in_sum, in_max, temp_buffer)
    check_form(core, name, is_data_format_nz, in_sum, in_max)
    x, _ = matrix(name, src, info, shape, tiling, is_data_format_nz, config)
    formula = widened(lambda x, total, largest: (x - largest).exp() / total)
    inputs = [x, *statistics(x, in_sum=in_sum, in_max=in_max)]
    evaluate(core, name, formula, [x.like(dst)], inputs, temp_buffer)


@declared("SoftmaxGrad", "typename T, bool isReuseSource = false, bool isDataFormatNz = false")
def softmax_grad(
    core: Core,
    dst: Local,
    grad: Local,
    src: Local,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    is_front: Bool = False,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    is_data_format_nz: Bool = False,
) -> None:
    """(grad - sum(grad * src)) * src or, with `is_front`, only that sum."""
    enter(core, name := "adv.softmax_grad", dst, src, grad, temp_buffer)
    check_form(core, name, is_data_format_nz)
    y, valid = matrix(name, src, info, shape, tiling, is_data_format_nz)

    def formula(y: Vector, dy: Vector) -> Vector:
        total = (dy * y).of_rows("sum", valid)
        return total if is_front else (dy - total) * y

    output = y.per_row(dst, is_packed=False) if is_front else y.like(dst)
    inputs = [y, y.like(typed(grad, "grad", src.dtype))]
    evaluate(core, name, widened(formula), [output], inputs, temp_buffer)


@declared("SoftmaxGradFront", "typename T, bool isBasicBlock = false, bool isDataFormatNz = false")
def softmax_grad_front(
    core: Core,
    dst: Local,
    grad: Local,
    src: Local,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    is_data_format_nz: Bool = False,
) -> None:
    arguments = dst, grad, src, temp_buffer, tiling, True, info, shape
    softmax_grad(core, *arguments, is_data_format_nz=is_data_format_nz)


@declared(
    "AdjustSoftMaxRes",
    "typename T, typename U, bool isDataFormatNz = false, uint8_t stepSizeMode = 0",
)
def adjust_softmax_res(
    core: Core,
    result: Local,
    max: LocalU,
    bits: U32,
    value: Value,
    info: SoftMaxShapeInfo,
    *,
    is_data_format_nz: Bool = False,
    step_size_mode: U8 = 0,
) -> bool:
    """Fills each row whose maximum has these `bits` with `value`, and says whether there was one.

    The Vector unit looks for such a row first, and only then does the scalar unit visit each.
    """
    enter(core, name := "adv.adjust_softmax_res", result, result, max)
    x, _ = matrix(name, result, info, is_nz=is_data_format_nz)
    step, bits = 1 if step_size_mode else c0(max.dtype), size("bits", bits) % 2**max.dtype.bits
    words = max.as_type(DataType(f"uint{max.dtype.bits}"))
    wanted = float(words.dtype.numpy.type(bits).view(max.dtype.numpy))
    maxima = Rows.line(max, x.rows * step)

    def has_row(largest: Vector) -> Vector:
        return largest.constant(1).where(largest.equals(wanted), 0).of_rows("max")

    with buffers(core, name, None, (max.dtype, 1)) as (found,):
        evaluate(core, name, has_row, [maxima.per_row(found)], [maxima], None)
        core.issue_all(flag_pair(Pipe.V, Pipe.S))
        is_found = bool(scalar_access.load(core, found))
        for row in range(x.rows * is_found):
            if scalar_access.load(core, words.at(row * step)) == bits:
                rows.fill(core, x.part(row, 1), value)
        core.issue_all(flag_pair(Pipe.S, Pipe.V))
    return is_found
