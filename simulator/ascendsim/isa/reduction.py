"""The reductions: of pairs, of blocks and of whole repeats."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache, partial, reduce
from typing import Literal, TypeAlias

import numpy as np

from ascendsim.isa.instruction import Memory, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Region, c0
from ascendsim.isa.scattered import Scattered, runs_at
from ascendsim.isa.vector import Lanes, Loop, VectorCall, Workload, alu_of
from ascendsim.numerics.alu import Alu, maximum, minimum
from ascendsim.numerics.dtypes import FLOAT16, UINT8, Array
from ascendsim.soc import Soc, support

Operation: TypeAlias = Literal["sum", "max", "min"]
Scope: TypeAlias = Literal["pair", "block", "repeat"]
# How repeats become one result: their sums in turn or as a tree, or lane by lane before the sum.
Across: TypeAlias = Literal["in_turn", "tree", "by_lane"]


class ReduceOrder(IntEnum):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


_WITH_INDEX = (ReduceOrder.ORDER_VALUE_INDEX, ReduceOrder.ORDER_INDEX_VALUE)


@dataclass(slots=True)
class Reduce(VectorCall):
    """`dst_stride` counts the results of one repeat. A group with no running lane is skipped,
    unless the instruction `fills` it. With `across`, all repeats give one result."""

    title: str
    operation: Operation
    scope: Scope
    dst: Pointer
    src: Lanes
    dst_stride: int = 1
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE
    fills: bool = False
    across: Across | None = None
    sets_registers: bool = False

    @property
    def signature(self) -> Hashable:
        layout = self.dst_stride, self.order, self.fills, self.across
        return self.title, self.operation, self.scope, self.dst, self.src, layout

    @property
    def name(self) -> str:
        return self.title

    @property
    def group_lanes(self) -> int:
        if self.scope == "repeat":
            return self.src.loop.lanes
        return 2 if self.scope == "pair" else c0(self.src.base.dtype)

    @property
    def result_bytes(self) -> int:
        if self.order is ReduceOrder.ORDER_ONLY_INDEX:
            return 4
        return self.dst.dtype.size_bytes * (2 if self.order in _WITH_INDEX else 1)

    @property
    def rows(self) -> Region:
        """The room for the results of each repeat."""
        row_bytes = self.result_bytes * self.src.loop.lanes // self.group_lanes
        return Region(self.dst, row_bytes, self.src.loop.repeats, self.dst_stride * row_bytes)

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.src,)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self._results()[2],)

    @property
    def workload(self) -> Workload:
        cost = f"{self.scope}_{'sum' if self.operation == 'sum' else 'extreme'}"
        return Workload(cost, self.src.loop.repeats, self.src.base.dtype.bits, (self.src,))

    def alignment_bytes(self, operand: Footprint) -> int | None:
        if operand is self.src or self.scope == "pair":
            return None
        return self.rows.row_bytes

    def pipe_on(self, soc: Soc) -> Pipe:
        row = f"{'whole' if self.scope == 'repeat' else self.scope}_reduce_{self.operation}"
        support.require_types(soc, row, self.src.base.dtype, self.dst.dtype, called=self.title)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        loop, alu = self.src.loop, alu_of(soc)
        runs = _running(loop).reshape(-1, self.group_lanes)
        grid = np.full(runs.shape, self._neutral(), self.dst.dtype.numpy)
        grid[runs] = self.src.load(memory)
        if self.dst.dtype is FLOAT16 and support.has(soc, "fill with the largest finite float16"):
            grid[~runs.any(axis=1)] = np.nan_to_num(np.float16(self._neutral()))
        results = self._sums(grid, alu) if self.operation == "sum" else self._extremes(grid, runs)
        if self.sets_registers and self.operation == "sum":
            memory.results.total = results
        elif self.sets_registers:
            memory.results.extreme = partial(self._overall, grid, runs)
        written, offsets, _ = self._results()
        rows = np.ascontiguousarray(results).reshape(len(results), -1).view(np.uint8)
        places = offsets[:, None] + np.arange(self.result_bytes)
        memory.elements(self.dst.as_type(UINT8))[places] = rows[written]

    def _neutral(self) -> float:
        if self.operation == "sum":
            return 0
        dtype = self.dst.dtype
        least, greatest = (-np.inf, np.inf) if dtype.is_float() else dtype.integer_range
        return least if self.operation == "max" else greatest

    def _sums(self, grid: Array, alu: Alu) -> Array:
        if self.across == "by_lane":
            return alu.tree_sum(reduce(alu.add, grid)[None])
        if self.across == "tree":
            return alu.tree_sum(_as_one_row(grid, 0))
        sums = alu.tree_sum(grid)
        return reduce(alu.add, sums[:, None]) if self.across else sums

    def _extremes(self, grid: Array, runs: Array) -> Array:
        """An index is the lane's number as raw bits; the lowest wins a tie."""
        if self.across:
            grid, runs = _as_one_row(grid, self._neutral()), _as_one_row(runs, False)
        best, pick = grid, maximum if self.operation == "max" else minimum
        while (half := best.shape[1] // 2) > 0:
            best = pick(best[:, :half], best[:, half:])
        if self.order is ReduceOrder.ORDER_ONLY_VALUE:
            return best
        first = (((grid == best) | np.isnan(grid)) & runs).argmax(axis=1, keepdims=True)
        repeat, lane = np.divmod(first, self.src.loop.lanes)
        index = repeat * self.src.repeat_stride * c0(self.dst.dtype) + lane
        if self.order is ReduceOrder.ORDER_ONLY_INDEX:
            return index.astype(np.uint32)
        pair = [best, index.astype(f"u{best.itemsize}").view(best.dtype)]
        return np.hstack(pair if self.order is ReduceOrder.ORDER_VALUE_INDEX else pair[::-1])

    def _overall(self, grid: Array, runs: Array) -> Array:
        whole = replace(self, order=ReduceOrder.ORDER_VALUE_INDEX, across="tree")
        return whole._extremes(grid, runs).ravel()

    def _results(self) -> tuple[Array, Array, Region | Scattered]:
        loop = self.src.loop.part(0, 1) if self.across else self.src.loop
        layout = self.group_lanes, self.dst_stride, self.result_bytes
        return _results(self.dst, loop, *layout, self.fills)


def _as_one_row(grid: Array, padding: float) -> Array:
    """Padded to a power of two."""
    row = np.full((1, 1 << (grid.size - 1).bit_length()), padding, grid.dtype)
    row[0, : grid.size] = grid.ravel()
    return row


@lru_cache(maxsize=256)
def _running(loop: Loop) -> Array:
    runs = np.zeros((loop.repeats, loop.lanes), np.bool_)
    runs[loop.numbers()] = True
    return runs


@lru_cache(maxsize=1024)
def _results(
    dst: Pointer, loop: Loop, group_lanes: int, stride: int, result_bytes: int, fills: bool
) -> tuple[Array, Array, Region | Scattered]:
    """Which groups are written, at which byte offsets, and the footprint of those."""
    groups = loop.lanes // group_lanes
    written = np.flatnonzero(_running(loop).reshape(-1, group_lanes).any(axis=1) | fills)
    offsets = (written // groups * stride * groups + written % groups) * result_bytes
    return written, offsets, runs_at(dst, offsets, result_bytes)
