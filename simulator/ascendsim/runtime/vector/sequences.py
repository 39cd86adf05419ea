"""Calls of the basic API that the vendor's library makes of several instructions."""

from collections.abc import Iterable, Iterator

import numpy as np

from ascendsim.isa import composite, elementwise
from ascendsim.isa.casts import nearest_cast
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Pointer, Space, capacity_bytes
from ascendsim.isa.sync import Barrier
from ascendsim.isa.vector import REPEAT_BYTES, Elementwise, Lanes, works_in_registers
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT32
from ascendsim.runtime.core import Core
from ascendsim.soc import Soc
from ascendsim.source import caller

# The library takes this much at the top of the UB, whatever the kernel keeps there.
RESERVED_BYTES = 8192


def in_turn(core: Core, steps: Iterable[Instruction]) -> None:
    """Issue vector instructions that each depend on the one before."""
    site, barrier = caller(), Barrier(Pipe.V)
    for step in steps:
        core.issue(step, site)
        core.issue(barrier, site)


def add_deq_relu(core: Core, call: Elementwise, deq: int) -> None:
    call.pipe_on(core.soc)
    if works_in_registers(core.soc):
        core.issue(call)
    else:
        in_turn(core, _add_deq_relu_stages(core.soc, call, deq))


def _add_deq_relu_stages(soc: Soc, call: Elementwise, deq: int) -> Iterator[Instruction]:
    top = capacity_bytes(Space.UB, soc)
    reserved = Pointer(Space.UB, top - RESERVED_BYTES, INT32, top)
    scale = float(composite.half_scale(np.array(deq, np.uint64)))
    repeats = RESERVED_BYTES // REPEAT_BYTES
    for first in range(0, call.dst.loop.repeats, repeats):
        dst, src0, src1 = (each.part(first, repeats) for each in (call.dst, *call.sources))
        whole, real, zeros = (
            Lanes.packed(reserved.as_type(dtype), dst.loop) for dtype in (INT32, FLOAT32, FLOAT16)
        )
        yield Elementwise(elementwise.add, whole, (src0, src1))
        yield Elementwise(nearest_cast(soc, INT32, FLOAT32), real, (whole,))
        for factor in (1 / composite.DEQ_SHIFT, scale, composite.DEQ_SHIFT):
            yield Elementwise(elementwise.muls, real, (real,), factor)
        yield Elementwise(composite.narrowing_stage, dst, (real,), ieee_casts=call.ieee_casts)
        yield Elementwise(elementwise.duplicate, zeros, ())
        yield Elementwise(elementwise.max_, dst, (dst, zeros))
