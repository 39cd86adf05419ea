"""The bytes of the host's tensors that timing-only launches have stored to, and so left wrong.

All other bytes are what a device would hold too. A kernel may read them: its tiling data, for one.
"""

from bisect import bisect_left, bisect_right
from typing import Any
from weakref import ref

import numpy as np


class Stretches:
    """A set of addresses."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # starts and ends in turn, in order

    def add(self, start: int, end: int) -> None:
        self._set(start, end, True)

    def remove(self, start: int, end: int) -> None:
        self._set(start, end, False)

    def meets(self, start: int, end: int) -> bool:
        after = bisect_right(self._edges, start)
        return after % 2 == 1 or after < bisect_left(self._edges, end)

    def _set(self, start: int, end: int, inside: bool) -> None:
        if start < end:
            first, last = bisect_left(self._edges, start), bisect_right(self._edges, end)
            edges = ((first, start), (last, end))
            self._edges[first:last] = [edge for i, edge in edges if i % 2 != inside]


class Uncomputed:
    """Lasts for a simulation, since one launch's output is the next one's input."""

    def __init__(self) -> None:
        self._by_owner: dict[int, tuple[ref[Any], Stretches]] = {}

    def of(self, tensor: Any) -> Stretches:
        """By the host's addresses. Views of one array or torch tensor share them."""
        owner = getattr(tensor, "_base", None)
        owner = tensor if owner is None else owner
        while isinstance(getattr(owner, "base", None), np.ndarray):
            owner = owner.base
        known, key = self._by_owner, id(owner)
        if key not in known:
            known[key] = ref(owner, lambda _: known.pop(key, None)), Stretches()
        return known[key][1]
