"""Doubtful bytes in GM, and whether they matter when the launch ends.

Kernels round their stores up to whole blocks. That is harmless if the next store covers the excess,
or if it is padding in a workspace, from which the launch loads only the rest.
"""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

import numpy as np

from ascendsim.isa.operands import Allocation, Footprint
from ascendsim.numerics.dtypes import Array

Cause = TypeVar("Cause", bound=Hashable)


class StrayBytes(Generic[Cause]):
    def __init__(self) -> None:
        # For each byte, the number of its cause if it is doubtful, and minus that if it is a sound
        # byte of the same store.
        self.marks: dict[Allocation, Array] = {}
        self._numbers: dict[Cause, int] = {}
        self._loaded: set[int] = set()

    def mark(self, store: Footprint, differs: Array, cause: Cause) -> None:
        tensor, number = (
            store.base.allocation,
            self._numbers.setdefault(cause, len(self._numbers) + 1),
        )
        assert tensor is not None
        if tensor not in self.marks:
            self.marks[tensor] = np.zeros(tensor.size_bytes, np.int16)
        marks, addresses = self.marks[tensor], store.addresses().ravel()
        inside = (addresses >= 0) & (addresses < len(marks))
        marks[addresses[inside]] = np.where(differs[inside], number, -number)

    def touch(self, footprint: Footprint, is_write: bool) -> None:
        """Any access to GM, before it is carried out."""
        base = footprint.base
        marks = self.marks.get(base.allocation) if base.allocation else None
        if marks is None or not marks[max(base.address, 0) : footprint.end].any():
            return
        addresses = footprint.addresses().ravel()
        addresses = addresses[(addresses >= 0) & (addresses < len(marks))]
        if not is_write:
            self._loaded.update(np.unique(marks[addresses]).tolist())
        elif base.atomic is None:
            marks[addresses] = 0

    def harmless(self) -> Iterator[Cause]:
        remaining = {int(x) for marks in self.marks.values() for x in np.unique(marks[marks > 0])}
        for cause, number in self._numbers.items():
            if number not in self._loaded and (number not in remaining or -number in self._loaded):
                yield cause
