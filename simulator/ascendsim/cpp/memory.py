"""The scalar unit's loads and stores, through a tensor or a raw pointer. They move plain bits."""

from collections.abc import Iterator
from contextlib import nullcontext

from ascendsim.api.memory import scalar_access
from ascendsim.api.tensor import Pointer, Space
from ascendsim.core.arguments import known_bytes
from ascendsim.core.core import Core, running_core
from ascendsim.cpp.bridge import Bridge
from ascendsim.cpp.statements import is_in_wait_loop
from ascendsim.cpp.toolchain.uses import Use
from ascendsim.cpp.unknown_values import STAND_IN_BYTE, Uninitialised, passing_on, require_data
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import UINT8, UINT16, UINT32, UINT64
from ascendsim.source import Location, callers_of

_WORDS = {each.size_bytes: each for each in (UINT64, UINT32, UINT16, UINT8)}


def get_value(bridge: Bridge, element: Pointer) -> int:
    return _load(bridge, _as_word(element))


def set_value(core: Core, element: Pointer, bits: int) -> None:
    if core.has_values and core.state(Uninitialised).is_stored(element, bits):
        passing_on(scalar_access.store, core, _as_word(element), bits)
    else:
        scalar_access.store(core, _as_word(element), bits)


def load(bridge: Bridge, address: int, into: memoryview) -> None:
    for word, part in _words(bridge.addresses.pointer(UINT8, address), into):
        part[:] = _load(bridge, word).to_bytes(len(part), "little")


def store(bridge: Bridge, address: int, data: memoryview) -> None:
    for word, part in _words(bridge.addresses.pointer(UINT8, address), data):
        set_value(_core(), word, int.from_bytes(part, "little"))


def _load(bridge: Bridge, word: Pointer) -> int:
    core, use, size = _core(), bridge.use, word.dtype.size_bytes
    polls = word.space is Space.GM and use is not Use.DATA and _is_polling(bridge, core.site)
    with core.polling() if polls else nullcontext():
        value = scalar_access.load(core, word)
    if value is not None:
        core.state(Uninitialised).loaded(word, int(value), use)
        return int(value)
    if word.space not in core.spaces:  # the other kind of core makes this load
        return 0
    if (data := known_bytes(word, size)) is None:
        require_data(use)
        data = bytes([STAND_IN_BYTE] * size)
    return int.from_bytes(data, "little")


def _is_polling(bridge: Bridge, site: Location) -> bool:
    """Whether a load is in a loop that waits, in the nearest function that has a loop around it."""
    chain = (site, *callers_of(site))
    if chain not in bridge.wait_loops:
        loops = (waits for waits in map(is_in_wait_loop, chain) if waits is not None)
        bridge.wait_loops[chain] = next(loops, False)
    return bridge.wait_loops[chain]


def _core() -> Core:
    if (core := running_core()) is None:
        raise KernelError(Kind.USAGE, "this call works only inside a kernel")
    return core


def _as_word(element: Pointer) -> Pointer:
    return element.as_type(_WORDS[max(element.dtype.bits // 8, 1)])


def _words(start: Pointer, data: memoryview) -> Iterator[tuple[Pointer, memoryview]]:
    """A struct is moved in the widest aligned words."""
    done = 0
    while done < len(data):
        address, left = start.address + done, len(data) - done
        size = next(each for each in _WORDS if each <= left and not address % each)
        yield start.plus_bytes(done).as_type(_WORDS[size]), data[done : done + size]
        done += size
