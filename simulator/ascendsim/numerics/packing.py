"""int4 values, two to a byte with the first in the low half."""

import numpy as np

from ascendsim.numerics.dtypes import Array


def unpack_int4(packed: Array) -> Array:
    """Bytes to int8 values; the last axis doubles."""
    pairs = packed.view(np.int8)
    return np.stack([(pairs << 4) >> 4, pairs >> 4], axis=-1).reshape(*pairs.shape[:-1], -1)


def pack_int4(values: Array) -> Array:
    nibbles = values.astype(np.uint8) & 0xF
    packed: Array = nibbles[..., 0::2] | nibbles[..., 1::2] << 4
    return packed
