"""Reductions of pairs, blocks, repeats and whole tensors."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ascendsim.api.vector import sequences
from ascendsim.api.vector.registers import Registers
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import (
    Form,
    Given,
    bind,
    counted_loop,
    is_empty,
    keep_behind,
    loop_of,
    named,
    supported_on,
    ub_pointer,
)
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.enums import member
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.reduction import ORDERS, Operation, Reduce, ReduceOrder, Scope, types_of
from ascendsim.isa.vector import Lanes, lanes_of, works_in_registers

__all__ = [
    "ReduceOrder", "SoftmaxMode", "block_reduce_max", "block_reduce_min", "block_reduce_sum",
    "pair_reduce_sum", "reduce_max", "reduce_min", "reduce_sum", "repeat_reduce_sum",
    "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip


class SoftmaxMode(IntEnum):
    """Whether `adv.softmax_flash_v2` keeps a block for each row's sum and maximum, or one value."""

    SOFTMAX_NORMAL = 0
    SOFTMAX_OUTPUT_WITHOUT_BRC = 1


_STRIDES = ("dst_rep_stride", "src_blk_stride", "src_rep_stride")
_BLOCK = Form("dst", "src", "repeat", "mask", *_STRIDES, is_set_mask=True)
_PAIR = Form("dst", "src", "repeat_time", "mask", *_STRIDES, is_set_mask=True)
_WHOLE = Form("dst", "src", "mask", "repeat_time", *_STRIDES, is_set_mask=True)
_ORDERED = Form(*_WHOLE.required, order=ReduceOrder.ORDER_VALUE_INDEX, is_set_mask=True)
# A repeat has one result, so its dst_blk_stride has nothing to apply to.
_REPEAT = Form(
    *("dst", "src", "repeat_time", "mask"),
    *("dst_blk_stride", "src_blk_stride", "dst_rep_stride", "src_rep_stride"),
    is_set_mask=True,
)


def _instruction(name: str, operation: Operation, scope: Scope, form: Form) -> Callable[..., None]:
    legal = types_of(operation, scope)

    @supported_on(legal)
    def call(*args: Any, **kwargs: Any) -> None:
        given, core = bind(name, (form,), args, kwargs), current_core()
        dst, src = ub_pointer(given["dst"], "dst"), ub_pointer(given["src"], "src")
        legal.require(name, core.soc, src.dtype, dst.dtype)
        order = member(given.get("order", ReduceOrder.ORDER_ONLY_VALUE), ReduceOrder, "order")
        if "order" in given and order not in ORDERS[core.soc.arch]:
            raise KernelError(Kind.UNSUPPORTED, f"{name} on {core.soc.title} has no {order.name}")
        repeats = given["repeat" if scope == "block" else "repeat_time"]
        loop = loop_of(core, lanes_of(src.dtype), given["mask"], repeats, given["is_set_mask"])
        dst_stride, *strides = (field(stride, given[stride]) for stride in _STRIDES)
        if not is_empty(loop):
            lanes, fills = Lanes(src, loop, strides[0], strides[1]), works_in_registers(core.soc)
            reduction = Reduce(name, operation, scope, dst, lanes, dst_stride, order, fills)
            keep_behind(core, name, reduction.rows, lanes)
            core.issue(reduction)

    return named(call, name, (form,))


block_reduce_max = _instruction("block_reduce_max", "max", "block", _BLOCK)
block_reduce_min = _instruction("block_reduce_min", "min", "block", _BLOCK)
block_reduce_sum = _instruction("block_reduce_sum", "sum", "block", _BLOCK)
pair_reduce_sum = _instruction("pair_reduce_sum", "sum", "pair", _PAIR)
repeat_reduce_sum = _instruction("repeat_reduce_sum", "sum", "repeat", _REPEAT)
whole_reduce_max = _instruction("whole_reduce_max", "max", "repeat", _ORDERED)
whole_reduce_min = _instruction("whole_reduce_min", "min", "repeat", _ORDERED)
whole_reduce_sum = _instruction("whole_reduce_sum", "sum", "repeat", _WHOLE)


def _of_tensor(operation: Operation) -> Callable[..., None]:
    name, operands = f"reduce_{operation}", ("dst", "src", "shared_tmp_buffer")
    options = {} if operation == "sum" else {"cal_index": False}
    forms = (
        Form(*operands, "count", **options),
        Form(*operands, "mask", "repeat_time", "src_rep_stride", **options),
    )

    @supported_on(types_of(operation, "repeat"))
    def call(*args: Any, **kwargs: Any) -> None:
        _reduce(operation, bind(name, forms, args, kwargs))

    return named(call, name, forms)


def _reduce(operation: Operation, given: Given) -> None:
    core, src = current_core(), ub_pointer(given["src"], "src")
    dst = ub_pointer(given["dst"], "dst", (src.dtype,))
    work, lanes = ub_pointer(given["shared_tmp_buffer"], "shared_tmp_buffer"), lanes_of(src.dtype)
    types_of(operation, "repeat").require(f"reduce_{operation}", core.soc, src.dtype)
    if "count" in given:
        operand = Lanes.packed(src, counted_loop(core, lanes, given["count"]))
    else:
        loop = loop_of(core, lanes, given["mask"], given["repeat_time"], most=2**31 - 1)
        operand = Lanes(src, loop, 1, field("src_rep_stride", given["src_rep_stride"]))
        core.state(Registers).reset_mask()
    if is_empty(operand.loop):
        return
    if operation == "sum":
        sequences.reduce_sum(core, dst, operand, work, "count" in given)
    elif given["cal_index"]:
        sequences.reduce_with_index(core, operation, dst, operand, work)
    else:
        sequences.reduce(core, operation, dst, operand, work)


reduce_max = _of_tensor("max")
reduce_min = _of_tensor("min")
reduce_sum = _of_tensor("sum")
