"""Brings one operand from GM or the UB into L1, and remembers what is still there.

MDL copies a tile of several base blocks into one of one or two buffers. Norm copies single base
blocks: as many as fit stay resident while they are needed, and the rest take turns in two buffers.

A buffer is released when its operand moves on to the next. On MTE1 that is right behind the last
load from it.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ascendsim.api.matmul.job import Input
from ascendsim.api.matmul.k_loop import Note
from ascendsim.api.tiling.spec import Template
from ascendsim.core.core import Core
from ascendsim.isa import layouts
from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.move import Copy, Nd2Nz
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Space, c0
from ascendsim.isa.sync import SetFlag, WaitFlag, flag_pair
from ascendsim.numerics.dtypes import UINT8
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.source import Location


class Geometry(NamedTuple):
    """An operand's part of the tiling. *Outer* is M for A and N for B."""

    base_outer: int
    base_k: int
    step_outer: int
    step_k: int
    depth: int
    block_bytes: int
    kept_blocks: int  # how many outer blocks Norm keeps while the other operand goes by


class InputMatrix(NamedTuple):
    """An operand. It is `k_major` if its rows run along K: A plain, or B transposed."""

    tensor: Input
    k_major: bool
    is_nz: bool
    outer: int
    k: int
    org_outer: int
    org_k: int


class Window(NamedTuple):
    """Where a base block starts in a tile of L1, and the flag to wait for if it is on its way."""

    tile: Pointer
    pitch_rows: int
    k_major: bool
    outer: int
    k: int
    arrival: Flag | None
    constant: float | None = None  # in place of the tile


class Resident(NamedTuple):
    """An operand that needs no copy: it is in L1 as a whole, or a constant."""

    source: InputMatrix
    geometry: Geometry
    tile_k: int = 1 << 30

    def fetch(self, outer: int, k_step: int, site: Location) -> Window:
        tensor, k_major, _, _, _, org_outer, org_k = self.source
        pitch_rows = round_up(org_outer if k_major else org_k, FRACTAL_ROWS)
        start = outer * self.geometry.base_outer, k_step * self.geometry.base_k
        return Window(tensor.base, pitch_rows, k_major, *start, None, tensor.constant)


@dataclass(slots=True)
class _Slot:
    base: Pointer
    free: Flag
    released: bool = False


class CopyIn:
    def __init__(
        self, core: Core, l1: Pointer, geometry: Geometry, template: Template, pipe: Pipe, ids: int
    ):
        self._pipe = pipe  # that copies into L1
        self._core = core
        self._l1 = l1
        self._geometry = geometry
        self._is_mdl = template == "mdl"
        self._ids = ids  # the first of three flag ids
        self._arrival = Flag(pipe, Pipe.MTE1, ids)
        # The size of one copy, in base blocks.
        self._tile_outer = geometry.step_outer if self._is_mdl else 1
        self.tile_k = geometry.step_k if self._is_mdl else 1
        self._source: InputMatrix | None = None
        self._k_steps = self._resident = self._turn = 0
        self._ring: list[_Slot] = []
        self._in_use: _Slot | None = None
        self._held: tuple[int, int] | None = None  # the tile in `_in_use`
        self._pitch_rows = 0
        self._group = -1
        self._kept: dict[int, int] = {}  # the pitch of each resident slot that is filled
        self._kept_were_read = False
        self.notes: list[Note] | None = None  # of its copies, while a K loop is recorded
        self.note_as = 0, 0  # its number in these, and the corner of its first tile

    def begin(self, source: InputMatrix, site: Location) -> "CopyIn | Resident":
        """Go on with this operand. Nothing of another stays cached."""
        if source == self._source:
            return self
        if source.tensor.base.space is Space.L1:
            return Resident(source, self._geometry)
        self._source, self._held, self._group = source, None, -1
        self._k_steps = ceil_div(source.k, self._geometry.base_k)
        resident, rotating = self._partition()
        if (resident, rotating) != (self._resident, len(self._ring)):
            self.close(site)
            size = self._geometry.block_bytes * self._tile_outer * self.tile_k
            first = resident * self._geometry.block_bytes
            self._resident, self._turn = resident, 0
            self._ring = [
                _Slot(
                    self._l1.plus_bytes(first + i * size),
                    Flag(Pipe.MTE1, self._pipe, self._ids + i),
                )
                for i in range(rotating)
            ]
        return self

    def fetch(self, outer: int, k_step: int, site: Location) -> Window:
        """Make sure that a base block is in L1, or on its way there."""
        assert self._source is not None
        geometry = self._geometry
        outer_tile, outer_offset = divmod(outer, self._tile_outer)
        k_tile, k_offset = divmod(k_step, self.tile_k)
        if self._resident:
            group, member = divmod(outer, geometry.kept_blocks)
            slot = member * self._k_steps + k_step
            if slot < self._resident:
                return self._fetch_resident(group, slot, outer, k_step, site)
        arrival = None
        if not self._is_mdl or self._held != (outer_tile, k_tile):
            self._rotate(outer_tile, k_tile, site)
            arrival = self._arrival
        assert self._in_use is not None
        return Window(
            self._in_use.base,
            self._pitch_rows,
            self._source.k_major,
            outer_offset * geometry.base_outer,
            k_offset * geometry.base_k,
            arrival,
        )

    def repeats(self) -> bool:
        """Whether the copies for one base block are those for any other, further on in GM."""
        assert self._source is not None
        return not self._resident and self._source.tensor.base.space is Space.GM

    def outlook(self, outer: int) -> tuple[Hashable, tuple[Pointer, int]]:
        """After the first `fetch` of a base block: all that the rest depend on, and its origin."""
        assert self._source is not None
        (tensor, *layout), geometry = self._source, self._geometry
        tile, offset = divmod(outer, self._tile_outer)
        start, *size = self._tile(tile, 0)
        buffers = self._l1, self._arrival, self._is_mdl, geometry, self.save()
        return (buffers, offset, tensor.base.dtype, *layout, *size), (tensor.base, start)

    def save(self) -> tuple[int, int, int, tuple[bool, ...]]:
        """What the fetches for one base block change."""
        assert self._held is not None
        return self._turn, self._held[1], self._pitch_rows, tuple([x.released for x in self._ring])

    def restore(self, state: tuple[int, int, int, tuple[bool, ...]]) -> None:
        assert self._held is not None
        self._turn, k_tile, self._pitch_rows, released = state
        self._held, self._in_use = (self._held[0], k_tile), self._ring[self._turn - 1]
        for slot, is_released in zip(self._ring, released, strict=True):
            slot.released = is_released

    def close(self, site: Location) -> None:
        """Let the loads from L1 finish before anything else is copied there."""
        pending = [WaitFlag(slot.free) for slot in self._ring if slot.released]
        if self._in_use is not None or self._kept_were_read:
            self._core.issue_all([*pending, *flag_pair(Pipe.MTE1, self._pipe)], site)
        self._ring, self._in_use, self._kept_were_read = [], None, False

    def _partition(self) -> tuple[int, int]:
        """How many base blocks stay resident, and how many buffers take turns."""
        geometry = self._geometry
        depth = geometry.depth
        if self._is_mdl:
            return 0, depth // (geometry.step_outer * geometry.step_k)
        if depth >= self._k_steps * geometry.step_outer and (self._k_steps, depth) != (1, 2):
            return depth, 0
        return max(depth - 2, 0), min(depth, 2)

    def _rotate(self, outer_tile: int, k_tile: int, site: Location) -> None:
        release = None
        if self._in_use is not None:
            release, self._in_use.released = self._in_use.free, True
        slot = self._in_use = self._ring[self._turn]
        self._turn = (self._turn + 1) % len(self._ring)
        wait, slot.released = (slot.free if slot.released else None), False
        self._held = outer_tile, k_tile
        self._pitch_rows = self._copy(slot.base, outer_tile, k_tile, release, wait, site)

    def _fetch_resident(self, group: int, slot: int, outer: int, k: int, site: Location) -> Window:
        """The resident area is one buffer, so refilling it waits for all earlier loads from it."""
        assert self._source is not None
        refill = None
        if group != self._group:
            self._group, self._kept = group, {}
            refill = Flag(Pipe.MTE1, self._pipe, self._ids + 2) if self._kept_were_read else None
        base, arrival = self._l1.plus_bytes(slot * self._geometry.block_bytes), None
        if slot not in self._kept:
            self._kept[slot] = self._copy(base, outer, k, refill, refill, site)
            arrival = self._arrival
        self._kept_were_read = True
        return Window(base, self._kept[slot], self._source.k_major, 0, 0, arrival)

    def _copy(
        self,
        dst: Pointer,
        outer_tile: int,
        k_tile: int,
        release: Flag | None,
        wait: Flag | None,
        site: Location,
    ) -> int:
        """Issue the copy of one tile. Returns the pitch of its column groups, in rows."""
        assert self._source is not None
        start, pitch, rows, columns = self._tile(outer_tile, k_tile)
        args = dst, self._source.is_nz, pitch, rows, columns, (release, wait, self._arrival)
        if self.notes is not None:
            self.notes.append((_copy_tile, args, (self.note_as[0], start - self.note_as[1])))
        self._core.replay(site, _copy_tile, self._source.tensor.base.at(start), *args)
        return round_up(rows, FRACTAL_ROWS)

    def _tile(self, outer_tile: int, k_tile: int) -> tuple[int, int, int, int]:
        """The elements before a tile's corner, the operand's pitch, and its rows and columns."""
        assert self._source is not None
        tensor, k_major, is_nz, outer, k, org_outer, org_k = self._source
        tile_outer = self._tile_outer * self._geometry.base_outer
        tile_k = self.tile_k * self._geometry.base_k
        along_outer = range(outer_tile * tile_outer, min((outer_tile + 1) * tile_outer, outer))
        along_k = range(k_tile * tile_k, min((k_tile + 1) * tile_k, k))
        rows, columns = (along_outer, along_k) if k_major else (along_k, along_outer)
        pitch = org_k if k_major != is_nz else org_outer
        if is_nz:
            width, pitch = c0(tensor.base.dtype), round_up(pitch, FRACTAL_ROWS)
            start = (columns.start // width * pitch + rows.start) * width
        else:
            start = rows.start * pitch + columns.start
        return start, pitch, len(rows), len(columns)


def _copy_tile(
    corner: Pointer,
    dst: Pointer,
    is_nz: bool,
    pitch: int,
    rows: int,
    columns: int,
    flags: tuple[Flag | None, Flag | None, Flag],
) -> Iterator[Instruction]:
    """`pitch` is the row length of an ND matrix, or the row count of an NZ one."""
    release, wait, arrival = flags
    if release:
        yield SetFlag(release)
    if wait:
        yield WaitFlag(wait)
    height = round_up(rows, FRACTAL_ROWS)
    if is_nz:
        yield Copy(
            layouts.nz_window(dst, height, columns, height),
            layouts.nz_window(corner, height, columns, pitch),
        )
    else:
        window = corner.matrix(rows, columns, pitch)
        if corner.dtype.bits < 8:  # the copy knows only bytes
            dst, window = dst.as_type(UINT8), window._replace(base=corner.as_type(UINT8))
        yield Nd2Nz.of(dst, window, height)
    yield SetFlag(arrival)
