"""Control of the scalar unit's data cache and instruction cache."""

from operator import index

from ascendsim.asc.language.basic.fields import A2_AND_950, SINCE_310P, field, only_on
from ascendsim.asc.language.core.enums import CacheLine, DcciDst
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import GlobalTensor, pointer_of
from ascendsim.numerics.dtypes import INT64, UINT8
from ascendsim.runtime.core import current_core
from ascendsim.runtime.scalar_access import DataCache
from ascendsim.soc.schema import Arch

__all__ = [
    "data_cache_clean_and_invalid",
    "data_cache_preload",
    "get_icache_preload_status",
    "icache_preload",
]


@only_on(SINCE_310P | {Arch.V3002, Arch.V3003})
def data_cache_clean_and_invalid(
    entire_type: CacheLine,
    dst: GlobalTensor | DcciDst,
    dcci_dst: DcciDst | GlobalTensor | None = None,
) -> None:
    """pyasc documents the last two arguments in one order and defines them in the other."""
    tensor, target = (dcci_dst, dst) if isinstance(dst, DcciDst) else (dst, dcci_dst)
    whole = CacheLine(entire_type) is CacheLine.ENTIRE_DATA_CACHE
    line = None if whole else pointer_of(tensor, "dst")
    core = current_core()
    if target in (DcciDst.CACHELINE_UB, DcciDst.CACHELINE_ATOMIC):  # no plain line of GM is meant
        core.operations += 1
    else:
        core.state(DataCache).flush(line)


@only_on(SINCE_310P | {Arch.V3002})
def data_cache_preload(src: GlobalTensor, cache_offset: Int) -> None:
    """Fetches the line `cache_offset` bytes into `src`, and does not wait for it."""
    core = current_core()
    core.operations += 1
    core.state(DataCache).touch(pointer_of(src, "src").as_type(UINT8).at(index(cache_offset)))


@only_on(SINCE_310P)
def icache_preload(pre_fetch_len: Int) -> None:
    """Instruction fetch never misses here, so a preload gains nothing."""
    field("pre_fetch_len", pre_fetch_len)
    current_core().operations += 1


@only_on(A2_AND_950)
def get_icache_preload_status() -> Scalar:
    """0: no preload is under way."""
    current_core().operations += 1
    return Scalar(0, INT64)
