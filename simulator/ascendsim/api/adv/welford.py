"""Welford's online mean and variance, kept for each lane and then combined."""

from dataclasses import dataclass
from typing import Annotated

from ascendsim.api.adv import rows
from ascendsim.api.adv.calls import (
    Float,
    LocalFloat,
    Work,
    config_template,
    enter,
    expect,
    size,
    widened,
)
from ascendsim.api.adv.lowering import evaluate
from ascendsim.api.adv.programs import Value
from ascendsim.api.adv.rows import Rows
from ascendsim.api.signature import U32, Bool, Local, LocalU, Omitted, declared
from ascendsim.api.vector.scratch import buffers
from ascendsim.core.core import Core
from ascendsim.isa.operands import Pointer, c0
from ascendsim.numerics.dtypes import FLOAT32


@declared("WelfordUpdateConfig", aggregate=True)
@dataclass(frozen=True)
class WelfordUpdateConfig:
    is_inplace: Bool = False


@declared("WelfordUpdateParam", aggregate=True)
@dataclass
class WelfordUpdateParam:
    rn_length: U32 = 1
    ab_length: U32 = 0
    ab_compute_length: U32 = 0
    n_rec: Float = 0


@declared(
    "WelfordUpdate",
    f"typename T, typename U, bool isReuseSource = false, {config_template('WelfordUpdateConfig')}",
)
def welford_update(
    core: Core,
    mean: LocalU,
    variance: LocalU,
    in_mean: LocalU,
    in_variance: LocalU,
    src: Local,
    temp_buffer: Work,
    para: WelfordUpdateParam,
    *,
    config: WelfordUpdateConfig = WelfordUpdateConfig(),
) -> None:
    """With `is_inplace`, the lanes past `ab_compute_length` are given their old values."""
    enter(
        core, name := "adv.welford_update", mean, src, variance, in_mean, in_variance, temp_buffer
    )
    length, count = size("ab_length", para.ab_length), size("length", para.ab_compute_length)
    is_legal = size("rn_length", para.rn_length) == 1 and count and not length % c0(src.dtype)
    rule = f"{name} takes one row of whole blocks, with at least one valid element"
    expect(core, is_legal, rule)
    for new, old in ((mean, in_mean), (variance, in_variance)):
        if config.is_inplace and count < length and new.address != old.address:
            rows.convert(core, Rows.line(new, length), Rows.line(old, length))

    def formula(x: Value, mean: Value, variance: Value) -> tuple[Value, Value]:
        step = x - mean
        mean = mean + step * float(para.n_rec)
        return mean, variance + step * (x - mean)

    x = Rows.line(src, count)
    outputs, inputs = [x.like(mean), x.like(variance)], [x, x.like(in_mean), x.like(in_variance)]
    evaluate(core, name, widened(formula), outputs, inputs, temp_buffer)


@declared("WelfordFinalizeConfig", aggregate=True)
@dataclass(frozen=True)
class WelfordFinalizeConfig:
    is_correction: Bool = False


@declared("WelfordFinalizePara", aggregate=True)
@dataclass
class WelfordFinalizePara:
    rn_length: U32 = 0
    ab_length: U32 = 0
    head_count: U32 = 0
    head_count_length: U32 = 0
    tail_count: U32 = 0
    tail_count_length: U32 = 0
    ab_rec: Float = 0
    r_rec: Float = 0
    r_rec_with_correction: Float = 0


@declared(
    "WelfordFinalize", f"bool isReuseSource = false, {config_template('WelfordFinalizeConfig')}"
)
def welford_finalize(
    core: Core,
    mean: LocalFloat,
    variance: LocalFloat,
    in_mean: LocalFloat,
    in_variance: LocalFloat,
    counts: Annotated[Pointer | None, "LocalTensor<int32_t>", Omitted()],
    temp_buffer: Work,
    para: WelfordFinalizePara,
    *,
    config: WelfordFinalizeConfig = WelfordFinalizeConfig(),
) -> None:
    """Each lane weighs as many samples as `counts`, or else the head and tail of `para`, say."""
    name = "adv.welford_finalize"
    enter(core, name, mean, in_mean, variance, in_variance, counts, temp_buffer)
    x = Rows.line(in_mean, size("ab_length", para.ab_length))
    expect(
        core, not x.columns % c0(FLOAT32), f"ab_length of {name} must be a whole number of blocks"
    )
    if counts is None:
        parts = size("head", para.head_count_length) + size("tail", para.tail_count_length)
        expect(
            core, parts == x.columns, f"the head and the tail of {name} must add up to ab_length"
        )
    share = float(para.r_rec_with_correction if config.is_correction else para.r_rec)

    def formula(means: Value, squares: Value, counts: Value | None) -> tuple[Value, Value]:
        if counts:
            centre = (means * counts).of_rows("sum") * float(para.r_rec)
        else:
            centre = means.of_rows("sum") * float(para.ab_rec)
        apart = means - centre
        between = apart * apart * (counts or size("rn_length", para.rn_length))
        return centre, (squares + between).of_rows("sum") * share

    has_tail = counts is None and bool(size("tail_count_length", para.tail_count_length))
    with buffers(core, name, temp_buffer, (FLOAT32, x.columns * has_tail)) as (weights,):
        if has_tail:
            counts, head = weights, size("head_count_length", para.head_count_length)
            rows.fill(core, x.like(weights), size("tail_count", para.tail_count))
            rows.fill(core, Rows.line(weights, head), size("head_count", para.head_count))
        inputs = [x, x.like(in_variance), counts and x.like(counts)]
        outputs = [x.per_row(mean), x.per_row(variance)]
        evaluate(core, name, widened(formula), outputs, inputs, temp_buffer)
