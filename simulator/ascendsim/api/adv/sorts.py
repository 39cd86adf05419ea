"""The library's sorting routines, on records or on region proposals."""

from collections.abc import Iterator
from dataclasses import replace

from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import Pointer
from ascendsim.isa.selection import PATTERNS, GatherMask
from ascendsim.isa.sorting import (
    MERGE_WAYS,
    PROPOSAL_ELEMENTS,
    PROPOSAL_LANES,
    MergeSort,
    MoveField,
    ProposalField,
    Sort16,
    Sort32,
    record_elements,
)
from ascendsim.isa.vector import Lanes, Loop, lanes_of
from ascendsim.numerics.dtypes import FLOAT16

_EVEN, _ODD, _FIRST_OF_FOUR, _SECOND_OF_FOUR = 1, 2, 3, 4


def full_sort(first: Sort32 | Sort16, work: Pointer) -> Iterator[Instruction]:
    """Sorts short runs, then merges them four at a time, to and fro, so as to end in `dst`."""
    runs = [first.count // first.repeats]
    while runs[-1] < first.count:
        runs.append(runs[-1] * MERGE_WAYS)
    here, there = first.dst, work.as_type(first.dst.dtype)
    if len(runs) % 2 == 0:
        here, there = there, here
    yield replace(first, dst=here)
    for run in runs[:-1]:
        yield from _merge_pass(there, here, run, first.count, isinstance(first, Sort16))
        here, there = there, here


def _merge_pass(
    dst: Pointer, src: Pointer, run: int, total: int, of_proposals: bool
) -> Iterator[Instruction]:
    width, group = record_elements(dst.dtype, of_proposals), run * MERGE_WAYS
    groups, rest = divmod(total, group)
    for start, records, repeats in ((0, group, groups), (total - rest, rest, 1)):
        if records * repeats:
            lists = tuple(
                src.at((start + first) * width).matrix(
                    repeats, min(run, records - first) * width, group * width
                )
                for first in range(0, records, run)
            )
            yield MergeSort(dst.at(start * width), lists, records * repeats, of_proposals)


def split_records(
    scores: Pointer, indices: Pointer | None, records: Pointer, count: int
) -> Iterator[Instruction]:
    yield _picked(scores, records, _FIRST_OF_FOUR if scores.dtype is FLOAT16 else _EVEN, count)
    if indices is not None:
        yield _picked(indices, records, _ODD, count)


def even(dst: Pointer, src: Pointer, count: int) -> Instruction:
    return _picked(dst, src, _EVEN, count)


def even_and_odd(evens: Pointer, odds: Pointer, src: Pointer, count: int) -> list[Instruction]:
    return [even(evens, src, count), _picked(odds, src, _ODD, count)]


def label_proposals(call: Sort16, indices: Pointer) -> Iterator[Instruction]:
    """Puts the indices into the proposals that `call` sorts. Among halves an index takes two
    fields, and is taken apart in the sort's dst."""
    proposals, indices = call.src, indices.as_type(call.src.dtype)
    if proposals.dtype is not FLOAT16:
        yield MoveField(proposals, indices, call.repeats, ProposalField.LABEL)
        return
    for pattern, field in ((_EVEN, ProposalField.Y1), (_ODD, ProposalField.LABEL)):
        yield _picked(call.dst, indices, pattern, call.count)
        yield MoveField(proposals, call.dst, call.repeats, field)


def split_proposals(
    scores: Pointer, indices: Pointer | None, proposals: Pointer, repeats: int
) -> Iterator[Instruction]:
    yield MoveField(proposals, scores, repeats, ProposalField.SCORE, extracts=True)
    if indices is None:
        return
    indices = indices.as_type(scores.dtype)
    if scores.dtype is FLOAT16:  # Y1 and LABEL are each the second of four fields
        halves = repeats * PROPOSAL_LANES * PROPOSAL_ELEMENTS // 4
        yield _picked(indices, proposals, _SECOND_OF_FOUR, halves)
    else:
        yield MoveField(proposals, indices, repeats, ProposalField.LABEL, extracts=True)


def _picked(dst: Pointer, src: Pointer, pattern: int, count: int) -> GatherMask:
    loop = Loop.counted(lanes_of(dst.dtype), count * PATTERNS[pattern][0])
    return GatherMask(dst, Lanes.packed(src.as_type(dst.dtype), loop), pattern, count)
