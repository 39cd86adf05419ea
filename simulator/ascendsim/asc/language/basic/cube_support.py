"""What the Cube's API functions share: the products that have them, and checks of operands."""

from collections.abc import Callable
from typing import NoReturn

from ascendsim.asc.language.core.tensor import pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space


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
