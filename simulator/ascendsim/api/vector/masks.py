"""The mask register and its two modes."""

from enum import IntEnum

from ascendsim.api.fields import field
from ascendsim.api.signature import I32, U64, declared
from ascendsim.api.vector.operands import mask_bits
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.isa.scalar import ScalarWork
from ascendsim.soc import support

_TEMPLATE = "typename T, MaskMode mode = MaskMode::NORMAL"


@declared("MaskMode")
class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


def write_register(core: Core) -> Registers:
    """The registers, after the time that the scalar unit takes to set one."""
    core.issue(ScalarWork(core.soc.scalar.flag_issue_cycles))
    return core.state(Registers)


def _for_mask(core: Core, mode: MaskMode) -> Registers:
    registers = write_register(core)
    if mode is MaskMode.NORMAL:  # the kernel does not count on counter mode any more
        registers.counter_ended_at = None
    return registers


@declared("SetMaskCount")
def set_mask_count(core: Core) -> None:
    support.require(core.soc, "set_mask_count")
    write_register(core).enter_counter_mode()


@declared("SetMaskNorm")
def set_mask_norm(core: Core) -> None:
    write_register(core).leave_counter_mode()


@declared("ResetMask")
def reset_mask(core: Core) -> None:
    _for_mask(core, MaskMode.NORMAL).reset_mask()


@declared("SetVectorMask", _TEMPLATE)
def set_vector_mask(core: Core, length: I32, *, mode: MaskMode = MaskMode.NORMAL) -> None:
    """`mode` says how to read the length, and switches nothing. Lanes that a type does not have are
    ignored when an instruction runs."""
    _for_mask(core, mode).set_length(field("length", length, 2**32 - 1), mode is MaskMode.COUNTER)


@declared("SetVectorMask", _TEMPLATE)
def set_vector_mask_bits(
    core: Core, mask_high: U64, mask_low: U64, *, mode: MaskMode = MaskMode.NORMAL
) -> None:
    """In counter mode the low word is the number of elements, so both modes store the same bits."""
    _for_mask(core, mode).mask = mask_bits((mask_low, mask_high))


def reset_registers(core: Core) -> None:
    """Normal mask mode with all lanes on, and the deq scale as at launch."""
    registers = write_register(core)
    registers.leave_counter_mode()
    registers.reset()
    registers.deq = registers.deq_form = None
