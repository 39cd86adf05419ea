"""Calls of the basic API that pass a few bytes through the reserved top of the UB."""

from ascendsim.api.vector import scratch
from ascendsim.core.core import Core
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.vector import works_in_registers

# Their pages in the manual do not claim that space.
_LEAVE_IT_ALONE = frozenset(
    ("bitwise_and", "bitwise_not", "bitwise_or", "ands", "ors", "shift_left", "shift_right")
) | {"cast", "copy", "duplicate"}


def note_use(core: Core, name: str, size_bytes: int = BLOCK_BYTES) -> None:
    scratch.leave_undefined(core, scratch.reserved(core).span(size_bytes), name)


def note_mask_copy(core: Core, name: str) -> None:
    """A chip with vector registers has no mask of the older kind, and loads it from the UB."""
    if works_in_registers(core.soc) and name not in _LEAVE_IT_ALONE:
        note_use(core, name)
