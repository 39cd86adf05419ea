"""The time of a transfer between a core and GM.

A transfer takes as long as the slowest of three: the core's own port, L2, and HBM. The last two
are shared, and serve requests in the order they come. Reading what another core is still
fetching waits for that fetch. A write ends in L2; whoever evicts it later pays for its trip to
HBM. Latency delays the data, but not the pipe's next transfer.
"""

from dataclasses import dataclass
from math import ceil

from ascendsim.soc import Soc
from ascendsim.timing.l2 import L2Cache
from ascendsim.timing.steps import Transfer


@dataclass(slots=True)
class Traffic:
    """Bytes, in whole sectors."""

    l2_read_bytes: int = 0
    l2_write_bytes: int = 0
    hbm_read_bytes: int = 0
    hbm_write_bytes: int = 0


class SharedMemory:
    def __init__(self, soc: Soc):
        self.traffic = Traffic()
        self._l2 = L2Cache(int(soc.l2.size_mib * 2**20), soc.l2.sector_bytes)
        self._sector_bytes = soc.l2.sector_bytes
        self._l2_rate = soc.l2.bytes_per_cycle
        self._hbm_rate = soc.hbm_peak_bytes_per_cycle * soc.hbm.efficiency
        self._writeback_cost = soc.hbm.writeback_cost
        self._hbm_latency = soc.hbm.latency_cycles
        self._l2_free = self._hbm_free = 0.0

    def serve(self, transfer: Transfer, now: int) -> tuple[int, int, int]:
        """For how long the transfer holds its pipe, how much of that is contention, and its
        latency after that. Calls come in the order of `now`."""
        region, is_write, path, fixed_cycles = transfer
        if region.base.bypass_l2:
            tile, sectors = None, self._l2.sectors(region)
            absent, written_back = sectors, sectors * is_write
        else:
            tile, absent, written_back = self._l2.access(region, is_write)
            sectors = tile.sectors
        size = sectors * self._sector_bytes
        fetched = 0 if is_write else absent * self._sector_bytes
        written_back *= self._sector_bytes
        if is_write:
            self.traffic.l2_write_bytes += size
        else:
            self.traffic.l2_read_bytes += size

        l2_cycles = size / self._l2_rate
        shared_until = self._l2_free = max(self._l2_free, now) + l2_cycles
        port_cycles = fixed_cycles + (size - fetched) / path.bytes_per_cycle
        latency = path.latency_cycles
        hbm_cycles = 0.0
        if fetched or written_back:
            self.traffic.hbm_read_bytes += fetched
            self.traffic.hbm_write_bytes += written_back
            hbm_cycles = (fetched + written_back * self._writeback_cost) / self._hbm_rate
            self._hbm_free = max(self._hbm_free, now) + hbm_cycles
            shared_until = max(shared_until, self._hbm_free)
        if fetched:
            rate = path.bytes_per_cycle
            port_cycles += fetched / min(rate, path.miss_bytes_per_cycle or rate)
            latency += self._hbm_latency

        alone = ceil(max(port_cycles, l2_cycles, hbm_cycles, path.min_cycles))
        cycles = max(alone, ceil(shared_until - now - 1e-6))
        if tile is not None and not is_write:
            cycles = max(cycles, tile.ready_cycle - now)
            if fetched:
                tile.ready_cycle = now + cycles
        return cycles, cycles - alone, latency
