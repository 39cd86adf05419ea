"""Helpers of the high-level functions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ascendsim.api.vector.elementwise import named as named
from ascendsim.api.vector.operands import in_ub
from ascendsim.api.vector.operands import keep_apart as keep_apart
from ascendsim.asc.language.core.tensor import pointer_of
from ascendsim.asc.language.overloads import of_type as of_type
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.dtypes import DataType
from ascendsim.soc import Arch

Function = TypeVar("Function", bound=Callable[..., Any])


def supported_on(archs: Iterable[Arch]) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        vars(function)["supported_on"] = frozenset(archs)
        return function

    return mark


def ub_pointer(tensor: object, role: str, dtypes: Sequence[DataType] = ()) -> Pointer:
    return in_ub(pointer_of(tensor, role), role, dtypes)
