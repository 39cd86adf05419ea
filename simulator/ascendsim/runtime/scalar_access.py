"""`get_value` and `set_value`: the scalar unit's own way to the UB and, through its cache, GM."""

from collections import OrderedDict

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import ScalarAccess
from ascendsim.runtime.core import Core

_LINE_BYTES = 64


class _DataCache:
    """Which lines of GM the scalar unit holds. It decides time only: values always come from GM."""

    def __init__(self, core: Core):
        self._capacity = core.soc.scalar.cache_kib * 1024 // _LINE_BYTES
        self._lines: OrderedDict[object, None] = OrderedDict()

    def misses(self, pointer: Pointer) -> bool:
        line = (pointer.allocation, pointer.address // _LINE_BYTES)
        absent = line not in self._lines
        self._lines[line] = None
        self._lines.move_to_end(line)
        if len(self._lines) > self._capacity:
            self._lines.popitem(last=False)
        return absent


def load(core: Core, pointer: Pointer) -> int | float | None:
    """The element's value, or None when only timing is simulated."""
    _access(core, ScalarAccess(pointer))
    if core.memory is None:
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
        access.cache_miss = core.state(_DataCache).misses(access.element)
    elif space is not Space.UB:
        raise KernelError(Kind.USAGE, f"{access.name} reaches the UB and GM, but not {space.name}")
    core.issue(access)
