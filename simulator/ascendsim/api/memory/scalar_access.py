"""`get_value` and `set_value`: the scalar unit's own way to the UB and, through its cache, GM."""

from collections import OrderedDict

from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import CacheFlush, ScalarAccess

_LINE_BYTES = 64


class DataCache:
    """Which lines of GM the scalar unit holds. It decides time only: values always come from GM."""

    def __init__(self, core: Core):
        self._core = core
        self._capacity = core.soc.scalar.cache_kib * 1024 // _LINE_BYTES
        self._is_dirty: OrderedDict[object, bool] = OrderedDict()

    def touch(self, pointer: Pointer, is_store: bool = False) -> bool:
        """Bring a line in. Returns whether it was absent."""
        line = _line(pointer)
        was_dirty = self._is_dirty.pop(line, None)
        self._is_dirty[line] = bool(was_dirty or is_store)
        if len(self._is_dirty) > self._capacity:
            self._is_dirty.popitem(last=False)
        return was_dirty is None

    def flush(self, pointer: Pointer | None) -> None:
        """Drop one line, or all. Dirty ones are written back together, in the time of a miss."""
        lines = list(self._is_dirty) if pointer is None else [_line(pointer)]
        dirty = sum(self._is_dirty.pop(line, False) for line in lines)
        scalar = self._core.soc.scalar
        cycles = scalar.access_cycles + dirty + (scalar.cache_miss_cycles if dirty else 0)
        self._core.issue(CacheFlush(cycles, pointer))


def _line(pointer: Pointer) -> object:
    return pointer.allocation, pointer.address // _LINE_BYTES


def load(core: Core, pointer: Pointer) -> int | float | None:
    """The element's value, or None when only timing is simulated."""
    _access(core, ScalarAccess(pointer))
    if not core.has_values or core.memory is None:
        return None
    if pointer.space not in core.spaces:
        return 0
    value = core.memory.read(pointer.span(1))[0, 0]
    return float(value) if pointer.dtype.is_float() else int(value)


def store(core: Core, pointer: Pointer, value: float) -> None:
    _access(core, ScalarAccess(pointer, value))


def _access(core: Core, access: ScalarAccess) -> None:
    space = access.element.space
    if space is Space.GM:
        access.cache_miss = core.state(DataCache).touch(access.element, access.value is not None)
    elif space is not Space.UB:
        raise KernelError(
            Kind.USAGE, f"{access.name} can access the UB and GM, but not {space.name}"
        )
    core.issue(access)
