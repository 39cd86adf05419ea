"""Follows bytes that nothing wrote, and reports them where they reach GM.

Reading stale bytes is harmless as long as no result depends on them, and padded kernels do it all
the time. So beside the real memory, whose stale bytes are all ones, stand two *twins* in which they
are positive and negative numbers. An instruction that reads a byte on which the three disagree is
executed on all three. A finding is thus a proof: two devices, which differ only in what their
buffers held before, would give different results. No instruction needs a rule of its own.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from ascendsim.check.log import Warnings, refer
from ascendsim.check.races import describe_bytes
from ascendsim.check.shapes import Shape
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import BLOCK_BYTES, Allocation, Footprint, Pointer, Region, Space
from ascendsim.machine.memory import STALE_BYTE, CoreMemory
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc
from ascendsim.source import Location

TWINS = 2
_NEVER_WRITTEN = 1
_MAX_ORIGINS = 255


@cache
def _fresh(size_bytes: int) -> Array:
    """The twins' difference from a fresh memory. Their bytes make finite numbers in any type."""
    addresses = np.arange(size_bytes)
    positive = (0x30 + addresses * 29 % 71).astype(np.uint8)
    # Every fourth block is zero, which is the commonest thing to compare with.
    negative = (np.roll(positive, 7) | 0x80) * (addresses // BLOCK_BYTES % 4 != 3)
    return np.stack([positive, negative]) ^ np.uint8(STALE_BYTE)


class Origin(NamedTuple):
    """Where a stale value came from, in words that go on from "depends on"."""

    story: str
    site: Location
    cure: str = "Fill those bytes first, with duplicate or a padded copy, or leave them out"


class Stale:
    """How the twins of one local memory differ from it, and where each differing byte came from."""

    def __init__(self, data: Array):
        self.data = data
        self.marks = bytearray(b"\1") * len(data)  # `find` searches it far faster than NumPy can
        self.differs = np.frombuffer(self.marks, np.bool_)
        self._clean: set[Shape] = set()
        self._has_twins = False

    @cached_property
    def difference(self) -> Array:
        """Most kernels never read a stale byte, and so never need this."""
        self._has_twins = True
        difference: Array = _fresh(len(self.data)) * self.differs
        return difference

    @cached_property
    def origins(self) -> Array:
        return np.full(len(self.data), _NEVER_WRITTEN, np.uint8)

    def touches(self, shape: Shape) -> bool:
        if shape in self._clean:
            return False
        if self.marks.find(1, shape.start, shape.end) >= 0 and (
            shape.is_dense or (self.differs[shape.start : shape.end] & shape.mask()).any()
        ):
            return True
        self._clean.add(shape)
        return False

    def found_in(self, shape: Shape) -> Array:
        """The addresses of the shape's stale bytes."""
        differs = self.differs[shape.start : shape.end]
        return shape.start + np.flatnonzero(differs if shape.is_dense else differs & shape.mask())

    def clear(self, shape: Shape) -> None:
        if shape in self._clean:
            return
        self._clean.add(shape)
        if self.marks.find(1, shape.start, shape.end) >= 0:
            window, kept = slice(shape.start, shape.end), not shape.is_dense and ~shape.mask()
            self.differs[window] &= kept
            if self._has_twins:
                self.difference[:, window] *= kept

    def assign(self, shape: Shape, difference: Array, origin: int) -> None:
        """`difference` covers the gaps of the shape too, which keep theirs."""
        window = slice(shape.start, shape.end)
        self._clean.clear()
        if shape.is_dense:
            self.difference[:, window], self.origins[window] = difference, origin
        else:
            mask = shape.mask()
            np.copyto(self.difference[:, window], difference, where=mask)
            np.copyto(self.origins[window], origin, where=mask)
        self.differs[window] = self.difference[0, window] | self.difference[1, window]

    def mark_undefined(self, shape: Shape, origin: int) -> None:
        window = slice(shape.start, shape.end)
        twins = _fresh(len(self.data))[:, window] ^ np.uint8(STALE_BYTE)
        self.assign(shape, twins ^ self.data[window], origin)


Operand: TypeAlias = tuple[Stale, Shape, Space]


class _Twin(CoreMemory):
    """Holds just the operands of one instruction. Stores to GM are noted, and not carried out."""

    def __init__(self, soc: Soc):
        super().__init__(soc)
        self.stores: list[tuple[Region, Array]] = []

    def write(self, region: Region, values: Array) -> None:
        if region.base.space is Space.GM:
            self.stores.append((region, np.array(values, order="C").reshape(-1).view(np.uint8)))
        else:
            super().write(region, values)

    def _bytes(self, base: Pointer) -> Array:
        return super()._bytes(base) if base.space is Space.GM else self.local(base.space)


class StaleTracker:
    """Serves all cores of a launch."""

    def __init__(self, soc: Soc, warnings: Warnings):
        self.private: set[Allocation] = set()  # the library's workspace, which is nobody's result
        self._soc = soc
        self._warnings = warnings
        self._twins = [_Twin(soc) for _ in range(TWINS + 1)]
        self._origins: dict[int, Origin] = {}
        self._numbers: dict[object, int] = {}

    def number(self, key: object, origin: Callable[[], Origin]) -> int:
        """The origin's number, which fits a byte. Late ones share the last."""
        if key not in self._numbers:
            number = self._numbers[key] = min(_NEVER_WRITTEN + 1 + len(self._numbers), _MAX_ORIGINS)
            self._origins.setdefault(number, origin())
        return self._numbers[key]

    def origin_of(self, operand: Operand, name: str, site: Location) -> int:
        """The number of the origin of an operand's stale bytes, which `name` at `site` reads."""
        stale, shape, space = operand
        number = int(stale.origins[stale.marks.find(1, shape.start, shape.end)])
        if not shape.is_dense:
            number = int(stale.origins[stale.found_in(shape)[0]])
        if number != _NEVER_WRITTEN:
            return number

        def first_read() -> Origin:
            where = describe_bytes(space.name, _runs(stale.found_in(shape)))
            return Origin(f"{where}, which nothing had written when {name} read them", site)

        return self.number((name, site), first_read)

    def execute(
        self,
        instruction: Instruction,
        memory: CoreMemory,
        operands: tuple[Sequence[Operand], Sequence[Operand]],
        origin: int,
        site: Location,
    ) -> None:
        """Execute an instruction that reads stale bytes, on the twins and then for real."""
        reads, writes = operands
        to_gm = any(each.base.space is Space.GM for each in instruction.writes)
        twins = self._twins[: TWINS + to_gm]  # the last one is a copy of the real memory
        failed = False
        windows = [(x, slice(y.start, y.end), z) for x, y, z in dict.fromkeys([*reads, *writes])]
        for number, twin in enumerate(twins):
            twin.stores.clear()
            for stale, window, space in windows:
                difference = stale.difference[number, window] if number < TWINS else 0
                np.bitwise_xor(stale.data[window], difference, out=twin.local(space)[window])
            try:
                instruction.execute(twin, self._soc)
            except (KernelError, IndexError):  # a stale offset leads out of the operands
                failed = True
        instruction.execute(memory, self._soc)
        for stale, shape, space in writes:
            window = slice(shape.start, shape.end)
            results = np.array([twin.local(space)[window] for twin in twins[:TWINS]])
            if failed:
                stale.mark_undefined(shape, origin)
            else:
                stale.assign(shape, results ^ stale.data[window], origin)
        if to_gm and not failed:
            for stores in zip(*(twin.stores for twin in twins), strict=True):
                (region, one), (_, other), (_, real) = stores
                self.reach(instruction.name, region, (one != real) | (other != real), origin, site)

    def reach(
        self, name: str, store: Footprint, differs: Array, origin: int, site: Location
    ) -> None:
        """Report the bytes of a store to GM that depend on stale ones."""
        allocation = store.base.allocation
        assert allocation is not None
        if allocation in self.private or not differs.any():
            return
        if self._warnings.repeat(Kind.UNINITIALISED, *self._lines(origin, site)):
            return
        size = store.base.dtype.size_bytes
        elements = np.unique(store.addresses().ravel()[differs] // size)
        elements = elements[(elements >= 0) & (elements * size < allocation.size_bytes)]
        if len(elements):
            runs = [(start * size, end * size) for start, end in _runs(elements)]
            self.report(
                f"what {name} stores to {describe_bytes(allocation.name, runs)}", origin, site
            )

    def report(self, what: str, origin: int, site: Location) -> None:
        story, source, cure = self._origins[origin]
        where = "" if source == site else f" ({refer(source, site)})"
        message = f"{what} depends on {story}{where}. On a device they may hold anything. {cure}"
        self._warnings.add(Kind.UNINITIALISED, message, *self._lines(origin, site))

    def _lines(self, origin: int, site: Location) -> tuple[Location, ...]:
        return tuple(dict.fromkeys([site, self._origins[origin].site]))


def _runs(numbers: Array) -> list[tuple[int, int]]:
    """Sorted numbers, as the starts and ends of their unbroken stretches."""
    parts = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
    return [(int(part[0]), int(part[-1]) + 1) for part in parts]
