"""The image pre-processor (AIPP), which is not modelled. Each of its names is refused."""

from enum import IntEnum
from functools import partial

from ascendsim.asc.language.basic.call_forms import refused

__all__ = [
    "AippChannelPaddingParams",
    "AippColorSpaceConvParams",
    "AippDataTypeConvParams",
    "AippInputFormat",
    "AippPaddingParams",
    "AippParams",
    "AippSingleLineParams",
    "AippSwapParams",
    "LoadImageToLocalParams",
    "load_image_to_local",
    "set_aipp_functions",
]


class AippInputFormat(IntEnum):
    YUV420SP_U8 = 0
    XRGB8888_U8 = 1
    RGB888_U8 = 4
    YUV400_U8 = 9


_refused = partial(
    refused, reason="is part of the image pre-processor (AIPP), which is not modelled"
)

AippChannelPaddingParams = _refused("AippChannelPaddingParams")
AippColorSpaceConvParams = _refused("AippColorSpaceConvParams")
AippDataTypeConvParams = _refused("AippDataTypeConvParams")
AippPaddingParams = _refused("AippPaddingParams")
AippParams = _refused("AippParams")
AippSingleLineParams = _refused("AippSingleLineParams")
AippSwapParams = _refused("AippSwapParams")
LoadImageToLocalParams = _refused("LoadImageToLocalParams")
load_image_to_local = _refused("load_image_to_local")
set_aipp_functions = _refused("set_aipp_functions")
