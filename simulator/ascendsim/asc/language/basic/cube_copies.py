"""The forms of `data_copy` that serve the Cube: into L1 as NZ, into the bias table and the
Fixpipe's buffer, and out of L0C."""

from dataclasses import dataclass

import numpy as np

from ascendsim.api.matmul.staging import Registry
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.bursts import DataCopyParams
from ascendsim.asc.language.basic.cube_fixpipe import DataCopyCO12DstParams, copy_out, quant_word
from ascendsim.asc.language.basic.fields import check_same_type, count_of, field
from ascendsim.asc.language.core.cube_enums import BlockMode, DeqScale
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import Fixpipe, Scale, accumulator
from ascendsim.isa.cube_loads import LoadBias
from ascendsim.isa.instruction import Move
from ascendsim.isa.move import Copy, Nd2Nz
from ascendsim.isa.operands import (
    BLOCK_BYTES,
    FRACTAL_ROWS,
    Pointer,
    Region,
    Space,
    capacity_bytes,
)
from ascendsim.numerics import quant
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT4,
    INT8,
    INT16,
    INT32,
    UINT8,
    UINT64,
)
from ascendsim.soc import Arch

__all__ = ["DataCopyEnhancedParams", "Nd2NzParams"]

_FRACTAL = FRACTAL_ROWS * FRACTAL_ROWS
_RELU_BIT = 47
# What each mode turns into what, on the way from L0C to the UB. The V modes are their neighbours'.
_DEQUANTISES = {
    "DEQ": ((INT32, FLOAT16), (FLOAT16, FLOAT16)),
    "DEQ8": ((INT32, INT8), (INT32, UINT8)),
    "DEQ16": ((INT32, FLOAT16), (INT32, INT16)),
}


@dataclass
class DataCopyEnhancedParams:
    """`deq_tensor_addr` is the manual's: where in the UB the V modes find 16 scales a burst."""

    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value_in: Int = 0
    sid_store_mode_in: Int = 0
    is_relu_in: object = False
    pad_mode_in: Int = 0
    pad_value_in: Int = 0
    deq_tensor_addr: Int | None = None


@dataclass
class Nd2NzParams:
    """In elements, except the c0 and n strides, which are in blocks. Strides are start to start."""

    nd_num: Int
    n_value: Int
    d_value: Int
    src_nd_matrix_stride: Int
    src_d_value: Int
    dst_nz_c0_stride: Int
    dst_nz_n_stride: Int
    dst_nz_matrix_stride: Int


def is_cube_copy(dst: Pointer, src: Pointer, how: object) -> bool:
    return (
        isinstance(how, Nd2NzParams | DataCopyCO12DstParams)
        or src.space is Space.L0C
        or dst.space in (Space.L0C, Space.BIAS, Space.FIXPIPE)
        or (dst.space is Space.L1 and current_core().state(Registry).client is not None)
    )


def cube_copy(
    core: Core, dst: Pointer, src: Pointer, how: object, mode: DataCopyEnhancedParams | None
) -> None:
    if isinstance(how, DataCopyCO12DstParams):
        copy_out(core, dst, src, how)
    elif Space.L0C in (dst.space, src.space):
        _in_fractals(core, dst, src, how, mode or DataCopyEnhancedParams())
    elif dst.space is Space.BIAS:
        _into_bias_table(core, dst, src, how)
    else:
        check_same_type(dst, src)
        if isinstance(how, Nd2NzParams):
            _nd_to_nz(core, dst, src, how)
        elif bursts := _bursts(
            core, dst, src, how, 128 if dst.space is Space.FIXPIPE else BLOCK_BYTES
        ):
            _issue(core, Copy(*bursts))


def _issue(core: Core, move: Move) -> None:
    """A vector core has no L1, so it asks the cube core that serves its Matmul object."""
    client = core.state(Registry).client
    if client is not None and move.dst.base.space is Space.L1:
        client.copy_into_l1(move)
    else:
        core.issue(move)


def _bursts(
    core: Core, dst: Pointer, src: Pointer, how: object, unit: int
) -> tuple[Region, Region] | None:
    """A burst and the destination's gap count in `unit` bytes, before any widening."""
    if isinstance(how, DataCopyParams):
        bursts, length, src_gap, dst_gap = how.checked()
        size = length * unit
    elif isinstance(how, int | Scalar):
        bursts, src_gap, dst_gap = 1, 0, 0
        wanted = count_of(how) * src.dtype.bits // 8
        size = wanted - wanted % BLOCK_BYTES
        if size != wanted:
            message = f"data_copy moves whole blocks, so only {size} of these {wanted} bytes"
            core.launch.warnings.add(Kind.TRUNCATED_COPY, message)
    else:
        message = f"a copy into {dst.space.name} takes a count or DataCopyParams"
        raise KernelError(Kind.USAGE, message)
    if not (bursts and size):
        return None
    widened = size * dst.dtype.bits // src.dtype.bits
    return (
        Region(dst, widened, bursts, widened + dst_gap * unit),
        Region(src, size, bursts, size + src_gap * BLOCK_BYTES),
    )


def _into_bias_table(core: Core, dst: Pointer, src: Pointer, how: object) -> None:
    is_950 = core.soc.arch is Arch.V3510
    sources = (INT32, FLOAT32, FLOAT16, BFLOAT16) if is_950 else (INT32, FLOAT32, FLOAT16)
    if src.dtype not in sources or dst.dtype is not accumulator(src.dtype):
        message = f"the bias table of {core.soc.title} does not take {src.dtype} as {dst.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    if bursts := _bursts(core, dst, src, how, BLOCK_BYTES if is_950 else 2 * BLOCK_BYTES):
        core.issue(LoadBias(*bursts))


def _nd_to_nz(core: Core, dst: Pointer, src: Pointer, params: Nd2NzParams) -> None:
    if core.soc.cube is None or not core.soc.cube.nd2nz:
        raise KernelError(Kind.UNSUPPORTED, f"{core.soc.title} has no ND-to-NZ copy")
    rows, columns = field("n_value", params.n_value, 16384), field("d_value", params.d_value)
    pitch = field("src_d_value", params.src_d_value)
    group_stride = field("dst_nz_c0_stride", params.dst_nz_c0_stride, 16384)
    row_stride = field("dst_nz_n_stride", params.dst_nz_n_stride, 16384)
    src_step = field("src_nd_matrix_stride", params.src_nd_matrix_stride)
    dst_step = field("dst_nz_matrix_stride", params.dst_nz_matrix_stride)
    if src.dtype is INT4:
        message = "the ND-to-NZ copy moves whole bytes: copy int4 as int8, with half the columns"
        raise KernelError(Kind.UNSUPPORTED, message)
    core.state(Registry).l1_pitches[dst.limit] = group_stride
    for i in range(field("nd_num", params.nd_num, 4095) if rows and columns else 0):
        matrix = src.at(i * src_step).matrix(rows, columns, pitch)
        _issue(core, Nd2Nz.of(dst.at(i * dst_step), matrix, group_stride, row_stride))


def _in_fractals(
    core: Core, dst: Pointer, src: Pointer, params: object, how: DataCopyEnhancedParams
) -> None:
    """Between L0C and the UB, on chips without a Fixpipe. A burst counts fractals, or in vector
    mode their first rows. The gap in L0C counts fractals, and the gap in the UB blocks."""
    modes = BlockMode.BLOCK_MODE_MATRIX, BlockMode.BLOCK_MODE_VECTOR
    if not isinstance(params, DataCopyParams) or how.block_mode not in modes:
        raise KernelError(
            Kind.USAGE,
            "a copy to or from L0C takes DataCopyCO12DstParams, or DataCopyParams with "
            "DataCopyEnhancedParams in BLOCK_MODE_MATRIX or BLOCK_MODE_VECTOR",
        )
    bursts, length, src_gap, dst_gap = params.checked()
    rows = FRACTAL_ROWS if how.block_mode == BlockMode.BLOCK_MODE_MATRIX else 1
    leaves = src.space is Space.L0C
    l0c, l0c_gap, ub, ub_gap = (
        (src, src_gap, dst, dst_gap) if leaves else (dst, dst_gap, src, src_gap)
    )
    if ub.space is not Space.UB:
        raise KernelError(Kind.USAGE, f"a copy in fractals goes to the UB, not to {ub.space.name}")
    # Sixteen 8-bit results take a block of their own, unless store mode 2 packs them.
    store_mode = field("sid_store_mode_in", how.sid_store_mode_in, 2) if ub.dtype.bits == 8 else 2
    row_bytes = FRACTAL_ROWS * ub.dtype.size_bytes
    row_pitch, first = (row_bytes, 0) if store_mode == 2 else (BLOCK_BYTES, store_mode * row_bytes)
    ub_pitch = length * rows * row_pitch + ub_gap * BLOCK_BYTES
    for i in range(bursts if length else 0):
        in_l0c = l0c.at(i * (length + l0c_gap) * _FRACTAL).matrix(
            length, rows * FRACTAL_ROWS, _FRACTAL
        )
        start = ub.plus_bytes(i * ub_pitch + first)
        in_ub = Region(start, row_bytes, length * rows, row_pitch)
        if leaves:
            scale, relu = _conversion(core, dst, src, how, i)
            core.issue(
                Fixpipe(in_ub, in_l0c, length * rows, FRACTAL_ROWS, 0, scale=scale, relu=relu)
            )
        else:
            check_same_type(dst, src)
            core.issue(Copy(in_l0c, in_ub))


def _conversion(
    core: Core, dst: Pointer, src: Pointer, how: DataCopyEnhancedParams, burst: int
) -> tuple[Scale | None, bool]:
    mode, types, relu = DeqScale(how.deq_scale), (src.dtype, dst.dtype), bool(how.is_relu_in)
    kind = mode.name.removeprefix("V")
    if types not in _DEQUANTISES.get(kind, ((src.dtype, src.dtype), (FLOAT32, FLOAT16))):
        message = f"deq_scale = {mode.name} does not turn {src.dtype} into {dst.dtype}"
        raise KernelError(Kind.USAGE, message)
    if mode is DeqScale.DEQ_NONE:
        return None, relu
    if mode.name != kind:
        if how.deq_tensor_addr is None:
            raise KernelError(Kind.USAGE, f"{mode.name} needs deq_tensor_addr")
        dtype, end = FLOAT16 if kind == "DEQ" else UINT64, capacity_bytes(Space.UB, core.soc)
        words = Pointer(Space.UB, field("deq_tensor_addr", how.deq_tensor_addr, end), dtype, end)
        return Scale(words.at(burst * FRACTAL_ROWS).span(FRACTAL_ROWS), quant.FULL_SCALE_MASK), relu
    word = quant_word(how.deq_value_in)
    if kind == "DEQ":
        word = int(quant.words_of(np.array([word & 0xFFFF], np.uint16).view(np.float16))[0])
    return Scale(word, quant.FULL_SCALE_MASK), relu or bool(word >> _RELU_BIT & 1)
