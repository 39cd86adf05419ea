"""The accesses to memory that several cores reach: a tensor in GM, or a UB that a Cube writes to.

Accesses are filed by shape. A plain store takes its bytes away from all that precedes it, since
whatever races with those races with the store too. So the history of a buffer that is used over
and over stays small. While a tensor is only read, or only stored to in stretches that do not meet,
its accesses are merely listed. That is all that most inputs and outputs ever cost.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from typing import Final, NamedTuple, TypeAlias

from ascendsim.check.order import Access, Actor
from ascendsim.check.scalar_cache import LINE_BYTES
from ascendsim.check.shapes import Shape, ShapeIndex
from ascendsim.isa.operands import Footprint, Region

# Modes of access. An atomic store has its `Atomic` for a mode, and so agrees with its like.
READ: Final = "read"
WRITE: Final = "write"
FILL: Final = "fill"  # a scalar store reads its whole cache line, to write it back later
_ENOUGH_RIVALS = 8  # so that a kernel that races everywhere does not take quadratic time
_MOST_EDGES = 8192  # so that inserting one stays cheap
_Key: TypeAlias = tuple[Actor, int]


class Rival(NamedTuple):
    access: Access
    shape: Shape
    mode: Hashable


class _OfMode:
    """The accesses of one mode: for each shape, the latest of each pipe of each block."""

    def __init__(self, mode: Hashable):
        self.mode = mode
        self.index = ShapeIndex()
        self.files: dict[Shape, dict[_Key, Access]] = {}

    def file(self, access: Access, shape: Shape) -> None:
        file, key = self.files.setdefault(self.index.enter(shape), {}), (access.actor, access.lane)
        if key not in file or file[key].number < access.number:
            file[key] = access

    def search(self, access: Access, shape: Shape, outdoes: bool, found: list[Rival]) -> None:
        outdone: list[tuple[Shape, _Key]] = []
        for other in self.index.near(shape):
            if not other.overlaps(shape):
                continue
            for key, earlier in reversed(self.files[other].items()):
                if not earlier.precedes(access):
                    found.append(Rival(earlier, other, self.mode))
                    break
                if outdoes:
                    outdone.append((other, key))
            if len(found) >= _ENOUGH_RIVALS:
                break
        for other, key in outdone:
            self._take_away(shape, other, key)

    def _take_away(self, store: Shape, shape: Shape, key: _Key) -> None:
        inside = store.start <= shape.start and shape.end <= store.end
        if not (store.key == shape.key or (store.is_dense and (inside or shape.is_dense))):
            return
        access = self.files[shape].pop(key)
        if not self.files[shape]:
            del self.files[shape]
            self.index.remove(shape)
        for start, end in ((shape.start, store.start), (store.end, shape.end)):
            if start < end:
                base = shape.footprint.base._replace(address=start)
                self.file(access, Shape(Region(base, end - start)))


class _Listing:
    """Accesses that plainly have no rivals."""

    def __init__(self) -> None:
        self.entries: list[tuple[Access, Footprint, Hashable]] = []
        self._edges: list[int] = []  # the starts and the ends of what is stored to, in order
        self._line_owners: dict[int, Actor] = {}

    def takes(self, access: Access, footprint: Footprint, mode: Hashable) -> bool:
        if mode is READ:
            is_plain = not self._edges
        elif self.entries and not self._edges:
            is_plain = False
        elif mode is FILL:
            is_plain = True  # the store before it has claimed the line
        elif access.lane:
            is_plain = self._claim(footprint.base.address, footprint.end)
        else:
            line = footprint.base.address // LINE_BYTES
            is_plain = self._line_owners.get(line) is access.actor or self._claim(
                line * LINE_BYTES, (line + 1) * LINE_BYTES
            )
            self._line_owners[line] = access.actor
        if is_plain:
            self.entries.append((access, footprint, mode))
        return is_plain

    def _claim(self, start: int, end: int) -> bool:
        """Add a stretch, unless it meets an earlier one."""
        edges = self._edges
        i = bisect_right(edges, start)
        after = edges[i] if i < len(edges) else end + 1
        if i % 2 or not start < end <= after or len(edges) > _MOST_EDGES:
            return False
        joins_left, joins_right = i > 0 and edges[i - 1] == start, after == end
        edges[i - joins_left : i + joins_right] = (start, end)[joins_left : 2 - joins_right]
        return True


class SharedHistory:
    def __init__(self, lists: bool = False) -> None:
        self.listing = _Listing() if lists else None
        self.agreed: set[object] = set()  # keys of shapes where cores have stored the same values
        self.polled: dict[object, Shape] = {}
        self._by_mode: dict[Hashable, _OfMode] = {}

    def record(self, access: Access, shape: Shape, mode: Hashable) -> None:
        if mode not in self._by_mode:
            self._by_mode[mode] = _OfMode(mode)
        self._by_mode[mode].file(access, shape)

    def rivals(self, access: Access, shape: Shape, mode: Hashable) -> list[Rival]:
        """Conflicting accesses that do not precede this one: the latest of each shape and mode."""
        self._file_listing()
        found: list[Rival] = []
        for other_mode, accesses in self._by_mode.items():
            if accesses.files and _conflict(mode, other_mode):
                accesses.search(access, shape, mode is WRITE and other_mode is not FILL, found)
        return found

    def stores(self, shape: Shape) -> Iterator[Access]:
        """The stores, plain and atomic, that touch a shape."""
        self._file_listing()
        for mode, accesses in self._by_mode.items():
            if mode not in (READ, FILL):
                for other in filter(shape.overlaps, accesses.index.near(shape)):
                    yield from reversed(accesses.files[other].values())

    def is_signalling(self, shape: Shape, rival: Rival) -> bool:
        """Whether two accesses meet in a word that cores poll."""
        words = self.polled.values()
        return any(word.overlaps(shape) and word.overlaps(rival.shape) for word in words)

    def _file_listing(self) -> None:
        if self.listing is not None:
            for access, footprint, mode in self.listing.entries:
                self.record(access, Shape(footprint), mode)
            self.listing = None


def _conflict(one: Hashable, other: Hashable) -> bool:
    if one == other:
        return one is WRITE
    return one not in (READ, FILL) or other not in (READ, FILL)
