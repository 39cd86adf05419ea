"""Puts one core's instructions in an order that its flags allow.

That is program order, unless a wait is issued before its set. Then the waiting pipe's
instructions are held back, as on the chip, until the set has been issued.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.sync import Barrier
from ascendsim.source import Location

Retire = Callable[[Instruction, Pipe, Location], None]


class Balance(NamedTuple):
    """The flags that a run of instructions needs beforehand, and how it changes their counts."""

    needs: tuple[tuple[Flag, int], ...]
    changes: tuple[tuple[Flag, int], ...]

    @classmethod
    def of(cls, instructions: Iterable[Instruction]) -> "Balance":
        needs: dict[Flag, int] = {}
        changes: Counter[Flag] = Counter()
        for instruction in instructions:
            for flag in instruction.waits:
                changes[flag] -= 1
                if -changes[flag] > needs.get(flag, 0):
                    needs[flag] = -changes[flag]
            for flag in instruction.sets:
                changes[flag] += 1
        return cls(tuple(needs.items()), tuple(item for item in changes.items() if item[1]))


class Sequencer:
    def __init__(self, retire: Retire):
        self.held: dict[Pipe, deque[tuple[Instruction, Location]]] = {}
        self._retire = retire
        self._set: defaultdict[Flag, int] = defaultdict(int)

    def submit(self, instruction: Instruction, pipe: Pipe, site: Location) -> None:
        if pipe in self.held:
            self.held[pipe].append((instruction, site))
        elif (self.held and _drains(instruction)) or not self._try(instruction, pipe, site):
            self.held[pipe] = deque([(instruction, site)])

    def admit(self, balance: Balance) -> bool:
        """Account for instructions that the caller retires itself, if none of them has to wait."""
        raised = self._set
        for flag, count in balance.needs:
            if raised[flag] < count:
                return False
        if self.held:
            return False
        for flag, change in balance.changes:
            raised[flag] += change
        return True

    def _try(self, instruction: Instruction, pipe: Pipe, site: Location) -> bool:
        raised, waits = self._set, instruction.waits
        if waits:
            for flag in waits:
                if not raised[flag]:
                    return False
            for flag in waits:
                raised[flag] -= 1
        self._retire(instruction, pipe, site)
        for flag in instruction.sets:
            raised[flag] += 1
            if flag.dst in self.held:
                self._release(flag.dst)
        return True

    def _release(self, pipe: Pipe) -> None:
        backlog = self.held[pipe]
        while backlog:
            instruction, site = backlog.popleft()
            if not self._try(instruction, pipe, site):
                backlog.appendleft((instruction, site))
                return
        if not backlog:
            self.held.pop(pipe, None)


def _drains(instruction: Instruction) -> bool:
    return type(instruction) is Barrier and instruction.pipe is None
