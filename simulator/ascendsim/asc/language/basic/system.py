"""What a core knows about itself and its launch."""

from typing import NoReturn

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.fields import A2_AND_950, SINCE_310P, field, only_on
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import GlobalAddress
from ascendsim.core.context import LaunchContext
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, Allocation, Pointer, Space
from ascendsim.numerics.dtypes import BIT, INT32, INT64, UINT8, UINT32
from ascendsim.soc.schema import Arch
from ascendsim.source import caller

__all__ = [
    "ascend_is_aic",
    "ascend_is_aiv",
    "get_arch_version",
    "get_block_idx",
    "get_block_num",
    "get_data_block_size_in_bytes",
    "get_hccl_context",
    "get_program_counter",
    "get_sub_block_idx",
    "get_sub_block_num",
    "get_sys_workspace",
    "get_system_cycle",
    "get_task_ratio",
    "set_hccl_context",
    "set_sys_workspace",
    "trap",
]

_WITH_HCCL = SINCE_310P | {Arch.V2002_VECTOR}

_WORKSPACE_BYTES = 16 << 20
_HAS_WORKSPACE = SINCE_310P | {Arch.V1001, Arch.V3003}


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
    return Scalar(BLOCK_BYTES, INT32)


def ascend_is_aic() -> Scalar:
    """True on a coupled core too, as `ascend_is_aiv` is."""
    return Scalar(int(current_core().id.kind is not CoreKind.VECTOR), BIT)


def ascend_is_aiv() -> Scalar:
    return Scalar(int(current_core().id.kind is not CoreKind.CUBE), BIT)


def system_ticks(core: Core) -> int:
    """Since the launch began. Where its rate is not known, the counter runs with the core."""
    core.operations += 1
    core.flush()
    core_mhz, counter_mhz = core.soc.clock_mhz, core.soc.system_counter_mhz
    return int(core.cycle * counter_mhz / core_mhz) if core_mhz and counter_mhz else core.cycle


@only_on(A2_AND_950)
def get_system_cycle() -> Scalar:
    """As the scalar unit sees it: put a barrier first in order to time another pipe."""
    return Scalar(system_ticks(current_core()), INT64)


@only_on(SINCE_310P)
def get_arch_version(core_version: Int = 0) -> Scalar:
    """0x220 for architecture 2201. C++ stores it in the argument; Python has to return it."""
    return Scalar(int(current_core().soc.arch[:3], 16), UINT32)


@only_on(SINCE_310P)
def get_program_counter() -> Scalar:
    """There is no machine code, so the place in the program is the source line."""
    return Scalar(caller().line, INT64)


class _Addresses:
    """The addresses that a kernel has left for library code."""

    def __init__(self, core: Core):
        self._known: dict[str, Pointer] = {}

    def set(self, name: str, address: object) -> None:
        if not isinstance(address, GlobalAddress):
            message = f"{name} is a tensor argument, not {type(address).__name__}"
            raise KernelError(Kind.USAGE, message)
        self._known[name] = address.pointer.as_type(UINT8)

    def get(self, name: str) -> GlobalAddress | None:
        return GlobalAddress(self._known[name]) if name in self._known else None


class _SystemWorkspace:
    def __init__(self, launch: LaunchContext):
        self.memory: Allocation | None = None


@only_on(_HAS_WORKSPACE)
def set_sys_workspace(workspace: GlobalAddress) -> None:
    current_core().state(_Addresses).set("the system workspace", workspace)


@only_on(_HAS_WORKSPACE)
def get_sys_workspace() -> GlobalAddress:
    """What the kernel has set, or else zeroed memory that all cores of the launch share."""
    core, name = current_core(), "the system workspace"
    if address := core.state(_Addresses).get(name):
        return address
    shared = core.launch.state(_SystemWorkspace)
    shared.memory = shared.memory or core.scratch(name, _WORKSPACE_BYTES)
    return GlobalAddress(Pointer(Space.GM, 0, UINT8, _WORKSPACE_BYTES, shared.memory))


@only_on(_WITH_HCCL)
def set_hccl_context(index: Int, context: GlobalAddress) -> None:
    current_core().state(_Addresses).set(f"HCCL context {field('index', index, 1)}", context)


@only_on(_WITH_HCCL)
def get_hccl_context(index: Int) -> GlobalAddress:
    name = f"HCCL context {field('index', index, 1)}"
    if address := current_core().state(_Addresses).get(name):
        return address
    message = f"{name} has not been set, and one chip is simulated, with no communication library"
    raise KernelError(Kind.UNSUPPORTED, message)


def trap() -> NoReturn:
    raise KernelError(Kind.USAGE, f"the kernel trapped in block {current_core().block_index}")
