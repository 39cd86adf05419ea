"""The mask register and its two modes."""

from enum import IntEnum
from typing import Any

from ascendsim.api.vector.registers import Registers
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import MASK_PLACEHOLDER, Form, bind, mask_bits
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.enums import member
from ascendsim.core.core import Core
from ascendsim.errors import Kind
from ascendsim.isa.scalar import ScalarWork
from ascendsim.numerics.dtypes import DataType

__all__ = [
    "MASK_PLACEHOLDER",
    "MaskMode",
    "reset_mask",
    "set_mask_count",
    "set_mask_norm",
    "set_vector_mask",
]


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


_MASK_FORMS = (
    Form("length", dtype=None, mode=MaskMode.NORMAL),
    Form("mask_high", "mask_low", dtype=None, mode=MaskMode.NORMAL),
)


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


def set_vector_mask(*args: Any, **kwargs: Any) -> None:
    """`(length)` or `(mask_high, mask_low)`. `mode` says how to read a length, and switches
    nothing. Lanes that `dtype` does not have are ignored when an instruction runs."""
    is_pair = len(args) > 1 and not isinstance(args[1], DataType)
    given, core = bind("set_vector_mask", _MASK_FORMS[is_pair:], args, kwargs), current_core()
    if any(isinstance(arg, DataType) for arg in args):
        message = "pyasc takes the dtype and the mode of set_vector_mask only as keywords"
        core.launch.warnings.add(Kind.PORTABILITY, message)
    is_counter = member(given["mode"], MaskMode, "mode") is MaskMode.COUNTER
    registers = write_register(core)
    if "length" in given:
        registers.set_length(field("length", given["length"], 2**32 - 1), is_counter)
    else:
        registers.mask = mask_bits((given["mask_low"], given["mask_high"]))
