"""The addresses in GM that a kernel leaves for library code."""

from ascendsim.api.fields import field
from ascendsim.api.signature import U32, GmAddress, Int, declared
from ascendsim.api.tiling.platform import library_workspace_bytes
from ascendsim.core.context import LaunchContext
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Allocation, Pointer, Space
from ascendsim.numerics.dtypes import UINT8
from ascendsim.soc import support

SYSTEM_WORKSPACE_BYTES = 16 << 20
_SYSTEM_WORKSPACE = "the system workspace"


class _Addresses(dict[str, Pointer]):
    def __init__(self, core: Core):
        super().__init__()


class _SystemWorkspace:
    def __init__(self, launch: LaunchContext):
        self.memory: Allocation | None = None


def offer_sys_workspace(core: Core, workspace: GmAddress) -> None:
    """It counts only if none has been set, since an operator's entry code sets the real one."""
    if _SYSTEM_WORKSPACE not in core.state(_Addresses):
        set_sys_workspace(core, workspace)


def get_user_workspace(core: Core, workspace: Pointer | None) -> Pointer | None:
    """What follows the system's part of the workspace that was set, or else of the argument. An
    argument that is too small to have such a part is all the kernel's own."""
    support.require(core.soc, "get_user_workspace")
    reserved = library_workspace_bytes(core.soc)
    if (system := core.state(_Addresses).get(_SYSTEM_WORKSPACE)) is not None:
        return system.plus_bytes(reserved)
    if workspace is None or workspace.address + reserved > workspace.limit:
        return workspace
    return workspace.plus_bytes(reserved)


def set_sys_workspace(core: Core, workspace: GmAddress) -> None:
    support.require(core.soc, "set_sys_workspace")
    core.state(_Addresses)[_SYSTEM_WORKSPACE] = workspace.as_type(UINT8)


def get_sys_workspace(core: Core) -> GmAddress:
    """What the kernel has set, or else zeroed memory that all cores of the launch share."""
    support.require(core.soc, "get_sys_workspace")
    if address := core.state(_Addresses).get(_SYSTEM_WORKSPACE):
        return address
    shared = core.launch.state(_SystemWorkspace)
    shared.memory = shared.memory or core.scratch(_SYSTEM_WORKSPACE, SYSTEM_WORKSPACE_BYTES)
    return Pointer(Space.GM, 0, UINT8, SYSTEM_WORKSPACE_BYTES, shared.memory)


@declared("SetHcclContext")
def set_hccl_context(core: Core, context: GmAddress, *, index: U32) -> None:
    support.require(core.soc, "set_hccl_context")
    core.state(_Addresses)[_context_name(index)] = context.as_type(UINT8)


@declared("GetHcclContext")
def get_hccl_context(core: Core, *, index: U32) -> GmAddress:
    support.require(core.soc, "get_hccl_context")
    name = _context_name(index)
    if address := core.state(_Addresses).get(name):
        return address
    message = f"{name} has not been set, and one chip is simulated, with no communication library"
    raise KernelError(Kind.UNSUPPORTED, message)


def _context_name(index: Int) -> str:
    return f"HCCL context {field('index', index, 1)}"
