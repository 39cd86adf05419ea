"""The graph engine's data types and formats, by the numbers that host code knows them by."""

import re
from functools import cache
from pathlib import Path

from ascendsim.errors import KernelError, Kind

_TABLE = Path(__file__).parents[1] / "include/ascendsim/operator/codes.h"

# The name of each type in NumPy, and in a kernel.
_SPELLINGS = {
    "DT_FLOAT": ("float32", "float"),
    "DT_FLOAT16": ("float16", "half"),
    "DT_BF16": ("bfloat16", "bfloat16_t"),
    "DT_DOUBLE": ("float64", "double"),
    "DT_BOOL": ("bool", "bool"),
    "DT_INT4": ("int4", "AscendC::int4b_t"),
    "DT_COMPLEX64": ("complex64", "complex64"),
    "DT_FLOAT8_E5M2": ("float8_e5m2", "fp8_e5m2_t"),
    "DT_FLOAT8_E4M3FN": ("float8_e4m3fn", "fp8_e4m3fn_t"),
    **{
        f"DT_{sign}INT{bits}".upper(): (f"{sign}int{bits}", f"{sign}int{bits}_t")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}
# The formats in which a tensor is stored in C order.
_PLAIN = (
    "ND",
    "NCHW",
    "NHWC",
    "NCDHW",
    "NDHWC",
    "NCL",
    "HWCN",
    "DHWCN",
    "DHWNC",
    "CHWN",
    "NC",
    "CN",
)


@cache
def numbers() -> dict[str, int]:
    """Such as DT_FLOAT16 and FORMAT_ND."""
    table = _TABLE.read_text(encoding="utf-8")
    return {name: int(number) for name, number in re.findall(r"X\((\w+), (\d+)", table)}


def _name(prefix: str, number: int) -> str:
    names = (name for name, each in numbers().items() if each == number and name.startswith(prefix))
    return next(names, f"{prefix}{number}")


def type_name(number: int) -> str:
    """As NumPy spells it."""
    name = _name("DT_", number)
    return _SPELLINGS[name][0] if name in _SPELLINGS else name.removeprefix("DT_").lower()


def type_number(name: str) -> int | None:
    return next((numbers()[key] for key, (ours, _) in _SPELLINGS.items() if ours == name), None)


def kernel_type(number: int) -> str:
    name = _name("DT_", number)
    if name not in _SPELLINGS:
        raise KernelError(Kind.UNSUPPORTED, f"tensors of the type {name} are not simulated")
    return _SPELLINGS[name][1]


def format_name(number: int) -> str:
    return _name("FORMAT_", number).removeprefix("FORMAT_")


def is_plain(format_number: int) -> bool:
    return format_name(format_number) in _PLAIN
