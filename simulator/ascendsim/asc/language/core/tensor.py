"""Addresses and tensors: typed views of GM and of the local memories."""

from collections.abc import Hashable
from operator import index
from typing import NoReturn, Self

from ascendsim.api import tensor as tensors
from ascendsim.api.memory import scalar_access
from ascendsim.api.memory.queues import Buffer
from ascendsim.api.tensor import Pointer
from ascendsim.api.vector.offsets import AddressTypes
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import CacheMode, CacheRwMode, TPosition, member
from ascendsim.asc.language.core.scalar import Int, Number, Scalar, data_value
from ascendsim.asc.language.core.shapes import ShapeInfo
from ascendsim.asc.language.core.uninitialised import loaded
from ascendsim.asc.memoised import InGm, Value, memoised
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import INT32, UINT32, UINT64, DataType

__all__ = ["GlobalAddress", "GlobalTensor", "LocalTensor"]

_new = object.__new__


class GlobalAddress(ApiObject):
    """What a tensor argument becomes in a kernel. `+` adds elements."""

    def __init__(self, pointer: Pointer):
        self.pointer = pointer
        self.dtype = pointer.dtype

    def __add__(self, offset: Int) -> "GlobalAddress":
        return GlobalAddress(self.pointer.at(index(offset)))

    def __repr__(self) -> str:
        return f"GlobalAddress({_describe(self.pointer)})"


class BaseTensor(ApiObject):
    _pointer: Pointer | None = None
    _start: int | None = None  # of the local tensor that this is a view of
    _size = 0
    shape: tuple[int, ...] | None = None
    shape_info = ShapeInfo()

    @property
    def pointer(self) -> Pointer:
        if self._pointer is None:
            cure = "call set_global_buffer" if isinstance(self, GlobalTensor) else "allocate it"
            raise KernelError(Kind.USAGE, f"the {type(self).__name__} has no memory yet: {cure}")
        return self._pointer

    @property
    def dtype(self) -> DataType:
        return self.pointer.dtype

    def __getitem__(self, start: Int | slice) -> Self:
        """`t[i]` and `t[i:]` alike are the tensor from element i on."""
        if type(start) is slice:
            if start.stop is not None or start.step is not None:
                raise KernelError(Kind.USAGE, "a tensor slice has a start only, as in t[i:]")
            start = 0 if start.start is None else start.start
        offset = start.value if type(start) is Scalar else start
        if type(offset) is not int:
            offset = index(start)
        attributes = self.__dict__.copy()
        pointer = attributes["_pointer"] = (attributes.get("_pointer") or self.pointer).at(offset)
        if offset < 0 and self._start is not None and pointer.address < self._start:
            message = (
                f"index {offset} lies before the start of the tensor, in whatever is there. "
                "Unlike in NumPy, a negative index does not count from the end"
            )
            current_core().launch.warnings.add(Kind.BOUNDS, message)
        size, view = attributes["_size"] - offset, _new(type(self))
        attributes["_size"], view.__dict__ = size if size > 0 else 0, attributes
        return view

    def __iter__(self) -> NoReturn:
        raise KernelError(Kind.USAGE, "a tensor cannot be iterated over: use get_value in a loop")

    def __call__(self, offset: Int) -> Scalar:
        return self.get_value(offset)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_describe(self._pointer) if self._pointer else ''})"

    @memoised
    def get_value(self, index: Int | None = None, *, offset: Int = 0) -> Scalar:
        core, element = current_core(), self[offset if index is None else index].pointer
        return loaded(core, element, scalar_access.load(core, element))

    @memoised
    def set_value(
        self, index: Int | None = None, value: Number | None = None, *, offset: Int = 0
    ) -> None:
        if value is None:
            raise KernelError(Kind.USAGE, "set_value takes an index and a value")
        element = self[offset if index is None else index].pointer
        scalar_access.store(current_core(), element, data_value(value))

    def get_shape_info(self) -> ShapeInfo:
        return self.shape_info

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        if not isinstance(shape_info, ShapeInfo):
            message = f"set_shape_info takes a ShapeInfo, not {type(shape_info).__name__}"
            raise KernelError(Kind.USAGE, message)
        self.shape_info = shape_info

    def reinterpret_cast(self, dtype: DataType) -> Self:
        bits = data_type(dtype).bits
        return self._view(self.pointer.as_type(dtype), self._size * self.dtype.bits // bits)

    def _view(self, pointer: Pointer, size: int) -> Self:
        view = object.__new__(type(self))
        view.__dict__ = self.__dict__.copy()
        view._pointer, view._size = pointer, size
        return view


class GlobalTensor(BaseTensor, InGm):
    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: Int | None = None) -> None:
        """The device does not check accesses against the size; it is only there to be asked for."""
        if not isinstance(buffer, GlobalAddress):
            message = f"set_global_buffer takes a tensor argument, not {type(buffer).__name__}"
            raise KernelError(Kind.USAGE, message)
        self._pointer, self._size = buffer.pointer, index(buffer_size or 0)

    def get_size(self) -> Scalar:
        return Scalar(self._size, UINT64)

    def get_phy_addr(self, offset: Int = 0) -> GlobalAddress:
        return GlobalAddress(self.pointer) + offset

    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        bypasses = tensors.bypasses_l2(current_core(), member(mode, CacheMode, "mode"))
        self._pointer = self.pointer._replace(bypass_l2=bypasses)


class LocalTensor(BaseTensor, Value):
    """Built directly, it takes `tile_size` elements at byte `addr`, and reserves nothing.

    With a type alone it has no memory, until a queue's in-place call gives it some.
    """

    buffer_name: Hashable = None  # which is the same on every core, as all its attributes are
    _dtype: DataType | None = None
    user_tag = 0  # a tensor from a queue keeps its tag in the buffer, so that deque finds it

    def __init__(
        self,
        dtype: DataType | None = None,
        pos: TPosition | None = None,
        addr: Int | None = None,
        tile_size: Int = 0,
    ):
        self._dtype = dtype
        self._position = TPosition.VECIN if pos is None else member(pos, TPosition, "pos")
        if pos is not None or addr is not None or tile_size:
            address, self._size = index(addr or 0), index(tile_size)
            self._pointer = tensors.placed(
                current_core(), data_type(dtype), self._position, address, self._size
            )
            self._start = address

    @property
    def dtype(self) -> DataType:
        return self._dtype if self._pointer is None and self._dtype else self.pointer.dtype

    @property
    def buffer(self) -> Buffer | None:
        return current_core().pieces.objects.get(self.buffer_name)

    @classmethod
    def over(cls, buffer: Buffer, dtype: DataType) -> "LocalTensor":
        tensor = object.__new__(cls)
        tensor.bind(buffer, dtype)
        return tensor

    def bind(self, buffer: Buffer, dtype: DataType) -> None:
        """Make it the whole of a queue's buffer."""
        queue, address, size_bytes = buffer.queue, buffer.address, buffer.size_bytes
        self._pointer = Pointer(queue.space, address, data_type(dtype), address + size_bytes)
        self._start, self._size = address, size_bytes * 8 // dtype.bits
        self._position, self.buffer_name = queue.position, queue.name_of(buffer)

    def get_size(self) -> Scalar:
        return Scalar(self._size, UINT32)

    def get_length(self) -> Scalar:
        return Scalar(self._size * self.dtype.bits // 8, UINT32)

    def get_position(self) -> Scalar:
        return Scalar(int(self._position), INT32)

    def get_phy_addr(self, offset: Int = 0) -> Scalar:
        address = self.pointer.at(index(offset)).address
        current_core().state(AddressTypes)[address] = self.dtype
        return Scalar(address, UINT64)

    def get_user_tag(self) -> Scalar:
        return Scalar((self.buffer or self).user_tag, INT32)

    def set_user_tag(self, tag: Int = 0) -> None:
        (self.buffer or self).user_tag = index(tag)

    def set_size(self, size: Int = 0) -> None:
        self._size = index(size)

    def set_buffer_len(self, data_len: Int) -> None:
        self._size = index(data_len) * 8 // self.dtype.bits

    def set_addr_with_offset(self, src: "LocalTensor", offset: Int) -> None:
        dtype = self._pointer.dtype if self._pointer else self._dtype or src.dtype
        moved = src[offset].reinterpret_cast(dtype)
        self.__dict__.update(moved.__dict__)

    def print(self, data_len: Int | None = None) -> None:
        count = self._size if data_len is None else index(data_len)
        tensors.print_blocks(current_core(), self.pointer, count)

    def to_file(self, file_name: str) -> None:
        tensors.to_file(current_core(), self.pointer, self._size, file_name)


def data_type(dtype: object) -> DataType:
    """An argument that has to be the type of a tensor's elements."""
    if not isinstance(dtype, DataType) or dtype.is_void():
        message = f"expected a data type such as asc.float16 or x.dtype, not {dtype!r}"
        raise KernelError(Kind.USAGE, message)
    return dtype


def pointer_of(tensor: object, role: str) -> Pointer:
    """The pointer of an argument that has to be a tensor."""
    if not isinstance(tensor, BaseTensor):
        cure = "; wrap it in a GlobalTensor" if isinstance(tensor, GlobalAddress) else ""
        raise KernelError(Kind.USAGE, f"{role} must be a tensor, not {type(tensor).__name__}{cure}")
    return tensor._pointer or tensor.pointer


def _describe(pointer: Pointer) -> str:
    where = pointer.allocation.name if pointer.allocation else pointer.space.name
    return f"{pointer.dtype}, byte {pointer.address} of {where}"
