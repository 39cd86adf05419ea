"""Stops a kernel that will never end, long before the limit on instructions does.

Each time that a launch has run twice as long, a front end hands in samples of a core's state, at
the turns of its loops. A core that comes back to a state runs for ever, unless another core changes
what it reads. So with values, all cores that can still run have to repeat, and leave GM as it is.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from ascendsim.core.arguments import allocations
from ascendsim.core.state import is_atom
from ascendsim.core.tripwire import ON_TOUCH
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Allocation
from ascendsim.soc import Soc

if TYPE_CHECKING:
    from ascendsim.core.core import Core

FIRST_SEARCH = 1 << 17  # instructions
_INSTRUCTIONS_PER_SAMPLE = 1024  # of a core in one search
_MOST_OBJECTS = 20_000


class _UnknownError(Exception):
    """An object may hold state that cannot be seen, as an iterator does."""


class _Walk:
    """Lists what can be reached from some objects. Tensor data is left out."""

    def __init__(self, core: "Core"):
        self.found: list[Any] = []
        self._numbers = {id(each): -1 for each in (core.launch, core.cores, *core.cores)}

    def add(self, value: Any) -> None:
        kind, found = type(value), self.found
        if is_atom(kind) or isinstance(value, float | np.generic):
            found.append(hex(value) if kind is int else repr(value))
        elif isinstance(value, tuple):
            found.append(len(value))
            for item in value:
                self.add(item)
        elif id(value) in self._numbers:
            found.append(self._numbers[id(value)])
        elif isinstance(value, Allocation | Soc | ModuleType):
            found.append(id(value))
        elif callable(value) and not hasattr(kind, "get_value"):  # a tensor can be called too
            found.append(getattr(value, "__qualname__", kind.__name__))
        elif len(found) > _MOST_OBJECTS:
            raise _UnknownError
        else:
            self._numbers[id(value)] = len(found)
            self.add(_contents(value))


def _contents(value: Any) -> tuple[Any, ...]:
    if isinstance(value, np.ndarray):
        return (crc32(np.ascontiguousarray(value).data),)
    if isinstance(value, dict):
        return tuple(each for each in value.items() if each[0] is not ON_TOUCH)
    if isinstance(value, list | set | frozenset | deque):
        return tuple(value)
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    if not (slots or hasattr(value, "__dict__")):
        raise _UnknownError
    return getattr(value, "__dict__", None), *(getattr(value, name, None) for name in slots)


class RepeatSearch:
    """One search. It samples a single core, and the others only once that one has repeated."""

    def __init__(self, instructions: int, earlier: "RepeatSearch | None", cores: Sequence["Core"]):
        self.is_over = False
        self._budget = instructions // _INSTRUCTIONS_PER_SAMPLE
        self._samples: dict[Core, int] = {}
        self._seen: dict[tuple[Core, Hashable], dict[int, int | None]] = {}
        self._repeating: set[Core] = set()
        self._waits = {core: core.awaits for core in cores}
        self._earlier_waits = earlier._waits if earlier else {}

    def leave(self, core: "Core", loop: Hashable) -> None:
        """A loop starts anew, so what surrounds it has moved on."""
        self._seen.pop((core, loop), None)

    def sample(self, core: "Core", loop: Hashable, variables: Callable[[], Any]) -> None:
        """`variables` gives all that the kernel itself keeps, inside this loop."""
        if core in self._repeating or (
            self._samples and not self._repeating and core not in self._samples
        ):
            return
        self._samples[core] = self._samples.get(core, 0) + 1
        walk = _Walk(core)
        try:
            walk.add((variables(), core.pieces.objects))
        except (_UnknownError, RecursionError):
            self.is_over = True
            return
        seen, state = self._seen.setdefault((core, loop), {}), hash(tuple(walk.found))
        # Tensor data takes long to read, and so is compared only once all else has come back.
        data = _data(core) if state in seen else None
        if data is not None and data == seen[state]:
            self._repeating.add(core)
            self._judge(core)
        elif seen.get(state) is not None or self._samples[core] > self._budget:
            self.is_over = True
        seen[state] = data

    def _judge(self, core: "Core") -> None:
        def cannot_help(other: "Core") -> bool:
            is_stuck = other.awaits % 2 and other.awaits == self._earlier_waits.get(other)
            return bool(other in self._repeating or other.has_ended or is_stuck)

        if not core.has_values or all(map(cannot_help, core.cores)):
            raise KernelError(
                Kind.LIMIT,
                "the kernel will never end: this loop has come back to the same variables and the "
                "same data, and no other core is going to change them",
            )


def _data(core: "Core") -> int:
    if (memory := core.memory) is None:
        return 0
    arrays = [*memory.arrays(), *(each.data for each in allocations() if each.data is not None)]
    return hash(tuple(crc32(each.data) for each in arrays))
