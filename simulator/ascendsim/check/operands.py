"""Where an operand may lie: aligned, inside its memory and its tensor, and not over itself."""

from collections.abc import Sequence

import numpy as np

from ascendsim.check.log import Warnings
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Move
from ascendsim.isa.operands import LOCAL_SPACES, Footprint, Region, Space, capacity_bytes
from ascendsim.soc import Soc
from ascendsim.source import Location

ALIGNMENT_BYTES = {
    Space.UB: 32,
    Space.L1: 32,
    Space.L0A: 512,
    Space.L0B: 512,
    Space.L0C: 64,
    Space.BIAS: 64,
    Space.FIXPIPE: 64,
}


class OperandChecker:
    """Checks every instruction of a launch, and notes how far up each memory is used."""

    def __init__(self, soc: Soc, warnings: Warnings):
        self._soc = soc
        self._warnings = warnings
        self.capacity_bytes = {space: capacity_bytes(space, soc) for space in LOCAL_SPACES}
        self.high_water_bytes = dict.fromkeys(LOCAL_SPACES, 0)

    def check(self, instruction: Instruction, site: Location) -> bool:
        """Whether it passes without a warning."""
        passes = True
        for footprint in instruction.reads:
            passes &= self._check(footprint, instruction, "reads", site)
        writes = instruction.writes
        for footprint in writes:
            passes &= self._check(footprint, instruction, "writes", site)
        if isinstance(instruction, Move) and (twice := _written_twice(instruction.dst, writes)):
            base, end = instruction.dst.base, max(each.end for each in writes)
            memory = base.allocation.name if base.allocation else base.space.name
            message = (
                f"{instruction.name} writes bytes {base.address} to {end - 1} of {memory}, and "
                f"{twice}. A device keeps no order among the writes of one instruction, so either "
                "value may remain. Give the destination a larger stride"
            )
            self._warnings.add(Kind.OVERLAP, message, site)
            return False
        return passes

    def note_use(self, space: Space, end: int) -> None:
        self.high_water_bytes[space] = max(self.high_water_bytes[space], end)

    def _check(
        self, operand: Footprint, instruction: Instruction, verb: str, site: Location
    ) -> bool:
        space, start, dtype, limit, allocation, _, _ = operand.base
        end = operand.end
        if space not in self.capacity_bytes:
            if start < 0 or end > limit:
                assert allocation is not None
                fate = "they read as zero" if verb == "reads" else "they are dropped"
                message = (
                    f"{instruction.name} {verb} bytes {start} to {end - 1} of {allocation.name}, "
                    f"which has {limit} bytes. On a device the bytes outside it belong to "
                    f"something else, or the access traps; here {fate}"
                )
                self._warnings.add(Kind.BOUNDS, message, site, subject=allocation.name)
                return False
            return True
        alignment = instruction.alignment_bytes(operand) or ALIGNMENT_BYTES[space]
        if start % alignment:
            raise KernelError(
                Kind.ALIGNMENT,
                f"{instruction.name} {verb} {space.name} at byte {start}, which is not a multiple "
                f"of {alignment}. Offset a {dtype} tensor by a multiple of "
                f"{alignment * 8 // dtype.bits} elements",
                [site],
            )
        if start < 0 or end > self.capacity_bytes[space]:
            raise KernelError(
                Kind.CAPACITY,
                f"{instruction.name} {verb} bytes {start} to {end - 1} of {space.name}, which has "
                f"{self.capacity_bytes[space]} bytes on {self._soc.name}",
                [site],
            )
        if end > limit:
            message = (
                f"{instruction.name} {verb} {space.name} bytes {start} to {end - 1}, "
                f"{end - limit} bytes past the end of its tensor and into the memory after it"
            )
            self._warnings.add(Kind.BOUNDS, message, site, subject=verb)
        if end > self.high_water_bytes[space]:
            self.high_water_bytes[space] = end
        return end <= limit


def _written_twice(dst: Region, writes: Sequence[Footprint]) -> str:
    """How a copy's writes overlap, if they do."""
    if writes[0] is dst:
        if dst.rows > 1 and dst.pitch_bytes < dst.row_bytes:
            return f"its pieces of {dst.row_bytes} bytes start only {dst.pitch_bytes} bytes apart"
        return ""
    regions = [each for each in writes if isinstance(each, Region)]
    if len(writes) == 1 and dst.rows == 1 and writes[0].size_bytes < dst.size_bytes:
        return "several of its elements go to one place"
    if not regions:
        return ""
    starts = [x.base.address + np.arange(x.rows) * x.pitch_bytes for x in regions]
    least, size = np.diff(np.sort(np.concatenate(starts))).min(initial=2**62), regions[0].row_bytes
    return f"its pieces of {size} bytes start only {least} bytes apart" if least < size else ""
