"""Flags and barriers within a core."""

from functools import cache

from ascendsim.api.enums import HardEvent, MemDsbT, PipeID
from ascendsim.api.fields import field
from ascendsim.api.signature import I32, Int, declared
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.scalar import ScalarBarrier
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.soc import support


@cache
def pipes_of(event: HardEvent) -> tuple[Pipe, Pipe]:
    src, dst = HardEvent(event).name.split("_")
    return Pipe[src], Pipe[dst]


@cache
def pipe_of(pipe: PipeID) -> Pipe | None:
    """None stands for all pipes."""
    name = PipeID(pipe).name.removeprefix("PIPE_")
    if name != "ALL" and name not in Pipe.__members__:
        raise KernelError(Kind.UNSUPPORTED, f"no chip has the pipe {name}")
    return Pipe.__members__.get(name)


@declared("SetFlag")
def set_flag(core: Core, event_id: I32, *, event: HardEvent) -> None:
    _set(core, _flag(core, *pipes_of(event), event_id))


@declared("WaitFlag")
def wait_flag(core: Core, event_id: I32, *, event: HardEvent) -> None:
    _wait(core, _flag(core, *pipes_of(event), event_id))


def set_flag_between(core: Core, src: PipeID, dst: PipeID, event_id: I32) -> None:
    """The form of `TQueSync` and of the compiler's intrinsic, which name the two pipes."""
    _set(core, _flag(core, one_pipe(src), one_pipe(dst), event_id))


def wait_flag_between(core: Core, src: PipeID, dst: PipeID, event_id: I32) -> None:
    _wait(core, _flag(core, one_pipe(src), one_pipe(dst), event_id))


@declared("PipeBarrier")
def pipe_barrier(core: Core, *, pipe: PipeID) -> None:
    held = pipe_of(pipe)
    if held is Pipe.S:
        raise KernelError(Kind.USAGE, "PIPE_S takes no barrier: the hardware keeps it in order")
    # The compiler drops the barrier of a pipe that this kind of core lacks.
    if held is None or held in core.pipes:
        _by_hand(core, Barrier(held))


@declared("DataSyncBarrier")
def data_sync_barrier(core: Core, *, arg0: MemDsbT) -> None:
    """Waits for the scalar unit's own accesses. They take their time at issue, so few are left."""
    support.require(core.soc, "data_sync_barrier")
    core.issue(ScalarBarrier(core.soc.scalar.access_cycles))


def one_pipe(pipe: PipeID) -> Pipe:
    if (one := pipe_of(pipe)) is None:
        raise KernelError(
            Kind.USAGE,
            "a flag goes from one pipe to another, so PIPE_ALL cannot set one or wait for one",
        )
    return one


def _flag(core: Core, src: Pipe, dst: Pipe, event_id: Int) -> Flag:
    return Flag(src, dst, field("event_id", event_id, core.soc.sync.event_ids - 1))


def _set(core: Core, flag: Flag) -> None:
    if flag.src is not flag.dst:
        _by_hand(core, SetFlag(flag))


def _wait(core: Core, flag: Flag) -> None:
    """From a pipe to itself, as in V_V, the pair is a barrier."""
    _by_hand(core, Barrier(flag.dst) if flag.src is flag.dst else WaitFlag(flag))


def _by_hand(core: Core, sync: Instruction) -> None:
    """`insert_sync` deletes the kernel's own flags and barriers."""
    if not core.launch.kernel.insert_sync:
        core.issue(sync)
