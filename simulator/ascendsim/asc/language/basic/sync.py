"""Flags and barriers within a core."""

from functools import lru_cache

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import A2_AND_950, field, only_on
from ascendsim.asc.language.core.enums import HardEvent, MemDsbT, PipeID, member
from ascendsim.asc.language.core.scalar import Int
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.scalar import ScalarBarrier
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.soc.schema import Arch

__all__ = ["data_sync_barrier", "pipe_barrier", "set_flag", "wait_flag"]


@lru_cache(maxsize=None, typed=True)
def pipes_of(event: HardEvent) -> tuple[Pipe, Pipe]:
    src, dst = member(event, HardEvent, "event").name.split("_")
    return Pipe[src], Pipe[dst]


def _flag(core: Core, event: HardEvent, event_id: Int) -> Flag:
    src, dst = pipes_of(event)
    return Flag(src, dst, field("event_id", event_id, core.soc.sync.event_ids - 1))


def _by_hand(core: Core, sync: Instruction) -> None:
    """`insert_sync` deletes the kernel's own flags and barriers."""
    if not core.launch.kernel.insert_sync:
        core.issue(sync)


def set_flag(event: HardEvent, event_id: Int = 0) -> None:
    core = current_core()
    flag = _flag(core, event, event_id)
    if flag.src is not flag.dst:
        _by_hand(core, SetFlag(flag))


def wait_flag(event: HardEvent, event_id: Int = 0) -> None:
    """From a pipe to itself, as in V_V, the pair is a barrier."""
    core = current_core()
    flag = _flag(core, event, event_id)
    _by_hand(core, Barrier(flag.dst) if flag.src is flag.dst else WaitFlag(flag))


def pipe_name(pipe: PipeID) -> str:
    name = member(pipe, PipeID, "pipe").name.removeprefix("PIPE_")
    if name != "ALL" and name not in Pipe.__members__:
        raise KernelError(Kind.UNSUPPORTED, f"no product has the pipe {name}")
    return name


def pipe_barrier(pipe: PipeID) -> None:
    name = pipe_name(pipe)
    if name == "S":
        raise KernelError(Kind.USAGE, "PIPE_S takes no barrier: the hardware keeps it in order")
    core = current_core()
    # The compiler drops the barrier of a pipe that this kind of core lacks.
    if name == "ALL" or Pipe[name] in core.pipes:
        _by_hand(core, Barrier(Pipe.__members__.get(name)))


@only_on(A2_AND_950 | {Arch.V3002})
def data_sync_barrier(arg0: MemDsbT) -> None:
    """Waits for the scalar unit's own accesses. They take their time at issue, so few are left."""
    member(arg0, MemDsbT, "arg0")
    core = current_core()
    core.issue(ScalarBarrier(core.soc.scalar.access_cycles))
