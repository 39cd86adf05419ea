"""When every step of a launch ran, and whom each wait was for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ascendsim.isa.instruction import Pipe
from ascendsim.source import UNKNOWN, Location
from ascendsim.timing.log import PipeLog
from ascendsim.timing.recording import Recording, Stream
from ascendsim.timing.steps import AWAIT, BARRIER, L1_LOAD, SET, SIGNAL, TRANSFER, WAIT, Cause, Step

_WAITS = {WAIT: Cause.FLAG_WAIT, BARRIER: Cause.BARRIER, AWAIT: Cause.CROSS_CORE}


class Span(NamedTuple):
    """Cycles of one pipe that belong to its step number `place`: active, or lost to `cause`.

    Spans of a pipe never overlap. So an instruction that starts during the latency of the one
    before it has only the cycles after that one is complete.
    """

    start: int
    end: int
    place: int
    cause: Cause | None = None


@dataclass(eq=False)
class Lane:
    """One pipe of one core. S has all steps of the core, since it issues them.

    `positions` says where each step stands among those of S.
    """

    core: "CoreLanes"
    pipe: Pipe
    steps: list[Step]
    positions: list[int] | range
    log: PipeLog

    def free(self, i: int) -> int:
        """The cycle from which the pipe can start another step, after step `i`."""
        return self.log.clocks[i + 1]

    def done(self, i: int) -> int:
        """The cycle in which all work up to step `i` is complete."""
        return self.free(i) if self.pipe is Pipe.S else self.log.dones[i + 1]

    def issued(self, i: int) -> int:
        return self.core.scalar.free(self.positions[i])

    def start(self, i: int) -> int:
        return self.free(i - 1) if self.pipe is Pipe.S else max(self.issued(i), self.free(i - 1))

    def drained(self, i: int) -> int:
        return max(self.free(i), self.done(i))

    def arrival(self, i: int) -> int:
        """The cycle in which a set or a signal reaches its receiver."""
        return self.drained(i) + self.steps[i].latency

    def site(self, i: int) -> Location:
        """Scalar arithmetic on its own has no line: it goes to that of the step before it."""
        while i and self.steps[i].site is UNKNOWN:
            i -= 1
        return self.steps[i].site

    def own(self) -> Iterator[tuple[int, Step]]:
        """The steps that this pipe runs, as against those that S only issues."""
        return ((i, step) for i, step in enumerate(self.steps) if step.pipe == self.pipe)

    def lost(self, i: int) -> tuple[tuple[Cause, int], ...]:
        """The stalls in the middle of a step."""
        if self.steps[i].kind == TRANSFER:
            return ((Cause.MEMORY_CONTENTION, self._contention[i]),)
        if self.steps[i].kind == L1_LOAD:
            return ((Cause.L1_BANK, self.free(i) - self.start(i) - self.steps[i].cycles),)
        return self.steps[i].lost

    def whole(self, i: int) -> tuple[int, int]:
        """From the start of step `i`'s instruction until it is complete. The unit flag splits an
        Mmad into several steps."""
        first = last = i
        if self.pipe is Pipe.M:
            while self._goes_on(first):
                first -= 1
            while last + 1 < len(self.steps) and self._goes_on(last + 1):
                last += 1
        return self.start(first), self.done(last)

    def _goes_on(self, i: int) -> bool:
        """S pays for the issue of an instruction with its first step."""
        step, before = self.steps[i], self.steps[i - 1]
        is_same = step.instruction is not None and step.instruction is before.instruction
        return i > 0 and is_same and not step.issue_cycles

    def spans(self) -> Iterator[Span]:
        return self._scalar_spans() if self.pipe is Pipe.S else self._queued_spans()

    @cached_property
    def _contention(self) -> dict[int, int]:
        transfers = (i for i, step in enumerate(self.steps) if step.kind == TRANSFER)
        return dict(zip(transfers, self.log.contention, strict=True))

    def _queued_spans(self) -> Iterator[Span]:
        clocks, dones, issued = self.log.clocks, self.log.dones, self.core.scalar.log.clocks
        for i, (step, position) in enumerate(zip(self.steps, self.positions, strict=True)):
            if step.kind in (SET, SIGNAL, BARRIER):
                continue
            start = max(issued[position + 1], clocks[i], dones[i])
            if step.kind not in _WAITS:
                yield Span(start, max(start, dones[i + 1]), i)
            elif clocks[i + 1] > start:
                yield Span(start, clocks[i + 1], i, _WAITS[step.kind])

    def _scalar_spans(self) -> Iterator[Span]:
        """Steps that one line issues without a stall are one span."""
        clocks, steps = self.log.clocks, self.steps
        first = 0
        for i, step in enumerate(steps):
            issued, end = clocks[i] + step.issue_cycles, clocks[i + 1]
            if end == issued and i + 1 < len(steps) and steps[i + 1].site == step.site:
                continue
            if issued > clocks[first]:
                yield Span(clocks[first], issued, first)
            if end > issued:
                yield Span(issued, end, i, scalar_wait(step))
            first = i + 1


def scalar_wait(step: Step) -> Cause:
    """What S waits for, if it is held at this step."""
    return Cause.QUEUE_FULL if step.pipe else _WAITS[step.kind]


class CoreLanes:
    def __init__(self, number: int, stream: Stream, logs: dict[Pipe, PipeLog]):
        self.number, self.name, self.start_cycle = number, stream.name, stream.start_cycle
        self.scalar = Lane(self, Pipe.S, stream.steps, range(len(stream.steps)), logs[Pipe.S])
        self.lanes = {Pipe.S: self.scalar}
        positions: defaultdict[int, list[int]] = defaultdict(list)
        for position, step in enumerate(stream.steps):
            positions[step.pipe].append(position)
        for pipe in sorted(set(stream.pipes) - {Pipe.S}):
            steps = [stream.steps[position] for position in positions[pipe]]
            self.lanes[pipe] = Lane(self, pipe, steps, positions[pipe], logs[pipe])

    @property
    def end_cycle(self) -> int:
        return max(lane.drained(len(lane.steps) - 1) for lane in self.lanes.values())

    @cached_property
    def setters(self) -> dict[tuple[int, int], tuple[Lane, int]]:
        """The set that raised each flag in each cycle."""
        return {
            (step.flag, lane.arrival(i)): (lane, i)
            for lane in self.lanes.values()
            for i, step in lane.own()
            if step.kind == SET
        }


class Timeline:
    def __init__(self, recording: Recording):
        self.recording, self.soc = recording, recording.soc
        logs = [{pipe: PipeLog() for pipe in Pipe} for _ in recording.streams]
        recording.play(logs)
        self.cores = [CoreLanes(i, stream, logs[i]) for i, stream in enumerate(recording.streams)]

    def lanes(self) -> Iterator[Lane]:
        for core in self.cores:
            yield from core.lanes.values()

    def releaser(self, lane: Lane, i: int) -> tuple[Lane, int]:
        """The set or the signal that ended a wait which held its pipe."""
        step, cycle = lane.steps[i], lane.free(i)
        if step.kind == WAIT:
            return lane.core.setters[step.flag, cycle]
        return self._signallers[lane.core.number, step.names[0], cycle]

    @cached_property
    def _signallers(self) -> dict[tuple[int, str, int], tuple[Lane, int]]:
        return {
            (receiver, step.channel.name, lane.arrival(i)): (lane, i)
            for lane in self.lanes()
            for i, step in lane.own()
            if step.channel is not None
            for receiver in step.channel.receivers
        }
