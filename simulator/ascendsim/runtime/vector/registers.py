"""The state that the Vector unit keeps between instructions."""

from functools import cached_property

import numpy as np

from ascendsim.errors import Kind
from ascendsim.isa.composite import DEQ_OFFSET_BITS, DEQ_OFFSET_SHIFT, DEQ_SIGNED_SHIFT
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.vector import Loop, works_in_registers
from ascendsim.numerics.dtypes import UINT8, UINT64
from ascendsim.runtime.core import Core

MASK_BITS = 128
DEQ_TABLE_WORDS = 16
_ALL_LANES = (1 << MASK_BITS) - 1
_DEQ_ADDRESS_BITS = 0x3FFF


def half_deq_word(scale: float) -> int:
    return int(np.float16(scale).view(np.uint16))


def deq_word(scale: float, offset: int, is_signed: bool) -> int:
    scale_bits = int(np.float32(scale).view(np.uint32))
    offset_bits = offset & DEQ_OFFSET_BITS
    return scale_bits | offset_bits << DEQ_OFFSET_SHIFT | is_signed << DEQ_SIGNED_SHIFT


class Registers:
    """In counter mode the low word of the mask is a number of elements."""

    def __init__(self, core: Core):
        self._core = core
        self.mask = _ALL_LANES
        self.is_counter = False
        self.deq: int | None = None
        self.deq_is_table = False
        # What the last gather_mask kept and the last mrg_sort took; None if only time is simulated.
        self.remain_count: int | None = 0
        self.merged_counts: tuple[int | None, ...] = (0, 0, 0, 0)

    def reset_mask(self) -> None:
        self.mask = _ALL_LANES

    def reset(self) -> None:
        """Normal mode with all lanes on, as a count-form call leaves it."""
        self.mask, self.is_counter = _ALL_LANES, False

    def set_length(self, length: int, is_counter: bool) -> None:
        self.mask = length if is_counter else (1 << min(length, MASK_BITS)) - 1

    def loop(self, lanes: int, repeats: int) -> Loop:
        if self.is_counter:
            return Loop.counted(lanes, self.mask % 2**32)
        return Loop.masked(lanes, repeats, self.mask)

    @cached_property
    def compare_mask(self) -> Region:
        """CMPMASK holds data, so it is a little memory that instructions read and write."""
        size_bytes = MASK_BITS // 8
        register = self._core.scratch("the compare mask register", size_bytes)
        return Region(Pointer(Space.UB, 0, UINT8, size_bytes, register), size_bytes)

    def deq_scale(self, user: str, unset: int) -> int:
        """DEQSCALE, or `unset` if nothing has set it."""
        if self.deq is not None:
            return self.deq
        if not works_in_registers(self._core.soc):
            message = (
                f"{user} scales by a register that holds whatever the last kernel left there. "
                "Call set_deq_scale first; here the scale is 1"
            )
            self._core.launch.warnings.add(Kind.UNINITIALISED, message)
        return unset

    def deq_table(self) -> Region:
        """The table in the UB whose address DEQSCALE holds."""
        address = ((self.deq or 0) & _DEQ_ADDRESS_BITS) * BLOCK_BYTES
        limit = capacity_bytes(Space.UB, self._core.soc)
        return Pointer(Space.UB, address, UINT64, limit).span(DEQ_TABLE_WORDS)
