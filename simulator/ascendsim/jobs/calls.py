"""Launches of the library's kernels, with their parameters chosen for a chip."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ascendsim import asc
from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space, capacity_bytes
from ascendsim.jobs.matmul_plan import Plan
from ascendsim.jobs.matrix import Matrix
from ascendsim.kernels import matmul, matmul_nz, scale_add, trans_data
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.runtime.matmul.rules import check_tiling
from ascendsim.soc import Soc

_LEAST_BYTES_PER_BLOCK = 8 * 1024  # below this, launching another block costs more than it saves
_LIBRARY_SCRATCH_BYTES = 8 * 1024


class Call(NamedTuple):
    kernel: JitFunction
    blocks: int
    arguments: tuple[Any, ...]

    def launch(self) -> None:
        self.kernel[self.blocks](*self.arguments)


def useful_blocks(size_bytes: int, soc: Soc) -> int:
    """For a vector kernel that streams a tensor of this size."""
    return min(soc.cores.with_vector_unit, ceil_div(size_bytes, _LEAST_BYTES_PER_BLOCK))


def matmul_call(plan: Plan, a: object, b: object, c: object, soc: Soc, hf32: bool = False) -> Call:
    """On a chip without the Matmul object, all three matrices are NZ."""
    spec, tiling = plan.spec, plan.tiling
    blocks = min(soc.cores.cube, tiling.used_core_num)
    options = plan.band, spec.a.transposed, spec.b.transposed
    if soc.matmul is not None:
        struct = asc.adv.TCubeTiling(**tiling._asdict())
        modes = spec.template == "mdl", spec.unit_flag, hf32
        # A cube-only kernel leaves the workspace alone, so any tensor can stand in for it.
        return Call(matmul.matmul, blocks, (a, b, c, c, struct, *options, *modes))
    if spec.a.dtype is not FLOAT16:
        message = f"the library's matmul for {soc.title} takes float16, not {spec.a.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    check_tiling(tiling, spec, soc)
    tiling = tiling._replace(step_k_a=min(tiling.step_k_a, tiling.step_k_b))
    struct = asc.adv.TCubeTiling(**tiling._asdict())
    return Call(matmul_nz.matmul_nz, blocks, (a, b, c, struct, *options))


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
    blocks = 1 if stores_scalars else useful_blocks(rows * columns * out.dtype.size_bytes, soc)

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
