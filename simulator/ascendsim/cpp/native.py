"""The coroutines of runtime/runtime.c."""

import ctypes
from collections.abc import Sequence
from ctypes import c_size_t, c_uint64, c_void_p
from functools import cache
from typing import Self

from ascendsim.cpp.toolchain.build import runtime

_RESULT_WORDS = 64
_RECORD_WORDS = 3 + 24 + 1024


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
    return library


def memory_at(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address) if size else b"").cast("B")


class Coroutine:
    """A native stack, which runs one function after another."""

    def __init__(self) -> None:
        self.handle: int = native().ascendsim_create()
        if not self.handle:
            raise MemoryError("there is no memory for the stack of a core")
        shared = memory_at(self.handle, 8 * (_RESULT_WORDS + 1 + _RECORD_WORDS))
        self.result = shared[: 8 * _RESULT_WORDS]
        self.operations = shared[8 * _RESULT_WORDS :].cast("Q")[:1]
        self.record = shared[8 * (_RESULT_WORDS + 1) :]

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
