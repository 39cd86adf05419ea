"""The enumerations of the Cube side, with the vendor's numbers."""

from enum import IntEnum

__all__ = ["BlockMode", "CubeFormat", "IterateOrder", "LayoutMode"]


class BlockMode(IntEnum):
    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


class CubeFormat(IntEnum):
    ND = 0
    NZ = 1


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
