"""Sorting: descending and stable, on 8-byte records of a score and a uint32 index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascendsim.isa.instruction import Memory, Pipe
from ascendsim.isa.legality import FLOATS, SINCE_2201, Legal, on
from ascendsim.isa.operands import Footprint, Pointer, Region
from ascendsim.isa.vector import VectorCall, Workload
from ascendsim.numerics.dtypes import UINT64, Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc

RECORD_BYTES = 8
SORT_LANES = 32
MERGE_WAYS = 4
SORT_TYPES = Legal(on(SINCE_2201, *FLOATS))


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
    def reads(self) -> Sequence[Region]:
        return [each.span(self.repeats * SORT_LANES) for each in (self.scores, self.indices)]

    @property
    def writes(self) -> Sequence[Region]:
        return (Region(self.dst, self.repeats * SORT_LANES * RECORD_BYTES),)

    @property
    def workload(self) -> Workload:
        return Workload("sort", self.repeats, self.dst.dtype.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        SORT_TYPES.require(self.name, soc, self.scores.dtype, self.dst.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        scores, indices = (memory.read(each).reshape(-1, SORT_LANES) for each in self.reads)
        records = scores.view(f"u{scores.itemsize}") | indices.astype(np.uint64) << 32
        order = np.argsort(-scores, axis=1, kind="stable")
        memory.write(self.writes[0], np.take_along_axis(records, order, axis=1))


@dataclass(slots=True)
class MergeSort(VectorCall):
    """Merges sorted lists; each region has one row for each repeat. If it `suspends`, it stops
    when a list runs out. `count` is how many records it wrote, as far as was known at issue."""

    dst: Pointer
    lists: tuple[Region, ...]
    count: int
    suspends: bool = False

    @property
    def name(self) -> str:
        return "mrg_sort"

    @property
    def reads(self) -> Sequence[Footprint]:
        return [each for each in self.lists if each.row_bytes]

    @property
    def writes(self) -> Sequence[Footprint]:
        return (Region(self.dst, self.count * RECORD_BYTES),)

    @property
    def workload(self) -> Workload:
        return Workload("sort", ceil_div(self.count, SORT_LANES), self.dst.dtype.bits)

    def alignment_bytes(self, operand: Footprint) -> int | None:
        return RECORD_BYTES if any(operand is each for each in self.lists) else None

    def pipe_on(self, soc: Soc) -> Pipe:
        for each in self.lists:
            SORT_TYPES.require(self.name, soc, each.base.dtype, self.dst.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        records = self.merged(memory)[0]
        memory.elements(self.dst.as_type(UINT64))[np.arange(records.size)] = records.ravel()

    def merged(self, memory: Memory) -> tuple[Array, Array]:
        """The records in their new order, and the list that each came from."""
        lists = [memory.read(each) for each in self.lists]
        per_record = RECORD_BYTES // self.dst.dtype.size_bytes
        # A merge sees only the head of each list, so no record overtakes one before it.
        keys = np.hstack([np.minimum.accumulate(each[:, ::per_record], axis=1) for each in lists])
        order = np.argsort(-keys, axis=1, kind="stable")
        lengths = np.array([each.row_bytes // RECORD_BYTES for each in self.lists])
        if self.suspends:
            lasts = np.cumsum(lengths)[lengths > 0] - 1
            order = order[:, : np.isin(order[0], lasts).argmax() + 1]
        records = np.take_along_axis(np.hstack(lists).view(np.uint64), order, axis=1)
        return records, np.arange(len(lists)).repeat(lengths)[order]
