"""What L2 carries from one launch of a simulation to the next.

An array is known by the object that owns its bytes, so its views are the same memory, and a new
array at the address of a freed one is not. What the host writes between launches is not followed.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args
from weakref import ref

import numpy as np

from ascendsim.core.uncomputed import Stretches
from ascendsim.errors import InputError
from ascendsim.isa.operands import Allocation
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc
from ascendsim.timing.l2 import L2Cache, Left

L2Mode: TypeAlias = Literal["cold", "warm", "kept"]


def l2_mode(spelling: object) -> L2Mode:
    modes: tuple[L2Mode, ...] = get_args(L2Mode)
    for mode in modes:
        if str(spelling).strip().lower() == mode:
            return mode
    raise InputError(f"l2 is one of {', '.join(modes)} for your own kernels, not {spelling!r}")


@dataclass
class _Memory:
    """Of one owner. A kernel gets a strided view as a copy, which is a whole of its own."""

    owner: ref[Any]
    wholes: dict[object, Allocation] = field(default_factory=dict)
    written: dict[Allocation, Stretches] = field(default_factory=dict)


class L2History:
    def __init__(self, mode: L2Mode):
        self._mode = mode
        self._memories: dict[int, _Memory] = {}  # by the identity of a living owner
        self._written: dict[Allocation, Stretches] = {}  # for the wholes of this launch
        self._left: tuple[Left, ...] = ()
        self._chip = ""
        self._kernels: set[tuple[str, str]] = set()

    def place(self, allocation: Allocation, tensor: Any, array: Array | None) -> None:
        """Say where an argument lies in its owner's memory. A placeholder has no `array`."""
        owner = tensor if array is None else _owner(tensor)
        memories, key = self._memories, id(owner)
        if key not in memories:
            memories[key] = _Memory(ref(owner, lambda _: memories.pop(key, None)))
        memory, offset, size = memories[key], 0, allocation.size_bytes
        layout: object = None
        if array is not None:
            start, end = _bounds(owner)
            if array.flags.c_contiguous:
                offset, size = array.ctypes.data - start, end - start
            else:
                layout = array.ctypes.data - start, array.shape, array.strides
        if (whole := memory.wholes.get((layout, size))) is None:
            whole = memory.wholes[layout, size] = Allocation(allocation.name, size)
            memory.written[whole] = Stretches()
        elif self._mode == "kept":
            allocation.in_l2 = 0  # that was before its first launch
        self._written[whole] = memory.written[whole]
        if self._mode == "warm":
            allocation.in_l2 = 1
        else:
            allocation.within = whole, offset

    def has_code(self, kernel: str, soc: Soc) -> bool:
        """Whether the launch that comes now finds its code in the instruction caches."""
        was_run = (kernel, soc.name) in self._kernels
        self._kernels.add((kernel, soc.name))
        return self._mode == "warm" or (self._mode == "kept" and was_run)

    def left_on(self, soc: Soc) -> tuple[Left, ...]:
        """What the next launch finds."""
        return self._left if soc.name == self._chip else ()

    def end_launch(self, soc: Soc, cache: L2Cache) -> list[str]:
        """Returns the notes for the launch's report."""
        written, self._written = self._written, {}
        if self._mode == "kept":
            self._left, self._chip = cache.left(), soc.name
        if self._mode != "cold":
            return []
        names = [
            f"`{each.name}`"
            for each, whole, start, end in _spans(cache.fetched, written)
            if written[whole].meets(start, end)
        ]
        for _, whole, start, end in _spans(cache.dirty_allocations(), written):
            written[whole].add(start, end)
        if not names:
            return []
        return [
            f"This launch reads {', '.join(sorted(names))} from HBM, although an earlier launch "
            'wrote that through L2. Use --l2 kept, or l2="kept", to find it there as a device does.'
        ]


def _spans(
    allocations: set[Allocation], wholes: dict[Allocation, Stretches]
) -> list[tuple[Allocation, Allocation, int, int]]:
    placed = ((each, *each.within) for each in allocations if each.within)
    return [(x, whole, at, at + x.size_bytes) for x, whole, at in placed if whole in wholes]


def _owner(tensor: Any) -> Any:
    """The NumPy array or the torch storage that a tensor is a view of."""
    while isinstance(tensor, np.ndarray):
        if not (isinstance(tensor.base, np.ndarray) or hasattr(tensor.base, "untyped_storage")):
            return tensor
        tensor = tensor.base
    return tensor.untyped_storage()


def _bounds(owner: Any) -> tuple[int, int]:
    if isinstance(owner, np.ndarray):
        return np.lib.array_utils.byte_bounds(owner)
    return owner.data_ptr(), owner.data_ptr() + owner.nbytes()
