"""The enumerations of host tiling, which are not those of the kernel."""

from enum import Enum, auto

from ascendsim.api.tensor import Space
from ascendsim.numerics import dtypes


class TPosition(Enum):
    GM = Space.GM
    VECIN = VECOUT = VECCALC = CO2 = LCM = Space.UB
    TSCM = A1 = B1 = C1 = SPM = SHM = Space.L1
    A2 = Space.L0A
    B2 = Space.L0B
    C2 = Space.BIAS
    CO1 = Space.L0C


class CubeFormat(Enum):
    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    ROW_MAJOR = 8
    COLUMN_MAJOR = 9


class DataType(Enum):
    """The two float8 types are additions."""

    DT_FLOAT = dtypes.FLOAT32
    DT_FLOAT16 = dtypes.FLOAT16
    DT_BF16 = DT_BFLOAT16 = dtypes.BFLOAT16
    DT_DOUBLE = dtypes.FLOAT64
    DT_FLOAT8_E4M3FN = dtypes.FLOAT8_E4M3
    DT_FLOAT8_E5M2 = dtypes.FLOAT8_E5M2
    DT_UINT1 = DT_BOOL = dtypes.BIT
    DT_INT4 = dtypes.INT4
    DT_INT8 = DT_QINT8 = dtypes.INT8
    DT_UINT8 = DT_QUINT8 = dtypes.UINT8
    DT_INT16 = DT_QINT16 = dtypes.INT16
    DT_UINT16 = DT_QUINT16 = dtypes.UINT16
    DT_INT32 = DT_QINT32 = dtypes.INT32
    DT_UINT32 = dtypes.UINT32
    DT_INT64 = dtypes.INT64
    DT_UINT64 = dtypes.UINT64
    DT_UNDEFINED = dtypes.VOID


class ScheduleType(Enum):
    INNER_PRODUCT = auto()
    OUTER_PRODUCT = auto()
