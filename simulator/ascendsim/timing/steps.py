"""What the engine takes and gives: priced steps in, the times of pipes out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Final, NamedTuple

from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.operands import Region
from ascendsim.isa.sync import Channel
from ascendsim.soc.schema import Path
from ascendsim.source import UNKNOWN, Location, callers_of

# Kinds of step. They are plain integers because the engine's inner loop compares them.
WORK: Final = 0  # holds the pipe for `cycles`; complete `latency` later
SET: Final = 1  # raises `flag`, `latency` after the pipe's earlier work is complete
WAIT: Final = 2  # holds the pipe until `flag` is raised
TRANSFER: Final = 3  # like WORK, but shared memory says how long it takes
STALLED_WORK: Final = 4  # WORK of whose cycles `lost` says which are stalls
BARRIER: Final = 5  # holds the pipe until its earlier work is complete; on S, every pipe's
SIGNAL: Final = 6  # like SET, on `channel`; `latency` is at least 1
AWAIT: Final = 7  # holds the pipe until one of the counters `names` is above zero
L1_LOAD: Final = 8  # WORK that reads `l1_bank`, and so may be held up by a transfer into it
FETCH: Final = 9  # on S: the engine puts it behind each chunk, to ask for the next


class Cause(StrEnum):
    """Why a pipe that had work could not do it."""

    UB_BANK = "ub_bank"
    UB_PORT = "ub_port"
    L1_BANK = "l1_bank"
    MEMORY_CONTENTION = "memory_contention"
    FLAG_WAIT = "flag_wait"
    QUEUE_FULL = "queue_full"
    BARRIER = "barrier"
    CROSS_CORE = "cross_core"
    DEPENDENCY = "dependency"
    LOCAL_BARRIER = "local_barrier"
    LOOP_CONTROL = "loop_control"
    SPILL = "spill"


IN_FUNCTIONS = (Cause.DEPENDENCY, Cause.LOCAL_BARRIER, Cause.LOOP_CONTROL, Cause.SPILL)
# Stalls in the middle of an instruction. The vendor's profiler counts these as the pipe's time.
WHILE_ACTIVE = (Cause.UB_BANK, Cause.UB_PORT, Cause.L1_BANK, Cause.MEMORY_CONTENTION, *IN_FUNCTIONS)


class Loss(NamedTuple):
    """Cycles that are lost on a line inside a vector function."""

    cause: Cause
    site: Location
    cycles: int


class Transfer(NamedTuple):
    """The GM side of a copy. `fixed_cycles` is what it takes whatever L2 holds."""

    region: Region
    is_write: bool
    path: Path
    fixed_cycles: float


@dataclass(eq=False, slots=True)
class Step:
    """An instruction as the engine sees it. S spends `issue_cycles` on it, then queues it."""

    kind: int
    pipe: int
    issue_cycles: int
    site: Location = UNKNOWN
    cycles: int = 0
    latency: int = 0
    flag: int = 0
    lost: tuple[tuple[Cause, int], ...] = ()
    lost_inside: tuple[Loss, ...] = ()  # the same cycles, if they belong to other lines than `site`
    transfer: Transfer | None = None
    l1_bank: int = 0
    l1_stall_cycles: int = 0  # what a transfer costs the loads beside it; the most that a load pays
    channel: Channel | None = None
    names: tuple[str, ...] = ()
    instruction: Instruction | None = None  # for those who explain a launch, not for the engine
    # Stands for all steps that differ from this one only in their addresses. The engine sets it.
    shape: "Step | None" = field(default=None, init=False, repr=False)
    placed_shape: "Step | None" = field(default=None, init=False, repr=False)  # of those like it

    @property
    def is_work(self) -> bool:
        return self.kind in (WORK, TRANSFER, STALLED_WORK, L1_LOAD)


class Placed(NamedTuple):
    """A step `like` that one, with another transfer. It takes less time to make, but only the
    engine can use it."""

    like: Step
    transfer: Transfer
    shape: None = None


def flag_number(flag: Flag) -> int:
    return flag.id << 6 | flag.src << 3 | flag.dst


@cache
def numbered_flag(number: int) -> Flag:
    return Flag(Pipe(number >> 3 & 7), Pipe(number & 7), number >> 6)


class Program(NamedTuple):
    """What one core runs.

    `fetch` is given the cycle and the counter that ended the last AWAIT on S. It returns the
    next steps, or none at the end. It is called once S has issued all earlier steps.
    """

    name: str
    start_cycle: int
    pipes: tuple[Pipe, ...]
    fetch: Callable[[int, str], Sequence[Step]]


@dataclass(slots=True)
class PipeTimes:
    """`active_cycles` are those with an instruction under way, its latency and stalls included."""

    active_cycles: int = 0
    stalls: dict[Cause, defaultdict[Location, int]] = field(
        default_factory=lambda: {cause: defaultdict(int) for cause in Cause}
    )

    def add_stalls(self, stalls: Iterable[tuple[Cause, Location, int]]) -> None:
        """Sum them by line. A line keeps the chain of calls that stalled there most."""
        by_chain: Counter[tuple[Cause, Location, tuple[Location, ...]]] = Counter()
        for cause, site, cycles in stalls:
            by_chain[cause, site, callers_of(site)] += cycles
        for (cause, site, _), cycles in sorted(by_chain.items(), key=lambda x: (-x[1], x[0][2])):
            if cycles:
                self.stalls[cause][site] += cycles


@dataclass(slots=True)
class CoreTimes:
    name: str
    start_cycle: int
    end_cycle: int
    pipes: dict[Pipe, PipeTimes]
