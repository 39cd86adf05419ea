"""The choice of backend, chip and kind of kernel."""

from enum import Enum

from ascendsim.api.kernel_types import KernelType as KernelType
from ascendsim.session import current_simulation


class Backend(Enum):
    """Both mean the simulator."""

    Model = "Model"
    NPU = "NPU"


class Platform(Enum):
    Ascend910B1 = "Ascend910B1"
    Ascend910B2 = "Ascend910B2"
    Ascend910B2C = "Ascend910B2C"
    Ascend910B3 = "Ascend910B3"
    Ascend910B4 = "Ascend910B4"
    Ascend910B4_1 = "Ascend910B4-1"
    Ascend910_9362 = "Ascend910_9362"
    Ascend910_9372 = "Ascend910_9372"
    Ascend910_9381 = "Ascend910_9381"
    Ascend910_9382 = "Ascend910_9382"
    Ascend910_9391 = "Ascend910_9391"
    Ascend910_9392 = "Ascend910_9392"


def set_platform(
    backend: Backend | str,
    soc_version: Platform | str | None = None,
    device_id: int | None = None,
    check: bool = True,
) -> None:
    """Choose the chip, unless the user has named one. Any name that `--soc` takes will do."""
    Backend(backend)
    if soc_version is not None:
        name = soc_version.value if isinstance(soc_version, Platform) else soc_version
        current_simulation().choose_chip(name)
