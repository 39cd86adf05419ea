"""The device runtime. There is one device with one stream, and a launch returns when it is done."""

from ascendsim.asc.lib.runtime.support import DeviceInfoType, DeviceModuleType
from ascendsim.asc.missing import refuse_unknown_names
from ascendsim.runtime.session import current_simulation

__all__ = [
    "DeviceInfoType",
    "DeviceModuleType",
    "current_device",
    "current_platform",
    "current_stream",
    "device_count",
    "device_info",
    "is_available",
    "synchronize",
]


def is_available() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def current_stream(device_id: int | None = None) -> int:
    return 0


def synchronize(stream_handle: int | None = None, timeout: int = 0) -> None:
    """Nothing is ever pending."""


def current_platform() -> str:
    return current_simulation().chip.name


def device_info(
    module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None
) -> int:
    """The number of cores that can run a cube kernel, or a vector kernel."""
    DeviceInfoType(info_type)
    cores = current_simulation().chip.cores
    is_cube = DeviceModuleType(module_type) is DeviceModuleType.RT_MODULE_TYPE_AICORE
    return cores.cube if is_cube else cores.with_vector_unit


refuse_unknown_names(globals(), "asc.lib.runtime")
