"""The forms whose scalar may come first, or be the first element of a tensor.

Either source is a pointer or a number. Of two pointers, `scalar_index` says which is the scalar.
"""

from typing import NamedTuple, TypeAlias

from ascendsim.api.fields import field
from ascendsim.api.signature import Bool, Int, Mask
from ascendsim.api.vector.elementwise import Function, issue_counted, issue_masked, named
from ascendsim.api.vector.operands import UnaryRepeatParams, in_ub, scalar_for, unary_strides
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import composite
from ascendsim.isa import elementwise as ops
from ascendsim.isa.operands import Pointer, Region
from ascendsim.isa.vector import VectorOp
from ascendsim.soc import support

Source: TypeAlias = Pointer | float


class Sources(NamedTuple):
    tensor: Pointer
    scalar: float | Region
    scalar_first: bool


def sources_of(core: Core, name: str, src0: Source, src1: Source, scalar_index: Int = 1) -> Sources:
    is_first = isinstance(src1, Pointer) and not (
        isinstance(src0, Pointer) and field("scalar_tensor_index", scalar_index, 1)
    )
    tensor, scalar = (src1, src0) if is_first else (src0, src1)
    if not isinstance(tensor, Pointer):
        raise KernelError(Kind.USAGE, f"one source of {name} must be a tensor")
    if is_first or isinstance(scalar, Pointer):
        called = f"{name} with a scalar that comes first or from a tensor"
        support.require(core.soc, "scalar that comes first or from a tensor", called)
    if isinstance(scalar, Pointer):
        return Sources(tensor, in_ub(scalar, "scalar", (tensor.dtype,)).span(1), is_first)
    return Sources(tensor, scalar_for(core, name, tensor.dtype, scalar), is_first)


def _forms(op: VectorOp, reversed_op: VectorOp | None = None) -> tuple[Function, Function]:
    """`reversed_op` takes the scalar first, where the order matters."""
    by_order = op, reversed_op or op

    def counted(
        core: Core, dst: Pointer, src0: Source, src1: Source, count: Int, *, scalar_index: Int = 1
    ) -> None:
        src, scalar, is_first = sources_of(core, op.name, src0, src1, scalar_index)
        issue_counted(core, by_order[is_first], (dst, src), count, scalar)

    def masked(
        core: Core,
        dst: Pointer,
        src0: Source,
        src1: Source,
        mask: Mask,
        repeat_times: Int,
        repeat_params: UnaryRepeatParams,
        *,
        is_set_mask: Bool = True,
        scalar_index: Int = 1,
    ) -> None:
        src, scalar, is_first = sources_of(core, op.name, src0, src1, scalar_index)
        chosen, strides = by_order[is_first], unary_strides(repeat_params)
        issue_masked(core, chosen, (dst, src), mask, repeat_times, strides, is_set_mask, scalar)

    return named(counted, op.name), named(masked, f"{op.name}_masked")


adds, adds_masked = _forms(ops.adds)
ands, ands_masked = _forms(ops.ands)
divs, divs_masked = _forms(ops.divs, ops.divs_reversed)
maxs, maxs_masked = _forms(ops.maxs)
mins, mins_masked = _forms(ops.mins)
muls, muls_masked = _forms(ops.muls)
ors, ors_masked = _forms(ops.ors)
subs, subs_masked = _forms(ops.subs, ops.subs_reversed)
muls_cast = _forms(composite.muls_cast)[0]
