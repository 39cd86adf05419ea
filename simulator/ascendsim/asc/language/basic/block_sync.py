"""Synchronisation between cores."""

from ascendsim.api.sync import cross_core, polling
from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.system import address_of
from ascendsim.asc.language.core.enums import PipeID, member
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import GlobalAddress, GlobalTensor, LocalTensor, pointer_of
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import Kind

__all__ = [
    "GroupBarrier",
    "cross_core_set_flag",
    "cross_core_wait_flag",
    "ib_set",
    "ib_wait",
    "init_determine_compute_workspace",
    "notify_next_block",
    "sync_all",
    "wait_pre_block",
]


def cross_core_set_flag(flag_id: Int, mode_id: Int, pipe: PipeID) -> None:
    cross_core.set_flag(current_core(), flag_id, mode_id=mode_id, pipe=member(pipe, PipeID, "pipe"))


def cross_core_wait_flag(flag_id: Int, mode_id: Int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    core = current_core()
    cross_core.wait_flag(core, flag_id, mode_id=mode_id, pipe=member(pipe, PipeID, "pipe"))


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
        cross_core.sync_all(core, is_aiv_only=is_aiv_only)
    else:
        polling.sync_all(core, *_workspaces(gm_workspace, ub_workspace), used_cores)


def ib_set(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: Int,
    event_id: Int,
    is_aiv_only: bool = True,
) -> None:
    polling.ib_set(current_core(), *_workspaces(gm_workspace, ub_workspace), block_idx, event_id)


def ib_wait(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: Int,
    event_id: Int,
    is_aiv_only: bool = True,
) -> None:
    polling.ib_wait(current_core(), *_workspaces(gm_workspace, ub_workspace), block_idx, event_id)


def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    polling.notify_next_block(current_core(), *_workspaces(gm_workspace, ub_workspace))


def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    polling.wait_pre_block(current_core(), *_workspaces(gm_workspace, ub_workspace))


def _workspaces(gm_workspace: object, ub_workspace: object) -> tuple[Pointer, Pointer]:
    return pointer_of(gm_workspace, "gm_workspace"), pointer_of(ub_workspace, "ub_workspace")


def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    core = current_core()
    polling.init_determine_compute_workspace(core, *_workspaces(gm_workspace, ub_workspace))


class GroupBarrier(ApiObject):
    """A group of `wait_size` vector cores waits until a group of `arrive_size` has arrived."""

    def __init__(self, workspace: GlobalAddress, arrive_size: Int, wait_size: Int):
        self._workspace = address_of(workspace, "workspace")
        self._arrive_size, self._wait_size = arrive_size, wait_size

    def arrive(self, arrive_index: Int) -> None:
        polling.arrive(current_core(), self._workspace, self._arrive_size, arrive_index)

    def wait(self, wait_index: Int) -> None:
        sizes = self._arrive_size, self._wait_size
        polling.wait_for_group(current_core(), self._workspace, *sizes, wait_index)
