"""The matmuls of the library: plain, batched, quantised, and fused with an activation."""

from dataclasses import dataclass
from typing import NamedTuple

from ascendsim.api.tiling.search import TilingProblem
from ascendsim.api.tiling.spec import Operand, Spec
from ascendsim.core.arguments import Placeholder
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.isa.cube import accumulator, check_cube_type, hf32_mantissa_bits
from ascendsim.isa.operands import FRACTAL_ROWS, c0
from ascendsim.kernels.library.epilogue import ACTIVATIONS, SCALES
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT4, INT8, DataType
from ascendsim.numerics.integers import round_up
from ascendsim.operators.matmul.call import Tensors, has_padded_copy, matmul_call
from ascendsim.operators.matmul.plan import MatmulPlan, make_plan, parse_tiling
from ascendsim.operators.matmul.size import matmul_instructions
from ascendsim.operators.run import Run
from ascendsim.operators.sizes import check_memory, data_type, positive
from ascendsim.soc import Soc

_FORMATS = ("ND", "NZ", "NZ_all")
_HF32 = ("hfloat32", "hf32")
# What a base block costs of the instruction limit, besides its K steps.


@dataclass(frozen=True)
class MatmulRequest:
    """The keywords of an operator, as they were given."""

    m: int
    n: int
    k: int
    batch: int = 1
    dtype: object = "float16"
    out_dtype: object = None
    trans_a: bool = False
    trans_b: bool = False
    bias: bool = False
    b_format: str = "ND"
    tiling: str | None = None
    block_dim: int | None = None
    scale: str = ""
    activation: str = ""

    @property
    def is_fused(self) -> bool:
        return bool(self.scale or self.activation)

    @property
    def is_hf32(self) -> bool:
        return str(self.dtype).lower() in _HF32


class Planned(NamedTuple):
    plan: MatmulPlan
    cores: int
    notes: list[str]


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
    bias: bool = False,
    b_format: str = "ND",
    tiling: str | None = None,
    block_dim: int | None = None,
) -> None:
    """C[m, n] = A[m, k] B[k, n] + bias. C has the type of A, or int32 for int8, by default."""
    options = dtype, out_dtype, trans_a, trans_b, bias, b_format, tiling, block_dim
    _launch(run, MatmulRequest(m, n, k, 1, *options), "matmul")


def batch_matmul(
    run: Run,
    *,
    batch: int,
    m: int,
    n: int,
    k: int,
    dtype: object = "float16",
    out_dtype: object = None,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: bool = False,
    b_format: str = "ND",
    tiling: str | None = None,
    block_dim: int | None = None,
) -> None:
    """C[i] = A[i] B[i] + bias, for each of a batch of matrices."""
    options = dtype, out_dtype, trans_a, trans_b, bias, b_format, tiling, block_dim
    _launch(run, MatmulRequest(m, n, k, batch, *options), "batch_matmul")


def quant_matmul(
    run: Run,
    *,
    m: int,
    n: int,
    k: int,
    batch: int = 1,
    dtype: object = "int8",
    out_dtype: object = "float16",
    scale: str = "channel",
    trans_a: bool = False,
    trans_b: bool = False,
    bias: bool = False,
    b_format: str = "ND",
    tiling: str | None = None,
    block_dim: int | None = None,
) -> None:
    """C = (A B + bias) * scales, from int8 to a floating type."""
    if data_type(dtype) not in (INT8, INT4):
        raise InputError(f"quant_matmul takes int8 or int4, not {data_type(dtype)}")
    options = dtype, out_dtype, trans_a, trans_b, bias, b_format, tiling, block_dim
    _launch(
        run,
        MatmulRequest(m, n, k, batch, *options, _one_of("scale", scale, SCALES)),
        "quant_matmul",
    )


def matmul_activation(
    run: Run,
    *,
    m: int,
    n: int,
    k: int,
    batch: int = 1,
    activation: str = "gelu",
    dtype: object = "float16",
    out_dtype: object = None,
    trans_a: bool = False,
    trans_b: bool = False,
    bias: bool = False,
    b_format: str = "ND",
    tiling: str | None = None,
    block_dim: int | None = None,
) -> None:
    """C = activation(A B + bias), with Cube and Vector at work together."""
    options = dtype, out_dtype, trans_a, trans_b, bias, b_format, tiling, block_dim
    activation = _one_of("activation", activation, ACTIVATIONS)
    _launch(run, MatmulRequest(m, n, k, batch, *options, activation=activation), "matmul")


def plan_matmul(request: MatmulRequest, soc: Soc) -> Planned:
    """Check the keywords, and choose how the chip does the request."""
    m, n, k, batch = (positive(name, getattr(request, name)) for name in ("m", "n", "k", "batch"))
    given, layout = (
        parse_tiling(request.tiling or ""),
        _one_of("b_format", request.b_format, _FORMATS),
    )
    inner, outer = _types(request, soc)
    cores = soc.cores.cube
    if request.block_dim is not None:
        cores = positive("block_dim", request.block_dim)

    notes, trans_b = [], bool(request.trans_b)
    if soc.matmul is None:
        if layout != "NZ_all":
            notes.append(
                "This chip has no Matmul object, so the kernel uses the Cube instructions. A, B "
                "and C are in the NZ layout; converting them is not included."
            )
        if inner is INT8 and not trans_b:
            notes.append("This chip cannot transpose int8, so B is taken as stored [n, k].")
        layout, trans_b = "NZ_all", trans_b or inner is INT8
    elif request.is_fused and layout == "NZ_all":
        message = f"a fused matmul on {soc.title} writes ND, so b_format must be ND or NZ"
        raise KernelError(Kind.UNSUPPORTED, message)
    elif request.is_fused and n % FRACTAL_ROWS and not has_padded_copy(soc):
        n = round_up(n, FRACTAL_ROWS)
        notes.append(f"This chip has no padded copy, so n is padded to {n}.")
    if layout == "NZ_all":
        m, n = round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS)

    spec = Spec(
        Operand(inner, is_nz=layout == "NZ_all", transposed=bool(request.trans_a)),
        Operand(inner, is_nz=layout != "ND", transposed=trans_b),
        Operand(outer, is_nz=layout == "NZ_all"),
        Operand(accumulator(inner)),
    )
    # The stages meet at a barrier, which needs vector cores and all blocks at once.
    scratch = not (request.is_fused or soc.cores.coupled) and cores <= soc.cores.cube
    problem = TilingProblem(m, n, k, spec, soc, has_bias=bool(request.bias))
    return Planned(make_plan(problem, cores, given, batch, scratch), cores, notes)


def _types(request: MatmulRequest, soc: Soc) -> tuple[DataType, DataType]:
    inner = FLOAT32 if request.is_hf32 else data_type(request.dtype)
    outer = inner if inner.bits >= 16 else accumulator(inner)
    if request.out_dtype is not None:
        outer = FLOAT32 if str(request.out_dtype).lower() in _HF32 else data_type(request.out_dtype)
    check_cube_type(inner, soc)
    if request.is_hf32:
        hf32_mantissa_bits(soc)
    if request.activation and not inner.is_float():
        raise InputError(f"matmul_activation takes a floating type, not {inner}")
    results = [accumulator(inner)]
    if inner.is_float() or request.is_fused:
        assert soc.cube is not None
        results = [FLOAT32, FLOAT16] + [BFLOAT16] * (BFLOAT16.name in soc.cube.macs_per_cycle)
    if outer not in results:
        cure = "" if inner.is_float() or request.is_fused else ". quant_matmul dequantises"
        message = f"this matmul on {soc.name} gives {' or '.join(map(str, results))}"
        raise KernelError(Kind.UNSUPPORTED, f"{message}, not {outer}{cure}")
    return inner, outer


def _one_of(name: str, value: object, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if str(value).strip().lower() == choice.lower():
            return choice
    raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _launch(run: Run, request: MatmulRequest, kind: str) -> None:
    plan, cores, notes = plan_matmul(request, run.soc)
    spec, t = plan.spec, plan.tiling

    def stored(operand: Operand, rows: int, columns: int) -> tuple[tuple[int, ...], DataType]:
        if operand.transposed:
            rows, columns = columns, rows
        if operand.is_nz:
            rows, columns = round_up(rows, FRACTAL_ROWS), round_up(columns, c0(operand.dtype))
        return (plan.batch, rows, columns), operand.dtype

    a, b = stored(spec.a, t.m, t.k_a), stored(spec.b, t.k_a, t.n)
    c = run.result((plan.batch, t.m, t.n), spec.c.dtype)
    check_memory(run.soc, [Placeholder(*a), Placeholder(*b), c])
    macs = plan.batch * t.m * t.n * t.k_a
    run.expect(matmul_instructions(plan, run.soc, request.is_fused), macs)
    run.tiling = str(plan)
    run.notes += notes

    tensors = Tensors(run.activation(*a), run.weight(*b), c)
    if request.bias:
        tensors = tensors._replace(bias=run.weight((t.n,), spec.bias.dtype))
    if request.scale:
        tokens = run.activation((plan.batch, t.m), FLOAT32)
        tensors = tensors._replace(scale=run.weight((t.n,), FLOAT32), token_scale=tokens)
    modes = request.scale, request.activation, request.is_hf32
    call = matmul_call(plan, tensors, run.soc, *modes, cores if request.block_dim else None)
    check_memory(run.soc, {x for x in call.arguments if isinstance(x, Placeholder)})
    if run.soc.matmul is None:
        kind = "matmul_nz"
    elif plan.slices > 1 or plan.to_nz:
        kind = "matmul_staged"
    run.start_up(kind)
    call.launch()
