"""The steps of a launch, kept so that the engine can run them again, as they were or changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ascendsim.isa.instruction import Pipe
from ascendsim.soc import Soc
from ascendsim.timing.engine import Logs, run
from ascendsim.timing.l2 import Left
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.steps import AWAIT, CoreTimes, Program, Step

# Explaining this many steps adds up to a second to a launch.
CHEAP_STEPS = 25_000
# Explaining this many takes about as long as simulating them, and some 100 MB.
LONG_STEPS = 400_000


class Detail(NamedTuple):
    """What a launch works out beyond its totals.

    `explain` gives the time by line, the critical path and advice; None does so where that is
    cheap, and for longer launches until they have had `spare_steps` together. `timeline` keeps
    the times of every instruction. A launch of up to `traced_steps` gets its time by line and its
    critical path in any case.
    """

    explain: bool | None = False
    timeline: bool = False
    spare_steps: int = 0
    traced_steps: int = 0


class Stream(NamedTuple):
    """All that one core ran. Library loops repeat the same `Step` objects: never change one."""

    name: str
    start_cycle: int
    pipes: tuple[Pipe, ...]
    steps: list[Step]

    def program(self) -> Program:
        chunks = iter([self.steps])
        return Program(self.name, self.start_cycle, self.pipes, lambda *_: next(chunks, []))


@dataclass(frozen=True)
class Recording:
    soc: Soc
    streams: Sequence[Stream]
    left: tuple[Left, ...] = ()  # in L2, by earlier launches
    compiler_syncs: bool = False  # it puts barriers between dependent vector calls

    def steps(self) -> Iterator[Step]:
        for stream in self.streams:
            yield from stream.steps

    @cached_property
    def distinct_steps(self) -> list[Step]:
        return list(dict.fromkeys(self.steps()))

    @property
    def length(self) -> int:
        return sum(len(stream.steps) for stream in self.streams)

    def play(self, logs: Logs = ()) -> list[CoreTimes]:
        programs = [stream.program() for stream in self.streams]
        return run(programs, self.soc.scalar.queue_depth, SharedMemory(self.soc, self.left), logs)


class Recorder:
    """Listens to the programs of a launch. Past `most_steps` it forgets them all."""

    def __init__(self, most_steps: float):
        self._room = most_steps
        self._streams: list[Stream] = []

    def is_listening(self) -> bool:
        return self._room >= 0

    def tap(self, program: Program) -> Program:
        kept: list[Step] = []
        self._streams.append(Stream(program.name, program.start_cycle, program.pipes, kept))

        def fetch(cycle: int, woken_by: str) -> Sequence[Step]:
            steps = program.fetch(cycle, woken_by)
            if self._room >= 0:
                if kept and kept[-1].kind == AWAIT and len(kept[-1].names) > 1:
                    # What follows answers that one counter, however a later run is timed.
                    kept[-1] = replace(kept[-1], names=(woken_by,))
                kept.extend(steps)
                self._room -= len(steps)
            elif kept:
                kept.clear()
            return steps

        return program._replace(fetch=fetch)

    def recording(
        self, soc: Soc, starts: Sequence[int], left: tuple[Left, ...], compiler_syncs: bool
    ) -> Recording | None:
        """`starts` are the cycles in which the cores turned out to start."""
        streams = [x._replace(start_cycle=n) for x, n in zip(self._streams, starts, strict=True)]
        return Recording(soc, streams, left, compiler_syncs) if self._room >= 0 else None
