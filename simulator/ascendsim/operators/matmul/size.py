"""How many instructions the kernel of a plan issues, rounded up where it has to be guessed."""

from math import lcm

from ascendsim.isa.operands import FRACTAL_ROWS, c0
from ascendsim.kernels.library.matmul_staged import SUM_ELEMENTS, TILE_GROUPS, TILE_ROWS
from ascendsim.numerics.integers import ceil_div
from ascendsim.operators.matmul.plan import MatmulPlan
from ascendsim.operators.matmul.strategy import LONGEST_ROW
from ascendsim.soc import Soc

_PER_BLOCK = 14  # of C, around its K steps
_PER_STRIP = 8  # of 16 columns, on their way out through the UB
_PER_NZ_STEP = 22  # and a load for each row of fractals
_PER_CHUNK, _CHUNK = 30, 4096  # of an epilogue, and its elements
_PER_TILE = 14  # that the vector cores rewrite or add


def matmul_instructions(plan: MatmulPlan, soc: Soc, is_fused: bool) -> int:
    t = plan.tiling
    blocks = plan.items * ceil_div(t.single_core_m, t.base_m) * ceil_div(t.single_core_n, t.base_n)
    each = _PER_BLOCK + _along_k(plan, soc)
    if "l0c_gm" not in soc.paths:
        each += _PER_STRIP * ceil_div(t.base_n, FRACTAL_ROWS)
    if is_fused:
        each += _PER_CHUNK * (1 + ceil_div(t.base_m * t.base_n, _CHUNK))
    return blocks * each + plan.batch * _in_vector_stages(plan)


def _along_k(plan: MatmulPlan, soc: Soc) -> int:
    t = plan.tiling
    steps = ceil_div(t.single_core_k, t.base_k)
    if soc.matmul is None:
        fractals = max(t.base_m, t.base_n, t.base_k) // FRACTAL_ROWS
        copies_each = max(t.m, t.n, t.k_a) > LONGEST_ROW
        return steps * (_PER_NZ_STEP + fractals * (5 if copies_each else 1))
    # Each copy into L1 counts, and so do the steps between two copies.
    a, b = (t.step_k_a, t.step_k_b) if plan.spec.template == "mdl" else (1, 1)
    return 2 * (ceil_div(steps, a) + ceil_div(steps, b)) - ceil_div(steps, lcm(a, b))


def _in_vector_stages(plan: MatmulPlan) -> int:
    t, spec, count = plan.tiling, plan.spec, 0
    for name, operand, sides in ("a", spec.a, (t.m, t.k_a)), ("b", spec.b, (t.k_a, t.n)):
        if name in plan.to_nz:
            rows, columns = sides[::-1] if operand.transposed else sides
            tiles = ceil_div(rows, TILE_ROWS) * ceil_div(columns, TILE_GROUPS * c0(operand.dtype))
            count += tiles * (_PER_TILE + 2 * TILE_GROUPS)
    if plan.slices > 1:
        count += (plan.slices + 1) * _PER_TILE * ceil_div(t.m * t.n, SUM_ELEMENTS)
    return count
