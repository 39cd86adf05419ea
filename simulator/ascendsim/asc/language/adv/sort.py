"""Getting scores into the form that `asc.sort` takes, and out of the records that it gives."""

from ascendsim.asc.language.adv.math import library_call
from ascendsim.asc.language.basic.call_forms import supported_on, ub_pointer
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.isa.selection import GatherMask
from ascendsim.isa.sorting import SORT_LANES, SORT_TYPES
from ascendsim.isa.vector import MAX_REPEATS, Lanes, Loop, lanes_of
from ascendsim.numerics.dtypes import FLOAT16, UINT32
from ascendsim.runtime.core import current_core
from ascendsim.runtime.vector.scratch import in_turn

__all__ = ["concat", "extract"]

_EVEN, _ODD, _FIRST_OF_FOUR = 1, 2, 3


@supported_on(SORT_TYPES)
def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: Int) -> None:
    """These chips sort plain scores, so nothing is copied: `dst` becomes another name for `src`."""
    SORT_TYPES.require("adv.concat", current_core().soc, ub_pointer(src, "src").dtype)
    own_buffer = dst.buffer
    dst.set_addr_with_offset(src, 0)
    dst.buffer = own_buffer


@supported_on(SORT_TYPES)
def extract(
    dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: Int
) -> None:
    """Each repeat splits 32 records into their scores and their indices."""
    scores, records = ub_pointer(dst_value, "dst_value"), ub_pointer(src, "src")
    indices = ub_pointer(dst_index, "dst_index", (UINT32,))
    core = library_call("extract", SORT_TYPES, scores, records)
    repeats = field("repeat_time", repeat_time, MAX_REPEATS)
    parts = ((scores, _FIRST_OF_FOUR if scores.dtype is FLOAT16 else _EVEN), (indices, _ODD))
    for dst, pattern in parts if repeats else ():
        lanes = Lanes.packed(records.as_type(dst.dtype), Loop.masked(lanes_of(dst.dtype), repeats))
        in_turn(core, [GatherMask(dst, lanes, pattern, repeats * SORT_LANES)])
