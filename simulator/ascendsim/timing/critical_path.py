"""The chain of steps that ends a launch when it does, found by walking back from its last cycle.

Each moment has one cause: the step before on the pipe, the issue by S, a flag, a free place in a
queue or a signal from another core. Waits are thus never on the path; what was waited for is.
"""

from bisect import bisect_left
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from ascendsim.isa.instruction import Pipe
from ascendsim.timing.steps import AWAIT, BARRIER, SET, SIGNAL, WAIT
from ascendsim.timing.timeline import Lane, Timeline


class Part(StrEnum):
    """What of a step is on the path."""

    WORK = "work"  # it holds its pipe
    LATENCY = "latency"  # its result, or its flag, is on the way


class Link(NamedTuple):
    lane: Lane
    place: int
    part: Part
    start: int
    end: int


# A moment, as the function that knows its cause, and the step that it belongs to.
_Moment: TypeAlias = "tuple[Callable[[Lane, int], _Moment], Lane, int] | None"


def critical_path(timeline: Timeline) -> list[Link]:
    """In order of time. The links run without a gap from a core's start to the launch's end."""
    return _Walk(timeline).links()


class _Walk:
    """Each method takes a moment, notes the link that ends in it, and returns the one before."""

    def __init__(self, timeline: Timeline):
        self._timeline = timeline
        self._links: list[Link] = []

    def links(self) -> list[Link]:
        last = max(self._timeline.lanes(), key=lambda lane: lane.drained(len(lane.steps) - 1))
        moment = self._drained(last, len(last.steps) - 1)
        while moment is not None:
            cause, lane, i = moment
            moment = cause(lane, i)
        return self._links[::-1]

    def _note(self, lane: Lane, i: int, part: Part, start: int, end: int) -> None:
        if end > start:
            self._links.append(Link(lane, i, part, start, end))

    def _drained(self, lane: Lane, i: int) -> _Moment:
        if lane.pipe is Pipe.S:
            return self._issued, lane, i
        if lane.done(i) <= lane.free(i):
            return self._free, lane, i
        last = bisect_left(lane.log.dones, lane.done(i)) - 1
        self._note(lane, last, Part.LATENCY, lane.free(last), lane.done(i))
        return self._free, lane, last

    def _free(self, lane: Lane, i: int) -> _Moment:
        kind, start, free = lane.steps[i].kind, lane.start(i), lane.free(i)
        if free > start and kind in (WAIT, AWAIT):
            return self._arrived, *self._timeline.releaser(lane, i)
        if free > start and kind == BARRIER:
            return self._drained, lane, i - 1
        self._note(lane, i, Part.WORK, start, free)
        return self._started, lane, i

    def _started(self, lane: Lane, i: int) -> _Moment:
        if i and lane.free(i - 1) >= lane.issued(i):
            return self._free, lane, i - 1
        return self._issued, lane.core.scalar, lane.positions[i]

    def _arrived(self, lane: Lane, i: int) -> _Moment:
        assert lane.steps[i].kind in (SET, SIGNAL)
        self._note(lane, i, Part.LATENCY, lane.drained(i), lane.arrival(i))
        return self._drained, lane, i

    def _issued(self, scalar: Lane, i: int) -> _Moment:
        if i < 0:
            return None
        step, start, free = scalar.steps[i], scalar.start(i), scalar.free(i)
        if free == start + step.issue_cycles:
            self._note(scalar, i, Part.WORK, start, free)
            return self._issued, scalar, i - 1
        lanes = scalar.core.lanes
        if step.pipe:  # it got the place in the queue that an earlier step left
            lane = lanes[Pipe(step.pipe)]
            depth = self._timeline.soc.scalar.queue_depth
            return self._started, lane, bisect_left(lane.positions, i) - depth
        if step.kind == BARRIER:
            ends = [(lane, bisect_left(lane.positions, i) - 1) for lane in lanes.values()]
            return self._drained, *max(ends, key=lambda end: end[0].drained(end[1]))
        return self._arrived, *self._timeline.releaser(scalar, i)
