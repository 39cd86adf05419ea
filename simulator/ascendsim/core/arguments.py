"""Makes GM of a launch's tensor arguments: NumPy arrays, torch CPU tensors and placeholders."""

import math
import operator
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ascendsim.core.l2_history import L2History
from ascendsim.core.uncomputed import Stretches, Uncomputed
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.isa.operands import Allocation, Footprint, Pointer, Space
from ascendsim.numerics.dtypes import UINT8, Array, DataType, lookup
from ascendsim.soc import Soc


@dataclass(frozen=True, eq=False)
class Placeholder:
    """A tensor that has a shape and a type, but no data. L2 holds the share `in_l2` at first."""

    shape: tuple[int, ...]
    dtype: DataType
    in_l2: float = 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def placeholder(
    shape: int | Iterable[int], dtype: object = "float16", *, in_l2: bool = False
) -> Placeholder:
    """A kernel argument for timing-only runs, which takes no memory however large it is."""
    known = lookup(dtype)
    if known is None or not known.is_numeric():
        raise InputError(f"unknown data type {dtype!r}")
    sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    if any(size < 1 for size in sizes):
        raise InputError(f"every size in a shape is at least 1, but this one is {sizes}")
    return Placeholder(sizes, known, in_l2)


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return isinstance(value, np.ndarray | Placeholder) or (
        torch is not None and isinstance(value, torch.Tensor)
    )


_addressed: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by id
_memory: ContextVar["GlobalMemory | None"] = ContextVar("global_memory", default=None)


def remember_address(tensor: Any) -> None:
    """The script took this tensor's address, so it may put that in a table for a kernel."""
    _addressed[id(tensor)] = tensor


def pointer_at(address: int, dtype: DataType) -> Pointer:
    """What an address that a kernel found in a table points to. It never reaches other memory."""
    memory = _memory.get()
    assert memory is not None
    return memory.find(address).as_type(dtype)


def note_store(store: Footprint) -> None:
    """A timing-only launch leaves these bytes as they are, where a device would not."""
    memory = _memory.get()
    if memory is not None and (host := memory.untouched.get(store.base.allocation)):
        array, uncomputed, start = host
        if array.flags.c_contiguous:
            uncomputed.add(start + store.base.address, start + store.end)
        else:
            uncomputed.add(*np.lib.array_utils.byte_bounds(array))


def allocations() -> Iterable[Allocation]:
    """The tensors of the running launch."""
    memory = _memory.get()
    return memory.allocations.values() if memory else ()


def is_on_host(allocation: Allocation | None) -> bool:
    """Whether `note_store` has anything to note."""
    memory = _memory.get()
    return memory is not None and allocation in memory.untouched


def known_bytes(pointer: Pointer, size: int) -> bytes | None:
    """In a timing-only launch: what GM holds, if the host has put it there."""
    memory = _memory.get()
    if memory is None or (host := memory.untouched.get(pointer.allocation)) is None:
        return None
    (array, uncomputed, start), first = host, pointer.address
    if not array.flags.c_contiguous or uncomputed.meets(start + first, start + first + size):
        return None
    inside = array.reshape(-1).view(np.uint8)[first : first + size] if first >= 0 else b""
    return bytes(inside).ljust(size, b"\0")


class GlobalMemory:
    """A kernel sees a tensor's elements in C order, and works on the host's own bytes if it can."""

    def __init__(self, soc: Soc, uncomputed: Uncomputed | None, history: L2History | None):
        """Only a timing-only launch has `uncomputed` bytes."""
        # Its tensors that have data, each with those bytes and its address on the host.
        self.untouched: dict[Allocation | None, tuple[Array, Stretches, int]] = {}
        self._soc = soc
        self._uncomputed = uncomputed
        self._history = history
        self.allocations: dict[object, Allocation] = {}
        self._copies: list[tuple[Array, Array]] = []
        _memory.set(self)

    def bind(self, name: str, tensor: Any) -> Pointer:
        dtype = lookup(tensor.dtype)
        if dtype is None:
            raise KernelError(
                Kind.UNSUPPORTED,
                f"argument {name} has the type {tensor.dtype}, which the AI Core lacks",
            )
        size_bytes = math.prod(tensor.shape) * dtype.bits // 8
        array = None if isinstance(tensor, Placeholder) else _as_array(name, tensor, dtype)
        # One tensor passed twice is one allocation.
        key = id(tensor) if array is None else (array.ctypes.data, array.shape, array.strides)
        if key not in self.allocations:
            in_l2 = array is None and tensor.in_l2
            data = self._data(name, array)
            self.allocations[key] = Allocation(name, size_bytes, data, in_l2=in_l2)
            self._check_capacity()
            if self._history is not None:
                self._history.place(self.allocations[key], tensor, array)
            if self._uncomputed is not None and array is not None:
                host = array, self._uncomputed.of(tensor), array.ctypes.data
                self.untouched[self.allocations[key]] = host
        return Pointer(Space.GM, 0, dtype, size_bytes, self.allocations[key])

    def find(self, address: int) -> Pointer:
        for tensor in list(_addressed.values()):
            if tensor.is_contiguous() and 0 <= address - tensor.data_ptr() < tensor.nbytes:
                self.bind(f"the tensor at {tensor.data_ptr():#x}", tensor)
        for each in self.allocations.values():
            offset = -1 if each.data is None else address - each.data.ctypes.data
            if 0 <= offset < each.size_bytes:
                return Pointer(Space.GM, offset, UINT8, each.size_bytes, each)
        raise KernelError(
            Kind.USAGE,
            f"address {address:#x} lies in no tensor that the simulator knows. Pass that tensor "
            "to the kernel too",
        )

    def write_back(self) -> None:
        """End the launch: give strided tensors what the kernel left in their contiguous copies."""
        _memory.set(None)
        for original, copy in self._copies:
            original[...] = copy

    def _data(self, name: str, array: Array | None) -> Array | None:
        if self._uncomputed is not None:
            return None
        if array is None:
            raise KernelError(
                Kind.USAGE, f"argument {name} is a placeholder, which needs timing_only=True"
            )
        contiguous = np.ascontiguousarray(array)
        if not array.flags.c_contiguous:
            if array.flags.writeable:
                self._copies.append((array, contiguous))
            else:
                contiguous.flags.writeable = False
        return contiguous.reshape(-1).view(np.uint8)

    def _check_capacity(self) -> None:
        total_gib = sum(each.size_bytes for each in self.allocations.values()) / 2**30
        if total_gib > self._soc.hbm.size_gib:
            raise KernelError(
                Kind.CAPACITY,
                f"the arguments take {total_gib:,.1f} GiB or more, but {self._soc.name} has "
                f"{self._soc.hbm.size_gib:g} GiB of memory",
            )


def _as_array(name: str, tensor: Any, dtype: DataType) -> Array:
    """The tensor's bytes. A torch tensor is viewed as integers, since NumPy has no bfloat16."""
    if isinstance(tensor, np.ndarray):
        return tensor
    if tensor.device.type != "cpu":
        raise KernelError(Kind.USAGE, f"argument {name} is on {tensor.device}; pass a CPU tensor")
    array: Array = tensor.detach().view(getattr(sys.modules["torch"], f"int{dtype.bits}")).numpy()
    return array
