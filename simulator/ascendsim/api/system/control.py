"""The CTRL register. Its overflow mode is modelled; a write that changes another is refused."""

import operator
from enum import IntEnum

from ascendsim.api.fields import field
from ascendsim.api.signature import I8, I64, Int, declared
from ascendsim.core.core import Core
from ascendsim.core.registers.control import (
    GLOBAL_SATURATION,
    IEEE_OVERFLOW,
    Control,
    bits_at_launch,
)
from ascendsim.errors import KernelError, Kind
from ascendsim.soc import support


@declared("SpecialPurposeReg")
class SpecialPurposeReg(IntEnum):
    AR = 74


@declared("GetSpr")
def get_spr(core: Core, *, spr: SpecialPurposeReg) -> int | None:
    """How many bytes the squeezes of the register language have stored."""
    core.operations += 1
    return core.state(Control).offset


@declared("ClearSpr")
def clear_spr(core: Core, *, spr: SpecialPurposeReg) -> None:
    core.operations += 1
    control = core.state(Control)
    control.offset, control.has_offset = 0, True


@declared("GetCtrlSpr")
def get_ctrl_spr(core: Core, *, start_bit: I8, end_bit: I8) -> int:
    support.require(core.soc, "get_ctrl_spr")
    core.operations += 1
    return (core.state(Control).bits & _mask(start_bit, end_bit)) >> operator.index(start_bit)


@declared("SetCtrlSpr")
def set_ctrl_spr(core: Core, value: I64, *, start_bit: I8, end_bit: I8) -> None:
    support.require(core.soc, "set_ctrl_spr")
    _write(core, _mask(start_bit, end_bit), operator.index(value) << operator.index(start_bit))


@declared("ResetCtrlSpr")
def reset_ctrl_spr(core: Core, *, start_bit: I8, end_bit: I8) -> None:
    """To the manual's defaults, under which overflow saturates."""
    support.require(core.soc, "reset_ctrl_spr")
    _write(core, _mask(start_bit, end_bit), bits_at_launch(core.soc) & ~IEEE_OVERFLOW)


def set_overflow(core: Core, is_ieee: Int) -> None:
    _write(core, IEEE_OVERFLOW, IEEE_OVERFLOW if is_ieee else 0)


def _mask(start_bit: Int, end_bit: Int) -> int:
    end = field("end_bit", end_bit, 63)
    return (2 << end) - (1 << field("start_bit", start_bit, end))


def _write(core: Core, mask: int, bits: int) -> None:
    core.operations += 1
    control = core.state(Control)
    changed = (control.bits ^ bits) & mask
    if unknown := changed & ~(IEEE_OVERFLOW | GLOBAL_SATURATION):
        message = f"bit {unknown.bit_length() - 1} of the CTRL register is not modelled"
        raise KernelError(Kind.UNSUPPORTED, message)
    control.switch(control.bits ^ changed)
