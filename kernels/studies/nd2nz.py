"""The ND-to-NZ study: vector cores reorder a float16 matrix, in tiles of 144 x 128.

One Copy scatters each row's 8 blocks `stride` blocks apart. At 144 they all fall into one bank
group, and at 145 into 8.

Try it:  ascendsim run kernels/studies/nd2nz.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.common import smaller
from ascendsim.kernels.library.matmul_nz import to_nz
from ascendsim.kernels.studies import pipeline

TILE_ROWS, TILE_COLUMNS, GROUP = 144, 128, 16
GROUPS = TILE_COLUMNS // GROUP
COLUMN_BANDS = 8


@asc.jit
def nd2nz(x: asc.GlobalAddress, z: asc.GlobalAddress, rows: int, columns: int, stride: int) -> None:
    """Core c takes column band c % 8 and row band c // 8."""
    x_gm, z_gm, core = pipeline.in_gm(x), pipeline.in_gm(z), asc.get_block_idx()
    band, bands, tile_rows = (
        core // COLUMN_BANDS,
        asc.get_block_num() // COLUMN_BANDS,
        asc.ceildiv(rows, TILE_ROWS),
    )
    share, extra = tile_rows // bands, tile_rows % bands
    first, count = (
        band * share + smaller(band, extra),
        share + smaller(band + 1, extra) - smaller(band, extra),
    )
    across = columns // COLUMN_BANDS // TILE_COLUMNS

    pipeline.open_sets(2)
    for tile in range(count * across):
        top = (first + tile // across) * TILE_ROWS
        left = (core % COLUMN_BANDS * across + tile % across) * TILE_COLUMNS
        i, height, size = tile % 2, smaller(rows - top, TILE_ROWS), stride * TILE_COLUMNS
        nd = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, i * 0x9000, TILE_ROWS * TILE_COLUMNS)
        nz = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 0x12000 + i * 2 * size, size)
        pipeline.before_loads(i)
        by_row = asc.DataCopyParams(height, GROUPS, columns // GROUP - GROUPS, 0)
        asc.data_copy(nd, x_gm[top * columns + left :], by_row)
        pipeline.before_compute(i)
        asc.copy(nz, nd, TILE_COLUMNS, height, asc.CopyRepeatParams(stride, 1, 1, GROUPS))
        pipeline.before_store(i)
        by_group = asc.DataCopyParams(GROUPS, height, stride - height, rows - height)
        asc.data_copy(z_gm[top * GROUP + rows * left :], nz, by_group)
        pipeline.after_store(i)
    pipeline.close_sets(2)


def main() -> None:
    x = np.random.default_rng(0).standard_normal((400, 2048)).astype(np.float16)
    for stride in (144, 145):
        z = to_nz(np.zeros_like(x))
        nd2nz[16](x, z, *x.shape, stride)
        np.testing.assert_array_equal(z, to_nz(x))


if __name__ == "__main__":
    main()
