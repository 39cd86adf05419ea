"""Remembers what a subroutine that only feeds the Cube has issued, and issues that again.

The K loop of a hand-written matmul is the same for every tile of L1. When neither values nor
findings are wanted, running it a second time could only give the same steps.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.sync import SetFlag, WaitFlag
from ascendsim.runtime.preparation import Bundle

# Nothing outside the engine follows what these pipes do: no inserted sync, and no GM.
_CUBE_PIPES = (Pipe.MTE1, Pipe.M)


class Setting:
    """Core state that a remembered call may depend on, if it leaves it as it was."""

    def snapshot(self) -> Hashable:
        """All that a call could read or change. By default no attribute may be mutable."""
        return tuple(vars(self).values())


Snapshots: TypeAlias = dict[Callable[[Any], Any], Hashable]  # the snapshots, by class


@dataclass(eq=False, slots=True)
class Recollection(Bundle):
    """A call's steps, the settings that they hold for, and what it leaves to the core."""

    settings: Snapshots = field(default_factory=dict)
    counted: int = 0  # against the instruction limit
    operations: float = 0


class Tape:
    """Listens to one call."""

    def __init__(self, most_instructions: int):
        self._most = most_instructions
        self.instructions: list[tuple[Instruction, Pipe]] = []
        self.settings: Snapshots = {}
        self._is_spoilt = False

    def issued(self, instruction: Instruction, pipe: Pipe) -> None:
        belongs = pipe in _CUBE_PIPES or type(instruction) in (SetFlag, WaitFlag)
        if belongs and len(self.instructions) < self._most:
            self.instructions.append((instruction, pipe))
        else:
            self.spoil()

    def used(self, owner: Callable[[Any], Any], state: object) -> None:
        if isinstance(state, Setting):
            self.settings.setdefault(owner, state.snapshot())
        else:
            self.spoil()

    def spoil(self) -> None:
        """The call does something that another call, or another core, might do differently."""
        self._is_spoilt = True

    @property
    def feeds_cube(self) -> bool:
        return not self._is_spoilt and any(pipe is Pipe.M for _, pipe in self.instructions)
