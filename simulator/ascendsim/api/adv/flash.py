"""One tile of an online softmax, as FlashAttention has it, in the library's three versions."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from ascendsim.api.adv import rows
from ascendsim.api.adv.calls import (
    Float,
    SpareU,
    SpareV,
    Work,
    config_template,
    enter,
    expect,
    expect_feature,
    needed,
    not_modelled,
    size,
    widened,
)
from ascendsim.api.adv.lowering import evaluate
from ascendsim.api.adv.programs import Value
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.softmax import (
    DEFAULT,
    NO_INFO,
    NO_SHAPE,
    SoftmaxConfig,
    SoftMaxShapeInfo,
    SrcShape,
    check_form,
    matrix,
    statistics,
    template,
)
from ascendsim.api.adv.tilings import SoftMaxTiling
from ascendsim.api.enums import SoftmaxMode
from ascendsim.api.fields import forbidden
from ascendsim.api.signature import U32, Bool, Local, LocalU, LocalV, Omitted, declared
from ascendsim.api.vector.scratch import buffers, in_turn
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import elementwise
from ascendsim.isa.operands import Pointer, c0
from ascendsim.isa.reduction import Reduce
from ascendsim.isa.vector import REPEAT_BLOCKS, lanes_of
from ascendsim.numerics.dtypes import FLOAT32

_LANES, _BLOCK = lanes_of(FLOAT32), c0(FLOAT32)


def _tile(
    x: Value, old_sum: Value | None, old_max: Value | None, valid: int, divides: bool = False
) -> tuple[Value | None, ...]:
    """The tile, the new sum and maximum, the factor for earlier tiles, and the tile's maximum."""
    largest = tile_max = x.of_rows("max", valid)
    factor = carried = None
    if old_sum and old_max:
        largest = tile_max.at_least(old_max)
        factor = (old_max - largest).exp()
        carried = factor * old_sum
    grown = (x - largest).exp()
    total = grown.of_rows("sum", valid)
    if carried:
        total = total + carried
    if divides:
        return grown / total, total, largest, carried and carried / total, None
    return grown, total, largest, factor, tile_max


def _old(is_update: object, **tensors: Pointer | None) -> dict[str, Pointer | None]:
    """The first tile reads none of the earlier statistics."""
    return {role: needed(each, role) if is_update else None for role, each in tensors.items()}


@declared("SoftmaxFlash", template("isReuseSource", "isBasicBlock", has_config=False))
def softmax_flash(
    core: Core,
    dst: LocalU,
    sum: LocalV,
    max: LocalV,
    src: LocalU,
    exp_max: SpareU,
    in_sum: SpareV,
    in_max: SpareV,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    is_update: Bool = False,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
) -> None:
    """dst is divided by the sum so far, and `exp_max` is the share of the earlier tiles."""
    enter(core, name := "adv.softmax_flash", dst, src, sum, max, temp_buffer)
    x, valid = matrix(name, src, info, shape, tiling)
    old = statistics(x, False, **_old(is_update, in_sum=in_sum, in_max=in_max))
    new = statistics(x, sum=sum, max=max, exp_max=exp_max if is_update else None)
    formula = widened(partial(_tile, valid=valid, divides=True))
    evaluate(core, name, formula, [x.like(dst), *new, None], [x, *old], temp_buffer)


@declared("SoftmaxFlashV2", template("isUpdate", "isReuseSource", "isBasicBlock", "isDataFormatNz"))
def softmax_flash_v2(
    core: Core,
    dst: LocalU,
    tile_max: Annotated[Pointer | None, "LocalTensor<U>", Omitted()],
    exp_sum: LocalV,
    max: LocalV,
    src: LocalU,
    exp_max: SpareU,
    in_exp_sum: SpareV,
    in_max: SpareV,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    info: SoftMaxShapeInfo = NO_INFO,
    shape: SrcShape = NO_SHAPE,
    *,
    is_update: Bool = False,
    is_data_format_nz: Bool = False,
    config: SoftmaxConfig = DEFAULT,
) -> None:
    """dst is exp(src - max), not yet divided by the sum."""
    enter(core, name := "adv.softmax_flash_v2", dst, src, exp_sum, max, temp_buffer)
    x, valid = matrix(name, src, info, shape, tiling, is_data_format_nz, config)
    check_form(core, name, is_data_format_nz, exp_sum, max)
    if is_packed := config.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC:
        expect_feature(core, "softmax_flash_v2 without broadcast")
        expect(core, not is_data_format_nz, f"{name} in NZ has only the mode SOFTMAX_NORMAL")
    elif tile_max is not None:
        forbidden(core, f"{name} with out_reduce_max does nothing in the mode SOFTMAX_NORMAL")
    kept = partial(statistics, x, is_packed)
    old = kept(**_old(is_update, in_exp_sum=in_exp_sum, in_max=in_max))
    update = kept(exp_max=exp_max, tile_max=tile_max) if is_update else [None, None]
    outputs = [x.like(dst), *kept(exp_sum=exp_sum, max=max), *update]
    evaluate(core, name, widened(partial(_tile, valid=valid)), outputs, [x, *old], temp_buffer)


@declared("SoftMaxParams", aggregate=True)
@dataclass
class SoftMaxParams:
    src_m: U32 = 0
    src_k: U32 = 0
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0
    loop_cnt: U32 = 1
    split_mean_cnt: U32 = 8
    alpha: Float = 0.9375


@declared(
    "SoftmaxFlashV3",
    "typename T, typename U, bool isUpdate = false, bool isReuseSource = false, "
    f"bool isBasicBlock = false, bool isDataFormatNz = false, {config_template('SoftmaxConfig')}",
)
def softmax_flash_v3(
    core: Core,
    dst: Local,
    mean: LocalU,
    exp_sum: LocalU,
    max: LocalU,
    src: Local,
    exp_max: Local,
    in_mean: LocalU,
    in_exp_sum: LocalU,
    in_max: LocalU,
    temp_buffer: Work,
    tiling: SoftMaxTiling,
    params: SoftMaxParams,
    *,
    is_update: Bool = False,
    is_data_format_nz: Bool = False,
) -> None:
    """For scores from which `alpha` times the mean of each eighth of a row was taken before."""
    enter(core, name := "adv.softmax_flash_v3", dst, src, mean, exp_sum, max, temp_buffer)
    if is_data_format_nz or size("split_mean_cnt", params.split_mean_cnt) != REPEAT_BLOCKS:
        raise not_modelled(f"{name} in NZ, or with a split_mean_cnt other than 8,")
    info = SoftMaxShapeInfo(params.src_m, params.src_k, params.ori_src_m, params.ori_src_k)
    x, valid = matrix(name, src, info, tiling=tiling)
    if x.columns % _LANES or x.columns < _LANES * _BLOCK:
        message = (
            f"a row of {name} must be a multiple of 64 elements, at least 512; not {x.columns}"
        )
        raise KernelError(Kind.TILING, message)
    is_whole = valid == x.columns and not x.rows % REPEAT_BLOCKS
    expect(core, is_whole, f"{name} takes a multiple of {REPEAT_BLOCKS} rows, without padding")
    tiles, alpha = size("loop_cnt", params.loop_cnt) or 1, float(params.alpha)
    gain = alpha / (1 - alpha)

    def formula(x: Value, own: Value, *old: Value) -> tuple[Value | None, ...]:
        largest, factor, centre = x.of_rows("max", valid), None, own
        if is_update:
            centre = (own + old[0] * (tiles - 1)) * (1 / tiles)
            shift, earlier = (own - centre) * gain, old[2] + (old[0] - centre) * gain
            largest = (largest + shift).at_least(earlier)
            factor = (earlier - largest).exp()
        grown = (x - (largest - shift if is_update else largest)).exp()
        total = grown.of_rows("sum", valid)
        return grown, centre, total + factor * old[1] if factor else total, largest, factor

    old = statistics(x, in_mean=in_mean, in_exp_sum=in_exp_sum, in_max=in_max) if is_update else []
    new = statistics(x, mean=mean, exp_sum=exp_sum, max=max, exp_max=exp_max if is_update else None)
    sizes = [(FLOAT32, x.rows * each) for each in (x.columns, _LANES, _BLOCK, _BLOCK)]
    with buffers(core, name, temp_buffer, *sizes) as (wide, folded, parts, whole):
        rows.convert(core, x.like(wide), x)
        _restore_means(core, name, x.like(wide), folded, parts, whole, gain, temp_buffer)
        inputs = [x.like(wide), x.per_row(whole, is_packed=False), *old]
        evaluate(core, name, formula, [x.like(dst), *new], inputs, temp_buffer)


def _restore_means(
    core: Core,
    name: str,
    x: Rows,
    folded: Pointer,
    parts: Pointer,
    whole: Pointer,
    gain: float,
    work: Pointer | None,
) -> None:
    """Shifts each eighth of a row by its distance from the row's mean, which is left in `whole`.
    The eight means are taken as in the manual's formula: over the blocks of the first 512 columns,
    to which later columns are added a repeat at a time."""
    totals, means = Rows(folded, x.rows, _LANES, _LANES), Rows(parts, x.rows, _BLOCK, _BLOCK)
    loop, head, eighth = x.strip(_LANES), _LANES * _BLOCK, x.columns // REPEAT_BLOCKS
    sums = (
        Reduce(name, "sum", "block", folded.at(i * _BLOCK), x.down(i * _LANES, loop), _BLOCK)
        for i in range(REPEAT_BLOCKS)
    )
    rows.together(core, sums)
    rows.fold_across(core, elementwise.add, totals, x.cut(head, x.columns - head))
    in_turn(core, [Reduce(name, "sum", "block", parts, totals.down(0, loop))])

    def distances(total: Value) -> tuple[Value, Value]:
        own = total * (1 / eighth)
        centre = own.of_rows("sum") * (1 / REPEAT_BLOCKS)
        return (centre - own) * gain, centre

    evaluate(core, name, distances, [means, means.per_row(whole, is_packed=False)], [means], work)
    eighths = Rows(x.base, x.rows * REPEAT_BLOCKS, eighth, eighth)
    evaluate(core, name, Value.__sub__, [eighths], [eighths, eighths.per_row(parts)], work)
