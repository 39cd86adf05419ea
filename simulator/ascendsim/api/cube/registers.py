"""The calls that write a register of the Cube side."""

from operator import index

from ascendsim.api.cube.enums import FmatrixMode, HF32Mode, HF32TransMode
from ascendsim.api.cube.params import LoadDataRepeatParam, PadList
from ascendsim.api.cube.unit_flags import UnitFlagBits
from ascendsim.api.fields import field, located
from ascendsim.api.signature import U16, U32, U64, Bool, Int, Local, declared
from ascendsim.core.core import Core
from ascendsim.core.registers.cube import (
    CubeRegisters,
    FeatureMap,
    FixpipeRegisters,
    Img2ColRegisters,
)
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import hf32_mantissa_bits
from ascendsim.isa.operands import Space
from ascendsim.isa.scalar import ScalarWork
from ascendsim.numerics.hf32 import Hf32
from ascendsim.soc import support


def _write(core: Core, name: str) -> None:
    support.require(core.soc, name)
    core.issue(ScalarWork(core.soc.scalar.issue_cycles))


@declared("SetHF32Mode")
def set_hf32_mode(core: Core, hf32_mode: Bool) -> None:
    _write(core, "set_hf32_mode")
    hf32_mantissa_bits(core.soc)
    core.state(CubeRegisters).hf32 = bool(hf32_mode)


@declared("SetHF32Mode")
def set_hf32_mode_by_name(core: Core, mode: HF32Mode) -> None:
    set_hf32_mode(core, mode == HF32Mode.ENABLE)


@declared("SetHF32TransMode")
def set_hf32_trans_mode(core: Core, trans_mode: Bool) -> None:
    _write(core, "set_hf32_trans_mode")
    core.state(CubeRegisters).hf32_rounding = Hf32(bool(trans_mode))


@declared("SetHF32TransMode")
def set_hf32_trans_mode_by_name(core: Core, mode: HF32TransMode) -> None:
    set_hf32_trans_mode(core, mode == HF32TransMode.NEAREST_ZERO)


@declared("SetMMLayoutTransform")
def set_mm_layout_transform(core: Core, mm_layout_mode: Bool) -> None:
    """The order in which Mmad visits the fractals of C changes no value."""
    _write(core, "set_mm_layout_transform")


@declared("SetMMRowMajor")
def set_mm_row_major(core: Core) -> None:
    _write(core, "set_mm_row_major")


@declared("SetMMColumnMajor")
def set_mm_column_major(core: Core) -> None:
    _write(core, "set_mm_column_major")


def feature_map(height: Int, width: Int, pad_list: PadList) -> FeatureMap:
    if len(pad_list) != 4:
        raise KernelError(
            Kind.USAGE, "pad_list must have four numbers: left, right, top and bottom"
        )
    pads = (field("pad_list", pad, 255) for pad in pad_list)
    return FeatureMap(field("l1_h", height, 32767), field("l1_w", width, 32767), *pads)


def set_fmatrix(core: Core, l1_h: U16, l1_w: U16, pad_list: PadList, mode: FmatrixMode) -> None:
    _write(core, "set_fmatrix")
    side = field("fmatrix_mode", mode, FmatrixMode.FMATRIX_RIGHT)
    core.state(Img2ColRegisters).maps[side] = feature_map(l1_h, l1_w, pad_list)


def set_load_data_padding_value(core: Core, pad_value: float) -> None:
    _write(core, "set_load_data_padding_value")
    core.state(Img2ColRegisters).padding = pad_value


@declared("SetLoadDataBoundary")
def set_load_data_boundary(core: Core, boundary: U32) -> None:
    """Reads at or past this address of L1 go on from its start. 0 means no boundary."""
    _write(core, "set_load_data_boundary")
    core.state(Img2ColRegisters).boundary = field("boundary", boundary, 2**32 - 1)


@declared("SetLoadDataRepeat")
def set_load_data_repeat(core: Core, param: LoadDataRepeatParam) -> None:
    _write(core, "set_load_data_repeat")
    if param.dst_stride:
        support.require(core.soc, "dst_stride in LoadDataRepeatParam")
    registers = core.state(Img2ColRegisters)
    registers.repeats = field("repeat_time", param.repeat_time, 255)
    registers.repeat_stride = field("repeat_stride", param.repeat_stride)
    registers.repeats_along_k = bool(field("repeat_mode", param.repeat_mode, 1))
    registers.dst_stride = field("dst_stride", param.dst_stride)


@declared("SetLoadDataRepeatWithStride")
def set_load_data_repeat_with_stride(core: Core, param: LoadDataRepeatParam) -> None:
    support.require(core.soc, "set_load_data_repeat_with_stride")
    set_load_data_repeat(core, param)


@declared("SetFixpipePreQuantFlag")
def set_fix_pipe_pre_quant_flag(core: Core, config: U64) -> None:
    _write(core, "set_fix_pipe_pre_quant_flag")
    core.state(FixpipeRegisters).word = index(config) % 2**64


@declared("SetFixPipeConfig")
def set_fix_pipe_config(
    core: Core, quant_pre: Local, is_unit_flag: Bool = False, *, set_relu: bool = False
) -> None:
    """`is_unit_flag` clears every unit flag. For that alone, the tensor may be one in L0C."""
    _write(core, "set_fix_pipe_config")
    if set_relu:
        raise KernelError(Kind.UNSUPPORTED, "no chip takes set_relu in set_fix_pipe_config")
    if is_unit_flag:
        core.state(UnitFlagBits).clear()
    if not (is_unit_flag and quant_pre.space is Space.L0C):
        core.state(FixpipeRegisters).words = located(quant_pre, "quant_pre", Space.FIXPIPE)


@declared("SetFixpipeNz2ndFlag")
def set_fixpipe_nz2nd_flag(core: Core, nd_num: U16, src_nd_stride: U16, dst_nd_stride: U32) -> None:
    _write(core, "set_fixpipe_nz2nd_flag")
    registers = core.state(FixpipeRegisters)
    registers.has_matrices = True
    registers.matrices = field("nd_num", nd_num)
    registers.src_nd_stride = field("src_nd_stride", src_nd_stride)
    registers.dst_nd_stride = field("dst_nd_stride", dst_nd_stride, 2**32 - 1)
