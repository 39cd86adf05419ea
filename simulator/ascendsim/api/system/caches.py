"""Control of the scalar unit's data cache and instruction cache."""

from operator import index
from typing import Annotated

from ascendsim.api.enums import DcciDst
from ascendsim.api.fields import field
from ascendsim.api.memory.scalar_access import DataCache
from ascendsim.api.signature import I64, declared
from ascendsim.core.core import Core
from ascendsim.isa.operands import Pointer
from ascendsim.soc import support


def clean_and_invalidate(core: Core, line: Pointer | None, dcci_dst: DcciDst) -> None:
    """Writes back and drops one line or, without `line`, the whole cache."""
    if dcci_dst in (DcciDst.CACHELINE_UB, DcciDst.CACHELINE_ATOMIC):  # no plain line of GM is meant
        core.operations += 1
    else:
        core.state(DataCache).flush(line)


@declared("DataCachePreload")
def data_cache_preload(
    core: Core, src: Annotated[Pointer, "GlobalTensor<uint64_t>"], cache_offset: I64
) -> None:
    """Fetches the line `cache_offset` bytes into `src`, and does not wait for it."""
    support.require(core.soc, "data_cache_preload")
    core.operations += 1
    core.state(DataCache).touch(src.plus_bytes(index(cache_offset)))


@declared("ICachePreLoad")
def icache_preload(core: Core, pre_fetch_len: I64) -> None:
    """All code is fetched before a block starts here, so a preload gains nothing."""
    support.require(core.soc, "icache_preload")
    field("pre_fetch_len", pre_fetch_len)
    core.operations += 1


@declared("GetICachePreloadStatus")
def get_icache_preload_status(core: Core) -> int:
    """0: no preload is under way."""
    support.require(core.soc, "get_icache_preload_status")
    core.operations += 1
    return 0
