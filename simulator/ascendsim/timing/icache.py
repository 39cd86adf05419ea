"""Misses of a core's instruction cache, which holds all of a kernel once it has run.

The device's code is not known, so its size is taken from the source: each line that issues
something is about one line of the cache. Only what a core runs is fetched.
"""

from collections.abc import Sequence
from operator import attrgetter

from ascendsim.isa.instruction import Pipe
from ascendsim.source import UNKNOWN
from ascendsim.timing.steps import MISS, Cause, Program, Step

_site_of = attrgetter("site")


class InstructionCache:
    def __init__(self, miss_cycles: int):
        self._miss_cycles = miss_cycles
        self._lines = {UNKNOWN}

    def with_misses(self, steps: Sequence[Step]) -> Sequence[Step]:
        """A core's next steps, with a miss before the first one of each line."""
        lines, cycles = self._lines, self._miss_cycles
        if not cycles or not (new := set(map(_site_of, steps)) - lines):
            return steps
        lines |= new
        result, lost, rest = [], ((Cause.ICACHE_MISS, cycles),), iter(steps)
        for step in rest:
            if step.site in new:
                new.remove(step.site)
                result.append(Step(MISS, int(Pipe.S), 0, step.site, cycles, lost=lost))
            result.append(step)
            if not new:
                break
        return [*result, *rest]


def fetching_code(program: Program, miss_cycles: int) -> Program:
    cache = InstructionCache(miss_cycles)
    return program._replace(fetch=lambda *now: cache.with_misses(program.fetch(*now)))
