"""Races on memory that several cores reach: a tensor in GM, or a UB that a cube core writes to.

Accesses are filed by shape. A plain write replaces all that precedes it on the same shape, so the
history of a buffer that is used over and over stays small. Until something writes to a tensor its
reads are only listed, which is all that an input ever costs.
"""

from collections.abc import Hashable, Iterator
from typing import Final, NamedTuple

from ascendsim.check.order import Access, Actor
from ascendsim.check.shapes import Atlas, Shape
from ascendsim.isa.operands import Footprint

# Modes of access. An atomic store has its `Atomic` for a mode, and so agrees with its like.
READ: Final = "read"
WRITE: Final = "write"
FILL: Final = "fill"  # a scalar store reads its whole cache line, to write it back later


class Rival(NamedTuple):
    access: Access
    shape: Shape
    mode: Hashable


class SharedHistory:
    def __init__(self) -> None:
        self.unwritten: list[tuple[Access, Footprint]] | None = []
        self.agreed: set[Shape] = set()  # several cores have stored the same values there
        self.polled: set[Shape] = set()
        self._atlas = Atlas()
        self._files: dict[Shape, dict[Hashable, dict[tuple[Actor, int], Access]]] = {}

    def shape_of(self, footprint: Footprint) -> Shape:
        """The first call ends the time in which reads are only listed."""
        if self.unwritten is not None:
            reads, self.unwritten = self.unwritten, None
            for access, read in reads:
                self.record(access, self._atlas.enter(read), READ)
        return self._atlas.enter(footprint)

    def record(self, access: Access, shape: Shape, mode: Hashable) -> None:
        file = self._files.setdefault(shape, {})
        file.setdefault(mode, {})[access.actor, access.lane] = access

    def rivals(self, access: Access, shape: Shape, mode: Hashable) -> list[Rival]:
        """Conflicting accesses that do not precede this one: the latest of each shape and mode."""
        found = []
        for other in self._atlas.near(shape):
            file = self._files.get(other)
            if file is None or not other.overlaps(shape):
                continue
            for other_mode, accesses in file.items():
                if not _conflict(mode, other_mode):
                    continue
                outdone = []
                for key, earlier in reversed(accesses.items()):
                    if not earlier.precedes(access):
                        found.append(Rival(earlier, other, other_mode))
                        break
                    outdone.append(key)
                if mode is WRITE and other is shape:
                    for key in outdone:
                        del accesses[key]
        return found

    def stores_near(self, shape: Shape) -> Iterator[Access]:
        for other in filter(shape.overlaps, self._atlas.near(shape)):
            for mode, accesses in self._files.get(other, {}).items():
                if mode not in (READ, FILL):
                    yield from accesses.values()

    def is_signalling(self, shape: Shape, rival: Rival) -> bool:
        """Whether two accesses meet in a word that cores poll."""
        return any(word.overlaps(shape) and word.overlaps(rival.shape) for word in self.polled)

    def writers(self, shape: Shape) -> Iterator[Access]:
        return reversed(self._files.get(shape, {}).get(WRITE, {}).values())


def _conflict(one: Hashable, other: Hashable) -> bool:
    if one == other:
        return one is WRITE
    return one not in (READ, FILL) or other not in (READ, FILL)
