"""The synchronisation that compilers put into a kernel, for accesses to the UB.

`auto_sync`, of the vendor's C++ compiler, orders the scalar unit against V, MTE2 and MTE3.
pyasc's `insert_sync` orders those three against each other too. Neither looks at GM.

How exact their analysis is, is not published. Here two accesses depend on each other if one is a
write and their spans, from first block to last, meet. The flags go just before the later one.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from ascendsim.core.state import Piece
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Space
from ascendsim.isa.sync import Barrier, flag_pair

_PIPES = (Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3)
_PAIRS = {(a, b): 4 * i + j for i, a in enumerate(_PIPES) for j, b in enumerate(_PIPES)}
_FLAG_ID = 255  # a private flag that no other library code uses
_MOST_BLOCKS = 1 << 25  # of the largest UB that a profile may have
_BARRIERS = {pipe: Barrier(pipe) for pipe in _PIPES}  # known by identity, when they come back

Blocks: TypeAlias = tuple[int, int]  # of the UB, one bit each: those read, and those written


def blocks_of(instruction: Instruction, pipe: Pipe, all_pipes: bool) -> Blocks | None:
    """None for an instruction that the compiler's analysis passes over."""
    if pipe not in _PIPES:
        return None
    if type(instruction) is Barrier:
        return (0, 0) if all_pipes or instruction.pipe is None else None
    blocks = block_bits(instruction.reads), block_bits(instruction.writes)
    return blocks if any(blocks) else None


def block_bits(footprints: Iterable[Footprint], to_tensor_end: bool = False) -> int:
    bits = 0
    for each in footprints:
        if each.base.space is Space.UB:
            end = max(each.end, each.base.limit) if to_tensor_end else each.end
            first, stop = each.base.address // BLOCK_BYTES, -(-end // BLOCK_BYTES)
            if 0 <= first < stop <= _MOST_BLOCKS:
                bits |= (1 << stop) - (1 << first)
    return bits


class AutoSync(Piece):
    def __init__(self, all_pipes: bool):
        self._all_pipes = all_pipes
        # For each pair of pipes: what the first has touched, and later work of the second is not
        # yet ordered after.
        self._read, self._written = [0] * len(_PAIRS), [0] * len(_PAIRS)

    def before(self, instruction: Instruction, pipe: Pipe, blocks: Blocks) -> Sequence[Instruction]:
        """The synchronisation that goes in front of an instruction."""
        if type(instruction) is Barrier:
            if instruction is not _BARRIERS[pipe]:
                self._note_barrier(instruction.pipe)
            return ()
        read, written, all_pipes = self._read, self._written, self._all_pipes
        reads, writes = blocks
        others = _PIPES if all_pipes or pipe is Pipe.S else (Pipe.S,)
        inserted: list[Instruction] = []
        for other in others:
            if other is not pipe and self._clear_conflict(_PAIRS[other, pipe], reads, writes):
                inserted += flag_pair(other, pipe, _FLAG_ID)
                for third in _PIPES if all_pipes else ():  # order is transitive
                    read[_PAIRS[third, pipe]] &= read[_PAIRS[third, other]]
                    written[_PAIRS[third, pipe]] &= written[_PAIRS[third, other]]
        if all_pipes and pipe is not Pipe.S and self._clear_conflict(_PAIRS[pipe, pipe], *blocks):
            inserted.append(_BARRIERS[pipe])
        for other in others:
            read[_PAIRS[pipe, other]] |= reads
            written[_PAIRS[pipe, other]] |= writes
        return inserted

    def _clear_conflict(self, pair: int, reads: int, writes: int) -> bool:
        """Whether an access needs these pipes to be ordered, as they then are."""
        if conflict := bool(self._written[pair] & (reads | writes) or self._read[pair] & writes):
            self._read[pair] = self._written[pair] = 0
        return conflict

    def _note_barrier(self, pipe: Pipe | None) -> None:
        for (src, dst), pair in _PAIRS.items():
            if src is dst is pipe or (pipe is None and src is not Pipe.S):
                self._read[pair] = self._written[pair] = 0
