"""What C++ pointers into the device's memories point to.

Such pointers are not real: the host that follows one faults, as it would with a device, and a
kernel's loads and stores go through hooks. Each allocation in GM lies in a slot of its own, so a
pointer that has left its tensor is still known to have come from it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendsim.api.memory.buffers import TPosition, local_space
from ascendsim.api.tensor import Pointer, capacity_bytes
from ascendsim.core.arguments import GlobalMemory
from ascendsim.core.core import running_core
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import DataType

_LOCAL_BIT = 54  # as in LocalAddress of tensor.h
_SLOT_BITS = 39
_FIRST_SLOT = 1 << 55 - _SLOT_BITS
_MARGIN = 1 << _SLOT_BITS - 2


@dataclass
class Buffer:
    """`tensor` is an array, a torch tensor or a placeholder; None once it has been freed."""

    name: str
    address: int
    tensor: Any


class DeviceMemory:
    """The allocations that a program has made, or that stand for a launch's arguments."""

    def __init__(self) -> None:
        self._slots: list[Buffer] = []
        self._shared: list[Buffer] = []

    def add(self, name: str, tensor: Any) -> int:
        address = (_FIRST_SLOT + len(self._slots) << _SLOT_BITS) + _MARGIN
        self._slots.append(Buffer(name, address, tensor))
        return address

    def share(self, name: str, array: np.ndarray[Any, Any]) -> int:
        """The host reaches this one too, so it goes by its real address."""
        self._shared.append(Buffer(name, array.ctypes.data, array))
        return array.ctypes.data

    @property
    def used_bytes(self) -> int:
        return sum(each.tensor.nbytes for each in self._slots if each.tensor is not None)

    def buffer_at(self, address: int) -> Buffer | None:
        if 0 <= (slot := (address >> _SLOT_BITS) - _FIRST_SLOT) < len(self._slots):
            return self._slots[slot]
        live = (each for each in self._shared if each.tensor is not None)
        return next((x for x in live if 0 <= address - x.address <= x.tensor.nbytes), None)


class Addresses:
    """Turns addresses into pointers, for one launch. The host has no `memory`."""

    def __init__(self, device: DeviceMemory, memory: GlobalMemory | None = None):
        self.device = device
        self._memory = memory
        self._starts: dict[int, Pointer] = {}
        self._addresses: dict[object, int] = {}

    def local(self, dtype: DataType, position: int, address: int, limit: int = 0) -> Pointer:
        core = running_core()
        if core is None or not 0 < position <= max(TPosition):
            raise KernelError(Kind.USAGE, "the LocalTensor has no memory yet: allocate it")
        space = local_space(TPosition(position), core)
        address -= address >> 31 << 32  # an offset before the start of the memory
        return Pointer(space, address, dtype, limit or capacity_bytes(space, core.soc))

    def pointer(self, dtype: DataType, address: int, bypass_l2: int = 0) -> Pointer:
        if address >> _LOCAL_BIT == 1:
            return self.local(dtype, address >> 32 & 0xFF, address & 0xFFFF_FFFF)
        buffer = self.device.buffer_at(address)
        if self._memory is None:
            raise KernelError(Kind.USAGE, "this call works only inside a kernel")
        if buffer is None:
            return self._elsewhere(self._memory, address).as_type(dtype)
        if (start := self._starts.get(buffer.address)) is None:
            start = self._starts[buffer.address] = self._memory.bind(buffer.name, live(buffer))
            self._addresses[start.allocation] = buffer.address
        offset = address - buffer.address
        return Pointer(start.space, offset, dtype, start.limit, start.allocation, bool(bypass_l2))

    def address_of(self, pointer: Pointer) -> int:
        """Of a pointer into GM that a call returns."""
        allocation = pointer.allocation
        assert allocation is not None
        if allocation not in self._addresses:
            address = self._addresses[allocation] = self.device.add(allocation.name, None)
            self._starts[address] = pointer._replace(address=0)
        return self._addresses[allocation] + pointer.address

    def _elsewhere(self, memory: GlobalMemory, address: int) -> Pointer:
        """A table of a script's making holds the real addresses of its tensors."""
        if address < _MARGIN >> 16:
            message = (
                "this access goes through a null pointer, or a GlobalTensor that was never set"
            )
            raise KernelError(Kind.USAGE, f"{message}: the device would trap")
        try:
            return memory.find(address)
        except KernelError:
            message = (
                "this access lies in no memory of the device, which would trap. The pointer is "
                "the host's, was never set, or is far outside its tensor"
            )
            raise KernelError(Kind.USAGE, message) from None


def live(buffer: Buffer) -> Any:
    if buffer.tensor is None:
        raise KernelError(Kind.USAGE, f"`{buffer.name}` is used after it has been freed")
    return buffer.tensor
