"""Whether a type on the way to the result of aclnnGemm loses a value that `out` could hold."""

import ml_dtypes
import numpy as np

from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.operators.gemm.rules import Gemm, promoted


def lost_values(gemm: Gemm, adds_c: bool) -> str | None:
    """What to warn of. Call it before the kernels run, as `out` may be one of the inputs."""
    cube, inputs = gemm.precision, promoted(gemm.a.dtype, gemm.b.dtype)
    total = promoted(gemm.c.dtype, inputs) if adds_c else inputs
    a, b = gemm.a.values(), gemm.b.values()
    c = gemm.c.values() if adds_c else np.zeros((1, 1))
    with np.errstate(all="ignore"):
        greatest = [np.abs(each).max(initial=0) for each in (a, b, gemm.beta * c)]
        bound = greatest[0] * greatest[1] * gemm.a.columns * max(abs(gemm.alpha), 1) + greatest[2]
        types = cube.operands, cube.product, inputs, gemm.c.dtype
        if max(bound, *greatest) <= min(map(_largest, types)):
            return None
        product, addend = a @ b, gemm.beta * c
        exact = gemm.alpha * product + addend
        steps = (
            ("A", cube.operands, _overflows(a, cube.operands).any(axis=1, keepdims=True)),
            ("B", cube.operands, _overflows(b, cube.operands).any(axis=0, keepdims=True)),
            ("A B", cube.product, _overflows(product, cube.product)),
            ("A B", inputs, _overflows(product, inputs)),
            ("beta C", gemm.c.dtype, _overflows(addend, gemm.c.dtype)),
            ("alpha A B", total, _overflows(gemm.alpha * product, total)),
            ("the sum", total, _overflows(exact, total)),
        )
        fits = np.isfinite(exact) & ~_overflows(exact, gemm.out.dtype)
    for what, dtype, overflows in steps:
        if count := np.count_nonzero(overflows & fits):
            is_narrowed = dtype is not inputs and what in ("A", "B", "A B")
            cure = "Use another cubeMathType" if is_narrowed else "Give the inputs a wider type"
            return (
                f"aclnnGemm holds {what} in {dtype}, where it overflows. That changes {count} of "
                f"the results that out could hold in {gemm.out.dtype}. {cure}"
            )
    return None


def _largest(dtype: DataType) -> float:
    return float(ml_dtypes.finfo(dtype.numpy).max)


def _overflows(values: Array, dtype: DataType) -> Array:
    lost: Array = np.isfinite(values) & np.isinf(values.astype(dtype.numpy).astype(np.float32))
    return lost
