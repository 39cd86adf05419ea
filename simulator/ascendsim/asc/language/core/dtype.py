"""The data types under pyasc's names. bfloat16, int4 and the fp8 types are additions."""

from ascendsim.numerics import dtypes
from ascendsim.numerics.dtypes import DataType

__all__ = [
    "DataType", "bfloat16", "double", "float16", "float32", "float64", "float_", "fp8_e4m3fn",
    "fp8_e5m2", "half", "int4", "int8",
    "int16", "int32", "int64", "int_", "uint8", "uint16", "uint32", "uint64", "void",
]  # fmt: skip

void = dtypes.VOID
int4 = dtypes.INT4
int8 = dtypes.INT8
int16 = dtypes.INT16
int32 = int_ = dtypes.INT32
int64 = dtypes.INT64
uint8 = dtypes.UINT8
uint16 = dtypes.UINT16
uint32 = dtypes.UINT32
uint64 = dtypes.UINT64
float16 = half = dtypes.FLOAT16
bfloat16 = dtypes.BFLOAT16
fp8_e4m3fn = dtypes.FLOAT8_E4M3
fp8_e5m2 = dtypes.FLOAT8_E5M2
float32 = float_ = dtypes.FLOAT32
float64 = double = dtypes.FLOAT64


class KnownTypes:
    void = void
    int1 = bit = dtypes.BIT
    int8 = bool_ = int8
    int16 = int16
    int32 = int_ = int32
    int64 = int64
    uint8 = uint8
    uint16 = uint16
    uint32 = uint32
    uint64 = uint64
    float16 = half = float16
    bfloat16 = bfloat16
    float32 = float_ = float32
    float64 = double = float64
