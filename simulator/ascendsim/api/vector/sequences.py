"""Calls of the basic API that the vendor's library makes of several instructions."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ascendsim.api.memory import scalar_access
from ascendsim.api.vector.offsets import indexed, reach
from ascendsim.api.vector.operands import check_room
from ascendsim.api.vector.scratch import (
    RESERVED_BYTES,
    check_operands,
    in_turn,
    leave_undefined,
    reserved,
    use_up,
    work_space,
)
from ascendsim.core.core import Core
from ascendsim.isa import composite, elementwise
from ascendsim.isa.casts import nearest_cast
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, c0
from ascendsim.isa.rearrange import Brcb, Interpolation
from ascendsim.isa.reduction import Operation, Reduce, ReduceOrder
from ascendsim.isa.sync import flag_pair
from ascendsim.isa.vector import (
    EVEN_LANES,
    REPEAT_BLOCKS,
    REPEAT_BYTES,
    Elementwise,
    Lanes,
    Loop,
    lanes_of,
    works_in_registers,
)
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT32, UINT16, UINT32, DataType
from ascendsim.numerics.integers import round_up
from ascendsim.soc import Soc, support

_FOLDED_SUM_BYTES = range(257, 1025)


def add_deq_relu(core: Core, call: Elementwise, deq: int) -> None:
    if works_in_registers(core.soc):
        core.issue(call)
        return
    check_operands(core, call.name, call.dst, *call.sources)
    work = reserved(core)
    in_turn(core, _add_deq_relu_stages(core.soc, call, deq, work))
    used_bytes = min(call.dst.loop.repeats * REPEAT_BYTES, RESERVED_BYTES)
    leave_undefined(core, work.span(used_bytes), "add_deq_relu")


def _add_deq_relu_stages(
    soc: Soc, call: Elementwise, deq: int, work: Pointer
) -> Iterator[Instruction]:
    scale = float(composite.half_scale(np.array(deq, np.uint64)))
    repeats = RESERVED_BYTES // REPEAT_BYTES
    for first in range(0, call.dst.loop.repeats, repeats):
        dst, src0, src1 = (each.part(first, repeats) for each in (call.dst, *call.sources))
        whole, real, zeros = (
            Lanes.packed(work.as_type(dtype), dst.loop) for dtype in (INT32, FLOAT32, FLOAT16)
        )
        yield Elementwise(elementwise.add, whole, (src0, src1))
        yield Elementwise(nearest_cast(soc, INT32, FLOAT32), real, (whole,))
        for factor in (1 / composite.DEQ_SHIFT, scale, composite.DEQ_SHIFT):
            yield Elementwise(elementwise.muls, real, (real,), factor)
        yield Elementwise(composite.narrowing_stage, dst, (real,), ieee_casts=call.ieee_casts)
        yield Elementwise(elementwise.duplicate, zeros, ())
        yield Elementwise(elementwise.max_, dst, (dst, zeros))


def _through_scalar_unit(core: Core) -> None:
    """A result that the scalar unit has stored is safe for the next vector call and copy out."""
    core.issue_all((*flag_pair(Pipe.S, Pipe.V), *flag_pair(Pipe.S, Pipe.MTE3)))


def reduce_sum(core: Core, dst: Pointer, src: Lanes, work: Pointer, is_counted: bool) -> None:
    """Each repeat is summed as a tree. How repeats are combined depends on chip and call form."""
    whole = partial(Reduce, "reduce_sum", "sum", "repeat", dst, src, sets_registers=True)
    if is_counted and support.has(core.soc, "reduce_sum through the accumulator"):
        core.issue(whole(across="in_turn"))
        core.issue_all(flag_pair(Pipe.V, Pipe.S))
        _through_scalar_unit(core)
    elif is_counted and works_in_registers(core.soc):
        core.issue(whole(across="by_lane" if src.size_bytes in _FOLDED_SUM_BYTES else "tree"))
    else:
        reduce(core, "sum", dst, src, work)


def reduce(core: Core, operation: Operation, dst: Pointer, src: Lanes, work: Pointer) -> None:
    """Reduces repeats, then their results, until one is left. Registers need no work space."""
    name, work = f"reduce_{operation}", work.as_type(dst.dtype)
    if works_in_registers(core.soc):
        core.issue(Reduce(name, operation, "repeat", dst, src, across="tree"))
        return
    used = work.span(src.loop.repeats * (src.loop.repeats > 1))
    while src.loop.repeats > 1:
        in_turn(core, [Reduce(name, operation, "repeat", work, src)])
        src = Lanes.packed(work, Loop.counted(src.loop.lanes, src.loop.repeats))
    core.issue(Reduce(name, operation, "repeat", dst, src, sets_registers=operation != "sum"))
    use_up(core, used, name, dst.span(1))


def reduce_with_index(
    core: Core, operation: Operation, dst: Pointer, src: Lanes, work: Pointer
) -> None:
    """Each level keeps pairs of value and lane. The scalar unit follows the winner back down."""
    name, order = f"reduce_{operation}", ReduceOrder.ORDER_VALUE_INDEX
    pairs_of = partial(Reduce, name, operation, "repeat", order=order, sets_registers=True)
    if works_in_registers(core.soc) or src.loop.repeats == 1:
        core.issue(pairs_of(dst, src, across="tree"))
        return
    dtype, lanes, work = dst.dtype, src.loop.lanes, work.as_type(dst.dtype)
    used = work.span(2 * src.loop.repeats)
    index_type, levels, level = DataType(f"uint{dtype.bits}"), [], src
    while level.loop.repeats > 1:
        in_turn(core, [pairs_of(work, level)])
        levels.append(work.as_type(index_type))
        pairs = Loop.counted(lanes, 2 * level.loop.repeats)
        values = Loop(lanes, pairs.repeats, pairs.mask & EVEN_LANES, pairs.last_mask & EVEN_LANES)
        level, work = Lanes.packed(work, values), work.at(round_up(pairs.running, c0(dtype)))
    core.issue(pairs_of(work, level))
    core.issue_all(flag_pair(Pipe.V, Pipe.S))
    top, repeat = work.as_type(index_type), 0
    value_bits, lane = (int(scalar_access.load(core, top.at(i)) or 0) for i in range(2))
    for pairs_at in reversed(levels):
        repeat = (repeat * lanes + lane) // 2
        lane = int(scalar_access.load(core, pairs_at.at(2 * repeat + 1)) or 0)
    scalar_access.store(core, dst.as_type(index_type), value_bits)
    position = repeat * src.repeat_stride * c0(dtype) + lane
    scalar_access.store(core, dst.as_type(index_type).at(1), position)
    _through_scalar_unit(core)
    use_up(core, used, name, dst.span(2))


class Bilinear(NamedTuple):
    """`rows` sums of `terms` weighted repeats each. `dst` describes the first row."""

    dst: Lanes
    src: Pointer
    offsets: Pointer
    weights: Pointer
    terms: int
    rows: int
    row_elements: int
    weight_per_block: bool


def bilinear_interpolation(core: Core, call: Bilinear, temporary: Pointer) -> None:
    is_native = support.has(core.soc, "bilinear instruction")
    if is_native:
        per_repeat = REPEAT_BLOCKS * UINT32.size_bytes
    else:
        per_repeat = REPEAT_BYTES + (REPEAT_BYTES if call.weight_per_block else BLOCK_BYTES)
    size_bytes = call.terms * call.rows * per_repeat
    if not works_in_registers(core.soc):
        check_room(core, "bilinear_interpolation", temporary, size_bytes)
    work, _ = work_space(core, "bilinear_interpolation", temporary, size_bytes)
    (_native_bilinear if is_native else _emulated_bilinear)(core, call, work.base)
    leave_undefined(core, work, "bilinear_interpolation")


def _native_bilinear(core: Core, call: Bilinear, work: Pointer) -> None:
    """The instruction takes addresses, so that of the source is added to the offsets first."""
    repeats = call.terms * call.rows
    loop = Loop.counted(lanes_of(INT32), repeats * REPEAT_BLOCKS)
    offsets, addresses = (Lanes.packed(each.as_type(INT32), loop) for each in (call.offsets, work))
    unsigned = offsets._replace(base=call.offsets)
    touched, _ = reach(core, "bilinear_interpolation", call.src, unsigned, BLOCK_BYTES)
    rows = call.dst.loop._replace(repeats=call.rows)
    dst = call.dst._replace(loop=rows, repeat_stride=call.row_elements // c0(FLOAT16))
    weights = call.weights.span(repeats * (REPEAT_BLOCKS if call.weight_per_block else 1))
    add_base = Elementwise(elementwise.adds, addresses, (offsets,), call.src.address)
    in_turn(core, [add_base, Interpolation(dst, touched, addresses, weights)])


def _emulated_bilinear(core: Core, call: Bilinear, work: Pointer) -> None:
    """Gathers blocks, spreads the weights over blocks, multiplies, and adds along each row."""
    loop, repeats = call.dst.loop, call.terms * call.rows
    whole, masked = Loop.masked(loop.lanes, repeats), Loop.masked(loop.lanes, repeats, loop.mask)
    products = Lanes.packed(work.as_type(FLOAT16), masked)
    spread = products.base.at(repeats * loop.lanes)
    weights = repeats * REPEAT_BLOCKS if call.weight_per_block else repeats
    factors = Lanes(spread, masked, *((1, REPEAT_BLOCKS) if call.weight_per_block else (0, 1)))
    offsets = Lanes.packed(call.offsets, Loop.masked(REPEAT_BLOCKS, repeats))
    gathered = Lanes.packed(work.as_type(UINT16), whole)
    steps: list[Instruction] = [
        indexed(core, "gatherb", gathered, call.src.as_type(UINT16), offsets),
        spread_over_blocks(spread, call.weights, weights),
        Elementwise(elementwise.mul, products, (products, factors)),
    ]
    for row in range(call.rows):
        dst = call.dst._replace(base=call.dst.base.at(row * call.row_elements))
        steps.append(Elementwise(elementwise.duplicate, dst, ()))
        terms = products.part(row * call.terms, call.terms)
        total = dst._replace(loop=terms.loop, repeat_stride=0)
        steps.append(Elementwise(elementwise.add, total, (terms, total), in_order=True))
    in_turn(core, steps)


def spread_over_blocks(dst: Pointer, src: Pointer, count: int) -> Brcb:
    loop = Loop.counted(lanes_of(dst.dtype), count * c0(dst.dtype))
    return Brcb(Lanes.packed(dst, loop), src.span(count), in_library=True)
