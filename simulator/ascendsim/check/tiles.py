"""Which write each byte of a local memory comes from.

The memory is cut into stretches, each with the tiles that show in it. A write without gaps hides
all that was there. One with gaps is laid on top, and its bytes are told apart only on request.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascendsim.check.order import Access
from ascendsim.check.shapes import Shape
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.move import PaddedCopy
from ascendsim.isa.operands import Allocation
from ascendsim.numerics.dtypes import Array
from ascendsim.source import callers_of

_MOST_LAYERS = 8  # what lies deeper is forgotten
_BEYOND = 1 << 62


class Tile:
    """What one instruction wrote. Updates in place leave it the same tile.

    `loads` has a bit for each load from GM that its values come from, so a constant has none.
    """

    # Most tiles never get a value of their own for these.
    used_from, used_to = _BEYOND, 0  # the bytes that have been read since it last changed
    last_use: Access | None = None
    first_joint_use = 0  # the first instruction that read it together with other tiles
    predecessor: "Tile | None" = None  # the tile that began where it does
    buffer: Sequence["Tile"] = ()  # all tiles of its buffer, once a queue has handed that out again
    is_overwritten = False  # at least in part
    left: "Leftover | None" = None
    padded: PaddedCopy | None = None  # the copy that loaded it, if that added anything

    def __init__(
        self,
        writer: Instruction,
        access: Access,
        shape: Shape,
        tensor: Allocation | None,
        loads: int,
    ):
        self.writer = writer
        self.access = access
        self.shape = shape
        self.tensor = tensor  # from which it was loaded
        self.loads = loads

    def has_line_of(self, other: "Tile") -> bool:
        site, other_site = self.access.site, other.access.site
        return (
            site == other_site
            and self.access.name == other.access.name
            and callers_of(site) == callers_of(other_site)
        )


@dataclass(slots=True)
class Leftover:
    """The bytes of a tile from `start` to `end`, as far as they still show.

    If it is not `certain` that the kernel is done with them, they count only where one operand
    covers both them and their `successor`.
    """

    start: int
    end: int
    successor: Tile | None  # None in L0C, where it is enough that a queue hands them out again
    certain: bool
    was_read: bool = False


class TileMap:
    def __init__(self) -> None:
        self._starts = [0, _BEYOND]
        self._layers: list[tuple[Tile, ...]] = [(), ()]  # of each stretch, the newest first

    def under(self, shape: Shape) -> Sequence[Tile]:
        """In the order of their addresses. Where there are gaps, some may be hidden by others."""
        starts = self._starts
        i = bisect_right(starts, shape.start)
        layers = self._layers[i - 1]
        if shape.end <= starts[i] and len(layers) < 2:
            return layers
        stretches = self._layers[i - 1 : bisect_left(starts, shape.end, i)]
        tiles = dict.fromkeys(tile for layers in stretches for tile in layers)
        return [tile for tile in tiles if tile.shape.is_dense or tile.shape.meets(shape)]

    def at(self, address: int) -> Tile | None:
        for tile in self._layers[bisect_right(self._starts, address) - 1]:
            if tile.shape.is_dense or tile.shape.mask[address - tile.shape.start]:
                return tile
        return None

    def put(self, tile: Tile, shape: Shape) -> None:
        starts, layers = self._starts, self._layers
        first = bisect_left(starts, shape.start)
        stop = first + 1
        if starts[first] != shape.start or starts[stop] != shape.end:
            first, stop = self._cut(shape.start), self._cut(shape.end)
        if not shape.is_dense:
            for i in range(first, stop):
                below = [each for each in layers[i] if each.shape is not shape]
                layers[i] = (tile, *below[: _MOST_LAYERS - 1])
            return
        layers[first] = (tile,)
        if stop > first + 1:
            del starts[first + 1 : stop], layers[first + 1 : stop]

    def exchange(self, tile: Tile) -> Tile | None:
        """Put a tile in the place of one with the same bytes, as most turns of a loop do. Returns
        that one or, if there is none, does nothing."""
        shape, starts = tile.shape, self._starts
        i = bisect_right(starts, shape.start)
        layers = self._layers[i - 1]
        if not (layers and layers[0].shape is shape and tile.access.lane):
            return None
        if starts[i - 1] != shape.start or starts[i] != shape.end:
            return None
        self._layers[i - 1] = (tile,) if shape.is_dense else (tile, *layers[1:])
        return layers[0]

    def extend(self, tile: Tile, shape: Shape) -> None:
        """Give a tile the bytes just after its own."""
        self.put(tile, shape)
        i = bisect_left(self._starts, shape.start)
        if self._layers[i - 1] == (tile,):
            del self._starts[i], self._layers[i]

    def showing(self, tile: Tile, shape: Shape) -> Array:
        """For each byte from the start of a shape to its end, whether both have it."""
        shown = np.zeros(shape.end - shape.start, np.bool_)
        starts = self._starts
        for i in range(bisect_right(starts, shape.start) - 1, bisect_left(starts, shape.end)):
            if tile not in (layers := self._layers[i]):
                continue
            start, end = max(starts[i], shape.start), min(starts[i + 1], shape.end)
            window = shown[start - shape.start : end - shape.start]
            window[:] = tile.shape.is_dense or tile.shape.mask_of(start, end)
            for above in layers[: layers.index(tile)]:
                window &= ~above.shape.mask_of(start, end)
        return shown if shape.is_dense else shown & shape.mask

    def _cut(self, address: int) -> int:
        """The index of the stretch that starts there."""
        i = bisect_left(self._starts, address)
        if self._starts[i] != address:
            self._starts.insert(i, address)
            self._layers.insert(i, self._layers[i - 1])
        return i
