"""The Cube instructions for hand-written kernels: `mmad` here, and its loads and stores."""

from dataclasses import dataclass

from ascendsim.api.cube.unit_flags import UnitFlagBits
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.cube_fixpipe import (
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsV220,
    fixpipe,
    set_fix_pipe_config,
    set_fix_pipe_pre_quant_flag,
    set_fixpipe_nz2nd_flag,
    set_fixpipe_pre_quant_flag,
    unit_flag_mode,
)
from ascendsim.asc.language.basic.cube_img2col import (
    LoadData3DParamsV1,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    set_fmatrix,
    set_load_data_boundary,
    set_load_data_padding_value,
    set_load_data_repeat,
)
from ascendsim.asc.language.basic.cube_loads import (
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
    init_const_value,
    load_data,
    load_data_with_transpose,
)
from ascendsim.asc.language.basic.cube_support import (
    WITH_CUBE,
    WITH_FIXPIPE,
    located,
    not_modelled,
    write_register,
)
from ascendsim.asc.language.basic.fields import A2_AND_950, field, only_on, require
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import Mmad, Start, hf32_mantissa_bits
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Space, capacity_bytes
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.hf32 import Hf32
from ascendsim.soc import Arch

__all__ = [
    "DataCopyCO12DstParams", "FixpipeConfig", "FixpipeParamsV220", "InitConstValueParams",
    "LoadData2DParams", "LoadData2DParamsV2", "LoadData2dTransposeParams",
    "LoadData2dTransposeParamsV2", "LoadData3DParamsV1", "LoadData3DParamsV2",
    "LoadData3DParamsV2Pro", "LoadDataRepeatParam", "MmadParams", "fixpipe", "init_const_value",
    "load_data", "load_data_with_sparse", "load_data_with_transpose", "mmad", "mmad_with_sparse",
    "set_fix_pipe_config", "set_fix_pipe_pre_quant_flag", "set_fixpipe_nz2nd_flag",
    "set_fixpipe_pre_quant_flag", "set_fmatrix", "set_hf32_mode", "set_hf32_trans_mode",
    "set_load_data_boundary", "set_load_data_padding_value", "set_load_data_repeat",
    "set_mm_layout_transform",
]  # fmt: skip

_WITH_MODES = A2_AND_950 | {Arch.V3002}


@dataclass
class MmadParams:
    """`is_bias` is the older way to say "add to what L0C holds". The last two are the manual's.

    The four fields after `is_bias` are reserved: on no chip do they reach the instruction.
    """

    m: Int = 0
    n: Int = 0
    k: Int = 0
    is_bias: object = False
    fm_offset: Int = 0
    en_ssparse: object = False
    en_winograd_a: object = False
    en_winograd_b: object = False
    unit_flag: Int = 0
    cmatrix_source: object = False
    cmatrix_init_val: object = True
    k_direction_align: object = False
    disable_gemv: object = False


class _Hf32Mode:
    def __init__(self, core: Core):
        self.enabled = False
        self.rounding = Hf32.TIES_TO_EVEN


@only_on(WITH_CUBE)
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
        raise KernelError(Kind.USAGE, "mmad takes dst, fm, filter, perhaps a bias, and MmadParams")
    if params.disable_gemv:
        require(core, "disable_gemv", frozenset({Arch.V3510}))
    if params.k_direction_align:
        require(core, "k_direction_align", frozenset({Arch.V2201, Arch.V3003}))
    c = located(dst, "dst", Space.L0C)
    a, b = located(fm, "fm", Space.L0A), located(filter, "filter", Space.L0B)
    m, n, k = (field(name, getattr(params, name), 4095) for name in "mnk")
    if not (m and n and k):
        return
    mode = core.state(_Hf32Mode)
    instruction = Mmad(
        c,
        a,
        b,
        m,
        n,
        k,
        *_start(core, c, bias, params),
        hf32=mode.rounding if mode.enabled and a.dtype is FLOAT32 else None,
        gemv=m == 1 and not params.disable_gemv,
        k_alignment=FRACTAL_ROWS if params.k_direction_align else 1,
    )
    if unit_flag := unit_flag_mode(params.unit_flag):
        core.state(UnitFlagBits).mmad(instruction, unit_flag)
    else:
        core.issue(instruction)


def _start(
    core: Core, c: Pointer, bias: object, params: MmadParams
) -> tuple[Start, Pointer | None]:
    """What the products are added to."""
    table = None
    if bias is not None:
        require(core, "mmad with a bias", WITH_FIXPIPE)
        table = located(bias, "bias", Space.BIAS)
        if table.dtype is not c.dtype:
            raise KernelError(Kind.USAGE, f"the bias is {table.dtype}, but dst is {c.dtype}")
    elif params.cmatrix_source:
        require(core, "cmatrix_source", _WITH_MODES)
        table = Pointer(Space.BIAS, 0, c.dtype, capacity_bytes(Space.BIAS, core.soc))
    if params.is_bias and table is None:
        return Start.L0C, None
    if params.cmatrix_init_val:
        if bias is not None:
            message = "mmad starts from zero, not from its bias, while cmatrix_init_val is True"
            core.launch.warnings.add(Kind.PORTABILITY, message)
        return Start.ZERO, None
    return (Start.L0C, None) if table is None else (Start.BIAS, table)


@only_on(_WITH_MODES)
def set_hf32_mode(hf32_mode: object) -> None:
    core = current_core()
    hf32_mantissa_bits(core.soc)
    core.state(_Hf32Mode).enabled = bool(hf32_mode)
    write_register()


@only_on(_WITH_MODES)
def set_hf32_trans_mode(trans_mode: object) -> None:
    current_core().state(_Hf32Mode).rounding = Hf32(bool(trans_mode))
    write_register()


@only_on(_WITH_MODES)
def set_mm_layout_transform(mm_layout_mode: object) -> None:
    """The order in which Mmad visits the fractals of C changes no value."""
    write_register()


load_data_with_sparse = mmad_with_sparse = not_modelled("4:2 sparsity")
