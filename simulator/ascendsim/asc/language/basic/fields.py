"""Checks of arguments that many instructions share."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import ParamSpec, TypeVar

from ascendsim.api.fields import check_same_type as check_same_type
from ascendsim.api.fields import count_of as count_of
from ascendsim.api.fields import field as field
from ascendsim.asc.entry import current_core
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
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
