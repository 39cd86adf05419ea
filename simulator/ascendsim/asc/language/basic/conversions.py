"""Casts, and the calls that scale by the DEQSCALE register."""

from collections.abc import Iterable

from ascendsim.api.signature import Bool, Int, Mask
from ascendsim.api.tensor import Pointer
from ascendsim.api.vector import conversions
from ascendsim.api.vector.conversions import RoundMode, VdeqInfo
from ascendsim.api.vector.operands import UnaryRepeatParams
from ascendsim.asc.language.basic.arithmetic import both_forms
from ascendsim.asc.language.core.scalar import Scalar, data_value
from ascendsim.asc.language.overloads import overloaded
from ascendsim.core.core import Core
from ascendsim.errors import Kind
from ascendsim.numerics.dtypes import INT16

__all__ = ["RoundMode", "VdeqInfo", "add_deq_relu", "cast", "cast_deq", "set_deq_scale", "truncate"]


def _sign(mode: Bool) -> Bool:
    """None if it comes from tensor data that is not computed."""
    return mode.value if isinstance(mode, Scalar) else mode


def _set_word(core: Core, scale: float, offset: float, sign_mode: Bool) -> None:
    conversions.set_deq_scale_and_offset(core, scale, int(offset), _sign(sign_mode))


def _set_table(core: Core, vdeq: Pointer, vdeq_info: VdeqInfo) -> None:
    scales, offsets, signs = (
        each if isinstance(each, Iterable) else () for each in vars(vdeq_info).values()
    )
    info = VdeqInfo(
        [data_value(scale) for scale in scales],
        [int(data_value(offset)) for offset in offsets],
        [_sign(sign) for sign in signs],
    )
    conversions.set_deq_table(core, vdeq, info)


def _deq_options(core: Core, src: Pointer, by_table: Bool, is_high: Bool) -> dict[str, Bool]:
    """Ascend C defaults both options to true; pyasc cannot pass them and makes both false. A call
    that names neither gets the pair that goes with the scale that was set."""
    has_table = conversions.has_deq_table(core)
    if by_table is None and is_high is None and has_table and src.dtype is INT16:
        message = (
            "this cast_deq uses the table of scales and fills the high half of each block, as "
            "Ascend C does by default. pyasc 1.1.1 compiles it with both options false"
        )
        core.launch.warnings.add(Kind.PORTABILITY, message)
    if is_high is None:
        is_high = has_table or by_table is not None
    return {"is_vec_deq": has_table if by_table is None else by_table, "half_block": is_high}


def _cast_deq(
    core: Core,
    dst: Pointer,
    src: Pointer,
    count: Int,
    is_vec_deq: Bool = None,
    half_block: Bool = None,
) -> None:
    conversions.cast_deq(core, dst, src, count, **_deq_options(core, src, is_vec_deq, half_block))


def _cast_deq_masked(
    core: Core,
    dst: Pointer,
    src: Pointer,
    mask: Mask,
    repeat_times: Int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: Bool = True,
    is_vec_deq: Bool = None,
    half_block: Bool = None,
) -> None:
    options = _deq_options(core, src, is_vec_deq, half_block) | {"is_set_mask": is_set_mask}
    conversions.cast_deq_masked(core, dst, src, mask, repeat_times, repeat_params, **options)


add_deq_relu = both_forms(conversions.add_deq_relu, conversions.add_deq_relu_masked)
cast = both_forms(conversions.cast, conversions.cast_masked)
cast_deq = overloaded("cast_deq", _cast_deq_masked, _cast_deq)
set_deq_scale = overloaded("set_deq_scale", conversions.set_deq_scale, _set_table, _set_word)
truncate = overloaded("truncate", conversions.truncate)
