"""Makes the function of `asc.adv` that stands for a library call of `api.adv`."""

import inspect
import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any, TypeVar, get_args

from ascendsim.api.adv.calls import TensorShape
from ascendsim.api.signature import Implied, Omitted
from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import data_value
from ascendsim.asc.language.core.tensor import BaseTensor, pointer_of
from ascendsim.asc.memoised import Argument, memoised
from ascendsim.errors import KernelError, Kind

Mark = TypeVar("Mark")


def shape_of(tensor: object) -> TensorShape:
    if not isinstance(tensor, BaseTensor):
        return TensorShape()
    dims, original = tensor.shape_info.dims, tensor.shape_info.original_dims
    matrix = (math.prod(dims[:-1]), dims[-1], (original or dims)[-1]) if dims else ()
    return TensorShape(tensor._size, *matrix)


def _classes(hint: Any) -> tuple[object, ...]:
    """The classes that an annotation allows."""
    bare = hint.__origin__ if hasattr(hint, "__metadata__") else hint
    return get_args(bare) or (bare,)


def _converted(name: str, kinds: tuple[object, ...], value: Any) -> object:
    if value is None and type(None) in kinds:
        return None
    if float in kinds and not isinstance(value, BaseTensor):
        return data_value(value)
    if Pointer in kinds:
        return pointer_of(value, name)
    struct = kinds[0]
    if isinstance(struct, type) and is_dataclass(struct) and not isinstance(value, struct):
        return _twin(name, struct, value)
    return value


def _twin(name: str, struct: Any, value: object) -> object:
    """The struct of the API for pyasc's, which has its name and has its fields as far as they are
    read. pyasc has one tiling for all kinds of softmax."""
    if not struct.__name__.lower().endswith(type(value).__name__.lower()):
        message = f"{name} must be a {struct.__name__}, not {type(value).__name__}"
        raise KernelError(Kind.USAGE, message)
    names = (each.name for each in fields(struct))
    return struct(**{each: getattr(value, each) for each in names if hasattr(value, each)})


class forwarded(Argument):
    """It takes tensors and typed scalars. What an overload of the manual leaves out is optional
    and comes last, as in pyasc: a count is then the size of the first source."""

    def __init__(self, function: Callable[..., Any]):
        self.__name__ = self.__qualname__ = function.__name__
        self.__doc__ = function.__doc__
        self._function = self.memo_key = function

    # The parameters are read at the first call, to keep the import quick.
    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self._function).parameters.items())[1:])

    @cached_property
    def _kinds(self) -> dict[str, tuple[object, ...]]:
        return {name: _classes(each.annotation) for name, each in self._parameters.items()}

    @cached_property
    def _implied(self) -> dict[str, str]:
        marks = ((name, _mark(each, Implied)) for name, each in self._parameters.items())
        return {name: mark.tensor for name, mark in marks if mark}

    @cached_property
    def _source(self) -> str:
        return next((name for name in self._parameters if name.startswith("src")), "")

    @cached_property
    def __signature__(self) -> inspect.Signature:
        last = ("count", "temp_buffer") if self._source else ("temp_buffer",)
        shown = [
            inspect.Parameter(
                name,
                each.POSITIONAL_OR_KEYWORD,
                default=None if name in last or _mark(each, Omitted) is not None else each.default,
            )
            for name, each in self._parameters.items()
            if name not in self._implied
        ]
        shown.sort(key=lambda x: -1 if x.default is x.empty else (*last, x.name).index(x.name))
        return inspect.Signature(shown)

    @memoised
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        core = current_core()
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            message = f"adv.{self.__name__}{self.__signature__}: {error}"
            raise KernelError(Kind.USAGE, message) from None
        bound.apply_defaults()
        given = bound.arguments
        if self._source and given.get("count", 0) is None:
            given["count"] = shape_of(given[self._source]).size
        shapes = {name: shape_of(given[tensor]) for name, tensor in self._implied.items()}
        converted = {name: _converted(name, self._kinds[name], given[name]) for name in given}
        return self._function(core, **converted, **shapes)


def _mark(parameter: inspect.Parameter, kind: type[Mark]) -> Mark | None:
    marks = getattr(parameter.annotation, "__metadata__", ())
    return next((each for each in marks if isinstance(each, kind)), None)


def all_forwarded(*functions: Callable[..., Any]) -> list[Callable[..., Any]]:
    return [forwarded(each) for each in functions]
