"""Broadcast, gather, scatter, bilinear interpolation and the transposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import index
from typing import Any

from ascendsim.api.memory import scalar_access
from ascendsim.api.vector import scratch, sequences
from ascendsim.api.vector.offsets import AddressTypes, indexed, memory_with
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import (
    Form,
    Given,
    Mask,
    bind,
    counted_loop,
    is_empty,
    keep_apart,
    loop_of,
    of_type,
    supported_on,
    ub_pointer,
    warn_of_overlap,
)
from ascendsim.asc.language.basic.fields import SINCE_310P, count_of, field
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import rearrange
from ascendsim.isa.legality import Legal, on
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.overlap import share_bytes
from ascendsim.isa.rearrange import INDEXED_TYPES, TILE_BLOCKS, Brcb, TransDataTo5Hd, Transpose
from ascendsim.isa.vector import MAX_REPEATS, REPEAT_BLOCKS, Lanes, Loop, lanes_of
from ascendsim.numerics.dtypes import FLOAT16, UINT32, UINT64

__all__ = [
    "BrcbRepeatParams", "GatherRepeatParams", "TransDataTo5HDParams", "TransposeParamsExt",
    "TransposeType", "bilinear_interpolation", "brcb", "gather", "gatherb", "scatter",
    "trans_data_to_5hd", "transpose",
]  # fmt: skip


class TransposeType(IntEnum):
    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND_UB_GM = 8
    TRANSPOSE_GRAD_ND_UB_GM = 9
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12


@dataclass
class BrcbRepeatParams:
    dst_blk_stride: Int = 1
    dst_rep_stride: Int = 8


class GatherRepeatParams(BrcbRepeatParams):
    """The same two strides."""


@dataclass
class TransposeParamsExt:
    n_size: Int = 0
    c_size: Int = 0
    h_size: Int = 0
    w_size: Int = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@dataclass
class TransDataTo5HDParams:
    """The halves matter only for 8-bit data."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: Int = 1
    dst_rep_stride: Int = 0
    src_rep_stride: Int = 0


_GATHERED = ("dst", "src", "src_offset", "src_base")
_SCATTERED = ("dst", "src", "dst_offset", "dst_base")
_GATHER_FORMS = (
    Form(*_GATHERED, "count"),
    Form(*_GATHERED, "mask", "repeat_times", "dst_rep_stride"),
)
_SCATTER_FORMS = (
    Form(*_SCATTERED, "count"),
    Form(*_SCATTERED, "mask", "repeat_times", "src_rep_stride"),
)
_BILINEAR_TYPES = Legal(on(SINCE_310P, FLOAT16))


def _whole_blocks(dst: LocalTensor, repeat_times: Int, params: BrcbRepeatParams) -> Lanes:
    """The dst of an instruction that has no mask. A block stride of 0 counts as 1."""
    pointer = ub_pointer(dst, "dst")
    loop = Loop.masked(lanes_of(pointer.dtype), field("repeat_times", repeat_times, MAX_REPEATS))
    block_stride = field("dst_blk_stride", params.dst_blk_stride) or 1
    return Lanes(pointer, loop, block_stride, field("dst_rep_stride", params.dst_rep_stride, 4095))


@supported_on(rearrange.BRCB_TYPES)
def brcb(
    dst: LocalTensor, src0: LocalTensor, repeat_times: Int, repeat_params: BrcbRepeatParams
) -> None:
    """Each repeat takes eight elements, and fills one block with each."""
    params = of_type(repeat_params, BrcbRepeatParams, "repeat_params")
    lanes = _whole_blocks(dst, repeat_times, params)
    if repeats := lanes.loop.repeats:
        core, src = current_core(), ub_pointer(src0, "src0").span(repeats * REPEAT_BLOCKS)
        keep_apart(core, "brcb", lanes, src)
        core.issue(Brcb(lanes, src))


def _issue_indexed(name: str, lanes: Lanes, table: Pointer, offsets: Lanes, first: int = 0) -> None:
    core = current_core()
    if not is_empty(lanes.loop):
        call = indexed(core, name, lanes, table, offsets, first)
        if memory_with(core, offsets) is not None:
            keep_apart(core, name, call.writes[0], *call.reads)
        core.issue(call)


@supported_on(INDEXED_TYPES["gatherb"])
def gatherb(
    dst: LocalTensor,
    src0: LocalTensor,
    offset: LocalTensor,
    repeat_times: Int,
    repeat_params: GatherRepeatParams,
) -> None:
    """Each repeat fetches the eight blocks at the next eight byte offsets."""
    params = of_type(repeat_params, GatherRepeatParams, "repeat_params")
    lanes = _whole_blocks(dst, repeat_times, params)
    loop = Loop.masked(REPEAT_BLOCKS, lanes.loop.repeats)
    offsets = Lanes.packed(ub_pointer(offset, "offset", (UINT32,)), loop)
    _issue_indexed("gatherb", lanes, ub_pointer(src0, "src0"), offsets)


def _by_element(name: str, given: Given, regular: str, irregular: str) -> None:
    core, pointer = current_core(), ub_pointer(given[regular], regular)
    width = lanes_of(pointer.dtype)
    if "count" in given:
        lanes = Lanes.packed(pointer, counted_loop(core, width, given["count"]))
    else:
        loop = loop_of(core, width, given["mask"], given["repeat_times"])
        stride = f"{regular}_rep_stride"
        lanes = Lanes(pointer, loop, 1, field(stride, given[stride]))
    offsets = ub_pointer(given[f"{irregular}_offset"], f"{irregular}_offset", (UINT32,))
    table, first = ub_pointer(given[irregular], irregular), count_of(given[f"{irregular}_base"])
    _issue_indexed(name, lanes, table, Lanes.packed(offsets, lanes.loop), first)


@supported_on(INDEXED_TYPES["gather"])
def gather(*args: Any, **kwargs: Any) -> None:
    """The offsets and the base count bytes."""
    _by_element("gather", bind("gather", _GATHER_FORMS, args, kwargs), "dst", "src")


@supported_on(INDEXED_TYPES["scatter"])
def scatter(*args: Any, **kwargs: Any) -> None:
    """Of two lanes with one offset, the later wins here."""
    _by_element("scatter", bind("scatter", _SCATTER_FORMS, args, kwargs), "src", "dst")


@supported_on(_BILINEAR_TYPES)
def bilinear_interpolation(
    dst: LocalTensor,
    src0: LocalTensor,
    src0_offset: LocalTensor,
    src1: LocalTensor,
    mask: Mask,
    h_repeat: Int,
    repeat_mode: bool,
    dst_blk_stride: Int,
    v_r_offset: Int,
    v_repeat: Int,
    shared_tmp_buffer: LocalTensor,
) -> None:
    core, name = current_core(), "bilinear_interpolation"
    target, src = ub_pointer(dst, "dst"), ub_pointer(src0, "src0")
    _BILINEAR_TYPES.require(name, core.soc, src.dtype, target.dtype)
    loop = loop_of(core, lanes_of(FLOAT16), mask, 1).part(0, 1)
    call = sequences.Bilinear(
        Lanes(target, loop, field("dst_blk_stride", dst_blk_stride), 0),
        src,
        ub_pointer(src0_offset, "src0_offset", (UINT32,)),
        ub_pointer(src1, "src1", (FLOAT16,)),
        terms=field("h_repeat", h_repeat, MAX_REPEATS),
        rows=field("v_repeat", v_repeat, MAX_REPEATS),
        row_elements=field("v_r_offset", v_r_offset),
        weight_per_block=bool(repeat_mode),
    )
    if call.rows > 1 and call.row_elements * FLOAT16.size_bytes % BLOCK_BYTES:
        message = f"v_r_offset = {call.row_elements} elements of float16 are not whole blocks"
        raise KernelError(Kind.ALIGNMENT, message)
    if call.terms and call.rows and not is_empty(loop):
        temporary = ub_pointer(shared_tmp_buffer, "shared_tmp_buffer")
        sequences.bilinear_interpolation(core, call, temporary)


@supported_on(rearrange.TILE_TYPES)
def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor | None = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """One 16 x 16 tile or, with `params`, between the layouts NCHW and NHWC."""
    core, target, source = current_core(), ub_pointer(dst, "dst"), ub_pointer(src, "src")
    params = of_type(params or TransposeParamsExt(), TransposeParamsExt, "params")
    kind = member(params.transpose_type, TransposeType, "transpose_type")
    if kind is TransposeType.TRANSPOSE_ND2ND_B16:
        call = Transpose(target, source)
        if target.address != source.address and share_bytes(call.writes[0], call.reads[0]):
            warn_of_overlap(core, "transpose", "has a dst that overlaps src in part")
        core.issue(call)
    elif kind in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        images, channels = field("n_size", params.n_size), field("c_size", params.c_size, 4095)
        pixels = field("h_size * w_size", index(params.h_size) * index(params.w_size), 4095)
        if pixels * source.dtype.size_bytes % BLOCK_BYTES:
            message = f"h_size * w_size = {pixels} elements of {source.dtype} are not whole blocks"
            raise KernelError(Kind.ALIGNMENT, message)
        if images * channels * pixels:
            is_planar = kind is TransposeType.TRANSPOSE_NCHW2NHWC
            rows, columns = (channels, pixels) if is_planar else (pixels, channels)
            call = Transpose(target, source, rows, columns, images, change_of_layout=True)
            keep_apart(core, "transpose", *call.writes, *call.reads)
            core.issue(call)
    elif kind is not TransposeType.TRANSPOSE_TYPE_NONE:
        raise KernelError(Kind.UNSUPPORTED, f"no product has a transpose of type {kind.name}")


@supported_on(rearrange.TO_5HD_TYPES)
def trans_data_to_5hd(
    dst_or_list: LocalTensor | Sequence[LocalTensor | Int],
    src_or_list: LocalTensor | Sequence[LocalTensor | Int],
    params: TransDataTo5HDParams,
) -> None:
    """Each side is 16 tensors, 16 addresses, or a uint64 tensor of them."""
    core, params = current_core(), of_type(params, TransDataTo5HDParams, "params")
    repeats = field("repeat_times", params.repeat_times, MAX_REPEATS)
    if not repeats:
        return
    sides = []
    for role, listed in (("dst", dst_or_list), ("src", src_or_list)):
        stride = f"{role}_rep_stride"
        stride_bytes = field(stride, getattr(params, stride)) * BLOCK_BYTES
        is_high = bool(getattr(params, f"{role}_high_half"))
        blocks = _listed_blocks(core, listed, role)
        sides.append(tuple(_rows(block, repeats, stride_bytes, is_high) for block in blocks))
    core.issue(TransDataTo5Hd(*sides))


def _listed_blocks(
    core: Core, listed: LocalTensor | Sequence[LocalTensor | Int], role: str
) -> list[Pointer]:
    top, types = capacity_bytes(Space.UB, core.soc), core.state(AddressTypes)
    if isinstance(listed, LocalTensor):
        table = ub_pointer(listed, role, (UINT64,))
        addresses = [scalar_access.load(core, table.at(entry)) for entry in range(TILE_BLOCKS)]
        # Without values, the blocks are taken to lie end to end where the library has its space.
        spare = scratch.reserved(core).address
        listed = [
            spare + i * BLOCK_BYTES if at is None else int(at) for i, at in enumerate(addresses)
        ]
    if len(listed) != TILE_BLOCKS:
        message = (
            f"the {role} list of trans_data_to_5hd has {TILE_BLOCKS} entries, not {len(listed)}"
        )
        raise KernelError(Kind.USAGE, message)
    return [
        ub_pointer(each, role)
        if isinstance(each, LocalTensor)
        else Pointer(Space.UB, index(each), types.get(index(each), FLOAT16), top)
        for each in listed
    ]


def _rows(block: Pointer, repeats: int, stride_bytes: int, is_high: bool) -> Region:
    """A single repeat starts one stride on (API reference, TransDataTo5HDParams)."""
    if block.address % BLOCK_BYTES:
        message = f"trans_data_to_5hd lists byte {block.address}, which is not a multiple of 32"
        raise KernelError(Kind.ALIGNMENT, message)
    row_bytes = BLOCK_BYTES // 2 if block.dtype.bits == 8 else BLOCK_BYTES
    skip = (BLOCK_BYTES - row_bytes) * is_high + (stride_bytes if repeats == 1 else 0)
    return Region(block._replace(address=block.address + skip), row_bytes, repeats, stride_bytes)
