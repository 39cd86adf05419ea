"""What the Cube's API functions share: the products that have them, and checks of operands."""

from collections.abc import Callable
from typing import NoReturn

from ascendsim.api.matmul.support import WITH_MATMUL
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.tensor import pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space
from ascendsim.isa.scalar import ScalarWork
from ascendsim.soc import Arch

WITH_FIXPIPE = WITH_MATMUL - {Arch.V2002}
WITH_CUBE = WITH_MATMUL | {Arch.V1001}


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
