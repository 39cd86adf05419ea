"""The types and merge modes that the vendor's headers compile for each register operation."""

from ascendsim.isa.reg import arithmetic as a
from ascendsim.isa.reg import lanes
from ascendsim.isa.reg.program import Form

_FLOATS = "float16 float32"
_WORDS = "int16 uint16 int32 uint32"
_LONGS = "int64 uint64"
_INTEGERS = f"int8 uint8 {_WORDS} {_LONGS}"
_SLOW = (a.exp, a.sqrt, a.ln, a.log2, a.log10)
_SHIFTS = (a.shift_left, a.shift_right, a.shift_lefts, a.shift_rights)

_TYPES = {
    operation: types.split()
    for operations, types in (
        ((a.add, a.sub, a.adds), f"{_INTEGERS} {_FLOATS} bfloat16"),
        ((a.max_, a.min_, a.maxs, a.mins, a.compare), f"{_INTEGERS} {_FLOATS} bfloat16"),
        ((a.mul, a.mul_add_dst), f"{_WORDS} {_LONGS} {_FLOATS} bfloat16"),
        ((a.muls, a.div, lanes.reduce), f"{_WORDS} {_LONGS} {_FLOATS}"),
        ((a.abs_, a.neg, a.arange), f"int8 int16 int32 int64 {_FLOATS}"),
        ((a.relu,), f"int32 int64 {_FLOATS}"),
        ((*_SLOW, a.prelu, a.leaky_relu, a.exp_sub, lanes.reduce_pairs), _FLOATS),
        ((a.and_, a.or_, a.xor_), _INTEGERS),
        ((a.axpy,), f"{_LONGS} {_FLOATS}"),
        ((a.abs_sub,), f"int64 {_FLOATS}"),
        ((a.mul_dst_add, a.truncate), f"{_FLOATS} bfloat16"),
        ((a.mull, a.add_carry, a.sub_carry), "int32 uint32"),
        ((lanes.reduce_blocks,), f"{_WORDS} {_FLOATS}"),
        ((lanes.squeeze,), f"int8 uint8 {_WORDS} {_FLOATS}"),
    )
    for operation in operations
}
_ONLY_ZEROING = {
    *(*_SLOW, *_SHIFTS, a.sub, a.mul, a.div, a.adds, a.muls, a.maxs, a.mins, a.abs_, a.neg),
    *(a.relu, a.prelu, a.leaky_relu, a.and_, a.or_, a.xor_, a.not_, a.truncate, a.cast),
    *(a.axpy, a.mul_add_dst, a.mul_dst_add, a.abs_sub, a.exp_sub),
}


def only_zeroes(form: Form) -> bool:
    return form.operation in _ONLY_ZEROING


def wrong_type(form: Form) -> str:
    """Empty if the operation takes the type."""
    types = _TYPES.get(form.operation)
    if types is None or str(form.dtype) in types:
        return ""
    return f"takes {', '.join(types)}; not {form.dtype}"
