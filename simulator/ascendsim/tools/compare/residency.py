"""Follows a profile's launches through L2, to tell which inputs each of them finds there.

A profile has no addresses. An input is taken to be an earlier result of the same size and type,
which stays in L2 until later traffic has pushed it out. A tensor that was only read, such as a
weight, is not followed, since the next layer's has the same shape.
"""

from collections import Counter, deque
from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple, TypeAlias

from ascendsim.soc import Soc
from ascendsim.tools.compare.tensors import Tensor

# A tensor as it is known here: its bytes and its type.
Footprint: TypeAlias = tuple[int, str]
NOTHING = "none"
_SMALLEST_BYTES = 1024  # scalars and shapes would split the cases, and hardly change a time


class _Result(NamedTuple):
    footprint: Footprint
    since_bytes: float  # the traffic of the whole profile, when the tensor began to be written


def footprints(tensors: Sequence[Tensor]) -> tuple[Footprint, ...]:
    return tuple((x.size_bytes, x.dtype) for x in tensors)


class Residency:
    def __init__(self, soc: Soc):
        self._size_bytes = soc.l2.size_mib * 2**20
        self._bytes_per_us = soc.l2.bytes_per_cycle * (soc.clock_mhz or 1000)
        self._traffic_bytes = 0.0
        self._results: deque[_Result] = deque()  # the oldest first
        self._held: Counter[Footprint] = Counter()

    def found(self, operands: Sequence[Footprint]) -> str | None:
        """The letters of those that L2 holds. None near the start of the profile, if the first may
        come from a launch that was not recorded."""
        if self._traffic_bytes < self._size_bytes and not self._held[operands[0]]:
            return None
        letters = zip(ascii_lowercase, self._hits(operands), strict=False)
        return "".join(letter for letter, is_hit in letters if is_hit) or NOTHING

    def follow(
        self, inputs: Sequence[Footprint], outputs: Sequence[Footprint], duration_us: float
    ) -> None:
        """A launch that is too short to move a whole tensor only picks from it, as from a cache of
        keys or a table of embeddings. Such a tensor is left out."""
        most = duration_us * self._bytes_per_us
        hits = self._hits(inputs)
        fetched = sum(x for (x, _), hit in zip(inputs, hits, strict=True) if x <= most and not hit)
        written = [each for each in outputs if _SMALLEST_BYTES <= each[0] <= most]
        own = sum(size for size, _ in written)
        self._traffic_bytes += fetched + own
        for each in written:  # as much of the inputs went through L2 beside the results
            self._results.append(_Result(each, self._traffic_bytes - own - min(fetched, own)))
            self._held[each] += 1
        oldest = self._traffic_bytes - self._size_bytes
        while self._results and self._results[0].since_bytes < oldest:
            self._held[self._results.popleft().footprint] -= 1

    def _hits(self, inputs: Sequence[Footprint]) -> list[bool]:
        """Two inputs that are alike need two results."""
        return [inputs[:i].count(x) < self._held.get(x, 0) for i, x in enumerate(inputs)]
