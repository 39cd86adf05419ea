"""Holds the work items of a tiling against those that the launch computes.

The Matmul object never deals them out: the kernel does, and may loop over them or skip some on
purpose. So too few are reported only if their number is one that a usual slip gives.
"""

import math
from dataclasses import dataclass

from ascendsim.api.matmul.job import Job
from ascendsim.api.tiling.spec import Tiling
from ascendsim.core.context import LaunchContext
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.integers import ceil_div
from ascendsim.source import Location


@dataclass(slots=True)
class _Work:
    site: Location
    items: int = 0  # in single shapes
    macs: int = 0  # m x n x k, of all together
    is_of_tiling: bool = True  # nothing says that the matrices are smaller than the tiling's


class Items:
    def __init__(self, launch: LaunchContext):
        self._launch = launch
        self._per_block = launch.grid.cores[-1].ratio
        self._callers = launch.grid.blocks * self._per_block
        self._work: dict[Tiling, _Work] = {}
        launch.at_end(self._report)

    def check(self, t: Tiling) -> None:
        """More items than cores are fine if the shapes have as many: blocks then run in rounds."""
        soc = self._launch.soc
        cores, items = soc.cores.with_vector_unit, _items(t, t.m, t.n, max(t.k_a, t.k_b))
        if t.used_core_num > max(cores, items, self._callers):
            raise KernelError(
                Kind.TILING,
                f"used_core_num = {t.used_core_num} must not be above the {cores} cores of "
                f"{soc.name}, and the single shape cuts the matmul into only {items}",
            )

    def begin(self, job: Job, site: Location, c: Pointer | None = None) -> None:
        t = job.tiling
        work = self._work.get(t) or self._work.setdefault(t, _Work(site))
        work.items += _items(t, job.m, job.n, job.k)
        work.macs += job.m * job.n * job.k
        fits = not (c and c.allocation) or c.allocation.size_bytes * 8 >= t.m * t.n * c.dtype.bits
        work.is_of_tiling &= fits and job.org.m >= t.m and job.org.n >= t.n

    def _report(self) -> None:
        launch = self._launch
        if launch.blocks_done < launch.grid.blocks * launch.grid.cores_per_block:
            return
        for t, work in self._work.items():
            items = _items(t, *_shape(t))
            is_short = work.items < items and work.macs < math.prod(_shape(t))
            if is_short and (cure := self._cure(t, work, items)):
                message = (
                    f"the tiling cuts the matmul into {items} items, but the launch computes only "
                    f"{work.items}, so {_left_out(t, work.macs)}. {cure}"
                )
                launch.warnings.add(Kind.LAUNCH, message, work.site)

    def _cure(self, t: Tiling, work: _Work, items: int) -> str:
        """Empty if the kernel seems to choose its items."""
        done, callers = work.items, self._callers
        blocks = ceil_div(items, self._per_block)
        if done == callers < t.used_core_num:
            return f"Launch {blocks} blocks, or loop over the items"
        if not work.is_of_tiling:
            return ""
        if done in (callers, t.used_core_num):
            return (
                f"used_core_num = {t.used_core_num} counts cores, not items: let each core loop "
                "over its share of the items"
            )
        if done == items - items % callers:
            return f"They do not divide evenly among {callers} cores: give some cores one more"
        if done == math.prod(max(x // y, 1) for x, y in zip(_shape(t), _single(t), strict=True)):
            return "Round the number of items up, and call set_tail for those at the edges"
        return ""


def _shape(t: Tiling) -> tuple[int, int, int]:
    return t.m, t.n, min(t.k_a, t.k_b)


def _single(t: Tiling) -> tuple[int, int, int]:
    return t.single_core_m, t.single_core_n, t.single_core_k


def _items(t: Tiling, *shape: int) -> int:
    """How many single shapes cover it."""
    return math.prod(map(ceil_div, shape, _single(t)))


def _left_out(t: Tiling, macs: int) -> str:
    m, n, k = _shape(t)
    missing = m * n - macs // k
    if t.single_core_k < k:
        return "part of C is never written, or lacks part of its sum"
    if t.single_core_m >= m and not missing % m:
        return f"{missing // m} of C's {n} columns are never written"
    if t.single_core_n >= n and not missing % n:
        return f"{missing // n} of C's {m} rows are never written"
    return f"{missing} of C's {m} x {n} elements are never written"
