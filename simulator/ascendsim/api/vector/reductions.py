"""Reductions of pairs, blocks, repeats and whole tensors."""

from enum import IntEnum

import numpy as np

from ascendsim.api.fields import field, forbidden
from ascendsim.api.signature import I32, Bool, Int, Local, LocalU, Mask, declared
from ascendsim.api.vector import sequences
from ascendsim.api.vector.elementwise import Function, named
from ascendsim.api.vector.offsets import unknown
from ascendsim.api.vector.operands import (
    counted_loop,
    in_ub,
    is_empty,
    keep_behind,
    loop_of,
    loop_of_register,
)
from ascendsim.api.vector.reserved import note_mask_copy
from ascendsim.core.core import Core
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Pointer
from ascendsim.isa.reduction import Operation, Reduce, Scope
from ascendsim.isa.reduction import ReduceOrder as ReduceOrder
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import Lanes, lanes_of
from ascendsim.numerics.dtypes import FLOAT32, Array, DataType
from ascendsim.soc import support

INDEX_SHIFT = 32
_BY_TYPE = "ReduceType reduceType, typename T, typename U, bool isSetMask = true"


@declared("ReduceType")
class ReduceType(IntEnum):
    NONE = -1
    SUM = 0
    MAX = 1
    MIN = 2


_OPERATIONS: dict[ReduceType, Operation] = {
    ReduceType.SUM: "sum",
    ReduceType.MAX: "max",
    ReduceType.MIN: "min",
}


def _reduce(
    core: Core,
    name: str,
    operation: Operation,
    scope: Scope,
    operands: tuple[Pointer, Pointer],
    repeats: tuple[Mask, Int, Bool],
    strides: tuple[Int, Int, Int],
    order: ReduceOrder | None = None,
) -> None:
    """One instruction. `repeats` are the mask, their number and whether the mask is set."""
    dst, src = in_ub(operands[0], "dst"), in_ub(operands[1], "src")
    row = f"{'whole' if scope == 'repeat' else scope}_reduce_{operation}"
    support.require_types(core.soc, row, src.dtype, dst.dtype, called=name)
    if order is None:
        order = ReduceOrder.ORDER_ONLY_VALUE
    elif not support.has(core.soc, order.name):
        raise KernelError(Kind.UNSUPPORTED, f"{name} on {core.soc.title} has no {order.name}")
    loop, dst_stride = (
        loop_of(core, lanes_of(src.dtype), *repeats),
        field("dst_rep_stride", strides[0]),
    )
    lanes = Lanes(
        src, loop, field("src_blk_stride", strides[1]), field("src_rep_stride", strides[2])
    )
    if not is_empty(loop):
        if not (dst_stride or support.has(core.soc, "dst_rep_stride of 0 in reductions")):
            forbidden(core, f"{name} on {core.soc.title} takes no dst_rep_stride of 0")
        fills = support.has(core.soc, "reductions that fill the groups without a lane")
        call = Reduce(name, operation, scope, dst, lanes, dst_stride, order, fills)
        if scope == "repeat" and operation != "sum":
            call.sets_registers = True
        keep_behind(core, name, call.rows, lanes)
        core.issue(call)
        note_mask_copy(core, name)


def _of_parts(operation: Operation, scope: Scope) -> Function:
    """The older calls on pairs and blocks take the repeats before the mask."""
    name = f"{scope}_reduce_{operation}"

    def reduce(
        core: Core,
        dst: Local,
        src: Local,
        repeat_time: I32,
        mask: Mask,
        dst_rep_stride: I32,
        src_blk_stride: I32,
        src_rep_stride: I32,
        *,
        is_set_mask: Bool = True,
    ) -> None:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        _reduce(core, name, operation, scope, (dst, src), (mask, repeat_time, is_set_mask), strides)

    return named(reduce, name, f"{scope.title()}Reduce{operation.title()}")


def _extreme_of_repeats(operation: Operation) -> Function:
    name = f"whole_reduce_{operation}"

    def reduce(
        core: Core,
        dst: Local,
        src: Local,
        mask: Mask,
        repeat_time: I32,
        dst_rep_stride: I32,
        src_blk_stride: I32,
        src_rep_stride: I32,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        *,
        is_set_mask: Bool = True,
    ) -> None:
        repeats, strides = (
            (mask, repeat_time, is_set_mask),
            (dst_rep_stride, src_blk_stride, src_rep_stride),
        )
        _reduce(core, name, operation, "repeat", (dst, src), repeats, strides, order)

    return named(reduce, name, f"WholeReduce{operation.title()}")


block_reduce_max = _of_parts("max", "block")
block_reduce_min = _of_parts("min", "block")
block_reduce_sum = _of_parts("sum", "block")
pair_reduce_sum = _of_parts("sum", "pair")
whole_reduce_max = _extreme_of_repeats("max")
whole_reduce_min = _extreme_of_repeats("min")

_WIDENING = "typename U, bool isSetMask = true, typename T = U"


@declared("WholeReduceSum", _WIDENING)
def whole_reduce_sum(
    core: Core,
    dst: Local,
    src: LocalU,
    mask: Mask,
    repeat_time: I32,
    dst_rep_stride: I32,
    src_blk_stride: I32,
    src_rep_stride: I32,
    *,
    is_set_mask: Bool = True,
) -> None:
    repeats, strides = (
        (mask, repeat_time, is_set_mask),
        (dst_rep_stride, src_blk_stride, src_rep_stride),
    )
    _reduce(core, "whole_reduce_sum", "sum", "repeat", (dst, src), repeats, strides)


@declared("RepeatReduceSum", _WIDENING)
def repeat_reduce_sum(
    core: Core,
    dst: Local,
    src: LocalU,
    repeat_time: I32,
    mask: Mask,
    dst_blk_stride: I32,
    src_blk_stride: I32,
    dst_rep_stride: I32,
    src_rep_stride: I32,
    *,
    is_set_mask: Bool = True,
) -> None:
    """A repeat has one result, so `dst_blk_stride` has nothing to apply to."""
    repeats, strides = (
        (mask, repeat_time, is_set_mask),
        (dst_rep_stride, src_blk_stride, src_rep_stride),
    )
    _reduce(core, "repeat_reduce_sum", "sum", "repeat", (dst, src), repeats, strides)


def _operation(name: str, reduce_type: ReduceType, *legal: ReduceType) -> Operation:
    if reduce_type not in legal:
        names = ", ".join(each.name for each in legal)
        raise KernelError(Kind.UNSUPPORTED, f"{name} takes {names}; not {reduce_type.name}")
    return _OPERATIONS[reduce_type]


def _by_type(name: str, title: str, scope: Scope, *legal: ReduceType) -> Function:
    @declared(title, _BY_TYPE)
    def reduce(
        core: Core,
        dst: Local,
        src: LocalU,
        mask: Mask,
        repeat_time: I32,
        dst_rep_stride: I32,
        src_blk_stride: I32,
        src_rep_stride: I32,
        *,
        reduce_type: ReduceType,
        is_set_mask: Bool = True,
    ) -> None:
        repeats, strides = (
            (mask, repeat_time, is_set_mask),
            (dst_rep_stride, src_blk_stride, src_rep_stride),
        )
        operation = _operation(name, reduce_type, *legal)
        _reduce(core, name, operation, scope, (dst, src), repeats, strides)

    return named(reduce, name)


reduce_data_block = _by_type("reduce_data_block", "ReduceDataBlock", "block", *_OPERATIONS)
reduce_pair_elem = _by_type("reduce_pair_elem", "ReducePairElem", "pair", ReduceType.SUM)


@declared("ReduceRepeat", _BY_TYPE)
def reduce_repeat(
    core: Core,
    dst: Local,
    src: LocalU,
    mask: Mask,
    repeat_time: I32,
    dst_rep_stride: I32,
    src_blk_stride: I32,
    src_rep_stride: I32,
    order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    *,
    reduce_type: ReduceType,
    is_set_mask: Bool = True,
) -> None:
    """A sum has no index, and ignores `order`."""
    repeats, strides = (
        (mask, repeat_time, is_set_mask),
        (dst_rep_stride, src_blk_stride, src_rep_stride),
    )
    operation = _operation("reduce_repeat", reduce_type, *_OPERATIONS)
    layout = None if operation == "sum" else order
    _reduce(core, "reduce_repeat", operation, "repeat", (dst, src), repeats, strides, layout)


def _lanes(core: Core, name: str, dst: Pointer, src: Pointer, work: Pointer) -> int:
    in_ub(src, "src")
    in_ub(dst, "dst", (src.dtype,))
    in_ub(work, "shared_tmp_buffer")
    support.require_types(core.soc, name, src.dtype)
    return lanes_of(src.dtype)


def _masked(core: Core, lanes: int, src: Pointer, mask: Mask, repeats: Int, stride: Int) -> Lanes:
    loop = loop_of(core, lanes, mask, repeats, most=2**31 - 1)
    core.state(Registers).reset_mask()
    return Lanes(src, loop, 1, field("src_rep_stride", stride))


@declared("ReduceSum")
def reduce_sum(
    core: Core,
    dst: Local,
    src: Local,
    shared_tmp_buffer: Local,
    count: I32,
    *,
    is_set_mask: Bool = True,
) -> None:
    lanes = _lanes(core, "reduce_sum", dst, src, shared_tmp_buffer)
    if is_set_mask or not support.has(core.soc, "reduce_sum through the accumulator"):
        loop = counted_loop(core, lanes, count)
    else:
        loop = loop_of_register(core, "reduce_sum", lanes, count)
    if not is_empty(loop):
        sequences.reduce_sum(core, dst, Lanes.packed(src, loop), shared_tmp_buffer, is_counted=True)


@declared("ReduceSum")
def reduce_sum_masked(
    core: Core,
    dst: Local,
    src: Local,
    shared_tmp_buffer: Local,
    mask: Mask,
    repeat_time: I32,
    src_rep_stride: I32,
) -> None:
    lanes = _lanes(core, "reduce_sum", dst, src, shared_tmp_buffer)
    operand = _masked(core, lanes, src, mask, repeat_time, src_rep_stride)
    if not is_empty(operand.loop):
        sequences.reduce_sum(core, dst, operand, shared_tmp_buffer, is_counted=False)


def _extreme_of_tensor(operation: Operation) -> tuple[Function, Function]:
    name, title = f"reduce_{operation}", f"Reduce{operation.title()}"

    def reduce(core: Core, dst: Pointer, src: Lanes, work: Pointer, with_index: Bool) -> None:
        if not is_empty(src.loop):
            sequence = sequences.reduce_with_index if with_index else sequences.reduce
            sequence(core, operation, dst, src, work)

    def counted(
        core: Core,
        dst: Local,
        src: Local,
        shared_tmp_buffer: Local,
        count: I32,
        cal_index: Bool = False,
    ) -> None:
        loop = counted_loop(core, _lanes(core, name, dst, src, shared_tmp_buffer), count)
        reduce(core, dst, Lanes.packed(src, loop), shared_tmp_buffer, cal_index)

    def masked(
        core: Core,
        dst: Local,
        src: Local,
        shared_tmp_buffer: Local,
        mask: Mask,
        repeat_time: I32,
        src_rep_stride: I32,
        cal_index: Bool = False,
    ) -> None:
        lanes = _lanes(core, name, dst, src, shared_tmp_buffer)
        operand = _masked(core, lanes, src, mask, repeat_time, src_rep_stride)
        reduce(core, dst, operand, shared_tmp_buffer, cal_index)

    return named(counted, name, title), named(masked, f"{name}_masked", title)


reduce_max, reduce_max_masked = _extreme_of_tensor("max")
reduce_min, reduce_min_masked = _extreme_of_tensor("min")


def _read(core: Core, name: str, values: Array | None, cure: str) -> int | None:
    """A register that holds a value and, from bit 32, its index."""
    if values is not None:
        words = values.ravel().view(f"u{values.itemsize}")
        return sum(int(word) << INDEX_SHIFT * place for place, word in enumerate(words))
    if core.memory is not None and Pipe.V in core.pipes:
        message = (
            f"{name} reads a register that holds whatever the last kernel left there. "
            f"Call {cure} first"
        )
        core.launch.warnings.add(Kind.STATE, message)
    return unknown(core)


def acc_val_bits(core: Core, dtype: DataType = FLOAT32) -> int | None:
    """The last sum of a count-form `reduce_sum`."""
    support.require_types(core.soc, "get_acc_val", dtype)
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    total = core.memory.results.total if core.memory else None
    return _read(core, "get_acc_val", total, "reduce_sum with a count")


def max_min_count_bits(core: Core, dtype: DataType, with_index: Bool) -> int | None:
    """The extreme of all repeats of the last reduction by repeats, and its index."""
    name = "get_reduce_max_min_count"
    support.require_types(core.soc, name, dtype)
    if with_index:
        support.require(core.soc, "get_reduce_max_min_count with an index")
    if core.state(Registers).is_counter:
        forbidden(core, f"{name} has no result for a reduction in counter mode")
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    extreme = core.memory.results.extreme if core.memory else None
    return _read(core, name, extreme() if extreme else None, "a reduction to a maximum or minimum")


def from_bits(bits: int | None, dtype: DataType) -> float | None:
    """The element in the low bits of a register."""
    return None if bits is None else float(np.array([bits], np.uint64).view(dtype.numpy)[0])
