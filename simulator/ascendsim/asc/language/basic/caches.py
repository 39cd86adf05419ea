"""Control of the scalar unit's data cache and instruction cache."""

from ascendsim.api.system import caches, uncached
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.system import address_of
from ascendsim.asc.language.core.enums import CacheLine, DcciDst
from ascendsim.asc.language.core.scalar import Int, Scalar, data_value
from ascendsim.asc.language.core.tensor import BaseTensor, GlobalAddress, GlobalTensor, pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import INT64

__all__ = [
    "data_cache_clean_and_invalid",
    "data_cache_preload",
    "get_icache_preload_status",
    "icache_preload",
    "read_gm_by_pass_dcache",
    "write_gm_by_pass_dcache",
]


def data_cache_clean_and_invalid(entire_type: object, dst: object, dcci_dst: object = None) -> None:
    """Arguments are known by type: pyasc, its documentation and C++ each have their order."""
    core, given = current_core(), (entire_type, dst, dcci_dst)
    extent = next((each for each in given if isinstance(each, CacheLine)), None)
    target = next((each for each in given if isinstance(each, DcciDst)), DcciDst.CACHELINE_OUT)
    tensor = next((each for each in given if isinstance(each, BaseTensor)), None)
    if extent is None or tensor is None:
        raise KernelError(Kind.USAGE, "data_cache_clean_and_invalid needs a CacheLine and a tensor")
    line = None if extent is CacheLine.ENTIRE_DATA_CACHE else tensor.pointer
    caches.clean_and_invalidate(core, line, target)


def data_cache_preload(src: GlobalTensor, cache_offset: Int) -> None:
    caches.data_cache_preload(current_core(), pointer_of(src, "src"), cache_offset)


def icache_preload(pre_fetch_len: Int) -> None:
    caches.icache_preload(current_core(), pre_fetch_len)


def get_icache_preload_status() -> Scalar:
    return Scalar(caches.get_icache_preload_status(current_core()), INT64)


def read_gm_by_pass_dcache(addr: GlobalAddress) -> Scalar:
    value = uncached.read_gm_by_pass_dcache(current_core(), address_of(addr, "addr"))
    return Scalar(value, addr.dtype)


def write_gm_by_pass_dcache(addr: GlobalAddress, value: Int) -> None:
    uncached.write_gm_by_pass_dcache(current_core(), address_of(addr, "addr"), data_value(value))
