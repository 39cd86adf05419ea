"""The cost of a vector call: its repeats, as the UB can feed them, and a fixed part."""

import math
from functools import lru_cache

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, c0
from ascendsim.isa.vector import Elementwise, Lanes, VectorCall
from ascendsim.soc import Soc
from ascendsim.timing.banks import Access, Pace, UbCost, ub_cost


def vector_cost(call: VectorCall, soc: Soc) -> UbCost:
    """The fixed part is paid by every call, even back to back (vendor's bank study)."""
    assert isinstance(call, Elementwise)
    unit, cost_class = soc.vector, call.op.cost
    if cost_class not in unit.repeat_cycles or cost_class not in unit.call_cycles:
        raise KernelError(
            Kind.UNSUPPORTED,
            f"the profile {soc.name} has no vector.repeat_cycles.{cost_class} or "
            f"vector.call_cycles.{cost_class}, which {call.name} needs",
        )
    loop = call.dst.loop
    narrow, wide = unit.repeat_cycles[cost_class]
    pace = Pace(math.ceil(narrow if loop.lanes > 64 else wide), unit.read_passes.get(cost_class, 1))
    reads = tuple(map(_access, call.reads))
    work, port, bank = ub_cost(reads, _access(call.dst), loop.repeats, pace, soc.banks)
    return UbCost(work + unit.call_cycles[cost_class], port, bank)


def _access(operand: Lanes) -> Access:
    base, loop, block_stride, repeat_stride = operand
    width = c0(base.dtype)
    used, used_last = _used_blocks(loop.mask, width), _used_blocks(loop.last_mask, width)
    return Access(base.address // BLOCK_BYTES, block_stride, repeat_stride, used, used_last)


@lru_cache(maxsize=1024)
def _used_blocks(mask: int, width: int) -> tuple[int, ...]:
    return tuple(block for block in range(8) if mask >> block * width & (1 << width) - 1)
