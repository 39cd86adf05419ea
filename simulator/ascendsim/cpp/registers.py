"""Reads the record of a vector function that runtime/recording.h has made, and runs it."""

import ctypes
import struct
from functools import cache
from typing import NoReturn

import numpy as np

from ascendsim.api.debug.dumps import as_text
from ascendsim.api.reg.functions import CheckedFunction, Form, Machine, RegisterInstruction, form_of
from ascendsim.api.tensor import Pointer
from ascendsim.core.core import Core, running_core
from ascendsim.core.registers.vector import Registers
from ascendsim.cpp.bridge import Bridge
from ascendsim.cpp.library import Library
from ascendsim.cpp.toolchain.uses import SHIFT
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import UINT8, Array, DataType
from ascendsim.source import UNKNOWN

_ENTRY = struct.Struct("QQ6Iii")
_FORM = struct.Struct("QQQi3i")
_ABSENT = 2**32 - 1
_MOST_KEPT = 256


class _Functions:
    """The functions that a launch has seen, by their records."""

    def __init__(self, launch: object):
        self.known: dict[bytes, CheckedFunction] = {}


class _Call:
    """The function that a core is in."""

    def __init__(self, core: Core):
        self.site = UNKNOWN
        self.base = 0  # of the numbers of its values
        self.so_far: Machine | None = None


def begin(core: Core) -> None:
    core.state(_Call).site = core.site


def end(bridge: Bridge, entries: memoryview, scalars: memoryview, base: int) -> None:
    core = _core()
    core.site = core.state(_Call).site
    known, record = core.launch.state(_Functions).known, entries.tobytes()
    if (function := known.get(record)) is None:
        if len(known) >= _MOST_KEPT:
            del known[next(iter(known))]
        function = known[record] = _function(bridge.library, record, core)
    function.issue(core, _numbers(scalars))


def rehearse(bridge: Bridge, entries: memoryview, scalars: memoryview, base: int) -> None:
    core = _core()
    call, function = core.state(_Call), _function(bridge.library, entries.tobytes(), core)
    call.base, call.so_far = base, function.rehearse(core, _numbers(scalars))


def load(core: Core, address: int, into: memoryview) -> None:
    into[:] = _so_far(core).ub[address : address + len(into)].tobytes()


def dump_ub(core: Core, start: Pointer, desc: int, count: int) -> None:
    _dump(core, desc, "UB", _so_far(core).ub[start.address :], start.dtype, count)


def dump_register(core: Core, value: int, dtype: DataType, desc: int, count: int) -> None:
    _dump(core, desc, "REG", _so_far(core).register(value - core.state(_Call).base), dtype, count)


def _dump(core: Core, desc: int, position: str, data: Array, dtype: DataType, count: int) -> None:
    core.catch_up()
    values = ", ".join(as_text(data[: count * dtype.size_bytes].view(dtype.numpy)))
    print(f"DumpTensor: desc={desc}, data_type={dtype}, position={position}\n[{values}]")


def _so_far(core: Core) -> Machine:
    if (machine := core.state(_Call).so_far) is None:
        message = "this depends on tensor data, which timing-only mode does not compute"
        raise KernelError(Kind.USAGE, f"{message}. Run the kernel with values")
    return machine


def vector_mask(core: Core) -> tuple[int, int]:
    high, low = divmod(core.state(Registers).mask, 2**64)
    return low, high


def refuse_call() -> NoReturn:
    message = (
        "a vector function can make only calls of the register language: move this one out of it"
    )
    raise KernelError(Kind.USAGE, message)


def refuse_outside() -> NoReturn:
    message = "a register call works only inside a `__simd_vf__` function or a `__VEC_SCOPE__`"
    raise KernelError(Kind.USAGE, message)


def refuse_pointer() -> NoReturn:
    raise KernelError(
        Kind.USAGE, "a vector function can access only the UB, but this pointer lies elsewhere"
    )


def refuse_length(most: int) -> NoReturn:
    raise KernelError(Kind.LIMIT, f"the vector function has not ended after {most:,} instructions")


def _core() -> Core:
    core = running_core()
    assert core is not None
    return core


def _numbers(scalars: memoryview) -> Array:
    return np.frombuffer(scalars.tobytes(), np.uint64)


def _function(library: Library, record: bytes, core: Core) -> CheckedFunction:
    program = []
    for form, frame, a, b, c, mask, old, second_old, address, count in _ENTRY.iter_unpack(record):
        site = library.site((frame % 2**SHIFT,))
        sources = tuple(x for x in (a, b, c) if x != _ABSENT)
        try:
            own = _form(form) if form else _SCALAR_ACCESSES[count < 0]
        except KernelError as error:
            error.place(site)
            raise
        masked = None if mask == _ABSENT else mask
        size = count if form else abs(count)
        program.append(
            RegisterInstruction(own, site, sources, masked, (old, second_old), address, size)
        )
    return CheckedFunction(program, core.soc)


@cache
def _form(address: int) -> Form:
    """Libraries stay loaded, so an address always means the same."""
    *texts, merges, first, second, third = _FORM.unpack(ctypes.string_at(address, _FORM.size))
    name, dtype, source = (ctypes.string_at(each).decode() for each in texts)
    return form_of(name, DataType(dtype), DataType(source), bool(merges), (first, second, third))


_SCALAR_ACCESSES = [
    form_of(f"accesses:scalar_{x}", UINT8, UINT8, False, ()) for x in ("load", "store")
]
