"""The normalisations. They compute in float32, and leave the padding of each row as it is."""

from dataclasses import dataclass
from typing import TypeAlias

from ascendsim.api.adv.calls import (
    Float,
    LocalFloat,
    SpareFloat,
    SpareU,
    Work,
    check_rows,
    config_template,
    enter,
    expect,
    expect_feature,
    needed,
    not_modelled,
    rounded,
    size,
    typed,
    widened,
)
from ascendsim.api.adv.lowering import evaluate
from ascendsim.api.adv.programs import Value as Vector
from ascendsim.api.adv.reductions import ReducePattern
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.tilings import (
    BatchNormTiling,
    DeepNormTiling,
    GroupNormTiling,
    LayerNormGradBetaTiling,
    LayerNormGradTiling,
    LayerNormSeparateTiling,
    LayerNormTiling,
    RmsNormTiling,
)
from ascendsim.api.enums import DataFormat
from ascendsim.api.signature import I32, U32, Bool, Int, Local, Value, declared
from ascendsim.api.vector.operands import keep_apart
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, c0
from ascendsim.numerics.dtypes import FLOAT32

_Bsh: TypeAlias = (
    RmsNormTiling | LayerNormTiling | DeepNormTiling | LayerNormGradTiling | LayerNormGradBetaTiling
)
_REUSE = "typename T, bool isReuseSource = false, bool isBasicBlock = false"
_SEPARATE = "typename U, typename T, bool isReuseSource = false, "


def _matrix(name: str, src: Pointer, rows: Int, columns: Int, pitch: Int) -> Rows:
    rows, columns, pitch = (size("the shape", each) for each in (rows, columns, pitch))
    check_rows(name, rows, pitch, columns or pitch, c0(src.dtype))
    return Rows(src, rows, columns or pitch, pitch)


def _tiled(name: str, src: Pointer, tiling: _Bsh) -> Rows:
    rows = size("b_length", tiling.b_length) * size("s_length", tiling.s_length)
    return _matrix(name, src, rows, tiling.original_h_length, tiling.h_length)


def _standardised(x: Vector, count: int, epsilon: float, down: bool = False) -> tuple[Vector, ...]:
    """With the mean and the variance of each row or, going `down`, of each column."""
    total = Vector.of_columns if down else Vector.of_rows
    mean = total(x, "sum") * (1 / count)
    centred = x - mean
    variance = total(centred * centred, "sum") * (1 / count)
    return centred / (variance + epsilon).sqrt(), mean, variance


def _scaled(x: Vector, gamma: Vector | None, beta: Vector | None) -> Vector:
    x = x * gamma if gamma else x
    return x + beta if beta else x


@declared("RmsNorm")
def rmsnorm(
    core: Core,
    dst: Local,
    src: Local,
    gamma: Local,
    temp_buffer: Work,
    epsilon: Value,
    tiling: RmsNormTiling,
    *,
    is_basic_block: Bool = False,
) -> None:
    """src / sqrt(mean(src^2) + epsilon) * gamma"""
    enter(core, name := "adv.rmsnorm", dst, src, typed(gamma, "gamma", src.dtype), temp_buffer)
    x, epsilon = _tiled(name, src, tiling), rounded(epsilon, src.dtype)
    if is_basic_block:
        is_basic = not (x.pitch % 64 or x.rows % 8) and x.pitch < 2048
        rule = (
            f"a basic block of {name} must have a multiple of 8 rows, and rows of a multiple of "
            "64 elements, below 2048"
        )
        expect(core, is_basic, rule)
    keep_apart(core, name, x.like(dst).region, gamma.span(x.columns))
    if not (inverse := float(tiling.reciprocal_of_h_length)):
        raise KernelError(Kind.TILING, f"reciprocal_of_h_length is 0; set it to 1 / {x.columns}")

    def formula(x: Vector, gamma: Vector) -> Vector:
        return x / ((x * x).of_rows("sum") * inverse + epsilon).sqrt() * gamma

    evaluate(core, name, widened(formula), [x.like(dst)], [x, x.per_column(gamma)], temp_buffer)


@declared("LayerNorm", _REUSE)
def layernorm(
    core: Core,
    dst: Local,
    mean: Local,
    variance: Local,
    src: Local,
    gamma: Local,
    beta: Local,
    temp_buffer: Work,
    epsilon: Value,
    tiling: LayerNormTiling,
) -> None:
    enter(core, name := "adv.layernorm", dst, src, mean, variance, gamma, beta, temp_buffer)
    x, epsilon = _tiled(name, src, tiling), rounded(epsilon, src.dtype)

    def formula(values: Vector, gamma: Vector, beta: Vector) -> tuple[Vector, ...]:
        standard, *moments = _standardised(values, x.columns, epsilon)
        return _scaled(standard, gamma, beta), *moments

    outputs = [x.like(dst), x.per_row(mean), x.per_row(variance)]
    inputs = [x, x.per_column(gamma), x.per_column(beta)]
    evaluate(core, name, widened(formula), outputs, inputs, temp_buffer)


@declared("DeepNorm", _REUSE)
def deepnorm(
    core: Core,
    dst: Local,
    mean: Local,
    variance: Local,
    src: Local,
    gx: Local,
    beta: Local,
    gamma: Local,
    temp_buffer: Work,
    alpha: Value,
    epsilon: Value,
    tiling: DeepNormTiling,
) -> None:
    """The layer normalisation of alpha * src + gx."""
    enter(core, name := "adv.deepnorm", dst, src, mean, variance, gx, gamma, beta, temp_buffer)
    x = _tiled(name, src, tiling)
    expect(
        core, x.columns <= 2040, f"a row of {name} can have at most 2040 elements, not {x.columns}"
    )
    alpha, epsilon = rounded(alpha, src.dtype), rounded(epsilon, src.dtype)

    def formula(values: Vector, gx: Vector, gamma: Vector, beta: Vector) -> tuple[Vector, ...]:
        standard, *moments = _standardised(values * alpha + gx, x.columns, epsilon)
        return _scaled(standard, gamma, beta), *moments

    outputs = [x.like(dst), x.per_row(mean), x.per_row(variance)]
    inputs = [x, x.like(gx), x.per_column(gamma), x.per_column(beta)]
    evaluate(core, name, widened(formula), outputs, inputs, temp_buffer)


@declared("LayerNormConfig", aggregate=True)
@dataclass(frozen=True)
class LayerNormConfig:
    is_no_beta: Bool = False
    is_no_gamma: Bool = False
    is_only_output: Bool = False
    is_output_rstd: Bool = True


@declared("NormalizeConfig", aggregate=True)
@dataclass(frozen=True)
class NormalizeConfig:
    reduce_pattern: ReducePattern = ReducePattern.AR
    a_length: I32 = -1
    is_no_beta: Bool = False
    is_no_gamma: Bool = False
    is_only_output: Bool = False


@declared("LayerNormPara", aggregate=True)
@declared("NormalizePara")
@dataclass
class LayerNormPara:
    a_length: U32 = 0
    r_length: U32 = 0
    r_length_with_padding: U32 = 0


def _check_weights(
    core: Core,
    name: str,
    src: Pointer,
    gamma: Pointer | None,
    config: LayerNormConfig | NormalizeConfig,
) -> None:
    expect(core, not config.is_only_output, f"{name} takes only is_only_output=False")
    is_exact = gamma is None or gamma.dtype in (src.dtype, FLOAT32)
    expect(core, is_exact, f"gamma and beta of {name} must be float32, or have the type of src")


def _weights(
    x: Rows, gamma: Pointer | None, beta: Pointer | None, config: LayerNormConfig | NormalizeConfig
) -> list[Rows | None]:
    return [
        None if config.is_no_gamma else x.per_column(needed(gamma, "gamma")),
        None if config.is_no_beta else x.per_column(needed(beta, "beta")),
    ]


@declared("LayerNorm", _SEPARATE + config_template("LayerNormConfig"))
def layernorm_rstd(
    core: Core,
    dst: Local,
    mean: SpareFloat,
    rstd: SpareFloat,
    src: Local,
    gamma: SpareU,
    beta: SpareU,
    epsilon: Float,
    temp_buffer: Work,
    para: LayerNormPara,
    tiling: LayerNormSeparateTiling,
    *,
    config: LayerNormConfig = LayerNormConfig(),
) -> None:
    """It gives 1 / sqrt(variance + epsilon) in place of the variance."""
    enter(core, name := "adv.layernorm", dst, src, temp_buffer)
    x = _matrix(name, src, para.a_length, para.r_length, para.r_length_with_padding)
    keep_apart(core, name, x.like(dst).region, x.region)
    _check_weights(core, name, src, gamma, config)
    if not config.is_output_rstd:
        expect_feature(core, "layernorm that gives the variance for rstd")

    def formula(values: Vector, gamma: Vector | None, beta: Vector | None) -> tuple[Vector, ...]:
        standard, mean, variance = _standardised(values, x.columns, epsilon)
        spread = 1 / (variance + epsilon).sqrt() if config.is_output_rstd else variance
        return _scaled(standard, gamma, beta), mean, spread

    moments = [None if config.is_only_output else each and x.per_row(each) for each in (mean, rstd)]
    inputs = [x, *_weights(x, gamma, beta, config)]
    evaluate(core, name, widened(formula), [x.like(dst), *moments], inputs, temp_buffer)


@declared("Normalize", _SEPARATE + config_template("NormalizeConfig"))
def normalize(
    core: Core,
    dst: Local,
    rstd: SpareFloat,
    mean: LocalFloat,
    variance: LocalFloat,
    src: Local,
    gamma: SpareU,
    beta: SpareU,
    temp_buffer: Work,
    epsilon: Float,
    para: LayerNormPara,
    *,
    config: NormalizeConfig = NormalizeConfig(),
) -> None:
    """The second half of a layer normalisation, given each row's mean and variance."""
    enter(core, name := "adv.normalize", dst, src, mean, variance, temp_buffer)
    _check_weights(core, name, src, gamma, config)
    x = _matrix(name, src, para.a_length, para.r_length, para.r_length_with_padding)

    def formula(x: Vector, mean: Vector, variance: Vector, *weights: Vector) -> tuple[Vector, ...]:
        inverse = 1 / (variance + epsilon).sqrt()
        return _scaled((x - mean) * inverse, *weights), inverse

    outputs = [x.like(dst), None if config.is_only_output else rstd and x.per_row(rstd)]
    inputs = [x, x.per_row(mean), x.per_row(variance), *_weights(x, gamma, beta, config)]
    evaluate(core, name, widened(formula), outputs, inputs, temp_buffer)


@declared("LayerNormGradShapeInfo", aggregate=True)
@dataclass(frozen=True)
class LayerNormGradShapeInfo:
    data_format: DataFormat = DataFormat.ND


@declared("LayerNormGrad", _REUSE)
def layernorm_grad(
    core: Core,
    dx: Local,
    standardised: Local,
    dy: Local,
    src: Local,
    variance: Local,
    mean: Local,
    gamma: Local,
    temp_buffer: Work,
    epsilon: Value,
    tiling: LayerNormGradTiling,
    info: LayerNormGradShapeInfo = LayerNormGradShapeInfo(),
) -> None:
    enter(core, name := "adv.layernorm_grad", dx, src, standardised, dy, gamma, temp_buffer)
    if info.data_format != DataFormat.ND:
        raise not_modelled(f"{name} in a format other than ND")
    x, epsilon = _tiled(name, src, tiling), rounded(epsilon, src.dtype)
    share = 1 / x.columns

    def formula(x: Vector, dy: Vector, variance: Vector, mean: Vector, gamma: Vector) -> object:
        inverse = 1 / (variance + epsilon).sqrt()
        standard, scaled = (x - mean) * inverse, dy * gamma * inverse
        slope = (scaled * standard).of_rows("sum") * share
        offset = (scaled.of_rows("sum") - slope * standard.of_rows("sum")) * share
        return standard, scaled - standard * slope - offset

    inputs = [x, x.like(dy), x.per_row(variance), x.per_row(mean), x.per_column(gamma)]
    evaluate(core, name, widened(formula), [x.like(standardised), x.like(dx)], inputs, temp_buffer)


@declared("LayerNormGradBeta", _REUSE)
def layernorm_grad_beta(
    core: Core,
    d_gamma: Local,
    d_beta: Local,
    standardised: Local,
    dy: Local,
    temp_buffer: Work,
    tiling: LayerNormGradBetaTiling,
) -> None:
    enter(core, name := "adv.layernorm_grad_beta", d_gamma, dy, d_beta, standardised, temp_buffer)
    x = _tiled(name, standardised, tiling)
    formula = widened(lambda x, dy: ((x * dy).of_columns("sum"), dy.of_columns("sum")))
    outputs = [x.per_column(d_gamma), x.per_column(d_beta)]
    evaluate(core, name, formula, outputs, [x, x.like(dy)], temp_buffer)


@declared("BatchNorm", _REUSE)
def batchnorm(
    core: Core,
    dst: Local,
    mean: Local,
    variance: Local,
    src: Local,
    gamma: Local,
    beta: Local,
    temp_buffer: Work,
    epsilon: Value,
    tiling: BatchNormTiling,
) -> None:
    """Over the first axis, which is also that of `gamma` and `beta`."""
    enter(core, name := "adv.batchnorm", dst, src, mean, variance, gamma, beta, temp_buffer)
    x = _matrix(name, src, tiling.original_b_length, 0, tiling.mean_var_size)
    epsilon = rounded(epsilon, src.dtype)

    def formula(values: Vector, gamma: Vector, beta: Vector) -> tuple[Vector, ...]:
        standard, *moments = _standardised(values, x.rows, epsilon, down=True)
        return _scaled(standard, gamma, beta), *moments

    outputs = [x.like(dst), x.per_column(mean), x.per_column(variance)]
    inputs = [x, x.per_row(gamma), x.per_row(beta)]
    evaluate(core, name, widened(formula), outputs, inputs, temp_buffer)


@declared("GroupNorm", _REUSE)
def groupnorm(
    core: Core,
    dst: Local,
    mean: Local,
    variance: Local,
    src: Local,
    gamma: Local,
    beta: Local,
    temp_buffer: Work,
    epsilon: Value,
    tiling: GroupNormTiling,
) -> None:
    """Each group is standardised into dst, and then each channel is scaled there."""
    enter(core, name := "adv.groupnorm", dst, src, mean, variance, gamma, beta, temp_buffer)
    n, c, hw, g = (size("the shape", each) for each in (tiling.n, tiling.c, tiling.hw, tiling.g))
    if hw % c0(src.dtype):
        raise not_modelled(f"{name} of channels whose {hw} elements are not whole blocks")
    x, epsilon = _matrix(name, src, n * g, 0, g and c // g * hw), rounded(epsilon, src.dtype)
    formula = widened(lambda values: _standardised(values, x.columns, epsilon))
    outputs = [x.like(dst), x.per_row(mean), x.per_row(variance)]
    evaluate(core, name, formula, outputs, [x], temp_buffer)
    for image in range(n):
        y = Rows(dst.at(image * c * hw), c, hw, hw)
        inputs = [y, y.per_row(gamma), y.per_row(beta)]
        evaluate(core, name, widened(_scaled), [y], inputs, temp_buffer)
