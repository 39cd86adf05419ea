"""What happens to a sum on its way out of L0C: ReLU, scaling, and one rounding.

A quantisation word has 64 bits:

    0-31   the scale, as a float32
    32-35  a right shift, less one, for int32 sums
    36     whether to shift; the result is then cut to int16
    37-45  an offset for 8-bit results, signed
    46     whether 8-bit results are signed
"""

import numpy as np

from ascendsim.numerics.dtypes import INT16, Array, DataType

# The Fixpipe's scale has a mantissa of 10 bits.
FIXPIPE_SCALE_MASK = 0xFFFFE000
FULL_SCALE_MASK = 0xFFFFFFFF


def words_of(scales: Array) -> Array:
    """The words that only scale."""
    return scales.astype(np.float32).view(np.uint32).astype(np.uint64)


def quantise(sums: Array, words: Array, dtype: DataType, scale_mask: int) -> Array:
    """`words` has one word, or one for each column."""
    words = words.view(np.int64)
    if sums.dtype.kind != "f":
        shifted = np.clip(sums >> (words >> 32 & 0xF) + 1, *INT16.integer_range)
        if dtype is INT16:
            return np.asarray(shifted, np.int16)
        sums = np.where(words >> 36 & 1, shifted, sums)
    scaled: Array = sums.astype(np.float32) * (words & scale_mask).astype("u4").view(np.float32)
    if dtype.is_float():
        return scaled.astype(dtype.numpy)
    offset = (words >> 37 & 0xFF) - (words >> 37 & 0x100)
    least = np.where(words >> 46 & 1, -128, 0)
    whole = np.clip(np.rint(np.nan_to_num(scaled)), -256, 255).astype(np.int64) + offset
    result: Array = np.clip(whole, least, least + 255).astype(dtype.numpy)
    return result
