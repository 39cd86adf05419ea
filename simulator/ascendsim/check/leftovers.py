"""What is left of a used tile when a smaller one takes its place.

No instruction says that a tile is finished with, so that is inferred. Bytes are *left over* if
they come from GM, have been read, and a new tile has since been written beside them, over the rest
of their own. A tile is new if it is not computed from the old one, so accumulators leave nothing
over, and neither do constants. Reading leftovers is no bug yet: the shadow memories get other
values for them, and a finding follows only if that changes a result.
"""

from collections.abc import Sequence

import numpy as np

from ascendsim.check.log import refer
from ascendsim.check.order import Access
from ascendsim.check.padding import Padding
from ascendsim.check.races import describe_bytes
from ascendsim.check.shapes import Shape, runs_of
from ascendsim.check.tiles import Leftover, Tile, TileMap
from ascendsim.check.uninitialised import Origin, Shadows, Tracker, other_values
from ascendsim.errors import Kind
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.move import PaddedCopy
from ascendsim.isa.operands import Allocation, Region, Space
from ascendsim.numerics.dtypes import UINT8, Array

_CLEAR_FIRST = "Take only the new tile's part, or clear the rest with init_const_value first"
_CURES = {
    Space.UB: "Give the call the size of the new tile, or fill the rest with duplicate first",
    Space.L1: _CLEAR_FIRST,
    Space.L0A: _CLEAR_FIRST,
    Space.L0B: _CLEAR_FIRST,
    Space.L0C: "Take the m x n that the last mmad computed, with its pitch",
}


class Leftovers:
    """Follows the tiles of one local memory during one block."""

    def __init__(self, shadows: Shadows, tracker: Tracker, core: str):
        self.shadows = shadows
        self.private: list[range] = []  # the buffers of library code, which are not followed
        self._tracker = tracker
        self._core = core
        self._tiles = TileMap()
        self.padding = Padding(self._tiles, shadows, tracker, core)
        self._rings: set[str] = set()
        self._suspected: list[Array] = []  # bytes that are left over for one instruction only

    def read(self, shape: Shape, access: Access) -> int:
        """Call it before the instruction is carried out. Returns the loads behind the bytes."""
        tiles, loads = self._tiles.under(shape), 0
        if len(tiles) > 1:
            self._find_old_rows(tiles, access)
        for tile in tiles:
            if tile.padded:
                self.padding.read(tile, tile.padded, shape, access)
            if tile.left and self._counts(tile, tile.left, shape, access):
                self._vary(tile, tile.left, shape, access)
            else:
                loads |= tile.loads
            tile.last_use = access
            if shape.start < tile.used_from:
                tile.used_from = shape.start
            if shape.end > tile.used_to:
                tile.used_to = shape.end
        return loads

    def write(
        self,
        instruction: Instruction,
        shape: Shape,
        access: Access,
        tensor: Allocation | None,
        loads: int,
    ) -> None:
        for addresses in self.private:
            if shape.start in addresses:
                return
        new = Tile(instruction, access, shape, tensor, loads)
        if (
            type(instruction) is PaddedCopy
            and instruction.dst.size_bytes > instruction.src.size_bytes
        ):
            new.padded = instruction
        if (old := self._tiles.exchange(new)) is not None:
            new.predecessor, old.predecessor, old.is_overwritten = old, None, True
            if old.left or len(old.buffer) > 1:
                self._replace(old, new)
            old.buffer = ()
            return
        replaced = self._tiles.under(shape)
        for old in replaced:
            old.is_overwritten = True
            if old.shape.start == shape.start and new.predecessor is None:
                new.predecessor, old.predecessor = old, None
        for old in replaced:
            if old.left or old.shape is not shape or len(old.buffer) > 1:
                self._replace(old, new)
            old.buffer = ()
        if access.lane or not self._joins(new):
            self._tiles.put(new, shape)

    def update(self, shape: Shape, loads: int) -> None:
        """A write to the very bytes that the instruction has read."""
        tiles, is_suspect = self._tiles.under(shape), False
        for tile in tiles:
            if tile.left or tile.padded:
                is_suspect = True
            else:
                tile.loads |= loads
                tile.used_from, tile.used_to, tile.buffer = Tile.used_from, 0, ()
        if is_suspect:  # the shadows now say what has become of the doubtful bytes
            first = tiles[0]
            changed = Tile(first.writer, first.access, shape, first.tensor, loads)
            changed.predecessor = first.predecessor
            self._tiles.put(changed, shape)

    def acquit(self, written: Sequence[Shape]) -> None:
        """After an instruction that has read past its tile. Others may still use those bytes."""
        while self._suspected:
            addresses = self._suspected.pop()
            for shape in written:
                addresses = addresses[(addresses < shape.start) | (addresses >= shape.end)]
            self.shadows.vary(addresses, self.shadows.data[addresses][None], 0)

    def hand_out(self, buffer: Shape) -> None:
        """A queue hands a buffer out, so whoever had it before is done with it."""
        tiles = self._tiles.under(buffer)
        for tile in tiles:
            tile.buffer = tiles
            if self.shadows.space is Space.L0C and tile.used_to:
                self._leave(tile, None, certain=True)

    def _joins(self, element: Tile) -> bool:
        """Elements that one line stores side by side make one tile."""
        shape = element.shape
        tile = self._tiles.at(max(shape.start - 1, 0))
        if (
            not tile
            or tile.used_to
            or tile.shape.end != shape.start
            or not tile.has_line_of(element)
        ):
            return False
        tile.shape = Shape(Region(tile.shape.footprint.base, shape.end - tile.shape.start))
        tile.loads |= element.loads
        self._tiles.extend(tile, shape)
        return True

    def _replace(self, old: Tile, new: Tile) -> None:
        """Note what a write leaves over of a tile that it meets, and of the rest of its buffer."""
        if left := old.left:
            earlier = left.successor
            if left.was_read and earlier and not earlier.is_overwritten and _is_like(new, earlier):
                self._pardon(earlier)
        if not _is_new(new, old) or not (new.shape.is_dense or new.shape.meets(old.shape)):
            return
        is_aligned = new.shape.start == old.shape.start
        if old.buffer and is_aligned:
            for other in old.buffer:
                if other.used_to and other.tensor is old.tensor and other.has_line_of(old):
                    self._leave(other, new, certain=True)
        elif old.shape is not new.shape:
            certain = is_aligned and _is_like(new, old) and not new.access.is_scalar
            is_inside = old.shape.start <= new.shape.start and new.shape.end <= old.shape.end
            left = self._leave(old, new, certain)
            if left and not (is_inside and new.has_line_of(old)):
                left.start = max(left.start, new.shape.start)

    def _find_old_rows(self, tiles: Sequence[Tile], access: Access) -> None:
        """A tile may be written row by row. If its first rows are new, the others are left over."""
        new = tiles[0]
        old = new.predecessor
        if old and 0 < old.first_joint_use < new.access.number and _is_new(new, old):
            for other in tiles:
                if (
                    other.first_joint_use == old.first_joint_use
                    and other is not old
                    and other.used_to
                    and other.tensor is old.tensor
                    and other.has_line_of(old)
                ):
                    self._leave(other, new, certain=True)
        for tile in tiles:
            if not tile.first_joint_use:
                tile.first_joint_use = access.number

    def _leave(self, old: Tile, new: Tile | None, certain: bool) -> Leftover | None:
        """None if there is nothing to note."""
        if old.left and old.left.certain >= certain:
            return None
        old.left = Leftover(old.used_from, old.used_to, new, certain)
        return old.left

    def _pardon(self, tile: Tile) -> None:
        """The kernel goes on to refill the next slot and keeps this one: it is a sliding window."""
        self._rings.add(_subject(tile))
        self._tracker.warnings.retract(_subject(tile))

    def _counts(self, tile: Tile, left: Leftover, shape: Shape, access: Access) -> bool:
        """Whether a read takes leftovers of this tile."""
        if shape.end <= left.start or left.end <= shape.start:
            return False
        if (new := left.successor) is None:
            return True
        if self._rings and _subject(new) in self._rings:
            return False
        return left.certain or _mixes(shape, access, tile, new)

    def _vary(self, tile: Tile, left: Leftover, shape: Shape, access: Access) -> None:
        new = left.successor
        shown = self._tiles.showing(tile, shape)
        addresses = shape.start + np.flatnonzero(shown)
        addresses = addresses[(left.start <= addresses) & (addresses < left.end)]
        left.was_read |= bool(len(addresses))
        addresses = addresses[~self.shadows.differs[addresses]]
        values = self.shadows.data[addresses]
        if not values.any():  # zeros are padding, wherever they come from
            return
        dtype = tile.writer.writes[0].base.dtype
        dtype = shape.footprint.base.dtype if dtype is UINT8 else dtype
        if len(values) % dtype.size_bytes:
            dtype = UINT8
        typed = values.view(dtype.numpy)[None]
        origin = self._tracker.number(
            (self._core, Kind.LEFTOVER, access.site, tile.access.site, new and new.access.site),
            lambda: self._origin(tile, new, access, runs_of(addresses)),
        )
        self.shadows.vary(addresses, other_values(typed, typed.shape[1]), origin)
        if not left.certain:
            self._suspected.append(addresses)

    def _origin(
        self, old: Tile, new: Tile | None, reader: Access, runs: list[tuple[int, int]]
    ) -> Origin:
        space, site = self.shadows.space, reader.site
        story = (
            f"{describe_bytes(space.name, runs)}, which {reader.name} reads although they are "
            "left over from a tile that was already used"
        )
        if new is None:
            cure = (
                "The queue has allocated the buffer again since then. Start a new sum with "
                "cmatrix_init_val=True, and take only what it computes"
            )
            return Origin(story, (site,), cure, Kind.LEFTOVER)
        cure = (
            f"{new.access.name} ({refer(new.access.site, site)}) replaced only part of that tile, "
            f"which {old.access.name} ({refer(old.access.site, site)}) had written, so the result "
            f"mixes the two. {_CURES.get(space, 'Load as many columns as the call takes')}"
        )
        return Origin(story, (site, new.access.site), cure, Kind.LEFTOVER, _subject(new))


def _is_new(new: Tile, old: Tile) -> bool:
    """Whether `old` has been used, and `new` holds other data that is not computed from it."""
    if not (old.used_to and old.loads & ~new.loads):
        return False
    return bool(new.loads & ~old.loads) or new.has_line_of(old)


def _is_like(one: Tile, other: Tile) -> bool:
    """Whether two tiles are turns of one loop, or its tail."""
    return (one.tensor is not None and one.tensor is other.tensor) or one.has_line_of(other)


def _mixes(shape: Shape, reader: Access, old: Tile, new: Tile) -> bool:
    """A line that reads the same buffer again, after other code has changed a part, means to."""
    is_again = old.last_use is not None and old.last_use.site == reader.site
    is_patch = new.access.name != old.access.name or new.tensor is not old.tensor
    return shape.meets(new.shape) and not (is_again and is_patch)


def _subject(new: Tile) -> str:
    return f"what {new.access.site} leaves over"
