"""Which vector calls may start while earlier ones are still in the Vector unit's pipeline.

A call has to wait for the pipeline to drain if it changes the mask, which the earlier calls still
use. It also waits if it depends on them, and the compiler or the chip keeps such calls in order.
The compiler's `auto_sync` tells tensors apart, but not the parts of one tensor: on a device, calls
that write to different rows of a tensor do not overlap under it.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from ascendsim.core.autosync import block_bits
from ascendsim.core.state import Piece
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Footprint
from ascendsim.isa.sync import Barrier
from ascendsim.isa.vector import loop_in
from ascendsim.soc import Soc, support


class VectorUse(NamedTuple):
    """`reads` and `writes` have a bit for each block of the UB that keeps the call in order."""

    mask: Hashable
    reads: int = 0
    writes: int = 0


_BARRIER = VectorUse("barrier")
_COUNT_FORM = VectorUse("count form")  # it changes the mask before and after itself


def vector_use(
    instruction: Instruction, pipe: Pipe, soc: Soc, compiler_syncs: bool
) -> VectorUse | None:
    """None for an instruction that has no bearing on the order of vector calls."""
    if soc.registers is not None:
        return None
    if type(instruction) is Barrier:
        return _BARRIER if instruction.pipe in (Pipe.V, None) else None
    if pipe is not Pipe.V or not (instruction.reads or instruction.writes):
        return None
    if (loop := loop_in(instruction)) is None:
        mask: Hashable = "unused"
    elif loop.is_count_form:
        return _COUNT_FORM
    else:
        mask = loop.mask if loop.mask == loop.last_mask else ("counter", loop.running)
    has_interlock = support.has(soc, "vector calls that need no barrier")

    def bits(footprints: Iterable[Footprint]) -> int:
        if has_interlock or compiler_syncs:
            return block_bits(footprints, to_tensor_end=not has_interlock)
        return 0

    return VectorUse(mask, bits(instruction.reads), bits(instruction.writes))


class VectorOrder(Piece):
    """The calls since the pipeline was last known to be empty, as one use."""

    def __init__(self) -> None:
        self._in_flight: VectorUse | None = None

    def waits(self, use: VectorUse) -> bool:
        """Take the next call, and say whether the pipeline has to drain first."""
        earlier = self._in_flight
        if use is _BARRIER or use is _COUNT_FORM:
            self._in_flight = None
            return earlier is not None and use is _COUNT_FORM
        if earlier is None or earlier.mask != use.mask or depend(earlier, use):
            self._in_flight = use
            return earlier is not None
        self._in_flight = VectorUse(
            use.mask, earlier.reads | use.reads, earlier.writes | use.writes
        )
        return False


def depend(a: VectorUse, b: VectorUse) -> bool:
    return bool(a.writes & (b.reads | b.writes) or a.reads & b.writes)
