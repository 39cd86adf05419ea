"""Puts one core's instructions in an order that its flags allow.

That is program order, unless a wait is issued before its set. Then the waiting pipe's
instructions are held back, as on the chip, until the set has been issued. So are those behind a
wait for another core, which then carries them out as it signals.
"""

from collections import defaultdict, deque
from collections.abc import Callable

from ascendsim.isa.instruction import Flag, Instruction, Memory, Pipe
from ascendsim.isa.scalar import SetOverflow
from ascendsim.isa.sync import Await, Barrier, Signal
from ascendsim.machine.mail import Mail
from ascendsim.soc import Soc
from ascendsim.source import Location

# Carries an instruction out or, if a flag that it waits for is not set, returns False.
Retire = Callable[[Instruction, Pipe, Location], bool]


class Sequencer:
    def __init__(self, retire: Retire):
        self.held: dict[Pipe, deque[tuple[Instruction, Location]]] = {}
        self._retire = retire
        self._is_busy = False

    def submit(self, instruction: Instruction, pipe: Pipe, site: Location) -> None:
        if self.held:
            self.held.setdefault(pipe, deque()).append((instruction, site))
            self.resume()
        elif not self._retire(instruction, pipe, site):
            self.held[pipe] = deque([(instruction, site)])

    def resume(self) -> None:
        """Retire all that no longer has to wait."""
        if self._is_busy:  # a signal of its own has come back to it
            return
        self._is_busy = True
        while any(self._advance(each) for each in list(self.held)):
            pass
        self._is_busy = False

    def _advance(self, pipe: Pipe) -> bool:
        backlog = self.held[pipe]
        instruction, site = backlog[0]
        drains = type(instruction) is Barrier and instruction.pipe is None
        if (drains and len(self.held) > 1) or not self._retire(instruction, pipe, site):
            return False
        backlog.popleft()
        if not backlog:
            del self.held[pipe]
        return True


class Executor:
    """Retires instructions without checking them."""

    def __init__(self, memory: Memory, soc: Soc, mail: Mail[None, bool], number: int):
        self.sequencer = Sequencer(self.retire)
        self._mail = mail
        self._number = number
        self._memory = memory
        self._soc = soc
        self._raised: defaultdict[Flag, int] = defaultdict(int)

    def retire(self, instruction: Instruction, pipe: Pipe, site: Location) -> bool:
        raised, waits = self._raised, instruction.waits
        for flag in waits:
            if not raised[flag]:
                return False
        for flag in waits:
            raised[flag] -= 1
        if type(instruction) is SetOverflow:
            self._soc = instruction.applied_to(self._soc)
        elif type(instruction) is Signal:
            self._mail.send(instruction.channel, self._number, None)
        elif type(instruction) is Await and len(instruction.names) == 1:
            return (
                self._mail.receive(self._number, instruction.names[0], self.sequencer.resume)
                or False
            )
        instruction.execute(self._memory, self._soc)
        for flag in instruction.sets:
            raised[flag] += 1
        return True
