"""The device runtime. There is one device with one stream, and a launch returns when it is done.

The calls that load and launch compiled binaries are left out: there is no binary.
"""

from ascendsim.asc.lib.runtime.memory import *
from ascendsim.asc.lib.runtime.support import CoreType as CoreType
from ascendsim.asc.lib.runtime.support import DeviceInfoType as DeviceInfoType
from ascendsim.asc.lib.runtime.support import DeviceModuleType as DeviceModuleType
from ascendsim.asc.lib.runtime.support import Memory as Memory
from ascendsim.asc.lib.runtime.support import Stream as Stream
from ascendsim.asc.missing import refuse_unknown_names
from ascendsim.asc.runtime.config import Backend, Platform, set_platform
from ascendsim.errors import InputError
from ascendsim.session import current_simulation


def _nothing_to_do(*args: object, **kwargs: object) -> None:
    """Both backends are the simulator, which is always ready and has nothing pending."""


use_model = use_npu = acl_init = acl_finalize = reset_device = _nothing_to_do
synchronize = synchronize_device = destroy_stream = _nothing_to_do


def is_available() -> bool:
    return True


is_initialized = is_model = is_available


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


default_device = current_device


def check_device_handle(device_id: int) -> None:
    if not isinstance(device_id, int) or device_id < 0:
        raise InputError(f"a device id must be a whole number of 0 or more, not {device_id!r}")


set_device = check_device_handle  # every id means the one simulated device


def current_stream(device_id: int | None = None) -> int:
    return 0


def create_stream(priority: int = 0) -> int:
    return current_stream()


def current_platform() -> str:
    return current_simulation().chip.name


def get_soc_version() -> Platform | str:
    """The name as text, for a chip that pyasc does not list."""
    name = current_platform()
    return next((platform for platform in Platform if platform.value == name), name)


def set_soc_version(soc_verison: Platform | str) -> None:
    """The keyword is spelt as in pyasc."""
    set_platform(Backend.Model, soc_verison)


def current_tick() -> int:
    """The cycles of the simulation's launches so far."""
    return sum(launch.cycles for launch in current_simulation().launches)


def device_info(
    module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None
) -> int:
    """The number of cores that can run a cube kernel, or a vector kernel."""
    cores = current_simulation().chip.cores
    is_cube = DeviceModuleType(module_type) is DeviceModuleType.RT_MODULE_TYPE_AICORE
    asks_cubes = DeviceInfoType(info_type) is DeviceInfoType.INFO_TYPE_CUBE_NUM
    return cores.cube if is_cube or asks_cubes else cores.with_vector_unit


refuse_unknown_names(globals(), "asc.lib.runtime")
