"""How much code a launch runs, which is what a cold instruction cache has to fetch.

The device's code is not known. But a call's code is about as long as the scalar unit takes to issue
it, and is fetched once, however often it runs. So its size is counted in cycles of issue,
once for each line of the source.
"""

from collections import defaultdict
from collections.abc import Hashable

from ascendsim.core.grid import CoreKind
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.scalar import ScalarAccess, ScalarWork
from ascendsim.source import Location


class CodeSize:
    def __init__(self) -> None:
        self._calls: defaultdict[CoreKind, dict[Hashable, int]] = defaultdict(dict)

    def add(self, kind: CoreKind, instruction: Instruction, site: Location, cycles: int) -> None:
        """The scalar unit's own work is left out: its cycles are loops and misses of data."""
        if not isinstance(instruction, ScalarWork | ScalarAccess):
            calls, key = self._calls[kind], (site, instruction.name)
            calls[key] = max(cycles, calls.get(key, 0))

    @property
    def issue_cycles(self) -> int:
        """Of the kind of core that has most."""
        return max((sum(calls.values()) for calls in self._calls.values()), default=0)
