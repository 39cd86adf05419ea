"""The Cube instructions for hand-written kernels, whose arguments choose among `api.cube`'s forms.

A struct is defined here only where pyasc's defaults are not the manual's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ascendsim.api.cube import fixpipe as stores
from ascendsim.api.cube import fractal_copies, img2col, loads, registers
from ascendsim.api.cube import mmad as products
from ascendsim.api.cube import params as structs
from ascendsim.api.cube.enums import CO2Layout, FmatrixMode
from ascendsim.api.cube.params import (
    DataCopyCO12DstParams,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
    InitConstValueParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    MmadParams,
)
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.copies import with_data
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.tensor import BaseTensor, LocalTensor, pointer_of
from ascendsim.asc.memoised import memoised
from ascendsim.errors import KernelError, Kind
from ascendsim.soc import support

__all__ = [
    "DataCopyCO12DstParams", "FixpipeConfig", "FixpipeParamsArch3510", "FixpipeParamsV220",
    "FmatrixMode", "InitConstValueParams", "LoadData2DParams", "LoadData2DParamsV2",
    "LoadData2dTransposeParams", "LoadData2dTransposeParamsV2", "LoadData3DParamsV1",
    "LoadData3DParamsV2", "LoadData3DParamsV2Pro", "LoadDataRepeatParam", "MmadParams",
    "broad_cast_vec_to_mm", "fill", "fixpipe", "init_const_value", "load_data",
    "load_data_with_sparse", "load_data_with_stride", "load_data_with_transpose", "mmad",
    "mmad_with_sparse", "set_fix_pipe_config", "set_fix_pipe_pre_quant_flag",
    "set_fixpipe_nz2nd_flag", "set_fixpipe_pre_quant_flag", "set_fmatrix", "set_hf32_mode",
    "set_hf32_trans_mode", "set_load_data_boundary", "set_load_data_padding_value",
    "set_load_data_repeat", "set_load_data_repeat_with_stride", "set_mm_column_major",
    "set_mm_layout_transform", "set_mm_row_major",
]  # fmt: skip


@dataclass
class LoadData2DParams(structs.LoadData2DParams):
    repeat_times: Int = 1


@dataclass
class LoadData2dTransposeParams(structs.LoadData2dTransposeParams):
    repeat_times: Int = 1


@dataclass
class LoadData3DParamsV1(structs.LoadData3DParamsV1):
    l1_h: Int = 1
    l1_w: Int = 1
    stride_w: Int = 1
    stride_h: Int = 1
    filter_w: Int = 1
    filter_h: Int = 1
    dilation_filter_w: Int = 1
    dilation_filter_h: Int = 1
    jump_stride: Int = 1
    repeat_time: Int = 1


@dataclass
class LoadData3DParamsV2(structs.LoadData3DParamsV2):
    l1_h: Int = 1
    l1_w: Int = 1
    channel_size: Int = 1
    k_extension: Int = 1
    m_extension: Int = 1


@dataclass(frozen=True)
class FixpipeConfig:
    layout: CO2Layout

    @classmethod
    def cfg_nz(cls) -> "FixpipeConfig":
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> "FixpipeConfig":
        return cls(CO2Layout.ROW_MAJOR)

    @classmethod
    def cfg_column_major(cls) -> "FixpipeConfig":
        return cls(CO2Layout.COLUMN_MAJOR)


def _misuse(name: str, forms: str) -> KernelError:
    """The error for arguments that fit no form, on a chip that has the call at all."""
    support.require(current_core().soc, name)
    return KernelError(Kind.USAGE, f"{name} takes {forms}")


@memoised
def load_data(dst: LocalTensor, src: BaseTensor, params: object) -> None:
    operands = current_core(), pointer_of(dst, "dst"), pointer_of(src, "src")
    if isinstance(params, LoadData2DParams):
        loads.load_fractals(*operands, params)
    elif isinstance(params, LoadData2DParamsV2):
        loads.load_window(*operands, params)
    elif isinstance(params, LoadData3DParamsV1):
        img2col.load_v1(*operands, with_data(params, "pad_value"))
    elif isinstance(params, LoadData3DParamsV2):
        img2col.load_v2(*operands, with_data(params, "pad_value"))
    elif isinstance(params, LoadData3DParamsV2Pro):
        img2col.load_packed(*operands, params)
    else:
        given = type(params).__name__
        raise _misuse(
            "load_data", f"LoadData2DParams or another LoadData parameter struct, not {given}"
        )


@memoised
def load_data_with_stride(dst: LocalTensor, src: LocalTensor, params: LoadData3DParamsV2) -> None:
    if not isinstance(params, LoadData3DParamsV2):
        raise _misuse("load_data_with_stride", "LoadData3DParamsV2")
    operands = current_core(), pointer_of(dst, "dst"), pointer_of(src, "src")
    img2col.load_with_stride(*operands, with_data(params, "pad_value"))


@memoised
def load_data_with_transpose(
    dst: LocalTensor,
    src: LocalTensor,
    params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2,
) -> None:
    operands = current_core(), pointer_of(dst, "dst"), pointer_of(src, "src")
    if isinstance(params, LoadData2dTransposeParams):
        loads.load_squares(*operands, params)
    elif isinstance(params, LoadData2dTransposeParamsV2):
        loads.load_squares_v2(*operands, params)
    else:
        raise _misuse("load_data_with_transpose", "LoadData2dTransposeParams")


def load_data_with_sparse(
    dst: LocalTensor, src: LocalTensor, idx: LocalTensor, load_data_param: LoadData2DParams
) -> None:
    if not isinstance(load_data_param, LoadData2DParams):
        raise _misuse("load_data_with_sparse", "dst, src, idx and LoadData2DParams")
    operands = pointer_of(dst, "dst"), pointer_of(src, "src"), pointer_of(idx, "idx")
    loads.load_data_with_sparse(current_core(), *operands, load_data_param)


@memoised
def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    if not isinstance(init_const_value_params, InitConstValueParams):
        raise _misuse("init_const_value", "dst and InitConstValueParams")
    params = with_data(init_const_value_params, "init_value")
    loads.init_const_value(current_core(), pointer_of(dst, "dst"), params)


fill = init_const_value  # the manual's newer name


def broad_cast_vec_to_mm(
    dst: LocalTensor, src: LocalTensor, block_count: Int, block_len: Int, src_gap: Int, dst_gap: Int
) -> None:
    operands = current_core(), pointer_of(dst, "dst"), pointer_of(src, "src")
    fractal_copies.broad_cast_vec_to_mm(*operands, block_count, block_len, src_gap, dst_gap)


@memoised
def mmad(
    dst: LocalTensor,
    fm: LocalTensor,
    filter: LocalTensor,
    bias: LocalTensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    core = current_core()
    if params is None and isinstance(bias, MmadParams):
        bias, params = None, bias
    if not isinstance(params, MmadParams):
        raise _misuse("mmad", "dst, fm, filter, an optional bias, and MmadParams")
    c, a, b = pointer_of(dst, "dst"), pointer_of(fm, "fm"), pointer_of(filter, "filter")
    if bias is None:
        products.mmad(core, c, a, b, params)
    else:
        products.mmad_with_bias(core, c, a, b, pointer_of(bias, "bias"), params)


def mmad_with_sparse(
    dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, mmad_params: MmadParams
) -> None:
    if not isinstance(mmad_params, MmadParams):
        raise _misuse("mmad_with_sparse", "dst, fm, filter and MmadParams")
    operands = pointer_of(dst, "dst"), pointer_of(fm, "fm"), pointer_of(filter, "filter")
    products.mmad_with_sparse(current_core(), *operands, mmad_params)


@memoised
def fixpipe(
    dst: BaseTensor,
    src: LocalTensor,
    *args: object,
    cbuf_workspace: object = None,
    params: object = None,
    config: object = FixpipeConfig.cfg_row_major,
) -> None:
    """Takes `[cbuf_workspace,] params[, config]`. The workspace has the columns' words, in L1."""
    core, rest = current_core(), list(args)
    if rest and isinstance(rest[0], BaseTensor):
        cbuf_workspace = rest.pop(0)
    params = rest.pop(0) if rest else params
    config = rest.pop(0) if rest else config
    config = config() if callable(config) else config
    if (
        rest
        or not isinstance(params, (FixpipeParamsV220, FixpipeParamsArch3510))
        or not isinstance(config, FixpipeConfig)
    ):
        forms = "dst, src, an optional workspace, FixpipeParamsV220 and FixpipeConfig"
        raise _misuse("fixpipe", forms)
    operands = core, pointer_of(dst, "dst"), pointer_of(src, "src")
    how, layout = with_data(params, "deq_scalar", int), CO2Layout(config.layout)
    if cbuf_workspace is None:
        stores.fixpipe(*operands, how, layout=layout)
    else:
        words = pointer_of(cbuf_workspace, "cbuf_workspace")
        stores.fixpipe_by_column(*operands, words, how, layout=layout)


def set_fix_pipe_pre_quant_flag(config: Int) -> None:
    registers.set_fix_pipe_pre_quant_flag(current_core(), int(data_value(config)))


set_fixpipe_pre_quant_flag = set_fix_pipe_pre_quant_flag  # as the manual divides the words


def set_fix_pipe_config(quant_pre: LocalTensor, is_unit_flag: object = False) -> None:
    registers.set_fix_pipe_config(current_core(), pointer_of(quant_pre, "quant_pre"), is_unit_flag)


@memoised
def set_fixpipe_nz2nd_flag(nd_num: Int, src_nd_stride: Int, dst_nd_stride: Int) -> None:
    registers.set_fixpipe_nz2nd_flag(current_core(), nd_num, src_nd_stride, dst_nd_stride)


@memoised
def set_fmatrix(
    l1_h: Int,
    l1_w: Int,
    pad_list: Sequence[Int] = (0, 0, 0, 0),
    fmatrix_mode: FmatrixMode = FmatrixMode.FMATRIX_LEFT,
) -> None:
    registers.set_fmatrix(current_core(), l1_h, l1_w, pad_list, fmatrix_mode)


def set_load_data_padding_value(pad_value: Number) -> None:
    registers.set_load_data_padding_value(current_core(), data_value(pad_value))


def set_load_data_boundary(boundary: Int) -> None:
    registers.set_load_data_boundary(current_core(), boundary)


@memoised
def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    registers.set_load_data_repeat(current_core(), param)


def set_load_data_repeat_with_stride(param: LoadDataRepeatParam) -> None:
    registers.set_load_data_repeat_with_stride(current_core(), param)


def set_hf32_mode(hf32_mode: object) -> None:
    registers.set_hf32_mode(current_core(), hf32_mode)


def set_hf32_trans_mode(trans_mode: object) -> None:
    registers.set_hf32_trans_mode(current_core(), trans_mode)


def set_mm_layout_transform(mm_layout_mode: object) -> None:
    registers.set_mm_layout_transform(current_core(), mm_layout_mode)


def set_mm_row_major() -> None:
    registers.set_mm_row_major(current_core())


def set_mm_column_major() -> None:
    registers.set_mm_column_major(current_core())
