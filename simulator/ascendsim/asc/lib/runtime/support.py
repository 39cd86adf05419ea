"""The enumerations of the device runtime, with the vendor's numbers."""

from ctypes import c_void_p
from enum import Enum

Stream = c_void_p
Memory = c_void_p


class CoreType(Enum):
    AiCore = "AiCore"
    VectorCore = "VectorCore"
    CubeCore = "CubeCore"
    AiCpu = "AiCpu"


class DeviceModuleType(Enum):
    RT_MODULE_TYPE_AICORE = 4
    RT_MODULE_TYPE_VECTOR_CORE = 7


class DeviceInfoType(Enum):
    INFO_TYPE_CORE_NUM = 3
    INFO_TYPE_CUBE_NUM = 0x775A5A5A


class MemcpyKind(Enum):
    RT_MEMCPY_HOST_TO_HOST = 0
    RT_MEMCPY_HOST_TO_DEVICE = 1
    RT_MEMCPY_DEVICE_TO_HOST = 2
    RT_MEMCPY_DEVICE_TO_DEVICE = 3
