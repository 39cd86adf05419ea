"""Sorting and merging, of records or, on the first two generations, of region proposals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendsim.api.adv import sorts
from ascendsim.api.vector.offsets import memory_with, unknown
from ascendsim.api.vector.registers import Registers
from ascendsim.api.vector.scratch import in_turn
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import (
    Form,
    bind,
    keep_apart,
    keep_behind,
    of_type,
    supported_on,
    ub_pointer,
)
from ascendsim.asc.language.basic.fields import field, only_on, require
from ascendsim.asc.language.core.scalar import Int, Scalar, run_time
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.legality import FLOATS, Legal
from ascendsim.isa.operands import Pointer, Region
from ascendsim.isa.sorting import (
    MERGE_WAYS,
    PROPOSAL_ELEMENTS,
    PROPOSAL_LANES,
    PROPOSAL_TYPES,
    RECORD_BYTES,
    RECORD_TYPES,
    SORT_LANES,
    SORT_TYPES,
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
from ascendsim.numerics.dtypes import FLOAT32, UINT16, UINT32, DataType
from ascendsim.soc import Arch

__all__ = [
    "MrgSort4Info", "MrgSortSrcList", "get_mrg_sort_result", "get_sort_len", "get_sort_offset",
    "mrg_sort", "mrg_sort4", "proposal_concat", "proposal_extract", "rp_sort16", "sort", "sort32",
]  # fmt: skip

MERGE_TYPES = Legal({**RECORD_TYPES, Arch.V2002: FLOATS})
_MAX_LIST_RECORDS = 4095
_MERGE_FORMS = (
    Form("dst", "sort_list", "params"),
    Form(
        *("dst", "sort_list", "element_count_list", "sorted_num", "valid_bit", "repeat_time"),
        is_exhausted_suspension=False,
    ),
)


@dataclass
class MrgSortSrcList:
    dtype: DataType
    src1: LocalTensor
    src2: LocalTensor
    src3: LocalTensor | None = None
    src4: LocalTensor | None = None


@dataclass
class MrgSort4Info:
    """`valid_bit` has one bit for each list that takes part: 3, 7 or 15."""

    element_lengths: Sequence[Int]
    if_exhausted_suspension: bool = False
    valid_bit: Int = 15
    repeat_times: Int = 1


def _runs_of_32(
    name: str, dst: LocalTensor, scores: LocalTensor, indices: LocalTensor, repeats: Int
) -> Sort32:
    call = Sort32(
        ub_pointer(dst, "dst"),
        ub_pointer(scores, "the tensor of scores"),
        ub_pointer(indices, "the tensor of indices", (UINT32,)),
        field("repeat_time", repeats, MAX_REPEATS),
    )
    core, run_bytes = current_core(), SORT_LANES * RECORD_BYTES
    SORT_TYPES.require(name, core.soc, call.scores.dtype, call.dst.dtype)
    if call.repeats:
        loop = Loop.masked(SORT_LANES, call.repeats)
        sources = (Lanes.packed(each, loop) for each in (call.scores, call.indices))
        keep_behind(core, name, Region(call.dst, run_bytes, call.repeats, run_bytes), *sources)
    return call


def _runs_of_16(name: str, dst: LocalTensor, src: LocalTensor, repeats: Int) -> Sort16:
    repeats = field("repeat_time", repeats, MAX_REPEATS)
    core, call = current_core(), Sort16(ub_pointer(dst, "dst"), ub_pointer(src, "src"), repeats)
    PROPOSAL_TYPES.require(name, core.soc, call.src.dtype, call.dst.dtype)
    if repeats:
        run = PROPOSAL_LANES * PROPOSAL_ELEMENTS
        source = Lanes.packed(call.src, Loop.masked(run, repeats))
        keep_behind(core, name, call.dst.matrix(repeats, run, run), source)
    return call


def optional_indices(tensor: LocalTensor, role: str) -> Pointer | None:
    """Proposals are sorted without indices if the tensor for them is empty."""
    is_empty = isinstance(tensor, LocalTensor) and not tensor.get_size().value
    return None if is_empty else ub_pointer(tensor, role, (UINT32,))


@only_on(RECORD_TYPES)
def sort32(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: Int) -> None:
    if (call := _runs_of_32("sort32", dst, src0, src1, repeat_time)).repeats:
        current_core().issue(call)


@supported_on(PROPOSAL_TYPES)
def rp_sort16(dst: LocalTensor, src: LocalTensor, repeat_time: Int) -> None:
    if (call := _runs_of_16("rp_sort16", dst, src, repeat_time)).repeats:
        current_core().issue(call)


@only_on(PROPOSAL_TYPES)
def proposal_concat(dst: LocalTensor, src: LocalTensor, repeat_time: Int, mode_number: Int) -> None:
    """Each repeat fills one field of 16 proposals, and leaves their others."""
    _move_field(ub_pointer(dst, "dst"), ub_pointer(src, "src"), repeat_time, mode_number, False)


@only_on(PROPOSAL_TYPES)
def proposal_extract(
    dst: LocalTensor, src: LocalTensor, repeat_time: Int, mode_number: Int
) -> None:
    _move_field(ub_pointer(src, "src"), ub_pointer(dst, "dst"), repeat_time, mode_number, True)


def _move_field(
    proposals: Pointer, values: Pointer, repeat_time: Int, number: Int, extracts: bool
) -> None:
    place = ProposalField(field("mode_number", number, max(ProposalField).value))
    if repeats := field("repeat_time", repeat_time, MAX_REPEATS):
        current_core().issue(MoveField(proposals, values, repeats, place, extracts))


@only_on(SORT_TYPES)
def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: Int,
    is_full_sort: bool = False,
) -> None:
    """Without `is_full_sort`, each 32 elements, or 16 proposals, are sorted by themselves."""
    core = current_core()
    call: Sort16 | Sort32
    if sorts_proposals(core.soc):
        call = _runs_of_16("sort", dst, concat, repeat_time)
        if call.repeats and (indices := optional_indices(index, "index")):
            in_turn(core, sorts.label_proposals(call, indices))
    else:
        call = _runs_of_32("sort", dst, concat, index, repeat_time)
    if call.repeats > 1 and is_full_sort:
        in_turn(core, sorts.full_sort(call, ub_pointer(tmp, "tmp")))
    elif call.repeats:
        core.issue(call)


@only_on(PROPOSAL_TYPES)
def mrg_sort4(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    _merge(dst, of_type(src, MrgSortSrcList, "src"), of_type(params, MrgSort4Info, "params"))


@only_on(MERGE_TYPES)
def mrg_sort(*args: Any, **kwargs: Any) -> None:
    """A merge that stops when a list runs out tells in `sorted_num` how much it took of each."""
    given = bind("mrg_sort", _MERGE_FORMS, args, kwargs)
    lists = of_type(given["sort_list"], MrgSortSrcList, "sort_list")
    if "params" in given:
        require(current_core(), "mrg_sort that takes a MrgSort4Info: use mrg_sort4", RECORD_TYPES)
        _merge(given["dst"], lists, of_type(given["params"], MrgSort4Info, "params"))
        return
    names = ("element_count_list", "is_exhausted_suspension", "valid_bit", "repeat_time")
    _merge(given["dst"], lists, MrgSort4Info(*(given[name] for name in names)))
    if given["is_exhausted_suspension"]:
        for way, count in enumerate(get_mrg_sort_result()[: len(given["sorted_num"])]):
            given["sorted_num"][way] = count.cast(UINT32)


def _merge(dst: LocalTensor, lists: MrgSortSrcList, info: MrgSort4Info) -> None:
    core, valid = current_core(), field("valid_bit", info.valid_bit)
    ways, suspends = valid.bit_length(), bool(info.if_exhausted_suspension)
    if valid not in (3, 7, 15) or len(info.element_lengths) < ways:
        message = f"valid_bit is 3, 7 or 15, with a length for each list that it names; not {valid}"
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
    target, of_proposals = ub_pointer(dst, "dst"), sorts_proposals(core.soc)
    width = record_elements(target.dtype, of_proposals)
    regions = tuple(
        ub_pointer(getattr(lists, name), name).matrix(repeats, length * width, total * width)
        for name, length in zip(("src1", "src2", "src3", "src4"), lengths, strict=False)
    )
    call = MergeSort(target, regions, repeats * total, of_proposals, suspends)
    call.pipe_on(core.soc)
    if suspends and (memory := memory_with(core, *regions)) is not None:
        taken = np.bincount(call.merged(memory)[1][0], minlength=MERGE_WAYS)
        registers.merged_counts, call.count = tuple(map(int, taken)), int(taken.sum())
    elif suspends:
        registers.merged_counts = (unknown(core),) * MERGE_WAYS
    keep_apart(core, call.name, *call.writes, *call.reads)
    core.issue(call)


@only_on(MERGE_TYPES)
def get_mrg_sort_result() -> tuple[Scalar, ...]:
    """How many records the last merge took from each list."""
    core = current_core()
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    return tuple(Scalar(count, UINT16) for count in core.state(Registers).merged_counts)


@only_on(SORT_TYPES)
def get_sort_len(elem_count: Int, dtype: DataType = FLOAT32) -> Scalar:
    """The size of so many records, in elements of the score's type."""
    return run_time(elem_count, UINT32) * record_elements(
        dtype, sorts_proposals(current_core().soc)
    )


@only_on(SORT_TYPES)
def get_sort_offset(elem_offset: Int, dtype: DataType = FLOAT32) -> Scalar:
    return get_sort_len(elem_offset, dtype)
