"""The rows of a padded copy. Each takes whole blocks of the UB, however short it is.

So kernels that take the rows as packed compute on filler, and those that store packed rows with a
padded copy skip elements.
"""

import numpy as np

from ascendsim.check.log import refer
from ascendsim.check.order import Access
from ascendsim.check.shapes import Shape
from ascendsim.check.tiles import Tile, TileMap
from ascendsim.check.uninitialised import Origin, Shadows, Tracker, other_values
from ascendsim.errors import Kind
from ascendsim.isa.move import PaddedCopy
from ascendsim.isa.operands import BLOCK_BYTES, Region
from ascendsim.isa.vector import Lanes
from ascendsim.numerics.integers import round_up


class Padding:
    """Serves one local memory during one block."""

    def __init__(self, tiles: TileMap, shadows: Shadows, tracker: Tracker, core: str):
        self._tiles = tiles
        self._shadows = shadows
        self._tracker = tracker
        self._core = core
        self._stopped_short: tuple[Tile, int, Access] | None = None  # where, and which call

    def read(self, tile: Tile, copy: PaddedCopy, shape: Shape, access: Access) -> None:
        """An instruction is about to read from the tile that `copy` has loaded."""
        if copy.dst.rows > 1 and shape.is_dense and access.lane:
            self._check_count(tile, copy, shape, access)
        ends_early = copy.dst.rows == 1 and shape.end <= copy.dst.base.address + copy.src.size_bytes
        if copy.repeats_first and not ends_early:
            self._vary_filler(tile, copy, shape, access)

    def store(self, rows: Region, access: Access) -> None:
        """A padded copy is about to store rows that are not whole blocks."""
        start, last = rows.base.address, self._tiles.at(rows.end - 1)
        tile = self._tiles.at(start)
        if tile is None or tile.shape.start != start or not tile.shape.is_dense:
            return
        if not _is_packed(tile.shape.end - start, rows) or tile.shape.end >= rows.end:
            return
        if last and last.padded and last.padded.dst.rows > 1:
            return
        if last and last.loads and not (last.used_to or last.is_overwritten or last.padded):
            return  # another call has written the other rows
        writer = tile.access
        message = (
            f"{access.name} takes {_layout(rows)}, but {writer.name} "
            f"({refer(writer.site, access.site)}) has left them packed. So it skips elements, and "
            "stores bytes from beyond the last row. Store them as one burst, or give each row "
            "whole blocks"
        )
        self._tracker.warnings.add(Kind.PADDING, message, access.site, writer.site)

    def _check_count(self, tile: Tile, copy: PaddedCopy, shape: Shape, access: Access) -> None:
        """A call over rows x length elements, unless another goes on where it has stopped."""
        rows, warnings = _data_rows(copy), self._tracker.warnings
        if self._stopped_short:
            stopped, end, call = self._stopped_short
            goes_on = 0 <= shape.start - end <= rows.pitch_bytes - rows.row_bytes
            if stopped is tile and goes_on and call.lane == access.lane:
                warnings.retract(f"the count of {call.site}")
        size = shape.end - shape.start
        if (
            shape.start == copy.dst.base.address
            and _is_packed(size, rows)
            and size > rows.pitch_bytes
            and max(shape.end, tile.used_to) < rows.end
        ):
            self._stopped_short = tile, shape.end, access
            message = (
                f"{access.name} takes {size // rows.base.dtype.size_bytes} elements as if they "
                f"were packed, but data_copy_pad ({refer(tile.access.site, access.site)}) has "
                f"loaded {_layout(rows)}. So it covers filler and skips data. Use that pitch, or "
                "load the rows as one burst"
            )
            sites, subject = (access.site, tile.access.site), f"the count of {access.site}"
            warnings.add(Kind.PADDING, message, *sites, subject=subject)

    def _vary_filler(self, tile: Tile, copy: PaddedCopy, shape: Shape, access: Access) -> None:
        """Filler repeats an element of its row. With any other of them, a maximum is the same."""
        rows, shadows, operand = _data_rows(copy), self._shadows, shape.footprint
        dtype, width = rows.base.dtype, copy.dst.row_bytes - rows.row_bytes
        if (
            type(operand) is Lanes
            and not operand.block_stride
            and rows.row_bytes == dtype.size_bytes
        ):
            return  # one element in a whole block is a broadcast
        start = rows.base.address
        first = max(shape.start - start, 0) // (rows.pitch_bytes or 1)
        count = min(-((start - shape.end) // (rows.pitch_bytes or 1)), rows.rows) - first
        starts = start + (first + np.arange(max(count, 0)))[:, None] * rows.pitch_bytes
        addresses = (starts + rows.row_bytes + np.arange(width)).ravel()
        taken = (shape.start <= addresses) & (addresses < shape.end)
        if not taken.any():
            return
        taken[taken] = self._tiles.showing(tile, shape)[addresses[taken] - shape.start]
        taken &= ~shadows.differs[addresses]
        if taken.any():
            data = np.ndarray(
                (count, rows.row_bytes), np.uint8, shadows.data, starts[0, 0], (rows.pitch_bytes, 1)
            )
            values = other_values(data.view(dtype.numpy), width // dtype.size_bytes)
            origin = self._tracker.number(
                (self._core, Kind.PADDING, tile.access.site, access.site),
                lambda: _filler_origin(rows, tile.access, access),
            )
            shadows.vary(addresses[taken], values[:, taken], origin)


def _data_rows(copy: PaddedCopy) -> Region:
    base, rows = copy.dst.base.plus_bytes(copy.left_bytes), copy.dst.rows
    return Region(base, copy.src.size_bytes // rows, rows, copy.dst.pitch_bytes)


def _is_packed(size_bytes: int, rows: Region) -> bool:
    return size_bytes in (rows.size_bytes, round_up(rows.size_bytes, BLOCK_BYTES))


def _layout(rows: Region) -> str:
    size = rows.base.dtype.size_bytes
    length, pitch = rows.row_bytes // size, rows.pitch_bytes // size
    if rows.rows == 1:
        return f"{length} elements into room for {round_up(rows.row_bytes, BLOCK_BYTES) // size}"
    return f"{rows.rows} rows of {length} elements at a pitch of {pitch} ({rows.pitch_bytes} bytes)"


def _filler_origin(rows: Region, load: Access, reader: Access) -> Origin:
    story = f"the filler after each burst of data_copy_pad, which {reader.name} reads"
    cure = (
        f"That copy loads {_layout(rows)}, and fills up with the first element of the burst. Leave "
        "the filler out, or give it a value with is_pad and right_padding"
    )
    return Origin(story, (load.site, reader.site), cure, Kind.PADDING)
