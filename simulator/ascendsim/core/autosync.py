"""The synchronisation that compilers put into a kernel, for accesses to the UB.

`auto_sync`, of the vendor's C++ compiler, orders the scalar unit against V, MTE2 and MTE3.
pyasc's `insert_sync` orders those three against each other too. Neither looks at GM.

How exact their analysis is, is not published. Here two accesses depend on each other if one is a
write and their spans, from first block to last, meet. The flags go just before the later one.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Space
from ascendsim.isa.scalar import ScalarAccess
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag, flag_pair

_PIPES = (Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3)
_FLAGS = (SetFlag, WaitFlag)
_FLAG_ID = 255  # a private flag that no other library code uses
_MOST_BLOCKS = 1 << 25  # of the largest UB that a profile may have
_BACKLOG = 64
_BARRIERS = {pipe: Barrier(pipe) for pipe in _PIPES}  # known by identity, when they come back


@dataclass(slots=True)
class _Blocks:
    """Blocks of the UB, one bit each."""

    read: int = 0
    written: int = 0

    @classmethod
    def of(cls, instruction: Instruction) -> "_Blocks":
        return cls(_bits(instruction.reads), _bits(instruction.writes))

    def conflict(self, other: "_Blocks") -> bool:
        return bool(self.written & (other.read | other.written) or self.read & other.written)

    def add(self, other: "_Blocks") -> None:
        self.read |= other.read
        self.written |= other.written

    def keep(self, other: "_Blocks") -> None:
        self.read &= other.read
        self.written &= other.written


def _bits(footprints: Iterable[Footprint]) -> int:
    bits = 0
    for each in footprints:
        first, stop = each.base.address // BLOCK_BYTES, -(-each.end // BLOCK_BYTES)
        if each.base.space is Space.UB and 0 <= first < stop <= _MOST_BLOCKS:
            bits |= (1 << stop) - (1 << first)
    return bits


class AutoSync:
    def __init__(self, auto_sync: bool, insert_sync: bool, keeps_backlog: bool):
        self.watch: Callable[[Instruction, Pipe], None] | None = None  # sees every instruction
        self._enabled = auto_sync or insert_sync
        self._all_pipes = insert_sync
        # What the first pipe has touched, and later work of the second is not yet ordered after.
        self._pending = {(a, b): _Blocks() for a in _PIPES for b in _PIPES}
        # Most kernels make no scalar access, so footprints are not looked at until one does, or
        # until many different instructions wait. One that recurs waits only once.
        self._exact = insert_sync or not keeps_backlog
        self._backlog: dict[Pipe, dict[Hashable, Instruction]] = {pipe: {} for pipe in _PIPES}

    def before(self, instruction: Instruction, pipe: Pipe) -> Sequence[Instruction]:
        """The synchronisation that goes in front of an instruction."""
        if self.watch is not None:
            self.watch(instruction, pipe)
        if not self._enabled or pipe not in self._backlog or type(instruction) in _FLAGS:
            return ()
        if type(instruction) is Barrier:
            if instruction is not _BARRIERS[pipe]:
                self._note_barrier(instruction.pipe)
        elif self._exact:
            return self._order(_Blocks.of(instruction), pipe)
        elif type(instruction) is ScalarAccess and instruction.element.space is Space.UB:
            self._exact = True
            for each in _PIPES:
                self._catch_up(each)
            return self._order(_Blocks.of(instruction), pipe)
        elif pipe is not Pipe.S:
            backlog = self._backlog[pipe]
            backlog[instruction.signature or id(instruction)] = instruction
            if len(backlog) > _BACKLOG:
                self._catch_up(pipe)
        return ()

    def _catch_up(self, pipe: Pipe) -> None:
        for instruction in self._backlog[pipe].values():
            self._pending[pipe, Pipe.S].add(_Blocks.of(instruction))
        self._backlog[pipe].clear()

    def _note_barrier(self, pipe: Pipe | None) -> None:
        if pipe is not None:
            self._pending[pipe, pipe] = _Blocks()
            return
        for src, dst in self._pending:
            if src is not Pipe.S:
                self._pending[src, dst] = _Blocks()
                self._backlog[src].clear()

    def _order(self, touched: _Blocks, pipe: Pipe) -> Sequence[Instruction]:
        if not (touched.read or touched.written):
            return ()
        pending = self._pending
        others = _PIPES if self._all_pipes or pipe is Pipe.S else (Pipe.S,)
        inserted: list[Instruction] = []
        for other in others:
            if other is not pipe and pending[other, pipe].conflict(touched):
                inserted += flag_pair(other, pipe, _FLAG_ID)
                pending[other, pipe] = _Blocks()
                for third in _PIPES if self._all_pipes else ():  # order is transitive
                    pending[third, pipe].keep(pending[third, other])
        if self._all_pipes and pipe is not Pipe.S and pending[pipe, pipe].conflict(touched):
            inserted.append(_BARRIERS[pipe])
            pending[pipe, pipe] = _Blocks()
        for other in others:
            pending[pipe, other].add(touched)
        return inserted
