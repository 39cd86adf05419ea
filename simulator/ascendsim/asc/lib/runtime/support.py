"""What `device_info` can be asked."""

from enum import Enum


class DeviceModuleType(Enum):
    RT_MODULE_TYPE_AICORE = 4
    RT_MODULE_TYPE_VECTOR_CORE = 7


class DeviceInfoType(Enum):
    INFO_TYPE_CORE_NUM = 3
