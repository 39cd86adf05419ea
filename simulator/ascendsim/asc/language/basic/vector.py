"""The element-wise instructions, under their names in pyasc."""

from ascendsim.asc.language.basic.call_forms import (
    BinaryRepeatParams,
    UnaryRepeatParams,
    api_function,
)
from ascendsim.isa import elementwise

__all__ = [
    "BinaryRepeatParams",
    "UnaryRepeatParams",
    "abs",
    "add",
    "adds",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "div",
    "duplicate",
    "exp",
    "fused_mul_add",
    "leaky_relu",
    "ln",
    "max",
    "maxs",
    "min",
    "mins",
    "mul",
    "mul_add_dst",
    "muls",
    "reciprocal",
    "relu",
    "rsqrt",
    "sqrt",
    "sub",
]

abs = api_function(elementwise.abs_)
add = api_function(elementwise.add)
adds = api_function(elementwise.adds)
bitwise_and = api_function(elementwise.bitwise_and)
bitwise_not = api_function(elementwise.bitwise_not)
bitwise_or = api_function(elementwise.bitwise_or)
div = api_function(elementwise.div)
duplicate = api_function(elementwise.duplicate)
exp = api_function(elementwise.exp)
fused_mul_add = api_function(elementwise.fused_mul_add)
leaky_relu = api_function(elementwise.leaky_relu)
ln = api_function(elementwise.ln)
max = api_function(elementwise.max_)
maxs = api_function(elementwise.maxs)
min = api_function(elementwise.min_)
mins = api_function(elementwise.mins)
mul = api_function(elementwise.mul)
mul_add_dst = api_function(elementwise.mul_add_dst)
muls = api_function(elementwise.muls)
reciprocal = api_function(elementwise.reciprocal)
relu = api_function(elementwise.relu)
rsqrt = api_function(elementwise.rsqrt)
sqrt = api_function(elementwise.sqrt)
sub = api_function(elementwise.sub)
