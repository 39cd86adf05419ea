"""The scalar unit's bit counts and conversions."""

from collections.abc import Callable

from ascendsim.asc.language.basic.fields import SINCE_310P, field, only_on
from ascendsim.asc.language.core.scalar import Int, Scalar, run_time
from ascendsim.numerics.dtypes import INT64, UINT64
from ascendsim.runtime.core import current_core
from ascendsim.soc.schema import Arch

__all__ = [
    "count_bits_cnt_same_as_sign_bit",
    "scalar_count_leading_zero",
    "scalar_get_count_of_value",
    "scalar_get_sff_value",
]

_ARCHS = SINCE_310P | {Arch.V3003}
_ONES = 2**64 - 1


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
