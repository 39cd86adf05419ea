"""A matrix as a kernel needs it: flat storage, a start and two strides."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ascendsim.core.arguments import Placeholder
from ascendsim.numerics.dtypes import Array, DataType


@dataclass(frozen=True)
class Matrix:
    """Element (i, j) is element start + i * row_step + j * column_step of `storage`."""

    storage: Any
    dtype: DataType
    rows: int
    columns: int
    row_step: int
    column_step: int = 1
    start: int = 0

    @classmethod
    def of(cls, tensor: Any, dtype: DataType) -> "Matrix":
        """Of a two-dimensional array, torch tensor or placeholder, whose memory it shares."""
        rows, columns = tensor.shape
        if isinstance(tensor, Placeholder) or not rows * columns:
            return cls(tensor, dtype, rows, columns, columns)
        array = as_array(tensor, dtype)
        steps = [stride // array.itemsize for stride in array.strides]
        reach = [step * (size - 1) for step, size in zip(steps, array.shape, strict=True)]
        lowest = array[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
        storage = as_strided(lowest, (sum(map(abs, reach)) + 1,), (array.itemsize,))
        # The stride of a dimension with one element means nothing.
        row_step, column_step = steps[0] if rows > 1 else columns, steps[1] if columns > 1 else 1
        start = -sum(min(distance, 0) for distance in reach)
        return cls(storage, dtype, rows, columns, row_step, column_step, start)

    @property
    def is_dense(self) -> bool:
        packed_rows = self.row_step == self.columns or self.rows == 1
        return packed_rows and (self.column_step == 1 or self.columns == 1)

    def overlaps(self, other: "Matrix") -> bool:
        arrays = isinstance(self.storage, np.ndarray) and isinstance(other.storage, np.ndarray)
        return arrays and np.may_share_memory(self.storage, other.storage)

    def values(self) -> Array:
        """A copy of its elements, in float64."""
        if not self.rows * self.columns:
            return np.zeros((self.rows, self.columns))
        steps = [step * self.dtype.size_bytes for step in (self.row_step, self.column_step)]
        view = as_strided(self.storage[self.start :], (self.rows, self.columns), steps)
        return view.astype(np.float64)

    def transposed(self) -> "Matrix":
        steps = self.column_step, self.row_step
        return Matrix(self.storage, self.dtype, self.columns, self.rows, *steps, self.start)

    def as_one_row(self) -> "Matrix":
        size = self.rows * self.columns
        return replace(self, rows=1, columns=size, row_step=size, column_step=1)

    def broadcast_to(self, rows: int, columns: int) -> "Matrix":
        steps = self.row_step * (self.rows == rows), self.column_step * (self.columns == columns)
        return Matrix(self.storage, self.dtype, rows, columns, *steps, self.start)


def as_array(tensor: Any, dtype: DataType) -> Array:
    """A NumPy view of an array or of a torch CPU tensor."""
    if hasattr(tensor, "detach"):
        import torch

        tensor = tensor.detach().view(getattr(torch, f"int{dtype.bits}")).numpy()
    array: Array = tensor.view(dtype.numpy)
    return array
