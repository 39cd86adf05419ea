"""The scalar unit's write-back cache, which is coherent neither with copies nor with other cores.

So a `set_value` to GM can be lost or unseen, and a `get_value` can be out of date, even where flags
order the accesses. This follows which lines each core holds, and reports those cases.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from ascendsim.check.order import Access, Actor
from ascendsim.check.races import Races, introduce
from ascendsim.check.shapes import Shape
from ascendsim.isa.operands import Allocation, Footprint, Pointer

LINE_BYTES = 64
_Place: TypeAlias = tuple[Allocation, int]  # a tensor, and the number of a line in it
_FLUSH = "data_cache_clean_and_invalid"


@dataclass(slots=True)
class _Line:
    """Masks have a bit for each byte. `outdated` bytes have changed in GM since the line came."""

    dirty: int = 0
    store: Access | None = None
    outdated: int = 0
    overwriter: Access | None = None


class ScalarCaches:
    def __init__(self, capacity_bytes: int, races: Races):
        self.held: dict[Allocation, dict[int, dict[Actor, _Line]]] = {}
        self._races = races
        self._capacity = max(capacity_bytes // LINE_BYTES, 1)
        self._recent: defaultdict[Actor, OrderedDict[_Place, None]] = defaultdict(OrderedDict)
        self._stored: defaultdict[_Place, dict[Actor, int]] = defaultdict(dict)
        self._shared: dict[tuple[_Place, Actor], tuple[Access, Access]] = {}
        # Polls of a word that is still in its writer's cache, with the store, by that writer.
        self._awaited: dict[Actor, dict[_Place, tuple[Access, Access]]] = {}

    def scalar(self, access: Access, element: Footprint, writes: bool, polls: bool) -> bool:
        """A `get_value` or a `set_value`. True if it makes a clean line dirty."""
        base = element.base
        allocation, actor = base.allocation, access.actor
        assert allocation is not None
        number, offset = divmod(base.address, LINE_BYTES)
        place, mask = (allocation, number), (1 << base.dtype.size_bytes) - 1 << offset
        recent = self._recent[actor]
        if place in recent:
            recent.move_to_end(place)
        else:
            self._fetch(place, actor)
        holders = self.held[allocation][number]
        line = holders[actor]
        dirties = writes and not line.dirty
        if writes:
            line.outdated &= ~mask
            line.dirty, line.store = line.dirty | mask, access
            stored = self._stored[place]
            stored[actor] = stored.get(actor, 0) | mask
            if line.outdated and line.overwriter:
                self.shared_line(place, access, line.overwriter)
        elif mask & line.dirty == mask:
            return False
        elif mask & line.outdated and line.overwriter:
            self._outdated(place, access, line.overwriter)
        for holder, other in holders.items() if len(holders) > 1 else ():
            if holder is actor:
                continue
            if not polls:
                self._meet(place, access, mask, writes, other)
            elif mask & other.dirty and other.store:
                self._awaited.setdefault(holder, {}).setdefault(place, (access, other.store))
        return dirties

    def waits(self, actor: Actor) -> None:
        """A core waits for others. Those that poll a word in its cache would wait for ever."""
        for place, (load, store) in self._awaited.pop(actor, {}).items():
            self._unflushed(place, load, store)

    def copy(self, access: Access, footprint: Footprint, writes: bool) -> None:
        """Any other access to a tensor of which some core holds a line."""
        allocation = footprint.base.allocation
        assert allocation is not None
        lines = self.held[allocation]
        for number, mask in _masks(Shape(footprint), lines):
            for line in lines[number].values():
                self._meet((allocation, number), access, mask, writes, line)

    def flush(self, actor: Actor, line: Pointer | None = None) -> None:
        """Write back and drop one line of a core, or all."""
        recent = self._recent[actor]
        if line is None:
            for place in self._recent.pop(actor):
                self._drop(place, actor)
        elif line.allocation and (place := (line.allocation, line.address // LINE_BYTES)) in recent:
            del recent[place]
            self._drop(place, actor)

    def shared_line(self, place: _Place, later: Access, earlier: Access) -> None:
        """Two writes to one line, of which at least one is a scalar store, may undo each other."""
        if later.is_scalar and earlier.is_scalar:
            self._shared.setdefault((place, later.actor), (later, earlier))
        else:
            self._undone(place, later, earlier)

    def finish(self) -> None:
        """Cores that stored to the very same bytes of a line are judged by their values alone."""
        for (place, _), (later, earlier) in self._shared.items():
            if self._stored[place][later.actor] != self._stored[place][earlier.actor]:
                self._undone(place, later, earlier)

    def _fetch(self, place: _Place, actor: Actor) -> None:
        recent = self._recent[actor]
        if len(recent) == self._capacity:
            self._drop(recent.popitem(last=False)[0], actor)
        recent[place] = None
        self.held.setdefault(place[0], {}).setdefault(place[1], {})[actor] = _Line()

    def _drop(self, place: _Place, actor: Actor) -> None:
        lines = self.held[place[0]]
        del lines[place[1]][actor]
        self._awaited.get(actor, {}).pop(place, None)
        if not lines[place[1]]:
            del lines[place[1]]

    def _meet(self, place: _Place, access: Access, mask: int, writes: bool, line: _Line) -> None:
        """An access that goes past a cached line."""
        if writes:
            line.outdated, line.overwriter = line.outdated | mask, access
            if line.store:
                self.shared_line(place, access, line.store)
        elif mask & line.dirty and line.store:
            self._unflushed(place, access, line.store)

    def _unflushed(self, place: _Place, load: Access, store: Access) -> None:
        story = (
            "{one} reads what {other} stored, which on a device may still be in that core's "
            f"scalar cache. Call {_FLUSH} after the store"
        )
        self._report(place, load, store, story)

    def _outdated(self, place: _Place, load: Access, overwriter: Access) -> None:
        story = (
            "{one} finds the line in its scalar cache, so on a device it misses what {other} "
            f"wrote. Call {_FLUSH} before the load"
        )
        self._report(place, load, overwriter, story)

    def _undone(self, place: _Place, later: Access, earlier: Access) -> None:
        story = (
            "{one} and {other} write into one line. The scalar cache writes back whole lines, so "
            f"on a device one may undo the other. Keep them {LINE_BYTES} bytes apart, store with "
            f"data_copy_pad, or order them and call {_FLUSH} between them"
        )
        self._report(place, later, earlier, story)

    def _report(self, place: _Place, later: Access, earlier: Access, story: str) -> None:
        if self._races.is_news(later, earlier):
            one, other = introduce(later, earlier)
            first = place[1] * LINE_BYTES
            where = f"bytes {first} to {first + LINE_BYTES - 1} of {place[0].name}"
            self._races.tell(f"{where}: {story.format(one=one, other=other)}", later, earlier)


def _masks(shape: Shape, lines: dict[int, dict[Actor, _Line]]) -> Iterator[tuple[int, int]]:
    """Each of the lines that the shape touches, with the mask of its bytes there."""
    span = range(shape.start // LINE_BYTES, (shape.end - 1) // LINE_BYTES + 1)
    touched = filter(span.__contains__, lines) if len(span) > len(lines) else lines.keys() & span
    for number in sorted(touched):
        first, (starts, ends), mask = number * LINE_BYTES, shape.runs, 0
        for i in range(ends.searchsorted(first, "right"), starts.searchsorted(first + LINE_BYTES)):
            start, end = max(int(starts[i]) - first, 0), min(int(ends[i]) - first, LINE_BYTES)
            mask |= (1 << end) - (1 << start)
        if mask:
            yield number, mask
