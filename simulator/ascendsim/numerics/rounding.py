"""Conversion of values to a narrower type."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    Array,
    DataType,
)


class RoundMode(IntEnum):
    """CAST_NONE is not truncation: it rounds as CAST_RINT wherever the value does not fit."""

    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


class FloatFormat(NamedTuple):
    precision: int  # significant bits, the hidden one included
    least_exponent: int  # of a normal number
    largest: float


FORMATS = {
    FLOAT8_E4M3: FloatFormat(4, -6, 448.0),
    FLOAT8_E5M2: FloatFormat(3, -14, 57344.0),
    FLOAT16: FloatFormat(11, -14, 65504.0),
    BFLOAT16: FloatFormat(8, -126, (2 - 2.0**-7) * 2.0**127),
    FLOAT32: FloatFormat(24, -126, (2 - 2.0**-23) * 2.0**127),
    FLOAT64: FloatFormat(53, -1022, (2 - 2.0**-52) * 2.0**1023),
}


def _ties_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _to_odd(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where((whole != values) & (whole % 2 == 0), whole + np.sign(values), whole)


TO_WHOLE: dict[RoundMode, Callable[[Array], Array]] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_ROUND: _ties_away,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ODD: _to_odd,
}


def convert(values: Array, dtype: DataType, mode: RoundMode = RoundMode.CAST_NONE) -> Array:
    """Values of any type in `dtype`, rounded once. Floats overflow as IEEE 754 says. Integers
    clamp, with NaN as 0; int4 values come back one to an int8."""
    if dtype.is_int():
        return _to_integer(values, dtype, mode)
    is_nearest = mode <= RoundMode.CAST_RINT
    if values.dtype.kind in "iu" and values.itemsize == 8:
        values = _round_long(values, FORMATS[dtype].precision, mode)
    elif not is_nearest or (dtype not in (FLOAT16, FLOAT32) and values.dtype != np.float32):
        # ml_dtypes converts by way of float32, which would round twice.
        values = _round_float(values.astype(np.float64), FORMATS[dtype], mode)
    return values.astype(dtype.numpy)


def _to_integer(values: Array, dtype: DataType, mode: RoundMode) -> Array:
    least, greatest = dtype.integer_range
    storage = np.dtype(np.int8) if dtype.bits < 8 else dtype.numpy
    if values.dtype.kind in "iu":
        own = np.iinfo(values.dtype)
        clamped: Array = values.clip(max(least, own.min), min(greatest, own.max))
        return clamped.astype(storage)
    whole = np.nan_to_num(TO_WHOLE[mode](values.astype(np.float64)))
    too_large = whole >= float(greatest + 1)  # float64 cannot hold the greatest int64 itself
    fitting = np.where(too_large, 0, np.maximum(whole, least)).astype(storage)
    return np.where(too_large, storage.type(greatest), fitting)


def _round_float(values: Array, form: FloatFormat, mode: RoundMode) -> Array:
    last_place = np.maximum(np.frexp(values)[1] - 1, form.least_exponent) + 1 - form.precision
    rounded: Array = np.ldexp(TO_WHOLE[mode](np.ldexp(values, -last_place)), last_place)
    # A mode that would round 1.75 toward zero stops at the largest finite value.
    stops = np.abs(TO_WHOLE[mode](np.copysign(1.75, values))) == 1
    return np.where(stops & np.isfinite(values), rounded.clip(-form.largest, form.largest), rounded)


def _round_long(values: Array, precision: int, mode: RoundMode) -> Array:
    """64-bit integers, which float64 cannot hold, to `precision` bits."""
    sign = np.where(values < 0, -1.0, 1.0)
    magnitude = np.abs(values).astype(np.uint64)
    high, low = (np.frexp(part.astype(np.float64))[1] for part in (magnitude >> 32, magnitude))
    shift = np.maximum(np.where(high > 0, high + 32, low) - precision, 0)
    kept, dropped = np.divmod(magnitude, np.uint64(1) << shift.astype(np.uint64))
    # Rounding looks at the last bit that stays and at those that go, and float64 holds these.
    last = (kept & 1) + np.ldexp(dropped.astype(np.float64), -shift)
    rounded: Array = np.ldexp(sign * (kept - (kept & 1)) + TO_WHOLE[mode](sign * last), shift)
    return rounded


def saturate(values: Array, dtype: DataType) -> Array:
    """Saturation mode: overflow gives the type's largest finite value, and NaN gives 0."""
    largest = FORMATS[dtype].largest
    finite = np.nan_to_num(values.astype(np.float32), posinf=largest, neginf=-largest)
    return finite.astype(values.dtype)


def saturate_half(values: Array) -> Array:
    """Of the floats, only float16 saturates in arithmetic."""
    return saturate(values, FLOAT16) if values.dtype == np.float16 else values


def wrap(value: int, dtype: DataType) -> int:
    """An integer cut to the width of its type, in two's complement."""
    least, _ = dtype.integer_range
    return (value - least) % (1 << dtype.bits) + least


def element(value: float, dtype: DataType) -> Array:
    """A Python number as one element of a tensor, converted the way C converts it."""
    if dtype.is_int():
        return np.array(wrap(int(value), dtype) if math.isfinite(value) else 0, dtype.numpy)
    return np.array(value, np.float64).astype(dtype.numpy)
