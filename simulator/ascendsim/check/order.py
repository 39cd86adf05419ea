"""Happens-before: what is sure to be complete when a pipe starts its next instruction.

A core numbers its memory accesses as they retire. A *clock* has one such number for each pipe:
that pipe's accesses up to it are complete. Instructions of one pipe start in order but overlap,
so even a pipe's entry for itself moves only at a barrier, or by a round trip of flags.

Other cores are heard of only through an Await. Most hold the scalar unit, and so everything issued
later: one record then serves all pipes of a core. What a single pipe has heard travels with flags.
"""

from collections import defaultdict, deque
from typing import NamedTuple, TypeAlias

from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.source import Location

# A scalar load from GM is complete before the program goes on, so it has a lane of its own.
GM_LOADS = len(Pipe)
# A clock is one integer with 32 bits for each lane. Two merge three times faster than lists do.
Clock: TypeAlias = int
LANE_BITS, LANE_MASK = 32, (1 << 32) - 1
_ONES = sum(1 << lane * LANE_BITS for lane in range(GM_LOADS + 1))
_TOP_BITS = _ONES << LANE_BITS - 1
_new = tuple.__new__
_OTHER_LANES = [_ONES * LANE_MASK ^ LANE_MASK << lane * LANE_BITS for lane in range(GM_LOADS + 1)]


def _latest(one: Clock, other: Clock) -> Clock:
    """The greater number in each lane. A lane's top bit survives the subtraction if `one` wins."""
    wins = (one | _TOP_BITS) - other & _TOP_BITS
    return other ^ (one ^ other) & wins - (wins >> LANE_BITS - 1)


class Actor:
    """One block on one core. Which blocks share a core is chance, so it does not order them."""

    __slots__ = ("block", "core", "heard", "round")

    def __init__(self, core: str, block: int, round_: int = 0):
        self.core, self.block, self.round = core, block, round_
        self.heard: Knowledge = {}


Knowledge: TypeAlias = dict[Actor, Clock]  # never changed once it is shared


class Access(NamedTuple):
    """One instruction's use of memory, with all that was complete when it started."""

    number: int
    lane: int  # its pipe, or GM_LOADS
    actor: Actor
    clock: Clock
    heard: Knowledge
    name: str
    site: Location

    @property
    def pipe(self) -> Pipe:
        return Pipe.S if self.is_scalar else Pipe(self.lane)

    @property
    def is_scalar(self) -> bool:
        return self.lane in (0, GM_LOADS)

    def is_known(self, knowledge: Knowledge) -> bool:
        """Whether that says that it is complete."""
        return self.number <= knowledge.get(self.actor, 0) >> self.lane * LANE_BITS & LANE_MASK

    def precedes(self, later: "Access") -> bool:
        """Whether it is sure to be complete before `later` starts."""
        number, lane, actor = self[:3]
        if actor is not later.actor:
            return number <= later.heard.get(actor, 0) >> lane * LANE_BITS & LANE_MASK
        if number <= later.clock >> lane * LANE_BITS & LANE_MASK:
            return True
        return number < later.number and (lane == GM_LOADS or (not lane and later.is_scalar))


class News(NamedTuple):
    """What signals tell: all that their senders had `heard`, and their own clocks."""

    knowledge: Knowledge
    heard: list[Knowledge]


class Report(NamedTuple):
    """What one signal carries."""

    actor: Actor
    clock: Clock
    heard: Knowledge


def _absorb(knowledge: Knowledge, more: Knowledge) -> None:
    for actor, clock in more.items():
        known = knowledge.get(actor, clock)
        knowledge[actor] = clock if known is clock else _latest(known, clock)


def _merged(one: Knowledge, other: Knowledge) -> Knowledge:
    """Either of the two if it says it all, so that pipes soon share one record again."""
    both = dict(one)
    _absorb(both, other)
    return other if both == other else one if both == one else both


def combined(signals: list[Report]) -> News:
    # After a barrier all cores share one record, so the next costs the same for each, however many.
    heard = list({id(each.heard): each.heard for each in signals if each.heard}.values())
    knowledge = {each.actor: each.clock for each in signals}
    for more in heard:
        _absorb(knowledge, more)
    return News(knowledge, heard)


class Order:
    """The clocks of one core's pipes, and those that its raised flags carry."""

    def __init__(self, actor: Actor):
        self.actor = actor
        self.count = 0
        self.clocks: list[Clock] = [0] * len(Pipe)
        self.raised: defaultdict[Flag, deque[tuple[Clock, Location, Knowledge | None]]] = (
            defaultdict(deque)
        )
        self._heard: list[Knowledge | None] = [None] * len(
            Pipe
        )  # where it is more than the actor's

    def access(self, pipe: int, lane: int, name: str, site: Location) -> Access:
        self.count = number = self.count + 1
        actor = self.actor
        heard = self._heard[pipe] or actor.heard
        # Half the time of Access(...)
        return _new(Access, (number, lane, actor, self.clocks[pipe], heard, name, site))

    def set(self, flag: Flag, site: Location) -> int:
        """Returns how often the flag is now set."""
        pipe, raised = flag[0], self.raised[flag]
        clock = self.clocks[pipe] & _OTHER_LANES[pipe] | self.count << pipe * LANE_BITS
        raised.append((clock, site, self._heard[pipe]))
        return len(raised)

    def wait(self, flag: Flag) -> bool:
        """False if the flag is not set."""
        pipe, raised = flag[1], self.raised[flag]
        if not raised:
            return False
        clock, _, heard = raised.popleft()
        if pipe:
            self.clocks[pipe] = _latest(self.clocks[pipe], clock)
        else:
            self._hold_issue(clock)
        if heard is not None and heard is not self._heard[pipe]:
            self._hear(heard, pipe)
        return True

    def barrier(self, pipe: int) -> None:
        if pipe:
            self.clocks[pipe] = self._completed(self.clocks[pipe], pipe)
        else:
            self._hold_issue(self._completed(0, pipe))

    def begin(self, actor: Actor) -> None:
        self.actor, self._heard = actor, [None] * len(Pipe)

    def drain(self) -> None:
        self.clocks = [self.count * _ONES] * len(self.clocks)
        if any(self._heard):
            for heard in filter(None, self._heard):
                self.actor.heard = _merged(self.actor.heard, heard)
            self._heard = [None] * len(Pipe)

    def signal(self, pipe: int) -> Report:
        clock = self._completed(self._completed(self.clocks[pipe], pipe), GM_LOADS)
        return Report(self.actor, clock, self._heard[pipe] or self.actor.heard)

    def learn(self, news: News, pipe: int = 0) -> None:
        """A pipe, or the scalar unit for all of them, has waited for signals."""
        actor, knowledge = self.actor, news.knowledge
        if pipe:
            self._hear(knowledge, pipe)
            self.clocks[pipe] = _latest(self.clocks[pipe], knowledge.get(actor, 0))
            return
        if actor.heard and not any(actor.heard is each for each in news.heard):
            knowledge = dict(knowledge)
            _absorb(knowledge, actor.heard)
        self._tell_all(knowledge)
        if actor in news.knowledge:
            self._hold_issue(news.knowledge[actor])

    def observe(self, store: Access) -> None:
        """The scalar unit has seen what a store wrote, so all that preceded it is complete."""
        self.learn(combined([Report(store.actor, store.clock, store.heard)]))

    def _hear(self, more: Knowledge, pipe: int) -> None:
        heard = _merged(self._heard[pipe] or self.actor.heard, more)
        if pipe:
            self._heard[pipe] = heard
        else:
            self._tell_all(heard)

    def _tell_all(self, knowledge: Knowledge) -> None:
        self.actor.heard = knowledge
        if any(self._heard):
            self._heard = [each and _merged(each, knowledge) for each in self._heard]

    def _completed(self, clock: Clock, lane: int) -> Clock:
        return clock & _OTHER_LANES[lane] | self.count << lane * LANE_BITS

    def _hold_issue(self, clock: Clock) -> None:
        """What the scalar unit has waited for precedes all that it issues."""
        if _latest(self.clocks[0], clock) != self.clocks[0]:
            self.clocks = [_latest(own, clock) for own in self.clocks]
