"""Instructions that a core has issued, and that are yet to be checked and computed.

Cores must reach GM in the order of simulated time, but a core that waited for the engine at every
copy would double the engine's work. So from a copy on, a core's instructions wait here. They retire
when the engine starts a later transfer of that core, or else when the kernel needs their results.
Neither moment depends on how far the core has run ahead.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ascendsim.check.checker import CoreChecker
from ascendsim.check.log import Warnings
from ascendsim.check.screen import Screen
from ascendsim.core.decode_cache import Decoded
from ascendsim.errors import KernelError
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.machine.sequencer import Sequencer
from ascendsim.soc import Soc
from ascendsim.source import Location
from ascendsim.timing.l2 import Left
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.steps import Step, Transfer

_STEPS_UNDER_UNIT_FLAG = 6  # at most, of an Mmad or a Fixpipe


class Summarised:
    """A block of library code. After its first turn, a run without values checks its summary."""

    def __init__(self, block: Decoded):
        self._block = block
        self._turns = 0
        self._summary: Any = None

    def retire(self, checker: CoreChecker, site: Location) -> None:
        self._turns += 1
        if self._turns == 2:
            self._summary = checker.summarise([each[:2] for each in self._block.issued])
        if self._summary is None or not checker.retire_summary(self._summary, site):
            for issued in self._block.issued:
                checker.sequencer.submit(*issued)


class Backlog:
    """An entry is an instruction with its pipe and line, or else has no pipe and retires
    itself: a `Summarised` block, or a `Moved` copy."""

    def __init__(self, sequencer: Sequencer, checker: CoreChecker | None, screen: Screen | None):
        self.entries: list[Any] = []
        self.retired = 0  # how many entries have left it
        self.held = sequencer.held
        self._sequencer = sequencer
        self._checker: Any = checker
        self._screen = screen
        self._in_full = self._retire  # the screen knows a core by this one object

    def retire(self, entries: Iterable[Any]) -> None:
        screen = self._screen
        if not (screen and screen.is_on and screen.takes(entries, self._in_full)):
            self._retire(entries)

    def between_blocks(self, action: Callable[[], None]) -> None:
        """Tell the checker something, once it has seen all that has retired."""
        if self._screen and self._screen.is_on:
            self._screen.defer(action, self._in_full)
        else:
            action()

    def _retire(self, entries: Iterable[Any]) -> None:
        submit = self._sequencer.submit
        try:
            for instruction, pipe, site in entries:
                if pipe is None:
                    instruction.retire(self._checker, site)
                else:
                    submit(instruction, pipe, site)
        except KernelError as error:
            error.place(site)
            raise

    def retire_first(self, count: int) -> None:
        first = self.entries[:count]
        del self.entries[:count]
        self.retired += count
        self.retire(first)

    def retire_to_deadlock(self, queue_depth: int) -> None:
        """As far as the scalar unit is sure to have got: to a wait of its own, or a full queue."""
        held = self.held
        while self.entries and Pipe.S not in held:
            if any(sum(_steps(x) for x, _ in each) >= queue_depth for each in held.values()):
                return
            self.retire_first(1)


def place_transfers(
    decoded: Decoded,
    steps: list[Step],
    entries: Sequence[Any],
    shift: int,
    is_brief: bool,
    backlog: Backlog | None,
    due: dict[int, tuple[Backlog, int]],
) -> tuple[list[Step], Sequence[Any]]:
    """Give recorded copies their addresses. If they go into a `backlog`, note in `due` which of its
    entries retire with each."""
    end = backlog.retired + len(backlog.entries) + 1 if backlog else 0
    if decoded.copies:
        steps, entries = [*steps], [*entries]
        for copy in decoded.copies:
            transfer = copy.move(shift, entries, steps, is_brief)
            if backlog:
                due[id(transfer)] = backlog, end + copy.number
    elif backlog:
        for number, place in decoded.transfers():
            due[id(steps[place].transfer)] = backlog, end + number
    return steps, entries


def _steps(instruction: Instruction) -> int:
    has_unit_flag = instruction.writes and (instruction.waits or instruction.sets)
    return _STEPS_UNDER_UNIT_FLAG if has_unit_flag else 1


class RetiringMemory(SharedMemory):
    """Retires each copy, and all that its core has issued before it, as its transfer starts."""

    def __init__(
        self,
        soc: Soc,
        left: Iterable[Left],
        due: dict[int, tuple[Backlog, int]],
        warnings: Warnings,
    ):
        """`due` has, by a transfer's identity, how many entries of which backlog retire with it."""
        super().__init__(soc, left)
        self._due = due
        self._warnings = warnings

    def serve(self, transfer: Transfer, now: int, core: int = 0) -> tuple[int, int, int]:
        if (due := self._due.pop(id(transfer), None)) is not None:
            backlog, end = due
            if end > backlog.retired:
                backlog.retire_first(end - backlog.retired)
                if self._warnings.unlogged:
                    self._warnings.log(self._warnings.take_unlogged())
        return SharedMemory.serve(self, transfer, now, core)
