"""Arrays on the scalar unit's stack, and the shapes that are made of them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from operator import index

from ascendsim.api.tensor import check_shapes
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import DataFormat
from ascendsim.asc.language.core.scalar import Int, Number, Scalar, run_time
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import INT32, DataType

__all__ = ["ShapeInfo", "array", "get_shape_size"]


def _within(what: str, position: Int, length: int) -> int:
    if not 0 <= index(position) < length:
        raise KernelError(Kind.USAGE, f"index {position} is outside {what} of length {length}")
    return index(position)


class Array(ApiObject):
    def __init__(self, dtype: DataType, values: list[Scalar | None]):
        self.dtype = dtype
        self.length = len(values)
        self._values = values

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Scalar]:
        return (self[i] for i in range(self.length))

    def __getitem__(self, position: Int) -> Scalar:
        core = current_core()
        core.operations += 1
        value = self._values[_within("an array", position, self.length)]
        if value is None:
            message = f"element {position} of the array is read before anything is stored in it"
            core.launch.warnings.add(Kind.UNINITIALISED, message)
            return run_time(0, self.dtype)
        return value

    def __setitem__(self, position: Int, value: Number) -> None:
        current_core().operations += 1
        self._values[_within("an array", position, self.length)] = run_time(value, self.dtype)


def array(
    dtype: DataType, length_or_values: int | Sequence[Number], fill_value: Number | None = None
) -> Array:
    if not isinstance(dtype, DataType) or dtype.is_void():
        raise KernelError(Kind.USAGE, f"an array holds integers or floats, not {dtype!r}")
    values: Sequence[Number | None]
    if isinstance(length_or_values, int):
        values = [fill_value] * length_or_values
    elif isinstance(length_or_values, Iterable) and fill_value is None:
        values = list(length_or_values)
    else:
        message = "array takes a constant length with an optional fill_value, or else its values"
        raise KernelError(Kind.USAGE, message)
    if not values:
        raise KernelError(Kind.USAGE, "an array must have at least one element")
    return Array(dtype, [None if x is None else run_time(x, dtype) for x in values])


class ShapeInfo(ApiObject):
    def __init__(
        self,
        shape: Iterable[Int] | None = None,
        original_shape: Iterable[Int] | None = None,
        data_format: DataFormat | None = None,
    ):
        self.dims = tuple(map(index, shape or ()))
        self.original_dims = tuple(map(index, original_shape or ()))
        self.data_format = DataFormat(data_format or DataFormat.ND)
        check_shapes(self.dims, self.original_dims)

    def shape(self, dim: Int) -> Scalar:
        return Scalar(self.dims[_within("a shape", dim, len(self.dims))], INT32)

    def original_shape(self, dim: Int) -> Scalar:
        return Scalar(self.original_dims[_within("a shape", dim, len(self.original_dims))], INT32)


def get_shape_size(shape_info: ShapeInfo) -> Scalar:
    return Scalar(math.prod(shape_info.dims), INT32)
