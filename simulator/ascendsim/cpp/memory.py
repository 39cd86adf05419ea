"""The scalar unit's loads and stores, through a tensor or a raw pointer. They move plain bits."""

from collections.abc import Iterator

from ascendsim.api.memory import scalar_access
from ascendsim.api.tensor import Pointer
from ascendsim.core.core import Core, running_core
from ascendsim.cpp.bridge import Bridge
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import UINT8, UINT16, UINT32, UINT64

_WIDEST_FIRST = (UINT64, UINT32, UINT16, UINT8)


def get_value(core: Core, element: Pointer, into: memoryview) -> None:
    for piece, part in _pieces(element, into):
        value = scalar_access.load(core, piece)
        if value is None:
            raise KernelError(
                Kind.USAGE,
                "this load depends on tensor data, which timing-only mode does not compute. Run "
                "the kernel with values",
            )
        part[:] = int(value).to_bytes(len(part), "little")


def set_value(core: Core, element: Pointer, data: memoryview) -> None:
    for piece, part in _pieces(element, data):
        scalar_access.store(core, piece, int.from_bytes(part, "little"))


def load(bridge: Bridge, address: int, into: memoryview) -> None:
    get_value(_core(), bridge.addresses.pointer(UINT8, address), into)


def store(bridge: Bridge, address: int, data: memoryview) -> None:
    set_value(_core(), bridge.addresses.pointer(UINT8, address), data)


def _core() -> Core:
    core = running_core()
    assert core is not None
    return core


def _pieces(start: Pointer, data: memoryview) -> Iterator[tuple[Pointer, memoryview]]:
    """A struct is moved in the widest aligned words."""
    done = 0
    while done < len(data):
        address, left = start.address + done, len(data) - done
        word = next(x for x in _WIDEST_FIRST if x.size_bytes <= left and not address % x.size_bytes)
        yield start.plus_bytes(done).as_type(word), data[done : done + word.size_bytes]
        done += word.size_bytes
