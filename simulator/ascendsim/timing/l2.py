"""What L2 holds: least-recently-used replacement, write-back, allocation on reads and writes.

Results go before operands: data that was read more than once is evicted only when no write is left
that nothing has read. Under plain LRU, a matmul whose C tips it over the size of L2 would miss on
all of A, and the vendor's study with a float32 C shows that a chip does not.

Contents are exact by sector, but kept by *tile*: the sectors that one transfer touched last.
Reading the same tile again, which is what kernels mostly do, costs one dictionary look-up; only
a new or overlapping tile goes to the per-sector table. Sets and ways are not modelled.
"""

import mmap
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from ascendsim.isa.operands import Allocation, Pointer, Region
from ascendsim.numerics.dtypes import Array
from ascendsim.numerics.integers import ceil_div

_PRELOAD_BYTES = 256 * 1024
_ENTRY, _ENTRY_BYTES = np.dtype(np.uint32), 4  # of a table of owners
_ALL = slice(None)
_LONG_TABLE = 1 << 16
_SECTORS_PER_RENEWAL = 1 << 22  # at least
_GOLDEN = 0.6180339887  # its multiples, modulo 1, are spread evenly and never fall into step


@dataclass(eq=False, slots=True)
class Tile:
    """Of the `sectors` that `region` touches, `held` have not gone to a later tile."""

    number: int
    region: Region
    sectors: int
    held: int
    dirty: int = 0
    is_reused: bool = False
    ready_cycle: int = 0  # when the last of it arrives from HBM


class Left(NamedTuple):
    """A tile at the end of a launch. Its region lies in memory that outlasts the launch."""

    region: Region
    held: int
    dirty: int


class L2Cache:
    """It starts with what earlier launches `left`, oldest first. The rest is full of other
    kernels' lines, of which `dirty_share` have to be written back."""

    def __init__(
        self, size_bytes: int, sector_bytes: int, dirty_share: float = 0, left: Iterable[Left] = ()
    ):
        self.fetched: set[Allocation] = set()  # those of which a read has missed
        self._sector_bytes, self._dirty_share = sector_bytes, dirty_share
        self._dirty_due = 0.0
        self._free = self._foreign = size_bytes // sector_bytes
        self._renewal_sectors = max(self._free, _SECTORS_PER_RENEWAL)
        self._entered = 0  # blank entries that were filled since the last renewal
        self._numbers = count(1)
        self._by_age: OrderedDict[int, Tile] = OrderedDict()
        self._results: OrderedDict[int, Tile] = OrderedDict()  # written, and not read since
        self._by_region: dict[Region, Tile] = {}
        self._owners: dict[Allocation, Array] = {}  # the number of each sector's last tile
        self._untabled: dict[Allocation | None, list[Tile]] = {}  # until their memory is touched
        for region, held, dirty in left:
            tile = Tile(next(self._numbers), region, held, held, dirty)
            self._by_age[tile.number] = tile
            self._untabled.setdefault(region.base.allocation, []).append(tile)
            self._free = self._foreign = self._free - held

    def access(self, region: Region, is_write: bool) -> tuple[Tile, int, int]:
        """The tile, how many of its sectors were absent, and how many others were written back."""
        tile = self._by_region.get(region)
        if tile is not None and tile.held == tile.sectors:
            self._by_age.move_to_end(tile.number)
            absent = written_back = 0
        else:
            tile, absent = self._claim(region)
            written_back = self._displace(absent) if self._foreign else 0
        if is_write:
            tile.dirty = tile.held
            self._results[tile.number] = tile
            self._results.move_to_end(tile.number)
        elif not absent:
            tile.is_reused = True
            if tile.dirty:
                self._results.pop(tile.number, None)
        else:
            self.fetched.add(region.base.allocation)  # type: ignore[arg-type]
        while self._free < 0:
            oldest = next(iter(self._by_age.values()))
            if oldest.is_reused and self._results:
                oldest = next(iter(self._results.values()))
            self._free += oldest.held
            written_back += oldest.dirty
            self._drop(oldest)
        return tile, absent, written_back

    def sectors(self, region: Region) -> int:
        return int(self._locate(region)[2])

    def dirty_allocations(self) -> set[Allocation]:
        dirty = {tile.region.base.allocation for tile in self._by_age.values() if tile.dirty}
        return {each for each in dirty if each is not None}

    def left(self) -> tuple[Left, ...]:
        tiles = self._by_age.values()
        return tuple(Left(self._in_whole(x.region), x.held, x.dirty) for x in tiles if x.held)

    def _in_whole(self, region: Region) -> Region:
        base = region.base
        if base.allocation is None or base.allocation.within is None:
            return region
        whole, offset = base.allocation.within
        address = base.address + offset - offset % self._sector_bytes
        return Region(Pointer(base.space, address, base.dtype, 0, whole), *region[1:])

    def _displace(self, sectors: int) -> int:
        """New sectors evict those of other kernels first. Returns how many of these were dirty;
        they lie tile by tile."""
        sectors = min(sectors, self._foreign)
        self._foreign -= sectors
        self._dirty_due += sectors * self._dirty_share
        if self._dirty_due < sectors:
            return 0
        self._dirty_due -= sectors
        return sectors

    def _claim(self, region: Region) -> tuple[Tile, int]:
        """Make a tile of the region's sectors, taking them from the tiles that hold them."""
        if self._entered > self._renewal_sectors:
            self._renew_tables()
        table, index, sectors = self._locate(region)
        owners = table[index]
        tile = Tile(next(self._numbers), region, sectors, owners.size)
        present = 0
        for number, taken in _tally(owners):
            if (earlier := self._by_age.get(number)) is None:
                if not number:
                    self._entered += taken
                continue
            if earlier.dirty:
                dirty = earlier.dirty * taken // earlier.held
                tile.dirty += dirty
                earlier.dirty -= dirty
            if earlier.ready_cycle > tile.ready_cycle:
                tile.ready_cycle = earlier.ready_cycle
            earlier.held -= taken
            present += taken
            if not earlier.held:
                self._drop(earlier)
        table[index] = tile.number
        self._free -= tile.held - present
        self._by_age[tile.number] = self._by_region[region] = tile
        return tile, sectors - present

    def _preload(self, base: Pointer, table: Array, share: float) -> None:
        """Put in what an earlier kernel left of a tensor: a scattered `share` of as much of its
        end as fits."""
        step = _PRELOAD_BYTES // self._sector_bytes
        for index, end in enumerate(range(len(table), 0, -step)):
            if (index + 1) * _GOLDEN % 1 >= share:
                continue
            first = max(end - step, 0)
            if end - first > self._free:
                return
            self._free -= end - first
            self._foreign = min(self._foreign, self._free)
            start = base._replace(address=first * self._sector_bytes)
            region = Region(start, (end - first) * self._sector_bytes)
            tile = Tile(next(self._numbers), region, end - first, end - first)
            table[first:end] = tile.number
            self._by_age[tile.number] = tile
            self._by_age.move_to_end(tile.number, last=False)

    def _renew_tables(self) -> None:
        """Give back the memory of entries whose tiles are gone, so that a run takes memory for the
        size of L2 and not for that of its tensors."""
        old, self._entered = self._owners, 0
        self._owners = {x: _blank_table(len(table)) for x, table in old.items() if not x.within}
        self._owners |= {x: self._new_table(x) for x in old if x.within}
        for tile in self._by_age.values():
            if (allocation := tile.region.base.allocation) in old:
                before, index, _ = self._window(old[allocation], tile.region)
                self._locate(tile.region)[0][index] = before[index]

    def _new_table(self, allocation: Allocation) -> Array:
        """That of a view is a part of the table of its whole."""
        length = ceil_div(allocation.size_bytes, self._sector_bytes)
        if allocation.within is not None:
            whole, offset = allocation.within
            if whole not in self._owners:
                self._owners[whole] = self._new_table(whole)
            first = offset // self._sector_bytes
            return self._owners[whole][first : first + length]
        table = _blank_table(length)
        for tile in reversed(self._untabled.pop(allocation, ())):  # a sector is the latest tile's
            if tile.number in self._by_age:
                entries, index, _ = self._window(table, tile.region)
                owners = entries[index]
                held = owners.size - int(np.count_nonzero(owners))
                entries[index] = np.where(owners, owners, tile.number)
                self._free += tile.held - held
                tile.held, tile.dirty = held, min(tile.dirty, held)
        return table

    def _drop(self, tile: Tile) -> None:
        del self._by_age[tile.number]
        self._results.pop(tile.number, None)
        if self._by_region.get(tile.region) is tile:
            del self._by_region[tile.region]

    def _locate(self, region: Region) -> tuple[Array, slice | Array, int]:
        """A table of owners, the region's sectors in it, and how many the region touches.

        Sectors outside the allocation are touched, but never held.
        """
        allocation = region.base.allocation
        assert allocation is not None
        if (table := self._owners.get(allocation)) is None:
            table = self._owners[allocation] = self._new_table(allocation)
            if allocation.in_l2:
                self._preload(region.base, table, allocation.in_l2)
        return self._window(table, region)

    def _window(self, table: Array, region: Region) -> tuple[Array, slice | Array, int]:
        (base, row_bytes, rows, pitch), size = region, self._sector_bytes
        first, skew = divmod(base.address, size)
        end = first - (skew + (rows - 1) * pitch + row_bytes) // -size
        is_inside = first >= 0 and end <= len(table)
        if rows == 1 or pitch - row_bytes < size:  # no whole sector lies between two rows
            span = slice(first, end) if is_inside else slice(max(first, 0), max(end, 0))
            return table, span, end - first
        if is_inside and pitch % size == 0:
            shape = rows, -((skew + row_bytes) // -size)
            strides = pitch // size * _ENTRY_BYTES, _ENTRY_BYTES
            view = np.ndarray(shape, _ENTRY, table, first * _ENTRY_BYTES, strides)
            return view, _ALL, view.size
        offsets = _sector_offsets(skew, row_bytes, rows, pitch, size)
        if is_inside:
            return table[first:], offsets, len(offsets)
        index = first + offsets
        return table, index[(index >= 0) & (index < len(table))], len(index)


@lru_cache(maxsize=256)
def _sector_offsets(skew: int, row_bytes: int, rows: int, pitch: int, size: int) -> Array:
    """The sectors that rows touch, if the first row starts `skew` bytes into sector 0."""
    starts = skew + np.arange(rows)[:, None] * pitch
    offsets: Array = starts // size + np.arange(row_bytes // size + 2)
    return offsets[offsets * size < starts + row_bytes]


def _blank_table(length: int) -> Array:
    """Only the small pages that are written take memory. NumPy would give a long one huge pages."""
    if length < _LONG_TABLE:
        return np.zeros(length, _ENTRY)
    return np.frombuffer(mmap.mmap(-1, _ENTRY_BYTES * length), _ENTRY)


def _tally(owners: Array) -> list[tuple[int, int]]:
    """Each owner with its number of sectors."""
    entries, total = owners.tobytes(), owners.size
    if total and entries == entries[:_ENTRY_BYTES] * total:
        return [(owners.item(0), total)]
    ordered, tally, start = np.sort(owners, axis=None).data, [], 0
    while start < total:  # there are few owners, and np.unique would take four times as long
        end = bisect_right(ordered, ordered[start], start)
        tally.append((ordered[start], end - start))
        start = end
    return tally
