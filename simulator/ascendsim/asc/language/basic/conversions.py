"""Casts, and the instructions that scale by the DEQSCALE register."""

import math
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any

from ascendsim.api.memory import scalar_access
from ascendsim.api.vector import sequences
from ascendsim.api.vector.registers import (
    DEQ_TABLE_WORDS,
    DeqForm,
    Registers,
    deq_word,
    half_deq_word,
)
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import (
    Form,
    Given,
    UnaryRepeatParams,
    bind,
    build,
    elementwise_forms,
    issue,
    of_type,
    supported_on,
    ub_pointer,
)
from ascendsim.asc.language.basic.fields import only_on
from ascendsim.asc.language.basic.masks import write_register
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import Int, Number, Scalar, data_value
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import composite
from ascendsim.isa.casts import MODES, cast_op, scaling_cast
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import Half
from ascendsim.numerics.dtypes import FLOAT16, INT16, UINT64
from ascendsim.numerics.rounding import RoundMode, element

__all__ = ["RoundMode", "VdeqInfo", "add_deq_relu", "cast", "cast_deq", "set_deq_scale"]

_UNIT_SCALE = half_deq_word(1)
_CAST_FORMS = elementwise_forms("dst", "src", "round_mode")
_ADD_FORMS = elementwise_forms("dst", "src0", "src1")
_DEQ_COUNTED = Form("dst", "src", "count", is_vec_deq=None, half_block=None)
_DEQ_MASKED = Form(
    *("dst", "src", "mask", "repeat_times", "repeat_params"),
    is_set_mask=True,
    is_vec_deq=None,
    half_block=None,
)
_SCALE_FORMS = (Form("scale"), Form("vdeq", "vdeq_info"), Form("scale", "offset", "sign_mode"))


@dataclass
class VdeqInfo:
    """One entry for each of the 16 values in a source block. A true sign mode means int8."""

    scale: Sequence[Number]
    offset: Sequence[Int]
    sign_mode: Sequence[bool]


@supported_on(MODES)
def cast(*args: Any, **kwargs: Any) -> None:
    given, core = bind("cast", _CAST_FORMS, args, kwargs), current_core()
    dst, src = ub_pointer(given["dst"], "dst"), ub_pointer(given["src"], "src")
    mode = member(given["round_mode"], RoundMode, "round_mode")
    op = cast_op(core.soc, src.dtype, dst.dtype, mode)
    issue(op, given, _half_scale(core, "a cast from int32 to half") if op is scaling_cast else 0)


def _half_scale(core: Core, user: str) -> int:
    return core.state(Registers).deq_scale(user, DeqForm.HALF, _UNIT_SCALE)


@only_on(composite.HAVE_DEQ)
def set_deq_scale(*args: Any, **kwargs: Any) -> None:
    """`(scale)` serves int32 sources; `(scale, offset, sign_mode)` or a table serves int16 ones."""
    given, core = bind("set_deq_scale", _SCALE_FORMS, args, kwargs), current_core()
    if "vdeq" in given:
        info = of_type(given["vdeq_info"], VdeqInfo, "vdeq_info")
        form, word, signs = DeqForm.TABLE, _store_table(core, given["vdeq"], info), info.sign_mode
    elif "offset" in given:
        form, word = DeqForm.WORD, _word(given["scale"], given["offset"], given["sign_mode"])
        signs = [given["sign_mode"]]
    else:
        form, word, signs = DeqForm.HALF, _half_word(core, data_value(given["scale"])), []
    registers = write_register(core)
    registers.deq, registers.deq_form = word, form
    registers.deq_signs = {bool(data_value(sign)) for sign in signs if _is_known(sign)}


def _is_known(value: Number) -> bool:
    return not isinstance(value, Scalar) or value.value is not None


def _half_word(core: Core, scale: float) -> int:
    if (held := float(element(scale, FLOAT16))) != scale and abs(held) in (0, math.inf):
        message = f"set_deq_scale keeps this scale as a float16, so {scale:g} acts as {held:g}"
        core.launch.warnings.add(Kind.OVERFLOW, message)
    return half_deq_word(scale)


def _word(scale: Number, offset: Int, sign_mode: bool) -> int:
    number = int(data_value(offset))
    if not -256 <= number <= 255:
        raise KernelError(Kind.USAGE, f"offset = {number} is outside its range of -256 to 255")
    return deq_word(data_value(scale), number, bool(data_value(sign_mode)))


def _store_table(core: Core, tensor: object, info: VdeqInfo) -> int:
    table = ub_pointer(tensor, "vdeq", (UINT64,))
    lists = (info.scale, info.offset, info.sign_mode)
    if not all(isinstance(each, Sized) and len(each) == DEQ_TABLE_WORDS for each in lists):
        raise KernelError(Kind.USAGE, f"each list of a VdeqInfo has {DEQ_TABLE_WORDS} entries")
    if table.address % BLOCK_BYTES:
        message = f"vdeq starts at byte {table.address}, which is not a multiple of {BLOCK_BYTES}"
        raise KernelError(Kind.ALIGNMENT, message)
    for entry, fields in enumerate(zip(info.scale, info.offset, info.sign_mode, strict=True)):
        scalar_access.store(core, table.at(entry), _word(*fields))
    core.issue_all(flag_pair(Pipe.S, Pipe.V))
    return table.address // BLOCK_BYTES


@supported_on(composite.cast_deq.types)
def cast_deq(*args: Any, **kwargs: Any) -> None:
    """From int16, each source block fills one half of a dst block: the high one if `half_block`."""
    is_masked = any(isinstance(arg, UnaryRepeatParams) for arg in args)
    forms = (_DEQ_MASKED,) if is_masked else (_DEQ_COUNTED, _DEQ_MASKED)
    given, core = bind("cast_deq", forms, args, kwargs), current_core()
    dst, src = ub_pointer(given["dst"], "dst"), ub_pointer(given["src"], "src")
    composite.cast_deq.types.require("cast_deq", core.soc, src.dtype, dst.dtype)
    registers = core.state(Registers)
    if src.dtype is not INT16:
        issue(composite.cast_deq, given, _half_scale(core, "cast_deq"))
        return
    if registers.deq is not None and registers.deq_signs - {dst.dtype.is_signed()}:
        message = (
            f"cast_deq writes {dst.dtype}, but set_deq_scale was given a sign_mode of "
            f"{not dst.dtype.is_signed()}, so results are held to the range of the other type"
        )
        core.launch.warnings.add(Kind.STATE, message)
    by_table, half = _deq_options(core, given, registers.deq_form is DeqForm.TABLE)
    if by_table:
        issue(composite.cast_deq_by_table, given, registers.deq_table("cast_deq"), half)
    else:
        word = registers.deq_scale("cast_deq", DeqForm.WORD, deq_word(1, 0, dst.dtype.is_signed()))
        issue(composite.cast_deq, given, word, half)


def _deq_options(core: Core, given: Given, has_table: bool) -> tuple[bool, Half]:
    """Ascend C defaults both options to true; pyasc cannot pass them and makes both false. A call
    that names neither gets the pair that goes with the scale that was set."""
    by_table, is_high = given["is_vec_deq"], given["half_block"]
    if by_table is None and is_high is None and has_table:
        message = (
            "this cast_deq uses the table of scales and fills the high half of each block, as "
            "Ascend C does by default. pyasc 1.1.1 compiles it with both options false"
        )
        core.launch.warnings.add(Kind.PORTABILITY, message)
    if is_high is None:
        is_high = has_table or by_table is not None
    return has_table if by_table is None else bool(by_table), "high" if is_high else "low"


@supported_on(composite.add_deq_relu.types)
def add_deq_relu(*args: Any, **kwargs: Any) -> None:
    given, core = bind("add_deq_relu", _ADD_FORMS, args, kwargs), current_core()
    word = _half_scale(core, "add_deq_relu")
    if (call := build(core, composite.add_deq_relu, given, word)) is not None:
        sequences.add_deq_relu(core, call, word)
