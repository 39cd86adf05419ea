"""Checks, counts and prices the instructions of a launch, each distinct one only once.

Kernels are loops over a few buffers, so apart from copies to and from GM nearly every instruction
has been seen before, on this core or on another.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from ascendsim.check.block_summary import Summary
from ascendsim.check.operands import OperandChecker
from ascendsim.core.arguments import note_store
from ascendsim.core.grid import CoreKind, Grid
from ascendsim.core.shortcuts import Shortcuts
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.scalar import CacheFlush
from ascendsim.isa.sync import Await, Signal
from ascendsim.report.traffic import Tally
from ascendsim.soc import Soc
from ascendsim.source import Location
from ascendsim.timing.pricing import price
from ascendsim.timing.steps import WORK, Step

_MOST_KEPT = 8192


@dataclass(eq=False, slots=True)
class Decoded:
    """An instruction that passed its checks, and stands for all of its line and signature."""

    instruction: Instruction
    pipe: Pipe
    is_shared: bool  # another core may reach the same memory
    uses: int = 1
    steps: dict[int, list[Step]] = field(default_factory=dict)  # by the scalar cycles before them


@dataclass(eq=False, slots=True)
class InstructionBlock:
    """Instructions of library code, which are issued together any number of times."""

    instructions: list[tuple[Instruction, Pipe]]
    steps: list[Step]
    is_shared: bool = False
    uses: int = 0
    summary: Summary | None = None


class DecodeCache:
    """What is warned of is never kept, so that every time counts."""

    def __init__(self, soc: Soc, grid: Grid, operands: OperandChecker, shortcuts: Shortcuts):
        self.decoded: defaultdict[CoreKind, dict[Hashable, Decoded]] = defaultdict(dict)
        self.blocks: dict[Hashable, InstructionBlock] = {}
        self._soc = soc
        self._shared_spaces = grid.shared_spaces(soc)
        self._operands = operands
        self._shortcuts = shortcuts
        self._tally = Tally()

    def decode(
        self,
        key: tuple[Hashable, Hashable | None],
        instruction: Instruction,
        pipe: Pipe,
        site: Location,
        kind: CoreKind,
    ) -> Decoded:
        """Check and count an instruction. `key` is its place and its signature."""
        decoded = Decoded(instruction, pipe, self._note_sharing(instruction))
        if self._operands.check(instruction, site) and key[1] and self._shortcuts.decode_cache:
            if len(self.decoded[kind]) >= _MOST_KEPT:
                self._count_and_forget()
            self.decoded[kind][key] = decoded
        else:
            self._tally.add(instruction)
        return decoded

    def steps(self, instruction: Instruction, pipe: Pipe, site: Location, delay: int) -> list[Step]:
        """The scalar unit spends `delay` cycles on other work before it issues them."""
        steps = price(instruction, pipe, site, self._soc)
        steps[0].issue_cycles += delay
        for step in steps:
            step.instruction = instruction
        return steps

    def decode_block(
        self, key: Hashable, instructions: Iterable[Instruction], site: Location
    ) -> InstructionBlock:
        block, passes = InstructionBlock([], []), True
        delay = 0  # scalar work needs no step of its own: it delays the next one's issue
        for instruction in instructions:
            pipe = instruction.pipe_on(self._soc)
            passes &= self._operands.check(instruction, site)
            block.instructions.append((instruction, pipe))
            block.is_shared |= self._note_sharing(instruction)
            steps = self.steps(instruction, pipe, site, delay)
            delay = steps[0].issue_cycles if (steps[0].kind, pipe) == (WORK, Pipe.S) else 0
            if not delay:
                block.steps += steps
        if delay:
            block.steps.append(Step(WORK, int(Pipe.S), delay, site))
        if passes and self._shortcuts.instruction_blocks:
            if len(self.blocks) >= _MOST_KEPT:
                self._count_and_forget()
            self.blocks[key] = block
        else:
            for instruction, _ in block.instructions:
                self._tally.add(instruction)
        return block

    def tally(self) -> Tally:
        self._count_and_forget()
        return self._tally

    def _count_and_forget(self) -> None:
        for decoded in self.decoded.values():
            for each in decoded.values():
                self._tally.add(each.instruction, each.uses)
            decoded.clear()
        for block in self.blocks.values():
            for instruction, _ in block.instructions:
                self._tally.add(instruction, block.uses)
        self.blocks.clear()

    def _note_sharing(self, instruction: Instruction) -> bool:
        """Whether another core may notice it. What it stores to GM is noted."""
        writes = instruction.writes
        for footprint in writes:
            if footprint.base.allocation is not None and footprint.base.allocation.data is None:
                note_store(footprint)
        for footprint in (*instruction.reads, *writes):
            if footprint.base.allocation is not None or footprint.base.space in self._shared_spaces:
                return True
        return isinstance(instruction, CacheFlush | Signal | Await)
