"""When a vector instruction's destination may share bytes with what it reads.

The hardware gives no error for an illegal overlap, and its result is not defined.
"""

from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendsim.isa.operands import Footprint, Region
from ascendsim.isa.vector import Lanes
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT32, Array

_ACCUMULATED = (FLOAT16, FLOAT32, INT32)


class _Clash(Enum):
    PARTIAL = auto()
    FEEDBACK = auto()


class Verdict(NamedTuple):
    """`problem` is empty if the overlap is legal. Repeats that accumulate run `in_order`."""

    problem: str = ""
    in_order: bool = False


def share_bytes(a: Footprint, b: Footprint) -> bool:
    if not _ranges_meet(a, b):
        return False
    are_spans = all(isinstance(each, Region) and each.bursts == 1 for each in (a, b))
    return are_spans or bool(np.isin(a.addresses(), b.addresses()).any())


def judge(
    dst: Lanes, sources: Mapping[str, Lanes], reads_dst: bool = False, accumulates: bool = False
) -> Verdict:
    if dst.block_stride == 0 and len(dst.access().used) > 1:
        return Verdict("writes all blocks of a repeat to one place, since dst's block stride is 0")
    in_order = False
    if reads_dst and _clash(dst, dst):
        return Verdict("reads from dst what an earlier repeat wrote there")
    for name, src in sources.items():
        if reads_dst and src.base.dtype is not dst.base.dtype:
            if share_bytes(dst, src):
                return Verdict(f"widens into a dst that overlaps {name}, which no form allows")
        elif (clash := _clash(dst, src)) is _Clash.PARTIAL:
            return Verdict(
                f"has a dst that overlaps {name} in part; they must coincide or be apart"
            )
        elif clash is _Clash.FEEDBACK:
            is_total = accumulates and name == "src1" and dst.base.dtype in _ACCUMULATED
            if not is_total or (dst.repeat_stride and src.repeat_stride):
                return Verdict(f"reads as {name} what an earlier repeat wrote to dst")
            in_order = True
    return Verdict(in_order=in_order)


def overtakes(results: Region, src: Lanes) -> bool:
    """Whether a repeat reads what an earlier one wrote, if each writes one row of `results`."""
    return results.rows > 1 and _ranges_meet(results, src) and _overtakes(results, src)


@lru_cache(maxsize=1024)
def _overtakes(results: Region, src: Lanes) -> bool:
    written_in = np.arange(results.rows).repeat(results.row_bytes)
    read, read_in = _bytes_by_repeat(src)
    return bool((_first_write(results.addresses().ravel(), written_in, read) < read_in).any())


def _first_write(written: Array, written_in: Array, read: Array) -> Array:
    """For each byte that is read, the first repeat that writes it, or infinity."""
    places, firsts = np.unique(written, return_index=True)
    found = np.searchsorted(places, read).clip(max=len(places) - 1)
    return np.where(places[found] == read, written_in[firsts[found]], np.inf)


def _ranges_meet(a: Footprint, b: Footprint) -> bool:
    return max(a.base.address, b.base.address) < min(a.end, b.end)


def _clash(dst: Lanes, src: Lanes) -> _Clash | None:
    if not _ranges_meet(dst, src):
        return None
    if dst.is_contiguous and src.is_contiguous and dst.base[:3] == src.base[:3]:
        return None
    origin = min(dst.base.address, src.base.address)
    return _clash_from_zero(_moved(dst, origin), _moved(src, origin))


def _moved(operand: Lanes, origin: int) -> Lanes:
    base = operand.base._replace(address=operand.base.address - origin, limit=0)
    return operand._replace(base=base)


@lru_cache(maxsize=1024)
def _clash_from_zero(dst: Lanes, src: Lanes) -> _Clash | None:
    (written, written_in), (read, read_in) = _bytes_by_repeat(dst), _bytes_by_repeat(src)
    first_write = _first_write(written, written_in, read)
    # Operands of different widths cannot coincide. Kernels cast in place all the same, which is
    # safe as long as no repeat reads what an earlier one wrote.
    is_one_width = dst.base.dtype.bits == src.base.dtype.bits
    if is_one_width and ((first_write == read_in) & (read != written)).any():
        return _Clash.PARTIAL
    return _Clash.FEEDBACK if (first_write < read_in).any() else None


def _bytes_by_repeat(operand: Lanes) -> tuple[Array, Array]:
    addresses, repeats = operand.addresses().ravel(), operand.loop.numbers()[0]
    return addresses, repeats[np.arange(len(addresses)) * len(repeats) // len(addresses)]
