"""The scalar unit's bit counts and conversions."""

from collections.abc import Callable

from ascendsim.api.system import scalars
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import Int, Number, Scalar, run_time
from ascendsim.numerics.dtypes import FLOAT32, INT64, UINT64, DataType
from ascendsim.numerics.rounding import RoundMode

__all__ = [
    "count_bits_cnt_same_as_sign_bit",
    "scalar_cast",
    "scalar_count_leading_zero",
    "scalar_get_count_of_value",
    "scalar_get_sff_value",
]


def scalar_cast(value_in: Number, dtype: DataType, round_mode: RoundMode) -> Scalar:
    core, value = current_core(), run_time(value_in, FLOAT32).value
    mode = member(round_mode, RoundMode, "round_mode")
    result = scalars.scalar_cast(core, 0 if value is None else value, dtype, mode)
    return Scalar(None if value is None else result, dtype)


def scalar_get_count_of_value(value_in: Int, count_value: Int) -> Scalar:
    return _on_bits(scalars.scalar_get_count_of_value, value_in, count_value=count_value)


def scalar_get_sff_value(value_in: Int, count_value: Int) -> Scalar:
    return _on_bits(scalars.scalar_get_sff_value, value_in, count_value=count_value)


def scalar_count_leading_zero(value_in: Int) -> Scalar:
    return _on_bits(scalars.scalar_count_leading_zero, value_in)


def count_bits_cnt_same_as_sign_bit(value_in: Int) -> Scalar:
    return _on_bits(scalars.count_bits_cnt_same_as_sign_bit, value_in)


def _on_bits(count: Callable[..., int], value_in: Int, **options: Int) -> Scalar:
    """A value that a timing-only run has not computed gives such a value."""
    core, bits = current_core(), run_time(value_in, UINT64).value
    result = count(core, bits or 0, **options)
    return Scalar(None if bits is None else result, INT64)
