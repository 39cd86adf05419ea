"""The arithmetic of the Vector unit, one rounding stage to a method."""

from typing import NamedTuple

import numpy as np

from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.numerics.rounding import convert, saturate_half

_ESTIMATE_BITS = 9


class Alu(NamedTuple):
    """`saturates` is the device's overflow mode; the casts inside composites have their own.

    A unit that works `in_registers` fuses multiply-adds, divides where others estimate, and
    flushes the subnormal results of its slow functions.
    """

    saturates: bool
    casts_saturate: bool
    in_registers: bool

    def add(self, a: Array, b: Array) -> Array:
        return self._saturating(np.add, a, b) if self.saturates else a + b

    def sub(self, a: Array, b: Array) -> Array:
        return self._saturating(np.subtract, a, b) if self.saturates else a - b

    def mul(self, a: Array, b: Array) -> Array:
        return self._saturating(np.multiply, a, b) if self.saturates else a * b

    def mul_add(self, a: Array, b: Array, c: Array) -> Array:
        """The product of two halves is exact in a float, so that pair rounds only once."""
        if a.dtype != c.dtype:
            return self.add(a.astype(c.dtype) * b.astype(c.dtype), c)
        if self.in_registers and c.dtype.kind not in "iu":
            return _fused_mul_add(a, b, c)
        return self.add(self.mul(a, b), c)

    def narrow(self, values: Array, dtype: DataType) -> Array:
        """The cast that ends a composite instruction."""
        result = convert(values, dtype)
        return saturate_half(result) if self.casts_saturate else result

    def slow(self, values: Array, dtype: DataType) -> Array:
        """The result of a division, a root, an exponential or a logarithm."""
        result = values.astype(dtype.numpy, copy=False)
        if not self.in_registers:
            return result
        return np.where(np.abs(result) < np.finfo(result.dtype).tiny, result * 0, result)

    def tree_sum(self, values: Array) -> Array:
        """Along the last axis, a power of two long: neighbours are added, level by level."""
        while values.shape[-1] > 1:
            values = self.add(values[..., 0::2], values[..., 1::2])
        return values[..., 0]

    @staticmethod
    def _saturating(operation: np.ufunc, a: Array, b: Array) -> Array:
        if a.dtype.kind == "i" and a.itemsize in (2, 4):
            return convert(operation(a, b, dtype=np.int64), DataType(a.dtype.name))
        return saturate_half(operation(a, b))


def _fused_mul_add(a: Array, b: Array, c: Array) -> Array:
    """The product is exact in float64. The sum is rounded to odd there, so that the rounding to
    the operands' type is as good as the only one (Boldo and Melquiond, 2008)."""
    product, addend = a.astype(np.float64) * b.astype(np.float64), c.astype(np.float64)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)
    moves = np.isfinite(total) & (error != 0) & (total.view(np.int64) & 1 == 0)
    odd = np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total)
    return convert(odd, DataType(c.dtype.name))


def maximum(a: Array, b: Array) -> Array:
    """NaN wins, and -0 is below +0."""
    return _with_zeros(np.maximum(a, b), a, b, np.bitwise_and)


def minimum(a: Array, b: Array) -> Array:
    return _with_zeros(np.minimum(a, b), a, b, np.bitwise_or)


def _with_zeros(result: Array, a: Array, b: Array, merge_signs: np.ufunc) -> Array:
    if a.dtype.kind in "iu":
        return result
    bits = np.dtype(f"u{a.itemsize}")
    a, b = a.view(bits), b.view(bits)
    return np.where((a | b) << 1 == 0, merge_signs(a, b), result.view(bits)).view(result.dtype)


def estimate(values: Array, power: float, index_bits: int) -> Array:
    """`values ** power` as a table gives it: taken at the middle of the interval that the leading
    `index_bits` select, and kept to nine bits.

    The manual says only that reciprocal and rsqrt are coarse. This scheme, with nine and eight
    index bits, gives all ten results that it prints.
    """
    exact = values.astype(np.float64)
    fraction, exponent = np.frexp(np.abs(exact))
    middle = np.ldexp(np.floor(np.ldexp(fraction, index_bits)) + 0.5, exponent - index_bits)
    fraction, exponent = np.frexp(middle**power)
    coarse = np.ldexp(np.rint(np.ldexp(fraction, _ESTIMATE_BITS)), exponent - _ESTIMATE_BITS)
    special = 1 / exact if power == -1 else 1 / np.sqrt(exact)
    return np.where(np.isfinite(special) & (special != 0), np.copysign(coarse, exact), special)
