"""The flags that the vendor's compiler puts before a scalar access to the UB (`auto_sync`).

How exact its analysis is, is not published. Here S waits for a pipe if one of that pipe's recent
instructions conflicts with the access, or if there were too many to remember.
"""

from collections import defaultdict
from collections.abc import Sequence

from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Space
from ascendsim.isa.scalar import ScalarAccess
from ascendsim.isa.sync import hand_over

_REMEMBERED = 16
_PIPES = (Pipe.V, Pipe.MTE2, Pipe.MTE3)


class AutoSync:
    def __init__(self, auto_sync: bool, insert_sync: bool):
        self._enabled = auto_sync or insert_sync
        self._recent: defaultdict[Pipe, list[Instruction]] = defaultdict(list)

    def before(self, instruction: Instruction, pipe: Pipe) -> Sequence[Instruction]:
        """The synchronisation that goes in front of an instruction."""
        if pipe in _PIPES and len(self._recent[pipe]) <= _REMEMBERED and instruction.writes:
            self._recent[pipe].append(instruction)
        if type(instruction) is not ScalarAccess or instruction.element.space is not Space.UB:
            return ()
        pending = [
            other
            for other, recent in self._recent.items()
            if len(recent) > _REMEMBERED or any(_conflict(each, instruction) for each in recent)
        ]
        for other in pending:
            del self._recent[other]
        return [flag for other in pending if self._enabled for flag in hand_over(other, Pipe.S)]


def _conflict(other: Instruction, access: ScalarAccess) -> bool:
    footprints = other.writes if access.value is None else (*other.writes, *other.reads)
    return any(
        each.base.space is Space.UB and each.base.address <= access.element.address < each.end
        for each in footprints
    )
