"""Register instructions that work lane by lane. Their formulas are those of the tensor calls."""

from collections.abc import Callable

import numpy as np

from ascendsim.isa import composite, elementwise
from ascendsim.isa.casts import TRUNCATES
from ascendsim.isa.reg.modes import SatMode
from ascendsim.isa.reg.program import REGISTER_BYTES, Form, Operands, Operation, Role
from ascendsim.isa.selection import CMPMODE, COMPARISONS
from ascendsim.isa.vector import VectorOp, vector_op
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import FLOAT32, INT4, UINT64, Array, DataType
from ascendsim.numerics.packing import pack_int4, unpack_int4
from ascendsim.numerics.rounding import TO_WHOLE, RoundMode, convert, saturate, saturate_half

PRECISE = ("exp", "div", "sqrt", "ln", "log")  # the classes with algorithms for subnormal results


def apply(op: VectorOp, batch: Operands, sources: list[Array], dtype: DataType) -> Array:
    """The first option of a slow function says whether it keeps subnormal results."""
    keeps_subnormals = op.cost in ("exp", "div") and any(batch.form.options[:1])
    alu = batch.alu._replace(in_registers=False) if keeps_subnormals else batch.alu
    given = {"alu": alu, "to": dtype, **dict(zip(op.sources, sources, strict=True))}
    if "scalar" in op.parameters:
        given["scalar"] = batch.scalar(dtype)
    if "dst" in op.parameters and batch.old is not None:
        given["dst"] = batch.old.view(dtype.numpy)
    result = op.formula(*(given[name] for name in op.parameters)).astype(dtype.numpy, copy=False)
    return saturate_half(result) if alu.saturates and op.cost != "move" else result


def _lanewise(
    op: VectorOp, cost: str, kinds: str = "float int uint", on_bits: bool = False
) -> Operation:
    def compute(batch: Operands) -> Array:
        dtype = DataType(f"uint{8 * batch.form.width}") if on_bits else batch.form.dtype
        return apply(op, batch, [batch.typed(i, dtype) for i in range(len(op.sources))], dtype)

    return Operation(
        op.name, Role.LANEWISE, cost, "r", compute, None, "dst" in op.parameters, kinds
    )


@vector_op("simple")
def _xor(src0: Array, src1: Array) -> Array:
    return src0 ^ src1


def _logarithm(function: Callable[[Array], Array]) -> VectorOp:
    @vector_op("exp", name=function.__name__)
    def logarithm(alu: Alu, to: DataType, src: Array) -> Array:
        return alu.slow(function(src.astype(np.float64)), to)

    return logarithm


add = _lanewise(elementwise.add, "add")
sub = _lanewise(elementwise.sub, "add")
mul = _lanewise(elementwise.mul, "mul")
div = _lanewise(elementwise.div, "div")
max_ = _lanewise(elementwise.max_, "logic")
min_ = _lanewise(elementwise.min_, "logic")
prelu = _lanewise(elementwise.prelu, "mul", "float")
adds = _lanewise(elementwise.adds, "add")
muls = _lanewise(elementwise.muls, "mul")
maxs = _lanewise(elementwise.maxs, "logic")
mins = _lanewise(elementwise.mins, "logic")
leaky_relu = _lanewise(elementwise.leaky_relu, "mul", "float")
abs_ = _lanewise(elementwise.abs_, "abs")
neg = _lanewise(elementwise.neg, "abs", "float int")
relu = _lanewise(elementwise.relu, "logic")
exp = _lanewise(elementwise.exp, "exp", "float")
sqrt = _lanewise(elementwise.sqrt, "sqrt", "float")
ln = log = _lanewise(elementwise.ln, "ln", "float")
log2 = _lanewise(_logarithm(np.log2), "log", "float")
log10 = _lanewise(_logarithm(np.log10), "log", "float")
and_ = _lanewise(elementwise.bitwise_and, "logic", on_bits=True)
or_ = _lanewise(elementwise.bitwise_or, "logic", on_bits=True)
xor_ = _lanewise(_xor, "logic", on_bits=True)
not_ = _lanewise(elementwise.bitwise_not, "logic", on_bits=True)
move = _lanewise(elementwise.copy, "move", on_bits=True)
shift_left = _lanewise(elementwise.shift_left_each, "logic", "int uint")
shift_right = _lanewise(elementwise.shift_right_each, "logic", "int uint")
shift_lefts = _lanewise(elementwise.shift_left, "logic", "int uint")
shift_rights = _lanewise(elementwise.shift_right, "logic", "int uint")
axpy = _lanewise(composite.axpy, "fma")
mul_add_dst = _lanewise(composite.mul_add_dst, "fma")
mul_dst_add = _lanewise(composite.fused_mul_add, "fma")
abs_sub = _lanewise(composite.abs_sub, "add")


def slot_bytes(form: Form) -> int:
    """Where in a lane the source's element starts, whose bit of the mask enables the lane."""
    is_widening = form.source_type.bits < form.dtype.bits and form.operation in (cast, exp_sub)
    return max(form.options[0], 0) * form.source_type.size_bytes if is_widening else 0


def _from_slots(batch: Operands, number: int) -> Array:
    """A source's elements, one for each element of the result or each wide lane."""
    form = batch.form
    step = (
        form.width // form.source_type.size_bytes if form.source_type.bits < form.dtype.bits else 1
    )
    values = batch.typed(number)[:, slot_bytes(form) // form.source_type.size_bytes :: step]
    return (
        unpack_int4(values.ravel()).reshape(len(values), -1) if form.source_type is INT4 else values
    )


def _into_slots(values: Array, form: Form) -> Array:
    """Narrowing zeroes the other slots."""
    if form.dtype is INT4:
        values = pack_int4(values.ravel()).reshape(len(values), -1)
    if form.dtype.bits >= form.source_type.bits:
        return values
    result = np.zeros((len(values), REGISTER_BYTES // values.itemsize), values.dtype)
    result[:, max(form.options[0], 0) :: form.width // values.itemsize] = values
    return result


def _cast(batch: Operands) -> Array:
    """The options are the layout, the saturation and the rounding."""
    to, values = batch.form.dtype, _from_slots(batch, 0)
    _, saturation, rounding = batch.form.options[:3]
    mode = RoundMode(max(rounding, 0))
    result = convert(values, to, mode)
    if to.is_float():
        saturates = saturation == SatMode.SAT if batch.heeds_traits else batch.alu.saturates
        result = saturate(result, to) if saturates and to is not FLOAT32 else result
    elif batch.heeds_traits and saturation == SatMode.NO_SAT:  # the low bits are kept
        is_float = batch.form.source_type.is_float()
        whole = TO_WHOLE[mode](values.astype(np.float64)) if is_float else values
        bits = np.fmod(whole, 2.0**63).astype(np.int64) if is_float else whole
        result = np.where(np.isfinite(whole), bits.astype(result.dtype), result)
    return _into_slots(result, batch.form)


def _exp_sub(batch: Operands) -> Array:
    sources = [_from_slots(batch, 0), _from_slots(batch, 1)]
    return composite.exp_sub.formula(batch.alu, batch.form.dtype, *sources)


def _muls_cast(batch: Operands) -> Array:
    product = batch.typed(0) * batch.scalar(batch.form.source_type)
    return _into_slots(convert(product, batch.form.dtype, RoundMode.CAST_ROUND), batch.form)


def _truncate(batch: Operands) -> Array:
    op = TRUNCATES[RoundMode(max(batch.form.options[0], RoundMode.CAST_RINT))]
    return apply(op, batch, [batch.typed(0)], batch.form.dtype)


def _as_mask(flags: Array, batch: Operands) -> Array:
    mask = np.zeros((len(flags), REGISTER_BYTES), np.uint8)
    mask[:, :: batch.form.width] = flags
    return mask


def _compare(batch: Operands) -> Array:
    other = batch.typed(1) if batch.sources[1:] else batch.scalar(batch.form.dtype)
    return _as_mask(COMPARISONS[CMPMODE(batch.form.options[0])](batch.typed(0), other), batch)


def _select(batch: Operands) -> Array:
    width = batch.form.width
    return np.where(batch.lanes(width).repeat(width, axis=1), *batch.sources)


def _duplicate(batch: Operands) -> Array:
    return batch.scalar(batch.form.dtype).repeat(REGISTER_BYTES // batch.form.width, axis=1)


def _arange(batch: Operands) -> Array:
    """In decreasing order, the scalar is the last element."""
    dtype = batch.form.dtype
    steps = np.arange(REGISTER_BYTES // batch.form.width)[:: -1 if batch.form.options[0] else 1]
    return elementwise.create_vec_index.formula(dtype, batch.scalar(dtype), steps)


def _mull(batch: Operands) -> tuple[Array, Array]:
    wide = np.int64 if batch.form.dtype.is_signed() else np.uint64
    product = batch.typed(0).astype(wide) * batch.typed(1).astype(wide)
    return product.astype(np.uint32), (product.view(UINT64.numpy) >> 32).astype(np.uint32)


def _with_carry(subtracts: bool) -> Callable[[Operands], tuple[Array, Array]]:
    def compute(batch: Operands) -> tuple[Array, Array]:
        """A subtraction adds the complement, so its carry is 1 where nothing is borrowed."""
        a, b = (each.view(np.uint32) for each in batch.sources[:2])
        carry = batch.sources[2][:, ::4] if batch.sources[2:] else np.uint8(subtracts)
        total = a.astype(np.uint64) + (~b if subtracts else b) + carry
        return total.astype(np.uint32), _as_mask(total >> 32, batch)

    return compute


cast = Operation("cast", Role.LANEWISE, "cast", compute=_cast)
exp_sub = Operation("exp_sub", Role.LANEWISE, "exp", compute=_exp_sub, kinds="float")
muls_cast = Operation("muls_cast", Role.LANEWISE, "mul", compute=_muls_cast, kinds="float")
truncate = Operation("truncate", Role.LANEWISE, "truncate", compute=_truncate, kinds="float")
compare = Operation("compare", Role.LANEWISE, "compare", "m", _compare)
select = Operation("select", Role.SELECT, "logic", compute=_select)
duplicate = Operation("duplicate", Role.LANEWISE, "move", compute=_duplicate)
arange = Operation("arange", Role.LANEWISE, "add", compute=_arange)
mull = Operation("mull", Role.LANEWISE, "mul", "rr", _mull, kinds="int uint")
add_carry = Operation("add_c", Role.LANEWISE, "add", "rm", _with_carry(False), kinds="int uint")
sub_carry = Operation("sub_c", Role.LANEWISE, "add", "rm", _with_carry(True), kinds="int uint")
