"""The element-wise vector instructions, each as its line in the manual."""

import numpy as np

from ascendsim.isa.vector import Types, vector_op
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT16,
    INT32,
    UINT16,
    UINT32,
    Array,
    DataType,
)
from ascendsim.soc import Arch

FLOATS = (FLOAT16, FLOAT32)
NUMBERS = (*FLOATS, INT16, INT32)
WORDS = (INT16, UINT16, INT32, UINT32)


def everywhere(
    *types: DataType, newest: tuple[DataType, ...] = ()
) -> dict[Arch, tuple[DataType | Types, ...]]:
    """The same types on every architecture, and `newest` on 3510 besides."""
    return {arch: types + newest if arch is Arch.V3510 else types for arch in Arch}


ARITHMETIC = everywhere(*NUMBERS, newest=(BFLOAT16,))
THREE_READS = dict.fromkeys((Arch.V2002, Arch.V2201, Arch.V3002, Arch.V3003, Arch.V3510), FLOATS)


@vector_op("add", ARITHMETIC)
def add(src0: Array, src1: Array) -> Array:
    return src0 + src1


@vector_op("add", ARITHMETIC)
def sub(src0: Array, src1: Array) -> Array:
    return src0 - src1


@vector_op("mul", ARITHMETIC)
def mul(src0: Array, src1: Array) -> Array:
    return src0 * src1


@vector_op("div", everywhere(*FLOATS))
def div(src0: Array, src1: Array) -> Array:
    return src0 / src1


@vector_op("simple", ARITHMETIC)
def max_(src0: Array, src1: Array) -> Array:
    return np.maximum(src0, src1)


@vector_op("simple", ARITHMETIC)
def min_(src0: Array, src1: Array) -> Array:
    return np.minimum(src0, src1)


@vector_op("simple", everywhere(INT16, UINT16))
def bitwise_and(src0: Array, src1: Array) -> Array:
    return src0 & src1


@vector_op("simple", everywhere(INT16, UINT16))
def bitwise_or(src0: Array, src1: Array) -> Array:
    return src0 | src1


@vector_op("add", ARITHMETIC)
def adds(src: Array, scalar: Array) -> Array:
    return src + scalar


@vector_op("mul", ARITHMETIC)
def muls(src: Array, scalar: Array) -> Array:
    return src * scalar


@vector_op("simple", ARITHMETIC)
def maxs(src: Array, scalar: Array) -> Array:
    return np.maximum(src, scalar)


@vector_op("simple", ARITHMETIC)
def mins(src: Array, scalar: Array) -> Array:
    return np.minimum(src, scalar)


@vector_op("mul", everywhere(*FLOATS))
def leaky_relu(src: Array, scalar: Array) -> Array:
    return np.where(np.signbit(src), src * scalar, src)


@vector_op("simple", everywhere(*FLOATS))
def abs_(src: Array) -> Array:
    return np.abs(src)


@vector_op("simple", everywhere(*FLOATS, INT32))
def relu(src: Array) -> Array:
    """-0 gives +0, and NaN stays NaN."""
    return np.where(src <= 0, np.zeros_like(src), src)


@vector_op("exp", everywhere(*FLOATS))
def exp(src: Array) -> Array:
    return np.exp(src.astype(np.float64))


@vector_op("exp", everywhere(*FLOATS))
def ln(src: Array) -> Array:
    return np.log(src.astype(np.float64))


@vector_op("exp", everywhere(*FLOATS))
def sqrt(src: Array) -> Array:
    return np.sqrt(src)


@vector_op("simple", everywhere(*FLOATS))
def reciprocal(src: Array) -> Array:
    return 1 / src


@vector_op("simple", everywhere(*FLOATS))
def rsqrt(src: Array) -> Array:
    return 1 / np.sqrt(src.astype(np.float64))


@vector_op("simple", everywhere(INT16, UINT16))
def bitwise_not(src: Array) -> Array:
    return ~src


@vector_op("move", everywhere(*FLOATS, *WORDS, BFLOAT16))
def duplicate(scalar: Array) -> Array:
    return scalar


@vector_op("fma", THREE_READS)
def mul_add_dst(dst: Array, src0: Array, src1: Array) -> Array:
    """Three distinct reads on two ports: half rate unless operands overlap."""
    return src0 * src1 + dst


@vector_op("fma", THREE_READS)
def fused_mul_add(dst: Array, src0: Array, src1: Array) -> Array:
    return src0 * dst + src1
