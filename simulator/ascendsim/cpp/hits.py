"""The native half of the memo of `core/memo.py`: the calls that runtime/memo.h answers by itself.

They reach Python as a *trail*: for each, the number of its record and the scalar arithmetic before
it. A *stretch* of the trail ends with a copy to or from GM. Loops repeat their stretches, so each
is joined into one record, and issued as a whole.
"""

import ctypes
import struct
import weakref
from typing import Any

from ascendsim.core.core import Core
from ascendsim.core.memo import CallMemo, RecordedCall, Stretch
from ascendsim.core.state import Node
from ascendsim.cpp.native import MEMO_BYTES, Coroutine, native

_HIT = struct.Struct("II")


class NativeMemo:
    """Serves all cores of a launch that run one library."""

    def __init__(self, memo: CallMemo):
        self._memo = memo
        self._table = ctypes.create_string_buffer(MEMO_BYTES)
        self.address = ctypes.addressof(self._table)
        self._calls: list[RecordedCall] = []
        self._stretches: dict[bytes, Stretch] = {}
        memo.on_forget.append(self._forget)
        weakref.finalize(self, native().ascendsim_forget, self._table)

    def keep(self, coroutine: Coroutine, node: Node, call: RecordedCall) -> None:
        """The call that the coroutine is making, whose result it has been given."""
        assert call.after is not None
        shifts = call.reach[0] - call.address, call.reach[-1] - call.address
        numbers = node.number, call.after.number, len(self._calls)
        native().ascendsim_remember(coroutine.handle, *numbers, *shifts)
        self._calls.append(call)

    def follow(self, coroutine: Coroutine, core: Core) -> None:
        """Issue the calls of the trail. They are all looked up first, since other cores may run in
        between, and make the memo forget."""
        trail, known = coroutine.take_trail(), self._stretches
        stretches: list[Any] = []
        for hits, shift in trail:
            stretch = known.get(hits) or self._join(hits)
            stretch.uses += 1
            stretches.append((stretch, shift))
        core.pieces.node = stretch.calls[-1][0].after
        for stretch, shift in stretches:
            core.play_stretch(stretch, shift)
        self._memo.make_room()

    def _join(self, hits: bytes) -> Stretch:
        calls = [(self._calls[number], operations) for number, operations in _HIT.iter_unpack(hits)]
        stretch = self._stretches[hits] = self._memo.join(calls)
        return stretch

    def _forget(self) -> None:
        native().ascendsim_forget(self._table)
        self._calls.clear()
        self._stretches.clear()
