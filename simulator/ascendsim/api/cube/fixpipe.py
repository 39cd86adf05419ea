"""`fixpipe`, and the `data_copy` that does the same."""

from dataclasses import replace
from functools import cache
from operator import index
from typing import NoReturn, TypeAlias

from ascendsim.api.copy.routes import ub_target
from ascendsim.api.cube.enums import CO2Layout, QuantModes, ReluMode
from ascendsim.api.cube.params import (
    DataCopyCO12DstParams,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
)
from ascendsim.api.cube.unit_flags import FLIP, KEEP, UnitFlagBits, unit_flag_mode
from ascendsim.api.fields import field, forbidden, located
from ascendsim.api.signature import LocalU, LocalV, Tensor
from ascendsim.core.core import Core
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.core.registers.cube import FixpipeRegisters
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
    c0,
    capacity_bytes,
)
from ascendsim.isa.sync import Barrier
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3,
    FLOAT16,
    FLOAT32,
    INT8,
    INT32,
    UINT8,
    UINT64,
    DataType,
)
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import support

Params: TypeAlias = FixpipeParamsV220 | FixpipeParamsArch3510

# For each mode: the type in L0C, and the types that it gives. A V mode is as the one that it names.
_CONVERSIONS: dict[str, tuple[DataType, tuple[DataType, ...]]] = {
    "F322F16": (FLOAT32, (FLOAT16,)),
    "F322BF16": (FLOAT32, (BFLOAT16,)),
    "DEQF16": (INT32, (FLOAT16,)),
    "QF322B8_PRE": (FLOAT32, (INT8, UINT8)),
    "REQ8": (INT32, (INT8, UINT8)),
    "QF322FP8_PRE": (FLOAT32, (FLOAT8_E4M3,)),
    "QS322BF16_PRE": (INT32, (BFLOAT16,)),
    "QF322F16_PRE": (FLOAT32, (FLOAT16,)),
    "QF322BF16_PRE": (FLOAT32, (BFLOAT16,)),
    "QF322F32_PRE": (FLOAT32, (FLOAT32,)),
}
_BY_COLUMN = frozenset(mode for mode in QuantModes if mode.name.startswith("V"))
_BY_SCALAR = frozenset(QuantModes[mode.name.removeprefix("V")] for mode in _BY_COLUMN)
_ROW_MAJOR = CO2Layout.ROW_MAJOR
_BY_ROWS = 1
_MOST_ND_FRACTALS = 512


def fixpipe(
    core: Core, dst: Tensor, src: LocalU, params: Params, *, layout: CO2Layout = _ROW_MAJOR
) -> None:
    _check(core, dst, src, params, layout)
    params, layout = _as_the_path_allows(core, dst, params, layout)
    words = core.state(FixpipeRegisters).words if params.quant_pre in _BY_COLUMN else None
    _store_to_each_core(core, dst, src, params, layout, words)


def fixpipe_by_column(
    core: Core,
    dst: Tensor,
    src: LocalU,
    cbuf_workspace: LocalV,
    params: Params,
    *,
    layout: CO2Layout = _ROW_MAJOR,
) -> None:
    """The workspace has a quantisation word for each column, in L1. Library code moves as many
    columns at a time as the Fixpipe's buffer has room for their words."""
    _check(core, dst, src, params, layout)
    params, layout = _as_the_path_allows(core, dst, params, layout)
    if params.quant_pre not in _BY_COLUMN:
        _store_to_each_core(core, dst, src, params, layout, None)
        return
    words = located(cbuf_workspace, "cbuf_workspace", Space.L1)
    if words.dtype.bits != UINT64.bits:
        raise KernelError(Kind.USAGE, f"cbuf_workspace holds uint64 words, not {words.dtype}")
    buffer = Pointer(Space.FIXPIPE, 0, words.dtype, capacity_bytes(Space.FIXPIPE, core.soc))
    n, most = field("n_size", params.n_size, 4095), buffer.limit // UINT64.size_bytes
    for first in range(0, n, most):
        count = min(most, n - first)
        load = Copy(buffer.span(count), words.at(first).span(count))
        core.issue_all([Barrier(Pipe.FIX), load, Barrier(Pipe.FIX)])
        target, source = (
            _column(dst, first, params, layout),
            src.at(first * index(params.src_stride)),
        )
        _store_to_each_core(core, target, source, replace(params, n_size=count), layout, buffer)


def by_registers(core: Core, dst: Pointer, src: Pointer, how: DataCopyCO12DstParams) -> None:
    support.require(core.soc, "data_copy with DataCopyCO12DstParams")
    registers = core.state(FixpipeRegisters)
    if src.space is not Space.L0C:
        raise KernelError(Kind.USAGE, "DataCopyCO12DstParams are for a source in CO1")
    if how.quant_pre in _BY_SCALAR and registers.word is None:
        raise KernelError(Kind.USAGE, "this copy needs a scale: call set_fix_pipe_pre_quant_flag")
    if how.nz2nd_en and dst.space is not Space.L1 and not registers.has_matrices:
        message = (
            "this copy takes its count of matrices from a register that holds whatever the last "
            "kernel left there. Call set_fixpipe_nz2nd_flag first"
        )
        core.launch.warnings.add(Kind.STATE, message)
    if how.clip_relu_pre or how.elt_wise_op:
        _not_modelled("clip_relu_pre" if how.clip_relu_pre else "elt_wise_op")
    params = FixpipeParamsV220(
        *(how.n_size, how.m_size, how.src_stride, how.dst_stride, how.quant_pre),
        registers.word or 0,
        *(registers.matrices, registers.src_nd_stride, registers.dst_nd_stride),
        field("relu_pre", how.relu_pre, 1),
        how.unit_flag,
        how.channel_split,
    )
    layout = _ROW_MAJOR if how.nz2nd_en else CO2Layout.NZ
    allowed = _as_the_path_allows(core, dst, params, layout)
    _store(core, ub_target(core, dst), src, *allowed, registers.words)


def _not_modelled(what: str) -> NoReturn:
    raise KernelError(Kind.UNSUPPORTED, f"{what} of the Fixpipe is not modelled")


def _check(core: Core, dst: Pointer, src: Pointer, params: Params, layout: CO2Layout) -> None:
    support.require(core.soc, "fixpipe")
    if layout is CO2Layout.COLUMN_MAJOR:
        support.require(core.soc, "column-major fixpipe")
    located(dst, "dst", Space.GM, Space.L1, Space.UB)
    located(src, "src", Space.L0C)
    if isinstance(params, FixpipeParamsArch3510):
        support.require(core.soc, "fixpipe with FixpipeParamsArch3510")
        if params.pre_relu_mode > ReluMode.NORMAL_RELU or params.pre_clip_relu_mode:
            _not_modelled("a leaky or clipped ReLU")
        if layout is CO2Layout.COLUMN_MAJOR and index(params.src_nz_c0_stride) != 1:
            _not_modelled("a src_nz_c0_stride other than 1")


def _as_the_path_allows(
    core: Core, dst: Pointer, params: Params, layout: CO2Layout
) -> tuple[Params, CO2Layout]:
    """Before the 950, a result in L1 is narrow and in NZ, whatever the call asks for."""
    if dst.space is not Space.L1 or support.has(core.soc, "fixpipe into L1 in any layout and type"):
        return params, layout
    if dst.dtype.bits == 32:
        message = f"the Fixpipe of {core.soc.title} writes no {dst.dtype} to L1: give it a "
        raise KernelError(Kind.UNSUPPORTED, message + "quant_pre that narrows the result")
    return replace(params, is_channel_split=False), CO2Layout.NZ


def _group_pitch(dst: Pointer, params: Params) -> int:
    """The bytes from one NZ group of the result to the next."""
    unit = BLOCK_BYTES if isinstance(params, FixpipeParamsV220) else dst.dtype.size_bytes
    return index(params.dst_stride) * unit


def _column(dst: Pointer, column: int, params: Params, layout: CO2Layout) -> Pointer:
    """Where a column of the result starts. In NZ, it has to be the first of a group."""
    if layout is not CO2Layout.NZ:
        return dst.at(column if layout is _ROW_MAJOR else column * index(params.dst_stride))
    width = FRACTAL_ROWS // 2 if params.is_channel_split else max(FRACTAL_ROWS, c0(dst.dtype))
    return dst.plus_bytes(column // width * _group_pitch(dst, params))


def _store_to_each_core(
    core: Core, dst: Pointer, src: Pointer, params: Params, layout: CO2Layout, words: Pointer | None
) -> None:
    if isinstance(params, FixpipeParamsV220):
        _store(core, ub_target(core, dst), src, params, layout, words)
        return
    if params.pre_relu_mode:
        params = replace(params, relu_en=True)
    split = field("dual_dst_ctl", params.dual_dst_ctl, 2) if dst.space is Space.UB else 0
    if not split:
        _store(core, ub_target(core, dst, bool(params.sub_block_id)), src, params, layout, words)
        return
    m, n = field("m_size", params.m_size), field("n_size", params.n_size, 4095)
    if layout is CO2Layout.COLUMN_MAJOR or (m % 2 if split == _BY_ROWS else n % 32):
        message = (
            "dual_dst_ctl needs an even m_size to split by rows, an n_size that is a multiple of "
            "32 to split by columns, and a result that is not column-major"
        )
        raise KernelError(Kind.USAGE, message)
    if params.relu_en or params.quant_pre in _BY_COLUMN | _BY_SCALAR:
        forbidden(core, "with dual_dst_ctl, the Fixpipe cannot scale the result or apply ReLU")
    if split == _BY_ROWS:
        half, second = replace(params, m_size=m // 2), src.at(m // 2 * FRACTAL_ROWS)
    else:
        half, second = replace(params, n_size=n // 2), src.at(n // 2 * index(params.src_stride))
    # The halves of the rows share a fractal, which only the second may hand back.
    shares = split == _BY_ROWS and index(params.unit_flag) == FLIP
    first = replace(half, unit_flag=KEEP) if shares else half
    _store(core, ub_target(core, dst, 0), src, first, layout, words)
    _store(core, ub_target(core, dst, 1), second, half, layout, words, m // 2 if shares else 0)


def _store(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: Params,
    layout: CO2Layout,
    words: Pointer | None,
    rows_above: int = 0,
) -> None:
    """`rows_above` are rows that were taken out before, whose unit flags go with these."""
    mode, is_nz = QuantModes(params.quant_pre), layout is CO2Layout.NZ
    column_major = layout is CO2Layout.COLUMN_MAJOR
    _check_conversion(core, mode, src.dtype, dst.dtype)
    if mode in _BY_COLUMN and words is None:
        message = f"{mode.name} needs a word for each column: give fixpipe a cbuf_workspace, or "
        raise KernelError(Kind.USAGE, message + "call set_fix_pipe_config first")
    n = field("n_size", params.n_size, 4095)
    m = field("m_size", params.m_size, 8192 if layout is _ROW_MAJOR else 65535)
    src_stride = field("src_stride", params.src_stride)
    dst_stride = field("dst_stride", params.dst_stride, 2**32 - 1)
    matrices = 1 if is_nz else field("nd_num", params.nd_num)
    src_step = field("src_nd_stride", params.src_nd_stride) * FRACTAL_ROWS
    src_step *= 1 if support.has(core.soc, "src_nd_stride in rows of a fractal") else FRACTAL_ROWS
    is_wide = support.has(core.soc, "fixpipe with FixpipeParamsArch3510")
    dst_step = field("dst_nd_stride", params.dst_nd_stride, 2**32 - 1 if is_wide else 65535)
    if matrices > 1 and not is_wide and src_step > _MOST_ND_FRACTALS * FRACTAL_ROWS**2:
        forbidden(core, f"src_nd_stride counts fractals, and is at most {_MOST_ND_FRACTALS}")
    unit_flag, dst = unit_flag_mode(core, params.unit_flag), core.state(AtomicMode).applied_to(dst)
    if not (m and n):
        return
    if not dst_stride:
        raise KernelError(Kind.USAGE, "dst_stride must not be 0")
    if params.is_channel_split and (unit_flag or dst.space is not Space.GM):
        forbidden(core, "channel split works only into GM, and without the unit flag")
    row_bytes = (m if column_major else n) * dst.dtype.size_bytes
    if dst.space is Space.L1 and not is_nz and row_bytes % BLOCK_BYTES:
        forbidden(core, f"the rows of a result in L1 must be whole blocks, not {row_bytes} bytes")
    parts = _column_parts(core, n, dst, is_nz, bool(params.is_channel_split))
    for i in range(matrices):
        for first, count, width in parts:
            corner = src.at(i * src_step + first * src_stride)
            if is_nz:
                base, group_pitch = _column(dst, first, params, layout), _group_pitch(dst, params)
                group_bytes = m * width * dst.dtype.size_bytes
                target = Region(base, group_bytes, ceil_div(count, width), group_pitch)
            else:
                shape = (n, m) if column_major else (m, n)
                target = dst.at(i * dst_step).matrix(*shape, dst_stride)
            scale = Scale(index(params.deq_scalar) % 2**64) if mode in _BY_SCALAR else None
            if words is not None and mode in _BY_COLUMN:
                scale = Scale(words.as_type(UINT64).at(first).span(count))
            source = layouts.nz_window(corner, m, count, src_stride)
            relu = bool(params.relu_en)
            store = Fixpipe(
                target, source, m, count, width, scale=scale, relu=relu, column_major=column_major
            )
            if unit_flag:
                top = corner.at(-rows_above * FRACTAL_ROWS)
                flagged = layouts.nz_window(top, rows_above + m, count, src_stride)
                core.state(UnitFlagBits).fixpipe(store, unit_flag, flagged)
            else:
                core.issue(store)


def _column_parts(
    core: Core, n: int, dst: Pointer, is_nz: bool, is_channel_split: bool
) -> list[tuple[int, int, int]]:
    """The first column, the count of columns, and the width of the groups of each part."""
    if is_channel_split:
        support.require(core.soc, "channel split")
        if not is_nz or dst.dtype is not FLOAT32:
            raise KernelError(Kind.USAGE, "channel split is for float32 results in NZ")
    if not is_nz:
        return [(0, n, 0)]
    width = FRACTAL_ROWS // 2 if is_channel_split else FRACTAL_ROWS
    if n % width:
        raise KernelError(Kind.USAGE, f"n_size = {n} must be a multiple of {width} for NZ output")
    # 8-bit groups merge in pairs, and an odd one at the end stays as it is.
    merged = n - n % BLOCK_BYTES if dst.dtype.bits == 8 else 0
    return [part for part in ((0, merged, BLOCK_BYTES), (merged, n - merged, width)) if part[1]]


@cache
def _converts(mode: QuantModes, src: DataType, dst: DataType) -> bool:
    if mode is QuantModes.NoQuant:
        return src is dst
    source, results = _CONVERSIONS.get(mode.name.removeprefix("V"), (None, ()))
    return src is source and dst in results


def _has_mode(core: Core, mode: QuantModes) -> bool:
    return mode <= QuantModes.VREQ8 or support.has(core.soc, "scaling into floating types")


def _check_conversion(core: Core, mode: QuantModes, src: DataType, dst: DataType) -> None:
    if not _has_mode(core, mode):
        raise KernelError(Kind.UNSUPPORTED, f"{core.soc.title} has no quant_pre = {mode.name}")
    if not _converts(mode, src, dst):
        if "HIF8" in mode.name:
            _not_modelled(f"the mode {mode.name}")
        modes = [x.name for x in QuantModes if _converts(x, src, dst) and _has_mode(core, x)]
        cure = f"use {' or '.join(modes)}" if modes else "no mode does"
        message = f"quant_pre = {mode.name} does not turn {src} into {dst}; {cure}"
        raise KernelError(Kind.USAGE, message)
