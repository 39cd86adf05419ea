"""Synchronisation between cores."""

from operator import index

from ascendsim.api.sync import cross_core
from ascendsim.api.sync.cross_core import FLAG_IDS
from ascendsim.api.sync.polling import Poller
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import A2_AND_950, SINCE_310P, field, only_on, require
from ascendsim.asc.language.basic.sync import pipe_name
from ascendsim.asc.language.core.enums import PipeID
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import GlobalTensor, LocalTensor, pointer_of
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.soc.schema import Arch

__all__ = [
    "cross_core_set_flag",
    "cross_core_wait_flag",
    "ib_set",
    "ib_wait",
    "notify_next_block",
    "sync_all",
    "wait_pre_block",
]

_MODES = {Arch.V2201: (0, 1, 2), Arch.V3510: (0, 1, 2, 4)}
_IN_SOFTWARE = SINCE_310P | {Arch.V1001}


def _checked_id(core: Core, flag_id: Int, mode_id: Int) -> int:
    modes = _MODES[core.soc.arch]
    if index(mode_id) not in modes:
        message = f"{core.soc.title} has the cross-core modes {modes}, not {mode_id}"
        raise KernelError(Kind.UNSUPPORTED, message)
    number = field("flag_id", flag_id)
    ids = FLAG_IDS * (2 if index(mode_id) == 4 and core.id.kind is CoreKind.CUBE else 1)
    if number >= ids:
        message = (
            f"flag_id = {number} is above {ids - 1}, and the device takes it as {number % ids}"
        )
        core.launch.warnings.add(Kind.FLAG, message)
    return number % ids


@only_on(_MODES)
def cross_core_set_flag(flag_id: Int, mode_id: Int, pipe: PipeID) -> None:
    """Reports once the earlier work of `pipe` is complete."""
    core = current_core()
    number = _checked_id(core, flag_id, mode_id)
    name = pipe_name(pipe)
    if name == "ALL" or (name == "S" and index(mode_id) != 4):
        message = (
            f"a mode {mode_id} flag cannot be set on PIPE_{name}: name the pipe that it follows"
        )
        raise KernelError(Kind.USAGE, message)
    cross_core.set_flag(core, number, index(mode_id), Pipe[name])


@only_on(_MODES)
def cross_core_wait_flag(flag_id: Int, mode_id: Int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Stops issue on every pipe. The 950 would stop only `pipe`."""
    core = current_core()
    pipe_name(pipe)
    cross_core.wait_flag(core, _checked_id(core, flag_id, mode_id))


def _poller(call: str, gm_workspace: object, ub_workspace: object) -> Poller | None:
    """None on a cube core, which software syncs pass by."""
    core = current_core()
    gm, ub = pointer_of(gm_workspace, "gm_workspace"), pointer_of(ub_workspace, "ub_workspace")
    return None if core.id.kind is CoreKind.CUBE else Poller(core, call, gm, ub)


@only_on(_IN_SOFTWARE | {Arch.V3003})
def sync_all(
    gm_workspace: GlobalTensor | bool | None = None,
    ub_workspace: LocalTensor | None = None,
    used_cores: Int = 0,
    is_aiv_only: bool = True,
) -> None:
    """A barrier: in hardware, or with the two workspaces in software."""
    core = current_core()
    if isinstance(gm_workspace, bool):
        is_aiv_only = gm_workspace
        gm_workspace = None
        if not is_aiv_only:
            message = "pyasc takes this argument for gm_workspace: write is_aiv_only=False"
            core.launch.warnings.add(Kind.PORTABILITY, message)
    if gm_workspace is None and ub_workspace is None:
        require(core, "sync_all without workspaces", A2_AND_950 | {Arch.V3003})
        cross_core.sync_all(core, bool(is_aiv_only))
    elif poller := _poller("sync_all", gm_workspace, ub_workspace):
        poller.sync_all(field("used_cores", used_cores, poller.core_count))


@only_on(_IN_SOFTWARE)
def ib_set(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: Int,
    event_id: Int,
    is_aiv_only: bool = True,
) -> None:
    if poller := _poller("ib_set", gm_workspace, ub_workspace):
        poller.ib_set(*_word(poller, block_idx, event_id))


@only_on(_IN_SOFTWARE)
def ib_wait(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: Int,
    event_id: Int,
    is_aiv_only: bool = True,
) -> None:
    if poller := _poller("ib_wait", gm_workspace, ub_workspace):
        poller.ib_wait(*_word(poller, block_idx, event_id))


def _word(poller: Poller, block_idx: Int, event_id: Int) -> tuple[int, int]:
    return field("block_idx", block_idx, poller.core_count - 1), field("event_id", event_id)


@only_on(SINCE_310P)
def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    if poller := _poller("notify_next_block", gm_workspace, ub_workspace):
        poller.notify_next_block()


@only_on(SINCE_310P)
def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    if poller := _poller("wait_pre_block", gm_workspace, ub_workspace):
        poller.wait_pre_block()
