"""The scalar unit's bit counts and conversions."""

from operator import index

import numpy as np

from ascendsim.api.fields import field
from ascendsim.api.signature import I32, I64, U64, Int, declared
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import FLOAT16, INT32, DataType
from ascendsim.numerics.rounding import RoundMode, convert
from ascendsim.soc import support

_ONES = 2**64 - 1
_CASTS = {
    FLOAT16: (RoundMode.CAST_ODD,),
    INT32: (RoundMode.CAST_RINT, RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL, RoundMode.CAST_ROUND),
}


def scalar_cast(core: Core, value_in: float, dtype: DataType, round_mode: RoundMode) -> float:
    """From float32."""
    support.require(core.soc, "scalar_cast")
    if round_mode not in _CASTS.get(dtype, ()):
        forms = "; ".join(f"{to} by {', '.join(x.name for x in by)}" for to, by in _CASTS.items())
        message = f"scalar_cast gives {forms}. It does not give {dtype} by {round_mode.name}"
        raise KernelError(Kind.UNSUPPORTED, message)
    core.operations += 1
    result: float = convert(np.array([value_in], np.float32), dtype, round_mode).item()
    return result


@declared("GetBitCount")
@declared("ScalarGetCountOfValue")
def scalar_get_count_of_value(core: Core, value_in: U64, *, count_value: I32) -> int:
    return _bits(core, "scalar_get_count_of_value", value_in, count_value).bit_count()


@declared("GetSFFValue")
@declared("ScalarGetSFFValue")
def scalar_get_sff_value(core: Core, value_in: U64, *, count_value: I32) -> int:
    """The position of the lowest bit that equals `count_value`, or -1."""
    bits = _bits(core, "scalar_get_sff_value", value_in, count_value)
    return (bits & -bits).bit_length() - 1


@declared("CountLeadingZero")
@declared("ScalarCountLeadingZero")
def scalar_count_leading_zero(core: Core, value_in: U64) -> int:
    return 64 - _bits(core, "scalar_count_leading_zero", value_in).bit_length()


@declared("CountBitsCntSameAsSignBit")
def count_bits_cnt_same_as_sign_bit(core: Core, value_in: I64) -> int:
    """The run of bits below the sign bit that equal it; -1 if all do."""
    bits = _bits(core, "count_bits_cnt_same_as_sign_bit", value_in)
    differing = bits ^ _ONES if bits >> 63 else bits
    return 63 - differing.bit_length() if differing else -1


def _bits(core: Core, call: str, value: Int, wanted_bit: Int = 1) -> int:
    """A 1 wherever the 64-bit value has `wanted_bit`."""
    support.require(core.soc, call)
    core.operations += 1
    return (index(value) & _ONES) ^ (0 if field("count_value", wanted_bit, 1) else _ONES)
