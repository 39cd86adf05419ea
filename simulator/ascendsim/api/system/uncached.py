"""Scalar accesses that go past the data cache: plain ones, and the 950's atomic ones.

Cores use them to signal each other, so a load is ordered after the stores that it sees.
"""

from collections.abc import Callable

from ascendsim.api.fields import located
from ascendsim.core.core import Core
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import ScalarAccess
from ascendsim.numerics.rounding import wrap
from ascendsim.soc import support


def read_gm_by_pass_dcache(core: Core, addr: Pointer) -> float | None:
    support.require_types(core.soc, "read_gm_by_pass_dcache", addr.dtype)
    return _load(core, addr)


def write_gm_by_pass_dcache(core: Core, addr: Pointer, value: float) -> None:
    support.require_types(core.soc, "write_gm_by_pass_dcache", addr.dtype)
    _access(core, addr, value)


def atomic_add(core: Core, address: Pointer, value: float) -> float | None:
    """Like its kin, it returns what was there before."""
    return _update(core, "atomic_add", address, lambda old: old + value)


def atomic_max(core: Core, address: Pointer, value: float) -> float | None:
    return _update(core, "atomic_max", address, lambda old: max(old, value))


def atomic_min(core: Core, address: Pointer, value: float) -> float | None:
    return _update(core, "atomic_min", address, lambda old: min(old, value))


def atomic_exch(core: Core, address: Pointer, value: float) -> float | None:
    return _update(core, "atomic_exch", address, lambda old: value)


def atomic_cas(core: Core, address: Pointer, value1: float, value2: float) -> float | None:
    return _update(core, "atomic_cas", address, lambda old: value2 if old == value1 else old)


def _update(
    core: Core, call: str, address: Pointer, change: Callable[[float], float]
) -> float | None:
    support.require_types(core.soc, call, address.dtype)
    core.catch_up()  # from here to the store, no other core runs
    is_inside = 0 <= located(address, "address", Space.GM).address < address.limit
    old = _value(core, address) if is_inside else None
    new = change(old or 0)
    with core.polling():
        _access(core, address, new if address.dtype.is_float() else wrap(int(new), address.dtype))
    return old


def _load(core: Core, address: Pointer) -> float | None:
    with core.polling():
        _access(core, address, None)
    return _value(core, address)


def _access(core: Core, address: Pointer, value: float | None) -> None:
    element = located(address, "address", Space.GM)
    core.issue(ScalarAccess(element, value, cache_miss=True, uncached=True))


def _value(core: Core, address: Pointer) -> float | None:
    if core.memory is None:
        return None
    value: float = core.memory.read(address.span(1))[0, 0].item()
    return value
