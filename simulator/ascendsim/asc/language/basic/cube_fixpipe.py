"""`fixpipe`, the `data_copy` that does the same, and the registers that they read."""

from dataclasses import dataclass

from ascendsim.api.cube import unit_flags
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.cube_support import WITH_FIXPIPE, located, write_register
from ascendsim.asc.language.basic.fields import A2_AND_950, field, only_on, require
from ascendsim.asc.language.core.cube_enums import CO2Layout, QuantModes
from ascendsim.asc.language.core.scalar import Int, data_value
from ascendsim.asc.language.core.tensor import BaseTensor, LocalTensor
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import layouts
from ascendsim.isa.cube import Fixpipe, Scale
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Pointer,
    Region,
    Space,
    capacity_bytes,
)
from ascendsim.isa.sync import Barrier
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT32, UINT8, UINT64
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Arch

# For each mode: the type in L0C, and the types that it gives.
_CONVERSIONS = {
    QuantModes.F322F16: (FLOAT32, (FLOAT16,)),
    QuantModes.F322BF16: (FLOAT32, (BFLOAT16,)),
    QuantModes.DEQF16: (INT32, (FLOAT16,)),
    QuantModes.VDEQF16: (INT32, (FLOAT16,)),
    QuantModes.QF322B8_PRE: (FLOAT32, (INT8, UINT8)),
    QuantModes.VQF322B8_PRE: (FLOAT32, (INT8, UINT8)),
    QuantModes.REQ8: (INT32, (INT8, UINT8)),
    QuantModes.VREQ8: (INT32, (INT8, UINT8)),
}
_BY_SCALAR = (QuantModes.DEQF16, QuantModes.QF322B8_PRE, QuantModes.REQ8)
_BY_COLUMN = (QuantModes.VDEQF16, QuantModes.VQF322B8_PRE, QuantModes.VREQ8)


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


@dataclass
class FixpipeParamsV220:
    """`src_stride` is the rows of a column group in L0C. `dst_stride` is the elements from one row
    (or column, if column-major) to the next, or the blocks from one NZ group to the next.
    `src_nd_stride` is in fractals."""

    n_size: Int
    m_size: Int
    src_stride: Int
    dst_stride: Int
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: Int = 0
    nd_num: Int = 1
    src_nd_stride: Int = 0
    dst_nd_stride: Int = 0
    relu_en: object = False
    unit_flag: Int = 0
    is_channel_split: object = False


@dataclass
class DataCopyCO12DstParams:
    """A Fixpipe that takes its scales and its count of matrices from registers."""

    n_size: Int
    m_size: Int
    dst_stride: Int
    src_stride: Int
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: Int = 0
    channel_split: object = False
    nz2nd_en: object = False
    unit_flag: Int = 0


class _Registers:
    def __init__(self, core: Core):
        self.word: int | None = None
        self.words: Pointer | None = None
        self.matrices: tuple[Int, Int, Int] = (1, 0, 0)


def quant_word(value: Int) -> int:
    return int(data_value(value)) % 2**64


def unit_flag_mode(value: Int) -> int:
    mode = field("unit_flag", value, unit_flags.FLIP)
    if mode not in (unit_flags.OFF, unit_flags.KEEP, unit_flags.FLIP):
        raise KernelError(Kind.USAGE, f"unit_flag is 0, 2 or 3, not {mode}")
    if mode:
        require(current_core(), "unit flag", WITH_FIXPIPE)
    return mode


@only_on(WITH_FIXPIPE)
def set_fix_pipe_pre_quant_flag(config: Int) -> None:
    current_core().state(_Registers).word = quant_word(config)
    write_register()


set_fixpipe_pre_quant_flag = set_fix_pipe_pre_quant_flag  # as the manual divides the words


@only_on(WITH_FIXPIPE)
def set_fix_pipe_config(quant_pre: LocalTensor) -> None:
    current_core().state(_Registers).words = located(quant_pre, "quant_pre", Space.FIXPIPE)
    write_register()


@only_on(WITH_FIXPIPE)
def set_fixpipe_nz2nd_flag(nd_num: Int, src_nd_stride: Int, dst_nd_stride: Int) -> None:
    current_core().state(_Registers).matrices = nd_num, src_nd_stride, dst_nd_stride
    write_register()


@only_on(WITH_FIXPIPE)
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
    if rest or not isinstance(params, FixpipeParamsV220) or not isinstance(config, FixpipeConfig):
        message = "fixpipe takes dst, src, perhaps a workspace, FixpipeParamsV220 and FixpipeConfig"
        raise KernelError(Kind.USAGE, message)
    layout = CO2Layout(config.layout)
    if layout is CO2Layout.COLUMN_MAJOR:
        require(core, "column-major fixpipe", {Arch.V3510})
    target = located(dst, "dst", Space.GM, Space.L1, Space.UB)
    source = located(src, "src", Space.L0C)
    words = None
    if params.quant_pre in _BY_COLUMN and cbuf_workspace is not None:
        words = _load_words(core, cbuf_workspace, field("n_size", params.n_size, 4095))
    _store(core, target, source, params, layout, words)


def copy_out(core: Core, dst: Pointer, src: Pointer, how: DataCopyCO12DstParams) -> None:
    require(core, "data_copy with DataCopyCO12DstParams", WITH_FIXPIPE)
    registers = core.state(_Registers)
    if src.space is not Space.L0C:
        raise KernelError(Kind.USAGE, "DataCopyCO12DstParams are for a source in CO1")
    if how.quant_pre in _BY_SCALAR and registers.word is None:
        raise KernelError(Kind.USAGE, "this copy needs a scale: call set_fix_pipe_pre_quant_flag")
    params = FixpipeParamsV220(
        *(how.n_size, how.m_size, how.src_stride, how.dst_stride, how.quant_pre),
        registers.word or 0,
        *registers.matrices,
        field("relu_pre", how.relu_pre, 1),
        how.unit_flag,
        how.channel_split,
    )
    layout = CO2Layout.ROW_MAJOR if how.nz2nd_en else CO2Layout.NZ
    _store(core, dst, src, params, layout, registers.words)


def _load_words(core: Core, workspace: object, n: int) -> Pointer:
    words = located(workspace, "cbuf_workspace", Space.L1)
    if words.dtype.bits != UINT64.bits:
        raise KernelError(Kind.USAGE, f"cbuf_workspace holds uint64 words, not {words.dtype}")
    buffer = Pointer(Space.FIXPIPE, 0, words.dtype, capacity_bytes(Space.FIXPIPE, core.soc))
    if n:
        core.issue_all([Barrier(Pipe.FIX), Copy(buffer.span(n), words.span(n)), Barrier(Pipe.FIX)])
    return buffer


def _store(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: FixpipeParamsV220,
    layout: CO2Layout,
    words: Pointer | None,
) -> None:
    mode, is_nz = QuantModes(params.quant_pre), layout is CO2Layout.NZ
    column_major = layout is CO2Layout.COLUMN_MAJOR
    _check_conversion(mode, dst, src)
    if mode in _BY_COLUMN and words is None:
        message = f"{mode.name} needs a word for each column: give fixpipe a cbuf_workspace, or "
        raise KernelError(Kind.USAGE, message + "call set_fix_pipe_config before data_copy")
    n = field("n_size", params.n_size, 4095)
    m = field("m_size", params.m_size, 8192 if layout is CO2Layout.ROW_MAJOR else 65535)
    src_stride = field("src_stride", params.src_stride)
    dst_stride = field("dst_stride", params.dst_stride, 2**32 - 1)
    matrices = 1 if is_nz else field("nd_num", params.nd_num)
    src_step = field("src_nd_stride", params.src_nd_stride) * FRACTAL_ROWS * FRACTAL_ROWS
    dst_step = field("dst_nd_stride", params.dst_nd_stride, 2**32 - 1)
    unit_flag, dst = unit_flag_mode(params.unit_flag), core.state(AtomicMode).applied_to(dst)
    if not (m and n):
        return
    if not dst_stride:
        raise KernelError(Kind.USAGE, "dst_stride must not be 0")
    group = core.launch.grid.group_of(core.id)
    if dst.space is Space.UB and core.id.kind is CoreKind.CUBE and len(group) > 1:
        dst = dst._replace(allocation=core.cores[group[1].number].remote_view(Space.UB))
    parts = _column_parts(n, dst, is_nz, params)
    for i in range(matrices):
        for first, count, width in parts:
            corner = src.at(i * src_step + first * src_stride)
            if is_nz:  # only 8-bit results have a second part, so a group before it is a block wide
                base = dst.at(first * dst_stride)
                group_bytes = m * width * dst.dtype.size_bytes
                target = Region(base, group_bytes, ceil_div(count, width), dst_stride * BLOCK_BYTES)
            else:
                shape = (n, m) if column_major else (m, n)
                target = dst.at(i * dst_step).matrix(*shape, dst_stride)
            scale = Scale(quant_word(params.deq_scalar)) if mode in _BY_SCALAR else None
            if words is not None and mode in _BY_COLUMN:
                scale = Scale(words.as_type(UINT64).at(first).span(count))
            source = layouts.nz_window(corner, m, count, src_stride)
            store = Fixpipe(
                target,
                source,
                m,
                count,
                width,
                scale=scale,
                relu=bool(params.relu_en),
                column_major=column_major,
            )
            if unit_flag:
                core.state(unit_flags.UnitFlagBits).fixpipe(store, unit_flag)
            else:
                core.issue(store)


def _column_parts(
    n: int, dst: Pointer, is_nz: bool, params: FixpipeParamsV220
) -> list[tuple[int, int, int]]:
    """The first column, the count of columns, and the width of the groups of each part."""
    if params.is_channel_split:
        require(current_core(), "channel split", A2_AND_950)
        if not is_nz or dst.dtype is not FLOAT32:
            raise KernelError(Kind.USAGE, "channel split is for float32 results in NZ")
    if not is_nz:
        return [(0, n, 0)]
    width = FRACTAL_ROWS // 2 if params.is_channel_split else FRACTAL_ROWS
    if n % width:
        raise KernelError(Kind.USAGE, f"n_size = {n} must be a multiple of {width} for NZ output")
    # 8-bit groups merge in pairs, and an odd one at the end stays as it is.
    merged = n - n % BLOCK_BYTES if dst.dtype.bits == 8 else 0
    return [part for part in ((0, merged, BLOCK_BYTES), (merged, n - merged, width)) if part[1]]


def _check_conversion(mode: QuantModes, dst: Pointer, src: Pointer) -> None:
    def converts(each: QuantModes) -> bool:
        source, results = _CONVERSIONS.get(each, (src.dtype, (src.dtype,)))
        return src.dtype is source and dst.dtype in results

    if not converts(mode):
        modes = " or ".join(each.name for each in QuantModes if converts(each))
        cure = f"use {modes}" if modes else "no mode does"
        message = f"quant_pre = {mode.name} does not turn {src.dtype} into {dst.dtype}; {cure}"
        raise KernelError(Kind.USAGE, message)
