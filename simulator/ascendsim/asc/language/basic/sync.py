"""Flags and barriers within a core."""

from ascendsim.api.sync import flags, mutexes
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import HardEvent, MemDsbT, PipeID, member
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.memoised import memoised
from ascendsim.numerics.dtypes import UINT8

__all__ = [
    "Mutex",
    "alloc_mutex_id",
    "data_sync_barrier",
    "pipe_barrier",
    "release_mutex_id",
    "set_flag",
    "wait_flag",
]


@memoised
def set_flag(event: HardEvent, event_id: Int = 0) -> None:
    flags.set_flag(current_core(), event_id, event=member(event, HardEvent, "event"))


@memoised
def wait_flag(event: HardEvent, event_id: Int = 0) -> None:
    flags.wait_flag(current_core(), event_id, event=member(event, HardEvent, "event"))


@memoised
def pipe_barrier(pipe: PipeID) -> None:
    flags.pipe_barrier(current_core(), pipe=member(pipe, PipeID, "pipe"))


def data_sync_barrier(arg0: MemDsbT) -> None:
    flags.data_sync_barrier(current_core(), arg0=member(arg0, MemDsbT, "arg0"))


class Mutex:
    @staticmethod
    @memoised
    def lock(mutex_id: Int, pipe: PipeID) -> None:
        mutexes.lock(current_core(), mutex_id, pipe=member(pipe, PipeID, "pipe"))

    @staticmethod
    @memoised
    def unlock(mutex_id: Int, pipe: PipeID) -> None:
        mutexes.unlock(current_core(), mutex_id, pipe=member(pipe, PipeID, "pipe"))


def alloc_mutex_id() -> Scalar:
    return Scalar(mutexes.alloc_mutex_id(current_core()), UINT8)


def release_mutex_id(mutex_id: Int) -> None:
    mutexes.release_mutex_id(current_core(), mutex_id)
