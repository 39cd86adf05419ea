"""What the API tells the checker. Notes keep their place on a pipe, and take no time."""

from dataclasses import dataclass

from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import Footprint, Region


@dataclass(slots=True)
class MarkUndefined(Instruction):
    """The device leaves these bytes undefined."""

    footprint: Footprint
    what: str


@dataclass(slots=True)
class HandedOut(Instruction):
    """A queue gives this buffer to the kernel."""

    buffer: Region
