"""What a TPipe hands out: space in the local memories, and event ids."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from ascendsim.api.fields import forbidden
from ascendsim.api.signature import declared
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.core.state import Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Space, capacity_bytes
from ascendsim.numerics.integers import round_up
from ascendsim.soc import support

_MUTEXES = 28
_FIRST_MUTEX = 256  # above the flags of all other library code


@declared("TPosition")
class TPosition(IntEnum):
    """A logical position. Several share one physical memory."""

    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    MAX = 12
    # pyasc lacks these.
    TSCM = 13
    C2PIPE2GM = 14
    LCM = VECCALC


_SPACES = {
    TPosition.A1: Space.L1,
    TPosition.B1: Space.L1,
    TPosition.C1: Space.L1,
    TPosition.TSCM: Space.L1,
    TPosition.C2PIPE2GM: Space.FIXPIPE,
    TPosition.A2: Space.L0A,
    TPosition.B2: Space.L0B,
    TPosition.C2: Space.BIAS,
    TPosition.CO1: Space.L0C,
    TPosition.CO2: Space.UB,
    TPosition.VECIN: Space.UB,
    TPosition.VECOUT: Space.UB,
    TPosition.VECCALC: Space.UB,
}


_WITHOUT_BIAS_TABLE = {TPosition.C1: Space.UB, TPosition.C2: Space.L0C}


def local_space(position: TPosition, core: Core) -> Space:
    """The memory of a tensor."""
    if position is TPosition.CO2 and support.has(core.soc, "CO2 in GM"):
        message = (
            f"on {core.soc.title} the position CO2 is GM, so a local tensor there has no memory of "
            "its own; here it lies in the UB. Use VECOUT, or take C from CO1 to GM with fixpipe"
        )
        forbidden(core, message)
    return space_of(position, core)


def space_of(position: TPosition, core: Core) -> Space:
    """The memory of a queue. Kernels for several chips declare one in CO2, and do not use it."""
    if position not in _SPACES:
        raise KernelError(Kind.USAGE, f"{position!r} is not a position in a local memory")
    space = _SPACES[position]
    if position in _WITHOUT_BIAS_TABLE and support.has(core.soc, "C1 in the UB and C2 in L0C"):
        space = _WITHOUT_BIAS_TABLE[position]
    if not capacity_bytes(space, core.soc):
        raise KernelError(
            Kind.UNSUPPORTED,
            f"{core.soc.title} has no {space.name}, where {TPosition(position).name} lies",
        )
    return space


class Reservation(NamedTuple):
    address: int
    size_bytes: int
    label: str

    @property
    def end(self) -> int:
        return self.address + self.size_bytes


def memory_map(reservations: Iterable[Reservation]) -> str:
    return "".join(f"\n  {x.address:>7} to {x.end:>7}  {x.label}" for x in reservations)


class Arena(Piece):
    """One bump pointer for each memory. Sizes round up to a block, and nothing else is padded."""

    def __init__(self, core: Core):
        self._core = core
        self._taken: defaultdict[Space, list[Reservation]] = defaultdict(list)

    def used_bytes(self, space: Space) -> int:
        taken = self._taken[space]
        return taken[-1].end if taken else 0

    def reserve(self, space: Space, size_bytes: int, label: str, alignment: int = 1) -> int:
        taken = self._taken[space]
        address = round_up(self.used_bytes(space), alignment)
        wanted = Reservation(address, round_up(size_bytes, BLOCK_BYTES), label)
        capacity = capacity_bytes(space, self._core.soc)
        # Libraries reserve more of the Fixpipe's buffer than it has, so only accesses count there.
        if wanted.end > capacity and space is not Space.FIXPIPE:
            raise KernelError(
                Kind.CAPACITY,
                f"the buffers need {wanted.end} bytes of {space.name}, but {self._core.soc.name} "
                f"has {capacity}; that is {wanted.end - capacity} too many"
                f"{memory_map([*taken, wanted])}",
            )
        taken.append(wanted)
        if space in self._core.spaces and wanted.end <= capacity:
            self._core.launch.operands.note_use(space, wanted.end)
        return address

    def lease(self, space: Space, size_bytes: int, label: str, alignment: int = 1) -> int:
        """Space for library code, which takes back what it had under this label if that will do."""
        taken = self._taken[space]
        if taken and taken[-1].label == label:
            taken.pop()
        for earlier in taken:
            if earlier.label == label and earlier.size_bytes >= size_bytes:
                return earlier.address
        return self.reserve(space, size_bytes, label, alignment)

    def rewind(self) -> None:
        self._taken.clear()


class EventIds(Piece):
    """The ids of each ordered pair of pipes. All queues of a core draw on the same few."""

    def __init__(self, core: Core):
        self._count = core.soc.sync.event_ids
        self._in_use: defaultdict[tuple[Pipe, Pipe], set[int]] = defaultdict(set)
        self._mutexes = list(range(_FIRST_MUTEX, _FIRST_MUTEX + _MUTEXES))
        if core.kind is CoreKind.CUBE:  # TPipe keeps these for the Matmul library
            self._in_use[Pipe.M, Pipe.MTE1] = {0, 1, 2}

    def lowest_free(self, src: Pipe, dst: Pipe) -> int:
        in_use = self._in_use[src, dst]
        for event_id in range(self._count):
            if event_id not in in_use:
                return event_id
        raise KernelError(
            Kind.USAGE,
            f"all {self._count} event ids of {src.name}_{dst.name} are in use, so the device "
            "would hang. Each enqueued tensor and each freed buffer holds one: use fewer buffers "
            "at this position, or release ids with free_all_event",
        )

    def take(self, src: Pipe, dst: Pipe) -> int:
        event_id = self.lowest_free(src, dst)
        self._in_use[src, dst].add(event_id)
        return event_id

    def release(self, src: Pipe, dst: Pipe, event_id: int) -> None:
        self._in_use[src, dst].discard(event_id)

    def take_mutex(self) -> int:
        """A buffer's own mutex, as the id of a private flag."""
        if not self._mutexes:
            message = f"the queues in the UB have more than {_MUTEXES} buffers, one for each mutex"
            raise KernelError(Kind.USAGE, message)
        return self._mutexes.pop()

    def release_mutex(self, mutex: int) -> None:
        self._mutexes.append(mutex)
