"""The enumerations of the kernel API."""

from contextlib import suppress
from enum import Enum, IntEnum
from operator import index
from typing import Any, TypeVar

from ascendsim.api.enums import (
    AtomicDtype,
    AtomicOp,
    CacheLine,
    CacheMode,
    CacheRwMode,
    DataFormat,
    DcciDst,
    HardEvent,
    Hardware,
    MemDsbT,
    PipeID,
    pad_t,
)
from ascendsim.api.memory.buffers import TPosition
from ascendsim.errors import KernelError, Kind

__all__ = [
    "AtomicDtype",
    "AtomicOp",
    "CacheLine",
    "CacheMode",
    "CacheRwMode",
    "DataFormat",
    "DcciDst",
    "HardEvent",
    "Hardware",
    "MemDsbT",
    "PipeID",
    "TPosition",
    "pad_t",
]

E = TypeVar("E", bound=IntEnum)


def member(value: Any, kind: type[E], role: str) -> E:
    """An argument that is a member of `kind`, or its number. A member of another enumeration is a
    number too, but never the one that was meant."""
    if type(value) is kind:
        return value
    if not isinstance(value, Enum):
        with suppress(TypeError, ValueError):
            return kind(index(value))
    given = f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)
    raise KernelError(Kind.USAGE, f"{role} must be a {kind.__name__}, not {given}")
