"""Control of the scalar unit's data cache and instruction cache."""

from operator import index

from ascendsim.api.memory.scalar_access import DataCache
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import A2_AND_950, SINCE_310P, field, only_on
from ascendsim.asc.language.core.enums import CacheLine, DcciDst
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import BaseTensor, GlobalTensor, pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import INT64, UINT8
from ascendsim.soc.schema import Arch

__all__ = [
    "data_cache_clean_and_invalid",
    "data_cache_preload",
    "get_icache_preload_status",
    "icache_preload",
]


def data_cache_clean_and_invalid(entire_type: object, dst: object, dcci_dst: object = None) -> None:
    """Arguments are known by type: pyasc, its documentation and C++ each have their order."""
    given = (entire_type, dst, dcci_dst)
    extent = next((each for each in given if isinstance(each, CacheLine)), None)
    target = next((each for each in given if isinstance(each, DcciDst)), None)
    tensor = next((each for each in given if isinstance(each, BaseTensor)), None)
    if extent is None or tensor is None:
        raise KernelError(Kind.USAGE, "data_cache_clean_and_invalid needs a CacheLine and a tensor")
    whole = extent is CacheLine.ENTIRE_DATA_CACHE
    line = None if whole else tensor.pointer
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
