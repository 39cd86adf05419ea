"""Conflicts in L1 between the copies that fill it and the loads that read it.

A bank serves a read or a write, so loads lose a number of cycles for each byte that is copied into
their bank beside them. A fill that starts after the bank's last load costs nothing. How long a fill
takes is known only to shared memory, and MTE1 runs ahead of that. So it learns of a fill from the
flag that announces it, and its next loads from that bank pay. In a loop, every turn thus pays for
the turn before.
"""

from collections import defaultdict, deque
from typing import TypeAlias

from ascendsim.isa.instruction import Pipe
from ascendsim.timing.steps import Step, numbered_flag

_MTE1 = Pipe.MTE1

_Fill: TypeAlias = tuple[int, int, int]  # bank, start and stall cycles
_Fills: TypeAlias = tuple[_Fill, ...]
_ByBank: TypeAlias = frozenset[tuple[int, int]]
L1State: TypeAlias = tuple[_Fills, frozenset[tuple[int, tuple[_Fills, ...]]], _ByBank, _ByBank]


class L1Banks:
    """Of one core. Each pipe makes its calls in the order of its steps."""

    def __init__(self) -> None:
        self._fills: list[_Fill] = []
        self.announced: defaultdict[int, deque[list[_Fill]]] = defaultdict(deque)
        self._read_until: defaultdict[int, int] = defaultdict(int)
        self._owed: defaultdict[int, int] = defaultdict(int)

    def fill(self, step: Step, start: int) -> None:
        """MTE2 runs a transfer into L1."""
        self._fills.append((step.l1_bank, start, step.l1_stall_cycles))

    def announce(self, flag: int) -> None:
        """MTE2 sets a flag."""
        if numbered_flag(flag).dst is _MTE1:
            self.announced[flag].append(self._fills)
            self._fills = []

    def learn(self, flag: int) -> None:
        """MTE1 has waited for a flag that is among the `announced`."""
        for bank, start, stall_cycles in self.announced[flag].popleft():
            if self._read_until[bank] > start:
                self._owed[bank] += stall_cycles

    def load(self, step: Step, start: int) -> int:
        """The cycles that a load from L1 loses."""
        bank, cycles = step.l1_bank, step.cycles
        if lost := self._owed[bank]:
            if lost > step.l1_stall_cycles:
                lost = step.l1_stall_cycles
            self._owed[bank] -= lost
        self._read_until[bank] = start + (cycles + lost or 1)
        return lost

    def save(self, origin: int) -> L1State:
        """With cycles counted from `origin`, which is after the start of every fill so far and
        before every load to come. Of a start, it only matters whether a load has followed it."""
        until = self._read_until

        def saved(fills: list[_Fill]) -> _Fills:
            return tuple([(bank, -(until[bank] > start), lost) for bank, start, lost in fills])

        return (
            saved(self._fills),
            frozenset([(flag, tuple(map(saved, x))) for flag, x in self.announced.items() if x]),
            frozenset([(bank, cycle - origin) for bank, cycle in until.items() if cycle > origin]),
            frozenset([each for each in self._owed.items() if each[1]]),
        )

    def restore(self, state: L1State, origin: int) -> None:
        def restored(fills: _Fills) -> list[_Fill]:
            return [(bank, origin + start, lost) for bank, start, lost in fills]

        fills, announced, read_until, owed = state
        self._fills = restored(fills)
        self.announced = defaultdict(deque, {f: deque(map(restored, x)) for f, x in announced})
        self._read_until = defaultdict(lambda: origin, {b: origin + x for b, x in read_until})
        self._owed = defaultdict(int, owed)
