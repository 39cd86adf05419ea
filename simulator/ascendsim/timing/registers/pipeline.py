"""The out-of-order pipeline of a vector function, cycle by cycle. A pure function.

Instructions are dispatched in order, as long as there is a rename register for each result. One
starts when its operands are ready, the oldest first: on one of two arithmetic units, or on one of
the UB's two ports. The queues before them are left out, as the registers run out first.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import chain
from typing import Final, NamedTuple

from ascendsim.soc.schema import RegisterPipeline

UNITS = PORTS = 2

# Where an instruction runs. They are plain integers because they index the queues.
EITHER_UNIT: Final = 0
FIRST_UNIT: Final = 1
EITHER_SLOW: Final = 2  # holds only the part of a unit that divides, for its interval
FIRST_SLOW: Final = 3
LOAD: Final = 4
STORE: Final = 5
BARRIER: Final = 6  # only passes on what it waits for
LOOP: Final = 7  # holds up dispatch, if the loop before it started too recently
TURN: Final = 8  # the same for the turns of a hardware loop, of which one starts in a cycle
SCALAR: Final = 9  # holds up dispatch for its interval

_QUEUES_OF_UNIT = ((EITHER_UNIT, FIRST_UNIT, EITHER_SLOW, FIRST_SLOW), (EITHER_UNIT, EITHER_SLOW))
_LONGEST_SHARED = 2  # an access of more cycles than this has the UB to itself


class MicroOp(NamedTuple):
    """One instruction of the hardware. Registers are known by any number that is used once."""

    place: int
    latency: int = 0
    interval: int = 0
    waits: Sequence[tuple[int, int]] = ()  # an earlier instruction, and the cycles from its start
    reads: Sequence[int] = ()
    writes: Sequence[int] = ()
    banks: tuple[int, ...] = ()  # of an access: the banks that it needs in each cycle, as bits
    address: int | None = None  # two loads of one address are served as one
    is_single: bool = False  # a load that no other can run beside


class Schedule(NamedTuple):
    """`starts` has the last cycle of an access. `conflicts` has what each lost to its banks."""

    cycles: int
    starts: list[int]
    conflicts: Counter[int]


def schedule(ops: Sequence[MicroOp], pipeline: RegisterPipeline) -> Schedule:
    readers = dict(Counter(chain.from_iterable([op.reads for op in ops])))
    starts, earliest, missing = [-1] * len(ops), [0] * len(ops), [0] * len(ops)
    waiters: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    due: defaultdict[int, list[int]] = defaultdict(list)
    released: defaultdict[int, int] = defaultdict(int)
    queues: list[list[int]] = [[] for _ in range(BARRIER + 1)]
    units, ports = _Units(ops, queues), _Ports(ops, queues)
    free, dispatched, unstarted, queued, end = pipeline.rename_registers, 0, len(ops), 0, 0
    cycle, resume, next_loop, next_turn = 0, 0, 0.0, 0
    while unstarted:
        free += released.pop(cycle, 0)
        slots = pipeline.dispatch_width
        while slots and cycle >= resume and dispatched < len(ops):
            op = ops[dispatched]
            if op.place >= LOOP:
                if op.place == LOOP:
                    began = max(next_loop, cycle)
                    resume, next_loop = int(began), began + pipeline.loop_cycles
                elif op.place == TURN:
                    resume, next_turn = next_turn, max(next_turn, cycle) + 1
                else:
                    resume = cycle + op.interval
                unstarted, starts[dispatched] = unstarted - 1, 0
            elif len(op.writes) > free:
                assert queued or due or released, "more values are live than there are registers"
                break
            else:
                free, slots = free - len(op.writes), slots - 1
                ready = cycle + pipeline.dispatch_cycles
                for earlier, distance in op.waits:
                    if starts[earlier] < 0:
                        missing[dispatched] += 1
                        waiters[earlier].append((dispatched, distance))
                    elif starts[earlier] + distance > ready:
                        ready = starts[earlier] + distance
                earliest[dispatched] = ready
                if not missing[dispatched]:
                    due[ready].append(dispatched)
            dispatched += 1
        for index in due.pop(cycle, ()):
            heappush(queues[ops[index].place], index)
            queued += 1
        if queued:
            started = [*units.start(cycle), *ports.serve(), *queues[BARRIER]]
            queues[BARRIER].clear()
            queued, unstarted = queued - len(started), unstarted - len(started)
            for index in started:
                op, starts[index] = ops[index], cycle
                end = max(end, cycle + op.latency)
                for later, distance in waiters.pop(index, ()):
                    earliest[later] = max(earliest[later], cycle + distance)
                    missing[later] -= 1
                    if not missing[later]:
                        due[earliest[later]].append(later)
                for register in op.writes:
                    if register not in readers:
                        released[cycle + op.latency] += 1
                for register in op.reads:
                    readers[register] -= 1
                    if not readers[register]:
                        released[cycle + pipeline.release_cycles] += 1
        cycle += 1
        if not queued and due and (slots or dispatched == len(ops)):  # on to the next event
            events = [*due, *released, resume] if resume >= cycle else [*due, *released]
            cycle = min(events)
    return Schedule(max(end, resume) + pipeline.call_cycles, starts, ports.conflicts)


def least_cycles(ops: Sequence[MicroOp], pipeline: RegisterPipeline) -> int:
    """The time of the busiest resource, if no instruction had to wait for another's result."""
    held, count = [0] * (SCALAR + 1), [0] * (SCALAR + 1)
    for op in ops:
        held[op.place] += op.interval
        count[op.place] += 1
    on_first = held[FIRST_UNIT] + count[FIRST_SLOW]
    return pipeline.call_cycles + max(
        on_first,
        (on_first + held[EITHER_UNIT] + count[EITHER_SLOW]) // UNITS,
        held[FIRST_SLOW],
        (held[FIRST_SLOW] + held[EITHER_SLOW]) // UNITS,
        held[STORE] + held[LOAD] // PORTS,
    )


class _Units:
    """Each starts the oldest instruction that it can, one a cycle."""

    def __init__(self, ops: Sequence[MicroOp], queues: list[list[int]]):
        self._ops = ops
        # The queues that a unit serves; and from when it is free, and its slow part.
        self._units = [([queues[x] for x in places], [0, 0]) for places in _QUEUES_OF_UNIT]

    def start(self, cycle: int) -> list[int]:
        started = []
        for queues, free in self._units:
            oldest = None
            for queue in queues if free[0] <= cycle else ():
                if (
                    queue
                    and (oldest is None or queue[0] < oldest[0])
                    and free[self._ops[queue[0]].place >= EITHER_SLOW] <= cycle
                ):
                    oldest = queue
            if oldest is not None:
                started.append(heappop(oldest))
                op = self._ops[started[-1]]
                free[op.place >= EITHER_SLOW] = cycle + op.interval
        return started


class _Ports:
    """Two loads and a store ask for their banks, in that order. A bank serves one of them a cycle,
    and the others ask again for what they lack. At most two are served in full (BANK).

    So a store waits for every pair of loads, and the loads run ahead until no register is free.
    """

    def __init__(self, ops: Sequence[MicroOp], queues: list[list[int]]):
        self._ops, self._loads, self._stores = ops, queues[LOAD], queues[STORE]
        self._loading: list[int] = []
        self._storing: list[int] = []
        self._lacking: dict[int, list[int]] = {}
        self._owner: int | None = None
        self.conflicts: Counter[int] = Counter()

    def serve(self) -> list[int]:
        """The accesses that end in this cycle."""
        if self._loads or self._stores:
            self._admit()
        elif not self._lacking:
            return []
        ended: list[int] = []
        taken, ports, address = 0, PORTS, None
        for index in self._loading + self._storing if self._owner is None else [self._owner]:
            op, lacking = self._ops[index], self._lacking[index]
            is_long = len(op.banks) > _LONGEST_SHARED
            if not ports or (is_long and ports < PORTS):
                continue
            is_merged = op.place == LOAD and address is not None and op.address == address
            refused = 0 if is_merged else lacking[-1] & taken
            taken, address = taken | lacking[-1], op.address
            if refused:
                lacking[-1] = refused
                self.conflicts[index] += 1
                continue
            lacking.pop()
            ports -= PORTS if is_long else not is_merged
            self._owner = index if is_long and lacking else None
            if not lacking:
                ended.append(index)
                del self._lacking[index]
                (self._loading if op.place == LOAD else self._storing).remove(index)
                if len(op.banks) > op.interval:
                    self.conflicts[index] += len(op.banks) - op.interval
        return ended

    def _admit(self) -> None:
        ops, loading, loads = self._ops, self._loading, self._loads
        while loads and len(loading) < PORTS:
            if loading and (ops[loading[0]].is_single or ops[loads[0]].is_single):
                break
            self._begin(loads, loading)
        if self._stores and not self._storing:
            self._begin(self._stores, self._storing)

    def _begin(self, queue: list[int], under_way: list[int]) -> None:
        under_way.append(index := heappop(queue))
        self._lacking[index] = list(reversed(self._ops[index].banks))
