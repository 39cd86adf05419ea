"""Flags and barriers within a core."""

from ascendsim.api.sync import flags
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import HardEvent, MemDsbT, PipeID, member
from ascendsim.asc.language.core.scalar import Int

__all__ = ["data_sync_barrier", "pipe_barrier", "set_flag", "wait_flag"]


def set_flag(event: HardEvent, event_id: Int = 0) -> None:
    flags.set_flag(current_core(), event_id, event=member(event, HardEvent, "event"))


def wait_flag(event: HardEvent, event_id: Int = 0) -> None:
    flags.wait_flag(current_core(), event_id, event=member(event, HardEvent, "event"))


def pipe_barrier(pipe: PipeID) -> None:
    flags.pipe_barrier(current_core(), pipe=member(pipe, PipeID, "pipe"))


def data_sync_barrier(arg0: MemDsbT) -> None:
    flags.data_sync_barrier(current_core(), arg0=member(arg0, MemDsbT, "arg0"))
