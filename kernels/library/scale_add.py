"""out = alpha * x + y on matrices of any floating type and any strides, and its special cases.

Arithmetic is in float32, and rounds once to the type of `out`. A stride of 0 broadcasts.

It needs no padded copy, which the older chips lack. Rows move in whole groups of 16 elements; a
ragged row's last 16 are done once more, as a tile of their own. Only a matrix with fewer than 16
columns, or with gaps within its rows, goes through the scalar unit.
"""

from ascendsim import asc
from ascendsim.asc.language.core.struct import Field, Struct, StructField
from ascendsim.kernels.library.common import smaller

GROUP = 16
BLOCK_BYTES = 32


class View(Struct):
    """Element (i, j) is at start + i * row_step + j * column_step."""

    start = Field(asc.int64)
    row_step = Field(asc.int64)
    column_step = Field(asc.int64)


class Work(Struct):
    """A tile is a whole number of groups wide."""

    rows = Field(asc.int64)
    columns = Field(asc.int64)
    tile_rows = Field(asc.int64)
    tile_columns = Field(asc.int64)
    alpha = Field(asc.float32, default=1.0)
    out = StructField(View)
    x = StructField(View)
    y = StructField(View)


@asc.jit
def contiguous(out: asc.GlobalAddress, x: asc.GlobalAddress, work: Work) -> None:
    scale_add(out, x, x, work, False, False)


@asc.jit
def view_copy(out: asc.GlobalAddress, x: asc.GlobalAddress, work: Work) -> None:
    scale_add(out, x, x, work, False, False)


@asc.jit
def cast(out: asc.GlobalAddress, x: asc.GlobalAddress, work: Work) -> None:
    scale_add(out, x, x, work, False, False)


@asc.jit
def muls(out: asc.GlobalAddress, x: asc.GlobalAddress, work: Work) -> None:
    scale_add(out, x, x, work, True, False)


@asc.jit
def add(out: asc.GlobalAddress, x: asc.GlobalAddress, y: asc.GlobalAddress, work: Work) -> None:
    scale_add(out, x, y, work, False, True)


@asc.jit
def axpy(out: asc.GlobalAddress, x: asc.GlobalAddress, y: asc.GlobalAddress, work: Work) -> None:
    scale_add(out, x, y, work, True, True)


@asc.jit
def scale_add(
    out: asc.GlobalAddress,
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    work: Work,
    scales: asc.ConstExpr[bool],
    adds: asc.ConstExpr[bool],
) -> None:
    out_gm, x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    out_gm.set_global_buffer(out)
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    size = work.tile_rows * work.tile_columns
    pipe, wide_buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    out_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, size * x.dtype.sizeof())
    if adds:
        pipe.init_buffer(y_queue, 2, size * y.dtype.sizeof())
    pipe.init_buffer(out_queue, 2, size * out.dtype.sizeof())
    pipe.init_buffer(wide_buffer, 2 * size * asc.float32.sizeof())
    wide = wide_buffer.get(asc.float32)

    even = work.columns if work.columns < GROUP else work.columns // GROUP * GROUP
    across = even.ceildiv(work.tile_columns)
    tiles = across * work.rows.ceildiv(work.tile_rows)
    for tile in range(asc.get_block_idx(), tiles, asc.get_block_num()):
        top, first = tile // across * work.tile_rows, tile % across * work.tile_columns
        rows = smaller(work.rows - top, work.tile_rows)
        is_ragged_end = (first + work.tile_columns >= even) and (even < work.columns)
        for part in range(2 if is_ragged_end else 1):
            left = first if part == 0 else work.columns - GROUP
            columns = smaller(even - first, work.tile_columns if part == 0 else GROUP)
            count = rows * columns.ceildiv(GROUP) * GROUP

            x_ub = load(x_queue, x_gm, work.x, top, left, rows, columns)
            out_ub = out_queue.alloc_tensor(out.dtype)
            if (x.dtype == out.dtype) and not (scales or adds):
                asc.data_copy(out_ub, x_ub, count)
            else:
                total = widened(x_ub, wide, count)
                if adds:
                    y_ub = load(y_queue, y_gm, work.y, top, left, rows, columns)
                    scaled, total = total, widened(y_ub, wide[size:], count)
                    if scales:
                        asc.axpy(total, scaled, work.alpha, count)
                    else:
                        asc.add(total, scaled, total, count)
                elif scales:
                    asc.muls(total, total, work.alpha, count)
                narrow(out_ub, total, count)
                if adds:
                    y_queue.free_tensor(y_ub)
            x_queue.free_tensor(x_ub)
            out_queue.enque(out_ub)

            if part == 1:  # it overlaps the tile before
                asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
            store(out_queue, out_gm, work.out, top, left, rows, columns)


def widened(tile: asc.LocalTensor, spare: asc.LocalTensor, count: int) -> asc.LocalTensor:
    if tile.dtype == asc.float32:
        return tile
    asc.cast(spare, tile, asc.RoundMode.CAST_NONE, count)
    return spare


def narrow(dst: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
    """Both modes round to nearest even, but each type takes only its own."""
    if dst.dtype == asc.float32:
        asc.data_copy(dst, src, count)
    elif dst.dtype == asc.float16:
        asc.cast(dst, src, asc.RoundMode.CAST_NONE, count)
    else:
        asc.cast(dst, src, asc.RoundMode.CAST_RINT, count)


@asc.jit
def gap_blocks(view: View, columns: int, size_bytes: int) -> int:
    """Between the rows of a tile in GM, if one copy can skip it; else -1."""
    gap = (view.row_step - columns) * size_bytes
    fits = (gap % BLOCK_BYTES == 0) and (gap < BLOCK_BYTES << 16)
    return gap // BLOCK_BYTES if fits else gap * 0 - 1  # type: ignore[no-any-return]


@asc.jit
def load(
    queue: asc.TQue, gm: asc.GlobalTensor, view: View, top: int, left: int, rows: int, columns: int
) -> asc.LocalTensor:
    tile, size = queue.alloc_tensor(gm.dtype), gm.dtype.sizeof()
    corner = gm[view.start + view.row_step * top + view.column_step * left :]
    pitch, gap = asc.ceildiv(columns, GROUP) * GROUP, gap_blocks(view, columns, size)
    in_groups = (view.column_step == 1) and (columns == pitch)
    if in_groups and (gap >= 0):
        asc.data_copy(tile, corner, asc.DataCopyParams(rows, pitch * size // BLOCK_BYTES, gap, 0))
    else:
        for i in range(rows):
            row, source = tile[i * pitch :], corner[view.row_step * i :]
            if in_groups:
                asc.data_copy(row, source, pitch)
            elif view.column_step == 0:
                asc.duplicate(row, source.get_value(0), pitch)
            else:
                for j in range(columns):
                    row.set_value(j, source.get_value(view.column_step * j))
    queue.enque(tile)
    return queue.deque(gm.dtype)


@asc.jit
def store(
    queue: asc.TQue, gm: asc.GlobalTensor, view: View, top: int, left: int, rows: int, columns: int
) -> None:
    """Scalar stores go through a cache that other cores cannot see: launch one block for them."""
    tile, size = queue.deque(gm.dtype), gm.dtype.sizeof()
    corner = gm[view.start + view.row_step * top + view.column_step * left :]
    pitch, gap = asc.ceildiv(columns, GROUP) * GROUP, gap_blocks(view, columns, size)
    in_groups = (view.column_step == 1) and (columns == pitch)
    if in_groups and (gap >= 0):
        asc.data_copy(corner, tile, asc.DataCopyParams(rows, pitch * size // BLOCK_BYTES, 0, gap))
    elif in_groups:
        for i in range(rows):
            asc.data_copy(corner[view.row_step * i :], tile[i * pitch :], pitch)
    else:
        for i in range(rows):
            row, target = tile[i * pitch :], corner[view.row_step * i :]
            for j in range(columns):
                target.set_value(view.column_step * j, row.get_value(j))
    queue.free_tensor(tile)
