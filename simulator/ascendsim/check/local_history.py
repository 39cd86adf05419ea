"""Races between the pipes of one core, on its local memories.

Only the latest access of each pipe to each shape is kept: whatever it precedes, the earlier ones
precede too. In a pipeline few accesses are still under way, so a new one is held against those.
Where many are, the index picks out its neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ascendsim.check.order import LANE_BITS, LANE_MASK, Access
from ascendsim.check.races import Races, Side
from ascendsim.check.shapes import Shape, ShapeIndex
from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import FRACTAL_ROWS
from ascendsim.soc import Soc, support

_FEW = 12
# The manual asks for a barrier between Mmads only if they have fewer result fractals than this.
_PIPELINED_FRACTALS = 10
LONG_MMADS = len(Pipe)  # the group of the others
_NO_PIPE, EVERY_PIPE = -1, -2


def exemptions(soc: Soc, compiler_syncs: bool) -> list[int]:
    """The group with which each pipe cannot race, thanks to the hardware or the compiler."""
    exempt = [_NO_PIPE] * len(Pipe)
    exempt[Pipe.M] = LONG_MMADS
    exempt[Pipe.S] = EVERY_PIPE if compiler_syncs else int(Pipe.S)
    if compiler_syncs or support.has(soc, "vector calls that need no barrier"):
        exempt[Pipe.V] = int(Pipe.V)
    return exempt


def race_group(instruction: Instruction, pipe: int) -> int:
    """Its pipe, or the part of its pipe whose instructions the hardware keeps in order."""
    if isinstance(instruction, Mmad):
        fractals = (instruction.m // FRACTAL_ROWS) * (instruction.n // FRACTAL_ROWS)
        if fractals >= _PIPELINED_FRACTALS:
            return LONG_MMADS
    return int(pipe)


@dataclass(slots=True)
class _Trail:
    """The reads or the writes of one group of instructions, the oldest first."""

    shift: int  # of its pipe's lane in a clock
    group: int
    writes: bool
    last: Shape
    newest: int = 0  # the number of the access to `last`
    before_newest: int = 0  # and of the latest to any other shape
    accesses: dict[Shape, Access] = field(default_factory=dict)


class LocalHistory:
    def __init__(self, name: str, index: ShapeIndex, races: Races):
        self._name = name
        self._index = index
        self._races = races
        self._trails: dict[int, _Trail] = {}
        self._written: list[_Trail] = []

    def touch(self, access: Access, shape: Shape, writes: bool, group: int, exempt: int) -> None:
        """Report its races with any group but `exempt`. A group is a pipe, or a part of one."""
        clock = access[3]
        for trail in self._trails.values() if writes else self._written:
            if trail.group != exempt:
                complete = clock >> trail.shift & LANE_MASK
                if trail.newest <= complete:
                    continue
                # Mostly just one access is under way: that to the other buffer of a pair.
                last = trail.last
                if trail.before_newest > complete or (
                    last.start < shape.end and shape.start < last.end
                ):
                    self._search(trail, complete, access, shape, writes)
        if not (writes or group):  # a scalar load is complete before the program goes on
            return
        own = self._trails.get(2 * group + writes) or self._begin(access[1], group, writes, shape)
        if own.last is not shape:
            own.accesses.pop(shape, None)
            own.last, own.before_newest = shape, own.newest
        own.newest = access[0]
        own.accesses[shape] = access

    def sides(self) -> Iterator[Side]:
        for trail in self._trails.values():
            yield from (Side(each, shape, trail.writes) for shape, each in trail.accesses.items())

    def _begin(self, pipe: int, group: int, writes: bool, first: Shape) -> _Trail:
        trail = self._trails[2 * group + writes] = _Trail(pipe * LANE_BITS, group, writes, first)
        if writes:
            self._written.append(trail)
        return trail

    def _search(
        self, trail: _Trail, complete: int, access: Access, shape: Shape, writes: bool
    ) -> None:
        start, end, budget, races = shape.start, shape.end, _FEW, 0
        for other, earlier in reversed(trail.accesses.items()):
            if earlier[0] <= complete:
                return
            if other.start < end and start < other.end:
                races += self._compare(
                    Side(access, shape, writes), Side(earlier, other, trail.writes)
                )
            budget -= 1
            if not budget:
                break
        if budget or races:  # one race is enough, and looking for more could take quadratic time
            return
        near = [
            Side(found, other, trail.writes)
            for other in self._index.near(shape)
            if (found := trail.accesses.get(other)) is not None
            and found.number > complete
            and other.start < end
            and start < other.end
        ]
        # The latest first. The index's own order depends on what other cores have entered.
        near.sort(key=lambda side: (-side.access.number, side.shape.start, side.shape.end))
        for rival in near:
            if self._compare(Side(access, shape, writes), rival):
                return

    def _compare(self, later: Side, earlier: Side) -> bool:
        races = earlier.access is not later.access and earlier.shape.overlaps(later.shape)
        if races:
            self._races.report(self._name, later, earlier)
        return races
