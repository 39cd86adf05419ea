"""The bytes of one core's local memories, and its access to GM."""

from collections.abc import Iterable

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import ResultRegisters
from ascendsim.isa.operands import Pointer, Region, Space, capacity_bytes
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc

# All ones is NaN in every floating type, so reading what nothing wrote does not pass for zero.
UNINITIALISED_BYTE = 0xFF
_COMBINE: dict[str, np.ufunc] = {"add": np.add, "max": np.maximum, "min": np.minimum}


def remote_name(space: Space, core: str) -> str:
    """What one core's memory is called when another reaches into it."""
    return f"the {space.name} of {core}"


class CoreMemory:
    """Local accesses are checked before they get here. In GM, stray reads give zero and stray
    writes are dropped, so the host's memory is never touched."""

    def __init__(self, soc: Soc):
        self.results = ResultRegisters()
        self._soc = soc
        self._local: dict[Space, Array] = {}

    def local(self, space: Space) -> Array:
        if space not in self._local:
            self._local[space] = np.full(
                capacity_bytes(space, self._soc), UNINITIALISED_BYTE, np.uint8
            )
        return self._local[space]

    def arrays(self) -> Iterable[Array]:
        """The local memories that are in use."""
        return self._local.values()

    def forget(self) -> None:
        """A block cannot count on what the one before it has left."""
        self.results = ResultRegisters()
        for data in self._local.values():
            data.fill(UNINITIALISED_BYTE)

    def elements(self, base: Pointer) -> Array:
        data = self._bytes(base)
        count = (len(data) - base.address) // base.dtype.size_bytes
        return np.ndarray(count, base.dtype.numpy, data, base.address)

    def read(self, region: Region) -> Array:
        base, row_bytes, rows, pitch_bytes = region
        data, start, dtype = self._bytes(base), base.address, base.dtype.numpy
        if start >= 0 and start + (rows - 1) * pitch_bytes + row_bytes <= len(data):
            shape, strides = (rows, row_bytes // dtype.itemsize), (pitch_bytes, dtype.itemsize)
            return np.ndarray(shape, dtype, data, start, strides)
        addresses = region.addresses()
        inside = (addresses >= 0) & (addresses < len(data))
        values = np.zeros(addresses.shape, np.uint8)
        values[inside] = data[addresses[inside]]
        return values.view(region.base.dtype.numpy)

    def write(self, region: Region, values: Array) -> None:
        data = self._bytes(region.base)
        if not data.flags.writeable:
            name = region.base.allocation.name if region.base.allocation else "memory"
            raise KernelError(Kind.USAGE, f"the kernel writes to {name}, a read-only array")
        base, row_bytes, count, _ = region
        start = base.address
        is_plain = count == 1 and base.atomic is None and values.nbytes == row_bytes
        if is_plain and 0 <= start <= len(data) - row_bytes:
            np.ndarray(values.shape, values.dtype, data, start)[...] = values
            return
        rows = np.ascontiguousarray(values).reshape(region.rows, -1).view(np.uint8)
        if (atomic := region.base.atomic) is not None:
            before = self.read(region._replace(base=region.base.as_type(atomic.dtype)))
            rows = _COMBINE[atomic.operation](before, rows.view(before.dtype)).view(np.uint8)
        if _inside(region, data):
            _window(region, data)[...] = rows
            return
        addresses = region.addresses()
        inside = (addresses >= 0) & (addresses < len(data))
        data[addresses[inside]] = rows[inside]

    def _bytes(self, base: Pointer) -> Array:
        if base.allocation is None:
            return self.local(base.space)
        assert base.allocation.data is not None
        return base.allocation.data


def _inside(region: Region, data: Array) -> bool:
    return region.base.address >= 0 and region.end <= len(data)


def _window(region: Region, data: Array) -> Array:
    shape, strides = (region.rows, region.row_bytes), (region.pitch_bytes, 1)
    return np.ndarray(shape, np.uint8, data, region.base.address, strides)
