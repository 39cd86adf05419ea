"""aclnnGemm as a library operator."""

from collections.abc import Sequence

from ascendsim.core.arguments import Placeholder
from ascendsim.operators.gemm.executor import Executor
from ascendsim.operators.gemm.rules import check_gemm
from ascendsim.operators.run import Run
from ascendsim.operators.sizes import check_memory, data_type, positive, shape_of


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
    checked = check_gemm(tensors, alpha, beta, (trans_a, trans_b), cube_math_type, run.soc)
    executor = Executor(checked, run.soc)
    run.expect(executor.instructions, m * n * k)
    executor.run(None)
