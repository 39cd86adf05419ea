"""Reductions of a matrix along one axis, and running sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ascendsim.api.adv import functions, rows, sorts
from ascendsim.api.adv.calls import (
    Spare,
    Work,
    check_rows,
    enter,
    expect,
    expect_feature,
    needed,
    not_modelled,
    size,
)
from ascendsim.api.adv.lowering import evaluate
from ascendsim.api.adv.programs import Value
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.transposes import TILE, transpose_rows
from ascendsim.api.signature import U32, Bool, Int, Local, TypeU, declared
from ascendsim.api.vector.operands import keep_apart
from ascendsim.api.vector.scratch import buffer_bytes, buffers, check_operands, in_pieces
from ascendsim.core.core import Core
from ascendsim.isa import elementwise
from ascendsim.isa.operands import Pointer, c0
from ascendsim.isa.reduction import Operation
from ascendsim.isa.vector import REPEAT_BYTES, lanes_of
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, DataType
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc import support


@declared("ReducePattern")
class ReducePattern(IntEnum):
    """A letter for each axis: R is reduced, and A is kept."""

    AR = 0
    RA = 1
    R = 2


@declared("SumParams", aggregate=True)
@declared("MeanParams")
@dataclass
class SumParams:
    """`outter` rows, `inner` elements apart, of which `n` count."""

    outter: U32 = 1
    inner: U32 = 0
    n: U32 = 0


def _rows(core: Core, name: str, dst: Pointer, src: Pointer, params: SumParams) -> Rows:
    x = Rows(src, size("outter", params.outter), size("n", params.n), size("inner", params.inner))
    check_rows(name, x.rows, x.pitch, x.columns, c0(src.dtype) if x.rows > 1 else 1)
    keep_apart(core, name, dst.span(x.rows), x.region)
    return x


@declared(
    "Sum",
    "typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false",
)
def sum(core: Core, dst: Local, src: Local, temp_buffer: Work, params: SumParams) -> None:
    enter(core, name := "adv.sum", dst, src, temp_buffer)
    x = _rows(core, name, dst, src, params)
    evaluate(core, name, lambda x: x.of_rows("sum"), [x.per_row(dst)], [x], temp_buffer)


@declared(
    "Mean",
    "typename T, typename U = T, bool isReuseSource = false, bool isBasicBlock = false, "
    "int32_t reduceDim = -1",
)
def mean(
    core: Core,
    dst: Local,
    src: Local,
    temp_buffer: Work,
    params: SumParams,
    *,
    acc_type: TypeU = FLOAT32,
) -> None:
    enter(core, name := "adv.mean", dst, src, temp_buffer)
    expect(core, acc_type.bits >= src.dtype.bits, f"{name} does not sum {src.dtype} in {acc_type}")
    x = _rows(core, name, dst, src, params)

    def formula(values: Value) -> Value:
        return values.cast(acc_type).of_rows("sum") * (1 / x.columns)

    evaluate(core, name, formula, [x.per_row(dst)], [x], temp_buffer)


@declared("ReduceXorSum", "typename T, bool isReuseSource = false")
def reduce_xor_sum(
    core: Core, dst: Local, src0: Local, src1: Local, temp_buffer: Work, count: U32
) -> None:
    """The sum saturates."""
    enter(core, name := "adv.reduce_xor_sum", dst, src0, src1, temp_buffer)
    x = Rows.line(src0, size("count", count))
    keep_apart(core, name, dst.span(1), x.region, x.like(src1).region)

    def formula(a: Value, b: Value) -> Value:
        return functions.xor(a, b).cast(FLOAT32).of_rows("sum")

    evaluate(core, name, formula, [x.per_row(dst)], [x, x.like(src1)], temp_buffer)


def _shaped(name: str, src: Pointer, shape: Sequence[Int], pattern: ReducePattern) -> Rows:
    height, width = (size("src_shape", each) for each in (1, *shape)[-2:])
    if len(shape) != len(ReducePattern(pattern).name):
        raise not_modelled(f"{name} of {len(shape)} axes by the pattern {pattern.name}")
    x = Rows.padded(src, height, width)
    check_rows(name, height, x.pitch, width, 1)
    return x


def _by_pattern(name: str, operation: Operation | None) -> Callable[..., None]:
    def call(
        core: Core,
        dst: Local,
        src: Local,
        temp_buffer: Work,
        src_shape: Sequence[Int],
        src_inner_pad: Bool = True,
        *,
        pattern: ReducePattern = ReducePattern.AR,
        is_reuse_source: Bool = False,
    ) -> None:
        """With `src_inner_pad`, each row of src starts at a block."""
        enter(core, title := f"adv.{name}", dst, src, temp_buffer)
        x, is_down = _shaped(title, src, src_shape, pattern), pattern == ReducePattern.RA
        if x.pitch != x.columns and x.rows > 1 and not src_inner_pad:
            support.require(core.soc, "reduction of rows without padding")
            raise not_modelled(f"{title} of rows that do not start at a block")
        result = x.per_column(dst) if is_down else x.per_row(dst)
        if not is_reuse_source:
            keep_apart(core, title, result.region, x.region)
        if operation is None:
            check_operands(core, title, result.region, x.region)
            (_column_products if is_down else _row_products)(core, title, dst, x, temp_buffer)
            return

        def formula(values: Value) -> Value:
            values = values.cast(_reducible(values.dtype))
            total = values.of_columns(operation) if is_down else values.of_rows(operation)
            return total * (1 / (x.rows if is_down else x.columns)) if "mean" in name else total

        evaluate(core, title, formula, [result], [x], temp_buffer, bool(is_reuse_source))

    call.__name__ = call.__qualname__ = name
    return call


def _reducible(dtype: DataType) -> DataType:
    return FLOAT16 if dtype.bits == 8 else FLOAT32 if dtype is BFLOAT16 else dtype


reduce_sum, reduce_mean = _by_pattern("reduce_sum", "sum"), _by_pattern("reduce_mean", "sum")
reduce_max, reduce_min = _by_pattern("reduce_max", "max"), _by_pattern("reduce_min", "min")
reduce_any, reduce_all = _by_pattern("reduce_any", "max"), _by_pattern("reduce_all", "min")
reduce_prod = _by_pattern("reduce_prod", None)


def _column_products(core: Core, name: str, dst: Pointer, x: Rows, work: Pointer | None) -> None:
    unit = lanes_of(x.dtype)
    unit_bytes = ceil_div(x.rows, 2) * REPEAT_BYTES
    for first, count, room in in_pieces(core, name, work, x.columns, unit, unit_bytes):
        rows.reduce_columns(core, elementwise.mul, dst.at(first), x.cut(first, count), room.free)


def _row_products(core: Core, name: str, dst: Pointer, x: Rows, work: Pointer | None) -> None:
    """No instruction multiplies along a repeat, so even and odd lanes are parted and multiplied."""
    lanes, unit = lanes_of(x.dtype), c0(x.dtype)
    for first, count, room in in_pieces(core, name, work, x.rows, unit, 2 * unit * REPEAT_BYTES):
        total = Rows(room.take(x.dtype, count * lanes), count, lanes, lanes)
        even, odd = (room.take(x.dtype, count * lanes // 2) for _ in range(2))
        rows.fill(core, total, 1)
        rows.fold_across(core, elementwise.mul, total, x.part(first, count))
        for level in reversed(range(lanes.bit_length() - 1)):
            left = count << level
            rows.together(core, sorts.even_and_odd(even, odd, total.base, left))
            line = Rows.line(total.base if level else dst.at(first), left)
            rows.apply(core, elementwise.mul, line, line.like(even), line.like(odd))


@declared("CumSumAlgorithm")
class CumSumAlgorithm(IntEnum):
    CUMSUM_ALGORITHM_LINEBYLINE = 0
    CUMSUM_ALGORITHM_SKLANSKY = 1


@declared("CumSumConfig", aggregate=True)
@dataclass(frozen=True)
class CumSumConfig:
    is_last_axis: Bool = True
    is_reuse_source: Bool = False
    output_last_row: Bool = False
    algorithm: CumSumAlgorithm = CumSumAlgorithm.CUMSUM_ALGORITHM_LINEBYLINE


@declared("CumSumInfo", aggregate=True)
@dataclass
class CumSumInfo:
    outter: U32 = 0
    inner: U32 = 0


def cumsum(
    core: Core,
    dst: Local,
    last_row: Spare,
    src: Local,
    temp_buffer: Work,
    info: CumSumInfo,
    *,
    config: CumSumConfig = CumSumConfig(output_last_row=True),
) -> None:
    """Line by line, in float32. For the last axis, the rows are transposed there and back."""
    enter(core, name := "adv.cumsum", dst, src, temp_buffer)
    if config.algorithm:
        expect_feature(core, "cumsum by Sklansky's algorithm")
    inner = size("inner", info.inner)
    x = Rows(src, size("outter", info.outter), inner, inner)
    check_rows(name, x.rows, inner, inner, c0(src.dtype))
    check_operands(core, name, x.like(dst).region, x.region)
    (_cumsum_across if config.is_last_axis else _cumsum_down)(core, name, dst, x, temp_buffer)
    if config.output_last_row:
        rows.convert(
            core, Rows.line(needed(last_row, "last_row"), inner), x.like(dst).part(x.rows - 1, 1)
        )


def _accumulate(core: Core, lines: Rows) -> None:
    for row in range(1, lines.rows):
        rows.apply(core, elementwise.add, line := lines.part(row, 1), line, lines.part(row - 1, 1))


def _cumsum_down(core: Core, name: str, dst: Pointer, x: Rows, work: Pointer | None) -> None:
    is_wide, unit = x.dtype is FLOAT32, c0(x.dtype)
    unit_bytes = 0 if is_wide else x.rows * buffer_bytes(FLOAT32, unit)
    for first, count, room in in_pieces(core, name, work, x.columns, unit, unit_bytes):
        result = x.like(dst).cut(first, count)
        wide = result if is_wide else Rows.padded(room.free.as_type(FLOAT32), x.rows, count)
        rows.convert(core, wide, x.cut(first, count))
        _accumulate(core, wide)
        if not is_wide:
            rows.convert(core, result, wide)


def _cumsum_across(core: Core, name: str, dst: Pointer, x: Rows, work: Pointer | None) -> None:
    is_wide = x.dtype is FLOAT32
    unit_bytes = TILE * buffer_bytes(FLOAT32, x.columns) * (1 if is_wide else 2)
    with buffers(core, name, work, *[(FLOAT32, c0(FLOAT32))] * 2) as (zeros, spare):
        rows.fill(core, Rows.line(zeros, c0(FLOAT32)), 0)
        for first, count, room in in_pieces(core, name, work, x.rows, TILE, unit_bytes):
            wide, result = x.part(first, count), x.like(dst).part(first, count)
            if not is_wide:
                wide = wide.like(room.take(FLOAT32, count * x.columns))
                rows.convert(core, wide, x.part(first, count))
            lines = Rows(room.free.as_type(FLOAT32), x.columns, count, round_up(count, TILE))
            transpose_rows(core, lines, wide, zeros, spare)
            _accumulate(core, lines)
            transpose_rows(core, result if is_wide else wide, lines, zeros, spare)
            if not is_wide:
                rows.convert(core, result, wide)
