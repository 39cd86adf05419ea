"""The library operators: each picks a kernel and its parameters, and launches it without data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ascendsim import asc
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.isa.cube import accumulator, check_cube_type
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.jobs.matmul_plan import Plan, make_plan, parse_tiling
from ascendsim.jobs.sizes import check_scale, data_type, positive, shape_of
from ascendsim.kernels import add as add_kernel
from ascendsim.kernels import matmul as matmul_kernel
from ascendsim.kernels import matmul_nz as matmul_nz_kernel
from ascendsim.numerics.dtypes import FLOAT16, UINT8
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.runtime.arguments import Placeholder
from ascendsim.runtime.matmul.rules import check_tiling
from ascendsim.runtime.matmul.search import Problem
from ascendsim.runtime.matmul.spec import Operand, Spec
from ascendsim.soc import Soc

_WORKSPACE = Placeholder((16 << 20,), UINT8)
_LARGEST_CHUNK_BYTES = 32 * 1024
_LEAST_BYTES_PER_BLOCK = 8 * 1024  # below this, launching another block costs more than it saves


@dataclass
class Run:
    """The chip and the limit that an operator is given, and what it adds to the report."""

    soc: Soc
    max_instructions: int
    tiling: str | None = None
    notes: list[str] = field(default_factory=list)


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
    natural = inner if inner.is_float() else accumulator(inner)
    outer = natural if out_dtype is None else data_type(out_dtype)
    cores = soc.cores.cube if block_dim is None else positive("block_dim", block_dim)
    check_cube_type(inner, soc)
    if soc.matmul is None:
        m, n, k = (round_up(size, FRACTAL_ROWS) for size in (m, n, k))
    tensors = Placeholder((m, k), inner), Placeholder((k, n), inner), Placeholder((m, n), outer)
    check_scale(soc, tensors, 0, run.max_instructions)

    a, b = Operand(inner, transposed=bool(trans_a)), Operand(inner, transposed=bool(trans_b))
    spec = Spec(a, b, Operand(outer), Operand(outer))
    plan = make_plan(Problem(m, n, k, spec, soc), cores, given)
    run.tiling = str(plan)
    t = plan.tiling
    steps = ceil_div(m, t.base_m) * ceil_div(n, t.base_n) * ceil_div(k, t.base_k)
    check_scale(soc, (), steps if soc.matmul else 30 * steps, run.max_instructions)
    blocks = cores if block_dim else min(cores, t.used_core_num)
    if soc.matmul is None:
        _matmul_nz(run, plan, blocks, tensors)
        return
    options = a.transposed, b.transposed, plan.spec.template == "mdl", plan.spec.unit_flag
    struct = asc.adv.TCubeTiling(**t._asdict())
    matmul_kernel.matmul[blocks](*tensors, _WORKSPACE, struct, plan.band, *options)


def _matmul_nz(run: Run, plan: Plan, blocks: int, tensors: Sequence[Placeholder]) -> None:
    spec, t = plan.spec, plan.tiling
    if spec.a.dtype is not FLOAT16:
        message = f"the library's matmul for {run.soc.title} takes float16, not {spec.a.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message, ())
    check_tiling(t, spec, run.soc)
    run.notes.append(
        "This chip has no Matmul object, so the kernel uses the Cube instructions, one base block "
        "at a time. A, B and C are in the NZ layout; converting them is not included."
    )
    struct = asc.adv.TCubeTiling(**t._replace(step_k_a=min(t.step_k_a, t.step_k_b))._asdict())
    transposes = spec.a.transposed, spec.b.transposed
    matmul_nz_kernel.matmul_nz[blocks](*tensors, struct, plan.band, *transposes)


def add(
    run: Run,
    *,
    shape: str | int | Sequence[int],
    dtype: object = "float16",
    block_dim: int | None = None,
) -> None:
    """z = x + y, all of one shape."""
    soc, element = run.soc, data_type(dtype)
    # A device pads every allocation, so the last copy may be rounded up to a block.
    length = round_up(math.prod(shape_of("shape", shape)), c0(element))
    size_bytes = length * element.size_bytes
    useful = min(soc.cores.with_vector_unit, ceil_div(size_bytes, _LEAST_BYTES_PER_BLOCK))
    blocks = useful if block_dim is None else positive("block_dim", block_dim)
    room = (capacity_bytes(Space.UB, soc) - add_kernel.BANK_GAP_BYTES) // 6
    chunk_bytes = min(round_down(room, 512), _LARGEST_CHUNK_BYTES)
    if not chunk_bytes:
        raise InputError(f"the UB of {soc.name} is too small for the library's add")
    rounds = ceil_div(size_bytes, blocks * chunk_bytes)
    chunk = round_up(ceil_div(size_bytes, blocks * rounds), 512) // element.size_bytes
    tensors = [Placeholder((length,), element) for _ in "xyz"]
    check_scale(soc, tensors, 17 * blocks * rounds, run.max_instructions)
    add_kernel.add[blocks](*tensors, length, chunk)
