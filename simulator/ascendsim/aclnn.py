"""aclnnGemm, with the two phases and the argument order of the vendor's C interface.

    status, size, executor = aclnnGemmGetWorkspaceSize(A, B, C, alpha, beta, transA, transB, out, 0)
    status = aclnnGemm(numpy.empty(size, numpy.uint8), size, executor, None)

It runs on the chip of the enclosing `ascendsim.simulate`, whose report gets each of its kernels.
"""

from contextvars import ContextVar
from typing import Any

import numpy as np

from ascendsim.core.arguments import Placeholder, is_tensor
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import FLOAT32, UINT8, Array, lookup
from ascendsim.operators.gemm.executor import Executor
from ascendsim.operators.gemm.matrix import as_array
from ascendsim.operators.gemm.rules import (
    GemmError,
    Status,
    check_gemm,
    check_storage,
    integer,
)
from ascendsim.session import current_simulation

__all__ = [
    "ACLNN_ERR_PARAM_INVALID",
    "ACLNN_ERR_PARAM_NULLPTR",
    "ACLNN_ERR_RUNTIME_ERROR",
    "ACLNN_SUCCESS",
    "aclGetRecentErrMsg",
    "aclnnGemm",
    "aclnnGemmGetWorkspaceSize",
    "gemm",
]

ACLNN_SUCCESS = Status.ACLNN_SUCCESS
ACLNN_ERR_PARAM_NULLPTR = Status.ACLNN_ERR_PARAM_NULLPTR
ACLNN_ERR_PARAM_INVALID = Status.ACLNN_ERR_PARAM_INVALID
ACLNN_ERR_RUNTIME_ERROR = Status.ACLNN_ERR_RUNTIME_ERROR

_recent_error: ContextVar[str] = ContextVar("recent_error", default="")


def aclGetRecentErrMsg() -> str:
    """Why the last call of this thread failed; empty if it succeeded."""
    return _recent_error.get()


def aclnnGemmGetWorkspaceSize(
    A: Any,
    B: Any,
    C: Any,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
    out: Any,
    cubeMathType: int,
) -> tuple[Status, int, Executor | None]:
    """Check the arguments and plan the kernels. Nothing is computed."""
    try:
        executor = _plan(A, B, C, alpha, beta, (transA, transB), out, cubeMathType)
    except GemmError as error:
        return _outcome(error), 0, None
    return _outcome(None), executor.workspace_bytes, executor


def aclnnGemm(
    workspace: Any, workspaceSize: int, executor: Executor | None, stream: object = None
) -> Status:
    """Run the plan, once. `workspace` is an array, tensor or bytearray; None will do for size 0."""
    try:
        _run(workspace, integer("workspaceSize", workspaceSize), executor)
    except GemmError as error:
        return _outcome(error)
    except KernelError as error:
        if error.finding.kind is not Kind.CAPACITY:
            raise
        return _outcome(GemmError(error.finding.message, ACLNN_ERR_RUNTIME_ERROR))
    return _outcome(None)


def gemm(
    a: Any,
    b: Any,
    c: Any = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    trans_a: bool = False,
    trans_b: bool = False,
    out: Any = None,
    cube_math_type: int = 0,
) -> Any:
    """alpha op(a) op(b) + beta c in one call, which raises `InputError` in place of a status.

    Without `out`, the result is a new array or tensor, like `a`, of the inputs' promoted type.
    """
    if c is None:
        c, beta = _new_like(a, (1, 1), [a]), 0.0
    if out is None:
        a_shape, b_shape = (tuple(getattr(each, "shape", ())) or (0,) for each in (a, b))
        m, n = a_shape[-1 if trans_a else 0], b_shape[0 if trans_b else -1]
        out = _new_like(a, (m, n), [a, b, c])
    executor = _plan(a, b, c, alpha, beta, (trans_a, trans_b), out, cube_math_type)
    size = executor.workspace_bytes
    timing_only = current_simulation().settings.timing_only
    _run(None if timing_only else np.zeros(size, np.uint8), size, executor)
    return out


def _new_like(model: Any, shape: tuple[int, int], inputs: list[Any]) -> Any:
    """Zeros. If an input is no tensor any type will do, since the checks that follow refuse it."""
    types = {lookup(each.dtype) if is_tensor(each) else None for each in inputs}
    dtype = (types.pop() if len(types) == 1 else None) or FLOAT32
    if isinstance(model, Placeholder):
        return Placeholder(shape, dtype)
    if hasattr(model, "new_zeros"):
        import torch

        return model.new_zeros(shape, dtype=getattr(torch, dtype.name))
    return np.zeros(shape, dtype.numpy)


def _plan(
    a: Any,
    b: Any,
    c: Any,
    alpha: float,
    beta: float,
    transposes: tuple[int, int],
    out: Any,
    mode: int,
) -> Executor:
    simulation = current_simulation()
    tensors = {"A": a, "B": b, "C": c, "out": out}
    for name, tensor in tensors.items():
        if isinstance(tensor, Placeholder) and not simulation.settings.timing_only:
            raise GemmError(f"{name} is a placeholder, which needs timing_only=True")
    soc = simulation.chip
    return Executor(check_gemm(tensors, alpha, beta, transposes, mode, soc), soc)


def _run(workspace: Any, size: int, executor: Executor | None) -> None:
    simulation = current_simulation()
    if not isinstance(executor, Executor):
        raise GemmError(f"the executor is {executor!r}", ACLNN_ERR_PARAM_NULLPTR)
    if executor.has_run:
        raise GemmError("an executor runs once: call aclnnGemmGetWorkspaceSize again")
    if executor.soc != simulation.chip:
        raise GemmError(
            f"the executor was planned for {executor.soc.name}, not {simulation.chip.name}"
        )
    needed = executor.workspace_bytes
    if size < needed:
        raise GemmError(f"workspaceSize is {size}, but the plan needs {needed} bytes")
    uses_bytes = needed and not simulation.settings.timing_only
    executor.run(_workspace_bytes(workspace, needed) if uses_bytes else None)


def _workspace_bytes(workspace: Any, needed: int) -> Array:
    if workspace is None:
        raise GemmError(
            f"the workspace is None, but the plan needs {needed} bytes", ACLNN_ERR_PARAM_NULLPTR
        )
    array = np.asarray(workspace) if isinstance(workspace, bytearray | memoryview) else workspace
    dtype = lookup(array.dtype) if is_tensor(array) and not isinstance(array, Placeholder) else None
    if dtype is None:
        raise GemmError("the workspace must be an array, a tensor or a bytearray")
    check_storage("the workspace", array)
    data = as_array(array, dtype)
    if not (data.flags.c_contiguous and data.flags.writeable):
        raise GemmError("the workspace must be contiguous and writable")
    if data.nbytes < needed:
        raise GemmError(f"the workspace has {data.nbytes} bytes, but the plan needs {needed}")
    return data.reshape(-1).view(UINT8.numpy)


def _outcome(error: GemmError | None) -> Status:
    _recent_error.set("" if error is None else str(error))
    return ACLNN_SUCCESS if error is None else error.status
