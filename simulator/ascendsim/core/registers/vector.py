"""The state that the Vector unit keeps between instructions."""

from enum import StrEnum

import numpy as np

from ascendsim.core.core import Core
from ascendsim.core.state import Piece
from ascendsim.errors import Kind
from ascendsim.isa.composite import DEQ_OFFSET_BITS, DEQ_OFFSET_SHIFT, DEQ_SIGNED_SHIFT
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.selection import CompareMask
from ascendsim.isa.vector import REPEAT_BYTES, Loop, works_in_registers
from ascendsim.numerics.dtypes import UINT64
from ascendsim.source import Location

MASK_BITS = REPEAT_BYTES  # the lanes of 8-bit data, which the 950 can compare and select
DEQ_TABLE_WORDS = 16
_ALL_LANES = (1 << MASK_BITS) - 1
_DEQ_ADDRESS_BITS = 0x3FFF


class DeqForm(StrEnum):
    """What DEQSCALE holds, by the arguments of the call that sets it."""

    HALF = "(scale)"
    WORD = "(scale, offset, sign_mode)"
    TABLE = "(vdeq, vdeq_info)"


def half_deq_word(scale: float) -> int:
    return int(np.float16(scale).view(np.uint16))


def deq_word(scale: float, offset: int, is_signed: bool) -> int:
    scale_bits = int(np.float32(scale).view(np.uint32))
    offset_bits = offset & DEQ_OFFSET_BITS
    return scale_bits | offset_bits << DEQ_OFFSET_SHIFT | is_signed << DEQ_SIGNED_SHIFT


def _compare_mask(core: Core) -> CompareMask:
    return CompareMask()


class Registers(Piece):
    """In counter mode the low word of the mask is a number of elements."""

    def __init__(self, core: Core):
        self._core = core
        self.mask = _ALL_LANES
        self.is_counter = False
        self.counter_site: Location | None = None  # the last set_mask_count
        self.counter_ended_at: Location | None = None  # a call that ended it unasked
        self.unused_repeats: int | None = None  # what the first call after it gave as repeat_times
        self.deq: int | None = None
        self.deq_form: DeqForm | None = None
        self.deq_signs: set[bool] = set()  # the sign modes in it, or in its table
        # What the last gather_mask kept and the last mrg_sort took; None if only time is simulated.
        self.remain_count: int | None = 0
        self.merged_counts: tuple[int, ...] | None = (0, 0, 0, 0)

    @property
    def compare_mask(self) -> CompareMask:
        """It holds tensor data, and so is no part of this piece."""
        return self._core.state(_compare_mask)

    def reset_mask(self) -> None:
        self.mask = _ALL_LANES

    def reset(self) -> None:
        """Normal mode with all lanes on, as a count-form call leaves it."""
        if self.is_counter:
            self.counter_ended_at = self._core.site
        self.mask, self.is_counter = _ALL_LANES, False

    def enter_counter_mode(self) -> None:
        if self.counter_site is None:
            self._core.at_exit(self._check_mode_restored)
        self.is_counter, self.counter_site = True, self._core.site
        self.counter_ended_at = self.unused_repeats = None

    def leave_counter_mode(self) -> None:
        self.is_counter, self.counter_ended_at = False, None

    def _check_mode_restored(self) -> None:
        if self.is_counter and self.counter_site is not None:
            message = (
                "the kernel ends with the mask in counter mode, which the next kernel on this core "
                "may inherit. Call set_mask_norm and reset_mask when done"
            )
            self._core.launch.warnings.add(Kind.STATE, message, self.counter_site)

    def set_length(self, length: int, is_counter: bool) -> None:
        self.mask = length if is_counter else (1 << min(length, MASK_BITS)) - 1

    def loop(self, lanes: int, repeats: int) -> Loop:
        if self.is_counter:
            return Loop.counted(lanes, self.mask % 2**32)
        return Loop.masked(lanes, repeats, self.mask)

    def deq_scale(self, user: str, form: DeqForm, unset: int = 0) -> int:
        """DEQSCALE for a call that reads it in this form, or `unset` if nothing has set it."""
        if self.deq_form not in (form, None):
            problem = f"reads the bits that set_deq_scale{self.deq_form} left as something else"
        elif self.deq is None and (form is DeqForm.TABLE or not works_in_registers(self._core.soc)):
            problem = "scales by a register that holds whatever the last kernel left there"
        else:
            problem = ""
        if problem:
            message = f"{user} {problem}. Call set_deq_scale{form} first"
            self._core.launch.warnings.add(Kind.STATE, message)
        return unset if self.deq is None else self.deq

    def deq_table(self, user: str) -> Region:
        """The table in the UB whose address DEQSCALE holds."""
        address = (self.deq_scale(user, DeqForm.TABLE) & _DEQ_ADDRESS_BITS) * BLOCK_BYTES
        limit = capacity_bytes(Space.UB, self._core.soc)
        return Pointer(Space.UB, address, UINT64, limit).span(DEQ_TABLE_WORDS)
