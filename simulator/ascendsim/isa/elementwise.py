"""The plain element-wise vector instructions, each as its line in the manual."""

import numpy as np

from ascendsim.isa.legality import (
    BYTES,
    FLOATS,
    LONGS,
    MOVABLE,
    NUMBERS,
    SINCE_2201,
    WORDS,
    everywhere,
    on,
)
from ascendsim.isa.vector import vector_op
from ascendsim.numerics.alu import Alu, estimate, maximum, minimum
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3,
    FLOAT8_E5M2,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT16,
    UINT32,
    Array,
    DataType,
)
from ascendsim.soc import Arch

_WIDER = (BFLOAT16, UINT16, UINT32, *LONGS)
_FIRST_GENERATION = {Arch.V1001: (*FLOATS, INT32)}
_SUMS = everywhere(*NUMBERS, newest=(*_WIDER, *BYTES)) | _FIRST_GENERATION
_PRODUCTS = everywhere(*NUMBERS, newest=_WIDER) | _FIRST_GENERATION
_WITH_SCALAR = everywhere(*NUMBERS, newest=(BFLOAT16, *LONGS)) | {Arch.V1001: FLOATS}
_BITS = everywhere(INT16, UINT16, newest=(INT32, UINT32, *BYTES, *LONGS))
_SHIFTS = on(SINCE_2201, *WORDS, newest=(*BYTES, *LONGS))
_REAL = everywhere(*FLOATS)


@vector_op("add", _SUMS, integer_cost="integer_add", accumulates=True)
def add(alu: Alu, src0: Array, src1: Array) -> Array:
    return alu.add(src0, src1)


@vector_op("add", _SUMS, integer_cost="integer_add", accumulates=True)
def sub(alu: Alu, src0: Array, src1: Array) -> Array:
    return alu.sub(src0, src1)


@vector_op("mul", _PRODUCTS, integer_cost="integer_mul", accumulates=True)
def mul(alu: Alu, src0: Array, src1: Array) -> Array:
    return alu.mul(src0, src1)


@vector_op("div", everywhere(*FLOATS, newest=(*WORDS, *LONGS)))
def div(alu: Alu, to: DataType, src0: Array, src1: Array) -> Array:
    """Integers divide toward zero."""
    return alu.slow(src0 / src1, to) if to.is_float() else (src0 - np.fmod(src0, src1)) // src1


@vector_op("simple", _SUMS, accumulates=True)
def max_(src0: Array, src1: Array) -> Array:
    return maximum(src0, src1)


@vector_op("simple", _SUMS, accumulates=True)
def min_(src0: Array, src1: Array) -> Array:
    return minimum(src0, src1)


@vector_op("simple", _BITS)
def bitwise_and(src0: Array, src1: Array) -> Array:
    return src0 & src1


@vector_op("simple", _BITS)
def bitwise_or(src0: Array, src1: Array) -> Array:
    return src0 | src1


@vector_op("simple", _BITS | {Arch.V3510: (*_BITS[Arch.V3510], *FLOATS)})
def bitwise_not(src: Array) -> Array:
    return (~src.view(f"u{src.itemsize}")).view(src.dtype)


@vector_op(
    "add",
    _WITH_SCALAR | {Arch.V3510: (*_WITH_SCALAR[Arch.V3510], *BYTES)},
    integer_cost="integer_add",
)
def adds(alu: Alu, src: Array, scalar: Array) -> Array:
    return alu.add(src, scalar)


@vector_op("mul", _WITH_SCALAR, integer_cost="integer_mul")
def muls(alu: Alu, src: Array, scalar: Array) -> Array:
    return alu.mul(src, scalar)


@vector_op("simple", _SUMS)
def maxs(src: Array, scalar: Array) -> Array:
    return maximum(src, scalar)


@vector_op("simple", _SUMS)
def mins(src: Array, scalar: Array) -> Array:
    return minimum(src, scalar)


@vector_op("simple", _SHIFTS)
def shift_left(to: DataType, src: Array, scalar: Array) -> Array:
    """A signed value keeps its sign bit."""
    least, greatest = to.integer_range
    return src << scalar & greatest | src & least


@vector_op("simple", _SHIFTS)
def shift_right(src: Array, scalar: Array) -> Array:
    return src >> scalar


@vector_op("mul", _REAL)
def leaky_relu(src: Array, scalar: Array) -> Array:
    return np.where(np.signbit(src), src * scalar, src)


@vector_op(
    "simple",
    everywhere(*FLOATS, newest=(INT8, INT16, INT32, INT64)) | {Arch.V3002: (*FLOATS, INT16)},
)
def abs_(src: Array) -> Array:
    return np.abs(src)


def rectified(values: Array) -> Array:
    """-0 gives +0, and NaN stays NaN."""
    return np.where(values <= 0, np.zeros_like(values), values)


@vector_op("simple", everywhere(*FLOATS, INT32, newest=(INT64,)) | {Arch.V1001: FLOATS[:1]})
def relu(src: Array) -> Array:
    return rectified(src)


@vector_op("exp", _REAL)
def exp(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(np.exp(src.astype(np.float64)), to)


@vector_op("exp", _REAL)
def ln(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(np.log(src.astype(np.float64)), to)


@vector_op("exp", _REAL)
def sqrt(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(np.sqrt(src), to)


@vector_op("estimate", everywhere(*FLOATS, newest=LONGS), integer_cost="div")
def reciprocal(alu: Alu, to: DataType, src: Array) -> Array:
    if to.is_int():
        return div.formula(alu, to, np.ones_like(src), src)
    return alu.slow(1 / src, to) if alu.in_registers else estimate(src, -1, index_bits=9)


@vector_op("estimate", _REAL)
def rsqrt(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(1 / np.sqrt(src), to) if alu.in_registers else estimate(src, -0.5, index_bits=8)


@vector_op("move", everywhere(*MOVABLE, newest=(*BYTES, *LONGS, FLOAT8_E4M3, FLOAT8_E5M2)))
def duplicate(scalar: Array) -> Array:
    return scalar


@vector_op("move", on((*SINCE_2201, Arch.V3003), *MOVABLE, newest=(*BYTES, *LONGS)))
def copy(src: Array) -> Array:
    return src
