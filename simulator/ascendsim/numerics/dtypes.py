"""The element types of tensors and scalars."""

from functools import cached_property
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
import numpy.typing as npt

from ascendsim.errors import KernelError, Kind, did_you_mean

Array: TypeAlias = npt.NDArray[Any]


class DataType:
    """An element type. There is one object per type, so `DataType("int32") is INT32`."""

    name: str
    bits: int
    kind: Literal["float", "int", "uint", "void"]
    size_bytes: int
    by_name: ClassVar[dict[str, "DataType"]] = {}

    def __new__(cls, name: str) -> "DataType":
        if name not in cls.by_name:
            hint = did_you_mean(name, cls.by_name)
            raise KernelError(Kind.UNSUPPORTED, f"the AI Core has no data type {name}{hint}")
        return cls.by_name[name]

    @classmethod
    def _define(cls, name: str, bits: int, kind: Literal["float", "int", "uint", "void"]) -> Self:
        dtype = object.__new__(cls)
        dtype.name, dtype.bits, dtype.kind, dtype.size_bytes = name, bits, kind, -(-bits // 8)
        cls.by_name[name] = dtype
        return dtype

    def __reduce__(self) -> tuple[Any, ...]:
        return DataType, (self.name,)

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """How memory is viewed. int4 is packed two to a byte, and viewed as those bytes."""
        if self.bits < 8:
            return np.dtype(np.uint8)
        if hasattr(np, self.name):
            return np.dtype(self.name)
        import ml_dtypes  # most of a second to import, so only once a value needs it

        dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, self.name))
        return dtype

    @cached_property
    def integer_range(self) -> tuple[int, int]:
        """The least and the greatest value of an integer type."""
        if self.kind == "uint":
            return 0, (1 << self.bits) - 1
        return -(1 << self.bits - 1), (1 << self.bits - 1) - 1

    # The rest is pyasc's interface.

    def sizeof(self) -> int:
        return self.size_bytes

    def is_float(self) -> bool:
        return self.kind == "float"

    def is_int(self) -> bool:
        return self.kind in ("int", "uint")

    def is_signed(self) -> bool:
        return self.kind == "int"

    def is_unsigned(self) -> bool:
        return self.kind == "uint"

    def is_numeric(self) -> bool:
        return self.kind != "void"

    def is_void(self) -> bool:
        return self.kind == "void"


VOID = DataType._define("void", 0, "void")
BIT = DataType._define("int1", 1, "uint")
INT4 = DataType._define("int4", 4, "int")
INT8 = DataType._define("int8", 8, "int")
INT16 = DataType._define("int16", 16, "int")
INT32 = DataType._define("int32", 32, "int")
INT64 = DataType._define("int64", 64, "int")
UINT8 = DataType._define("uint8", 8, "uint")
UINT16 = DataType._define("uint16", 16, "uint")
UINT32 = DataType._define("uint32", 32, "uint")
UINT64 = DataType._define("uint64", 64, "uint")
FLOAT8_E4M3 = DataType._define("float8_e4m3fn", 8, "float")
FLOAT8_E5M2 = DataType._define("float8_e5m2", 8, "float")
FLOAT16 = DataType._define("float16", 16, "float")
BFLOAT16 = DataType._define("bfloat16", 16, "float")
FLOAT32 = DataType._define("float32", 32, "float")
FLOAT64 = DataType._define("float64", 64, "float")

_SPELLINGS = {
    "fp16": FLOAT16,
    "f16": FLOAT16,
    "half": FLOAT16,
    "bf16": BFLOAT16,
    "fp32": FLOAT32,
    "f32": FLOAT32,
    "float": FLOAT32,
    "double": FLOAT64,
    "bool": INT8,
}


def lookup(spelling: object) -> DataType | None:
    """The type meant by a name such as `bf16` or `DT_FLOAT`, or by a NumPy or torch dtype."""
    name = spelling.__name__ if isinstance(spelling, type) else str(spelling)
    name = name.strip().lower().removeprefix("torch.").removeprefix("dt_")
    return DataType.by_name.get(name) or _SPELLINGS.get(name)
