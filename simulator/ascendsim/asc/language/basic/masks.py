"""The mask register and its two modes."""

from enum import IntEnum
from operator import index

from ascendsim.asc.language.basic.atomics import set_atomic_none
from ascendsim.asc.language.basic.call_forms import member
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.scalar import ScalarWork
from ascendsim.numerics.dtypes import DataType
from ascendsim.runtime.core import Core, current_core
from ascendsim.runtime.vector.registers import Registers

__all__ = [
    "MASK_PLACEHOLDER",
    "MaskMode",
    "init_soc_state",
    "reset_mask",
    "set_mask_count",
    "set_mask_norm",
    "set_vector_mask",
]

MASK_PLACEHOLDER = 0


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


def write_register(core: Core) -> Registers:
    """The registers, after the time that the scalar unit takes to set one."""
    core.issue(ScalarWork(core.soc.scalar.flag_issue_cycles))
    return core.state(Registers)


def set_mask_count() -> None:
    write_register(current_core()).enter_counter_mode()


def set_mask_norm() -> None:
    write_register(current_core()).is_counter = False


def reset_mask() -> None:
    write_register(current_core()).reset_mask()


def init_soc_state() -> None:
    """Normal mask mode with all lanes on, no atomic mode, and the deq scale as at launch."""
    registers = write_register(current_core())
    registers.reset()
    registers.deq = registers.deq_form = None
    set_atomic_none()


def set_vector_mask(
    *words: Int,
    length: Int | None = None,
    mask_high: Int | None = None,
    mask_low: Int | None = None,
    dtype: DataType | None = None,
    mode: MaskMode = MaskMode.NORMAL,
) -> None:
    """`(length)` or `(mask_high, mask_low)`. `mode` says how to read a length, and switches
    nothing. Lanes that `dtype` does not have are ignored when an instruction runs."""
    words += tuple(word for word in (length, mask_high, mask_low) if word is not None)
    registers = write_register(current_core())
    if len(words) == 1:
        is_counter = member(mode, MaskMode, "mode") is MaskMode.COUNTER
        registers.set_length(field("length", words[0], 2**32 - 1), is_counter)
    elif len(words) == 2:
        high, low = (index(word) % 2**64 for word in words)
        registers.mask = high << 64 | low
    else:
        raise KernelError(Kind.USAGE, "set_vector_mask takes (length) or (mask_high, mask_low)")
