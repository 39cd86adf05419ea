"""Between row-major and the NZ layout, for chips whose Cube takes only NZ.

The row-major matrix has a multiple of 16 columns; the NZ one has its rows padded to a multiple too.
"""

from ascendsim import asc
from ascendsim.kernels.library.common import SIDE, smaller

TILE = 128
BLOCK_BYTES = 32


@asc.jit
def trans_data(
    nd: asc.GlobalAddress,
    nz: asc.GlobalAddress,
    rows: int,
    columns: int,
    into_nz: asc.ConstExpr[bool],
) -> None:
    nd_gm, nz_gm = asc.GlobalTensor(), asc.GlobalTensor()
    nd_gm.set_global_buffer(nd)
    nz_gm.set_global_buffer(nz)
    pipe, queue = asc.TPipe(), asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 2, TILE * TILE * nd.dtype.sizeof())
    unit = SIDE * nd.dtype.sizeof() // BLOCK_BYTES  # blocks in one row of a column group
    across, nz_rows = asc.ceildiv(columns, TILE), asc.ceildiv(rows, SIDE) * SIDE
    for i in range(asc.get_block_idx(), across * asc.ceildiv(rows, TILE), asc.get_block_num()):
        top = asc.number(i // across, asc.int64) * TILE
        left = asc.number(i % across, asc.int64) * TILE
        height, groups = smaller(rows - top, TILE), smaller(columns - left, TILE) // SIDE
        in_nd, in_nz = nd_gm[top * columns + left :], nz_gm[left * nz_rows + top * SIDE :]
        nd_gap, ub_gap = (columns // SIDE - groups) * unit, (groups - 1) * unit

        tile = queue.alloc_tensor(nd.dtype)
        if into_nz:
            asc.data_copy(tile, in_nd, asc.DataCopyParams(height, groups * unit, nd_gap, 0))
        else:
            for g in range(groups):
                spread = asc.DataCopyParams(height, unit, 0, ub_gap)
                asc.data_copy(tile[g * SIDE :], in_nz[g * nz_rows * SIDE :], spread)
        queue.enque(tile)

        tile = queue.deque(nd.dtype)
        if into_nz:
            for g in range(groups):
                gather = asc.DataCopyParams(height, unit, ub_gap, 0)
                asc.data_copy(in_nz[g * nz_rows * SIDE :], tile[g * SIDE :], gather)
        else:
            asc.data_copy(in_nd, tile, asc.DataCopyParams(height, groups * unit, 0, nd_gap))
        queue.free_tensor(tile)
