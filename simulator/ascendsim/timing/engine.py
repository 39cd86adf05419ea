"""The discrete-event engine: every pipe of every core, to the cycle.

A pipe is a generator with a clock of its own, and runs ahead for as long as its steps depend only
on its own core. Flags and free queue slots are FIFOs of timestamps. SimPy owns global time, and
sees only what cores share: transfers to and from GM, signals, and fetches of more steps. Requests
of one cycle are served in the order of core, then pipe.

`tests/oracle.py` says the same with one SimPy event per step; the two agree to the cycle.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import cast

import simpy
from simpy.events import NORMAL, EventPriority

from ascendsim.check.deadlock import Blocked, deadlock
from ascendsim.isa.instruction import Pipe
from ascendsim.timing.channels import Channels
from ascendsim.timing.l1 import L1Banks
from ascendsim.timing.log import PipeLog
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.steps import (
    AWAIT,
    BARRIER,
    L1_LOAD,
    SET,
    SIGNAL,
    STALLED_WORK,
    TRANSFER,
    WAIT,
    WORK,
    Cause,
    CoreTimes,
    PipeTimes,
    Program,
    Step,
    numbered_flag,
)

Resume = Callable[[], None]
Logs = Sequence[Mapping[Pipe, PipeLog]]
_SIGNALS_FIRST = -1


def run(
    programs: Sequence[Program], queue_depth: int, memory: SharedMemory, logs: Logs = ()
) -> list[CoreTimes]:
    """Run all cores to their end. Raises a deadlock error if some never get there.

    `logs`, one for each pipe of each core, receive the times of every step.
    """
    chip = _Chip(memory, logs)
    chip.cores += [_Core(chip, i, program, queue_depth) for i, program in enumerate(programs)]
    for core in chip.cores:
        core.advance()
    chip.env.run()
    if blocked := [entry for core in chip.cores for entry in core.blocked()]:
        raise deadlock(blocked)
    return [core.times() for core in chip.cores]


class _Clock(simpy.Environment):
    """Its events are timeouts whose value is their priority, which orders those of one cycle."""

    def alarm(self, cycle: float, order: int, callback: Callable[[object], None]) -> None:
        simpy.Timeout(self, cycle - self.now, order).callbacks.append(callback)

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        super().schedule(event, cast(EventPriority, event.value), delay)


class _Chip:
    """What the cores share."""

    def __init__(self, memory: SharedMemory, logs: Logs):
        self.env = _Clock()
        self.memory = memory
        self.logs = logs
        self.channels = Channels()
        self.cores: list[_Core] = []

    def signal(self, step: Step, sender: int, cycle: int) -> None:
        def arrive(_: object) -> None:
            assert step.channel is not None
            for receiver in self.channels.signal(step.channel, sender, cycle):
                self.cores[receiver].notify()

        self.env.alarm(cycle, _SIGNALS_FIRST, arrive)


class _Pipe:
    """A queued pipe. `clock` is when it can start another step, `done` when all is complete."""

    def __init__(self, core: "_Core", pipe: Pipe, queue_depth: int):
        self.core, self.pipe = core, pipe
        self.order = core.order + pipe
        self.queue: deque[tuple[int, Step]] = deque()
        self.free_slots = deque([0] * queue_depth)
        self.times = PipeTimes()
        self.log = core.logs.get(pipe)
        self.starved = True
        self.drained_cycle = 0
        self.waiting: Step | None = None
        self.resume: Resume = self._run().__next__
        self.resume()

    def _wake(self, _: object) -> None:
        self.resume()
        self.core.advance()

    def _run(self) -> Iterator[None]:
        core, queue, free_slots = self.core, self.queue, self.free_slots
        flags, waiters, ready = core.flags, core.waiters, core.ready
        env, memory, stalls, log = core.chip.env, core.chip.memory, self.times.stalls, self.log
        serve = memory.serve if log is None else log.meter(memory)
        flag_waits, contention = stalls[Cause.FLAG_WAIT], stalls[Cause.MEMORY_CONTENTION]
        l1, l1_stalls = core.l1, stalls[Cause.L1_BANK]
        fills_l1, reads_l1 = core.has_l1 and self.pipe is Pipe.MTE2, self.pipe is Pipe.MTE1
        clock = done = active = 0
        while True:
            if log is not None:
                log.clocks.append(clock)
                log.dones.append(done)
            if not queue:
                self.starved, self.drained_cycle = True, max(clock, done)
                self.times.active_cycles = active
                yield
            issued, step = queue.popleft()
            if issued > clock:
                clock = issued
            free_slots.append(clock)
            kind = step.kind
            if kind == WAIT:
                raised = flags[step.flag]
                if not raised:
                    self.waiting, waiters[step.flag] = step, self.resume
                    yield
                cycle = raised.popleft()
                if reads_l1 and step.flag in l1.announced:
                    l1.learn(step.flag)
                if cycle > clock:
                    if cycle > done:
                        flag_waits[step.site] += cycle - (clock if clock > done else done)
                    clock = cycle
                continue
            if kind == SET:
                flags[step.flag].append((clock if clock > done else done) + step.latency)
                if fills_l1:
                    l1.announce(step.flag)
                if step.flag in waiters:
                    ready.append(waiters.pop(step.flag))
                continue
            if kind == WORK:
                cycles, latency = step.cycles, step.latency
            elif kind == L1_LOAD:
                lost = l1.load(step, clock)
                cycles, latency = step.cycles + lost, step.latency
                if lost:
                    l1_stalls[step.site] += lost
            elif kind == TRANSFER:
                env.alarm(clock, self.order, self._wake)
                yield
                assert step.transfer is not None
                cycles, lost, latency = serve(step.transfer, clock)
                contention[step.site] += lost
                if step.l1_stall_cycles:
                    l1.fill(step, clock, cycles)
            elif kind == STALLED_WORK:
                cycles, latency = step.cycles, step.latency
                for cause, lost in step.lost:
                    stalls[cause][step.site] += lost
            elif kind == SIGNAL:
                core.chip.signal(step, core.index, max(clock, done) + step.latency)
                continue
            else:
                clock = max(clock, done)
                continue
            end = clock + cycles + latency
            if end > done:
                active += end - (clock if clock > done else done)
                done = end
            clock += cycles


class _Core:
    """The scalar unit, and the pipes that it feeds."""

    def __init__(self, chip: _Chip, index: int, program: Program, queue_depth: int):
        self.chip, self.index, self.program = chip, index, program
        self.order = index * len(Pipe)
        self.logs = chip.logs[index] if chip.logs else {}
        self.flags: defaultdict[int, deque[int]] = defaultdict(deque)
        self.waiters: dict[int, Resume] = {}
        self.ready: list[Resume] = []
        self.l1, self.has_l1 = L1Banks(), Pipe.MTE1 in program.pipes
        self._pipes = {p: _Pipe(self, p, queue_depth) for p in program.pipes if p is not Pipe.S}
        self._units = tuple(self._pipes.values())
        self._times = PipeTimes()
        self._clock = program.start_cycle
        self._held_at: Step | None = None
        self._asleep = self._awaiting = self._finished = False
        self._woken_by = ""
        self._issue: Resume = self._run().__next__

    def advance(self) -> None:
        """Run the scalar unit and the pipes in turn, until none can go on."""
        ready = self.ready
        while True:
            while ready:
                ready.pop()()
            if not self._asleep:
                self._issue()
            for pipe in self._units:
                if pipe.starved and pipe.queue:
                    pipe.starved = False
                    ready.append(pipe.resume)
            if not ready:
                return

    def notify(self) -> None:
        """A counter went up. Look at it once all signals of this cycle have arrived."""
        if self._awaiting:
            self._awaiting = False
            self.chip.env.alarm(self.chip.env.now, self.order, self._wake)

    def _wake(self, _: object) -> None:
        self._asleep = False
        self.advance()

    def _sleep_until(self, cycle: int) -> Iterator[None]:
        self._asleep = True
        self.chip.env.alarm(cycle, self.order, self._wake)
        yield

    def _run(self) -> Iterator[None]:
        queues = {int(pipe): (unit.queue, unit.free_slots) for pipe, unit in self._pipes.items()}
        queue_full = self._times.stalls[Cause.QUEUE_FULL]
        clock, log = self._clock, self.logs.get(Pipe.S)
        while True:
            yield from self._sleep_until(clock)
            steps = self.program.fetch(clock, self._woken_by)
            if not steps:
                break
            for step in steps:
                if log is not None:
                    log.clocks.append(clock)
                clock += step.issue_cycles
                if step.pipe:
                    queue, free_slots = queues[step.pipe]
                    while not free_slots:
                        self._held_at = step
                        yield
                    cycle = free_slots.popleft()
                    if cycle > clock:
                        queue_full[step.site] += cycle - clock
                        clock = cycle
                    queue.append((clock, step))
                elif step.kind != WORK:
                    self._clock, self._held_at = clock, step
                    yield from self._synchronise(step)
                    clock = self._clock
        if log is not None:
            log.clocks.append(clock)
        self._clock, self._finished, self._asleep = clock, True, True
        yield

    def _synchronise(self, step: Step) -> Iterator[None]:
        """The steps that S runs itself."""
        if step.kind == SET:
            self.flags[step.flag].append(self._clock + step.latency)
            if step.flag in self.waiters:
                self.ready.append(self.waiters.pop(step.flag))
        elif step.kind == SIGNAL:
            self.chip.signal(step, self.index, self._clock + step.latency)
        elif step.kind == WAIT:
            while not self.flags[step.flag]:
                yield
            self._stall(Cause.FLAG_WAIT, step, self.flags[step.flag].popleft())
        elif step.kind == BARRIER:
            while any(pipe.queue or not pipe.starved for pipe in self._units):
                yield
            self._stall(Cause.BARRIER, step, self._drained_cycle())
        else:
            yield from self._sleep_until(self._clock)
            while (name := self.chip.channels.take(self.index, step.names)) is None:
                self._asleep = self._awaiting = True
                yield
            self._woken_by = name
            self._stall(Cause.CROSS_CORE, step, int(self.chip.env.now))

    def _stall(self, cause: Cause, step: Step, until: int) -> None:
        if until > self._clock:
            self._times.stalls[cause][step.site] += until - self._clock
            self._clock = until

    def _drained_cycle(self) -> int:
        return max((pipe.drained_cycle for pipe in self._units), default=0)

    def blocked(self) -> Iterator[Blocked]:
        """The pipes that are stuck, once nothing more can happen."""
        name = self.program.name
        for pipe, unit in self._pipes.items():
            if not unit.starved and unit.waiting:
                yield Blocked(
                    name, pipe, str(numbered_flag(unit.waiting.flag)), unit.waiting.site, True
                )
        step = self._held_at
        if self._finished or step is None:
            return
        if step.pipe:
            reason = f"room in the {Pipe(step.pipe).name} queue"
        elif step.kind == BARRIER:
            reason = "all pipes to finish"
        else:
            reason = " or ".join(step.names) or str(numbered_flag(step.flag))
        yield Blocked(name, Pipe.S, reason, step.site, not step.pipe and step.kind in (WAIT, AWAIT))

    def times(self) -> CoreTimes:
        start = self.program.start_cycle
        stalled = sum(sum(by_line.values()) for by_line in self._times.stalls.values())
        self._times.active_cycles = self._clock - start - stalled
        pipes = {Pipe.S: self._times} | {pipe: unit.times for pipe, unit in self._pipes.items()}
        return CoreTimes(self.program.name, start, max(self._clock, self._drained_cycle()), pipes)
