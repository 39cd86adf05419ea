"""The enumerations of the Cube's instructions."""

from enum import IntEnum

from ascendsim.api.signature import declared


@declared("BlockMode")
class BlockMode(IntEnum):
    BLOCK_MODE_NORMAL = 0
    BLOCK_MODE_MATRIX = 1
    BLOCK_MODE_VECTOR = 2
    BLOCK_MODE_SMALL_CHANNEL = 3
    BLOCK_MODE_DEPTHWISE = 4


@declared("DeqScale")
class DeqScale(IntEnum):
    DEQ_NONE = 0
    DEQ = 1
    VDEQ = 2
    DEQ8 = 3
    VDEQ8 = 4
    DEQ16 = 5
    VDEQ16 = 6


@declared("CO2Layout")
class CO2Layout(IntEnum):
    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


@declared("QuantMode_t", namespace="", unscoped=True)
class QuantModes(IntEnum):
    """A mode that starts with V has a scale for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8
    QF322FP8_PRE = 9
    VQF322FP8_PRE = 10
    QF322HIF8_PRE = 11
    VQF322HIF8_PRE = 12
    QF322HIF8_PRE_HYBRID = 13
    VQF322HIF8_PRE_HYBRID = 14
    QS322BF16_PRE = 15
    VQS322BF16_PRE = 16
    QF322F16_PRE = 17
    VQF322F16_PRE = 18
    QF322BF16_PRE = 19
    VQF322BF16_PRE = 20
    QF322F32_PRE = 21
    VQF322F32_PRE = 22


@declared("ReluMode")
class ReluMode(IntEnum):
    NO_RELU = 0
    NORMAL_RELU = 1
    SCALAR_RELU = 2
    VECTOR_RELU = 3


@declared("ClipReluMode")
class ClipReluMode(IntEnum):
    NOCLIP_RELU = 0
    CLIP_RELU = 1


@declared("FmatrixMode")
class FmatrixMode(IntEnum):
    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


@declared("HF32Mode")
class HF32Mode(IntEnum):
    ENABLE = 0
    DISABLE = 1


@declared("HF32TransMode")
class HF32TransMode(IntEnum):
    NEAREST_ZERO = 0
    NEAREST_EVEN = 1
