"""Checks of arguments that many instructions share."""

from operator import index

from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer


def field(name: str, value: Int, most: int = 65535) -> int:
    """The value as an int. One that does not fit is refused; the device would cut it off."""
    number = index(value)
    if not 0 <= number <= most:
        raise KernelError(Kind.USAGE, f"{name} = {number} is outside its range of 0 to {most}")
    return number


def count_of(value: Int) -> int:
    return field("count", value, 2**32 - 1)


def check_same_type(dst: Pointer, src: Pointer) -> None:
    if dst.dtype is not src.dtype:
        message = f"a copy does not convert: dst is {dst.dtype} and src is {src.dtype}"
        raise KernelError(Kind.USAGE, message)
