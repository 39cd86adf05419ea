"""Checks of arguments that many instructions share."""

from collections.abc import Callable, Collection
from functools import wraps
from operator import index
from typing import ParamSpec, TypeVar

from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer
from ascendsim.runtime.core import Core, current_core
from ascendsim.soc.schema import Arch

P = ParamSpec("P")
R = TypeVar("R")

# Sets of architectures that many pages of the manual share.
A2_AND_950 = frozenset({Arch.V2201, Arch.V3510})
SINCE_310P = A2_AND_950 | {Arch.V2002}


def require(core: Core, what: str, archs: Collection[Arch]) -> None:
    if core.soc.arch not in archs:
        raise KernelError(Kind.UNSUPPORTED, f"{core.soc.title} has no {what}")


def only_on(archs: Collection[Arch]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Marks an API function with `supported_on`, and makes it refuse every other chip."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            require(current_core(), function.__name__, archs)
            return function(*args, **kwargs)

        vars(checked)["supported_on"] = frozenset(archs)
        return checked

    return decorate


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
        message = f"a copy does not convert: dst is {dst.dtype} and src is {src.dtype}"
        raise KernelError(Kind.USAGE, message)
