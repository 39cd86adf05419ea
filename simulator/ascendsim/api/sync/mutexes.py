"""The 950's mutexes, which pass a buffer from pipe to pipe in the order of the program.

A flag names both of its pipes, but an unlock does not say which pipe locks next. So it signals the
pipe that came next last time, which is exact in a loop. Any other lock waits for all earlier work
of the last holder, which may be longer than the device would wait.
"""

from dataclasses import dataclass
from itertools import count

from ascendsim.api.enums import PipeID
from ascendsim.api.fields import field, forbidden
from ascendsim.api.signature import U8, declared
from ascendsim.api.sync.flags import one_pipe
from ascendsim.core.core import Core
from ascendsim.core.state import Part, Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.sync import SetFlag, WaitFlag, flag_pair
from ascendsim.soc import support

_MUTEXES, _WITH_RESERVED = 28, 32
_FIRST_FLAG = 512  # above the flags of all other library code


@dataclass
class _Mutex(Part):
    holder: Pipe | None = None  # the last one
    is_locked: bool = False
    signal: Flag | None = None


class _Mutexes(Piece):
    def __init__(self, core: Core):
        support.require(core.soc, "Mutex")
        self.allocated: set[int] = set()
        self.by_id = [_Mutex() for _ in range(_WITH_RESERVED)]
        self.successors: dict[Pipe, Pipe] = {}
        self._core = core
        core.at_exit(self._take_signals)

    def _take_signals(self) -> None:
        self._core.issue_all(WaitFlag(each.signal) for each in self.by_id if each.signal)


@declared("AllocMutexID")
def alloc_mutex_id(core: Core) -> int:
    support.require(core.soc, "alloc_mutex_id")
    allocated = core.state(_Mutexes).allocated
    number = next(each for each in count() if each not in allocated)
    if number >= _MUTEXES:
        raise KernelError(Kind.CAPACITY, f"all {_MUTEXES} mutexes are allocated")
    core.operations += 1
    allocated.add(number)
    return number


@declared("ReleaseMutexID")
def release_mutex_id(core: Core, mutex_id: U8) -> None:
    support.require(core.soc, "release_mutex_id")
    core.operations += 1
    core.state(_Mutexes).allocated.discard(field("id", mutex_id, _MUTEXES - 1))


def lock(core: Core, mutex_id: U8, *, pipe: PipeID) -> None:
    """A pipe does not wait for its own unlock: that takes a barrier."""
    mutexes, number = core.state(_Mutexes), field("id", mutex_id, _WITH_RESERVED - 1)
    mutex, taker = mutexes.by_id[number], one_pipe(pipe)
    if number >= _MUTEXES:
        forbidden(core, f"mutex {number} is reserved for the system: use one below {_MUTEXES}")
    if taker not in core.pipes:
        return
    if mutex.is_locked:
        message = f"mutex {number} is locked again before it is unlocked, so the device would hang"
        raise KernelError(Kind.DEADLOCK, message)
    signal, holder = mutex.signal, mutex.holder
    if signal is not None:
        core.issue(WaitFlag(signal))
    if holder is not None and holder is not taker and (signal is None or signal.dst is not taker):
        core.issue_all(flag_pair(holder, taker, _FIRST_FLAG + number))
    if holder is not None:
        mutexes.successors[holder] = taker
    mutexes.by_id[number] = _Mutex(taker, is_locked=True)


def unlock(core: Core, mutex_id: U8, *, pipe: PipeID) -> None:
    mutexes, number = core.state(_Mutexes), field("id", mutex_id, _WITH_RESERVED - 1)
    mutex, holder = mutexes.by_id[number], one_pipe(pipe)
    if holder not in core.pipes:
        return
    if not mutex.is_locked or mutex.holder is not holder:
        raise KernelError(
            Kind.USAGE, f"{pipe.name} unlocks mutex {number}, which it has not locked"
        )
    mutex.is_locked = False
    if (successor := mutexes.successors.get(holder, holder)) is not holder:
        mutex.signal = Flag(holder, successor, _FIRST_FLAG + number)
        core.issue(SetFlag(mutex.signal))
