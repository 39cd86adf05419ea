"""Checks the sizes and types that users give to library operators."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral

from ascendsim.core.arguments import Placeholder
from ascendsim.errors import InputError, did_you_mean
from ascendsim.numerics.dtypes import DataType, lookup
from ascendsim.soc import Soc

_LARGEST = 2**31 - 1


def positive(name: str, value: object) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not 1 <= int(value) <= _LARGEST
    ):
        raise InputError(f"{name} must be a whole number from 1 to {_LARGEST}, not {value!r}")
    return int(value)


def shape_of(name: str, shape: str | int | Sequence[int]) -> tuple[int, ...]:
    """From text such as 4096x7168, a number, or a sequence of numbers."""
    sizes: Sequence[object]
    if isinstance(shape, str):
        parts = re.split(r"\s*[xX*,\N{MULTIPLICATION SIGN}]\s*", shape.strip().strip("[](), "))
        if not all(re.fullmatch(r"[+-]?\d{1,30}", part) for part in parts):
            raise InputError(f"{name} must be written like 4096x7168, not {shape!r}")
        if re.search(r",0\d", shape):
            raise InputError(f"{name} must be written without thousands separators, not {shape!r}")
        sizes = [int(part) for part in parts]
    else:
        sizes = list(shape) if isinstance(shape, Iterable) else [shape]
    return tuple(positive(f"every size in {name}", size) for size in sizes or [0])


def data_type(spelling: object) -> DataType:
    dtype = lookup(spelling)
    if dtype is None or dtype.bits < 4:
        hint = did_you_mean(str(spelling), DataType.by_name)
        raise InputError(f"unknown data type {spelling!r}{hint}")
    return dtype


def check_memory(soc: Soc, tensors: Iterable[Placeholder]) -> None:
    gib = sum(tensor.size * tensor.dtype.bits for tensor in tensors) // 2**23 / 2**10
    if gib > soc.hbm.size_gib:
        raise InputError(
            f"the tensors take {gib:,.1f} GiB, but {soc.name} has {soc.hbm.size_gib:g} GiB"
        )
