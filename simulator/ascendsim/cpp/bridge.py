"""Runs native code, and makes the calls that it asks for."""

import struct
from functools import partial
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

from ascendsim.api.tensor import Pointer
from ascendsim.core.core import Core
from ascendsim.cpp.addresses import Addresses
from ascendsim.cpp.native import Coroutine, native
from ascendsim.cpp.records import Handles, Reader, Target, target_named
from ascendsim.cpp.toolchain.uses import SHIFT, Use
from ascendsim.cpp.unknown_values import passing_on, require_data
from ascendsim.errors import KernelError, Kind
from ascendsim.source import UNKNOWN, Called, Location, callers_of, way_out

if TYPE_CHECKING:
    from ascendsim.cpp.library import Library

_MOST_KEPT = 1 << 15
_WORD = (1 << 64) - 1
_NUMBER = struct.Struct("Qd").pack_into


class _Call(NamedTuple):
    site: Location
    target: Target
    arguments: list[Any]
    keywords: dict[str, Any]
    wants_number: int
    use: Use


class Bridge:
    """Serves the host, or all the cores of a launch that run one library.

    Kernels make the same few calls again and again, so each distinct record is read only once.
    """

    def __init__(self, library: "Library", addresses: Addresses, launched_at: Location = UNKNOWN):
        self.library = library
        self.addresses = addresses
        self.site: Location = UNKNOWN
        self.use = Use.MAY_STEER  # of the result of the call that has got the bridge
        self.wait_loops: dict[tuple[Location, ...], bool] = {}  # by a load's chain of calls
        self.turns = 0  # of the host's loops
        self._launched_at = launched_at
        self._handles = Handles()
        self._reader = Reader(addresses, self._handles)
        self._calls: dict[bytes, _Call] = {}

    def run(self, coroutine: Coroutine, core: Core | None = None) -> int:
        """Until the coroutine's function returns; the result is that function's."""
        resume, handle, calls = native().ascendsim_resume, coroutine.handle, self._calls
        record, operations = coroutine.record, coroutine.operations
        try:
            while size := resume(handle):
                key = record[:size].tobytes()
                call = calls.get(key) or self._read(key, core)
                site, (function, context, _, _), arguments, keywords, wants_number, use = call
                self.site = site
                if core is not None:
                    core.site = site
                    core.operations += operations[0]
                if not context:
                    result = function(*arguments, **keywords)
                elif context == "bridge":
                    self.use = use
                    result = function(self, *arguments, **keywords)
                elif core is None:
                    raise KernelError(Kind.USAGE, "this call works only inside a kernel")
                else:
                    result = function(core, *arguments, **keywords)
                if result is not None:
                    self._give(result, coroutine.result)
                elif wants_number:
                    require_data(use)
                    _NUMBER(coroutine.result, 0, 1, 1)
                else:
                    _NUMBER(coroutine.result, 0, 0, 0)
        except KernelError as error:
            error.place(core.site if core else self.site)
            raise
        if core is not None:
            core.operations += operations[0]
        return int.from_bytes(coroutine.result[:4], "little", signed=True)

    def _read(self, record: bytes, core: Core | None) -> _Call:
        words, reader = memoryview(record).cast("Q").tolist(), self._reader
        name, wants_number, depth = words[:3]
        frames = words[3 : 3 + depth]
        use = Use(frames[0] >> SHIFT) if frames else Use.MAY_STEER
        site = self.library.site(tuple(each % (1 << SHIFT) for each in frames))
        if outer := way_out(self._launched_at):  # a library has made the launch too
            site = Called.within(site, (*callers_of(site), *outer))
        self.site = site
        if core is not None:
            core.site = site
        target, reader.is_lasting = reader.constant(target_named, name), True
        arguments, keywords = reader.values(iter(words[3 + depth :])), {}
        if target.keywords:
            keywords = dict(zip(target.keywords, arguments[target.positional :], strict=False))
            del arguments[target.positional :]
        if target.context == "core" and any(type(x) is float and isnan(x) for x in arguments):
            target = target._replace(function=partial(passing_on, target.function))
        call = _Call(site, target, arguments, keywords, wants_number, use)
        if reader.is_lasting:
            if len(self._calls) >= _MOST_KEPT:
                self._calls.clear()
            self._calls[record] = call
        return call

    def _give(self, result: Any, words: memoryview) -> None:
        """A number goes as an integer and as a double, and a tuple as a word for each item."""
        if (
            isinstance(result, tuple | list)
            and not isinstance(result, Pointer)
            and not hasattr(result, "_fields")
        ):
            for i, item in enumerate(result):
                is_float = isinstance(item, float)
                struct.pack_into(
                    "d" if is_float else "Q", words, 8 * i, item if is_float else self._word(item)
                )
        elif isinstance(result, float):
            _NUMBER(words, 0, int(result) & _WORD if abs(result) < 2**64 else 0, result)
        else:
            _NUMBER(words, 0, self._word(result), result if isinstance(result, int) else 0)

    def _word(self, value: Any) -> int:
        if isinstance(value, int):
            return value & _WORD
        if isinstance(value, Pointer):
            return self.addresses.address_of(value)
        return self._handles.number(value)
