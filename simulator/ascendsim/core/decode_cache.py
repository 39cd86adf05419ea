"""Checks, counts and prices the instructions of a launch, each distinct one only once.

Kernels are loops over a few buffers, so apart from copies to and from GM nearly every instruction
has been seen before, on this core or on another.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from ascendsim.check.block_summary import Outline
from ascendsim.check.operands import OperandChecker
from ascendsim.core.grid import CoreKind
from ascendsim.isa.instruction import Instruction, Pipe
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
    uses: int = 1
    steps: dict[int, list[Step]] = field(default_factory=dict)  # by the scalar cycles before them


@dataclass(eq=False, slots=True)
class InstructionBlock:
    """Instructions of library code, which are issued together any number of times."""

    instructions: list[tuple[Instruction, Pipe]]
    steps: list[Step]
    uses: int = 0
    outline: Outline | None = None


class DecodeCache:
    def __init__(self, soc: Soc, operands: OperandChecker):
        self.known: defaultdict[CoreKind, dict[Hashable, Decoded]] = defaultdict(dict)
        self.bundles: dict[Hashable, InstructionBlock] = {}
        self._soc = soc
        self._operands = operands
        self._tally = Tally()

    def admit(self, instruction: Instruction, pipe: Pipe, site: Location, kind: CoreKind) -> None:
        """Check and count an instruction. One that is warned of is checked every time."""
        if self._operands.check(instruction, site) and (signature := instruction.signature):
            known = self.known[kind]
            if len(known) >= _MOST_KEPT:
                self._count_and_forget()
            known[site, signature] = Decoded(instruction, pipe)
        else:
            self._tally.add(instruction)

    def steps(self, instruction: Instruction, pipe: Pipe, site: Location, delay: int) -> list[Step]:
        """The scalar unit spends `delay` cycles on other work before it issues them."""
        steps = price(instruction, pipe, site, self._soc)
        steps[0].issue_cycles += delay
        for step in steps:
            step.instruction = instruction
        return steps

    def bundle(
        self, key: Hashable, instructions: Iterable[Instruction], site: Location
    ) -> InstructionBlock:
        bundle = InstructionBlock([], [])
        delay = 0  # scalar work needs no step of its own: it delays the next one's issue
        for instruction in instructions:
            pipe = instruction.pipe_on(self._soc)
            self._operands.check(instruction, site)
            bundle.instructions.append((instruction, pipe))
            steps = self.steps(instruction, pipe, site, delay)
            delay = steps[0].issue_cycles if (steps[0].kind, pipe) == (WORK, Pipe.S) else 0
            if not delay:
                bundle.steps += steps
        if delay:
            bundle.steps.append(Step(WORK, int(Pipe.S), delay, site))
        self.keep(key, bundle)
        return bundle

    def keep(self, key: Hashable, bundle: InstructionBlock) -> None:
        if len(self.bundles) >= _MOST_KEPT:
            self._count_and_forget()
        self.bundles[key] = bundle

    def tally(self) -> Tally:
        self._count_and_forget()
        return self._tally

    def _count_and_forget(self) -> None:
        for known in self.known.values():
            for each in known.values():
                self._tally.add(each.instruction, each.uses)
            known.clear()
        for bundle in self.bundles.values():
            for instruction, _ in bundle.instructions:
                self._tally.add(instruction, bundle.uses)
        self.bundles.clear()
