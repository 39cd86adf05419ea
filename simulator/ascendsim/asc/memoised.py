"""Takes the calls of a Python kernel from the memo of `core/memo.py`."""

import sys
from collections.abc import Callable, Hashable, Iterable
from dataclasses import is_dataclass
from functools import partial, wraps
from typing import Any, TypeVar, cast

from greenlet import getcurrent

from ascendsim.api.tensor import Pointer
from ascendsim.asc.language.core.scalar import Scalar
from ascendsim.asc.language.core.struct import Struct
from ascendsim.core.core import Core
from ascendsim.core.memo import GM_ALIGNMENT_BYTES, RecordedCall
from ascendsim.core.state import Node, is_atom
from ascendsim.source import caller, is_simulator

Function = TypeVar("Function", bound=Callable[..., Any])


class Argument:
    """An object of the API that can be in a key. `memo_key` says all that a call may read of it."""

    memo_key: Hashable


class InGm:
    """An argument whose address is not in the key."""

    _pointer: Pointer | None
    shape_info: Any


class Value:
    """An object whose attributes are the same on every core. A call may take it, or return it."""


class _NoKeyError(Exception):
    pass


_ATOM, _VALUE, _ARGUMENT, _IN_GM, _STRUCT, _SEQUENCE, _FLOAT, _OTHER = range(1, 9)
_ways: dict[type, int] = {}
_new = object.__new__


def _way_of(kind: type) -> int:
    ways = (
        (is_atom(kind), _ATOM),
        (issubclass(kind, Value), _VALUE),
        (issubclass(kind, InGm), _IN_GM),
        (issubclass(kind, Argument), _ARGUMENT),
        (issubclass(kind, Struct), _STRUCT),
        (is_dataclass(kind) and "__slots__" not in vars(kind), _STRUCT),
        (kind in (list, tuple), _SEQUENCE),
        (issubclass(kind, float), _FLOAT),
    )
    return _ways.setdefault(kind, next((way for fits, way in ways if fits), _OTHER))


def _describe(values: Iterable[Any], key: list[Any], in_gm: Pointer | None) -> Pointer | None:
    """Extend the key, so that values which a call could tell apart give different keys. Returns the
    one pointer into GM so far."""
    for value in values:
        kind = type(value)
        if kind is int:
            key.append(value)
        elif kind is Scalar:
            number = value.value
            key += value.dtype, number if type(number) is not float else number.hex(), None
        elif (way := _ways.get(kind) or _way_of(kind)) == _ATOM:
            key += kind, value
        elif way == _VALUE:
            key += value.__dict__.values()
        elif way == _ARGUMENT:
            key += kind, value.memo_key
        elif way == _IN_GM and in_gm is None and (pointer := value._pointer):
            key += pointer[1] % GM_ALIGNMENT_BYTES, pointer[2:], value.shape_info
            in_gm = pointer
        elif way == _STRUCT:
            key.append(kind)
            in_gm = _describe(value.__dict__.values(), key, in_gm)
        elif way == _SEQUENCE:
            key += kind, len(value)
            in_gm = _describe(value, key, in_gm)
        elif way == _FLOAT:
            key += kind, value.hex()
        else:
            raise _NoKeyError
    return in_gm


def memoised(function: Function) -> Function:
    """Any call may be marked so. One that cannot be recorded is just made."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        core: Core | None = getattr(getcurrent(), "core", None)
        if core is None or core.recorder is not None:
            return function(*args, **kwargs)
        frame = sys._getframe(1)
        key: list[Any] = [function, id(frame.f_code), frame.f_lasti]
        if (plain_places := core.memo.plain_places) and tuple(key) in plain_places:
            return function(*args, **kwargs)
        try:
            in_gm = _describe(args, key, None)
            if kwargs:
                key += kwargs
                in_gm = _describe(kwargs.values(), key, in_gm)
            pieces = core.pieces
            node = pieces.node or pieces.settle()
            known: RecordedCall | None = node.calls.get(tuple(key)) if node else None
        except (_NoKeyError, TypeError):  # the second for an attribute that cannot be hashed
            node = known = None
        if known is not None and (in_gm is None or in_gm[1] in known.reach):
            core.site, pieces.node, whole = known.site, known.after, known.whole
            whole.uses += 1
            if known.is_indivisible:
                core.run(whole, whole.issued, in_gm[1] - known.address if in_gm else 0)
            else:
                core.play(known, in_gm[1] - known.address if in_gm else 0)
            if type(result := known.result) is not tuple:
                return result
            made = _new(result[0])
            made.__dict__ = result[1].copy()
            return made
        if node is not None and is_simulator(frame.f_globals.get("__name__", "")):
            plain_places.add(tuple(key[:3]))  # the user's line is not in the key
            node = None
        if node is None:
            return function(*args, **kwargs)
        core.site = caller()
        run, keep = partial(function, *args, **kwargs), partial(_keep, node, key, args, kwargs)
        return core.memo.record(core, tuple(key[:3]), run, in_gm, keep)

    return cast(Function, call)


def _keep(
    node: Node, key: list[Any], args: Any, kwargs: Any, call: RecordedCall, result: Any
) -> bool:
    """Not a call that changes its arguments, or returns what cannot be made again."""
    again = key[:3]
    _describe(args, again, None)
    again += kwargs
    _describe(kwargs.values(), again, None)
    if isinstance(result, Value):
        call.result = type(result), result.__dict__.copy()
    elif type(result) is Scalar:
        call.result = result
    if again != key or (result is not None and (call.result is None or call.whole.copies)):
        return False
    node.calls[tuple(key)] = call
    return True
