"""The registers that make the hardware trap on an access to a range of the UB."""

from typing import NamedTuple

from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.source import Location

_UNITS = {Pipe.S: "scalar", Pipe.V: "vector"}


class Watchpoint(NamedTuple):
    blocks: range
    accesses: frozenset[tuple[str, str]]  # scalar, vector or mte, with read or write
    site: Location


class Watchpoints:
    def __init__(self, core: Core):
        self.registers: dict[int, Watchpoint] = {}
        core.watch = self._check
        core.pieces.keep_awake()  # a call from the memo would not be watched
        core.at_exit(self.registers.clear)

    def _check(self, instruction: Instruction, pipe: Pipe) -> None:
        unit = _UNITS.get(pipe, "mte")
        for blocks, accesses, site in self.registers.values():
            for verb, footprints in (("read", instruction.reads), ("write", instruction.writes)):
                for each in footprints if (unit, verb) in accesses else ():
                    touched = each.addresses() // BLOCK_BYTES
                    hits = (touched >= blocks.start) & (touched < blocks.stop)
                    if each.base.space is Space.UB and hits.any():
                        raise KernelError(
                            Kind.USAGE,
                            f"{instruction.name} {verb}s UB block {touched[hits].min()}, which "
                            f"check_local_memory_ia watches since {site}: the device would trap",
                        )
