"""Casts the left columns of a matrix, with the tiles and streams of the library's kernels.

The source is in library/tiles.py.

Try it:  ascendsim run kernels/tiles.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.tiles import Stream, Tiles, convert, global_tensor


@asc.jit
def left_columns(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    row_step: asc.ConstExpr[int],
    tiles: asc.ConstExpr[Tiles],
) -> None:
    """y = x[:, :columns], in the type of y: the least that a kernel made of streams does."""
    pipe, x_gm, y_gm = asc.TPipe(), global_tensor(x), global_tensor(y)
    source = Stream(pipe, asc.TPosition.VECIN, x.dtype, tiles)
    result = Stream(pipe, asc.TPosition.VECOUT, y.dtype, tiles)
    for top in range(0, tiles.rows, tiles.height):
        rows = tiles.rows - top if top + tiles.height > tiles.rows else tiles.height
        x_ub = source.load(x_gm[top * row_step :], rows, tiles.columns, row_step)
        y_ub = result.take()
        convert(y_ub, x_ub, tiles.span(rows, tiles.columns))
        source.free(x_ub)
        result.store(y_gm[top * tiles.columns :], y_ub, rows, tiles.columns)


def main() -> None:
    x = np.random.default_rng(0).standard_normal((100, 300), np.float32)
    y = np.zeros((100, 250), np.float16)
    left_columns[1](x, y, 300, Tiles(rows=100, columns=250, height=16, width=256))
    np.testing.assert_array_equal(y, x[:, :250].astype(np.float16))


if __name__ == "__main__":
    main()
