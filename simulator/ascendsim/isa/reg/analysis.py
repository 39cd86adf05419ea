"""What a vector function's record tells before it has values: its masks, and which bytes matter.

A load reads a whole register even where the tail of a tensor is shorter. Only the bytes that reach
a store count as read, so the surplus neither races nor leaves its buffer.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import arithmetic, lanes
from ascendsim.isa.reg.program import (
    ALL_BYTES,
    REGISTER_BYTES,
    Form,
    Program,
    RegisterInstruction,
    Role,
    as_bits,
    as_flags,
    running_bytes,
    value_of,
    whole_lanes,
)


class Span(NamedTuple):
    """A set of UB bytes, as bits from `address` on."""

    address: int
    bits: int

    @property
    def end(self) -> int:
        return self.address + self.bits.bit_length()

    def blocks(self) -> list[int]:
        """The 32-byte blocks that it has bytes in."""
        first, start = divmod(self.address, BLOCK_BYTES)
        data = (self.bits << start).to_bytes(
            -(-(start + self.bits.bit_length()) // BLOCK_BYTES) * 4, "little"
        )
        return [first + i for i, word in enumerate(memoryview(data).cast("I")) if word]

    def meets(self, other: "Span") -> bool:
        first, second = (self, other) if self.address <= other.address else (other, self)
        return bool(first.bits >> second.address - first.address & second.bits)


class Analysis:
    """`bounds` has the bits that each mask may have set; those in `constants` have just these.
    `needed` has the bytes of each value that may reach a store. `spans` has the bytes of each
    access whose addresses are not data."""

    def __init__(self, program: Program):
        self.program = program
        self.bounds: dict[int | None, int] = {None: ALL_BYTES}
        self.constants: set[int | None] = {None}
        self.needed = [0] * value_of(len(program))
        self.spans: dict[int, Span] = {}
        for index, instruction in enumerate(program):
            self._note_masks(value_of(index), instruction)
        for index in reversed(range(len(program))):
            self._note_needs(index, program[index])

    def bound(self, mask: int | None) -> int:
        return self.bounds.get(mask, ALL_BYTES)

    def running(self, instruction: RegisterInstruction) -> int:
        """The bytes of the lanes that may run."""
        return _running(instruction.form, self.bound(instruction.mask))

    def runs_all(self, instruction: RegisterInstruction) -> bool:
        return instruction.mask in self.constants and self.running(instruction) == ALL_BYTES

    def _note_masks(self, value: int, instruction: RegisterInstruction) -> None:
        operation = instruction.form.operation
        if operation in (lanes.create_mask, lanes.update_mask):
            self.bounds[value] = lanes.constant_mask(
                instruction.form, min(instruction.amount, REGISTER_BYTES)
            )
            self.constants.add(value)
        elif operation.role is Role.LANEWISE and "m" in operation.results:
            self.bounds[value + operation.results.index("m")] = self.running(instruction)

    def _note_needs(self, index: int, instruction: RegisterInstruction) -> None:
        form, needed, value = instruction.form, self.needed, value_of(index)
        operation, sources = form.operation, instruction.sources
        role, wanted = operation.role, needed[value] | needed[value + 1]
        used = ALL_BYTES if wanted or role is Role.STORE else 0
        if operation.pattern is not None:
            if role is Role.LOAD and not operation.compute and operation.results.startswith("r"):
                used = needed[value] | (needed[value + 1] << REGISTER_BYTES) * (
                    operation.results == "rr"
                )
            elif role is Role.STORE or not operation.results:
                used = -1
            used, bits = _touched(form, instruction.amount, self.bound(instruction.mask), used)
            self.spans[index] = Span(instruction.address, bits)
            used = (
                ALL_BYTES
                if used and operation.compute
                else (used | used >> REGISTER_BYTES) & ALL_BYTES
            )
        elif role in (Role.LANEWISE, Role.SELECT):
            used = whole_lanes(wanted, form.width)
            if form.merges:
                is_known = instruction.mask in self.constants
                needed[instruction.old[0]] |= (
                    used & ~self.running(instruction) if is_known else used
                )
            if role is Role.LANEWISE:
                used &= self.running(instruction)
        elif role is Role.REDUCE:
            used &= self.running(instruction)
        elif operation is lanes.mask_from_bits and used:
            size = REGISTER_BYTES // form.width // 8
            used = (1 << size) - 1 << size * form.options[0]
        elif operation is lanes.broadcast and used:
            used = whole_lanes(1 << (REGISTER_BYTES - 1) * form.options[0], form.width)
            needed[instruction.old[0]] |= wanted * form.merges
        if role is Role.SELECT and instruction.mask in self.constants:
            needed[sources[0]] |= used & self.running(instruction)
            needed[sources[1]] |= used & ~self.running(instruction)
        else:
            for source in sources:
                needed[source] |= used
        if operation.reads_old:
            needed[instruction.old[0]] |= used if role is Role.LANEWISE else wanted
        if instruction.mask is not None and (wanted or role is Role.STORE):
            needed[instruction.mask] = ALL_BYTES


@lru_cache(maxsize=4096)
def _running(form: Form, mask: int) -> int:
    width = form.source_type.size_bytes if form.operation.role is Role.REDUCE else form.width
    return running_bytes(mask, width, arithmetic.slot_bytes(form))


@lru_cache(maxsize=4096)
def _touched(form: Form, count: int, mask: int, wanted: int) -> tuple[int, int]:
    """Of the wanted bytes of an access's registers, those that it moves; and their bytes in the
    UB."""
    assert form.operation.pattern is not None
    offsets, _, mask_bits = form.operation.pattern(form, count)
    moves = (offsets >= 0) & as_flags(wanted & (1 << len(offsets)) - 1, len(offsets))
    if mask_bits is not None:
        moves &= as_flags(mask)[mask_bits]
    touched = np.zeros(max(offsets.max(), 0) + 1, np.bool_)
    touched[offsets[moves]] = True
    return as_bits(moves), as_bits(touched)
