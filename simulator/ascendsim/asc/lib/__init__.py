"""The host side: the device runtime, and Matmul tiling."""

from typing import TYPE_CHECKING

from ascendsim.asc.on_demand import import_on_demand

if TYPE_CHECKING:
    from ascendsim.asc.lib import host, runtime

__all__ = ["host", "runtime"]

import_on_demand(globals(), "asc.lib", (), **{name: f"{__name__}.{name}" for name in __all__})
