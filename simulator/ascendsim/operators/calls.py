"""Launches of the library's kernels, with their parameters chosen for a chip."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ascendsim import asc
from ascendsim.api.matmul.rules import check_tiling
from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.arguments import Placeholder
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.kernels import (
    epilogue,
    matmul,
    matmul_fused,
    matmul_nz,
    matmul_staged,
    scale_add,
    trans_data,
)
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, DataType
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.operators.matmul_plan import Plan
from ascendsim.operators.matmul_strategy import LONGEST_ROW
from ascendsim.operators.matrix import Matrix
from ascendsim.soc import Arch, Soc

_LEAST_BYTES_PER_BLOCK = 8 * 1024  # below this, launching another block costs more than it saves
_LIBRARY_SCRATCH_BYTES = 8 * 1024
_CHUNK = 8192  # elements of an epilogue
_UB_BYTES_PER_ELEMENT = 21  # two inputs, two outputs and a spare, and a little for the scales


class Tensors(NamedTuple):
    """Of a product."""

    a: object
    b: object
    c: object
    bias: object = None
    scale: object = None
    token_scale: object = None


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
    """For a plan that needs no scratch. Without the Matmul object, all three matrices are NZ."""
    return product_call(plan, Tensors(a, b, c), soc, hf32=hf32)


def product_call(
    plan: Plan,
    tensors: Tensors,
    soc: Soc,
    scale: str = "",
    activation: str = "",
    hf32: bool = False,
    blocks: int | None = None,
    scratch: Callable[[tuple[int, ...], DataType], object] = Placeholder,
) -> Call:
    """The kernel that carries out a plan. `scale` and `activation` are those of `Epilogue`."""
    spec, t = plan.spec, plan.tiling
    _check_plan(plan, soc, is_fused=bool(scale or activation))
    form = matmul.Form(
        *(spec.a.transposed, spec.b.transposed),
        *(spec.a.is_nz or "a" in plan.to_nz, spec.b.is_nz or "b" in plan.to_nz, spec.c.is_nz),
        *(bool(t.is_bias), spec.template == "mdl", spec.unit_flag, hf32),
        long_rows=max(t.m, t.n, t.k_a) > LONGEST_ROW,
    )
    work = matmul.share_out(plan.rows, plan.columns, plan.band, plan.span, plan.batch, plan.slices)
    blocks, wide = blocks or min(soc.cores.cube, plan.items), accumulator(spec.a.dtype)
    # A kernel leaves alone what it has no use for, so any tensor can stand in for that.
    # A tensor is named after its first parameter, so C would be called bias in advice.
    unused = Placeholder((1,), tensors.c.dtype) if isinstance(tensors.c, Placeholder) else tensors.c
    a, b, c, bias, *scales = (unused if each is None else each for each in tensors)
    common = asc.adv.TCubeTiling(**t._asdict()), work, form
    how = epilogue.Epilogue(scale, activation, _CHUNK, has_padded_copy(soc), soc.cores.coupled)

    if soc.matmul is None:
        how = how._replace(chunk=max(_CHUNK, t.base_m * FRACTAL_ROWS))
        arguments = a, b, bias, *scales, c, *common, how, _held(plan)
        return Call(matmul_nz.matmul_nz, blocks, arguments)
    if scale or activation:
        if capacity_bytes(Space.UB, soc) < _CHUNK * _UB_BYTES_PER_ELEMENT:
            how = how._replace(chunk=_CHUNK // 2)
        slot = t.single_core_m, round_up(t.single_core_n, FRACTAL_ROWS)
        slots = scratch((2 * min(plan.items, 2 * blocks), *slot), wide)
        arguments = a, b, bias, *scales, c, slots, c, *common, how
        return Call(
            matmul_fused.quant_matmul if scale else matmul_fused.matmul_fused, blocks, arguments
        )
    stages = matmul_staged.Stages("a" in plan.to_nz, "b" in plan.to_nz, plan.slices > 1)
    if not any(stages):
        return Call(matmul.matmul, blocks, (a, b, bias, c, c, *common))
    unit = max(c0(spec.a.dtype), FRACTAL_ROWS)
    m, n, k = (round_up(size, unit) for size in (t.m, t.n, t.k_a))
    shapes = (plan.batch, m, k), (plan.batch, k, n), (plan.batch * plan.slices, m, n)
    spaces = [
        scratch(shape, dtype) if is_needed else c
        for shape, dtype, is_needed in zip(
            shapes, (spec.a.dtype, spec.b.dtype, wide), stages, strict=True
        )
    ]
    return Call(matmul_staged.matmul_staged, blocks, (a, b, bias, c, *spaces, c, *common, stages))


def has_padded_copy(soc: Soc) -> bool:
    return soc.arch not in (Arch.V1001, Arch.V2002)


def _held(plan: Plan) -> str:
    """As under MDL, an L1 tile that covers all of K is kept while the other operand goes by."""
    t = plan.tiling
    name, step = ("a", t.step_k_a) if t.iterate_order else ("b", t.step_k_b)
    return name if step * t.base_k >= t.k_a else ""


def _check_plan(plan: Plan, soc: Soc, is_fused: bool) -> None:
    """What the library's kernels ask beyond the rules of the Matmul object."""
    spec, t = plan.spec, plan.tiling
    if (plan.slices > 1 or plan.to_nz) and (is_fused or soc.cores.coupled):
        where = "a fused product" if is_fused else soc.title
        raise KernelError(Kind.UNSUPPORTED, f"the library has no split_k or to_nz for {where}")
    if ("a" in plan.to_nz and spec.a.is_nz) or ("b" in plan.to_nz and spec.b.is_nz):
        raise KernelError(Kind.TILING, f"to_nz={plan.to_nz} names an operand that is NZ already")
    if soc.matmul is None:
        if spec.a.dtype is not FLOAT16 and (spec.a.transposed or not spec.b.transposed):
            message = f"{soc.title} cannot transpose {spec.a.dtype}: A is [m, k] and B is [n, k]"
            raise KernelError(Kind.UNSUPPORTED, message)
        check_tiling(t, spec, soc)
    sides = (
        ("m", t.single_core_m, t.m, spec.a.is_nz or "a" in plan.to_nz, spec.a.transposed),
        ("n", t.single_core_n, t.n, spec.b.is_nz or "b" in plan.to_nz, not spec.b.transposed),
    )
    for name, single, size, is_nz, along_rows in sides:
        unit = max(c0(spec.a.dtype) * along_rows, FRACTAL_ROWS)
        in_fractals = is_nz or soc.matmul is None or (is_fused and not has_padded_copy(soc))
        if in_fractals and single < size and single % unit:
            message = f"items start on whole fractals here, but single {name} = {single} is not"
            raise KernelError(Kind.TILING, f"{message} a multiple of {unit}")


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
