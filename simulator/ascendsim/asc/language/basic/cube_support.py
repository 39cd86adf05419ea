"""What the Cube's API functions share: the products that have them, and checks of operands."""

from collections.abc import Callable
from functools import wraps
from typing import NoReturn, ParamSpec, TypeVar

from ascendsim.asc.language.core.tensor import pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import ScalarWork
from ascendsim.runtime.core import current_core
from ascendsim.runtime.matmul import support
from ascendsim.soc import Arch

P = ParamSpec("P")
R = TypeVar("R")

SPLIT, WITH_MATMUL = support.SPLIT, support.WITH_MATMUL
WITH_FIXPIPE = WITH_MATMUL - {Arch.V2002}
WITH_CUBE = WITH_MATMUL | {Arch.V1001}


def require(archs: frozenset[Arch], what: str) -> None:
    soc = current_core().soc
    if soc.arch not in archs:
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no {what}")


def only_on(archs: frozenset[Arch]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Refuse a function elsewhere, and publish where it exists as its `supported_on`."""

    def restrict(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            require(archs, function.__qualname__)
            return function(*args, **kwargs)

        vars(checked)["supported_on"] = archs
        return checked

    return restrict


def not_modelled(what: str) -> Callable[..., NoReturn]:
    """Stands in for a function that is refused on every product."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise KernelError(Kind.UNSUPPORTED, f"{what} is not modelled")

    vars(refuse)["supported_on"] = frozenset()
    return refuse


def located(tensor: object, role: str, *spaces: Space) -> Pointer:
    """The pointer of a tensor that has to lie in one of these memories."""
    pointer = pointer_of(tensor, role)
    if pointer.space not in spaces:
        wanted = " or ".join(space.name for space in spaces)
        raise KernelError(Kind.USAGE, f"{role} must be in {wanted}, not in {pointer.space.name}")
    return pointer


def write_register() -> None:
    core = current_core()
    core.issue(ScalarWork(core.soc.scalar.issue_cycles))
