"""The time of a transfer between a core and GM.

A transfer takes as long as the slowest of three: the core's own port, L2, and HBM. The last two are
shared, and so is a vector core's port between its loads and stores. Each serves requests in the
order they come. So a miss holds up the requests behind it in L2 for as long as HBM needs to deliver
it; only the data of writes flows meanwhile. Reading what another core is still fetching waits for
that fetch. A write ends in L2; whoever evicts it later pays for its trip to HBM, and a read waits
for that trip. Latency delays the data, but not the pipe's next transfer.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from ascendsim.isa.operands import Allocation, Region
from ascendsim.soc import Soc
from ascendsim.timing.l2 import L2Cache, Left
from ascendsim.timing.steps import Transfer

_LINES_REMEMBERED = 4096  # before those with no store under way are forgotten


@dataclass(slots=True)
class Traffic:
    """Bytes, in whole sectors."""

    l2_read_bytes: int = 0
    l2_write_bytes: int = 0
    hbm_read_bytes: int = 0
    hbm_write_bytes: int = 0
    hbm_busy_cycles: float = 0
    l2_busy_cycles: float = 0
    port_busy_cycles: float = 0  # of all the ports that loads and stores share
    read_queue_cycles: float = 0  # L2's time for the hits, and HBM's for the misses


class SharedMemory:
    def __init__(self, soc: Soc, left: Iterable[Left] = ()):
        self.traffic = Traffic()
        self._l2, self._hbm = soc.l2, soc.hbm
        self.contents = L2Cache(
            int(soc.l2.size_mib * 2**20), soc.l2.sector_bytes, soc.l2.dirty_share, left
        )
        self._hbm_rate = soc.hbm_peak_bytes_per_cycle * soc.hbm.efficiency
        self._l2_free = self._reads_free = self._hbm_free = 0.0
        self._reading_until = -1.0
        self._port_free: defaultdict[int, float] = defaultdict(float)  # by core
        self._uncached: defaultdict[tuple[Allocation | None, int], list[int]] = defaultdict(list)
        self._stores: dict[tuple[Allocation | None, int], dict[int, int]] = {}  # ends, by core

    def serve(self, transfer: Transfer, now: int, core: int = 0) -> tuple[int, int, int]:
        """For how long the transfer holds its pipe, how much of that is contention, and its
        latency after that. Calls come in the order of `now`."""
        region, is_write, path, fixed_cycles = transfer
        l2, traffic = self._l2, self.traffic
        if region.base.bypass_l2:
            tile, sectors = None, self.contents.sectors(region)
            absent, written_back = sectors, sectors * is_write
        else:
            tile, absent, written_back = self.contents.access(region, is_write)
            sectors = tile.sectors
        size = sectors * l2.sector_bytes
        l2_cycles = size * path.l2_cost / l2.bytes_per_cycle
        traffic.l2_busy_cycles += l2_cycles
        shared_until = self._l2_free = (self._l2_free if self._l2_free > now else now) + l2_cycles
        if is_write:
            fetched = 0
            traffic.l2_write_bytes += size
        else:
            fetched = absent * l2.sector_bytes
            traffic.l2_read_bytes += size
            if fetched and (wait := _hbm_cost(transfer) / self._hbm_rate - l2_cycles / size) > 0:
                l2_cycles += fetched * wait
            traffic.read_queue_cycles += l2_cycles
            self._reads_free = (self._reads_free if self._reads_free > now else now) + l2_cycles
        if self._reads_free > shared_until:
            shared_until = self._reads_free

        port_cycles = fixed_cycles + (size - fetched) / path.bytes_per_cycle
        latency, hbm_cycles = path.latency_cycles, 0.0
        if fetched or written_back:
            hbm_cycles = self._use_hbm(transfer, size, fetched, written_back * l2.sector_bytes, now)
            shared_until = max(shared_until, self._hbm_free)
        if fetched:
            rate = min(path.bytes_per_cycle, path.miss_bytes_per_cycle or path.bytes_per_cycle)
            port_cycles += (fetched + written_back * l2.sector_bytes) / rate
            port_cycles += path.miss_row_cycles * region.bursts * fetched / size
            latency += self._hbm.latency_cycles
            if tile is None:  # a narrow row still takes a whole request, and leaves no line behind
                port_cycles = max(port_cycles, self._line_bytes(region) / rate)

        if path.shares_port:
            free, busy = self._port_free[core], size / path.bytes_per_cycle
            traffic.port_busy_cycles += busy
            free = self._port_free[core] = (free if free > now else now) + busy
            if free > shared_until:
                shared_until = free

        alone = ceil(max(port_cycles, l2_cycles, hbm_cycles, path.min_cycles))
        cycles = max(alone, ceil(shared_until - now - 1e-6))
        if tile is None:
            if fetched and path.shared_row_cycles:
                cycles = self._take_turns(transfer, now, cycles)
        elif not is_write:
            cycles = max(cycles, tile.ready_cycle - now)
            if fetched:
                tile.ready_cycle = now + cycles
        elif size <= l2.line_bytes and path.shared_row_cycles:
            rivals = self._rivals_for_line(region, core, now, now + cycles + latency)
            cycles += ceil(rivals * path.shared_row_cycles)
        return cycles, cycles - alone, latency

    def _use_hbm(
        self, transfer: Transfer, size: int, fetched: int, written: int, now: int
    ) -> float:
        """Queue for the bus. Returns for how long this transfer holds it."""
        hbm, sector = self._hbm, self._l2.sector_bytes
        bus_bytes: float = written
        if fetched:
            region = transfer.region
            aligned = region.base.address % sector == 0 == region.pitch_bytes % sector
            whole = size if aligned else self._line_bytes(region)
            pages = region.bursts * min((region.pitch_bytes or hbm.page_bytes) / hbm.page_bytes, 1)
            bus_bytes += (
                max((whole + pages * hbm.burst_bytes) / size, _hbm_cost(transfer)) * fetched
            )
            self._reading_until = max(self._hbm_free, now) + hbm.latency_cycles
        if written and now <= self._reading_until:  # writes among reads turn the bus round
            turnaround = min(hbm.turnaround_bytes, written * hbm.turnaround_limit)
            bus_bytes += written * (hbm.writeback_cost - 1) + turnaround
        cycles = bus_bytes / self._hbm_rate
        self._hbm_free = max(self._hbm_free, now) + cycles
        self.traffic.hbm_read_bytes += fetched
        self.traffic.hbm_write_bytes += written
        self.traffic.hbm_busy_cycles += cycles
        return cycles

    def _line_bytes(self, region: Region) -> float:
        """Of the lines that a region's bursts touch; an average where they start anywhere."""
        line, start, bursts = self._l2.line_bytes, region.base.address, region.bursts
        length = region.size_bytes // bursts
        if bursts > 1 and region.pitch_bytes % self._l2.sector_bytes:
            return min(bursts * (length + line), region.end - start + line)
        return bursts * ceil((start % line + length) / line) * line

    def _take_turns(self, transfer: Transfer, now: int, cycles: int) -> int:
        """Cores that read the same addresses past L2 at the same time are served row by row."""
        base, bursts = transfer.region.base, transfer.region.bursts
        page = base.address // self._hbm.shared_span_bytes
        near = [self._uncached[base.allocation, page + step] for step in (-1, 0, 1)]
        for ends in near:
            ends[:] = [end for end in ends if end > now]
        readers = 1 + sum(map(len, near))
        cycles = max(cycles, ceil(readers * bursts * transfer.path.shared_row_cycles))
        near[1].append(now + cycles)
        return cycles

    def _rivals_for_line(self, region: Region, core: int, now: int, end: int) -> int:
        """How many other cores have a store under way into the line of this narrow one."""
        if len(self._stores) > _LINES_REMEMBERED:
            self._stores = {x: ends for x, ends in self._stores.items() if max(ends.values()) > now}
        line = region.base.allocation, region.base.address // self._l2.line_bytes
        ends = self._stores.setdefault(line, {})
        ends[core] = end
        return sum([each > now for each in ends.values()]) - 1


def _hbm_cost(transfer: Transfer) -> float:
    """One unbroken run of bytes gets HBM's full rate on every path."""
    return transfer.path.hbm_cost if transfer.region.bursts > 1 else 1.0
