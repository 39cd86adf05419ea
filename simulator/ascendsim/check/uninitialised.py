"""Follows bytes that nothing wrote, and reports them where they reach GM.

Reading uninitialised bytes is harmless as long as no result depends on them, and padded kernels do
it all the time. So beside the real memory, in which such bytes are all ones, stand two *shadow
memories* in which they are positive and negative numbers. An instruction that reads a byte on which
the three disagree is executed on all three. A finding is thus a proof: two devices, which differ
only in what their buffers held before, would give different results. No instruction needs a rule of
its own. Leftovers and filler are followed alike, once the shadows have other values there.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from ascendsim.check.log import Warnings, refer
from ascendsim.check.races import describe_bytes
from ascendsim.check.shapes import Shape, runs_of
from ascendsim.check.stray_bytes import StrayBytes
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import (
    BLOCK_BYTES,
    Allocation,
    Footprint,
    Pointer,
    Region,
    Space,
    capacity_bytes,
)
from ascendsim.machine.memory import UNINITIALISED_BYTE, CoreMemory
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.soc import Soc
from ascendsim.source import Location

SHADOWS = 2
ANYTHING = "On a device they may hold anything"
_NEVER_WRITTEN = 1
_FILL_FIRST = "Fill those bytes first with init_const_value, or leave them out"
_CURES = {
    Space.UB: "Fill those bytes first, with duplicate or a padded copy, or leave them out",
    Space.L1: _FILL_FIRST,
    Space.L0A: _FILL_FIRST,
    Space.L0B: _FILL_FIRST,
    Space.L0C: "Give the first mmad cmatrix_init_val=True, and take only the m x n it computes",
    Space.BIAS: "Copy a bias for each of the n columns into the bias table first",
    Space.FIXPIPE: "Copy a scale for each of the n columns into the Fixpipe's buffer first",
}


@cache
def _fresh(size_bytes: int) -> Array:
    """How the shadows differ from a fresh memory. Their bytes make finite numbers in any type."""
    addresses = np.arange(size_bytes)
    positive = (0x30 + addresses * 29 % 71).astype(np.uint8)
    # Every fourth block is zero, which is the commonest thing to compare with.
    negative = (np.roll(positive, 7) | 0x80) * (addresses // BLOCK_BYTES % 4 != 3)
    return np.stack([positive, negative]) ^ np.uint8(UNINITIALISED_BYTE)


def other_values(rows: Array, count: int) -> Array:
    """The bytes of `count` elements a row: its greatest in one shadow, its least in the other.

    They stay within what the kernel is made for, so a mask that hides the real ones hides them too.
    """
    numbers = (
        rows if rows.dtype.kind in "iu" else np.nan_to_num(rows.astype(np.float32), False, 0, 0, 0)
    )
    greatest, least = numbers.max(1), numbers.min(1)
    least = np.where(least == greatest, np.where(least, least / 2, 1).astype(least.dtype), least)
    values = np.array([greatest, least]).astype(rows.dtype)
    return values.repeat(count, 1).view(np.uint8)


class Origin(NamedTuple):
    """Where a doubtful value came from, in words that go on from "depends on"."""

    story: str
    sites: tuple[Location, ...]
    cure: str
    kind: Kind = Kind.UNINITIALISED
    subject: str = ""

    def lines(self, site: Location) -> tuple[Location, ...]:
        """Those of a finding about a result at `site`. The likeliest to need a change is first."""
        is_unwritten = self.kind is Kind.UNINITIALISED
        return tuple(dict.fromkeys([site, *self.sites] if is_unwritten else [*self.sites, site]))


class Shadows:
    """How the shadows of one local memory differ from it, and where each such byte came from."""

    def __init__(self, space: Space, data: Array):
        self.space = space
        self.data = data
        self.marks = bytearray(b"\1") * len(data)  # `find` searches it far faster than NumPy can
        self.differs = np.frombuffer(self.marks, np.bool_)
        self._clean: set[Shape] = set()
        self._has_difference = False

    @cached_property
    def difference(self) -> Array:
        """Most kernels never read an uninitialised byte, and so never need this."""
        self._has_difference = True
        difference: Array = _fresh(len(self.data)) * self.differs
        return difference

    @cached_property
    def origins(self) -> Array:
        return np.full(len(self.data), _NEVER_WRITTEN, np.uint32)

    def touches(self, shape: Shape) -> bool:
        if shape in self._clean:
            return False
        if self.marks.find(1, shape.start, shape.end) >= 0 and (
            shape.is_dense or (self.differs[shape.start : shape.end] & shape.mask).any()
        ):
            return True
        self._clean.add(shape)
        return False

    def found_in(self, shape: Shape) -> Array:
        """The addresses of the shape's uninitialised bytes."""
        differs = self.differs[shape.start : shape.end]
        return shape.start + np.flatnonzero(differs if shape.is_dense else differs & shape.mask)

    def clear(self, shape: Shape) -> None:
        if shape in self._clean:
            return
        self._clean.add(shape)
        if self.marks.find(1, shape.start, shape.end) >= 0:
            window, kept = slice(shape.start, shape.end), not shape.is_dense and ~shape.mask
            self.differs[window] &= kept
            if self._has_difference:
                self.difference[:, window] *= kept

    def assign(self, shape: Shape, difference: Array, origin: int) -> None:
        """`difference` covers the gaps of the shape too, which keep theirs."""
        window = slice(shape.start, shape.end)
        self._clean.clear()
        if shape.is_dense:
            self.difference[:, window], self.origins[window] = difference, origin
        else:
            mask = shape.mask
            np.copyto(self.difference[:, window], difference, where=mask)
            np.copyto(self.origins[window], origin, where=mask)
        one, other = self.difference[:, window]
        np.logical_or(one, other, out=self.differs[window])

    def vary(self, addresses: Array, values: Array, origin: int) -> None:
        """Give bytes other values: one row for each shadow."""
        difference = values ^ self.data[addresses]
        self._clean.clear()
        self.difference[:, addresses], self.origins[addresses] = difference, origin
        self.differs[addresses] = difference.any(0)

    def mark_undefined(self, shape: Shape, origin: int) -> None:
        window = slice(shape.start, shape.end)
        fresh = _fresh(len(self.data))[:, window] ^ np.uint8(UNINITIALISED_BYTE)
        self.assign(shape, fresh ^ self.data[window], origin)


Operand: TypeAlias = tuple[Shadows, Shape]


class _Replica(CoreMemory):
    """Holds just the operands of one instruction. Stores to GM are noted, and not carried out."""

    def __init__(self, soc: Soc, copies: Callable[[Space], Array], number: int):
        super().__init__(soc)
        self._copies, self._number = copies, number
        self.stores: list[tuple[Region, Array]] = []

    def local(self, space: Space) -> Array:
        if space not in self._local:
            self._local[space] = self._copies(space)[self._number]
        return self._local[space]

    def write(self, region: Region, values: Array) -> None:
        if region.base.space is Space.GM:
            self.stores.append((region, np.array(values, order="C").reshape(-1).view(np.uint8)))
        else:
            super().write(region, values)

    def _bytes(self, base: Pointer) -> Array:
        return super()._bytes(base) if base.space is Space.GM else self.local(base.space)


class Tracker:
    """Serves all cores of a launch."""

    def __init__(self, soc: Soc, warnings: Warnings):
        self.private: set[Allocation] = set()  # the library's workspace, which is nobody's result
        self.warnings = warnings
        self.stray: StrayBytes[tuple[Kind, tuple[Location, ...], str]] = StrayBytes()
        # One row for each replica, so that one call fills them all.
        self._copies = cache(
            lambda space: np.full(
                (SHADOWS + 1, capacity_bytes(space, soc)), UNINITIALISED_BYTE, np.uint8
            )
        )
        self._replicas = [_Replica(soc, self._copies, number) for number in range(SHADOWS + 1)]
        self._origins: dict[int, Origin] = {}
        self._numbers: dict[object, int] = {}

    def number(self, key: object, origin: Callable[[], Origin]) -> int:
        """The origin's number. Its key names the core, since cores run ahead of each other."""
        if key not in self._numbers:
            number = self._numbers[key] = _NEVER_WRITTEN + 1 + len(self._numbers)
            self._origins[number] = origin()
        return self._numbers[key]

    def origin_of(self, operand: Operand, core: str, name: str, site: Location) -> int:
        """The origin of an operand's uninitialised bytes, which `name` at `site` reads."""
        shadows, shape = operand
        number = int(shadows.origins[shadows.marks.find(1, shape.start, shape.end)])
        if not shape.is_dense:
            number = int(shadows.origins[shadows.found_in(shape)[0]])
        if number != _NEVER_WRITTEN:
            return number

        def first_read() -> Origin:
            where = describe_bytes(shadows.space.name, runs_of(shadows.found_in(shape)))
            story = f"{where}, which nothing had written when {name} read them"
            return Origin(story, (site,), f"{ANYTHING}. {_CURES[shadows.space]}")

        return self.number((core, name, site), first_read)

    def execute(
        self,
        instruction: Instruction,
        memory: CoreMemory,
        soc: Soc,
        operands: tuple[Sequence[Operand], Sequence[Operand]],
        origin: int,
        site: Location,
    ) -> None:
        """Execute an instruction that reads uninitialised bytes: on the shadows, then for real."""
        reads, writes = operands
        to_gm = any(each.base.space is Space.GM for each in instruction.writes)
        replicas = self._replicas[: SHADOWS + to_gm]  # the last one is a copy of the real memory
        failed = False
        for shadows, shape in dict.fromkeys([*reads, *writes]):
            copies, window = self._copies(shadows.space), slice(shape.start, shape.end)
            data = shadows.data[window]
            np.bitwise_xor(data, shadows.difference[:, window], out=copies[:SHADOWS, window])
            if to_gm:
                copies[SHADOWS, window] = data
        for replica in replicas:
            replica.stores.clear()
            try:
                instruction.execute(replica, soc)
            except (KernelError, IndexError):  # an uninitialised offset leads out of them
                failed = True
        instruction.execute(memory, soc)
        for shadows, shape in writes:
            window, space = slice(shape.start, shape.end), shadows.space
            results = self._copies(space)[:SHADOWS, window]
            if failed:
                shadows.mark_undefined(shape, origin)
            else:
                shadows.assign(shape, results ^ shadows.data[window], origin)
        if to_gm and not failed:
            for stores in zip(*(replica.stores for replica in replicas), strict=True):
                (region, one), (_, other), (_, real) = stores
                differs = (one != real) | (other != real)
                if self._origins[origin].kind is not Kind.UNINITIALISED and differs.any():
                    differs &= ~_are_zeros(region.base.dtype, one | other | real)
                self.reach(instruction.name, region, differs, origin, site)

    def reach(
        self, name: str, store: Footprint, differs: Array, origin: int, site: Location
    ) -> None:
        """Report the bytes of a store to GM that depend on uninitialised ones."""
        allocation = store.base.allocation
        assert allocation is not None
        if allocation in self.private or not differs.any():
            return
        source = self._origins[origin]
        lines = source.lines(site)
        self.stray.mark(store, differs, (source.kind, lines, source.subject))
        if self.warnings.repeat(source.kind, *lines, subject=source.subject):
            return
        size = store.base.dtype.size_bytes
        elements = np.unique(store.addresses().ravel()[differs] // size)
        elements = elements[(elements >= 0) & (elements * size < allocation.size_bytes)]
        if len(elements):
            runs = [(start * size, end * size) for start, end in runs_of(elements)]
            self.report(
                f"what {name} stores to {describe_bytes(allocation.name, runs)}", origin, site
            )

    def finish(self) -> None:
        for kind, lines, subject in self.stray.harmless():
            self.warnings.retract_one(kind, *lines, subject=subject)

    def report(self, what: str, origin: int, site: Location) -> None:
        source = self._origins[origin]
        lines = source.lines(site)
        if lines[0] != site:
            what += f" ({refer(site, lines[0])})"
        where = "" if source.sites[0] == lines[0] else f" ({refer(source.sites[0], site)})"
        message = f"{what} depends on {source.story}{where}. {source.cure}"
        self.warnings.add(source.kind, message, *lines, subject=source.subject)


def _are_zeros(dtype: DataType, data: Array) -> Array:
    """For each byte, whether its element is 0 or -0, as a number times 0 is."""
    zeros: Array = (data.view(dtype.numpy) == 0).repeat(dtype.size_bytes)
    return zeros
