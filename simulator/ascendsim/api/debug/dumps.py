"""Looking at a tensor from inside a kernel."""

import math

import numpy as np

from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import CacheFlush, Dump
from ascendsim.isa.sync import Barrier
from ascendsim.numerics.dtypes import Array


def inspect(core: Core, start: Pointer, count: int) -> Array | None:
    """The elements: None without values, and none at all on a core that cannot reach them.

    As on the device, a dump drains every pipe and takes the time of a store to GM. It reads GM
    past the data cache.
    """
    if count < 0:
        raise KernelError(Kind.USAGE, f"a dump takes at least 0 elements, not {count}")
    if start.dtype.bits < 8:
        message = f"{start.dtype} cannot be dumped: reinterpret the tensor as uint8"
        raise KernelError(Kind.UNSUPPORTED, message)
    region, path = start.span(count), core.soc.paths["ub_gm"]
    if not region.size_bytes or start.space not in core.spaces:
        return np.empty(0)
    cycles = path.latency_cycles + math.ceil(region.size_bytes / path.bytes_per_cycle)
    flush = [CacheFlush(0, None)] if start.space is Space.GM else []
    core.issue_all([Barrier(), *flush, Dump(cycles, region), *flush, Barrier()])
    return None if core.memory is None else core.memory.read(region)[0]


def as_text(values: Array | None) -> list[str]:
    if values is None:
        return ["<not computed>"]
    return [str(x) if values.dtype.kind in "iu" else f"{float(x):f}" for x in values]
