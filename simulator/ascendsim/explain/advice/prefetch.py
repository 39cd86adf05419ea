"""Advice to issue a loop's loads one pass ahead.

The scalar unit issues in order. While it waits, for a value or for room in a queue, the load of the
next tile is not yet issued, and a second buffer is of no use. The change moves steps of MTE2
earlier in the program. No pipe's own order changes, so every wait still meets the same set.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Iterator

from ascendsim.explain.advice.buffering import Doubled, doubled
from ascendsim.explain.advice.change import Change, Subject, gm_side, lines_of, names_of
from ascendsim.explain.buffers import Buffer, is_local
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Allocation, Space
from ascendsim.source import Location
from ascendsim.timing.recording import Recording
from ascendsim.timing.steps import AWAIT, BARRIER, SET, SIGNAL, WAIT, Step, numbered_flag

_PAYS = 0.98  # of the time without the change
_Uses = dict[int, int]  # for each pipe, the place of its last step that touched a buffer


def prefetch(subject: Subject) -> Iterator[Change]:
    alone = list(_ahead(subject, Doubled(subject.recording, {})))
    yield from alone
    # With one buffer that is in use up to the wait, neither change pays without the other.
    waits = any(x.kind == WAIT and x.pipe == Pipe.S for x in subject.recording.distinct_steps)
    if not (waits and (twins := doubled(subject)).buffers):
        return
    if not any(_cycles(x.recording) < _PAYS * subject.launch.cycles for x in alone):
        both = _ahead(subject, twins)
        yield from (x for x in both if _cycles(x.recording) < _PAYS * _cycles(twins.recording))


def _cycles(recording: Recording) -> int:
    return max(core.end_cycle for core in recording.play())


def _ahead(subject: Subject, start: Doubled) -> Iterator[Change]:
    recording, twins = start.recording, start.buffers
    cores = {id(x.steps): _Hoisting(x.steps, twins, subject) for x in recording.streams}
    moves = [move for core in cores.values() for move in core.moves]
    if not moves:
        return
    sites = sorted({load for load, _, _ in moves})
    [(before, _)] = Counter(before for _, before, _ in moves).most_common(1)
    holders = Counter(holder for _, _, holder in moves if holder is not None)
    text = (
        f"{f'Double-buffer {names_of(twins)}, and load' if twins else 'Load'} "
        f"the next tile early: issue the cop{'ies' if sites[1:] else 'y'} on "
        f"{lines_of(sites)} one pass ahead, before {lines_of([before])}, and the first before the "
        "loop. Now the scalar unit gets there late, because "
    )
    if holders:
        text += f"it waits on {lines_of([holders.most_common(1)[0][0]])}."
    else:
        text += "it issues a whole pass into a full queue first."
    changed = Subject(subject.launch, recording).with_streams(lambda x: cores[id(x)].reordered())
    assumes = "the next copy depends on no value that the scalar unit reads in this pass"
    assumes = ", and that ".join(filter(None, [assumes * bool(holders), start.assumes]))
    yield Change("prefetch", text, sites, changed, assumes=assumes)


class _Hoisting:
    """Finds the earliest place for each load of one core. A place is in front of that step.

    `moves` has the line of each load that moves, the line that it goes before, and the line on
    which the scalar unit waited in between, if it did.
    """

    def __init__(self, steps: list[Step], twins: Collection[Buffer], subject: Subject):
        self.moves: list[tuple[Location, Location, Location | None]] = []
        self._steps, self._twins, self._subject = steps, twins, subject
        self._places: dict[int, int] = {}
        self._floor = 0  # no step of MTE2 goes before this place
        self._hold = -1  # the scalar unit's last wait or access to memory
        self._loaded: dict[Hashable, int] = {}  # the last load of each line and tensor
        self._uses: defaultdict[Buffer, _Uses] = defaultdict(dict)
        self._twin_uses: dict[Buffer, _Uses] = {}
        self._stored: dict[Allocation | None, tuple[int, int]] = {}
        self._released = [-1] * len(Pipe)  # each pipe's last set that MTE2 has waited for
        self._scan()

    def reordered(self) -> list[Step]:
        def place(i: int) -> tuple[int, bool]:
            return self._places.get(i, i), i not in self._places

        return [self._steps[i] for i in sorted(range(len(self._steps)), key=place)]

    def _scan(self) -> None:
        sets: defaultdict[int, deque[int]] = defaultdict(deque)
        cleared: dict[int, int] = {}  # the last wait for each flag
        waits: list[int] = []  # of MTE2, since its last load
        has_moved = False
        for i, step in enumerate(self._steps):
            if step.kind == SET:
                sets[step.flag].append(i)
            if step.kind == WAIT:
                if not sets[step.flag]:
                    return  # it is issued before its set, so places no longer show the order
                cleared[step.flag], setter = i, sets[step.flag].popleft()
            if step.kind in (SIGNAL, AWAIT) or (step.kind, step.pipe) == (BARRIER, Pipe.S):
                self._floor, has_moved = i + 1, False
            elif step.pipe != Pipe.MTE2:
                self._note(i, step)
            elif step.kind == WAIT:
                waits.append(i)
                self._floor, has_moved = max(self._floor, setter + 1), False
                source = numbered_flag(step.flag).src
                self._released[source] = max(self._released[source], setter)
            elif step.kind == SET and has_moved:
                self._floor = self._places[i] = max(self._floor, cleared.get(step.flag, 0) + 1)
            else:
                has_moved = self._load(i, step, waits)
                waits.clear()

    def _note(self, i: int, step: Step) -> None:
        instruction = step.instruction if step.is_work else None
        footprints = (*instruction.reads, *instruction.writes) if instruction else ()
        if step.pipe == Pipe.S and (step.kind == WAIT or footprints):
            self._hold = i
        for footprint in filter(is_local, footprints):
            self._uses[self._subject.buffers.of(footprint)][step.pipe] = i
        for store in (x for x in instruction.writes if not is_local(x)) if instruction else ():
            start, end = self._stored.get(store.base.allocation, (store.base.address, store.end))
            span = min(start, store.base.address), max(end, store.end)
            self._stored[store.base.allocation] = span

    def _load(self, i: int, step: Step, waits: list[int]) -> bool:
        """Returns whether the step moves. Its waits go with it."""
        place = i
        if step.transfer and step.instruction:
            earliest = self._earliest(i, step, step.instruction)
            arithmetic = (x for x in range(earliest, i) if _computes(self._steps[x]))
            place = next(arithmetic, i)
        is_held = self._hold > place
        if not (is_held or i - place > self._subject.soc.scalar.queue_depth):
            self._floor = i + 1
            return False
        self._floor = place
        self._places |= {x: place for x in (*waits, i) if x > place}
        holder = self._holder(place, i) if is_held else None
        self.moves.append((step.site, self._steps[place].site, holder))
        return True

    def _holder(self, start: int, stop: int) -> Location:
        waits = (x for x in self._steps[start:stop] if (x.kind, x.pipe) == (WAIT, Pipe.S))
        return next(waits, self._steps[self._hold]).site

    def _earliest(self, i: int, step: Step, load: Instruction) -> int:
        source, target = gm_side(step), load.writes[0]
        key = step.site, source.base.allocation
        last, self._loaded[key] = self._loaded.get(key, i), i
        start, end = self._stored.get(source.base.allocation, (0, 0))
        if target.base.space is not Space.UB or (start < source.end and source.base.address < end):
            return i
        buffer = self._subject.buffers.of(target)
        uses = self._uses[buffer]
        if buffer in self._twins:  # this load fills the other one
            self._uses[buffer], self._twin_uses[buffer] = self._twin_uses.get(buffer, {}), uses
            uses = self._uses[buffer]
        return max(self._floor, last, *(self._after(*use, i) for use in uses.items()))

    def _after(self, pipe: int, use: int, load: int) -> int:
        """The first place at which a load still follows this use of its buffer."""
        if pipe == Pipe.S or self._released[pipe] > use:
            return use + 1
        raised = set()
        for i in range(use, load):
            step = self._steps[i]
            if (step.kind, step.pipe) == (SET, pipe):
                raised.add(step.flag)
            elif step.pipe == Pipe.S and step.kind == WAIT and step.flag in raised:
                return i + 1
        return load


def _computes(step: Step) -> bool:
    return step.is_work and step.pipe == Pipe.V
