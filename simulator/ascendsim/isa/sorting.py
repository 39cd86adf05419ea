"""Sorting: descending and stable.

Since architecture 2201 a record is 8 bytes: a score and a uint32 index. Before, it is a *region
proposal*: eight elements, of which the fifth is the score.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ascendsim.isa.instruction import Memory, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Region
from ascendsim.isa.vector import Lanes, Loop, VectorCall, Workload, lanes_of
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc, support

RECORD_BYTES = 8
SORT_LANES = 32
PROPOSAL_ELEMENTS = 8
PROPOSAL_LANES = 16
MERGE_WAYS = 4


class ProposalField(IntEnum):
    X1 = 0
    Y1 = 1
    X2 = 2
    Y2 = 3
    SCORE = 4
    LABEL = 5


def sorts_proposals(soc: Soc) -> bool:
    return support.has(soc, "rp_sort16")


def record_elements(dtype: DataType, of_proposals: bool) -> int:
    return PROPOSAL_ELEMENTS if of_proposals else RECORD_BYTES // dtype.size_bytes


@dataclass(slots=True)
class Sort32(VectorCall):
    """Sorts each 32 scores by themselves. A half score leaves two bytes of its record zero."""

    dst: Pointer
    scores: Pointer
    indices: Pointer
    repeats: int

    @property
    def name(self) -> str:
        return "sort32"

    @property
    def count(self) -> int:
        return self.repeats * SORT_LANES

    @property
    def reads(self) -> Sequence[Region]:
        return [each.span(self.count) for each in (self.scores, self.indices)]

    @property
    def writes(self) -> Sequence[Region]:
        return (Region(self.dst, self.count * RECORD_BYTES),)

    @property
    def workload(self) -> Workload:
        return Workload("sort", self.repeats, self.dst.dtype.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, "sort", self.scores.dtype, self.dst.dtype, called=self.name)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        scores, indices = (memory.read(each).reshape(-1, SORT_LANES) for each in self.reads)
        records = scores.view(f"u{scores.itemsize}") | indices.astype(np.uint64) << 32
        order = np.argsort(-scores, axis=1, kind="stable")
        memory.write(self.writes[0], np.take_along_axis(records, order, axis=1))


@dataclass(slots=True)
class MoveField(VectorCall):
    """Puts packed `values` into one field of as many proposals, or `extracts` them from it."""

    proposals: Pointer
    values: Pointer
    repeats: int
    field: ProposalField
    extracts: bool = False

    @property
    def name(self) -> str:
        return "proposal_extract" if self.extracts else "proposal_concat"

    @property
    def fields(self) -> Lanes:
        lanes = lanes_of(self.proposals.dtype)
        mask = sum(1 << lane for lane in range(self.field, lanes, PROPOSAL_ELEMENTS))
        repeats = self.repeats * PROPOSAL_LANES * PROPOSAL_ELEMENTS // lanes
        return Lanes.packed(self.proposals, Loop.masked(lanes, repeats, mask))

    @property
    def packed(self) -> Region:
        return self.values.span(self.repeats * PROPOSAL_LANES)

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.fields if self.extracts else self.packed,)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.packed if self.extracts else self.fields,)

    @property
    def workload(self) -> Workload:
        return Workload("move", self.fields.loop.repeats, self.values.dtype.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.name, self.reads[0].base.dtype, self.writes[0].base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        if self.extracts:
            memory.write(self.packed, self.fields.load(memory))
        else:
            self.fields.store(memory, memory.read(self.packed).flatten())


@dataclass(slots=True)
class Sort16(VectorCall):
    """Sorts each 16 proposals by themselves."""

    dst: Pointer
    src: Pointer
    repeats: int

    @property
    def name(self) -> str:
        return "rp_sort16"

    @property
    def count(self) -> int:
        return self.repeats * PROPOSAL_LANES

    @property
    def reads(self) -> Sequence[Region]:
        return (self.src.span(self.count * PROPOSAL_ELEMENTS),)

    @property
    def writes(self) -> Sequence[Region]:
        return (self.dst.span(self.count * PROPOSAL_ELEMENTS),)

    @property
    def workload(self) -> Workload:
        return Workload("sort", ceil_div(self.count, SORT_LANES), self.dst.dtype.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.name, self.src.dtype, self.dst.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        runs = memory.read(self.reads[0]).reshape(-1, PROPOSAL_LANES, PROPOSAL_ELEMENTS)
        order = np.argsort(-runs[..., ProposalField.SCORE], axis=1, kind="stable")
        memory.write(self.writes[0], np.take_along_axis(runs, order[..., None], axis=1))


@dataclass(slots=True)
class MergeSort(VectorCall):
    """Merges sorted lists; each region has one row for each repeat. If it `suspends`, it stops
    when a list runs out. `count` is how many records it wrote, as far as was known at issue."""

    dst: Pointer
    lists: tuple[Region, ...]
    count: int
    of_proposals: bool
    suspends: bool = False

    @property
    def name(self) -> str:
        return "mrg_sort4" if self.of_proposals else "mrg_sort"

    @property
    def width(self) -> int:
        return record_elements(self.dst.dtype, self.of_proposals)

    @property
    def reads(self) -> Sequence[Footprint]:
        return [each for each in self.lists if each.row_bytes]

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst.span(self.count * self.width),)

    @property
    def workload(self) -> Workload:
        return Workload("sort", ceil_div(self.count, SORT_LANES), self.dst.dtype.bits)

    def alignment_bytes(self, operand: Footprint) -> int | None:
        by_record = self.of_proposals or any(operand is each for each in self.lists)
        return self.width * self.dst.dtype.size_bytes if by_record else None

    def pipe_on(self, soc: Soc) -> Pipe:
        row = self.name if self.of_proposals else "sort"
        for each in self.lists:
            support.require_types(soc, row, each.base.dtype, self.dst.dtype, called=self.name)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        records = self.merged(memory)[0]
        memory.elements(self.dst)[np.arange(records.size)] = records.ravel()

    def merged(self, memory: Memory) -> tuple[Array, Array]:
        """The records in their new order, and the list that each came from."""
        lists = [memory.read(each).reshape(each.rows, -1, self.width) for each in self.lists]
        score = ProposalField.SCORE if self.of_proposals else 0
        # A merge sees only the head of each list, so no record overtakes one before it.
        keys = np.hstack([np.minimum.accumulate(each[..., score], axis=1) for each in lists])
        order = np.argsort(-keys, axis=1, kind="stable")
        lengths = np.array([each.shape[1] for each in lists])
        if self.suspends:
            lasts = np.cumsum(lengths)[lengths > 0] - 1
            order = order[:, : np.isin(order[0], lasts).argmax() + 1]
        records = np.take_along_axis(np.hstack(lists), order[..., None], axis=1)
        return records, np.arange(len(lists)).repeat(lengths)[order]
