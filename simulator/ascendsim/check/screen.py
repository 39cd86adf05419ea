"""A quick proof that the checker would find nothing, for runs without values.

Most launches have no bug, and show that in simple ways: each core's pipes pass their buffers on by
flags, and each tensor in GM is either only read, or stored to once. The screen follows just that.
What one core's pipes know of each other is a *state*, and loops return to the same few, so an
instruction costs two look-ups.

The screen reports nothing. It keeps a journal, and at its first *doubt* the checker goes through
that, and then takes over for the rest of the launch. So the findings are the checker's in any case.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from ascendsim.check.checker import CoreChecker
from ascendsim.check.local_history import EVERY_PIPE, race_group
from ascendsim.check.order import Access, Actor
from ascendsim.check.shapes import Shape
from ascendsim.check.shared_history import WRITE, SharedHistory
from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.operands import Allocation, Footprint, Region, Space
from ascendsim.isa.scalar import CacheFlush, Dump
from ascendsim.isa.sync import Await, Barrier, Signal
from ascendsim.source import UNKNOWN, Location, callers_of

# Beyond these, a kernel is too irregular for the screen to pay.
_MOST_USES, _MOST_STATES, _MOST_KNOWN = 1024, 1 << 14, 1 << 14
# It stands for every store to GM, and is ordered with none.
_ANY_STORE = Access(1, int(Pipe.MTE3), Actor("", 0), 0, {}, "", UNKNOWN)

Entry: TypeAlias = tuple[Instruction, Pipe, Location]
_Uses: TypeAlias = int  # a set, with a bit for each shape that a group reads or writes


class Moved(NamedTuple):
    """A copy `like` that entry's, with its side in GM elsewhere. Its own entry has no pipe."""

    like: Entry
    region: Region
    is_store: bool

    @classmethod
    def to(cls, address: int, like: Any) -> "Moved":
        is_store = like[0].dst.base.space is Space.GM
        region = like[0].dst if is_store else like[0].src
        return cls(like, region._replace(base=region.base._replace(address=address)), is_store)

    def retire(self, checker: CoreChecker, site: Location) -> None:
        copy: Any = self.like[0]
        side = {"dst" if self.is_store else "src": self.region}
        checker.sequencer.submit(replace(copy, **side), self.like[1], site)


class DoubtError(Exception):
    pass


@dataclass(eq=False, slots=True)
class _Effect:
    """What instructions of one line do to a state. `entry` stands for them in the journal."""

    entry: Entry
    uses: _Uses = 0
    rivals: _Uses = 0  # that race with those, unless they are complete
    compared: int = 0  # with so many uses


_Known: TypeAlias = dict[int, tuple[_Effect, Entry]]  # by the identity of the entry


class _State(dict[_Effect, "_State"]):
    """`pending` has, for each pipe, the uses that may not be complete when it starts its next
    instruction. A raised flag has those that its setter did not know to be complete."""

    __slots__ = ("_screen", "pending", "raised")

    def __init__(self, screen: "Screen", pending: Sequence[_Uses], raised: dict[Flag, _Uses]):
        self._screen, self.pending, self.raised = screen, pending, raised

    def __missing__(self, effect: _Effect) -> "_State":
        return self.setdefault(effect, self._screen.after(self, effect))


class Screen:
    """Serves all cores of a launch. `exempt` is the checker's."""

    def __init__(self, exempt: Sequence[int]):
        self.is_on = True
        self._exempt = exempt
        # Entries, each core's `retire` before its own, and actions wrapped in a list. A moved copy
        # is its address and then the entry that it is like, which takes a tenth of the memory.
        self._journal: list[Any] = []
        self._latest: object = None
        self._known: _Known = {}  # entries that keep within their core
        self._copies: _Known = {}  # those that are moved
        self._effects: dict[Hashable, _Effect] = {}
        self._numbers: dict[tuple[Footprint, bool, int], int] = {}
        self._uses: list[tuple[Shape, bool, int]] = []  # whether it writes, and its group
        self._of_pipe = [0] * len(Pipe)
        self._states: dict[Hashable, _State] = {}
        self._of_core: defaultdict[object, _State] = defaultdict(
            partial(self._state, [0] * len(Pipe), {})
        )
        self._read: set[Allocation] = set()
        self._stored: dict[Allocation, SharedHistory] = {}

    def takes(self, entries: Iterable[Any], retire: Callable[[Iterable[Entry]], None]) -> bool:
        """One core's next entries. If not, `retire` has caught up with all before them."""
        journal, known, copies = self._journal, self._known, self._copies
        if retire is not self._latest:
            journal.append(retire)
            self._latest = retire
        state, start, keep = self._of_core[retire], len(journal), journal.append
        try:
            for entry in entries:
                if found := known.get(id(entry)):
                    state = state[found[0]]
                    keep(found[0].entry)
                elif type(moved := entry[0]) is Moved:
                    like, region, is_store = moved
                    self._in_gm(region, is_store, like[1])
                    state = state[(copies.get(id(like)) or self._remember(like, copies))[0]]
                    journal += region[0][1], like
                else:
                    effect, kept = self._new_entry(entry)
                    state = state[effect]
                    keep(kept)
        except DoubtError:
            del journal[start:]
            self.give_up()
            return False
        self._of_core[retire] = state
        return True

    def defer(self, action: Callable[[], None], retire: object) -> None:
        """Tell the checker that a block begins or ends. No flag may be left set then."""
        self._journal.append([action])
        if self._of_core[retire].raised:
            self.give_up()

    def give_up(self) -> None:
        journal, self._journal, self.is_on = self._journal, [], False
        retire: Any = None
        items = iter(journal)
        for item in items:
            if type(item) is list:
                item[0]()
            elif type(item) is int:
                like = next(items)
                retire(((Moved.to(item, like), None, like[2]),))
            elif type(item) is tuple:
                retire((item,))
            else:
                retire = item

    def after(self, state: _State, effect: _Effect) -> _State:
        instruction, pipe, _ = effect.entry
        pending, raised = list(state.pending), dict(state.raised)
        if type(instruction) is Barrier and instruction.pipe is None:
            pending = [0] * len(Pipe)
        elif type(instruction) is Barrier or instruction.settles_scalar:
            _learn(pending, pipe, ~self._of_pipe[pipe])
        for flag in instruction.waits:
            if flag not in raised:
                raise DoubtError
            _learn(pending, flag.dst, raised.pop(flag))
        if uses := effect.uses:
            if pending[pipe] & self._rivals(effect):
                raise DoubtError
            if not pipe:  # a scalar load is complete before the program goes on
                uses &= sum(1 << n for n in _bits(uses) if self._uses[n][1])
            pending = [each | uses for each in pending]
            raised = {flag: each | uses for flag, each in raised.items()}
        for flag in instruction.sets:
            if flag in raised:
                raise DoubtError
            raised[flag] = pending[flag.src] & ~self._of_pipe[flag.src]
        return self._state(pending, raised)

    def _state(self, pending: list[_Uses], raised: dict[Flag, _Uses]) -> _State:
        key = *pending, frozenset(raised.items())
        if key not in self._states:
            if len(self._states) >= _MOST_STATES:
                raise DoubtError
            self._states[key] = _State(self, pending, raised)
        return self._states[key]

    def _rivals(self, effect: _Effect) -> _Uses:
        own, exempt = [self._uses[n] for n in _bits(effect.uses)], self._exempt[effect.entry[1]]
        for number in range(effect.compared, len(self._uses)):
            other, other_writes, group = self._uses[number]
            if group != exempt and any(
                (writes or other_writes) and _meet(shape, other) for shape, writes, _ in own
            ):
                effect.rivals |= 1 << number
        effect.compared = len(self._uses)
        return effect.rivals

    def _new_entry(self, entry: Entry) -> tuple[_Effect, Entry]:
        """Its effect, and what the journal keeps of it."""
        instruction, pipe, _ = entry
        if pipe is None or isinstance(instruction, Signal | Await | CacheFlush | Dump):
            raise DoubtError
        in_gm = [x for x in _operands(instruction) if x[0].base.allocation is not None]
        for footprint, writes in in_gm:
            self._in_gm(footprint, writes, pipe)
        effect, _ = self._remember(entry, {} if in_gm else self._known)
        return effect, entry if in_gm else effect.entry

    def _remember(self, entry: Entry, known: _Known) -> tuple[_Effect, Entry]:
        instruction, pipe, site = entry
        local = [x for x in _operands(instruction) if x[0].base.allocation is None]
        group = race_group(instruction, pipe) if pipe is Pipe.M else int(pipe)
        drains = type(instruction) is Barrier and instruction.pipe is None
        flags = *instruction.waits, None, *instruction.sets
        what = type(instruction), instruction.name, site, callers_of(site), known is self._known
        key: Any = what, group, drains, flags, *local
        try:
            effect = self._effects.get(key) or self._new_effect(key, entry, local, group)
        except TypeError:  # a footprint holds an array of offsets
            raise DoubtError from None
        if len(known) >= _MOST_KNOWN:
            known.clear()
        return known.setdefault(id(entry), (effect, entry))

    def _new_effect(
        self, key: Hashable, entry: Entry, local: list[tuple[Footprint, bool]], group: int
    ) -> _Effect:
        effect, pipe = _Effect(entry), entry[1]
        for footprint, writes in local if self._exempt[pipe] != EVERY_PIPE else ():
            number = self._numbers.setdefault((footprint, writes, group), len(self._uses))
            if number >= _MOST_USES:
                raise DoubtError
            if number == len(self._uses):
                self._uses.append((Shape(footprint), writes, group))
                self._of_pipe[pipe] |= 1 << number
            effect.uses |= 1 << number
        return self._effects.setdefault(key, effect)

    def _in_gm(self, footprint: Footprint, writes: bool, pipe: Pipe) -> None:
        base = footprint.base
        tensor: Any = base.allocation
        if base.space is not Space.GM or tensor in (self._read if writes else self._stored):
            raise DoubtError
        if not writes:
            self._read.add(tensor)
            return
        if not pipe:
            raise DoubtError
        history = self._stored.get(tensor) or self._stored.setdefault(tensor, SharedHistory(True))
        mode = base.atomic or WRITE
        if not (history.listing and history.listing.takes(_ANY_STORE, footprint, mode)):
            if history.rivals(_ANY_STORE, shape := Shape(footprint), mode):
                raise DoubtError
            history.record(_ANY_STORE, shape, mode)


def _operands(instruction: Instruction) -> list[tuple[Footprint, bool]]:
    """Each with whether it is written."""
    return [(x, True) for x in instruction.writes] + [(x, False) for x in instruction.reads]


def _learn(pending: list[_Uses], pipe: int, left: _Uses) -> None:
    """What the scalar unit has waited for precedes all that it issues."""
    for each in (pipe,) if pipe else range(len(pending)):
        pending[each] &= left


def _bits(uses: _Uses) -> list[int]:
    return [number for number in range(uses.bit_length()) if uses >> number & 1]


def _meet(one: Shape, other: Shape) -> bool:
    is_near = one.start < other.end and other.start < one.end
    return (
        is_near and one.footprint.base.space is other.footprint.base.space and one.overlaps(other)
    )
