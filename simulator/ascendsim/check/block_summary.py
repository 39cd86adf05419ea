"""Summaries of the blocks of library code, for runs without values.

The Matmul object issues the same few blocks of instructions over and over. Each is checked in full
the first time. After that, its accesses to the library's private buffers are left out, since it
uses them the same way each time. Its flags and all its other accesses are still followed.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ascendsim.check.operand_cache import OperandCache, Operands
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Instruction, Pipe
from ascendsim.isa.operands import Footprint, Space
from ascendsim.isa.scalar import CacheFlush
from ascendsim.isa.sync import Await, Barrier, Signal


class Summary(NamedTuple):
    """`needs` says how often each flag must be set beforehand for none of the waits to block."""

    needs: list[tuple[Flag, int]]
    steps: list[tuple[Flag | None, Flag | None, Operands | None]]  # a wait, a set or a touch


def summarise(
    instructions: Iterable[tuple[Instruction, Pipe]],
    private: Sequence[tuple[Space, range]],
    cache: OperandCache,
) -> Summary | None:
    """None if the instructions do more than a Matmul's inner loop does."""

    def is_followed(footprint: Footprint) -> bool:
        base = footprint.base
        return not any(base.space is space and base.address in at for space, at in private)

    needs: Counter[Flag] = Counter()
    spare: Counter[Flag] = Counter()
    steps: list[tuple[Flag | None, Flag | None, Operands | None]] = []
    for instruction, pipe in instructions:
        if isinstance(instruction, Signal | Await | CacheFlush) or instruction.settles_scalar:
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
        operands = cache.add(instruction, pipe)
        if touched := [each for each in operands.touched if is_followed(each[0])]:
            steps.append((None, None, operands._replace(touched=touched)))
        for flag in instruction.sets:
            steps.append((None, flag, None))
            spare[flag] += 1
    return Summary(list(needs.items()), steps)
