"""Calls that fill a tensor: with a progression, by broadcasting, or with padding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import index

from ascendsim.api.adv import rows
from ascendsim.api.adv.calls import (
    Work,
    check_rows,
    enter,
    expect,
    expect_feature,
    not_modelled,
    size,
)
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.tilings import PadTiling, UnPadTiling
from ascendsim.api.copy.routes import issue_copy
from ascendsim.api.fields import field, located
from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import I32, U16, U64, Global, Int, Local, Value, declared
from ascendsim.api.vector.offsets import indexed
from ascendsim.api.vector.operands import keep_apart
from ascendsim.api.vector.scratch import (
    buffer_bytes,
    buffers,
    check_operands,
    in_pieces,
    work_space,
)
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import elementwise
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import UnalignedCopy
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Space, c0
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import MAX_REPEATS, Elementwise, Lanes, Loop, lanes_of
from ascendsim.numerics.dtypes import FLOAT16, INT32, UINT32
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.numerics.rounding import element
from ascendsim.soc import support


@declared("ArithProgression")
@declared("Arange")
def arange(core: Core, dst: Local, first: Value, step: Value, count: I32) -> None:
    enter(core, name := "adv.arange", dst, dst)
    if count := size("count", count):
        check_operands(core, name, dst.span(count))
        progression(core, dst, first, step, count)


def progression(core: Core, dst: Pointer, first: float, step: float, count: int) -> None:
    """The scalar unit writes a block. Additions make a repeat of that, and then the rest."""
    block, lanes = c0(dst.dtype), lanes_of(dst.dtype)
    first, step = (element(each, dst.dtype).item() for each in (first, step))
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    for i in range(min(block, count)):
        scalar_access.store(core, dst.at(i), first + i * step)
    core.issue_all((*flag_pair(Pipe.S, Pipe.V), *flag_pair(Pipe.S, Pipe.MTE3)))
    for width, end in ((block, min(lanes, count)), (lanes, count)):
        for start in range(width, end, width):
            line = Rows.line(dst.at(start), min(width, end - start))
            rows.apply(core, elementwise.adds, line, line.like(dst), scalar=start * step)


class _LastFill:
    def __init__(self, core: Core):
        self.bits: bytes | None = None


@declared("InitGlobalMemory")
@declared("InitOutput")
@declared("Fill")
def fill(core: Core, dst: Global, count: U64, value: Value = 0) -> None:
    """The value goes through the free UB. The caller must wait for MTE3 before it reuses that."""
    name, count = "adv.fill", field("count", count, 2**64 - 1)
    support.require_types(core.soc, name, located(dst, "dst", Space.GM).dtype)
    if not count or Space.UB not in core.spaces:
        return
    blocks = min(ceil_div(count, c0(dst.dtype)), MAX_REPEATS)
    space, blocks = work_space(core, name, None, BLOCK_BYTES, blocks)
    source, piece = space.base.as_type(dst.dtype), blocks * c0(dst.dtype)
    last, bits = core.state(_LastFill), (element(value, dst.dtype).tobytes() * 8)[:8]
    if last.bits == bits:
        core.issue_all(flag_pair(Pipe.MTE3, Pipe.V))  # the same bytes again: no race to report
    last.bits = bits
    rows.fill(core, Rows.line(source, piece), value)
    core.issue_all(flag_pair(Pipe.V, Pipe.MTE3))
    for first in range(0, count, piece):
        length = min(piece, count - first)
        issue_copy(core, UnalignedCopy(dst.at(first).span(length), source.span(length)))
    core.mark_undefined(space, Pipe.MTE3, f"the work space of {name}")


def broadcast(
    core: Core,
    dst: Local,
    src: Local,
    dst_shape: Sequence[Int],
    src_shape: Sequence[Int],
    temp_buffer: Work,
) -> None:
    """Axes of length 1 in src are repeated. They must be neighbours."""
    enter(core, name := "adv.broadcast", dst, src, temp_buffer)
    to, given = ([size("a shape", each) for each in shape] for shape in (dst_shape, src_shape))
    if len(to) != len(given) or any(b not in (1, a) for a, b in zip(to, given, strict=True)):
        raise KernelError(Kind.USAGE, f"{name} cannot make the shape {to} of {given}")
    if not (total := math.prod(to)):
        return
    check_operands(core, name, dst.span(total), src.span(math.prod(given)))
    keep_apart(core, name, dst.span(total), src.span(math.prod(given)))
    if len(to) > 2:
        expect_feature(core, "broadcast of more than two axes")
    elif len(to) == 2 and given[1] < to[1] and given[0] % c0(src.dtype):
        expect_feature(core, "broadcast of a ragged column")
    axes = [(a != b, a) for a, b in zip(to, given, strict=True) if a > 1]
    runs = [(new, math.prod(a for _, a in run)) for new, run in groupby(axes, lambda x: x[0])]
    if sum(new for new, _ in runs) > 1:
        raise not_modelled(f"{name} along axes that are not neighbours")
    at = next((i for i, (new, _) in enumerate(runs) if new), None)
    if at is None:
        _spread_rows(core, name, dst, src, total, 1, temp_buffer)
        return
    outer, inner = (math.prod(a for _, a in part) for part in (runs[:at], runs[at + 1 :]))
    copies = runs[at][1]
    if inner == 1:
        _spread_rows(core, name, dst, src, outer, copies, temp_buffer)
    elif inner % c0(src.dtype):
        if support.has(core.soc, "broadcast of unaligned rows"):
            raise not_modelled(f"{name} of rows whose {inner} elements are not whole blocks")
        check_rows(name, copies, inner, inner, c0(src.dtype))
    else:
        for i in range(outer):
            result = Rows(dst.at(i * copies * inner), copies, inner, inner)
            rows.convert(core, result, result.per_column(src.at(i * inner)))


def _spread_rows(
    core: Core, name: str, dst: Pointer, src: Pointer, height: int, width: int, work: Pointer | None
) -> None:
    """Fills each row with one element. Bytes go by way of half."""
    dtype = FLOAT16 if src.dtype.bits == 8 else src.dtype
    is_cast, block = dtype is not src.dtype, c0(dtype)
    if not is_cast and width in (1, block):
        if width == 1:
            rows.convert(core, Rows.line(dst, height), Rows.line(src, height))
        else:
            rows.spread(core, dst, src, height)
        return
    is_ragged = height > 1 and width % block > 0
    unit = min(c0(src.dtype), height)
    lengths = [is_cast, block, is_ragged * round_up(width, block), is_cast * width]
    unit_bytes = sum(buffer_bytes(dtype, unit * each) for each in lengths)
    for first, count, room in in_pieces(core, name, work, height, unit, unit_bytes):
        wide, blocks, padded, packed = (room.take(dtype, count * each) for each in lengths)
        values, result = src.at(first), dst.at(first * width)
        if is_cast:
            rows.convert(core, Rows.line(wide, count), Rows.line(values, count))
        rows.spread(core, blocks, wide if is_cast else values, count)
        packed = packed if is_cast else result
        filled = Rows.padded(padded if is_ragged else packed, count, width)
        rows.convert(core, filled, filled.per_row(blocks, is_packed=False))
        if is_ragged:
            rows.pack(core, packed, filled)
        if is_cast:
            rows.convert(core, Rows.line(result, count * width), Rows.line(packed, count * width))


@declared("PadParams")
@dataclass
class PadParams:
    left_pad: U16 = 0
    right_pad: U16 = 0
    pad_value: I32 = 0


@declared("UnPadParams")
@dataclass
class UnPadParams:
    left_pad: U16 = 0
    right_pad: U16 = 0


def _gather_rows(
    core: Core, name: str, dst: Rows, src: Rows, shift: int, work: Pointer | None
) -> None:
    """Column j of dst is column j + shift of src, or the nearest one. src needs no alignment."""
    element_bytes, loop = src.dtype.size_bytes, Loop.counted(lanes_of(dst.dtype), dst.columns)
    with buffers(core, name, work, (INT32, dst.columns)) as (offsets,):
        progression(core, offsets, shift * element_bytes, element_bytes, dst.columns)
        line = Rows.line(offsets, dst.columns)
        rows.apply(core, elementwise.maxs, line, line, scalar=0)
        rows.apply(core, elementwise.mins, line, line, scalar=(src.columns - 1) * element_bytes)
        table = Lanes.packed(offsets.as_type(UINT32), loop)
        row_bytes = src.pitch * element_bytes
        gathers = (
            indexed(core, "gather", dst.along(row, loop), src.base, table, row * row_bytes)
            for row in range(dst.rows)
        )
        rows.together(core, gathers)


def _fill_columns(core: Core, dst: Rows, first: int, end: int, value: float) -> None:
    """They lie within one repeat of the start of their block."""
    if end > first:
        start = first - first % c0(dst.dtype)
        loop = Loop.masked(lanes_of(dst.dtype), dst.rows, (1 << end - start) - (1 << first - start))
        rows.together(core, [Elementwise(elementwise.duplicate, dst.down(start, loop), (), value)])


@declared("Pad")
def pad(
    core: Core, dst: Local, src: Local, params: PadParams, temp_buffer: Work, tiling: PadTiling
) -> None:
    """Pads each row to whole blocks or, if it is so already, fills its padding."""
    enter(core, name := "adv.pad", dst, src, temp_buffer)
    height, width = size("src_height", tiling.src_height), size("src_width", tiling.src_width)
    left, right = field("left_pad", params.left_pad), field("right_pad", params.right_pad)
    result, value = Rows.padded(dst, height, width), index(params.pad_value)
    valid = width if width < result.pitch else size("src_ori_width", tiling.src_ori_width) or width
    check_rows(name, height, width, valid, 1)
    if left + valid + right > result.pitch or (left and width == result.pitch):
        message = (
            f"{name} cannot add {left} and {right} columns to {valid} in rows of {result.pitch}"
        )
        raise KernelError(Kind.USAGE, message)
    check_operands(core, name, dst.span(height * result.pitch), src.span(height * width))
    if width == result.pitch:
        rows.convert(core, result, result.like(src))
    else:
        source = Rows(src, height, width, width)
        _gather_rows(core, name, result.cut(0, result.pitch), source, -left, temp_buffer)
    _fill_columns(core, result, 0, left, value)
    _fill_columns(core, result, left + valid, left + valid + right, value)


@declared("UnPad")
def unpad(
    core: Core, dst: Local, src: Local, params: UnPadParams, temp_buffer: Work, tiling: UnPadTiling
) -> None:
    """Drops columns on the right, and puts the rows end to end."""
    enter(core, name := "adv.unpad", dst, src, temp_buffer)
    height, width = size("src_height", tiling.src_height), size("src_width", tiling.src_width)
    expect(core, not params.left_pad, f"left_pad has no effect in {name}")
    kept = width - field("right_pad", params.right_pad)
    check_rows(name, height, width, kept, c0(src.dtype))
    check_operands(core, name, dst.span(height * kept), src.span(height * width))
    rows.pack(core, dst, Rows(src, height, kept, width))
