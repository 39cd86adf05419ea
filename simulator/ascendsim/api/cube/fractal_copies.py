"""Copies between L0C and the UB, on chips without a Fixpipe."""

from operator import index

import numpy as np

from ascendsim.api.copy.params import DataCopyEnhancedParams, DataCopyParams
from ascendsim.api.cube.enums import BlockMode, DeqScale
from ascendsim.api.fields import check_same_type, field, located
from ascendsim.api.signature import I32, U8, Local, LocalU, declared
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import Fixpipe, Scale
from ascendsim.isa.cube_loads import LoadBias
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
from ascendsim.numerics import quant
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT8, INT16, INT32, UINT8, UINT64
from ascendsim.soc import support

FORMS = (
    "a copy to or from L0C takes DataCopyCO12DstParams, or DataCopyParams with "
    "DataCopyEnhancedParams in BLOCK_MODE_MATRIX or BLOCK_MODE_VECTOR"
)
_FRACTAL = FRACTAL_ROWS * FRACTAL_ROWS
_RELU_BIT = 47
# What each mode turns into what, on the way from L0C to the UB. The V modes are their neighbours'.
_DEQUANTISES = {
    "DEQ": ((INT32, FLOAT16), (FLOAT16, FLOAT16)),
    "DEQ8": ((INT32, INT8), (INT32, UINT8)),
    "DEQ16": ((INT32, FLOAT16), (INT32, INT16)),
}


@declared("BroadCastVecToMM")
def broad_cast_vec_to_mm(
    core: Core, dst: Local, src: LocalU, block_count: I32, block_len: U8, src_gap: U8, dst_gap: U8
) -> None:
    """Every 16 elements become all rows of a fractal. The gaps count blocks and fractals."""
    support.require_types(core.soc, "broad_cast_vec_to_mm", src.dtype, dst.dtype)
    dst, src = located(dst, "dst", Space.L0C), located(src, "src", Space.UB)
    length = field("block_len", block_len, 255)
    src_pitch = length * FRACTAL_ROWS + field("src_gap", src_gap, 255) * c0(src.dtype)
    dst_pitch = (length + field("dst_gap", dst_gap, 255)) * _FRACTAL
    for i in range(field("block_count", block_count, 255) if length else 0):
        row = src.at(i * src_pitch).span(length * FRACTAL_ROWS)
        core.issue(LoadBias.of(dst.at(i * dst_pitch), row, FRACTAL_ROWS))


def copy(
    core: Core, dst: Pointer, src: Pointer, params: DataCopyParams, how: DataCopyEnhancedParams
) -> None:
    """A burst counts fractals, or in vector mode their first rows. The gap in L0C counts fractals,
    and the gap in the UB blocks."""
    if how.block_mode not in (BlockMode.BLOCK_MODE_MATRIX, BlockMode.BLOCK_MODE_VECTOR):
        raise KernelError(Kind.USAGE, FORMS)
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
    word = index(how.deq_value_in) % 2**64
    if kind == "DEQ":
        word = int(quant.words_of(np.array([word & 0xFFFF], np.uint16).view(np.float16))[0])
    return Scale(word, quant.FULL_SCALE_MASK), relu or bool(word >> _RELU_BIT & 1)
