"""Flags and barriers within a core."""

from functools import cache

from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.enums import HardEvent, PipeID
from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.runtime.core import Core, current_core

__all__ = ["pipe_barrier", "set_flag", "wait_flag"]


@cache
def pipes_of(event: HardEvent) -> tuple[Pipe, Pipe]:
    src, dst = HardEvent(event).name.split("_")
    return Pipe[src], Pipe[dst]


def _flag(core: Core, event: HardEvent, event_id: Int) -> Flag:
    return Flag(*pipes_of(event), field("event_id", event_id, core.soc.sync.event_ids - 1))


def set_flag(event: HardEvent, event_id: Int = 0) -> None:
    core = current_core()
    core.issue(SetFlag(_flag(core, event, event_id)))


def wait_flag(event: HardEvent, event_id: Int = 0) -> None:
    core = current_core()
    core.issue(WaitFlag(_flag(core, event, event_id)))


def pipe_barrier(pipe: PipeID) -> None:
    name = PipeID(pipe).name.removeprefix("PIPE_")
    if name == "S":
        raise KernelError(Kind.USAGE, "PIPE_S takes no barrier: the hardware keeps it in order")
    core = current_core()
    # The compiler drops the barrier of a pipe that this kind of core lacks.
    if name == "ALL" or Pipe[name] in core.pipes:
        core.issue(Barrier(Pipe.__members__.get(name)))
