"""The CTRL register. Its overflow mode is modelled; a write that changes another is refused."""

import operator

from ascendsim.api import support
from ascendsim.api.fields import field
from ascendsim.api.signature import I8, I64, Int, declared
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.scalar import SetOverflow
from ascendsim.soc import Soc

_IEEE_OVERFLOW = 1 << 48
_GLOBAL_SATURATION = 1 << 60  # 0 leaves it to each instruction of the register language


class _Control:
    def __init__(self, core: Core):
        self.bits = _at_launch(core.soc)
        self._core = core
        core.at_exit(lambda: self.switch(_at_launch(core.soc)))

    def switch(self, bits: int) -> None:
        if (bits ^ self.bits) & _IEEE_OVERFLOW:
            cycles = self._core.soc.scalar.flag_issue_cycles
            self._core.issue(SetOverflow(cycles, saturates=not bits & _IEEE_OVERFLOW))
        self.bits = bits


@declared("GetCtrlSpr")
def get_ctrl_spr(core: Core, *, start_bit: I8, end_bit: I8) -> int:
    support.require(core.soc, "get_ctrl_spr")
    core.operations += 1
    return (core.state(_Control).bits & _mask(start_bit, end_bit)) >> operator.index(start_bit)


@declared("SetCtrlSpr")
def set_ctrl_spr(core: Core, value: I64, *, start_bit: I8, end_bit: I8) -> None:
    support.require(core.soc, "set_ctrl_spr")
    _write(core, _mask(start_bit, end_bit), operator.index(value) << operator.index(start_bit))


@declared("ResetCtrlSpr")
def reset_ctrl_spr(core: Core, *, start_bit: I8, end_bit: I8) -> None:
    """To the manual's defaults, under which overflow saturates."""
    support.require(core.soc, "reset_ctrl_spr")
    _write(core, _mask(start_bit, end_bit), _at_launch(core.soc) & ~_IEEE_OVERFLOW)


def set_overflow(core: Core, is_ieee: Int) -> None:
    _write(core, _IEEE_OVERFLOW, _IEEE_OVERFLOW if is_ieee else 0)


def _at_launch(soc: Soc) -> int:
    is_global = support.has(soc, "saturation set by instruction")
    return _IEEE_OVERFLOW * (not soc.vector.saturates) | _GLOBAL_SATURATION * is_global


def _mask(start_bit: Int, end_bit: Int) -> int:
    end = field("end_bit", end_bit, 63)
    return (2 << end) - (1 << field("start_bit", start_bit, end))


def _write(core: Core, mask: int, bits: int) -> None:
    core.operations += 1
    control = core.state(_Control)
    changed = (control.bits ^ bits) & mask
    if unknown := changed & ~(_IEEE_OVERFLOW | _GLOBAL_SATURATION):
        message = f"bit {unknown.bit_length() - 1} of the CTRL register is not modelled"
        raise KernelError(Kind.UNSUPPORTED, message)
    control.switch(control.bits ^ changed)
