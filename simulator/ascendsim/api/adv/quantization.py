"""Quantisation to int8, and back from int8, int4 and int32."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, TypeAlias

from ascendsim.api.adv import rows, sorts
from ascendsim.api.adv.calls import (
    Count,
    Float,
    LocalInt32,
    TensorShape,
    Work,
    check_rows,
    config_template,
    enter,
    expect,
    expect_feature,
    size,
    typed,
)
from ascendsim.api.adv.lowering import evaluate, evaluate_vector
from ascendsim.api.adv.programs import Value as Vector
from ascendsim.api.adv.rows import Rows
from ascendsim.api.signature import (
    U32,
    Bool,
    Implied,
    Local,
    LocalU,
    Omitted,
    Value,
    declared,
)
from ascendsim.api.vector.operands import keep_apart
from ascendsim.api.vector.scratch import buffers
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, c0
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, UINT64, DataType
from ascendsim.soc import support

LocalInt8: TypeAlias = Annotated[Pointer, "LocalTensor<int8_t>"]
Factor: TypeAlias = Pointer | float  # one for each channel, or one for all


@declared("AscendQuantConfig", aggregate=True)
@dataclass(frozen=True)
class QuantConfig:
    """Sizes that are fixed at compile time. Those that are not 0 replace the arguments."""

    calc_count: U32 = 0
    offset_count: U32 = 0
    scale_count: U32 = 0
    work_local_size: U32 = 0


_NO_CONFIG = QuantConfig()
_QUANT = f"typename T, bool isReuseSource = false, {config_template('AscendQuantConfig')}"


@declared("AscendQuant", _QUANT)
def quant(
    core: Core,
    dst: LocalInt8,
    src: Local,
    temp_buffer: Work,
    scale: Float,
    offset: Float,
    count: Count,
    *,
    config: QuantConfig = _NO_CONFIG,
) -> None:
    """src * scale + offset, rounded to int8. As on the device, even float32 is scaled as half."""
    enter(core, name := "adv.quant", dst, src, temp_buffer)
    count = size("count", config.calc_count or count)
    formula = lambda x: x.cast(FLOAT16) * scale + offset  # noqa: E731
    evaluate_vector(core, name, formula, dst, [src], count, temp_buffer)


def quant_channels(
    core: Core,
    dst: LocalInt8,
    src: Local,
    temp_buffer: Work,
    scale: Local,
    offset: Factor,
    scale_count: U32,
    count: Count,
    *,
    config: QuantConfig = _NO_CONFIG,
) -> None:
    """With a scale, and perhaps an offset, for each of `scale_count` columns."""
    enter(core, name := "adv.quant", dst, src, typed(scale, "scale", src.dtype), temp_buffer)
    support.require(core.soc, "quant by channel")
    width = size("scale_count", config.scale_count or scale_count)
    count = size("count", config.calc_count or count)
    if not width or count % width:
        message = f"{name} is given {count} elements, which are not whole rows of {width}"
        raise KernelError(Kind.USAGE, message)
    expect(core, not width % c0(dst.dtype), f"scale_count of {name} must be a multiple of 32")
    x = Rows(src, count // width, width, width)
    check_rows(name, x.rows, width, width, c0(dst.dtype) if x.rows > 1 else 1)

    def formula(x: Vector, scales: Vector, offsets: Vector | None) -> Vector:
        return x.cast(FLOAT16) * scales.cast(FLOAT16) + _operand(offsets, offset, FLOAT16)

    inputs = [x, x.per_column(scale), _per_column(x, offset)]
    evaluate(core, name, formula, [x.like(dst)], inputs, temp_buffer)


def _per_column(x: Rows, factor: Factor | None) -> Rows | None:
    return x.per_column(factor) if isinstance(factor, Pointer) else None


def _operand(vector: Vector | None, factor: Factor | None, dtype: DataType) -> Vector | float:
    if vector is not None:
        return vector.cast(dtype)
    assert not isinstance(factor, Pointer)
    return factor or 0


@declared("DeQuantMode")
class DeQuantMode(IntEnum):
    DEQUANT_WITH_SINGLE_ROW = 0
    DEQUANT_WITH_MULTI_ROW = 1


@declared("DequantParams", aggregate=True)
@dataclass
class DequantParams:
    """m rows of n elements, of which `cal_count` count."""

    m: U32 = 0
    n: U32 = 0
    cal_count: U32 = 0


_DEQUANT = "typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW"


@declared("AscendDequant", _DEQUANT)
def dequant(
    core: Core,
    dst: Local,
    src: LocalInt32,
    scale: Annotated[Factor, "LocalTensor<U>"],
    temp_buffer: Work,
    params: DequantParams,
    *,
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW,
) -> None:
    """src * scale. Each row of dst starts at a block. Of a uint64, the low half is used."""
    enter(core, name := "adv.dequant", dst, src, temp_buffer)
    m, n, count = (size("the shape", each) for each in (params.m, params.n, params.cal_count))
    check_rows(name, m, n, count, c0(src.dtype) if m > 1 else 1)
    is_one_row = m == 1 and mode == DeQuantMode.DEQUANT_WITH_SINGLE_ROW
    if is_one_row and not (count % c0(dst.dtype) or n % count):
        m, n = n // count, count
    x, result = Rows(src, m, count, n), Rows.padded(dst, m, n).cut(0, count)
    if dst.address != src.address or dst.dtype.bits != src.dtype.bits:
        keep_apart(core, name, result.region, x.region)

    def formula(x: Vector, scales: Vector | None) -> Vector:
        return x.cast(FLOAT32) * _operand(scales, scale, FLOAT32)

    is_word = isinstance(scale, Pointer) and scale.dtype is UINT64
    with buffers(core, name, temp_buffer, (FLOAT32, count * is_word)) as (low_halves,):
        if isinstance(scale, Pointer) and is_word:
            rows.together(core, [sorts.even(low_halves, scale, count)])
            scale = low_halves
        elif isinstance(scale, Pointer):
            typed(scale, "scale", FLOAT32, BFLOAT16, UINT64)
            if scale.dtype is BFLOAT16:
                expect_feature(core, "dequant by a bfloat16 scale")
        evaluate(core, name, formula, [result], [x, _per_column(x, scale)], temp_buffer)


@declared("AscendDequant", _DEQUANT)
def dequant_by_scalar(
    core: Core,
    dst: Local,
    src: LocalInt32,
    scale: Annotated[float, "U"],
    temp_buffer: Work,
    params: DequantParams,
    *,
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW,
) -> None:
    dequant(core, dst, src, scale, temp_buffer, params, mode=mode)


@declared("AntiQuantShapeInfo", aggregate=True)
@dataclass(frozen=True)
class AntiQuantShapeInfo:
    offset_height: U32 = 0
    offset_width: U32 = 0
    scale_height: U32 = 0
    scale_width: U32 = 0


_ANTIQUANT = "typename U, typename T, bool isTranspose"
_NO_INFO, _NO_SHAPE = AntiQuantShapeInfo(), TensorShape()


@declared("AscendAntiQuant", _ANTIQUANT)
def antiquant(
    core: Core,
    dst: Local,
    src: LocalU,
    offset: Annotated[Factor | None, "LocalTensor<T>", Omitted()],
    scale: Annotated[Factor, "LocalTensor<T>"],
    temp_buffer: Work,
    k: U32,
    info: AntiQuantShapeInfo = _NO_INFO,
    shape: Annotated[TensorShape, Implied("src")] = _NO_SHAPE,
    scale_shape: Annotated[TensorShape, Implied("scale")] = _NO_SHAPE,
    *,
    is_transpose: Bool = False,
) -> None:
    """scale * (src + offset), for a src of K by N or, transposed, of N by K. Groups of equal size
    along K share a scale and an offset."""
    enter(core, name := "adv.antiquant", dst, src, temp_buffer)
    dtype, total = FLOAT32 if dst.dtype is BFLOAT16 else dst.dtype, size("size", shape.size)

    def formula(x: Vector, offsets: Vector | None, scales: Vector | None) -> Vector:
        x = x.cast(FLOAT16).cast(dtype)
        if offset is not None:
            x = x + _operand(offsets, offset, dtype)
        return x * _operand(scales, scale, dtype)

    if not isinstance(scale, Pointer):
        x = Rows.line(src, total)
        evaluate(core, name, formula, [x.like(dst)], [x, None, None], temp_buffer)
        return
    k, groups = (
        size("k", k),
        size("groups", info.scale_width if is_transpose else info.scale_height),
    )
    n = size("n", info.scale_height if is_transpose else info.scale_width) or total // max(k, 1)
    groups = groups or size("groups", scale_shape.columns if is_transpose else scale_shape.rows)
    groups = groups or max(size("size", scale_shape.size) // max(n, 1), 1)
    if k % groups:
        raise KernelError(Kind.USAGE, f"{name} cannot make {groups} equal groups of k = {k}")
    height, width = (n * groups, k // groups) if is_transpose else (k // groups, n)
    check_rows(name, height, width, width, c0(src.dtype))
    for group in range(1 if is_transpose else groups):
        x = Rows(src.at(group * height * width), height, width, width)
        place = x.per_row if is_transpose else x.per_column
        factors = [
            place(f.at(group * n)) if isinstance(f, Pointer) else None for f in (offset, scale)
        ]
        result = x.like(dst.at(group * height * width))
        evaluate(core, name, formula, [result], [x, *factors], temp_buffer)


@declared("AscendAntiQuant", _ANTIQUANT)
def antiquant_by_scalar(
    core: Core,
    dst: Local,
    src: LocalU,
    offset: Annotated[float | None, "Exactly<T>", Omitted()],
    scale: Value,
    temp_buffer: Work,
    k: U32,
    info: AntiQuantShapeInfo = _NO_INFO,
    shape: Annotated[TensorShape, Implied("src")] = _NO_SHAPE,
    *,
    is_transpose: Bool = False,
) -> None:
    antiquant(core, dst, src, offset, scale, temp_buffer, k, info, shape)
