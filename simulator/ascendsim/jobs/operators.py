"""The library operators: each picks its kernels and their parameters, and launches without data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ascendsim.errors import InputError
from ascendsim.isa.cube import accumulator, check_cube_type
from ascendsim.isa.elementwise import add as add_instruction
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.jobs.calls import Call, matmul_call, scale_add_call, useful_blocks
from ascendsim.jobs.gemm.executor import Executor
from ascendsim.jobs.gemm.rules import check_gemm
from ascendsim.jobs.matmul_plan import make_plan, parse_tiling
from ascendsim.jobs.matrix import Matrix
from ascendsim.jobs.sizes import check_instructions, check_memory, data_type, positive, shape_of
from ascendsim.kernels import add as add_kernel
from ascendsim.kernels import scale_add
from ascendsim.numerics.dtypes import BFLOAT16
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.runtime.arguments import Placeholder
from ascendsim.runtime.matmul.search import Problem
from ascendsim.runtime.matmul.spec import Operand, Spec
from ascendsim.soc import Soc

_LARGEST_CHUNK_BYTES = 32 * 1024
# Roughly, to refuse at once what the instruction limit would stop after minutes.
_INSTRUCTIONS_PER_CHUNK = 17
_INSTRUCTIONS_PER_NZ_STEP = 30
_MACS_PER_STEP = 128 * 256 * 64


@dataclass
class Run:
    """The chip and the limit that an operator is given, and what it adds to the report."""

    soc: Soc
    max_instructions: int
    tiling: str | None = None
    notes: list[str] = field(default_factory=list)

    def check_steps(self, k_steps: int) -> None:
        per_step = 1 if self.soc.matmul else _INSTRUCTIONS_PER_NZ_STEP
        check_instructions(k_steps * per_step, self.max_instructions)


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


def gemm(
    run: Run,
    *,
    m: int,
    n: int,
    k: int,
    dtype: object = "float16",
    out_dtype: object = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    trans_a: bool = False,
    trans_b: bool = False,
    c_shape: str | Sequence[int] | None = None,
    cube_math_type: int = 0,
) -> None:
    """aclnnGemm: alpha A[m, k] B[k, n] + beta C. C is m x n unless `c_shape` broadcasts."""
    m, n, k, inner = positive("m", m), positive("n", n), positive("k", k), data_type(dtype)
    tensors = {
        "A": Placeholder((k, m) if trans_a else (m, k), inner),
        "B": Placeholder((n, k) if trans_b else (k, n), inner),
        "C": Placeholder((m, n) if c_shape is None else shape_of("c_shape", c_shape), inner),
        "out": Placeholder((m, n), inner if out_dtype is None else data_type(out_dtype)),
    }
    check_memory(run.soc, tensors.values())
    run.check_steps(m * n * k // _MACS_PER_STEP)
    checked = check_gemm(tensors, alpha, beta, (trans_a, trans_b), cube_math_type, run.soc)
    Executor(checked, run.soc).run(None)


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
    size_bytes = length * element.bits // 8
    tensors = [Placeholder((1, length), element) for _ in "xyz"]
    check_memory(soc, tensors)
    blocks = (
        useful_blocks(size_bytes, soc) if block_dim is None else positive("block_dim", block_dim)
    )
    room = (capacity_bytes(Space.UB, soc) - add_kernel.BANK_GAP_BYTES) // 6
    chunk_bytes = min(round_down(room, 512), _LARGEST_CHUNK_BYTES)
    if not chunk_bytes:
        raise InputError(f"the UB of {soc.name} is too small for the library's add")
    rounds = ceil_div(size_bytes, blocks * chunk_bytes)
    check_instructions(_INSTRUCTIONS_PER_CHUNK * blocks * rounds, run.max_instructions)
    if element is BFLOAT16 and (element, element) not in add_instruction.types[soc.arch]:
        z, *terms = (Matrix.of(tensor, element) for tensor in tensors)
        call = scale_add_call(scale_add.add, z, terms, soc)._replace(blocks=blocks)
    else:
        chunk = round_up(ceil_div(size_bytes, blocks * rounds), 512) * 8 // element.bits
        call = Call(add_kernel.add, blocks, (*tensors, length, chunk))
    call.launch()
