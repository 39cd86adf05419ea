"""The enumerations of the Cube side, with the vendor's numbers."""

from enum import IntEnum

from ascendsim.api.cube.enums import BlockMode, CO2Layout, DeqScale, QuantModes

__all__ = [
    "BatchMode", "BatchOutMode", "BlockMode", "CO2Layout", "CubeFormat", "DeqScale", "IterateMode",
    "IterateOrder", "LayoutMode", "MatmulConfigMode", "MatmulPolicy", "QuantModes", "ScheduleType",
]  # fmt: skip


class BatchMode(IntEnum):
    NONE = 0
    BATCH_LESS_THAN_L1 = 1
    BATCH_LARGE_THAN_L1 = 2
    SINGLE_LARGE_THAN_L1 = 3


class BatchOutMode(IntEnum):
    SINGLE_BATCH = 0
    MULTI_BATCH = 1
    DYNAMIC = 2


class CubeFormat(IntEnum):
    ND = 0
    NZ = 1
    ND_ALIGN = 5  # the manual's, for C: rows padded to 32 bytes


class IterateMode(IntEnum):
    ITERATE_MODE_NORMAL = 1
    ITERATE_MODE_ALL = 2
    ITERATE_MODE_BATCH = 4
    ITERATE_MODE_N_BATCH = 8
    ITERATE_MODE_DEFAULT = 255


class IterateOrder(IntEnum):
    ORDER_M = 0
    ORDER_N = 1
    UNDEF = 2


class LayoutMode(IntEnum):
    NONE = 0
    NORMAL = 1
    BSNGD = 2
    SBNGD = 3
    BNGS1S2 = 4


class MatmulConfigMode(IntEnum):
    CONFIG_NORM = 1
    CONFIG_MDL = 2
    CONFIG_SPECIALMDL = 3
    CONFIG_IBSHARE = 4


class MatmulPolicy(IntEnum):
    MatmulPolicy = 0
    TrianUpperMatmulPolicy = 1
    TrianLowerMatmulPolicy = 2
    NBuffer33MatmulPolicy = 3


class ScheduleType(IntEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1
