"""Raw device memory, which here is memory of the host."""

import ctypes
from typing import Any

from ascendsim.asc.lib.runtime.support import MemcpyKind, Memory
from ascendsim.errors import InputError

__all__ = ["copy_data_from_device", "copy_data_to_device", "free", "free_mem", "malloc", "memcpy"]

_blocks: dict[int | None, ctypes.Array[ctypes.c_char]] = {}


def malloc(size: int, memory_type: object = None, policy: object = None) -> Memory:
    if size < 1:
        raise InputError(f"malloc takes a size above 0, not {size}")
    block = ctypes.create_string_buffer(size)
    _blocks[ctypes.addressof(block)] = block
    return Memory(ctypes.addressof(block))


def free(mem_handle: Memory) -> None:
    if _blocks.pop(mem_handle.value, None) is None:
        raise InputError("free got memory that is not from malloc, or has already been freed")


def free_mem() -> None:
    _blocks.clear()


def memcpy(
    mem_dst_handle: Any, dst_nbytes: int, mem_src_handle: Any, src_nbytes: int, kind: MemcpyKind
) -> None:
    if not 0 < src_nbytes <= dst_nbytes:
        raise InputError(f"memcpy cannot put {src_nbytes} bytes into {dst_nbytes}")
    sides = MemcpyKind(kind).name.removeprefix("RT_MEMCPY_").split("_TO_")
    for side, handle in zip(sides, (mem_src_handle, mem_dst_handle), strict=True):
        if side == "DEVICE":
            _check_inside(ctypes.cast(handle, Memory).value or 0, src_nbytes)
    ctypes.memmove(mem_dst_handle, mem_src_handle, src_nbytes)


def _check_inside(address: int, size_bytes: int) -> None:
    if not any(0 <= address - ctypes.addressof(x) <= len(x) - size_bytes for x in _blocks.values()):
        raise InputError(f"{size_bytes} bytes at {address:#x} are not memory from malloc")


def copy_data_to_device(src_mem_handle: Any, nbytes: int) -> Memory:
    handle = malloc(nbytes)
    memcpy(handle, nbytes, src_mem_handle, nbytes, MemcpyKind.RT_MEMCPY_HOST_TO_DEVICE)
    return handle


def copy_data_from_device(mem_dst_handle: Any, mem_src_handle: Memory, nbytes: int) -> None:
    memcpy(mem_dst_handle, nbytes, mem_src_handle, nbytes, MemcpyKind.RT_MEMCPY_DEVICE_TO_HOST)
