"""Library loops in outline, for runs without values.

The Matmul object issues the same few bundles of instructions over and over. Each is checked in
full the first time. After that only its flags and its accesses to GM and the UB are followed: the
buffers in L1 and L0 are the library's own, and it uses them the same way each time.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Instruction, Pipe
from ascendsim.isa.operands import Footprint, Space
from ascendsim.isa.scalar import CacheFlush
from ascendsim.isa.sync import Barrier, Signal

_FOLLOWED = (Space.GM, Space.UB)


class Touch(NamedTuple):
    reads: Sequence[Footprint]
    writes: Sequence[Footprint]
    pipe: int
    name: str
    loads: bool  # it is one copy from GM and no more, as nearly all are


class Outline(NamedTuple):
    """`needs` says how often each flag must be set beforehand for none of the waits to block."""

    needs: list[tuple[Flag, int]]
    steps: list[tuple[Flag | None, Flag | None, Touch | None]]  # a wait, a set or a touch


def outline(instructions: Iterable[tuple[Instruction, Pipe]]) -> Outline | None:
    """None if the instructions do more than a Matmul's inner loop does."""
    needs: Counter[Flag] = Counter()
    spare: Counter[Flag] = Counter()
    steps: list[tuple[Flag | None, Flag | None, Touch | None]] = []
    for instruction, pipe in instructions:
        if isinstance(instruction, Signal | CacheFlush) or instruction.settles_scalar:
            return None
        if type(instruction) is Barrier:
            if instruction.pipe is None:
                return None
            itself = Flag(pipe, pipe, FIRST_PRIVATE_ID)
            steps += [(None, itself, None), (itself, None, None)]
        for flag in instruction.waits:
            steps.append((flag, None, None))
            if spare[flag]:
                spare[flag] -= 1
            else:
                needs[flag] += 1
        reads, writes = instruction.reads, instruction.writes
        if reads or writes:
            reads = [each for each in reads if each.base.space in _FOLLOWED]
            writes = [each for each in writes if each.base.space in _FOLLOWED]
            if reads or writes:
                spaces = [each.base.space for each in reads]
                loads = pipe is Pipe.MTE2 and not writes and spaces == [Space.GM]
                steps.append((None, None, Touch(reads, writes, int(pipe), instruction.name, loads)))
        for flag in instruction.sets:
            steps.append((None, flag, None))
            spare[flag] += 1
    return Outline(list(needs.items()), steps)
