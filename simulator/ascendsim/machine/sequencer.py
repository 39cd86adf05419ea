"""Puts one core's instructions in an order that its flags allow.

That is program order, unless a wait is issued before its set. Then the waiting pipe's
instructions are held back, as on the chip, until the set has been issued.
"""

from collections import Counter, deque
from collections.abc import Callable

from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.sync import Barrier
from ascendsim.source import Location

Retire = Callable[[Instruction, Pipe, Location], None]


class Sequencer:
    def __init__(self, retire: Retire):
        self._retire = retire
        self._set: Counter[Flag] = Counter()
        self._held: dict[Pipe, deque[tuple[Instruction, Location]]] = {}

    @property
    def stuck(self) -> bool:
        """The scalar unit waits for something that only it could issue: a deadlock."""
        return bool(self._held) and Pipe.S in self._held

    def submit(self, instruction: Instruction, pipe: Pipe, site: Location) -> None:
        if pipe in self._held:
            self._held[pipe].append((instruction, site))
        elif self._must_wait(instruction):
            self._held[pipe] = deque([(instruction, site)])
        else:
            self._run(instruction, pipe, site)

    def _must_wait(self, instruction: Instruction) -> bool:
        for flag in instruction.waits:
            if not self._set[flag]:
                return True
        return type(instruction) is Barrier and instruction.pipe is None and bool(self._held)

    def _run(self, instruction: Instruction, pipe: Pipe, site: Location) -> None:
        self._retire(instruction, pipe, site)
        for flag in instruction.waits:
            self._set[flag] -= 1
        for flag in instruction.sets:
            self._set[flag] += 1
            if flag.dst in self._held:
                self._release(flag.dst)

    def _release(self, pipe: Pipe) -> None:
        backlog = self._held[pipe]
        while backlog and not self._must_wait(backlog[0][0]):
            instruction, site = backlog.popleft()
            self._run(instruction, pipe, site)
        if not backlog:
            self._held.pop(pipe, None)
