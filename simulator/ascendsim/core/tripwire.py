"""Tells when an object is next touched, whoever holds a reference to it.

An armed object belongs to a subclass that watches its attributes. So code that knows nothing of
this cannot get past it, and an object that is not armed runs at full speed.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

_get, _set = object.__getattribute__, object.__setattr__
ON_TOUCH = "_on_touch"  # the one attribute that arming adds


def arm(target: object, on_touch: Callable[[], None], free: frozenset[str] = frozenset()) -> None:
    """Call `on_touch`, which must disarm it, before any attribute but the `free` ones is used."""
    setattr(target, ON_TOUCH, on_touch)
    kind: type = type(target)
    target.__class__ = _watching(kind, free)


def disarm(target: object) -> None:
    _set(target, "__class__", type(target).__base__)


@cache
def _watching(kind: type, free: frozenset[str]) -> type:
    def read(self: object, name: str) -> Any:
        if name not in free and name != "__class__":  # which `isinstance` asks for
            _get(self, ON_TOUCH)()
        return _get(self, name)

    def write(self: object, name: str, value: object) -> None:
        if name not in free:
            _get(self, ON_TOUCH)()
        _set(self, name, value)

    return type(kind.__name__, (kind,), {"__getattribute__": read, "__setattr__": write})
