"""The calls of include/acl/acl.h that need the simulator."""

import re
from typing import Any

import numpy as np

from ascendsim.cpp.addresses import live
from ascendsim.cpp.bridge import Bridge
from ascendsim.errors import KernelError, Kind
from ascendsim.session import current_simulation
from ascendsim.source import Location, callers_of
from ascendsim.source_text import source_lines

_INVALID_PARAMETER = 100000
_VARIABLE = re.compile(r"aclrtMalloc\w*\([^,]*?(\w+)\W*,|(\w+)\s*=[^=]*GmAlloc")


def malloc(bridge: Bridge, size: int) -> int:
    """0 if it is more than the chip has. New memory is zero, as it mostly is on a device."""
    if size > total_bytes():
        return 0
    return bridge.addresses.device.add(_name(bridge.site), np.zeros(size, np.uint8))


def total_bytes() -> int:
    return int(current_simulation().chip.hbm.size_gib * 2**30)


def free_bytes(bridge: Bridge) -> int:
    return total_bytes() - bridge.addresses.device.used_bytes


def malloc_shared(bridge: Bridge, size: int) -> int:
    return bridge.addresses.device.share(_name(bridge.site), np.zeros(size, np.uint8))


def free(bridge: Bridge, address: int) -> int:
    buffer = bridge.addresses.device.buffer_at(address)
    if buffer is None or buffer.address != address or buffer.tensor is None:
        return _INVALID_PARAMETER
    buffer.tensor = None
    return 0


def reach(bridge: Bridge, address: int, size: int) -> int:
    """The real address of `size` bytes. The host's own stay as they are."""
    if (buffer := bridge.addresses.device.buffer_at(address)) is None:
        return address
    array: np.ndarray[Any, Any] = live(buffer)
    offset = address - buffer.address
    if offset < 0 or offset + size > array.nbytes:
        message = f"bytes {offset} to {offset + size} of `{buffer.name}` are asked for"
        raise KernelError(Kind.USAGE, f"{message}, but it has {array.nbytes}")
    return array.ctypes.data + offset


def written(bridge: Bridge, address: int, size: int, source: int = 0) -> None:
    """The host has filled these bytes. A copy of what was not computed is not computed either."""
    uncomputed, device = current_simulation().uncomputed, bridge.addresses.device
    if uncomputed is None or (target := device.buffer_at(address)) is None:
        return
    start, stretches = reach(bridge, address, size), uncomputed.of(target.tensor)
    origin, first = device.buffer_at(source), reach(bridge, source, size)
    if origin is not None and uncomputed.of(origin.tensor).meets(first, first + size):
        stretches.add(start, start + size)
    else:
        stretches.remove(start, start + size)


def core_count(of_vector_cores: bool) -> int:
    cores = current_simulation().chip.cores
    return cores.vector if of_vector_cores else cores.cube


def soc_name(into: memoryview) -> None:
    name = current_simulation().chip.name.encode()[: len(into)]
    into[: len(name)] = name


def elapsed_us() -> float:
    return float(sum(launch.time_us or 0 for launch in current_simulation().launches))


def _name(site: Location) -> str:
    """The variable that gets the memory, where the line shows one."""
    line = "".join(source_lines(site.file)[site.line - 1 : site.line])
    found = None if callers_of(site)[1:] else _VARIABLE.search(line)
    return (found[1] or found[2]) if found else f"the memory from line {site.line}"
