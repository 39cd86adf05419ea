"""What a core knows about itself and its launch."""

from ascendsim.api.system import control, modes, variables, workspaces
from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import GlobalAddress
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import BIT, INT32, INT64, UINT8, UINT32

__all__ = [
    "ascend_is_aic",
    "ascend_is_aiv",
    "get_arch_version",
    "get_block_idx",
    "get_block_num",
    "get_ctrl_spr",
    "get_data_block_size_in_bytes",
    "get_hccl_context",
    "get_program_counter",
    "get_sub_block_idx",
    "get_sub_block_num",
    "get_sys_workspace",
    "get_system_cycle",
    "get_task_ratio",
    "get_user_workspace",
    "init_soc_state",
    "nop",
    "reset_ctrl_spr",
    "set_ctrl_spr",
    "set_hccl_context",
    "set_sys_workspace",
]


def get_block_idx() -> Scalar:
    """In a mixed launch of n blocks, vector cores count from 0 to 2n - 1."""
    return Scalar(current_core().block_index, INT32)


def get_block_num() -> Scalar:
    return Scalar(current_core().launch.grid.blocks, INT32)


def get_sub_block_idx() -> Scalar:
    return Scalar(current_core().id.sub_index, INT32)


def get_sub_block_num() -> Scalar:
    return Scalar(current_core().id.ratio, INT32)


get_task_ratio = get_sub_block_num


def get_data_block_size_in_bytes() -> Scalar:
    return Scalar(variables.get_data_block_size_in_bytes(), INT32)


def ascend_is_aic() -> Scalar:
    """True on a coupled core too, as `ascend_is_aiv` is."""
    return Scalar(int(current_core().id.kind is not CoreKind.VECTOR), BIT)


def ascend_is_aiv() -> Scalar:
    return Scalar(int(current_core().id.kind is not CoreKind.CUBE), BIT)


def init_soc_state() -> None:
    modes.init_soc_state(current_core())


def get_system_cycle() -> Scalar:
    return Scalar(variables.get_system_cycle(current_core()), INT64)


def get_arch_version(core_version: Int = 0) -> Scalar:
    """C++ stores it in the argument; Python has to return it."""
    return Scalar(variables.get_arch_version(current_core()), UINT32)


def get_program_counter() -> Scalar:
    return Scalar(variables.get_program_counter(current_core()), INT64)


def set_sys_workspace(workspace: GlobalAddress) -> None:
    workspaces.set_sys_workspace(current_core(), address_of(workspace, "workspace"))


def get_sys_workspace() -> GlobalAddress:
    return GlobalAddress(workspaces.get_sys_workspace(current_core()))


def set_hccl_context(index: Int, context: GlobalAddress) -> None:
    workspaces.set_hccl_context(current_core(), address_of(context, "context"), index=index)


def get_hccl_context(index: Int) -> GlobalAddress:
    return GlobalAddress(workspaces.get_hccl_context(current_core(), index=index))


def address_of(address: object, role: str) -> Pointer:
    """The pointer of an argument that has to be an address in GM."""
    if not isinstance(address, GlobalAddress):
        raise KernelError(
            Kind.USAGE, f"{role} must be a tensor argument, not {type(address).__name__}"
        )
    return address.pointer


def get_user_workspace(workspace: GlobalAddress) -> GlobalAddress:
    given = address_of(workspace, "workspace").as_type(UINT8)
    return GlobalAddress(workspaces.get_user_workspace(current_core(), given) or given)


def get_ctrl_spr(start_bit: Int, end_bit: Int) -> Scalar:
    return Scalar(control.get_ctrl_spr(current_core(), start_bit=start_bit, end_bit=end_bit), INT64)


def set_ctrl_spr(value: Int, start_bit: Int, end_bit: Int) -> None:
    control.set_ctrl_spr(current_core(), value, start_bit=start_bit, end_bit=end_bit)


def reset_ctrl_spr(start_bit: Int, end_bit: Int) -> None:
    control.reset_ctrl_spr(current_core(), start_bit=start_bit, end_bit=end_bit)


def nop(count: Int = 1) -> None:
    modes.nop(current_core(), count=count)
