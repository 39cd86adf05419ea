"""The library operators: each picks its kernels and their parameters, and launches without data.

An operator is a function of a `Run` and of keywords, which are the options of `estimate`.
"""

from collections.abc import Callable

from ascendsim.operators import gemm, products, vectors

OPERATORS: dict[str, Callable[..., None]] = {
    **products.OPERATORS,
    "gemm": gemm.gemm,
    **vectors.OPERATORS,
}
