"""A list of tensors, described by a table in GM."""

import math

from ascendsim.api.fields import field
from ascendsim.api.system.tensor_lists import UNCHECKED, TensorList
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.system import address_of
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import GlobalAddress, GlobalTensor, data_type
from ascendsim.asc.missing import ApiObject
from ascendsim.core.arguments import pointer_at
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import FLOAT32, INT64, UINT32, UINT64, DataType

__all__ = ["ListTensorDesc", "TensorDesc"]


class TensorDesc(ApiObject):
    def __init__(self, dtype: DataType = FLOAT32):
        self.dtype = data_type(dtype)
        self.sizes: list[int] = []
        self.position = 0
        self.address: GlobalAddress | None = None

    def set_shape_addr(self, shape_ptr: object) -> None:
        """The descriptor keeps the sizes itself, so it needs no room for them."""

    def get_dim(self) -> Scalar:
        return Scalar(len(self.sizes), UINT64)

    def get_index(self) -> Scalar:
        return Scalar(self.position, UINT64)

    def get_shape(self, offset: Int) -> Scalar:
        self.get_data_ptr()
        return Scalar(self.sizes[field("offset", offset, len(self.sizes) - 1)], INT64)

    def get_data_ptr(self) -> GlobalAddress:
        if self.address is None:
            raise KernelError(Kind.USAGE, "the TensorDesc is empty: fill it with get_desc first")
        return self.address

    def get_data_obj(self) -> GlobalTensor:
        tensor = GlobalTensor()
        tensor.set_global_buffer(self.get_data_ptr(), math.prod(self.sizes))
        return tensor


class ListTensorDesc(ApiObject):
    def __init__(
        self,
        data: GlobalAddress | None = None,
        length: Int = UNCHECKED,
        shape_size: Int = UNCHECKED,
    ):
        self._list = TensorList(current_core())
        if data is not None:
            self.init(data, length, shape_size)

    def init(
        self, data: GlobalAddress, length: Int = UNCHECKED, shape_size: Int = UNCHECKED
    ) -> None:
        self._list = TensorList(current_core(), address_of(data, "data"), length, shape_size)

    def get_size(self) -> Scalar:
        return Scalar(self._list.size(), UINT32)

    def get_data_ptr(self, index: Int, dtype: DataType) -> GlobalAddress:
        current_core()
        return GlobalAddress(pointer_at(self._list.address(index), data_type(dtype)))

    def get_desc(self, desc: TensorDesc, index: Int) -> None:
        dims = self._list.dims()
        desc.address, desc.position = self.get_data_ptr(index, desc.dtype), int(index)
        desc.sizes = [self._list.extent(index, dim) for dim in range(dims)]
