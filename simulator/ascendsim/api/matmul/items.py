"""Holds a tiling's `used_core_num` against the launch.

The Matmul object never reads that field: the kernel deals out the items itself, and may loop over
them. So a launch is too small only if each of its cores has made just one single-shape product.
"""

import math
from collections import Counter

from ascendsim.api.matmul.job import Job
from ascendsim.api.tiling.spec import Tiling
from ascendsim.core.context import LaunchContext
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.integers import ceil_div
from ascendsim.source import Location


class Items:
    def __init__(self, launch: LaunchContext):
        self._launch = launch
        self._per_block = launch.grid.cores[-1].ratio
        self._callers = launch.grid.blocks * self._per_block
        self._begun: Counter[Tiling] = Counter()  # in single shapes
        self._sites: dict[Tiling, Location] = {}
        launch.at_end(self._report)

    def check(self, t: Tiling) -> None:
        """More items than cores are fine if the shapes have as many: blocks then run in rounds."""
        soc = self._launch.soc
        cores, items = soc.cores.with_vector_unit, _items(t, t.m, t.n, max(t.k_a, t.k_b))
        if t.used_core_num > max(cores, items, self._callers):
            raise KernelError(
                Kind.TILING,
                f"used_core_num = {t.used_core_num} must not be above the {cores} cores of "
                f"{soc.name}, and the single shape cuts the product into only {items}",
            )

    def begin(self, job: Job, site: Location) -> None:
        t = job.tiling
        if t.used_core_num > self._callers:
            self._begun[t] += _items(t, job.m, job.n, job.k)
            self._sites.setdefault(t, site)

    def _report(self) -> None:
        for t, begun in self._begun.items():
            if begun == self._callers < _items(t, t.m, t.n, max(t.k_a, t.k_b)):
                self._launch.warnings.add(
                    Kind.LAUNCH,
                    f"the tiling has used_core_num = {t.used_core_num} items, but the launch "
                    f"computes only {begun}, one on each core, so part of C is left out. Launch "
                    f"{ceil_div(t.used_core_num, self._per_block)} blocks, or loop over the items",
                    self._sites[t],
                )


def _items(t: Tiling, *shape: int) -> int:
    """How many single shapes cover it."""
    return math.prod(map(ceil_div, shape, (t.single_core_m, t.single_core_n, t.single_core_k)))
