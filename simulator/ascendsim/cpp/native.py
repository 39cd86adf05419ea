"""The coroutines of runtime/runtime.c."""

import ctypes
import struct
from collections.abc import Sequence
from ctypes import c_int64, c_size_t, c_uint64, c_void_p
from functools import cache
from itertools import accumulate, pairwise
from typing import Self

from ascendsim.cpp.toolchain.build import runtime

_RESULT_WORDS = 64
_RECORD_WORDS = 3 + 24 + 1024
_MOST_HITS = 1024
_STRETCH = struct.Struct("IIq")
MEMO_BYTES = 8 << 14
TRAIL_IS_FULL = 1  # in place of a record's size


@cache
def native() -> ctypes.CDLL:
    library = ctypes.CDLL(str(runtime() / "runtime.so"), ctypes.RTLD_GLOBAL)
    library.ascendsim_create.restype = c_void_p
    library.ascendsim_destroy.argtypes = [c_void_p]
    library.ascendsim_prepare.argtypes = [
        c_void_p,
        c_void_p,
        c_uint64,
        c_uint64,
        c_void_p,
        c_void_p,
    ]
    library.ascendsim_resume.argtypes, library.ascendsim_resume.restype = [c_void_p], c_size_t
    library.ascendsim_recall.argtypes = library.ascendsim_forget.argtypes = [c_void_p]
    library.ascendsim_remember.argtypes = [c_void_p, *[c_int64] * 5]
    library.ascendsim_digest.argtypes, library.ascendsim_digest.restype = [c_void_p], c_uint64
    return library


def memory_at(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address) if size else b"").cast("B")


class Coroutine:
    """A native stack, which runs one function after another."""

    def __init__(self) -> None:
        self.handle: int = native().ascendsim_create()
        if not self.handle:
            raise MemoryError("there is no memory for the stack of a core")
        ends = list(
            accumulate((0, _RESULT_WORDS, 1, _RECORD_WORDS, 1, 1, 2, _MOST_HITS, 2 * _MOST_HITS, 3))
        )
        shared = memory_at(self.handle, 8 * ends[-1])
        parts = [shared[8 * start : 8 * end] for start, end in pairwise(ends)]
        self.result, self.record, self._hits, self._stretches = (parts[i] for i in (0, 2, 6, 7))
        self.operations, self.memo, self.node, self.counts, self.prices = (
            parts[i].cast("Q") for i in (1, 3, 4, 5, 8)
        )

    def take_trail(self) -> list[tuple[bytes, int]]:
        """The hits of each stretch, and how far its copy lies from where it was recorded."""
        counts = self.counts
        hits = self._hits[: 8 * counts[0]].tobytes()
        stretches = _STRETCH.iter_unpack(self._stretches[: _STRETCH.size * counts[1]])
        counts[0] = counts[1] = 0
        return [(hits[first:end], shift) for first, end, shift in stretches]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        native().ascendsim_destroy(self.handle)

    def prepare(
        self,
        entry: int,
        first: int = 0,
        second: int = 0,
        place: Sequence[int] = (),
        ranges: int = 0,
    ) -> None:
        """`place` is a core's block, blocks, sub-block and sub-blocks. The host has none."""
        numbers = (ctypes.c_int64 * 4)(*place) if place else None
        native().ascendsim_prepare(self.handle, entry, first, second, numbers, ranges)
