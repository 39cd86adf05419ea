"""A vector function, which the scalar unit queues as one instruction of the V pipe."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ascendsim.isa.instruction import Instruction, Memory, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.reg.analysis import Analysis, Span
from ascendsim.isa.reg.batches import Batch, Machine, StrayIndexError, batches_of
from ascendsim.isa.reg.program import Program, Role, as_bits, as_flags
from ascendsim.isa.scattered import Scattered
from ascendsim.isa.vector import alu_of
from ascendsim.numerics.dtypes import UINT8, Array
from ascendsim.soc import Soc

_MOST_REGIONS = 16


class Body(Analysis):
    """All that follows from a function's record. Calls that differ only in scalars share one."""

    def __init__(self, program: Program, soc: Soc):
        super().__init__(program)
        self.ub = Pointer(Space.UB, 0, UINT8, capacity_bytes(Space.UB, soc))
        accesses = (
            i for i, x in enumerate(program) if x.form.operation.role in (Role.LOAD, Role.STORE)
        )
        self.addresses_are_data = [index for index in accesses if index not in self.spans]

    @cached_property
    def batches(self) -> tuple[list[Batch], dict[int, int]]:
        return batches_of(self)

    @cached_property
    def footprints(self) -> tuple[list[Footprint], list[Footprint]]:
        return self.footprints_with({})

    def footprints_with(self, more: dict[int, Span]) -> tuple[list[Footprint], list[Footprint]]:
        """What it reads and what it writes."""
        spans = [(self.program[i].form.operation.role, x) for i, x in (self.spans | more).items()]
        reads, writes = (
            [x for role, x in spans if role is each] for each in (Role.LOAD, Role.STORE)
        )
        return self._merged(reads), self._merged(writes)

    def _merged(self, spans: Iterable[Span]) -> list[Footprint]:
        touched = np.zeros(self.ub.limit + 2, np.bool_)
        for span in set(spans):
            if span.bits:
                touched[span.address + 1 : span.end + 1] |= as_flags(
                    span.bits, span.bits.bit_length()
                )
        edges = np.flatnonzero(touched[1:] != touched[:-1])
        starts, sizes = edges[::2], edges[1::2] - edges[::2]
        if len(starts) <= _MOST_REGIONS:
            return [
                Region(self.ub.plus_bytes(int(x)), int(y))
                for x, y in zip(starts, sizes, strict=True)
            ]
        groups = ((starts[sizes == size].astype(np.int64), int(size)) for size in np.unique(sizes))
        return [
            Scattered(self.ub.plus_bytes(int(x[0])), (x - x[0]).tobytes(), size)
            for x, size in groups
        ]


def span_of(addresses: Array) -> Span:
    if not addresses.size:
        return Span(0, 0)
    flags = np.zeros(np.ptp(addresses) + 1, np.bool_)
    flags[addresses - addresses.min()] = True
    return Span(int(addresses.min()), as_bits(flags))


@dataclass(slots=True)
class VectorFunction(Instruction):
    """`scalars` has the bits of each instruction's scalar operand. `offset_register` is AR."""

    body: Body
    scalars: Array
    footprints: tuple[list[Footprint], list[Footprint]]
    heeds_traits: bool = False
    offset_register: int = 0
    addresses: dict[int, Array] = field(default_factory=dict)  # of its gathers and scatters

    @property
    def name(self) -> str:
        return "the vector function"

    @property
    def signature(self) -> Hashable | None:
        return None if self.body.addresses_are_data else self.body

    @property
    def reads(self) -> Sequence[Footprint]:
        return self.footprints[0]

    @property
    def writes(self) -> Sequence[Footprint]:
        return self.footprints[1]

    def alignment_bytes(self, operand: Footprint) -> int:
        """Each of its loads and stores has been checked on its own."""
        return 1

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        self.run(memory.elements(self.body.ub), soc)

    def run(self, ub: Array, soc: Soc) -> Machine:
        batches, rows = self.body.batches
        machine = Machine(
            ub, rows, self.scalars, alu_of(soc), self.heeds_traits, self.offset_register
        )
        try:
            for batch in batches:
                machine.run(batch)
        except StrayIndexError as error:
            error.place(self.body.program[error.index].site)
            raise
        return machine
