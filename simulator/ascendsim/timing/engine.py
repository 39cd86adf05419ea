"""The discrete-event engine: what cores share, in the order of global time.

Each core's `Pipeline` runs ahead on clocks of its own. SimPy owns global time, and sees only their
requests: transfers to and from GM, signals, waits for signals, and fetches of more steps. In one
cycle, signals arrive first, and then requests are served in the order of core, then pipe.

`tests/timing/oracle.py` says the same with one SimPy event per step; the two agree to the cycle.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import simpy
from simpy.events import NORMAL, EventPriority

from ascendsim.check.deadlock import deadlock
from ascendsim.isa.instruction import Pipe
from ascendsim.source import Called
from ascendsim.timing.channels import Channels
from ascendsim.timing.folding import Folder, FoldGraph
from ascendsim.timing.ledger import Ledger, pipe_times
from ascendsim.timing.log import PipeLog
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.pipeline import END_OF_CHUNK, Pipeline
from ascendsim.timing.steps import SIGNAL, TRANSFER, CoreTimes, Placed, Program, Step, Transfer

Logs = Sequence[Mapping[Pipe, PipeLog]]


def run(
    programs: Sequence[Program],
    queue_depth: int,
    memory: SharedMemory,
    logs: Logs = (),
    folding: bool = True,
) -> list[CoreTimes]:
    """Run all cores to their end. Raises a deadlock error if some never get there.

    `logs`, one for each pipe of each core, receive the times of every step.
    """
    chip = _Chip(memory, FoldGraph() if folding and not logs else None)
    for index, program in enumerate(programs):
        chip.cores.append(_Core(chip, index, program, queue_depth, logs[index] if logs else {}))
    chip.env.run()  # the ports' events have to happen once before they can be used
    for core in chip.cores:
        core.ports[Pipe.S].ask(END_OF_CHUNK, core.program.start_cycle, 0)
    chip.env.run()
    for core in chip.cores:
        core.folder.stop()
        core.pipeline.close_logs()
    if blocked := [entry for core in chip.cores for entry in core.pipeline.blocked()]:
        raise deadlock(blocked)
    return [core.times() for core in chip.cores]


class _Chip:
    """What the cores share."""

    def __init__(self, memory: SharedMemory, graph: FoldGraph | None):
        self.env = simpy.Environment()
        self.memory = memory
        self.graph = graph
        self.channels = Channels()
        self.cores: list[_Core] = []
        self.shapes: dict[Hashable, Step] = {}

    def signal(self, step: Step, sender: int, cycle: int, _: object) -> None:
        assert step.channel is not None
        for receiver in self.channels.signal(step.channel, sender, cycle):
            self.cores[receiver].notify(cycle)


class _Port:
    """The open request of one pipe. Its one event is scheduled again and again, which takes half
    the time of a new timeout for each."""

    def __init__(self, core: "_Core", pipe: Pipe, log: PipeLog | None):
        chip = core.chip
        self._core, self._env = core, chip.env
        self._event = chip.env.event().succeed()
        self._callbacks: list[Callable[[Any], None]] = [self._answer]
        self._order = EventPriority(NORMAL + 1 + core.index * len(Pipe) + pipe)
        self._serve = chip.memory.serve if log is None else log.meter(chip.memory)
        self._cycle, self.step = 0, END_OF_CHUNK
        self.transfers: deque[Transfer] = deque()  # of the steps that were fetched, in order

    def ask(self, step: Step, cycle: int, now: int) -> None:
        self._cycle, self.step = cycle, step
        self._event.callbacks = self._callbacks
        self._env.schedule(self._event, self._order, cycle - now)

    def _answer(self, _: Any) -> None:
        core, step, now = self._core, self.step, self._cycle
        if step.kind == TRANSFER:
            cycles, lost, latency = self._serve(self.transfers.popleft(), now, core.index)
            if lost:
                core.contention[step] += lost
            core.resume(step.pipe, now, cycles, latency)
        elif step is END_OF_CHUNK:
            core.fetch(now)
        elif (name := core.chip.channels.take(core.index, step.names)) is None:
            core.awaiting.append(self)
        else:
            if not step.pipe:
                core.woken_by = name
            core.resume(step.pipe, now)


class _Core:
    """Feeds a pipeline with steps, and hands its requests to the ports."""

    def __init__(
        self, chip: _Chip, index: int, program: Program, depth: int, logs: Mapping[Pipe, PipeLog]
    ):
        self.chip, self.index, self.program = chip, index, program
        self.pipeline = Pipeline(program, depth, logs)
        self.folder = Folder(self.pipeline, chip.graph)
        self.contention: Ledger = defaultdict(int)
        self.ports = {int(pipe): _Port(self, pipe, logs.get(pipe)) for pipe in program.pipes}
        self.awaiting: list[_Port] = []
        self.woken_by = ""

    def resume(self, pipe: int, now: int, cycles: int = 0, latency: int = 0) -> None:
        origin, requests = self.folder.resume(pipe, now, cycles, latency)
        for cycle, step in requests:
            if step.kind != SIGNAL:
                self.ports[step.pipe].ask(step, origin + cycle, now)
            else:
                arrive = partial(self.chip.signal, step, self.index, origin + cycle)
                self.chip.env.timeout(origin + cycle - now).callbacks.append(arrive)

    def notify(self, cycle: int) -> None:
        """A counter went up. Look at it once all signals of this cycle have arrived."""
        while self.awaiting:
            port = self.awaiting.pop()
            port.ask(port.step, cycle, cycle)

    def fetch(self, now: int) -> None:
        if not (steps := self.program.fetch(now, self.woken_by)):
            self.folder.stop()
            return
        shape_of = self._shape_of
        shapes = [step.shape or shape_of(step) for step in steps]
        shapes.append(END_OF_CHUNK)
        self.pipeline.steps, self.pipeline.position = shapes, 0
        self.resume(0, now)

    def _shape_of(self, step: Step | Placed) -> Step:
        """A pipeline sees only shapes, so a transfer's addresses wait for it in its port."""
        if isinstance(step, Placed):
            like, transfer, _ = step
            shape = like.placed_shape = like.placed_shape or self._known_shape(like)
        elif step.transfer is None:
            shape = step.shape = self._known_shape(step)
            return shape
        else:
            shape, transfer = self._known_shape(step), step.transfer
        self.ports[shape.pipe].transfers.append(transfer)
        return shape

    def _known_shape(self, step: Step) -> Step:
        site, channel, shapes = step.site, step.channel, self.chip.shapes
        key = (
            step.kind, step.pipe, step.issue_cycles, site, type(site) is Called and site.callers,
            step.cycles, step.latency, step.flag, step.lost, step.l1_bank, step.l1_stall_cycles,
            step.names, channel and (channel, channel.capacity, channel.site), step.lost_inside,
        )  # fmt: skip
        if (shape := shapes.get(key)) is None:
            shape = shapes[key] = replace(step, transfer=None, instruction=None)
        return shape

    def times(self) -> CoreTimes:
        ledger, start = self.pipeline.ledger, self.program.start_cycle
        pipes = pipe_times(ledger | self.contention, self.program.pipes)
        stalled = sum(sum(by_line.values()) for by_line in pipes[Pipe.S].stalls.values())
        pipes[Pipe.S].active_cycles = self.pipeline.clock - start - stalled
        return CoreTimes(self.program.name, start, self.pipeline.end_cycle(), pipes)
