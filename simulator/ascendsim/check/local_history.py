"""Races between the pipes of one core, on its local memories.

Only the latest access of each pipe to each shape is kept: whatever it precedes, the earlier ones
precede too. In a pipeline few accesses are still under way, so a new one is held against those.
Where many are, the atlas picks out its neighbours.
"""

from collections.abc import Iterator
from typing import TypeAlias

from ascendsim.check.order import Access, Clock
from ascendsim.check.races import Side
from ascendsim.check.shapes import Atlas, Shape

_FEW = 12
_Trail: TypeAlias = dict[Shape, Access]  # the oldest first


class LocalHistory:
    def __init__(self, atlas: Atlas):
        self._atlas = atlas
        self._trails: dict[tuple[int, bool], _Trail] = {}  # by pipe, and whether it writes

    def record(self, access: Access, shape: Shape, writes: bool) -> None:
        key = access.lane, writes
        if key not in self._trails:
            self._trails[key] = {}
        trail = self._trails[key]
        trail.pop(shape, None)
        trail[shape] = access

    def rivals(self, shape: Shape, writes: bool, clock: Clock, exempt: int) -> list[Side]:
        """Conflicting accesses that the clock does not cover, on any pipe but `exempt`."""
        found: list[Side] = []
        start, end = shape.start, shape.end
        for (pipe, wrote), trail in self._trails.items():
            if pipe == exempt or not (writes or wrote):
                continue
            complete, budget = clock[pipe], _FEW
            for other, access in reversed(trail.items()):
                if access[0] <= complete:
                    break
                if other.start < end and start < other.end and other.overlaps(shape):
                    found.append(Side(access, other, wrote))
                budget -= 1
                if not budget:
                    found += self._among_many(shape, trail, wrote, complete, access.number)
                    break
        return found

    def sides(self) -> Iterator[Side]:
        for (_, wrote), trail in self._trails.items():
            yield from (Side(access, shape, wrote) for shape, access in trail.items())

    def _among_many(
        self, shape: Shape, trail: _Trail, wrote: bool, complete: int, newest: int
    ) -> Iterator[Side]:
        for other in self._atlas.near(shape):
            access = trail.get(other)
            if access and complete < access.number <= newest and other.overlaps(shape):
                yield Side(access, other, wrote)
