"""Casts, and the calls that scale by the DEQSCALE register."""

import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from operator import index
from typing import Annotated

from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import (
    I16,
    I32,
    U8,
    U32,
    Bool,
    Int,
    Local,
    LocalU,
    Mask,
    Named,
    declared,
)
from ascendsim.api.vector import sequences
from ascendsim.api.vector.elementwise import build, by_count, by_mask, issue_counted, issue_masked
from ascendsim.api.vector.masks import write_register
from ascendsim.api.vector.operands import (
    BinaryRepeatParams,
    Strides,
    UnaryRepeatParams,
    binary_strides,
    in_ub,
    unary_strides,
)
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import (
    DEQ_TABLE_WORDS,
    DeqForm,
    Registers,
    deq_word,
    half_deq_word,
)
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import composite
from ascendsim.isa.casts import TRUNCATES, cast_op, scaling_cast
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import Half, Loop, VectorOp
from ascendsim.numerics.dtypes import FLOAT16, INT16, UINT64
from ascendsim.numerics.rounding import RoundMode as RoundMode
from ascendsim.numerics.rounding import element
from ascendsim.soc import support

_UNIT_SCALE = half_deq_word(1)


@declared("VdeqInfo")
@dataclass
class VdeqInfo:
    """One entry for each of the 16 values in a source block. A true sign mode means int8, and None
    one that is not computed."""

    scale: Annotated[Sequence[float], "float[16]", Named("vdeqScale")]
    offset: Annotated[Sequence[Int], "int16_t[16]", Named("vdeqOffset")]
    sign_mode: Annotated[Sequence[Bool], "bool[16]", Named("vdeqSignMode")]


def _half_scale(core: Core, user: str) -> int:
    return core.state(Registers).deq_scale(user, DeqForm.HALF, _UNIT_SCALE)


def _cast_scale(core: Core, op: VectorOp) -> int:
    return _half_scale(core, "a cast from int32 to half") if op is scaling_cast else 0


@declared("Cast")
def cast(core: Core, dst: Local, src: LocalU, round_mode: RoundMode, count: U32) -> None:
    op = cast_op(core.soc, src.dtype, dst.dtype, round_mode)
    issue_counted(core, op, (dst, src), count, _cast_scale(core, op))


@declared("Cast")
def cast_masked(
    core: Core,
    dst: Local,
    src: LocalU,
    round_mode: RoundMode,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    op, strides = cast_op(core.soc, src.dtype, dst.dtype, round_mode), unary_strides(repeat_params)
    scale = _cast_scale(core, op)
    issue_masked(core, op, (dst, src), mask, repeat_times, strides, is_set_mask, scale)


@declared("Truncate")
def truncate(core: Core, dst: Local, src: Local, count: U32, *, round_mode: RoundMode) -> None:
    """Rounds to a whole number of the same type."""
    if round_mode not in TRUNCATES:
        names = ", ".join(mode.name for mode in TRUNCATES)
        raise KernelError(Kind.UNSUPPORTED, f"truncate takes {names}; not {round_mode.name}")
    issue_counted(core, TRUNCATES[round_mode], (dst, src), count)


def _set(core: Core, form: DeqForm, word: int, signs: Sequence[Bool] = ()) -> None:
    support.require(core.soc, "set_deq_scale")
    registers = write_register(core)
    registers.deq, registers.deq_form = word, form
    registers.deq_signs = {bool(sign) for sign in signs if sign is not None}


@declared("SetDeqScale")
def set_deq_scale(core: Core, scale: float) -> None:
    """For int32 sources."""
    if (held := float(element(scale, FLOAT16))) != scale and abs(held) in (0, math.inf):
        message = f"set_deq_scale keeps this scale as a float16, so {scale:g} acts as {held:g}"
        core.launch.warnings.add(Kind.OVERFLOW, message)
    _set(core, DeqForm.HALF, half_deq_word(scale))


@declared("SetDeqScale")
def set_deq_scale_and_offset(core: Core, scale: float, offset: I16, sign_mode: Bool) -> None:
    """For int16 sources."""
    _set(core, DeqForm.WORD, _word(scale, offset, sign_mode), [sign_mode])


@declared("SetDeqScale")
def set_deq_table(core: Core, vdeq: Local, info: VdeqInfo) -> None:
    """For int16 sources. The scalar unit writes the table to `vdeq`."""
    table, lists = in_ub(vdeq, "vdeq", (UINT64,)), (info.scale, info.offset, info.sign_mode)
    if not all(isinstance(each, Sized) and len(each) == DEQ_TABLE_WORDS for each in lists):
        raise KernelError(
            Kind.USAGE, f"each list of a VdeqInfo must have {DEQ_TABLE_WORDS} entries"
        )
    if table.address % BLOCK_BYTES:
        message = f"vdeq starts at byte {table.address}, which is not a multiple of {BLOCK_BYTES}"
        raise KernelError(Kind.ALIGNMENT, message)
    for entry, fields in enumerate(zip(info.scale, info.offset, info.sign_mode, strict=True)):
        scalar_access.store(core, table.at(entry), _word(*fields))
    core.issue_all(flag_pair(Pipe.S, Pipe.V))
    _set(core, DeqForm.TABLE, table.address // BLOCK_BYTES, info.sign_mode)


def has_deq_table(core: Core) -> bool:
    return core.state(Registers).deq_form is DeqForm.TABLE


def _word(scale: float, offset: Int, sign_mode: Bool) -> int:
    if not -256 <= (number := index(offset)) <= 255:
        raise KernelError(Kind.USAGE, f"offset = {number} is outside its range of -256 to 255")
    return deq_word(scale, number, bool(sign_mode))


def _dequantising(
    core: Core, dst: Pointer, src: Pointer, by_table: Bool, is_high: Bool
) -> tuple[VectorOp, int | Region, Half | None]:
    """The instruction, its scale, and the half of each dst block that a source block fills."""
    composite.cast_deq.require(core.soc, src.dtype, dst.dtype)
    registers, is_signed = core.state(Registers), dst.dtype.is_signed()
    if src.dtype is not INT16:
        return composite.cast_deq, _half_scale(core, "cast_deq"), None
    if registers.deq is not None and registers.deq_signs - {is_signed}:
        message = (
            f"cast_deq writes {dst.dtype}, but set_deq_scale was given a sign_mode of "
            f"{not is_signed}, so results are clamped to the range of the other type"
        )
        core.launch.warnings.add(Kind.STATE, message)
    half: Half = "high" if is_high else "low"
    if by_table:
        return composite.cast_deq_by_table, registers.deq_table("cast_deq"), half
    word = registers.deq_scale("cast_deq", DeqForm.WORD, deq_word(1, 0, is_signed))
    return composite.cast_deq, word, half


@declared("CastDequant")
@declared("CastDeq")
def cast_deq(
    core: Core,
    dst: Local,
    src: LocalU,
    count: U32,
    *,
    is_vec_deq: Bool = True,
    half_block: Bool = True,
) -> None:
    op, scale, half = _dequantising(core, dst, src, is_vec_deq, half_block)
    issue_counted(core, op, (dst, src), count, scale, half=half)


@declared("CastDequant")
@declared("CastDeq")
def cast_deq_masked(
    core: Core,
    dst: Local,
    src: LocalU,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    *,
    is_set_mask: Bool = True,
    is_vec_deq: Bool = True,
    half_block: Bool = True,
) -> None:
    op, scale, half = _dequantising(core, dst, src, is_vec_deq, half_block)
    strides = unary_strides(repeat_params)
    issue_masked(core, op, (dst, src), mask, repeat_times, strides, is_set_mask, scale, half)


def _add_deq_relu(core: Core, pointers: tuple[Pointer, ...], loop: Loop, strides: Strides) -> None:
    word = _half_scale(core, "add_deq_relu")
    if (call := build(core, composite.add_deq_relu, pointers, loop, strides, word)) is not None:
        sequences.add_deq_relu(core, call, word)


@declared("AddDeqRelu")
def add_deq_relu(core: Core, dst: Local, src0: LocalU, src1: LocalU, count: I32) -> None:
    pointers = dst, src0, src1
    _add_deq_relu(core, pointers, by_count(core, composite.add_deq_relu, pointers, count), ())


@declared("AddDeqRelu")
def add_deq_relu_masked(
    core: Core,
    dst: Local,
    src0: LocalU,
    src1: LocalU,
    mask: Mask,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    *,
    is_set_mask: Bool = True,
) -> None:
    pointers = dst, src0, src1
    loop = by_mask(core, composite.add_deq_relu, pointers, mask, repeat_times, is_set_mask)
    _add_deq_relu(core, pointers, loop, binary_strides(repeat_params))
