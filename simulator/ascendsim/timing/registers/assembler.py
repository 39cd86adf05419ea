"""Builds the pipeline's instructions from their classes, and links their operands."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.reg.modes import MemType
from ascendsim.soc.schema import RegisterPipeline
from ascendsim.timing.registers import pipeline as places
from ascendsim.timing.registers.pipeline import LOAD, STORE, UNITS, MicroOp

BANKS_IN_GROUP = 2

_SLOW = ("exp", "div", "sqrt", "ln", "log")
_LOADS, _STORES = ("load", "gather"), ("store", "scatter")


class Value(NamedTuple):
    """What an instruction has made. A mask takes no rename register."""

    maker: int
    register: int | None


class Cost(NamedTuple):
    name: str
    place: int
    latency: int
    distance: int
    interval: int
    width: int


def cost_of(name: str, variant: str, pipeline: RegisterPipeline) -> Cost:
    """That of the class for this variant of its operands, if the profile has one."""
    root = name.partition("_")[0]
    is_access = root in _LOADS + _STORES
    names = (f"{name}_{variant}", name if is_access else f"any_{variant}", name)
    if (found := next((each for each in names if each in pipeline.cycles), None)) is None:
        raise KernelError(Kind.UNSUPPORTED, f"the chip's profile has no registers.cycles.{name}")
    latency, distance, interval, width = pipeline.cycles[found]
    if is_access:
        place = LOAD if root in _LOADS else STORE
    elif root in _SLOW:
        place = places.EITHER_SLOW if width > 1 else places.FIRST_SLOW
    else:
        place = places.EITHER_UNIT if width > 1 else places.FIRST_UNIT
    return Cost(found, place, latency, distance, interval, width)


def banks_of(blocks: Iterable[int], groups: int) -> tuple[int, ...]:
    """The banks of each cycle of an access, as bits. A group serves one of its blocks a cycle."""
    cycles: Counter[int] = Counter()
    depths: Counter[int] = Counter()
    for block in dict.fromkeys(blocks):
        cycles[depths[block % groups]] |= 1 << block % (groups * BANKS_IN_GROUP)
        depths[block % groups] += 1
    return tuple(cycles.values())


class Assembler:
    def __init__(self, pipeline: RegisterPipeline):
        self.ops: list[MicroOp] = []
        self._pipeline = pipeline
        self._made: dict[int, tuple[Cost, int]] = {}  # with the unit whose turn it was
        self._turn = 0
        # By MemType: what a barrier after that kind would wait for, and what that kind waits for.
        self._unfinished: list[list[tuple[int, int]]] = [[] for _ in range(4)]
        self._held: list[list[tuple[int, int]]] = [[] for _ in range(4)]

    def add(
        self,
        cost: Cost,
        sources: Sequence[Value] = (),
        results: str = "r",
        banks: tuple[int, ...] = (),
        address: int | None = None,
        kind: MemType | None = None,
        delay: int = 0,
    ) -> list[Value]:
        """`results` has an r for each register that it writes, and another letter for any other."""
        index, place = len(self.ops), cost.place
        self._turn = (self._turn + (place < LOAD)) % UNITS
        waits, reads, values, writes = [], [], [], []
        for maker, register in sources:
            waits.append((maker, self._distance(maker, cost) + delay))
            if register is not None:
                reads.append(register)
        for register, letter in enumerate(results, 2 * index):
            values.append(Value(index, register if letter == "r" else None))
            if letter == "r":
                writes.append(register)
        if place >= LOAD:
            if kind is None:
                kind = MemType.VEC_LOAD if place == LOAD else MemType.VEC_STORE
            waits += self._held[kind]
            self._unfinished[kind].append((index, cost.latency))
            banks += (banks[-1:] or (0,)) * (cost.interval - len(banks))
        timing = place, cost.latency, cost.interval
        self.ops.append(MicroOp(*timing, waits, reads, writes, banks, address, cost.width == 1))
        self._made[index] = cost, self._turn
        return values

    def barrier(self, first: MemType, second: MemType) -> None:
        """Accesses of the second kind start only after those of the first have finished."""
        index = len(self.ops)
        waits = [each for kind in first.kinds for each in self._unfinished[kind]]
        waits += {(earlier, 1) for kind in second.kinds for earlier, _ in self._held[kind]}
        self.ops.append(MicroOp(places.BARRIER, waits=waits))
        for kind in first.kinds:
            self._unfinished[kind] = [(index, 1)]
        for kind in second.kinds:
            self._held[kind] = [(index, self._pipeline.barrier_cycles)]

    def loop(self) -> None:
        self.ops.append(MicroOp(places.LOOP))

    def turn(self) -> None:
        self.ops.append(MicroOp(places.TURN))

    def scalar(self, cycles: int) -> None:
        self.ops.append(MicroOp(places.SCALAR, interval=cycles))

    def _distance(self, maker: int, reader: Cost) -> int:
        cost, turn = self._made[maker]
        if reader.place == STORE and cost.place < LOAD:
            return cost.distance + self._pipeline.store_forward_cycles
        if reader.name == cost.name == "add" and turn == self._turn:
            return max(cost.distance - self._pipeline.add_bypass_cycles, 1)
        return cost.distance
