"""The scalar unit and the pipes of one core, to the cycle.

Each has a clock of its own, and runs ahead for as long as its steps depend only on this core. Flags
and free queue slots are FIFOs of timestamps. A step that needs something shared becomes a *request*
to the engine, and holds its pipe until `resume` brings the answer.

Nothing here knows of SimPy or of other cores. So what `resume` does follows from the state, the
answer and the next steps alone, which is what lets `folding` remember it.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from ascendsim.check.deadlock import Blocked
from ascendsim.isa.instruction import Pipe
from ascendsim.timing.l1 import L1Banks, L1State
from ascendsim.timing.ledger import Ledger
from ascendsim.timing.log import PipeLog
from ascendsim.timing.steps import (
    AWAIT,
    BARRIER,
    FETCH,
    L1_LOAD,
    SET,
    SIGNAL,
    STALLED_WORK,
    TRANSFER,
    WAIT,
    WORK,
    Cause,
    Program,
    Step,
    numbered_flag,
)

END_OF_CHUNK = Step(FETCH, int(Pipe.S), 0)
_QUEUE_FULL = Cause.QUEUE_FULL

Request: TypeAlias = tuple[int, Step]  # the cycle of a TRANSFER, SIGNAL, AWAIT or FETCH
_Cycles: TypeAlias = tuple[int, ...]
_PipeState: TypeAlias = tuple[Step | None, int, int, tuple[Step, ...], _Cycles, _Cycles]
State: TypeAlias = tuple[
    Step, int, bool, tuple[_PipeState, ...], frozenset[tuple[int, _Cycles]], L1State | None
]


class _Pipe:
    """A queued pipe. `clock` is when it can start another step, `done` when all is complete."""

    def __init__(self, core: "Pipeline", pipe: Pipe, queue_depth: int, log: PipeLog | None):
        self.pipe, self.log, self._depth = pipe, log, queue_depth
        self.queue: deque[Step] = deque()
        self.issued: deque[int] = deque()  # when each step of the queue entered it
        self.free_slots = deque([0] * queue_depth)
        self.clock = self.done = 0
        self.held_at: Step | None = None  # a WAIT, AWAIT or TRANSFER, which has left the queue
        self.answer: tuple[int, int, int] | None = None  # now, and a transfer's cycles and latency
        self.run: Callable[[], None] = self._run(core).__next__

    def _run(self, core: "Pipeline") -> Iterator[None]:
        """Goes as far as it can each time. It is a generator only to keep its local names."""
        queue, issued, free_slots, log = self.queue, self.issued, self.free_slots, self.log
        flags, waiters, ready, requests = core.flags, core.waiters, core.ready, core.requests
        ledger, l1, pipe = core.ledger, core.l1, self.pipe
        fills_l1, reads_l1 = core.has_l1 and pipe is Pipe.MTE2, pipe is Pipe.MTE1
        while True:
            clock, done, step, active = self.clock, self.done, self.held_at, 0
            while True:
                if step is None:
                    if not queue:
                        break
                    if log is not None:
                        log.clocks.append(clock)
                        log.dones.append(done)
                    step, cycle = queue.popleft(), issued.popleft()
                    if cycle > clock:
                        clock = cycle
                    free_slots.append(clock)
                kind = step.kind
                if kind == WAIT:
                    if not (raised := flags[step.flag]):
                        waiters[step.flag] = self.run
                        break
                    cycle = raised.popleft()
                    if reads_l1 and step.flag in l1.announced:
                        l1.learn(step.flag)
                    if cycle > clock:
                        if cycle > done:
                            ledger[step] += cycle - (clock if clock > done else done)
                        clock = cycle
                elif kind == SET:
                    flags[step.flag].append((clock if clock > done else done) + step.latency)
                    if fills_l1:
                        l1.announce(step.flag)
                    if step.flag in waiters:
                        ready.append(waiters.pop(step.flag))
                elif kind == BARRIER:
                    if done > clock:
                        clock = done
                elif kind == SIGNAL:
                    requests.append((max(clock, done) + step.latency, step))
                elif kind == AWAIT:
                    if self.answer is None:
                        requests.append((clock, step))
                        break
                    (cycle, _, _), self.answer = self.answer, None
                    if cycle > max(clock, done):
                        ledger[step] += cycle - max(clock, done)
                    clock = cycle
                else:
                    cycles, latency = step.cycles, step.latency
                    if kind == L1_LOAD:
                        if lost := l1.load(step, clock):
                            ledger[step] += lost
                            cycles += lost
                    elif kind == STALLED_WORK:
                        ledger[step] += 1
                    elif kind == TRANSFER:
                        if self.answer is None:
                            requests.append((clock, step))
                            break
                        (_, cycles, latency), self.answer = self.answer, None
                        if step.l1_stall_cycles:
                            l1.fill(step, clock)
                    end = clock + cycles + latency
                    if end > done:
                        active += end - (clock if clock > done else done)
                        done = end
                    clock += cycles
                step = None
            self.clock, self.done, self.held_at = clock, done, step
            if active:
                ledger[pipe] += active
            yield

    def save(self, origin: int, issue_cycle: int, ledger: Ledger) -> _PipeState:
        """`issue_cycle` is the clock of S, before which no further step is issued."""
        clock, done, step = self.clock, self.done, self.held_at
        earliest = issue_cycle if step is None else origin
        if clock < earliest:
            if step is not None and done < earliest:
                ledger[step] += earliest - max(clock, done)
            clock = self.clock = earliest
        return (
            step,
            clock - origin,
            done - origin if done > clock else 0,
            tuple(self.queue),
            _later(self.issued, clock, origin),
            _later(self.free_slots, issue_cycle, origin),
        )

    def restore(self, state: _PipeState, origin: int) -> None:
        self.held_at, clock, done, queue, issued, free_slots = state
        self.clock, self.done = origin + clock, origin + done
        self.queue.clear()
        self.queue += queue
        _refill(self.issued, len(queue), issued, origin)
        _refill(self.free_slots, self._depth - len(queue), free_slots, origin)


def _later(cycles: deque[int], earliest: int, origin: int) -> _Cycles:
    """Those of some rising cycles that can still delay what starts at `earliest`."""
    if not cycles or cycles[-1] <= earliest:
        return ()
    return tuple([cycle - origin for cycle in cycles if cycle > earliest])


def _refill(cycles: deque[int], length: int, later: _Cycles, origin: int) -> None:
    cycles.clear()
    cycles += [0] * (length - len(later))
    if later:
        cycles += [origin + cycle for cycle in later]


class Pipeline:
    """S issues `steps` from `position` on. They end with `END_OF_CHUNK`."""

    def __init__(self, program: Program, queue_depth: int, logs: Mapping[Pipe, PipeLog]):
        self.steps, self.position = [END_OF_CHUNK], 0
        self.clock = program.start_cycle
        self.ledger: Ledger = defaultdict(int)
        self.flags: defaultdict[int, deque[int]] = defaultdict(deque)
        self.waiters: dict[int, Callable[[], None]] = {}
        self.ready: list[Callable[[], None]] = []
        self.requests: list[Request] = []
        self.l1, self.has_l1 = L1Banks(), Pipe.MTE1 in program.pipes
        self._name, self._log = program.name, logs.get(Pipe.S)
        self._pipes = {
            int(pipe): _Pipe(self, pipe, queue_depth, logs.get(pipe))
            for pipe in program.pipes
            if pipe is not Pipe.S
        }
        self._units = tuple(self._pipes.values())
        self._queues = {n: (x.queue, x.issued, x.free_slots) for n, x in self._pipes.items()}
        self._held_at = END_OF_CHUNK  # its issue cycles are in `clock` already
        self._is_asleep = True  # until the engine answers an AWAIT or a FETCH
        if self._log is not None:
            self._log.clocks.append(self.clock)

    def resume(self, pipe: int, now: int, cycles: int, latency: int) -> list[Request]:
        """Answer a pipe's request in cycle `now`, and run until nothing can go on. `cycles` and
        `latency` are a transfer's. The list of new requests is valid until the next call."""
        ready, requests = self.ready, self.requests
        requests.clear()
        if pipe:
            unit = self._pipes[pipe]
            unit.answer = now, cycles, latency
            unit.run()
        else:
            if self._held_at.kind == AWAIT:
                self._stall_until(now)
                self._held_at = END_OF_CHUNK
                self.position += 1
                if self._log is not None:
                    self._log.clocks.append(self.clock)
            self._is_asleep = False
        while True:
            while ready:
                ready.pop()()
            if not self._is_asleep:
                self._issue()
                for unit in self._units:
                    if unit.held_at is None and unit.queue:
                        ready.append(unit.run)
            if not ready:
                return requests

    def _issue(self) -> None:
        """Run S as far as it can go."""
        steps, queues, log = self.steps, self._queues, self._log
        clock, position = self.clock - self._held_at.issue_cycles, self.position
        while True:
            step = steps[position]
            clock += step.issue_cycles
            if step.pipe:
                queue, issued, free_slots = queues[step.pipe]
                if not free_slots:
                    break
                cycle = free_slots.popleft()
                if cycle > clock:
                    self.ledger[_QUEUE_FULL, step] += cycle - clock
                    clock = cycle
                queue.append(step)
                issued.append(clock)
            elif step.kind != WORK:
                self.clock, self._held_at = clock, step
                if not self._synchronise(step):
                    break
                clock = self.clock
            position += 1
            if log is not None:
                log.clocks.append(clock)
        self.clock, self.position, self._held_at = clock, position, step

    def _synchronise(self, step: Step) -> bool:
        """Try a step that S runs itself. Returns whether S gets past it."""
        if step.kind == SET:
            self.flags[step.flag].append(self.clock + step.latency)
            if step.flag in self.waiters:
                self.ready.append(self.waiters.pop(step.flag))
        elif step.kind == SIGNAL:
            self.requests.append((self.clock + step.latency, step))
        elif step.kind == WAIT:
            if not self.flags[step.flag]:
                return False
            self._stall_until(self.flags[step.flag].popleft())
        elif step.kind == BARRIER:
            for unit in self._units:
                if unit.queue or unit.held_at is not None:
                    return False
            self._stall_until(self.end_cycle())
        else:
            self.requests.append((self.clock, step))
            self._is_asleep = True
            return False
        return True

    def _stall_until(self, cycle: int) -> None:
        if cycle > self.clock:
            step = self._held_at
            self.ledger[(_QUEUE_FULL, step) if step.pipe else step] += cycle - self.clock
            self.clock = cycle

    def end_cycle(self) -> int:
        """When all steps that have run are complete."""
        return max([self.clock] + [max(unit.clock, unit.done) for unit in self._units])

    def save(self, now: int) -> tuple[State, int]:
        """The state between two calls of `resume`, and the origin from which it counts cycles.

        The origin is the cycle of the earliest open request, before which nothing can happen. So
        whoever waits is charged up to there now, and all that lies before it is left out. States
        that differ only in their past are thus equal. S must not have ended.
        """
        asked = [x.clock for x in self._units if x.held_at and x.held_at.kind != WAIT]
        if self._is_asleep:
            asked.append(self.clock)
        origin = max(min(asked, default=now), now)
        self._stall_until(origin)
        pipes = tuple([unit.save(origin, self.clock, self.ledger) for unit in self._units])
        flags = frozenset(
            [
                (flag, tuple([cycle - origin if cycle > origin else 0 for cycle in raised]))
                for flag, raised in self.flags.items()
                if raised
            ]
        )
        l1 = self.l1.save(origin) if self.has_l1 else None
        return (self._held_at, self.clock - origin, self._is_asleep, pipes, flags, l1), origin

    def restore(self, state: State, origin: int) -> None:
        self._held_at, clock, self._is_asleep, pipes, flags, l1 = state
        self.clock = origin + clock
        self.flags.clear()
        for flag, raised in flags:
            self.flags[flag] = deque([origin + cycle for cycle in raised])
        self.waiters.clear()
        for unit, saved in zip(self._units, pipes, strict=True):
            unit.restore(saved, origin)
            if unit.held_at is not None and unit.held_at.kind == WAIT:
                self.waiters[unit.held_at.flag] = unit.run
        if l1 is not None:
            self.l1.restore(l1, origin)

    def close_logs(self) -> None:
        for unit in self._units:
            if unit.log is not None:
                unit.log.clocks.append(unit.clock)
                unit.log.dones.append(unit.done)

    def blocked(self) -> Iterator[Blocked]:
        """The pipes that are stuck, once nothing more can happen."""
        for unit in self._units:
            if (wait := unit.held_at) is not None:
                yield Blocked(self._name, unit.pipe, _awaited(wait), wait.site, True)
        if (step := self._held_at) is END_OF_CHUNK:
            return
        if step.pipe:
            reason = f"room in the {Pipe(step.pipe).name} queue"
        elif step.kind == BARRIER:
            reason = "all pipes to finish"
        else:
            reason = _awaited(step)
        is_wait = not step.pipe and step.kind in (WAIT, AWAIT)
        yield Blocked(self._name, Pipe.S, reason, step.site, is_wait)


def _awaited(step: Step) -> str:
    return " or ".join(step.names) or str(numbered_flag(step.flag))
