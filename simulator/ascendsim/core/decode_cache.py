"""Checks, counts and prices the instructions of a launch, each distinct one only once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Final, TypeAlias

import numpy as np

from ascendsim.check.operands import OperandChecker
from ascendsim.check.screen import Moved
from ascendsim.core.arguments import is_on_host, note_store
from ascendsim.core.autosync import Blocks, blocks_of
from ascendsim.core.code_size import CodeSize
from ascendsim.core.grid import CoreKind, Grid
from ascendsim.core.state import is_atom
from ascendsim.core.vector_order import VectorUse, vector_use
from ascendsim.isa.instruction import Instruction, Move, Pipe, all_fields
from ascendsim.isa.operands import Pointer, Region, Space
from ascendsim.isa.scalar import CacheFlush
from ascendsim.isa.sync import Await, Signal
from ascendsim.report.traffic import Tally
from ascendsim.soc import Soc
from ascendsim.source import Location
from ascendsim.timing.pricing import drain_step, price
from ascendsim.timing.steps import WORK, Placed, Step, Transfer

_MOST_KEPT = 8192
_HEARD_ELSEWHERE = (CacheFlush, Signal, Await)
_new = tuple.__new__
_STEP_FIELDS = [each.name for each in fields(Step) if each.init]

# When an instruction has to retire, from the latest to the earliest. They are plain integers
# because every instruction compares them.
LOCAL: Final = 0  # at any time
AT_TRANSFER: Final = 1  # a copy to or from GM: by the time that the transfer starts
AT_ONCE: Final = 2  # it changes an object that the kernel may look at
IN_TURN: Final = 3  # at once, and after all that other cores have issued earlier

Issued: TypeAlias = tuple[Instruction, Pipe, Location]


@dataclass(eq=False, slots=True)
class Decoded:
    """Instructions that have passed their checks. One alone stands for all that have its line and
    its signature. `count` is what they count toward the limit on instructions."""

    issued: Sequence[Issued]
    steps: list[Step]
    retires: int
    count: int = 1
    blocks: Blocks | None = None  # for the automatic sync
    uses: int = 0  # that are not in the tally yet
    delayed: dict[int, list[Step]] = field(default_factory=dict)  # by the scalar cycles before them
    copies: list["GmCopy"] | None = None
    vector_use: VectorUse | None = None
    drained: "Decoded | None" = None

    def after_drain(self) -> "Decoded":
        """The same vector call, if it has to wait for the end of the earlier ones."""
        steps = [drain_step(self.steps[0].site), *self.steps]
        self.drained = Decoded(self.issued, steps, self.retires)
        return self.drained

    def after(self, delay: int) -> list[Step]:
        """The steps, if the scalar unit spends `delay` cycles on other work before them."""
        steps = self.delayed[delay] = self.steps
        if delay:
            first = Step(*[getattr(steps[0], name) for name in _STEP_FIELDS])
            first.issue_cycles += delay
            steps = self.delayed[delay] = [first, *steps[1:]]
        return steps

    def transfers(self) -> Iterator[tuple[int, int]]:
        """For each: the number of its instruction, and its place among the steps."""
        numbers = iter(range(len(self.issued)))
        for place, step in enumerate(self.steps):
            if step.transfer is not None:
                yield next(x for x in numbers if self.issued[x][0] is step.instruction), place

    def find_copies(self) -> None:
        """Prepare its copies to and from GM for being issued at other addresses."""
        self.copies = [GmCopy(self, number, place) for number, place in self.transfers()]


def gm_side(instruction: Instruction) -> Region | None:
    """Of a copy that has one side in GM, and nothing else there."""
    if not isinstance(instruction, Move):
        return None
    in_gm = [x for x in (*instruction.reads, *instruction.writes) if x.base.space is Space.GM]
    sides = (instruction.dst, instruction.src)
    return next((x for x in sides if len(in_gm) == 1 and in_gm[0] is x), None)


class GmCopy:
    """Makes the instruction and the transfer of a copy anew, with its side in GM moved."""

    def __init__(self, decoded: Decoded, number: int, place: int):
        """Its `number` among the instructions, and the `place` of its transfer among the steps."""
        self._issued, step = decoded.issued[number], decoded.steps[place]
        assert step.transfer is not None
        instruction, region = self._issued[0], step.transfer.region
        self.number, self.region, self._place = number, region, place
        values: Any = all_fields(instruction)
        self._kind, *self._fields = values
        self._side = 0 if step.transfer.is_write else 1  # a `Move` starts with dst and src
        self._others = [
            i
            for i, x in enumerate(decoded.steps)
            if x.instruction is instruction and not x.transfer
        ]
        self._step = [getattr(step, name) for name in _STEP_FIELDS]
        self._transfer = step.transfer[1:]
        allocation = region.base.allocation
        self._notes_store = step.transfer.is_write and is_on_host(allocation)

    def move(self, shift: int, issued: list[Any], steps: list[Any], is_brief: bool) -> Transfer:
        """Put them into these lists, `shift` bytes on. If `is_brief`, the instruction is made only
        when the checker asks for it."""
        base, row_bytes, rows, pitch_bytes = self.region
        space, address, dtype, limit, allocation, bypass_l2, atomic = base
        base = _new(Pointer, (space, address + shift, dtype, limit, allocation, bypass_l2, atomic))
        region = _new(Region, (base, row_bytes, rows, pitch_bytes))
        transfer = _new(Transfer, (region, *self._transfer))
        if self._notes_store:
            note_store(region)
        (_, pipe, site), like = self._issued, steps[self._place]
        if is_brief:
            moved = _new(Moved, (self._issued, region, self._side == 0))
            issued[self.number] = moved, None, site
            steps[self._place] = _new(Placed, (like, transfer, None))
            return transfer
        self._fields[self._side] = region
        instruction = self._kind(*self._fields)
        issued[self.number] = instruction, pipe, site
        step = steps[self._place] = Step(*self._step)
        step.issue_cycles, step.instruction, step.transfer = (
            like.issue_cycles,
            instruction,
            transfer,
        )
        for place in self._others:
            steps[place] = Step(*[getattr(steps[place], name) for name in _STEP_FIELDS])
            steps[place].instruction = instruction
        return transfer


def is_self_contained(instruction: Instruction) -> bool:
    """Whether it holds values only, and no object that changes or that one core owns."""
    values: Any = all_fields(instruction)
    return all(map(_is_value, map(type, values[1:]))) and not isinstance(
        instruction, Signal | Await
    )


@cache
def _is_value(kind: type) -> bool:
    is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    return is_frozen or is_atom(kind) or issubclass(kind, tuple | float | np.generic)


class DecodeCache:
    """What is warned of is never kept, so that every time counts."""

    def __init__(self, soc: Soc, grid: Grid, operands: OperandChecker, keeps: bool):
        self.decoded: defaultdict[CoreKind, dict[Hashable, Decoded]] = defaultdict(dict)
        self.tally = Tally()
        self.code_size = CodeSize()
        self._soc = soc
        self._shared_spaces = grid.shared_spaces(soc) - {Space.GM}
        self._operands = operands
        self._keeps = keeps

    def decode(
        self, kind: CoreKind, key: Hashable | None, issued: Issued, all_pipes: bool | None
    ) -> Decoded:
        """Check and count an instruction. `all_pipes` is None if no compiler inserts sync."""
        instruction, pipe, site = issued
        passes = self._operands.check(instruction, site)
        decoded = Decoded((issued,), self._steps(issued), self._retires(instruction))
        self.code_size.add(kind, instruction, site, decoded.steps[0].issue_cycles)
        if all_pipes is not None:
            decoded.blocks = blocks_of(instruction, pipe, all_pipes)
        decoded.vector_use = vector_use(instruction, pipe, self._soc, all_pipes is not None)
        if passes and key and self._keeps and not any(x.transfer for x in decoded.steps):
            if len(self.decoded[kind]) >= _MOST_KEPT:
                self.forget()
            self.decoded[kind][key] = decoded
        self.tally.add(instruction)
        return decoded

    def decode_block(
        self, instructions: Iterable[Instruction], site: Location
    ) -> tuple[Decoded, bool]:
        """Library code, and whether it passes without a warning. It is not counted."""
        issued, steps, retires, passes = [], [], LOCAL, True
        delay = 0  # scalar work needs no step of its own: it delays the next one's issue
        for instruction in instructions:
            pipe = instruction.pipe_on(self._soc)
            passes &= self._operands.check(instruction, site)
            issued.append((instruction, pipe, site))
            retires = max(retires, self._retires(instruction))
            own = self._steps(issued[-1])
            own[0].issue_cycles += delay
            delay = own[0].issue_cycles if (own[0].kind, pipe) == (WORK, Pipe.S) else 0
            if not delay:
                steps += own
        if delay:
            steps.append(Step(WORK, int(Pipe.S), delay, site))
        block = Decoded(issued, steps, retires)
        return block, passes

    def count(self, decoded: Decoded) -> None:
        if decoded.uses:
            for instruction, _, _ in decoded.issued:
                self.tally.add(instruction, decoded.uses)
        decoded.uses = 0

    def forget(self) -> None:
        for known in self.decoded.values():
            for decoded in known.values():
                self.count(decoded)
            known.clear()

    def _steps(self, issued: Issued) -> list[Step]:
        steps = price(*issued, self._soc)
        for step in steps:
            step.instruction = issued[0]
        return steps

    def _retires(self, instruction: Instruction) -> int:
        """What it stores to GM is noted."""
        writes, in_gm, shared = instruction.writes, False, isinstance(instruction, _HEARD_ELSEWHERE)
        for footprint in writes:
            if footprint.base.allocation is not None and footprint.base.allocation.data is None:
                note_store(footprint)
        for footprint in (*instruction.reads, *writes):
            base = footprint.base
            if base.space is Space.GM:
                in_gm = True
            elif base.allocation is not None or base.space in self._shared_spaces:
                shared = True
        if shared or (in_gm and not (gm_side(instruction) and is_self_contained(instruction))):
            return IN_TURN
        return AT_TRANSFER if in_gm else LOCAL if is_self_contained(instruction) else AT_ONCE
