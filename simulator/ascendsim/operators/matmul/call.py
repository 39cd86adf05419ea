"""Chooses the kernel that carries out a plan, and its arguments."""

from collections.abc import Callable
from typing import NamedTuple

from ascendsim import asc
from ascendsim.api.tiling.rules import check_tiling
from ascendsim.core.arguments import Placeholder
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.kernels.library import (
    epilogue,
    matmul,
    matmul_fused,
    matmul_nz,
    matmul_staged,
)
from ascendsim.numerics.dtypes import FLOAT16, DataType
from ascendsim.numerics.integers import round_up
from ascendsim.operators.call import Call
from ascendsim.operators.matmul.plan import MatmulPlan
from ascendsim.operators.matmul.strategy import LONGEST_ROW
from ascendsim.soc import Soc, support

_CHUNK = 8192  # elements of an epilogue
_UB_BYTES_PER_ELEMENT = 21  # two inputs, two outputs and a spare, and a little for the scales


class Tensors(NamedTuple):
    """Of a matmul."""

    a: object
    b: object
    c: object
    bias: object = None
    scale: object = None
    token_scale: object = None


def matmul_call(
    plan: MatmulPlan,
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
    return support.has(soc, "data_copy_pad")


def _held(plan: MatmulPlan) -> str:
    """As under MDL, an L1 tile that covers all of K is kept while the other operand goes by."""
    t = plan.tiling
    name, step = ("a", t.step_k_a) if t.iterate_order else ("b", t.step_k_b)
    return name if step * t.base_k >= t.k_a else ""


def _check_plan(plan: MatmulPlan, soc: Soc, is_fused: bool) -> None:
    """What the library's kernels ask beyond the rules of the Matmul object."""
    spec, t = plan.spec, plan.tiling
    if (plan.slices > 1 or plan.to_nz) and (is_fused or soc.cores.coupled):
        where = "a fused matmul" if is_fused else soc.title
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
            message = f"each item must start at a fractal here, but single {name} = {single} is not"
            raise KernelError(Kind.TILING, f"{message} a multiple of {unit}")
