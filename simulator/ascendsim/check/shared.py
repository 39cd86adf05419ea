"""Judges the accesses of all cores to GM, and to a local memory that another core writes to.

Unordered stores of the same values are no bug: kernels fold spare cores onto the same tile, and
let the last tile overlap its neighbour. So two plain stores to GM are judged once the later one
has been carried out.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ascendsim.check.order import GM_LOADS, Access, Actor
from ascendsim.check.races import Races, Side
from ascendsim.check.scalar_cache import LINE_BYTES, ScalarCaches
from ascendsim.check.shapes import Shape
from ascendsim.check.shared_history import FILL, READ, WRITE, Rival, SharedHistory
from ascendsim.isa.operands import Allocation, Footprint, Region


class Doubt(NamedTuple):
    """A plain store with rivals, and the bytes that each rival store had left under it."""

    allocation: Allocation
    side: Side
    rivals: list[tuple[Rival, bytes | None]]


class SharedChecker:
    def __init__(self, races: Races, cache_bytes: int, lists: bool):
        self.caches = ScalarCaches(cache_bytes, races)
        self.doubts: list[Doubt] = []
        self._races = races
        self._histories: defaultdict[Allocation, SharedHistory] = defaultdict(
            lambda: SharedHistory(lists)
        )

    def touch(
        self,
        access: Access,
        footprint: Footprint,
        writes: bool,
        polls: bool = False,
        uncached: bool = False,
    ) -> None:
        """An access to GM, before it is carried out."""
        base = footprint.base
        allocation = base.allocation
        assert allocation is not None
        history = self._histories[allocation]
        mode = (base.atomic or WRITE) if writes else READ
        if not (history.listing and history.listing.takes(access, footprint, mode)):
            shape = Shape(footprint)
            if rivals := history.rivals(access, shape, mode):
                self._judge(allocation, Side(access, shape, writes), mode, rivals)
            history.record(access, shape, mode)
        if uncached or 0 < access.lane < GM_LOADS:
            if self.caches.held.get(allocation):
                self.caches.copy(access, footprint, writes)
        elif self.caches.scalar(access, footprint, writes, polls):
            number, offset = divmod(base.address, LINE_BYTES)
            whole = Region(base.plus_bytes(-offset), LINE_BYTES)
            if not (history.listing and history.listing.takes(access, whole, FILL)):
                line = Shape(whole)
                for rival in history.rivals(access, line, FILL):
                    if rival.access.is_scalar or not rival.shape.overlaps(shape):
                        self.caches.shared_line((allocation, number), access, rival.access)
                history.record(access, line, FILL)

    def poll(self, actor: Actor, word: Footprint) -> list[Access]:
        """The other cores' stores that a polling load sees. Racing for the word is then no bug."""
        assert word.base.allocation is not None
        self.caches.waits(actor)
        history, shape = self._histories[word.base.allocation], Shape(word)
        history.polled[shape.key] = shape
        return [each for each in history.stores(shape) if each.actor is not actor]

    def touch_remote(self, history: SharedHistory, name: str, side: Side) -> None:
        """An access to a local memory that another core reaches. Its own pipes are judged apart."""
        access, shape, writes = side
        is_owner, mode = shape.footprint.base.allocation is None, WRITE if writes else READ
        for rival in history.rivals(access, shape, mode):
            if not (is_owner and rival.access.actor is access.actor):
                self._races.report(name, side, _side(rival))
        history.record(access, shape, mode)

    def settle(self) -> None:
        """Judge the stores in doubt, now that they have been carried out."""
        for allocation, side, rivals in self.doubts:
            history, writes_differ = self._histories[allocation], False
            for rival, before in rivals:
                if rival.mode is not WRITE:
                    continue
                if not _same_values(allocation, side, rival, before):
                    writes_differ = True
                    self._races.report(allocation.name, side, _side(rival))
                elif rival.shape.key == side.shape.key:
                    history.agreed.add(side.shape.key)
            if writes_differ or not any(rival.mode is WRITE for rival, _ in rivals):
                history.agreed.discard(side.shape.key)
            for rival, _ in rivals:
                if rival.mode is not WRITE and not self._reads_its_own(history, side.shape, rival):
                    self._races.report(allocation.name, side, _side(rival))
        self.doubts.clear()

    def _judge(
        self, allocation: Allocation, side: Side, mode: Hashable, rivals: list[Rival]
    ) -> None:
        history, access = self._histories[allocation], side.access
        doubtful: list[tuple[Rival, bytes | None]] = []
        for rival in rivals:
            if history.polled and history.is_signalling(side.shape, rival):
                continue
            if rival.mode is FILL:
                if not access.is_scalar:  # a scalar store looks for itself
                    place = allocation, rival.shape.start // LINE_BYTES
                    self.caches.shared_line(place, access, rival.access)
            elif mode is WRITE:
                stored = rival.mode is WRITE
                doubtful.append((rival, _under(allocation, side, rival) if stored else None))
            elif not (
                mode is READ
                and rival.mode is WRITE
                and rival.shape.key in history.agreed
                and any(each.precedes(access) for each in history.stores(rival.shape))
            ):
                self._races.report(allocation.name, side, _side(rival))
        if doubtful:
            self.doubts.append(Doubt(allocation, side, doubtful))

    def _reads_its_own(self, history: SharedHistory, shape: Shape, reader: Rival) -> bool:
        """Whether a reader comes after a store of the values that are now stored again."""
        return (
            reader.mode is READ
            and shape.key in history.agreed
            and any(each.precedes(reader.access) for each in history.stores(shape))
        )


def _side(rival: Rival) -> Side:
    return Side(rival.access, rival.shape, rival.mode is not READ)


def _under(allocation: Allocation, side: Side, rival: Rival) -> bytes | None:
    """The bytes that two stores share, if values are computed."""
    if allocation.data is None:
        return None
    data = allocation.data.data
    runs = side.shape.shared_runs(rival.shape)
    return b"".join(data[max(start, 0) : max(end, 0)] for start, end in runs)


def _same_values(allocation: Allocation, side: Side, rival: Rival, before: bytes | None) -> bool:
    later, earlier = side.access, rival.access
    if later.actor is earlier.actor and later.lane != earlier.lane:
        return False  # one core has no reason to store the same values by two routes
    if before is not None:
        return before == _under(allocation, side, rival)
    # Without values, one line that stores to the same bytes twice gets the benefit of the doubt.
    return later.site == earlier.site
