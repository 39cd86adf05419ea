"""Calls that take elements by pattern or by offset: gather_mask, gather, scatter, interpolation."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, TypeAlias

from ascendsim.api.fields import count_of, field, forbidden
from ascendsim.api.signature import U8, U16, U32, Bool, Int, Local, LocalBytes, Mask, declared
from ascendsim.api.vector import sequences
from ascendsim.api.vector.offsets import indexed, memory_with, unknown
from ascendsim.api.vector.operands import (
    check_masked_type,
    counted_loop,
    in_ub,
    is_empty,
    keep_apart,
    keep_behind,
    loop_of,
    plausible,
)
from ascendsim.api.vector.rearrange import whole_blocks
from ascendsim.api.vector.reserved import note_mask_copy
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Space, c0, capacity_bytes
from ascendsim.isa.scattered import Bits
from ascendsim.isa.selection import PATTERNS, GatherMask, kept_by_pattern
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import MAX_REPEATS, REPEAT_BLOCKS, Lanes, Loop, lanes_of
from ascendsim.numerics.dtypes import FLOAT16, UINT32, DataType
from ascendsim.numerics.integers import round_up
from ascendsim.soc import support

Offsets: TypeAlias = Annotated[Pointer, "LocalTensor<uint32_t>"]


@declared("GatherMaskMode")
class GatherMaskMode(IntEnum):
    """Reserved: each architecture has one version."""

    VERSION_V1 = 0
    VERSION_V2 = 1


@declared("GatherMaskParams")
@dataclass
class GatherMaskParams:
    src0_block_stride: U8 = 1
    repeat_times: U16 = 0
    src0_repeat_stride: U16 = 8
    src1_repeat_stride: U8 = 8


@declared("GatherRepeatParams", constructors=(("dst_blk_stride", "dst_rep_stride"),))
@dataclass
class GatherRepeatParams:
    """The manual reserves all fields but the first two."""

    dst_blk_stride: U8 = 1
    dst_rep_stride: U16 = 8
    block_number: U32 = 8
    src0_blk_stride: U8 = 1
    src1_blk_stride: U8 = 1
    src0_rep_stride: U8 = 8
    src1_rep_stride: U8 = 8
    repeat_stride_mode: Bool = False
    stride_size_mode: Bool = False


def gather_mask(
    core: Core,
    dst: Pointer,
    src0: Pointer,
    src1_pattern: Pointer | Int,
    reduce_mode: Bool,
    mask: Int,
    params: GatherMaskParams,
) -> int | None:
    """Returns how many elements it kept, for which the scalar unit waits.

    With `reduce_mode`, `mask` is the number of elements in each repeat; on 2002, in all.
    """
    target, source = in_ub(dst, "dst"), in_ub(src0, "src0")
    lanes, repeats = lanes_of(source.dtype), field("repeat_times", params.repeat_times)
    if not reduce_mode:
        loop = Loop.masked(lanes, repeats)
    elif support.has(core.soc, "gather_mask with a count for each repeat"):
        count = field("mask", mask, capacity_bytes(Space.UB, core.soc))
        loop = Loop.masked(round_up(count, c0(source.dtype)), repeats, (1 << count) - 1)
    else:
        loop = Loop.counted(lanes, count_of(mask))
    registers = core.state(Registers)
    registers.reset()
    registers.remain_count = 0
    if not is_empty(loop):
        block_stride = field("src0_block_stride", params.src0_block_stride, 255)
        repeat_stride = field("src0_repeat_stride", params.src0_repeat_stride)
        src = Lanes(source, plausible(core, loop), block_stride, repeat_stride)
        pattern, kept = _pattern(core, src, src1_pattern, params)
        registers.remain_count = kept
        if kept and not kept % loop.repeats and isinstance(pattern, int):
            each = kept // loop.repeats
            keep_behind(core, "gather_mask", target.matrix(loop.repeats, each, each), src)
        room = (target.limit - target.address) // target.dtype.size_bytes
        core.issue(
            GatherMask(target, src, pattern, min(loop.running, room) if kept is None else kept)
        )
        if isinstance(pattern, int):
            note_mask_copy(core, "gather_mask")
    return get_gather_mask_remain_count(core)


def _pattern(
    core: Core, src: Lanes, given: Pointer | Int, params: GatherMaskParams
) -> tuple[int | Bits, int | None]:
    """The pattern, and how many lanes it keeps."""
    if isinstance(given, Pointer):
        words = in_ub(given, "src1_pattern", (DataType(f"uint{src.base.dtype.bits}"),))
        stride = field("src1_repeat_stride", params.src1_repeat_stride, 255)
        bits = Bits(words, src.loop, stride * BLOCK_BYTES * 8)
        memory = memory_with(core, bits.footprint())
        return bits, unknown(core) if memory is None else int(bits.load(memory).sum())
    if (number := count_of(given)) not in PATTERNS:
        raise KernelError(Kind.USAGE, f"src1_pattern = {number} is outside its range of 1 to 7")
    return number, int(kept_by_pattern(src, number).sum())


@declared("GetGatherMaskRemainCount")
def get_gather_mask_remain_count(core: Core) -> Annotated[int | None, "uint64_t"]:
    """The scalar unit waits for the Vector unit to tell it."""
    support.require(core.soc, "get_gather_mask_remain_count")
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    return core.state(Registers).remain_count


def _issue(core: Core, name: str, lanes: Lanes, table: Pointer, offsets: Lanes, first: int) -> None:
    if not is_empty(lanes.loop):
        call = indexed(core, name, lanes, table, offsets, first)
        if memory_with(core, offsets) is not None:
            keep_apart(core, name, call.writes[0], *call.reads)
        core.issue(call)


@declared("Gatherb")
def gatherb(
    core: Core,
    dst: Local,
    src0: Local,
    offset: Offsets,
    repeat_times: U8,
    repeat_params: GatherRepeatParams,
) -> None:
    """Each repeat fetches the eight blocks at the next eight byte offsets."""
    lanes = whole_blocks(
        core, dst, repeat_times, repeat_params.dst_blk_stride, repeat_params.dst_rep_stride
    )
    loop = Loop.masked(REPEAT_BLOCKS, lanes.loop.repeats)
    offsets = Lanes.packed(in_ub(offset, "offset", (UINT32,)), loop)
    _issue(core, "gatherb", lanes, in_ub(src0, "src0"), offsets, 0)


def _by_element(
    core: Core, name: str, lanes: Lanes, table: Pointer, offsets: Pointer, first: Int
) -> None:
    regular, irregular = ("dst", "src") if name == "gather" else ("src", "dst")
    in_ub(lanes.base, regular)
    places = Lanes.packed(in_ub(offsets, f"{irregular}_offset", (UINT32,)), lanes.loop)
    _issue(core, name, lanes, in_ub(table, irregular), places, count_of(first))


@declared("Gather")
def gather(
    core: Core, dst: Local, src: Local, src_offset: Offsets, src_base: U32, count: U32
) -> None:
    """The offsets and the base count bytes."""
    lanes = Lanes.packed(dst, counted_loop(core, lanes_of(dst.dtype), count))
    _by_element(core, "gather", lanes, src, src_offset, src_base)


@declared("Gather")
def gather_masked(
    core: Core,
    dst: Local,
    src: Local,
    src_offset: Offsets,
    src_base: U32,
    mask: Mask,
    repeat_times: U8,
    dst_rep_stride: U16,
) -> None:
    check_masked_type(core, "gather", dst.dtype, (8,))
    loop = loop_of(core, lanes_of(dst.dtype), mask, repeat_times)
    lanes = Lanes(dst, loop, 1, field("dst_rep_stride", dst_rep_stride))
    _by_element(core, "gather", lanes, src, src_offset, src_base)


@declared("Scatter")
def scatter(
    core: Core, dst: Local, src: Local, dst_offset: Offsets, dst_base: U32, count: U32
) -> None:
    """Of two lanes with one offset, the later wins here."""
    lanes = Lanes.packed(src, counted_loop(core, lanes_of(src.dtype), count))
    _by_element(core, "scatter", lanes, dst, dst_offset, dst_base)


@declared("Scatter")
def scatter_masked(
    core: Core,
    dst: Local,
    src: Local,
    dst_offset: Offsets,
    dst_base: U32,
    mask: Mask,
    repeat_times: U8,
    src_rep_stride: U8,
) -> None:
    check_masked_type(core, "scatter", src.dtype, (8,))
    loop = loop_of(core, lanes_of(src.dtype), mask, repeat_times)
    lanes = Lanes(src, loop, 1, field("src_rep_stride", src_rep_stride))
    _by_element(core, "scatter", lanes, dst, dst_offset, dst_base)


@declared("BilinearInterpolation")
def bilinear_interpolation(
    core: Core,
    dst: Local,
    src0: Local,
    src0_offset: Offsets,
    src1: Local,
    mask: Mask,
    h_repeat: U8,
    repeat_mode: Bool,
    dst_blk_stride: U16,
    v_r_offset: U16,
    v_repeat: U8,
    shared_tmp_buffer: LocalBytes,
) -> None:
    target, src = in_ub(dst, "dst"), in_ub(src0, "src0")
    support.require_types(core.soc, "bilinear_interpolation", src.dtype, target.dtype)
    loop = loop_of(core, lanes_of(FLOAT16), mask, 1).part(0, 1)
    call = sequences.Bilinear(
        Lanes(target, loop, field("dst_blk_stride", dst_blk_stride), 0),
        src,
        in_ub(src0_offset, "src0_offset", (UINT32,)),
        in_ub(src1, "src1", (FLOAT16,)),
        terms=field("h_repeat", h_repeat, MAX_REPEATS),
        rows=field("v_repeat", v_repeat, MAX_REPEATS),
        row_elements=field("v_r_offset", v_r_offset),
        weight_per_block=bool(repeat_mode),
    )
    if call.rows > 1 and call.row_elements * FLOAT16.size_bytes % BLOCK_BYTES:
        message = f"v_r_offset = {call.row_elements} elements of float16 are not whole blocks"
        raise KernelError(Kind.ALIGNMENT, message)
    if call.rows > 1 and call.row_elements < loop.lanes:
        forbidden(core, f"v_r_offset must be at least {loop.lanes}, not {call.row_elements}")
    if call.terms and call.rows and not is_empty(loop):
        sequences.bilinear_interpolation(core, call, in_ub(shared_tmp_buffer, "shared_tmp_buffer"))
