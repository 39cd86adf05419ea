"""Softmax and the normalisations."""

from dataclasses import dataclass

from ascendsim.api.adv import flash, normalization, welford
from ascendsim.api.adv import softmax as rowwise
from ascendsim.api.adv.flash import SoftMaxParams
from ascendsim.api.adv.normalization import LayerNormConfig, LayerNormPara, NormalizeConfig
from ascendsim.api.adv.tilings import (
    BatchNormTiling,
    DeepNormTiling,
    GroupNormTiling,
    LayerNormGradBetaTiling,
    LayerNormGradTiling,
    LayerNormSeparateTiling,
    LayerNormTiling,
)
from ascendsim.api.adv.welford import WelfordFinalizePara, WelfordUpdateConfig, WelfordUpdateParam
from ascendsim.api.enums import SoftmaxMode
from ascendsim.asc.language.adv.forwarding import all_forwarded, forwarded
from ascendsim.asc.language.core.scalar import Int, Number
from ascendsim.asc.language.core.struct import Field, Struct
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.memoised import memoised
from ascendsim.numerics.dtypes import FLOAT32, INT32

__all__ = [
    "BatchNormTiling", "DeepNormTiling", "GroupNormTiling", "LayerNormConfig",
    "LayerNormGradBetaTiling", "LayerNormGradTiling", "LayerNormPara", "LayerNormSeparateTiling",
    "LayerNormTiling", "NormalizeConfig", "RmsNormTiling", "SoftMaxParams", "SoftMaxShapeInfo",
    "SoftmaxConfig", "SoftmaxTiling", "WelfordFinalizePara", "WelfordUpdateConfig",
    "WelfordUpdateParam", "adjust_softmax_res", "batchnorm", "deepnorm", "groupnorm", "layernorm",
    "layernorm_grad", "layernorm_grad_beta", "layernorm_rstd", "log_softmax", "normalize",
    "rmsnorm", "simple_softmax", "softmax", "softmax_flash", "softmax_flash_v2", "softmax_flash_v3",
    "softmax_grad", "softmax_grad_front", "welford_finalize", "welford_update",
]  # fmt: skip

batchnorm, deepnorm = all_forwarded(normalization.batchnorm, normalization.deepnorm)
groupnorm, normalize = all_forwarded(normalization.groupnorm, normalization.normalize)
layernorm, layernorm_rstd = all_forwarded(normalization.layernorm, normalization.layernorm_rstd)
layernorm_grad = forwarded(normalization.layernorm_grad)
layernorm_grad_beta = forwarded(normalization.layernorm_grad_beta)
welford_update, welford_finalize = all_forwarded(welford.welford_update, welford.welford_finalize)
log_softmax, simple_softmax = all_forwarded(rowwise.log_softmax, rowwise.simple_softmax)
softmax_grad, softmax_grad_front = all_forwarded(rowwise.softmax_grad, rowwise.softmax_grad_front)
softmax_flash, softmax_flash_v3 = all_forwarded(flash.softmax_flash, flash.softmax_flash_v3)
adjust_softmax_res = forwarded(rowwise.adjust_softmax_res)
_softmax, _flash_v2 = forwarded(rowwise.softmax), forwarded(flash.softmax_flash_v2)
_rmsnorm = forwarded(normalization.rmsnorm)


class SoftmaxTiling(Struct):
    """The split into pieces follows from the work space here, so only `src_m` and `src_k` are
    read, and only if nothing else gives the shape."""

    src_m = Field(INT32)
    src_k = Field(INT32)
    src_size = Field(INT32)
    out_max_m = Field(INT32)
    out_max_k = Field(INT32)
    out_max_size = Field(INT32)
    split_m = Field(INT32)
    split_k = Field(INT32)
    split_size = Field(INT32)
    reduce_m = Field(INT32)
    reduce_k = Field(INT32)
    reduce_size = Field(INT32)
    range_m = Field(INT32)
    tail_m = Field(INT32)
    tail_split_size = Field(INT32)
    tail_reduce_size = Field(INT32)


class RmsNormTiling(Struct):
    """The first five fields give the shape. The others describe a split, which follows from the
    work space here."""

    b_length = Field(INT32)
    s_length = Field(INT32)
    h_length = Field(INT32)
    original_h_length = Field(INT32)
    reciprocal_of_h_length = Field(FLOAT32)
    main_bsh_length = Field(INT32)
    main_bs_length = Field(INT32)
    main_bs_length_align = Field(INT32)
    loop_round = Field(INT32)
    input_tail_pos = Field(INT32)
    tail_bsh_length = Field(INT32)
    tail_bs_length = Field(INT32)


@dataclass
class SoftMaxShapeInfo:
    src_m: Int = 0
    src_k: Int = 0
    ori_src_m: Int = 0
    ori_src_k: Int = 0


@dataclass
class SoftmaxConfig:
    check_tiling: bool = True
    ori_src_m: int = 0
    ori_src_k: int = 0
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


@memoised
def softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """`sum` and `max` get one block for each row, filled with that row's value."""
    _softmax(dst, sum, max, src, tiling, temp_buffer, is_data_format_nz=data_format_nz)


@memoised
def softmax_flash_v2(
    dst_tensor: LocalTensor,
    exp_sum_tensor: LocalTensor,
    max_tensor: LocalTensor,
    src_tensor: LocalTensor,
    exp_max_tensor: LocalTensor,
    in_exp_sum_tensor: LocalTensor,
    in_max_tensor: LocalTensor,
    tiling: SoftmaxTiling,
    softmax_shape_info: SoftMaxShapeInfo | None = None,
    shared_tmp_buffer: LocalTensor | None = None,
    out_reduce_max: LocalTensor | None = None,
    is_update: bool = False,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig | None = None,
) -> None:
    """One tile of an online softmax: dst is exp(src - max), not yet divided by the sum."""
    _flash_v2(
        *(dst_tensor, exp_sum_tensor, max_tensor, src_tensor, exp_max_tensor),
        *(in_exp_sum_tensor, in_max_tensor, tiling, shared_tmp_buffer, out_reduce_max),
        info=softmax_shape_info or SoftMaxShapeInfo(),
        is_update=is_update,
        is_data_format_nz=is_data_format_nz,
        config=config or SoftmaxConfig(),
    )


@memoised
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: Number,
    tiling: RmsNormTiling,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
) -> None:
    """src / sqrt(mean(src^2) + epsilon) * gamma. The padding of each row is left as it is."""
    _rmsnorm(dst, src, gamma, epsilon, tiling, temp_buffer)
