"""Calls that fill or reorder by a fixed rule: brcb, create_vec_index, interleaving, and mull."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ascendsim.api.fields import count_of, field, forbidden
from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import I32, U8, U16, U32, Bool, Int, Local, Mask, Value, declared
from ascendsim.api.vector import reserved
from ascendsim.api.vector.elementwise import by_count, by_mask
from ascendsim.api.vector.operands import in_ub, is_empty, keep_apart, scalar_for
from ascendsim.api.vector.scratch import check_operands, in_turn
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import elementwise, paired
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Pointer, c0
from ascendsim.isa.rearrange import Brcb
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import (
    MAX_REPEATS,
    REPEAT_BLOCKS,
    Elementwise,
    Lanes,
    Loop,
    lanes_of,
    works_in_registers,
)
from ascendsim.soc import support


@declared("BrcbRepeatParams", constructors=(("dst_blk_stride", "dst_rep_stride"),))
@dataclass
class BrcbRepeatParams:
    """The manual reserves all fields but the first two."""

    dst_blk_stride: U16 = 1
    dst_rep_stride: U16 = 8
    block_number: U32 = 8
    src0_blk_stride: U8 = 1
    src1_blk_stride: U8 = 1
    src0_rep_stride: U8 = 8
    src1_rep_stride: U8 = 8
    repeat_stride_mode: Bool = False
    stride_size_mode: Bool = False


def whole_blocks(
    core: Core, dst: Pointer, repeat_times: Int, block_stride: Int, repeat_stride: Int
) -> Lanes:
    """The dst of a call that turns all lanes on. A block stride of 0 counts as 1."""
    core.state(Registers).reset_mask()
    loop = Loop.masked(lanes_of(dst.dtype), field("repeat_times", repeat_times, MAX_REPEATS))
    steps = field("dst_blk_stride", block_stride) or 1, field("dst_rep_stride", repeat_stride, 4095)
    return Lanes(in_ub(dst, "dst"), loop, *steps)


@declared("Brcb")
def brcb(
    core: Core, dst: Local, src0: Local, repeat_times: U8, repeat_params: BrcbRepeatParams
) -> None:
    """Each repeat takes eight elements, and fills one block with each."""
    lanes = whole_blocks(
        core, dst, repeat_times, repeat_params.dst_blk_stride, repeat_params.dst_rep_stride
    )
    if repeats := lanes.loop.repeats:
        src = in_ub(src0, "src0").span(repeats * REPEAT_BLOCKS)
        keep_apart(core, "brcb", lanes, src)
        core.issue(Brcb(lanes, src))
        if not repeat_params.dst_blk_stride:
            forbidden(core, "brcb with a dst_blk_stride of 0 is not defined; here it counts as 1")
        if support.has(core.soc, "brcb by way of the reserved UB"):
            reserved.note_use(core, "brcb")


@declared("CreateVecIndex")
def create_vec_index(core: Core, dst: Local, first_value: Value, count: U32) -> None:
    loop = by_count(core, elementwise.create_vec_index, (dst,), count)
    _count_up(core, Lanes.packed(dst, loop), first_value, by_bits=False)


@declared("CreateVecIndex")
def create_vec_index_masked(
    core: Core,
    dst: Local,
    first_value: Value,
    mask: Mask,
    repeat_times: U8,
    dst_blk_stride: U16,
    dst_rep_stride: U8,
) -> None:
    """Lanes that do not run are counted too."""
    loop = by_mask(core, elementwise.create_vec_index, (dst,), mask, repeat_times, True)
    steps = field("dst_blk_stride", dst_blk_stride), field("dst_rep_stride", dst_rep_stride, 255)
    _count_up(core, Lanes(dst, loop, *steps), first_value, by_bits=isinstance(mask, Sequence))


def _count_up(core: Core, dst: Lanes, first_value: float, by_bits: bool) -> None:
    """Without registers there is no such instruction. The scalar unit writes the first block, or
    under a bit mask the first repeat, and each later piece is the one before plus its length."""
    if is_empty(dst.loop):
        return
    first = scalar_for(core, "create_vec_index", dst.base.dtype, first_value)
    if works_in_registers(core.soc):
        core.issue(Elementwise(elementwise.create_vec_index, dst, (), first))
        return
    check_operands(core, "create_vec_index", dst)
    width, mask = c0(dst.base.dtype), dst.loop.mask
    for lane in range(dst.loop.lanes if by_bits else width):
        if mask >> lane & 1:
            place = lane // width * width * dst.block_stride + lane % width
            scalar_access.store(core, dst.base.at(place), first + lane)
    core.issue_all(flag_pair(Pipe.S, Pipe.V))
    blocks = [
        Lanes.packed(
            dst.base.at(start * dst.block_stride),
            Loop.masked(dst.loop.lanes, 1, mask >> start & (1 << width) - 1),
        )
        for start in range(0, 0 if by_bits else mask.bit_length(), width)
    ]
    in_turn(core, _each_from_the_last(blocks, width))
    repeats = [dst.part(repeat, 1) for repeat in range(dst.loop.repeats)]
    in_turn(core, _each_from_the_last(repeats, dst.loop.lanes))


def _each_from_the_last(pieces: Sequence[Lanes], step: int) -> Iterator[Elementwise]:
    for last, piece in pairwise(pieces):
        yield Elementwise(elementwise.adds, piece, (last._replace(loop=piece.loop),), step)


def _paired(
    core: Core,
    op: paired.PairedOp,
    dst: tuple[Pointer, Pointer],
    sources: Sequence[Pointer],
    count: Int,
) -> None:
    """Each source has `count` elements."""
    dtypes, count = (dst[0].dtype,), count_of(count)
    support.require_types(core.soc, op.name, *dtypes)
    if count % 2 and op is not paired.mull:
        raise KernelError(Kind.USAGE, f"{op.name} takes an even count, not {count}")
    core.state(Registers).reset()
    low, high = (in_ub(each, "dst", dtypes).span(count * len(sources) // 2) for each in dst)
    read = tuple(in_ub(each, "src", dtypes).span(count) for each in sources)
    if count:
        if op is not paired.mull:
            keep_apart(core, op.name, low, *read)
            keep_apart(core, op.name, high, *read)
        core.issue(paired.Paired(op, (low, high), read))


@declared("Interleave")
def interleave(core: Core, dst0: Local, dst1: Local, src0: Local, src1: Local, count: I32) -> None:
    """Takes from the two sources by turns. `dst1` goes on where `dst0` ends."""
    _paired(core, paired.interleave, (dst0, dst1), (src0, src1), count)


@declared("DeInterleave")
def de_interleave(
    core: Core, dst0: Local, dst1: Local, src0: Local, src1: Local, count: I32
) -> None:
    """The even elements of both sources go to `dst0`, and the odd ones to `dst1`."""
    _paired(core, paired.de_interleave, (dst0, dst1), (src0, src1), count)


@declared("DeInterleave")
def de_interleave_one(core: Core, dst0: Local, dst1: Local, src: Local, src_count: I32) -> None:
    _paired(core, paired.de_interleave, (dst0, dst1), (src,), src_count)


@declared("Mull")
def mull(core: Core, dst0: Local, dst1: Local, src0: Local, src1: Local, count: U32) -> None:
    """The low words of the 64-bit products go to `dst0`, and the high words to `dst1`."""
    _paired(core, paired.mull, (dst0, dst1), (src0, src1), count)
