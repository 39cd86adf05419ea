"""The scalar unit's bit counts and conversions."""

from collections.abc import Callable

import numpy as np

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import SINCE_310P, field, only_on
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import Int, Number, Scalar, run_time
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT32, INT64, UINT64, DataType
from ascendsim.numerics.rounding import RoundMode, convert
from ascendsim.soc.schema import Arch

__all__ = [
    "count_bits_cnt_same_as_sign_bit",
    "scalar_cast",
    "scalar_count_leading_zero",
    "scalar_get_count_of_value",
    "scalar_get_sff_value",
]

_ARCHS = SINCE_310P | {Arch.V3003}
_ONES = 2**64 - 1
_CASTS = {
    FLOAT16: (RoundMode.CAST_ODD,),
    INT32: (RoundMode.CAST_RINT, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_ROUND),
}


@only_on(_ARCHS)
def scalar_cast(value_in: Number, dtype: DataType, round_mode: RoundMode) -> Scalar:
    """From float32."""
    mode = member(round_mode, RoundMode, "round_mode")
    if mode not in _CASTS.get(dtype, ()):
        forms = "; ".join(f"{to} by {', '.join(x.name for x in by)}" for to, by in _CASTS.items())
        message = f"scalar_cast gives {forms}. It does not give {dtype} by {mode.name}"
        raise KernelError(Kind.UNSUPPORTED, message)
    current_core().operations += 1
    value = run_time(value_in, FLOAT32).value
    if value is not None:
        value = convert(np.array([value], np.float32), dtype, mode).item()
    return Scalar(value, dtype)


def _on_bits(value: Int, count: Callable[[int], int], wanted_bit: Int = 1) -> Scalar:
    """`count` sees a 1 wherever the 64-bit value has `wanted_bit`."""
    current_core().operations += 1
    bits, flip = run_time(value, UINT64).value, 0 if field("count_value", wanted_bit, 1) else _ONES
    return Scalar(None if bits is None else count(bits ^ flip), INT64)


@only_on(_ARCHS)
def scalar_get_count_of_value(value_in: Int, count_value: Int) -> Scalar:
    return _on_bits(value_in, int.bit_count, count_value)


@only_on(_ARCHS)
def scalar_get_sff_value(value_in: Int, count_value: Int) -> Scalar:
    """The position of the lowest bit that equals `count_value`, or -1."""
    return _on_bits(value_in, lambda bits: (bits & -bits).bit_length() - 1, count_value)


@only_on(_ARCHS)
def scalar_count_leading_zero(value_in: Int) -> Scalar:
    return _on_bits(value_in, lambda bits: 64 - bits.bit_length())


@only_on(_ARCHS)
def count_bits_cnt_same_as_sign_bit(value_in: Int) -> Scalar:
    """The run of bits below the sign bit that equal it; -1 if all do."""

    def count(bits: int) -> int:
        differing = bits ^ _ONES if bits >> 63 else bits
        return 63 - differing.bit_length() if differing else -1

    return _on_bits(value_in, count)
