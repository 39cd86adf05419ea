"""Happens-before: what is sure to be complete when a pipe starts its next instruction.

A core numbers its memory accesses as they retire. A *clock* has one such number for each pipe:
that pipe's accesses up to it are complete. Instructions of one pipe start in order but overlap,
so even a pipe's entry for itself moves only at a barrier, or by a round trip of flags.

Other cores are heard of only through an Await. It holds the scalar unit, and so everything issued
later, which is why one record of them serves all pipes of a core.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.sync import Channel
from ascendsim.source import Location

Clock: TypeAlias = list[int]  # never changed once it is shared
# A scalar load from GM is complete before the program goes on, so it has an entry of its own.
GM_LOADS = len(Pipe)
_NOTHING: Clock = [0] * (GM_LOADS + 1)


class Actor:
    """One block on one core. Which blocks share a core is chance, so it does not order them."""

    __slots__ = ("block", "core", "heard")

    def __init__(self, core: str, block: int):
        self.core, self.block = core, block
        self.heard: Knowledge = {}


Knowledge: TypeAlias = dict[Actor, Clock]  # never changed once it is shared


class Access(NamedTuple):
    """One instruction's use of memory. `lane` is its pipe, or GM_LOADS."""

    number: int
    lane: int
    actor: Actor
    name: str
    site: Location

    @property
    def pipe(self) -> Pipe:
        return Pipe.S if self.lane == GM_LOADS else Pipe(self.lane)

    def precedes(self, later: "Access", clock: Clock) -> bool:
        """Whether it is complete before `later`, whose pipe has this clock, can start."""
        number, lane, actor = self[:3]
        if actor is not later.actor:
            return number <= later.actor.heard.get(actor, _NOTHING)[lane]
        return number <= clock[lane] or lane == GM_LOADS or self.pipe == later.pipe == Pipe.S


def _latest(one: Clock, other: Clock) -> Clock:
    return [a if a > b else b for a, b in zip(one, other)]  # noqa: B905 (strict doubles the time)


def _merged(one: Knowledge, other: Knowledge) -> Knowledge:
    result = dict(one)
    for actor, clock in other.items():
        known = result.get(actor, clock)
        result[actor] = clock if known is clock else _latest(known, clock)
    return result


class Order:
    """The clocks of one core's pipes, and those that its raised flags carry."""

    def __init__(self, actor: Actor):
        self.actor = actor
        self.count = 0
        self.clocks = [_NOTHING] * len(Pipe)
        self.raised: defaultdict[Flag, deque[tuple[Clock, Location]]] = defaultdict(deque)

    def completed(self, pipe: int) -> Clock:
        """The pipe's clock once all its work so far is complete."""
        clock = self.clocks[pipe].copy()
        clock[pipe] = self.count
        return clock

    def set(self, flag: Flag, site: Location) -> None:
        self.raised[flag].append((self.completed(flag[0]), site))

    def wait(self, flag: Flag) -> None:
        clock, pipe = self.raised[flag].popleft()[0], flag[1]
        if pipe:
            self.clocks[pipe] = _latest(self.clocks[pipe], clock)
        else:
            self._hold_issue(clock)

    def barrier(self, pipe: int) -> None:
        if pipe:
            self.clocks[pipe] = self.completed(pipe)
        else:
            self._hold_issue(self.completed(pipe))

    def drain(self) -> None:
        self.clocks = [[self.count] * len(_NOTHING)] * len(Pipe)

    def news(self, pipe: int) -> Knowledge:
        """What a signal on this pipe tells its receivers."""
        clock = self.completed(pipe)
        clock[GM_LOADS] = self.count
        return _merged(self.actor.heard, {self.actor: clock})

    def learn(self, news: Knowledge) -> None:
        self.actor.heard = _merged(self.actor.heard, news)
        if self.actor in news:
            self._hold_issue(news[self.actor])

    def _hold_issue(self, clock: Clock) -> None:
        """What the scalar unit has waited for precedes all that it issues."""
        self.clocks = [_latest(own, clock) for own in self.clocks]


class Mail:
    """What signals carry between cores. The n-th signals of a channel's senders go together."""

    def __init__(self) -> None:
        self._sent: defaultdict[Channel, dict[int, deque[Knowledge]]] = defaultdict(dict)
        self._delivered: defaultdict[tuple[int, str], deque[Knowledge]] = defaultdict(deque)

    def send(self, channel: Channel, sender: int, news: Knowledge) -> None:
        sent = self._sent[channel]
        sent.setdefault(sender, deque()).append(news)
        if len(sent) < len(channel.senders):
            return
        together: Knowledge = {}
        for each in list(sent):
            part = sent[each].popleft()
            together = _merged(together, part) if together else part
            if not sent[each]:
                del sent[each]
        for receiver in channel.receivers:
            self._delivered[receiver, channel.name].append(together)

    def receive(self, core: int, name: str) -> Knowledge:
        return self._delivered[core, name].popleft()

    def incomplete(self) -> Iterator[tuple[Channel, list[int]]]:
        """Each channel on which only some senders have signalled, with those that have not."""
        for channel, sent in self._sent.items():
            if sent:
                yield channel, [sender for sender in channel.senders if sender not in sent]
