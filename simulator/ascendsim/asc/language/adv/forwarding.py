"""Makes the function of `asc.adv` that stands for a library call of `api.adv`."""

import inspect
import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_type_hints

from ascendsim.api.adv.calls import TensorShape
from ascendsim.api.signature import Implied, Omitted
from ascendsim.api.tensor import Pointer
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import data_value
from ascendsim.asc.language.core.tensor import BaseTensor, pointer_of
from ascendsim.errors import KernelError, Kind

_LAST = ("count", "temp_buffer")


def shape_of(tensor: object) -> TensorShape:
    if not isinstance(tensor, BaseTensor):
        return TensorShape()
    dims, original = tensor.shape_info.dims, tensor.shape_info.original_dims
    matrix = (math.prod(dims[:-1]), dims[-1], (original or dims)[-1]) if dims else ()
    return TensorShape(tensor._size, *matrix)


def _kinds(hint: Any) -> tuple[object, ...]:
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


def forwarded(function: Callable[..., Any]) -> Callable[..., Any]:
    """It takes tensors and typed scalars. What an overload of the manual leaves out is optional
    and comes last, as in pyasc: a count is then the size of the first source."""
    hints = get_type_hints(function, include_extras=True)
    _, *parameters = inspect.signature(function).parameters.values()
    marks = {each.name: getattr(hints[each.name], "__metadata__", ()) for each in parameters}
    implied = {name: m.tensor for name in marks for m in marks[name] if isinstance(m, Implied)}
    kinds = {name: _kinds(hints[name]) for name in marks}
    source = next((name for name in marks if name.startswith("src")), "")

    def public(each: inspect.Parameter) -> inspect.Parameter:
        is_optional = any(isinstance(mark, Omitted) for mark in marks[each.name])
        default = None if is_optional or each.name in _LAST[not source :] else each.default
        return inspect.Parameter(each.name, each.POSITIONAL_OR_KEYWORD, default=default)

    def rank(each: inspect.Parameter) -> tuple[bool, int]:
        is_optional = each.default is not each.empty
        return is_optional, is_optional and (*_LAST, each.name).index(each.name)

    shown = (public(each) for each in parameters if each.name not in implied)
    signature = inspect.Signature(sorted(shown, key=rank))

    def call(*args: Any, **kwargs: Any) -> Any:
        core = current_core()
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise KernelError(Kind.USAGE, f"adv.{call.__name__}{signature}: {error}") from None
        bound.apply_defaults()
        given = bound.arguments
        if given.get("count", 0) is None:
            given["count"] = shape_of(given[source]).size
        shapes = {name: shape_of(given[tensor]) for name, tensor in implied.items()}
        return function(core, **{x: _converted(x, kinds[x], given[x]) for x in given}, **shapes)

    call.__name__ = call.__qualname__ = function.__name__
    call.__doc__ = function.__doc__
    vars(call)["__signature__"] = signature
    return call


def all_forwarded(*functions: Callable[..., Any]) -> list[Callable[..., Any]]:
    return [forwarded(each) for each in functions]
