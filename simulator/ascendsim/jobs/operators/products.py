"""The matrix products of the library."""

from ascendsim.isa.cube import accumulator, check_cube_type
from ascendsim.isa.operands import FRACTAL_ROWS
from ascendsim.jobs.calls import matmul_call
from ascendsim.jobs.matmul_plan import make_plan, parse_tiling
from ascendsim.jobs.operators.run import Run
from ascendsim.jobs.sizes import check_memory, data_type, positive
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.runtime.arguments import Placeholder
from ascendsim.runtime.matmul.search import Problem
from ascendsim.runtime.matmul.spec import Operand, Spec


def matmul(
    run: Run,
    *,
    m: int,
    n: int,
    k: int,
    dtype: object = "float16",
    out_dtype: object = None,
    trans_a: bool = False,
    trans_b: bool = False,
    tiling: str | None = None,
    block_dim: int | None = None,
) -> None:
    """C[m, n] = A[m, k] B[k, n]. C has the type of A, or int32 for int8, unless told otherwise."""
    m, n, k = positive("m", m), positive("n", n), positive("k", k)
    soc, given, inner = run.soc, parse_tiling(tiling or ""), data_type(dtype)
    natural = inner if inner.bits >= 16 else accumulator(inner)
    outer = natural if out_dtype is None else data_type(out_dtype)
    cores = soc.cores.cube if block_dim is None else positive("block_dim", block_dim)
    check_cube_type(inner, soc)
    unit = 1 if soc.matmul else FRACTAL_ROWS
    rows, columns, depth = (round_up(size, unit) for size in (m, n, k))
    a, b = Placeholder((rows, depth), inner), Placeholder((depth, columns), inner)
    c = Placeholder((rows, columns), outer)
    check_memory(soc, [a, b, c])

    inputs = [Operand(inner, transposed=bool(flag)) for flag in (trans_a, trans_b)]
    spec = Spec(inputs[0], inputs[1], Operand(outer), Operand(outer))
    plan = make_plan(Problem(m, n, k, spec, soc), cores, given)
    run.tiling, t = str(plan), plan.tiling
    run.check_steps(ceil_div(m, t.base_m) * ceil_div(n, t.base_n) * ceil_div(k, t.base_k))
    if soc.matmul is None:
        run.notes.append(
            "This chip has no Matmul object, so the kernel uses the Cube instructions, one base "
            "block at a time. A, B and C are in the NZ layout; converting them is not included."
        )
    call = matmul_call(plan, a, b, c, soc)
    call._replace(blocks=block_dim or call.blocks).launch()


OPERATORS = {"matmul": matmul}
