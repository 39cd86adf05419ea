"""The tensors of a call, whether they are NumPy arrays, torch tensors or placeholders."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendsim.core.arguments import Placeholder, is_tensor
from ascendsim.cpp.operator_project import codes
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.numerics.dtypes import Array, DataType, lookup


def type_of(name: str, tensor: Any) -> int:
    if not is_tensor(tensor):
        raise InputError(f"{name} is an array or a tensor, not {type(tensor).__name__}")
    number = codes.type_number(str(tensor.dtype).removeprefix("torch."))
    if number is None:
        raise InputError(f"{name} has the type {tensor.dtype}, which operators do not take")
    return number


def is_torch(tensor: Any) -> bool:
    return not isinstance(tensor, np.ndarray | Placeholder)


def host_bytes(tensor: Any) -> Array | None:
    """Its values in C order, for host code to read."""
    if isinstance(tensor, Placeholder):
        return None
    if is_torch(tensor):
        tensor = (
            tensor.detach().cpu().contiguous().reshape(-1).view(sys.modules["torch"].uint8).numpy()
        )
    return np.ascontiguousarray(tensor)


def allocate(shape: Sequence[int], type_number: int, like: Sequence[Any]) -> Any:
    """Zeros, of the same kind as the inputs. int4 is packed two to a byte, along the last axis."""
    name = codes.type_name(type_number)
    if name == "int4":
        name, shape = "int8", [*shape[:-1], math.ceil(shape[-1] / 2)] if shape else []
    dtype: DataType | None = lookup(name)
    if dtype is None:
        raise KernelError(Kind.UNSUPPORTED, f"tensors of the type {name} are not simulated")
    if any(isinstance(each, Placeholder) for each in like):
        return Placeholder(tuple(shape), dtype)
    if any(map(is_torch, like)):
        torch = sys.modules["torch"]
        return torch.zeros(shape, dtype=getattr(torch, name))
    return np.zeros(shape, bool if name == "bool" else dtype.numpy)


def list_table(tensors: Sequence[Any], addresses: Sequence[int]) -> Array:
    """How a kernel finds the tensors of a dynamic input or output (api/system/tensor_lists.py)."""
    rank = max(1, *(len(each.shape) for each in tensors))
    words = [8 * (1 + len(tensors) * (1 + rank))]
    for index, each in enumerate(tensors):
        words += [
            rank | (index or len(tensors)) << 32,
            *[1] * (rank - len(each.shape)),
            *each.shape,
        ]
    return np.array([*words, *addresses], np.uint64)
