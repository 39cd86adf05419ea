"""HF32: float32 operands whose mantissa is shortened before the Cube multiplies them."""

from enum import IntEnum

import numpy as np

from ascendsim.numerics.dtypes import Array

_FLOAT32_MANTISSA_BITS = 23


class Hf32(IntEnum):
    """Where a tie goes, by the value of the mode's register bit."""

    TIES_TO_EVEN = 0
    TIES_AWAY = 1


def round_to_hf32(values: Array, mantissa_bits: int, mode: Hf32) -> Array:
    """The nearest float32 values that have only `mantissa_bits`."""
    dropped = _FLOAT32_MANTISSA_BITS - mantissa_bits
    if not dropped:
        return values
    bits = values.view(np.uint32)
    half = 1 << dropped - 1
    carry = half if mode is Hf32.TIES_AWAY else (bits >> dropped & 1) + (half - 1)
    rounded = (bits + carry) >> dropped << dropped
    return np.where(np.isnan(values), values, rounded.view(np.float32))
