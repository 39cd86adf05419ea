"""The enumerations of the Cube side, with the vendor's numbers."""

from ascendsim.api.cube.enums import BlockMode, CO2Layout, DeqScale, QuantModes
from ascendsim.api.matmul.config import (
    BatchMode,
    BatchOutMode,
    IterateMode,
    IterateOrder,
    LayoutMode,
    MatmulConfigMode,
    MatmulPolicy,
    ScheduleType,
)
from ascendsim.api.tiling.spec import CubeFormat

__all__ = [
    "BatchMode", "BatchOutMode", "BlockMode", "CO2Layout", "CubeFormat", "DeqScale", "IterateMode",
    "IterateOrder", "LayoutMode", "MatmulConfigMode", "MatmulPolicy", "QuantModes", "ScheduleType",
]  # fmt: skip
