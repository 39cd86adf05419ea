"""The parameters of the Cube's instructions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from ascendsim.api.cube.enums import ClipReluMode, QuantModes, ReluMode
from ascendsim.api.signature import (
    I16,
    I32,
    U8,
    U16,
    U32,
    U64,
    Bool,
    Int,
    Named,
    TypeT,
    Value,
    declared,
)
from ascendsim.numerics.dtypes import VOID

PadList: TypeAlias = Annotated[Sequence[Int], "uint8_t[4]"]  # left, right, top and bottom


def _taking(*lists: str) -> list[list[str]]:
    """The fields of each constructor."""
    return [names.split() for names in lists]


@declared(
    "MmadParams",
    constructors=_taking(
        "m n k is_bias fm_offset en_ssparse en_winograd_a en_winograd_b",
        "m n k unit_flag cmatrix_source cmatrix_init_val",
    ),
)
@dataclass
class MmadParams:
    """`is_bias` is the older way to say "add to what L0C holds".

    The four fields after it are reserved: on no chip do they reach the instruction.
    """

    m: U16 = 0
    n: U16 = 0
    k: U16 = 0
    is_bias: Bool = False
    fm_offset: I32 = 0
    en_ssparse: Bool = False
    en_winograd_a: Bool = False
    en_winograd_b: Bool = False
    unit_flag: U8 = 0
    cmatrix_source: Bool = False
    cmatrix_init_val: Bool = True
    k_direction_align: Bool = False
    disable_gemv: Bool = False


@declared("LoadData2DParams")
@dataclass
class LoadData2DParams:
    """Repeat i copies fractal start_index + i * src_stride to fractal i * (1 + dst_gap)."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    sid: U8 = 0
    dst_gap: U16 = 0
    if_transpose: Bool = False
    addr_mode: U8 = 0


@declared("LoadData2DParamsV2")
@dataclass
class LoadData2DParamsV2:
    """A window of an NZ matrix, all in fractals. A stride is from one column group to the next."""

    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U16 = 0
    k_step: U16 = 0
    src_stride: I32 = 0
    dst_stride: U16 = 0
    if_transpose: Bool = False
    sid: U8 = 0


_SQUARES = "start_index repeat_times src_stride dst_gap dst_frac_gap"


@declared("LoadData2dTransposeParams", constructors=_taking(_SQUARES, f"{_SQUARES} addr_mode"))
@dataclass
class LoadData2dTransposeParams:
    """The source counts in squares and the destination in fractals."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    addr_mode: U8 = 0


@declared(
    "LoadData2dTransposeParamsV2",
    constructors=_taking(f"{_SQUARES} src_frac_gap", f"{_SQUARES} src_frac_gap addr_mode"),
)
@dataclass
class LoadData2dTransposeParamsV2:
    """All in fractals. A repeat turns one square, as in the first version.

    The manual's table gives four fractals a repeat for 32-bit data, but its text and the vendor's
    own use of the call both have two.
    """

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    src_frac_gap: U16 = 0
    addr_mode: U8 = 0


@declared(
    "InitConstValueParams",
    constructors=_taking("repeat_times block_num dst_gap init_value", "repeat_times init_value"),
)
@dataclass
class InitConstValueParams:
    """In blocks of 32 bytes for L1, and in fractals for L0A and L0B."""

    repeat_times: U16 = 0
    block_num: U16 = 0
    dst_gap: U16 = 0
    init_value: Value = 0
    dtype: TypeT = VOID


@declared("LoadData3DParamsV1")
@dataclass
class LoadData3DParamsV1:
    """One fractal a repeat."""

    pad_list: PadList = (0, 0, 0, 0)
    l1_h: U16 = 0
    l1_w: U16 = 0
    c1_index: U16 = 0
    fetch_filter_w: U8 = 0
    fetch_filter_h: U8 = 0
    left_top_w: I16 = 0
    left_top_h: I16 = 0
    stride_w: U8 = 0
    stride_h: U8 = 0
    filter_w: U8 = 0
    filter_h: U8 = 0
    dilation_filter_w: U8 = 0
    dilation_filter_h: U8 = 0
    jump_stride: U8 = 0
    repeat_mode: U8 = 0
    repeat_time: U8 = 0
    c_size: U8 = 0
    pad_value: Value = 0
    dtype: TypeT = VOID


_WINDOW = (
    "pad_list l1_h l1_w channel_size k_extension m_extension k_start_pt m_start_pt stride_w "
    "stride_h filter_w filter_h dilation_filter_w dilation_filter_h en_transpose en_small_k "
    "pad_value"
)


@declared(
    "LoadData3DParamsV2",
    constructors=_taking(_WINDOW, f"{_WINDOW} filter_size_w filter_size_h f_matrix_ctrl"),
)
@dataclass
class LoadData3DParamsV2:
    """A window of m_extension x k_extension elements of the unrolled matrix."""

    pad_list: PadList = (0, 0, 0, 0)
    l1_h: U16 = 0
    l1_w: U16 = 0
    channel_size: U16 = 0
    k_extension: U16 = 0
    m_extension: U16 = 0
    k_start_pt: U16 = 0
    m_start_pt: U16 = 0
    stride_w: U8 = 1
    stride_h: U8 = 1
    filter_w: U8 = 1
    filter_h: U8 = 1
    dilation_filter_w: U8 = 1
    dilation_filter_h: U8 = 1
    en_transpose: Bool = False
    pad_value: Value = 0
    filter_size_w: Bool = False
    filter_size_h: Bool = False
    f_matrix_ctrl: Bool = False
    en_small_k: Bool = False
    dtype: TypeT = VOID


@declared("LoadData3DParamsV2Pro")
@dataclass
class LoadData3DParamsV2Pro:
    """V2 with its numbers packed. The map and the padding are those that were last set."""

    channel_size: U16 = 0
    en_transpose: Bool = False
    en_small_k: Bool = False
    filter_size_w: Bool = False
    filter_size_h: Bool = False
    f_matrix_ctrl: Bool = False
    ext_config: U64 = 0
    filter_config: U64 = 0x10101010101


_REPEATS = "repeat_stride repeat_time repeat_mode"


@declared("LoadDataRepeatParam", constructors=_taking(_REPEATS, f"{_REPEATS} dst_stride"))
@dataclass
class LoadDataRepeatParam:
    """Mode 0 repeats down the rows and 1 along them. `dst_stride` is in fractals."""

    repeat_time: U8 = 1
    repeat_stride: U16 = 0
    repeat_mode: U8 = 0
    dst_stride: U16 = 0


_STORE = "n_size m_size src_stride dst_stride relu_en"
_QUANTISED = f"{_STORE} quant_pre deq_scalar nd_num src_nd_stride dst_nd_stride unit_flag"


@declared(
    "FixpipeParamsV220", constructors=_taking(_STORE, _QUANTISED, f"{_QUANTISED} is_channel_split")
)
@dataclass
class FixpipeParamsV220:
    """`src_stride` is the rows of a column group in L0C. `dst_stride` is the elements from one row
    (or column, if column-major) to the next, or the blocks from one NZ group to the next.
    `src_nd_stride` is in fractals."""

    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: U64 = 0
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U16 = 0
    relu_en: Bool = False
    unit_flag: U8 = 0
    is_channel_split: Bool = False


@declared(
    "FixpipeFields3510",
    namespace="ascendsim",
    constructors=_taking("n_size m_size src_stride dst_stride"),
)
@dataclass
class FixpipeParamsArch3510:
    """As FixpipeParamsV220, but `dst_stride` is always in elements and `src_nd_stride` in rows.

    `dual_dst_ctl` gives each vector core half of the rows (1) or of the columns (2). Otherwise a
    result for the UB goes to vector core `sub_block_id`.
    """

    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: U64 = 0
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U32 = 0
    relu_en: Bool = False
    unit_flag: U8 = 0
    is_channel_split: Bool = False
    dual_dst_ctl: U8 = 0
    sub_block_id: Bool = False
    src_nz_c0_stride: U16 = 1
    pre_relu_mode: ReluMode = ReluMode.NO_RELU
    pre_clip_relu_mode: ClipReluMode = ClipReluMode.NOCLIP_RELU
    relu_scalar: U64 = 0
    vector_relu: U64 = 0


@declared(
    "DataCopyCO12DstParams",
    constructors=_taking(
        "n_size m_size dst_stride src_stride quant_pre relu_pre channel_split nz2nd_en"
    ),
)
@dataclass
class DataCopyCO12DstParams:
    """A Fixpipe that takes its scales and its count of matrices from registers."""

    n_size: U16 = 0
    m_size: U16 = 0
    dst_stride: U32 = 0
    src_stride: U16 = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: U8 = 0
    channel_split: Bool = False
    nz2nd_en: Annotated[Bool, Named("nz2ndEn")] = False
    unit_flag: U8 = 0
    sid: U8 = 0
    clip_relu_pre: U8 = 0
    elt_wise_op: U8 = 0
