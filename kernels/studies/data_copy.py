"""The data-copy study: loads of a float16 matrix, tile by tile, with nothing between them.

Every tile goes to address 0: of the UB on vector cores, or of L1, as NZ, on cube cores.

Try it:  ascendsim run kernels/studies/data_copy.py
"""

from typing import NamedTuple

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.common import smaller
from ascendsim.kernels.studies.pipeline import in_gm


class Case(NamedTuple):
    """Rows are cut into one slab for each core, and columns into `parts` that are each read
    `passes` times. With `shared`, every core reads every slab, starting at its own if `rotated`."""

    rows: int
    columns: int
    tile_rows: int
    tile_columns: int
    into_l1: bool = False
    parts: int = 1
    passes: int = 1
    shared: bool = False
    rotated: bool = False


@asc.jit
def load_tiles(
    x: asc.GlobalAddress, last_tile: asc.GlobalAddress, case: asc.ConstExpr[Case]
) -> None:
    """A vector core ends by storing its first block, so that the loads can be checked."""
    x_gm, core, cores = in_gm(x, case.shared), asc.get_block_idx(), asc.get_block_num()
    position = asc.TPosition.A1 if case.into_l1 else asc.TPosition.VECIN
    tile = asc.LocalTensor(x.dtype, position, 0, case.tile_rows * case.tile_columns)
    height, width, size = case.rows // cores, case.columns // case.parts, x.dtype.sizeof()
    first_slab = core * 0 if case.shared and not case.rotated else core
    for sweep in range(case.parts * case.passes * (cores if case.shared else 1)):
        slab = (first_slab + sweep) % cores if case.shared else core
        start = sweep // case.passes % case.parts * width
        for top in range(slab * height, (slab + 1) * height, case.tile_rows):
            for left in range(start, start + width, case.tile_columns):
                columns = smaller(case.columns - left, case.tile_columns)
                corner = x_gm[top * case.columns + left :]
                if case.into_l1:
                    as_nz = asc.Nd2NzParams(
                        1, case.tile_rows, columns, 0, case.columns, case.tile_rows, 1, 0
                    )
                    asc.data_copy(tile, corner, as_nz)
                else:
                    rows = asc.DataCopyExtParams(
                        case.tile_rows, columns * size, (case.columns - columns) * size, 0, 0
                    )
                    asc.data_copy_pad(tile, corner, rows, asc.DataCopyPadExtParams(x.dtype))
    if not case.into_l1:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(in_gm(last_tile)[core * 16 :], tile, 16)


def main() -> None:
    """One tile for each core: with more, the study's loads would race for address 0."""
    x = np.random.default_rng(0).standard_normal((8 * 64, 1023)).astype(np.float16)
    heads = np.zeros((8, 16), np.float16)
    load_tiles[8](x, heads, Case(8 * 64, 1023, tile_rows=64, tile_columns=1024))
    np.testing.assert_array_equal(heads, x[::64, :16])


if __name__ == "__main__":
    main()
