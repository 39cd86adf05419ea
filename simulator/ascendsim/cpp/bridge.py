"""Runs native code, and makes the calls that it asks for."""

import struct
from collections.abc import Hashable
from functools import partial
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

from ascendsim.api.tensor import Pointer
from ascendsim.core.core import Core
from ascendsim.core.memo import RecordedCall
from ascendsim.core.state import Node, Piece
from ascendsim.cpp.addresses import Addresses
from ascendsim.cpp.hits import NativeMemo
from ascendsim.cpp.native import TRAIL_IS_FULL, Coroutine, native
from ascendsim.cpp.records import Handles, Reader, Target, target_named
from ascendsim.cpp.toolchain.uses import SHIFT, Use
from ascendsim.cpp.unknown_values import passing_on, require_data
from ascendsim.errors import KernelError, Kind
from ascendsim.source import UNKNOWN, Called, Location, callers_of, way_out

if TYPE_CHECKING:
    from ascendsim.cpp.library import Library

_MOST_KEPT = 1 << 15
_NEED_ONLY_USE = ("get_value",)  # of the bridge, and that is in their record
_KNOWN_RESULT_WORDS = 4
_WORD = (1 << 64) - 1
_NUMBER = struct.Struct("Qd").pack_into


class _Call(NamedTuple):
    site: Location
    target: Target
    arguments: list[Any]
    keywords: dict[str, Any]
    wants_number: int
    use: Use
    place: Hashable  # None if the memo cannot have it
    in_gm: Pointer | None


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
        self._memo: NativeMemo | None = None

    def run(self, coroutine: Coroutine, core: Core | None = None) -> int:
        """Until the coroutine's function returns; the result is that function's."""
        resume, handle, calls = native().ascendsim_resume, coroutine.handle, self._calls
        record, operations, counts = coroutine.record, coroutine.operations, coroutine.counts
        if core is not None:
            memo = self._memo = self._memo or NativeMemo(core.memo)
            coroutine.memo[0], coroutine.node[0] = memo.address, 0
            scalar = core.soc.scalar
            prices = scalar.turn_cycles, scalar.divide_cycles, scalar.stack_access_cycles
            for place, cycles in enumerate(prices):
                coroutine.prices[place] = scalar.operations_in(cycles)
        try:
            while True:
                size = resume(handle)
                has_hits = counts[0]
                if has_hits and core is not None:
                    memo.follow(coroutine, core)
                if not size:
                    break
                if core is not None and (search := core.launch.search) and not search.is_over:
                    search.sample(core, core.block, partial(self._variables, coroutine, core))
                if core is not None and core.pieces.node is None:  # even another core may wake one
                    coroutine.node[0] = 0
                if size == TRAIL_IS_FULL and core is not None:
                    core.operations += operations[0]
                    continue
                key = record[:size].tobytes()
                call = calls.get(key) or self._read(key, core)
                self.site = call.site
                if core is None:
                    self._answer(call, self._make(call, None), coroutine)
                    continue
                self._serve(call, coroutine, core)
                # In a row of plain calls, the core's state is not looked up for each.
                node = core.pieces.node or (core.pieces.settle() if has_hits else None)
                if not counts[0]:
                    coroutine.node[0] = node.number if node else 0
        except KernelError as error:
            error.place(core.site if core else self.site)
            raise
        if core is not None:
            core.operations += operations[0]
        return int.from_bytes(coroutine.result[:4], "little", signed=True)

    def _variables(self, coroutine: Coroutine, core: Core) -> object:
        own = [each for each in self._handles.objects if getattr(each, "_core", core) is core]
        return native().ascendsim_digest(coroutine.handle), own

    def _serve(self, call: _Call, coroutine: Coroutine, core: Core) -> None:
        """A core's call that the native memo has not answered."""
        node = None
        if call.place is not None and call.place not in core.memo.plain_places:
            node = core.pieces.node or core.pieces.settle()
        if node is not None and not coroutine.node[0]:
            coroutine.node[0] = node.number
            if native().ascendsim_recall(coroutine.handle):
                return
        core.site = call.site
        core.operations += coroutine.operations[0]
        if node is None:
            result = self._make(call, core)
        else:
            make, keep = partial(self._make, call, core), partial(self._keep, call, coroutine, node)
            result = core.memo.record(core, call.place, make, call.in_gm, keep)
        self._answer(call, result, coroutine)

    def _make(self, call: _Call, core: Core | None) -> Any:
        function, context, _, _ = call.target
        if not context:
            return function(*call.arguments, **call.keywords)
        if context == "bridge":
            self.use = call.use
            return function(self, *call.arguments, **call.keywords)
        if core is None:
            raise KernelError(Kind.USAGE, "this call works only inside a kernel")
        return function(core, *call.arguments, **call.keywords)

    def _answer(self, call: _Call, result: Any, coroutine: Coroutine) -> None:
        if result is not None:
            self._give(result, coroutine.result)
        elif call.wants_number:
            require_data(call.use)
            _NUMBER(coroutine.result, 0, 1, 1)
        else:
            _NUMBER(coroutine.result, 0, 0, 0)

    def _keep(
        self, call: _Call, coroutine: Coroutine, node: Node, recorded: RecordedCall, result: Any
    ) -> bool:
        """Only a result that is the same on every core, and at every address."""
        items = result if type(result) is tuple else () if result is None else (result,)
        if (
            len(items) > (0 if call.in_gm else _KNOWN_RESULT_WORDS)
            or not all(isinstance(each, int | float | Piece) for each in items)
            or (result is None and call.wants_number)
        ):
            return False
        assert self._memo is not None
        self._answer(call, result, coroutine)
        self._memo.keep(coroutine, node, recorded)
        return True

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
        target = reader.constant(target_named, name)
        arguments, keywords = reader.values(iter(words[3 + depth :])), {}
        if target.keywords:
            keywords = dict(zip(target.keywords, arguments[target.positional :], strict=False))
            del arguments[target.positional :]
        if target.context == "core" and any(type(x) is float and isnan(x) for x in arguments):
            target = target._replace(function=partial(passing_on, target.function))
        is_pure = target.context != "bridge" or target.function.__name__ in _NEED_ONLY_USE
        place = (name, *frames) if is_pure and reader.is_in_key and len(reader.in_gm) < 2 else None
        in_gm = next(iter(reader.in_gm), None)
        call = _Call(site, target, arguments, keywords, wants_number, use, place, in_gm)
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
