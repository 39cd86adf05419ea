"""Remembers what a call does in a state of the core, so that it need not run again.

A front end makes a key of the call's line and arguments. The first time, the call runs while a
`Recorder` collects its instructions. Later, on any core in the same node of `state.py`, these are
issued straight from the record, and the core moves to the node that the call led to.

No call has to be declared pure. While one is recorded, all that a key and a node do not determine
is behind a tripwire: tensor data, the block's number, the clock, the warnings, any other state, and
whatever is added to the core later. A call that touches any of it goes on along the plain path.

A tensor in GM is known to be aligned to 512 bytes and no more, so an address in a key counts only
within those. A copy's record thus serves all addresses that keep it inside its tensor.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ascendsim.core.decode_cache import LOCAL, DecodeCache, Decoded, Issued, gm_side
from ascendsim.core.state import Node, Nodes
from ascendsim.core.tripwire import arm, disarm
from ascendsim.isa.operands import Pointer
from ascendsim.source import Location

if TYPE_CHECKING:
    from ascendsim.core.core import Core

GM_ALIGNMENT_BYTES = 512
_MOST_KEPT = 1 << 14
# A line whose calls keep being new, or cannot be recorded, is left to the plain path.
_MISSES_PER_REVIEW, _MISSES_IF_UNRECORDABLE = 1024, 64
_FREE_OF_CORE = frozenset(
    [
        "soc",
        "kind",
        "pipes",
        "spaces",
        "site",
        "launch",
        "has_values",
        "state",
        "issue",
        "issue_all",
        "note",
        "mark_undefined",
        "pieces",
        "recorder",
        "watch",
        "_cache",
        "_decoded",
        "_can_run",
        "_skip",
        "_auto_sync",
        "_vector_order",
        "_all_pipes",
    ]
)
_FREE_OF_LAUNCH = frozenset(["soc", "kernel", "grid", "settings", "operands", "warnings"])


@dataclass(eq=False, slots=True)
class RecordedCall:
    """`whole` is all that it issues, and `parts` the same one by one. It was recorded at `address`
    in GM, and serves the addresses in `reach`."""

    whole: Decoded
    parts: Sequence[Decoded]
    site: Location
    after: Node | None
    address: int = 0
    reach: range = range(1)
    result: Any = None  # in the front end's form
    is_indivisible: bool = False

    def anchor(self, pointer: Pointer | None) -> bool:
        """Make its copies follow this argument. False if it reaches GM in any other way."""
        for instruction, _, _ in self.whole.issued:
            for each in (*instruction.reads, *instruction.writes):
                if (allocation := each.base.allocation) is not None and not (
                    pointer and allocation is pointer.allocation and each is gm_side(instruction)
                ):
                    return False
        if pointer is None:
            return True
        for decoded in (self.whole, *self.parts):
            decoded.find_copies()
        if regions := [copy.region for copy in self.whole.copies or ()]:
            first = min(region.base.address for region in regions)
            room = min(region.base.limit - region.end for region in regions)
            self.address = pointer.address
            self.reach = range(pointer.address - first, pointer.address + room + 1)
        return bool(regions)


@dataclass(eq=False, slots=True)
class Stretch:
    """Calls in a row, each with the scalar operations before it. Only the last may reach GM."""

    calls: Sequence[tuple[RecordedCall, int]]
    count: int
    retires: int
    uses: int = 0
    # By the operations that are pending before them: all as one, and those pending afterwards.
    joined: dict[float, tuple[Decoded, float]] = field(default_factory=dict)

    def join(self, pending: float, operation_cycles: float) -> tuple[Decoded, float]:
        parts, operations = [], pending
        for call, more in self.calls:
            operations += more
            whole = call.whole
            if whole.count and (delay := int(operations * operation_cycles)):
                operations -= delay / operation_cycles
                whole = replace(whole, steps=whole.delayed.get(delay) or whole.after(delay))
            parts.append(whole)
        joined = _joined(parts)
        joined.find_copies()
        return self.joined.setdefault(pending, (joined, operations))


def key_of_gm(pointer: Pointer) -> Hashable:
    return pointer[1] % GM_ALIGNMENT_BYTES, pointer[2:]


class Recorder:
    """Holds back what one call issues, until it has ended or has touched a tripwire."""

    def __init__(self, core: "Core"):
        self.parts: list[Decoded] = []
        self.is_spoilt = False
        self._core, self._pieces = core, core.pieces
        self._armed = core, core.launch, core.launch.warnings
        core.recorder, core.pieces.on_opaque = self, self.spoil
        for target, free in zip(
            self._armed, (_FREE_OF_CORE, _FREE_OF_LAUNCH, frozenset()), strict=True
        ):
            arm(target, self.spoil, free)

    def take(self, decoded: Decoded, issued: Sequence[Issued]) -> None:
        """`decoded` may stand for an instruction with other values."""
        part = Decoded(issued, decoded.steps, decoded.retires, decoded.count)
        part.delayed = decoded.delayed
        self.parts.append(part)

    def stop(self) -> None:
        for target in self._armed:
            disarm(target)
        self._core.recorder = self._pieces.on_opaque = None

    def spoil(self) -> None:
        """From here on, the call goes as if it had never been recorded."""
        if not self.is_spoilt:
            self.is_spoilt = True
            self.stop()
            for part in self.parts:
                self._core.run(part, part.issued)


class CallMemo:
    """The recorded calls of a launch. A *place* is whatever a front end knows a line by."""

    def __init__(self, cache: DecodeCache, is_on: bool):
        self.nodes = Nodes() if is_on else None
        self.library: dict[Hashable, tuple[RecordedCall, Sequence[Any]]] = {}
        self.plain_places: set[Hashable] = set()
        self.on_forget: list[Callable[[], None]] = []
        self._cache = cache
        self._calls: dict[Hashable, list[RecordedCall]] = {}
        self._stretches: list[Stretch] = []
        self._kept = 0
        self._misses: Counter[Hashable] = Counter()

    def record(
        self,
        core: "Core",
        place: Hashable,
        run: Callable[[], Any],
        pointer: Pointer | None,
        keep: Callable[[RecordedCall, Any], bool],
    ) -> Any:
        """Make a call in the core's present node. `pointer` is its one argument in GM.

        If it can be recorded, `keep` gets the record and the result, and says whether it has put
        them where the front end will find them.
        """
        pieces, site, before = core.pieces, core.site, core.pieces.node
        exits, recorder = len(core.exits), Recorder(core)
        try:
            result = run()
            has_effect = bool(recorder.parts) or pieces.node is not before
            after = None if recorder.is_spoilt else pieces.settle()
        except Exception:
            recorder.spoil()
            raise
        is_kept = False
        if not recorder.is_spoilt:
            recorder.stop()
            call = RecordedCall(_joined(recorder.parts), recorder.parts, site, after)
            call.is_indivisible = len(call.parts) <= 1
            is_kept = (
                has_effect and after is not None and call.anchor(pointer) and keep(call, result)
            )
            if is_kept:
                self.keep(place, call)
            core.play(call, 0)
        if is_kept or len(core.exits) == exits:  # only a first call leaves a destructor
            self._count_misses(place, 1 if is_kept else _MISSES_IF_UNRECORDABLE)
        self.make_room()
        return result

    def keep(self, place: Hashable, call: RecordedCall) -> None:
        self._calls.setdefault(place, []).append(call)
        self._kept += 1

    def join(self, calls: Sequence[tuple[RecordedCall, int]]) -> Stretch:
        wholes = [call.whole for call, _ in calls]
        stretch = Stretch(calls, sum(x.count for x in wholes), max(x.retires for x in wholes))
        self._stretches.append(stretch)
        self._kept += 1
        return stretch

    def make_room(self) -> None:
        if self.nodes is not None and len(self.nodes.known) + self._kept > _MOST_KEPT:
            self.forget()

    def forget(self) -> None:
        """Count what the records have issued, and drop them."""
        self._count_stretches()
        self._stretches.clear()
        for calls in self._calls.values():
            for call in calls:
                self._cache.count(call.whole)
        self._calls, self._kept = {}, 0
        self._misses.clear()
        self.library.clear()
        if self.nodes is not None:
            self.nodes.forget()
        for action in self.on_forget:
            action()

    def _count_stretches(self) -> None:
        for stretch in self._stretches:
            for call, _ in stretch.calls if stretch.uses else ():
                call.whole.uses += stretch.uses
            stretch.uses = 0

    def _count_misses(self, place: Hashable, misses: int) -> None:
        before = self._misses[place]
        total = self._misses[place] = before + misses
        if total // _MISSES_PER_REVIEW > before // _MISSES_PER_REVIEW:
            self._count_stretches()
            hits = sum(call.whole.uses for call in self._calls.get(place, ()))
            if hits < total // 2:
                self.plain_places.add(place)


def _joined(parts: Iterable[Decoded]) -> Decoded:
    issued: list[Issued] = []
    whole = Decoded(issued, [], LOCAL, count=0)
    for part in parts:
        issued += part.issued
        whole.steps += part.steps
        whole.count += part.count
        whole.retires = max(whole.retires, part.retires)
    return whole
