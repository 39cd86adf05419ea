"""Conflicts in L1 between the copies that fill it and the loads that read it.

A bank serves a read or a write, so a load slows down while its bank is being filled. How long a
fill takes is known only to shared memory, and MTE1 runs ahead of that. So it learns of a fill
from the flag that announces it, and its next loads from that bank pay for the overlap. In a loop,
every turn thus pays for the turn before.
"""

from collections import defaultdict, deque
from typing import TypeAlias

from ascendsim.isa.instruction import Pipe
from ascendsim.timing.steps import Step, numbered_flag

_LOAD_CYCLES_PER_STALL = 3  # at least, which spreads the cost of one fill over several loads
_MTE1 = Pipe.MTE1

_Fill: TypeAlias = tuple[int, int, int, int]  # bank, start, end and stall cycles


class L1Banks:
    """Of one core. Each pipe makes its calls in the order of its steps."""

    def __init__(self) -> None:
        self._fills: list[_Fill] = []
        self.announced: defaultdict[int, deque[list[_Fill]]] = defaultdict(deque)
        self._read_until: defaultdict[int, int] = defaultdict(int)
        self._owed: defaultdict[int, int] = defaultdict(int)

    def fill(self, step: Step, start: int, cycles: int) -> None:
        """MTE2 runs a transfer into L1."""
        self._fills.append((step.l1_bank, start, start + cycles, step.l1_stall_cycles))

    def announce(self, flag: int) -> None:
        """MTE2 sets a flag."""
        if numbered_flag(flag).dst is _MTE1:
            self.announced[flag].append(self._fills)
            self._fills = []

    def learn(self, flag: int) -> None:
        """MTE1 has waited for a flag that is among the `announced`."""
        for bank, start, end, stall_cycles in self.announced[flag].popleft():
            read_until = self._read_until[bank]
            overlap = (read_until if read_until < end else end) - start
            if overlap > 0:
                self._owed[bank] += stall_cycles * overlap // (end - start)

    def load(self, step: Step, start: int) -> int:
        """The cycles that a load from L1 loses."""
        bank, cycles = step.l1_bank, step.cycles
        if lost := self._owed[bank]:
            if lost > (most := cycles // _LOAD_CYCLES_PER_STALL):
                lost = most
            self._owed[bank] -= lost
        self._read_until[bank] = start + cycles + lost
        return lost
