"""A list of tensors, described by a table of 64-bit words in GM.

The first word is the byte offset of the addresses. Then each tensor has a word with its number of
dimensions in the low half, followed by its sizes. The high half is the tensor's index, but in the
first tensor's word it may be the count. The addresses come last.
"""

import math
from operator import index

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import field, require
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import GlobalAddress, GlobalTensor, data_type
from ascendsim.asc.missing import ApiObject
from ascendsim.core.arguments import pointer_at
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import FLOAT32, INT64, UINT32, UINT64, DataType
from ascendsim.soc.schema import Arch

__all__ = ["ListTensorDesc", "TensorDesc"]

_UNCHECKED = 0xFFFFFFFF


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
    supported_on = frozenset({Arch.V2201, Arch.V2002})

    def __init__(
        self,
        data: GlobalAddress | None = None,
        length: Int = _UNCHECKED,
        shape_size: Int = _UNCHECKED,
    ):
        require(current_core(), "ListTensorDesc", self.supported_on)
        self._table = GlobalTensor()
        self._count = self._dims = self._addresses = 0
        if data is not None:
            self.init(data, length, shape_size)

    def init(
        self, data: GlobalAddress, length: Int = _UNCHECKED, shape_size: Int = _UNCHECKED
    ) -> None:
        """`length`, in bytes, and `shape_size`, the count, are only compared with the table."""
        self._table.set_global_buffer(data)
        self._table = self._table.reinterpret_cast(UINT64)
        self._addresses = self._word(0) // 8
        self._count, self._dims = divmod(self._word(1), 2**32)
        words = 1 + max(self._dims, 1)
        if not self._count and self._addresses > words:
            self._count = (self._word(self._addresses - words) >> 32) + 1
        described = self._count if self._dims else 1
        if self._addresses != 1 + described * words:
            raise KernelError(
                Kind.USAGE, "the data is not a table that describes a list of tensors"
            )
        given, found = (
            (index(length), index(shape_size)),
            (8 * (self._addresses + self._count), self._count),
        )
        if _UNCHECKED not in given and given != found:
            message = f"length and shape_size are {given}, but the table has {found}"
            raise KernelError(Kind.USAGE, message)

    def get_size(self) -> Scalar:
        return Scalar(self._count, UINT32)

    def get_data_ptr(self, index: Int, dtype: DataType) -> GlobalAddress:
        address = self._word(self._addresses + field("index", index, self._count - 1))
        return GlobalAddress(pointer_at(address, data_type(dtype)))

    def get_desc(self, desc: TensorDesc, index: Int) -> None:
        if not self._dims:
            raise KernelError(Kind.USAGE, "the table holds addresses only, and no shapes")
        desc.address, desc.position = self.get_data_ptr(index, desc.dtype), int(index)
        first = 2 + desc.position * (1 + self._dims)
        desc.sizes = [self._word(first + i) for i in range(self._dims)]

    def _word(self, position: int) -> int:
        return index(self._table.get_value(position))
