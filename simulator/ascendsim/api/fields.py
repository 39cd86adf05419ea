"""Checks of arguments that many calls share."""

from operator import index

from ascendsim.api.signature import Int
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space


def field(name: str, value: Int, most: int = 65535) -> int:
    """The value as an int. One that does not fit is refused; the device would cut it off."""
    try:
        number = index(value)
    except TypeError:
        raise KernelError(Kind.USAGE, f"{name} must be an integer, not {value!r}") from None
    if not 0 <= number <= most:
        raise KernelError(Kind.USAGE, f"{name} = {number} is outside its range of 0 to {most}")
    return number


def count_of(value: Int) -> int:
    return field("count", value, 2**32 - 1)


def check_same_type(dst: Pointer, src: Pointer) -> None:
    if dst.dtype is not src.dtype:
        message = (
            f"a copy does not convert between types: dst is {dst.dtype} and src is {src.dtype}"
        )
        raise KernelError(Kind.USAGE, message)


def located(pointer: Pointer, role: str, *spaces: Space) -> Pointer:
    """An operand that has to lie in one of these memories."""
    if pointer.space not in spaces:
        wanted = " or ".join(space.name for space in spaces)
        raise KernelError(Kind.USAGE, f"{role} must be in {wanted}, not in {pointer.space.name}")
    return pointer


def forbidden(core: Core, message: str) -> None:
    """Warn of a call that the manual forbids, and that a device carries out without complaint."""
    core.launch.warnings.add(Kind.PORTABILITY, message, subject=message)
