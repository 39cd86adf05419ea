"""Makes one pyasc function of several functions of `api/`, which are its overloads."""

import dataclasses
import inspect
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated, Any, TypeAlias, TypeVar, get_args, get_origin

from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import member
from ascendsim.asc.language.core.scalar import data_value
from ascendsim.asc.language.core.tensor import BaseTensor, pointer_of
from ascendsim.asc.memoised import memoised
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.soc import support

Arguments: TypeAlias = dict[str, Any]
# Takes an argument and the name of its parameter.
Converter: TypeAlias = Callable[[Any, str], Any]
T = TypeVar("T")


def of_type(value: object, kind: type[T], role: str) -> T:
    if not isinstance(value, kind):
        message = f"{role} must be a {kind.__name__}, not {type(value).__name__}"
        raise KernelError(Kind.USAGE, message)
    return value


def _number(value: Any, role: str) -> float:
    return data_value(value)


def _tensor_or_number(value: Any, role: str) -> Pointer | float:
    return pointer_of(value, role) if isinstance(value, BaseTensor) else data_value(value)


def _converter(annotation: Any) -> Converter | None:
    """Integers need none, since `api/` takes anything with `__index__`."""
    kind = get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation
    if isinstance(kind, type) and issubclass(kind, IntEnum):
        return lambda value, role: member(value, kind, role)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return lambda value, role: of_type(value, kind, role)
    return {Pointer: pointer_of, float: _number, Pointer | float: _tensor_or_number}.get(kind)


class Overload:
    """A function that takes the core first. Its compile-time parameters are ordinary ones here.

    pyasc has other names for the parameters that are `renamed`, and takes `ignored` ones besides.
    """

    def __init__(
        self, function: Callable[..., Any], renamed: dict[str, str] | None = None, **ignored: object
    ):
        _, *parameters = inspect.signature(function).parameters.values()
        names = [(renamed or {}).get(each.name, each.name) for each in parameters]
        named = list(zip(names, parameters, strict=True))
        self._function = function
        self._defaults = {
            name: each.default for name, each in named if each.default is not each.empty
        }
        self._defaults |= ignored
        self._names = (*names, *ignored)
        self._keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
        self._positional = len(names) - len(self._keywords)
        self._converters = [
            (place, name, convert)
            for place, (name, each) in enumerate(named)
            if (convert := _converter(each.annotation)) is not None
        ]
        # The number of arguments with which a call needs no names.
        required = len(self._names) - len(self._defaults)
        self._plain = required if required <= self._positional else -1

    def __str__(self) -> str:
        defaults = self._defaults
        return f"({', '.join(f'{x}={defaults[x]}' if x in defaults else x for x in self._names)})"

    def bind(self, args: tuple[Any, ...], kwargs: Arguments) -> list[Any] | None:
        """The arguments in order, or None if their number or their names do not fit."""
        if not kwargs and len(args) <= self._plain:
            return list(args) if len(args) == self._plain else None
        given = dict(zip(self._names, args, strict=False), **kwargs)
        if len(given) != len(args) + len(kwargs):
            return None
        given = self._defaults | given
        if len(given) != len(self._names) or not all(name in given for name in self._names):
            return None
        return [given[name] for name in self._names]

    def convert(self, values: list[Any]) -> tuple[int, KernelError] | None:
        """In place. Returns the first argument that does not fit, and why."""
        for place, name, convert in self._converters:
            if place < len(values):
                try:
                    values[place] = convert(values[place], name)
                except KernelError as error:
                    return place, error
        return None

    def call(self, core: Core, values: list[Any]) -> Any:
        if len(values) <= self._positional:
            return self._function(core, *values)
        keywords = dict(zip(self._keywords, values[self._positional :], strict=False))
        return self._function(core, *values[: self._positional], **keywords)


def overloaded(name: str, *functions: Overload | Callable[..., Any]) -> Callable[..., Any]:
    """The first overload that fits is called. If none does, the error is about the nearest."""
    overloads = [each if isinstance(each, Overload) else Overload(each) for each in functions]

    def call(*args: Any, **kwargs: Any) -> Any:
        core, misfits = current_core(), []
        for overload in overloads:
            if (values := overload.bind(args, kwargs)) is not None:
                if (misfit := overload.convert(values)) is None:
                    return overload.call(core, values)
                misfits.append(misfit)
        if name in support.rows():
            support.require(core.soc, name)
        if misfits:
            raise max(misfits, key=lambda misfit: misfit[0])[1]
        passed = ", ".join((*(type(arg).__name__ for arg in args), *(f"{key}=" for key in kwargs)))
        raise KernelError(
            Kind.USAGE, f"{name} takes {' or '.join(map(str, overloads))}, not ({passed})"
        )

    call.__name__ = call.__qualname__ = name
    call.__doc__ = "\n".join(f"{name}{overload}" for overload in overloads)
    return memoised(call)
