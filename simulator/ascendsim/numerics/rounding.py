"""Conversion of values to a narrower type."""

import numpy as np

from ascendsim.numerics.dtypes import FLOAT16, Array, DataType

_FLOAT16_MAX = np.float16(65504)


def saturate_half(values: Array) -> Array:
    """Saturation mode: float16 overflow gives the largest finite value, and NaN gives 0."""
    if values.dtype != FLOAT16.numpy:
        return values
    return np.nan_to_num(values, nan=0, posinf=float(_FLOAT16_MAX), neginf=float(-_FLOAT16_MAX))


def wrap(value: int, dtype: DataType) -> int:
    """An integer cut to the width of its type, in two's complement."""
    least, _ = dtype.integer_range
    return (value - least) % (1 << dtype.bits) + least


def element(value: float, dtype: DataType) -> Array:
    """A Python number as one element of a tensor, converted the way C converts it."""
    if dtype.is_int():
        return np.array(wrap(int(value), dtype), dtype.numpy)
    return np.array(value, np.float64).astype(dtype.numpy)
