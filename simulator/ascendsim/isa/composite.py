"""The 14 composite instructions. Each stage rounds, and saturates if the device does."""

import numpy as np

from ascendsim.isa.elementwise import rectified
from ascendsim.isa.vector import vector_op
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import (
    BFLOAT16,
    FLOAT16,
    INT16,
    Array,
    DataType,
)
from ascendsim.numerics.rounding import convert

# The int32 scaling goes by way of this factor and its inverse.
DEQ_SHIFT = 2.0**17
# Fields of a DEQSCALE word for int16 sources: a float cut to 19 bits, an offset and a sign mode.
DEQ_SCALE_BITS = 0xFFFFE000
DEQ_OFFSET_SHIFT, DEQ_OFFSET_BITS = 37, 0x1FF
DEQ_SIGNED_SHIFT = 46


@vector_op("fma")
def axpy(alu: Alu, to: DataType, dst: Array, src: Array, scalar: Array) -> Array:
    """For bfloat16 it is a multiply and an add."""
    return alu.add(src * scalar, dst) if to is BFLOAT16 else alu.mul_add(src, scalar, dst)


@vector_op("fma")
def mul_add_dst(alu: Alu, dst: Array, src0: Array, src1: Array) -> Array:
    """Three distinct reads on two ports: half rate unless operands overlap."""
    return alu.mul_add(src0, src1, dst)


@vector_op("fma")
def fused_mul_add(alu: Alu, dst: Array, src0: Array, src1: Array) -> Array:
    return alu.mul_add(src0, dst, src1)


@vector_op("fma")
def fused_mul_add_relu(alu: Alu, dst: Array, src0: Array, src1: Array) -> Array:
    return rectified(alu.mul_add(src0, dst, src1))


@vector_op("fused")
def mul_cast(alu: Alu, to: DataType, src0: Array, src1: Array) -> Array:
    return alu.narrow(alu.mul(src0, src1), to)


@vector_op("mul")
def muls_cast(alu: Alu, to: DataType, src: Array, scalar: Array) -> Array:
    return alu.narrow(src * scalar, to)


@vector_op("add", integer_cost="integer_add", accumulates=True)
def add_relu(alu: Alu, src0: Array, src1: Array) -> Array:
    return rectified(alu.add(src0, src1))


@vector_op("add", integer_cost="integer_add", accumulates=True)
def sub_relu(alu: Alu, src0: Array, src1: Array) -> Array:
    return rectified(alu.sub(src0, src1))


def _clamping(alu: Alu, src: Array) -> Alu:
    """The int16 stage of the hardware instruction saturates in either mode (appendix)."""
    return alu._replace(saturates=True) if src.dtype == np.int16 and not alu.in_registers else alu


@vector_op("fused")
def add_relu_cast(alu: Alu, to: DataType, src0: Array, src1: Array) -> Array:
    return alu.narrow(rectified(_clamping(alu, src0).add(src0, src1)), to)


@vector_op("fused")
def sub_relu_cast(alu: Alu, to: DataType, src0: Array, src1: Array) -> Array:
    return alu.narrow(rectified(_clamping(alu, src0).sub(src0, src1)), to)


@vector_op("add")
def abs_sub(alu: Alu, src0: Array, src1: Array) -> Array:
    return np.abs(alu.sub(src0, src1))


@vector_op("exp")
def exp_sub(alu: Alu, to: DataType, src0: Array, src1: Array) -> Array:
    return alu.slow(np.exp(np.subtract(src0, src1, dtype=np.float32).astype(np.float64)), to)


def half_scale(deq: Array) -> Array:
    """The scale for int32 sources, a half in the low bits of DEQSCALE."""
    return deq.astype(np.uint16).view(np.float16).astype(np.float32)


def scaled(src: Array, deq: Array) -> Array:
    return src.astype(np.float32) * (1 / DEQ_SHIFT) * half_scale(deq) * DEQ_SHIFT


def _dequantised(alu: Alu, to: DataType, src: Array, deq: Array) -> Array:
    """From int16 the product is rounded and held to nine bits before the offset is added."""
    if to is FLOAT16:
        return alu.narrow(scaled(src, deq), to)
    scale = (deq & DEQ_SCALE_BITS).astype(np.uint32).view(np.float32)
    offset = ((deq >> DEQ_OFFSET_SHIFT & DEQ_OFFSET_BITS).astype(np.int16) ^ 256) - 256
    total = convert(src * scale, INT16).clip(-256, 255) + offset
    return np.where(deq >> DEQ_SIGNED_SHIFT & 1, total.clip(-128, 127), total.clip(0, 255))


cast_deq = vector_op("deq", name="cast_deq")(_dequantised)
cast_deq_by_table = vector_op("deq_table", name="cast_deq")(_dequantised)


@vector_op("deq")
def add_deq_relu(alu: Alu, to: DataType, src0: Array, src1: Array, deq: Array) -> Array:
    """One loop where the unit works in registers; elsewhere a library runs its stages in turn."""
    return rectified(alu.narrow(scaled(alu.add(src0, src1), deq), to))


@vector_op("cast", name="cast", row="cast in CAST_NONE")
def narrowing_stage(alu: Alu, to: DataType, src: Array) -> Array:
    return alu.narrow(src, to)
