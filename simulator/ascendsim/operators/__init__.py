"""The library operators: each picks its kernels and their parameters, and launches without data.

An operator is a function of a `Run` and of keywords, which are the options of `estimate`.
`matmul/`, `gemm/`, `vector/` and `attention` hold the operators, and the other modules what they
share.
"""

from collections.abc import Callable

from ascendsim.operators.attention import flash_attention
from ascendsim.operators.gemm.operator import gemm
from ascendsim.operators.matmul import operators as matmuls
from ascendsim.operators.vector import operators as vectors

OPERATORS: dict[str, Callable[..., None]] = {
    **matmuls.OPERATORS,
    "gemm": gemm,
    **vectors.OPERATORS,
    "flash_attention": flash_attention,
}
