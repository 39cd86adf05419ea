"""The plain element-wise vector instructions, each as its line in the manual."""

import numpy as np

from ascendsim.isa.vector import vector_op
from ascendsim.numerics.alu import Alu, estimate, maximum, minimum
from ascendsim.numerics.dtypes import (
    Array,
    DataType,
)


@vector_op("add", integer_cost="integer_add", accumulates=True)
def add(alu: Alu, src0: Array, src1: Array) -> Array:
    return alu.add(src0, src1)


@vector_op("add", integer_cost="integer_add", accumulates=True)
def sub(alu: Alu, src0: Array, src1: Array) -> Array:
    return alu.sub(src0, src1)


@vector_op("mul", integer_cost="integer_mul", accumulates=True)
def mul(alu: Alu, src0: Array, src1: Array) -> Array:
    return alu.mul(src0, src1)


@vector_op("div")
def div(alu: Alu, to: DataType, src0: Array, src1: Array) -> Array:
    """Integers divide toward zero."""
    return alu.slow(src0 / src1, to) if to.is_float() else (src0 - np.fmod(src0, src1)) // src1


@vector_op("simple", accumulates=True)
def max_(src0: Array, src1: Array) -> Array:
    return maximum(src0, src1)


@vector_op("simple", accumulates=True)
def min_(src0: Array, src1: Array) -> Array:
    return minimum(src0, src1)


@vector_op("simple")
def bitwise_and(src0: Array, src1: Array) -> Array:
    return src0 & src1


@vector_op("simple")
def bitwise_or(src0: Array, src1: Array) -> Array:
    return src0 | src1


@vector_op("simple")
def bitwise_not(src: Array) -> Array:
    return (~src.view(f"u{src.itemsize}")).view(src.dtype)


@vector_op("add", integer_cost="integer_add")
def adds(alu: Alu, src: Array, scalar: Array) -> Array:
    return alu.add(src, scalar)


@vector_op("mul", integer_cost="integer_mul")
def muls(alu: Alu, src: Array, scalar: Array) -> Array:
    return alu.mul(src, scalar)


@vector_op("simple")
def maxs(src: Array, scalar: Array) -> Array:
    return maximum(src, scalar)


@vector_op("simple")
def mins(src: Array, scalar: Array) -> Array:
    return minimum(src, scalar)


@vector_op("add", integer_cost="integer_add")
def subs(alu: Alu, src: Array, scalar: Array) -> Array:
    return alu.sub(src, scalar)


@vector_op("add", integer_cost="integer_add", name="subs")
def subs_reversed(alu: Alu, src: Array, scalar: Array) -> Array:
    return alu.sub(scalar, src)


@vector_op("div")
def divs(alu: Alu, to: DataType, src: Array, scalar: Array) -> Array:
    return div.formula(alu, to, src, scalar)


@vector_op("div", name="divs")
def divs_reversed(alu: Alu, to: DataType, src: Array, scalar: Array) -> Array:
    return div.formula(alu, to, scalar, src)


@vector_op("simple")
def ands(src: Array, scalar: Array) -> Array:
    return src & scalar


@vector_op("simple")
def ors(src: Array, scalar: Array) -> Array:
    return src | scalar


@vector_op("simple")
def shift_left(to: DataType, src: Array, scalar: Array) -> Array:
    """A signed value keeps its sign bit."""
    least, greatest = to.integer_range
    return src << scalar & greatest | src & least


@vector_op("simple")
def shift_right(src: Array, scalar: Array) -> Array:
    return src >> scalar


@vector_op("simple", name="shift_right", row="shift_right with rounding")
def shift_right_rounding(to: DataType, src: Array, scalar: Array) -> Array:
    """A signed value gains the last bit that was shifted out."""
    return (src >> scalar) + (src >> scalar - 1 & 1 if to.is_signed() and scalar else 0)


@vector_op("simple", name="shift_left", row="shift by a tensor")
def shift_left_each(to: DataType, src0: Array, src1: Array) -> Array:
    return shift_left.formula(to, src0, src1)


@vector_op("simple", name="shift_right", row="shift by a tensor")
def shift_right_each(src0: Array, src1: Array) -> Array:
    return src0 >> src1


@vector_op("mul")
def prelu(src0: Array, src1: Array) -> Array:
    return np.where(src0 >= 0, src0, src0 * src1)


@vector_op("simple")
def neg(src: Array) -> Array:
    return -src


@vector_op("mul")
def leaky_relu(src: Array, scalar: Array) -> Array:
    return np.where(np.signbit(src), src * scalar, src)


@vector_op("simple")
def abs_(src: Array) -> Array:
    return np.abs(src)


def rectified(values: Array) -> Array:
    """-0 gives +0, and NaN stays NaN."""
    return np.where(values <= 0, np.zeros_like(values), values)


@vector_op("simple")
def relu(src: Array) -> Array:
    return rectified(src)


@vector_op("exp")
def exp(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(np.exp(src.astype(np.float64)), to)


@vector_op("exp")
def ln(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(np.log(src.astype(np.float64)), to)


@vector_op("exp")
def sqrt(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(np.sqrt(src), to)


@vector_op("estimate", integer_cost="div")
def reciprocal(alu: Alu, to: DataType, src: Array) -> Array:
    if to.is_int():
        return div.formula(alu, to, np.ones_like(src), src)
    return alu.slow(1 / src, to) if alu.in_registers else estimate(src, -1, index_bits=9)


@vector_op("estimate")
def rsqrt(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.slow(1 / np.sqrt(src), to) if alu.in_registers else estimate(src, -0.5, index_bits=8)


@vector_op("move")
def duplicate(scalar: Array) -> Array:
    return scalar


@vector_op("add", integer_cost="integer_add")
def create_vec_index(to: DataType, scalar: Array, position: Array) -> Array:
    return scalar + position.astype(to.numpy)


@vector_op("move")
def copy(src: Array) -> Array:
    return src
