"""Launches of the vector kernels that run before and after the matmul of aclnnGemm."""

from collections.abc import Sequence

from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space, capacity_bytes
from ascendsim.kernels.library import (
    scale_add,
    trans_data,
)
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.operators.call import Call
from ascendsim.operators.gemm.matrix import Matrix
from ascendsim.soc import Soc

_LEAST_BYTES_PER_BLOCK = 8 * 1024  # below this, launching another block costs more than it saves
_LIBRARY_SCRATCH_BYTES = 8 * 1024


def _useful_blocks(size_bytes: int, soc: Soc) -> int:
    """For a vector kernel that streams a tensor of this size."""
    return min(soc.cores.with_vector_unit, ceil_div(size_bytes, _LEAST_BYTES_PER_BLOCK))


def trans_data_call(nd: Matrix, nz: Matrix, into_nz: bool, soc: Soc) -> Call:
    tiles = ceil_div(nd.rows, trans_data.TILE) * ceil_div(nd.row_step, trans_data.TILE)
    arguments = nd.storage, nz.storage, nd.rows, nd.row_step, into_nz
    return Call(trans_data.trans_data, min(tiles, soc.cores.with_vector_unit), arguments)


def scale_add_call(
    kernel: JitFunction, out: Matrix, inputs: Sequence[Matrix], soc: Soc, alpha: float = 1
) -> Call:
    """One of the kernels of `scale_add`. The inputs have the shape of `out`."""
    matrices = [out, *inputs]
    if all(matrix.is_dense for matrix in matrices):
        matrices = [matrix.as_one_row() for matrix in matrices]
    rows, columns, group = matrices[0].rows, matrices[0].columns, scale_add.GROUP
    stores_scalars = columns < group or matrices[0].column_step != 1
    blocks = 1 if stores_scalars else _useful_blocks(rows * columns * out.dtype.size_bytes, soc)

    per_element = 2 * sum(matrix.dtype.size_bytes for matrix in matrices) + 2 * FLOAT32.size_bytes
    fitting = (capacity_bytes(Space.UB, soc) - _LIBRARY_SCRATCH_BYTES) // per_element
    size = min(round_down(fitting, 256), round_up(ceil_div(rows * columns, blocks), 256))
    if size < 1:
        raise KernelError(
            Kind.CAPACITY, f"the UB of {soc.name} is too small for {kernel.fn.__name__}"
        )
    width = min(size, round_up(columns, group))
    work = scale_add.Work(rows=rows, columns=columns, tile_columns=width, alpha=alpha)
    work.tile_rows = min(size // width, rows)
    for name, matrix in zip(("out", "x", "y"), matrices, strict=False):
        steps = {"row_step": matrix.row_step, "column_step": matrix.column_step}
        setattr(work, name, scale_add.View(start=matrix.start, **steps))
    return Call(kernel, blocks, (*(matrix.storage for matrix in matrices), work))
