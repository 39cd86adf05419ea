"""Advice on barriers: they are taken out, and flags go in wherever data then lacks an order."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ascendsim.explain.advice.change import Change, Subject, lines_of, listed
from ascendsim.explain.buffers import is_local
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Footprint
from ascendsim.isa.sync import Barrier, flag_pair
from ascendsim.source import UNKNOWN, Location
from ascendsim.timing.pricing import price
from ascendsim.timing.steps import BARRIER, SET, SIGNAL, WAIT, Step

_NEW_ID = 1 << 12
# The Cube's barriers are left alone, and those of V have advice of their own.
_COSTLY = (Pipe.S, Pipe.MTE2, Pipe.MTE3)

Clock = tuple[int, ...]  # for each pipe, the place of its last step that is known to be complete


class _Use(NamedTuple):
    place: int
    pipe: Pipe
    clock: Clock


def barriers(subject: Subject) -> Iterator[Change]:
    if any(step.kind == SIGNAL for step in subject.recording.steps()):
        return  # a barrier may be there for another core's sake
    sites = {site for stream in subject.recording.streams for site in _followed(stream.steps)}
    if not sites:
        return
    needed: dict[str, None] = {}
    recording = subject.with_streams(lambda steps: _Rewiring(steps, sites, needed, subject).run())
    what = f"the barrier{'s' * (len(sites) > 1)} on {lines_of(sites)}"
    if needed:
        text = f"Replace {what} by the order that the data needs: {listed(needed)}."
    else:
        text = f"Delete {what}: the data is in order without."
    yield Change("barrier", text, sorted(sites), recording)


def _followed(steps: list[Step]) -> Iterator[Location]:
    """The lines of barriers that hold up more work of their block."""
    waiting: list[Location] = []
    for step in steps:
        if step.kind == BARRIER and step.site is UNKNOWN:
            waiting.clear()
        elif step.kind == BARRIER and step.pipe in _COSTLY:
            waiting.append(step.site)
        elif step.is_work and step.instruction is not None:
            yield from waiting
            waiting.clear()


def _joined(*clocks: Clock) -> Clock:
    return tuple(map(max, *clocks))


class _Rewiring:
    def __init__(
        self, steps: list[Step], sites: set[Location], needed: dict[str, None], subject: Subject
    ):
        self._steps, self._sites, self._needed, self._subject = steps, sites, needed, subject
        self._result = [[step] for step in steps]
        self._known: list[Clock] = [(-1,) * len(Pipe)] * len(Pipe)
        self._latest = [-1] * len(Pipe)
        self._removed = [-1] * len(Pipe)  # the place of the last barrier taken off each pipe
        self._written: dict[Hashable, _Use] = {}
        self._stored: dict[Hashable, tuple[int, int]] = {}
        self._read: defaultdict[Hashable, dict[Pipe, _Use]] = defaultdict(dict)

    def run(self) -> list[Step]:
        flags: defaultdict[int, deque[Clock]] = defaultdict(deque)
        known = self._known
        for place, step in enumerate(self._steps):
            pipe = Pipe(step.pipe)
            known[pipe] = _joined(known[pipe], known[Pipe.S])
            if step.kind == SET:
                flags[step.flag].append(self._complete(pipe))
            elif step.kind == WAIT and flags[step.flag]:
                known[pipe] = _joined(known[pipe], flags[step.flag].popleft())
            elif step.kind == BARRIER and step.site in self._sites and pipe in _COSTLY:
                self._result[place], self._removed[pipe] = [], place
            elif step.kind == BARRIER:
                drained = map(self._complete, Pipe if pipe is Pipe.S else [pipe])
                known[pipe] = _joined(known[pipe], *drained)
            elif step.is_work and step.instruction is not None:
                self._work(place, pipe, step.instruction)
        return [step for group in self._result for step in group]

    def _complete(self, pipe: Pipe) -> Clock:
        """What is known once the pipe has finished all that it was given."""
        known = self._known[pipe]
        return (*known[:pipe], self._latest[pipe], *known[pipe + 1 :])

    def _work(self, place: int, pipe: Pipe, instruction: Instruction) -> None:
        reads, writes = instruction.reads, instruction.writes
        earlier = [
            use
            for footprint in (*reads, *writes)
            if (use := self._written.get(self._memory(footprint)))
            and not (footprint in writes and self._is_fresh(footprint))
        ]
        earlier += [use for each in writes for use in self._read[self._memory(each)].values()]
        for use in sorted(earlier, key=lambda use: -use.place):
            self._order(use, place, pipe)
        self._latest[pipe] = place
        clock = self._complete(pipe)
        for footprint in reads:
            self._read[self._memory(footprint)][pipe] = _Use(place, pipe, clock)
        for footprint in writes:
            self._written[self._memory(footprint)] = _Use(place, pipe, clock)
            start, end = self._stored.get(self._memory(footprint), (footprint.end, 0))
            span = min(start, footprint.base.address), max(end, footprint.end)
            self._stored[self._memory(footprint)] = span

    def _is_fresh(self, footprint: Footprint) -> bool:
        """A store to GM beyond all earlier ones needs no order with them."""
        start, end = self._stored[self._memory(footprint)]
        return not is_local(footprint) and (footprint.end <= start or end <= footprint.base.address)

    def _memory(self, footprint: Footprint) -> Hashable:
        local = is_local(footprint)
        return self._subject.buffers.of(footprint) if local else footprint.base.allocation

    def _order(self, use: _Use, place: int, pipe: Pipe) -> None:
        """Put a step after an earlier use of its data, if only a removed barrier did so."""
        same = use.pipe is pipe
        removed = max(self._removed[Pipe.S], self._removed[pipe] if same else -1)
        if removed < use.place or self._known[pipe][use.pipe] >= use.place:
            return
        if same and pipe not in _COSTLY[1:]:
            return
        site, soc = self._steps[place].site, self._subject.soc
        if same:
            self._result[place][:0] = price(Barrier(pipe), pipe, site, soc)
            self._needed[f"pipe_barrier(PIPE_{pipe.name})"] = None
        else:
            raising, waiting = flag_pair(use.pipe, pipe, _NEW_ID)
            self._result[use.place] += price(raising, use.pipe, site, soc)
            self._result[place][:0] = price(waiting, pipe, site, soc)
            self._needed[f"flag {use.pipe.name}_{pipe.name}"] = None
        self._known[pipe] = _joined(self._known[pipe], use.clock)
