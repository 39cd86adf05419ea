"""Sorting and merging, of records or, on the first two generations, of region proposals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from ascendsim.api.adv import sorts
from ascendsim.api.fields import count_of, field
from ascendsim.api.signature import I32, U8, U16, U32, Bool, Int, Local, TypeT, declared
from ascendsim.api.vector.offsets import memory_with, unknown
from ascendsim.api.vector.operands import in_ub, keep_apart, keep_behind
from ascendsim.api.vector.scratch import in_turn, use_up
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Pointer, Region
from ascendsim.isa.sorting import (
    MERGE_WAYS,
    PROPOSAL_ELEMENTS,
    PROPOSAL_LANES,
    RECORD_BYTES,
    SORT_LANES,
    MergeSort,
    MoveField,
    ProposalField,
    Sort16,
    Sort32,
    record_elements,
    sorts_proposals,
)
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import MAX_REPEATS, Lanes, Loop
from ascendsim.numerics.dtypes import UINT32
from ascendsim.soc import support

Indices: TypeAlias = Annotated[Pointer, "LocalTensor<uint32_t>"]
# A list that takes no part may be None.
Lists: TypeAlias = Sequence[Pointer | None]

COUNT_BITS = 16
_MAX_LIST_RECORDS = 4095


@declared("MrgSort4Info")
@dataclass
class MrgSort4Info:
    """`valid_bit` has one bit for each list that takes part: 3, 7 or 15."""

    element_lengths: Annotated[Sequence[Int], "uint16_t[4]"] = (0, 0, 0, 0)
    if_exhausted_suspension: Bool = False
    valid_bit: U16 = 15
    repeat_times: U8 = 1


def _runs_of_32(
    core: Core, name: str, dst: Pointer, scores: Pointer, indices: Pointer, repeats: Int
) -> Sort32:
    support.require_types(core.soc, name, scores.dtype, dst.dtype)
    call = Sort32(
        in_ub(dst, "dst"),
        in_ub(scores, "the tensor of scores"),
        in_ub(indices, "the tensor of indices", (UINT32,)),
        field("repeat_time", repeats, MAX_REPEATS),
    )
    if call.repeats:
        loop, run_bytes = Loop.masked(SORT_LANES, call.repeats), SORT_LANES * RECORD_BYTES
        sources = (Lanes.packed(each, loop) for each in (scores, indices))
        keep_behind(core, name, Region(dst, run_bytes, call.repeats, run_bytes), *sources)
    return call


def _runs_of_16(core: Core, name: str, dst: Pointer, src: Pointer, repeats: Int) -> Sort16:
    repeats = field("repeat_time", repeats, MAX_REPEATS)
    call = Sort16(in_ub(dst, "dst"), in_ub(src, "src"), repeats)
    support.require_types(core.soc, name, src.dtype, dst.dtype)
    if repeats:
        run = PROPOSAL_LANES * PROPOSAL_ELEMENTS
        source = Lanes.packed(src, Loop.masked(run, repeats))
        keep_behind(core, name, dst.matrix(repeats, run, run), source)
    return call


@declared("Sort32")
def sort32(core: Core, dst: Local, src0: Local, src1: Indices, repeat_time: I32) -> None:
    if (call := _runs_of_32(core, "sort32", dst, src0, src1, repeat_time)).repeats:
        core.issue(call)


@declared("RpSort16")
def rp_sort16(core: Core, dst: Local, src: Local, repeat_time: I32) -> None:
    if (call := _runs_of_16(core, "rp_sort16", dst, src, repeat_time)).repeats:
        core.issue(call)


@declared("ProposalConcat")
def proposal_concat(core: Core, dst: Local, src: Local, repeat_time: I32, mode_number: I32) -> None:
    """Each repeat fills one field of 16 proposals, and leaves their others."""
    _move_field(core, in_ub(dst, "dst"), in_ub(src, "src"), repeat_time, mode_number, False)


@declared("ProposalExtract")
def proposal_extract(
    core: Core, dst: Local, src: Local, repeat_time: I32, mode_number: I32
) -> None:
    _move_field(core, in_ub(src, "src"), in_ub(dst, "dst"), repeat_time, mode_number, True)


def _move_field(
    core: Core, proposals: Pointer, values: Pointer, repeat_time: Int, number: Int, extracts: bool
) -> None:
    place = ProposalField(field("mode_number", number, max(ProposalField).value))
    call = MoveField(
        proposals, values, field("repeat_time", repeat_time, MAX_REPEATS), place, extracts
    )
    support.require(core.soc, call.name)
    if call.repeats:
        core.issue(call)


@declared("Sort")
def sort(
    core: Core,
    dst: Local,
    concat: Local,
    index: Annotated[Pointer | None, "LocalTensor<uint32_t>"],
    tmp: Local,
    repeat_time: I32,
    *,
    is_full_sort: Bool,
) -> None:
    """Without `is_full_sort`, each 32 elements, or 16 proposals, are sorted by themselves.
    Proposals may be sorted without indices."""
    support.require(core.soc, "sort")
    call: Sort16 | Sort32
    if sorts_proposals(core.soc):
        call = _runs_of_16(core, "sort", dst, concat, repeat_time)
        if call.repeats and index is not None:
            in_turn(core, sorts.label_proposals(call, in_ub(index, "index", (UINT32,))))
    elif index is None:
        raise KernelError(Kind.USAGE, f"sort on {core.soc.title} needs a tensor of indices")
    else:
        call = _runs_of_32(core, "sort", dst, concat, index, repeat_time)
    if call.repeats > 1 and is_full_sort:
        in_turn(core, sorts.full_sort(call, in_ub(tmp, "tmp")))
        result = call.writes[0]
        use_up(core, Region(tmp, result.size_bytes), "sort", result)
    elif call.repeats:
        core.issue(call)


def mrg_sort4(core: Core, dst: Pointer, lists: Lists, params: MrgSort4Info) -> None:
    support.require(core.soc, "mrg_sort4")
    _merge(core, dst, lists, params)


def mrg_sort(core: Core, dst: Pointer, lists: Lists, params: MrgSort4Info) -> None:
    support.require(core.soc, "mrg_sort")
    support.require(core.soc, "mrg_sort that takes a MrgSort4Info: use mrg_sort4")
    _merge(core, dst, lists, params)


def mrg_sort_counting(core: Core, dst: Pointer, lists: Lists, params: MrgSort4Info) -> int | None:
    """The library's merge. If it stops when a list runs out, it gives `get_mrg_sort_result`."""
    support.require(core.soc, "mrg_sort")
    _merge(core, dst, lists, params)
    return get_mrg_sort_result(core) if params.if_exhausted_suspension else 0


def _merge(core: Core, dst: Pointer, lists: Lists, info: MrgSort4Info) -> None:
    valid = field("valid_bit", info.valid_bit)
    ways, suspends = valid.bit_length(), bool(info.if_exhausted_suspension)
    if valid not in (3, 7, 15) or len(info.element_lengths) < ways:
        message = (
            f"valid_bit must be 3, 7 or 15, with a length for each list that it names; not {valid}"
        )
        raise KernelError(Kind.USAGE, message)
    lengths = [
        field("a list's length", info.element_lengths[i], _MAX_LIST_RECORDS) for i in range(ways)
    ]
    repeats, total = field("repeat_times", info.repeat_times, MAX_REPEATS), sum(lengths)
    if repeats > 1 and (suspends or lengths != lengths[:1] * MERGE_WAYS):
        message = "a merge repeats only over four lists of one length, and without suspension"
        raise KernelError(Kind.USAGE, message)
    registers = core.state(Registers)
    registers.merged_counts = (*lengths, 0, 0)[:MERGE_WAYS]
    if not repeats * total:
        return
    target, of_proposals = in_ub(dst, "dst"), sorts_proposals(core.soc)
    width = record_elements(target.dtype, of_proposals)
    regions = tuple(
        _list(lists, way).matrix(repeats, length * width, total * width)
        for way, length in enumerate(lengths)
    )
    call = MergeSort(target, regions, repeats * total, of_proposals, suspends)
    call.pipe_on(core.soc)
    if suspends and (memory := memory_with(core, *regions)) is not None:
        taken = np.bincount(call.merged(memory)[1][0], minlength=MERGE_WAYS)
        registers.merged_counts, call.count = tuple(map(int, taken)), int(taken.sum())
    elif suspends:
        registers.merged_counts = None if unknown(core) is None else (0,) * MERGE_WAYS
    keep_apart(core, call.name, *call.writes, *call.reads)
    core.issue(call)


def _list(lists: Lists, way: int) -> Pointer:
    if (pointer := lists[way]) is None:
        raise KernelError(Kind.USAGE, f"src{way + 1} must be a tensor, since valid_bit names it")
    return in_ub(pointer, f"src{way + 1}")


def get_mrg_sort_result(core: Core) -> int | None:
    """How many records the last merge took from each list, in 16 bits for each."""
    support.require(core.soc, "get_mrg_sort_result")
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    counts = core.state(Registers).merged_counts
    return None if counts is None else sum(n << COUNT_BITS * way for way, n in enumerate(counts))


@declared("GetSortLen")
def get_sort_len(core: Core, elem_count: U32, *, dtype: TypeT) -> Annotated[int, "uint32_t"]:
    """The size of so many records, in elements of the score's type."""
    support.require(core.soc, "get_sort_len")
    return count_of(elem_count) * record_elements(dtype, sorts_proposals(core.soc))


@declared("GetSortOffset")
def get_sort_offset(core: Core, elem_offset: U32, *, dtype: TypeT) -> Annotated[int, "uint32_t"]:
    support.require(core.soc, "get_sort_offset")
    return get_sort_len(core, elem_offset, dtype=dtype)
