"""The image pre-processor (AIPP), which is not modelled. Each of its names is refused."""

from collections.abc import Callable
from enum import IntEnum
from typing import NoReturn

from ascendsim.errors import KernelError, Kind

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


def _refused(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        message = f"{name} is part of the image pre-processor (AIPP), which is not modelled"
        raise KernelError(Kind.UNSUPPORTED, message)

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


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
