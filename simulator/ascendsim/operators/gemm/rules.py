"""What aclnnGemm accepts, and what its Cube multiplies in. Checks run in the vendor's order."""

import math
from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ascendsim.core.arguments import Placeholder, is_tensor
from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32, DataType, lookup
from ascendsim.operators.gemm.matrix import Matrix
from ascendsim.soc import Soc, support


class Status(IntEnum):
    ACLNN_SUCCESS = 0
    ACLNN_ERR_PARAM_NULLPTR = 161001
    ACLNN_ERR_PARAM_INVALID = 161002
    ACLNN_ERR_RUNTIME_ERROR = 361001


class CubeMathType(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3


class GemmError(InputError):
    def __init__(self, message: str, status: Status = Status.ACLNN_ERR_PARAM_INVALID):
        super().__init__(message)
        self.status = status


class Precision(NamedTuple):
    """The type of the Cube's operands, whether it rounds them to HF32, and its result's type."""

    operands: DataType
    hf32: bool
    product: DataType


@dataclass(frozen=True)
class Gemm:
    """A checked call. `a` is M x K and `b` is K x N, as views if they are stored transposed."""

    a: Matrix
    b: Matrix
    c: Matrix
    out: Matrix
    alpha: float
    beta: float
    precision: Precision


def promoted(one: DataType, other: DataType) -> DataType:
    return one if one is other else FLOAT32


def check_gemm(
    tensors: dict[str, Any],
    alpha: object,
    beta: object,
    transposes: tuple[object, object],
    mode: object,
    soc: Soc,
) -> Gemm:
    """`tensors` has the keys A, B, C and out."""
    if not support.has(soc, "aclnnGemm"):
        raise GemmError(f"{soc.title} has no aclnnGemm")
    for name, tensor in tensors.items():
        if tensor is None:
            raise GemmError(f"{name} is None", Status.ACLNN_ERR_PARAM_NULLPTR)
    types = [_data_type(name, tensor, soc) for name, tensor in tensors.items()]
    for name, tensor in tensors.items():
        check_storage(name, tensor)
        if len(shape := tuple(tensor.shape)) != 2:
            raise GemmError(f"{name} must have two dimensions, but its shape is {shape}")
    a, b, c, out = map(Matrix.of, tensors.values(), types)
    a = a.transposed() if integer("transA", transposes[0]) else a
    b = b.transposed() if integer("transB", transposes[1]) else b
    _check_shapes(a, b, c, out)
    precision = _precision(promoted(a.dtype, b.dtype), mode, soc)
    return Gemm(a, b, c, out, _factor("alpha", alpha), _factor("beta", beta), precision)


def check_storage(name: str, tensor: Any) -> None:
    """Kernels work on the tensor's own memory, and address it in whole elements."""
    if isinstance(tensor, Placeholder):
        return
    if isinstance(tensor, np.ndarray):
        if any(stride % tensor.itemsize for stride in tensor.strides):
            raise GemmError(f"the strides of {name}, {tensor.strides}, are not whole elements")
    elif tensor.device.type != "cpu" or str(tensor.layout) != "torch.strided":
        found = f"{tensor.layout} on {tensor.device}"
        raise GemmError(f"{name} must be a dense tensor on the CPU, not {found}")
    elif tensor.is_neg():
        raise GemmError(f"{name} is a lazily negated view: pass {name}.resolve_neg()")


def integer(name: str, value: object) -> int:
    if not isinstance(value, Integral | np.bool_):
        raise GemmError(f"{name} must be an integer, not {value!r}")
    return int(value)


def _data_type(name: str, tensor: Any, soc: Soc) -> DataType:
    if not is_tensor(tensor):
        raise GemmError(
            f"{name} must be a NumPy array or a torch tensor, not {type(tensor).__name__}"
        )
    dtype = lookup(tensor.dtype)
    if dtype is None or not support.takes(soc, "aclnnGemm", dtype):
        legal = ", ".join(str(each) for each, _ in support.row("aclnnGemm")[soc.arch])
        raise GemmError(f"{name} is {tensor.dtype}, but aclnnGemm on {soc.title} takes {legal}")
    return dtype


def _check_shapes(a: Matrix, b: Matrix, c: Matrix, out: Matrix) -> None:
    m, n = a.rows, b.columns
    if a.columns != b.rows:
        raise GemmError(
            f"op(A) is {m} x {a.columns} and op(B) is {b.rows} x {n}, so their K differ"
        )
    # An empty C broadcasts with a size of 1, and leaves nothing to compute.
    if any(
        size not in (1, whole) and (size, whole) != (0, 1)
        for size, whole in ((c.rows, m), (c.columns, n))
    ):
        raise GemmError(f"C is {c.rows} x {c.columns}, which does not broadcast to {m} x {n}")
    if (out.rows, out.columns) != (m, n) and (m * n or out.rows * out.columns):
        raise GemmError(f"out is {out.rows} x {out.columns}, but the product is {m} x {n}")
    if not m * n:
        return
    if isinstance(out.storage, np.ndarray) and not out.storage.flags.writeable:
        raise GemmError("out is a read-only array")
    if 0 in (out.row_step, out.column_step):
        raise GemmError("out is a broadcast view, so its elements share memory")


def _factor(name: str, value: Any) -> float:
    if getattr(value, "ndim", None) == 0:  # a NumPy scalar, or a tensor of no dimensions
        value = value.item()
    if not isinstance(value, Real):
        raise GemmError(f"{name} must be a real number, not {value!r}")
    try:
        with np.errstate(over="ignore"):
            return float(np.float32(float(value)))
    except OverflowError:  # an integer beyond even a double
        return -math.inf if value < 0 else math.inf


def _precision(dtype: DataType, mode: object, soc: Soc) -> Precision:
    assert soc.cube is not None
    if not isinstance(mode, Integral) or int(mode) not in list(CubeMathType):
        raise GemmError(f"cubeMathType must be 0, 1, 2 or 3, not {mode!r}")
    mode = CubeMathType(int(mode))
    refused = f"cubeMathType {mode.value} ({mode.name}) is not supported"
    rates = soc.cube.macs_per_cycle
    if mode is CubeMathType.USE_HF32 and "hf32" not in rates:
        raise GemmError(f"{refused}: {soc.title} has no HF32")
    if mode is CubeMathType.USE_FP16 and dtype is BFLOAT16:
        raise GemmError(f"{refused} for bfloat16")
    if dtype is not FLOAT32:
        return Precision(dtype, False, dtype)
    if FLOAT32.name not in rates:
        if mode is CubeMathType.KEEP_DTYPE:
            raise GemmError(
                f"{refused} for float32, which the Cube of {soc.title} lacks; 1 casts to float16"
            )
        return Precision(FLOAT16, False, FLOAT32)
    if mode is CubeMathType.USE_FP16:
        return Precision(FLOAT16, False, FLOAT16)
    return Precision(FLOAT32, mode is not CubeMathType.KEEP_DTYPE, FLOAT32)
