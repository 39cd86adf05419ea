"""Reads the records of include/ascendsim/record.h: which function to call, and with what."""

import ctypes
import inspect
import pkgutil
import struct
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ascendsim.api.tensor import Pointer, Space
from ascendsim.core.core import running_core
from ascendsim.core.state import Piece
from ascendsim.cpp.addresses import Addresses
from ascendsim.cpp.native import memory_at
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import DataType

(_NONE, _SIGNED, _UNSIGNED, _DOUBLE, _BOOL, _TEXT, _HANDLE, _BYTES, _TYPE, _LOCAL, _POINTER, _ENUM,
 _STRUCT, _TUPLE) = range(14)  # fmt: skip
_CONTEXTS = ("core", "bridge")
_PIECE = 1 << 32


class Target(NamedTuple):
    """`context` names what goes in front of the arguments, if anything does."""

    function: Callable[..., Any]
    context: str
    positional: int
    keywords: tuple[str, ...]


@cache
def target_named(name: str) -> Target:
    function = pkgutil.resolve_name(f"ascendsim.{'cpp' if name[0] == '.' else 'api.'}{name}")
    parameters = list(inspect.signature(function).parameters.values())
    context = parameters.pop(0).name if parameters and parameters[0].name in _CONTEXTS else ""
    keywords = tuple(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)
    return Target(function, context, len(parameters) - len(keywords), keywords)


class Handles:
    """The Python objects that C++ holds by number. A queue or a buffer goes by its name on its
    core, so that all cores make the same records."""

    def __init__(self) -> None:
        self.objects: list[Any] = [None]
        self._numbers: dict[object, int] = {id(None): 0}

    def number(self, value: object) -> int:
        if isinstance(value, Piece) and (core := running_core()) is not None:
            name = core.pieces.name_of(value)
            if type(name) is int:
                return _PIECE + name
        key = value if type(value) is bytes else id(value)
        if key not in self._numbers:
            self._numbers[key] = len(self.objects)
            self.objects.append(value)
        return self._numbers[key]


class Reader:
    """`is_lasting` is cleared by a value that the same words may not give again, and `is_in_key`
    by one of which they do not say all that a call can find out. Pointers `in_gm` are listed."""

    def __init__(self, addresses: Addresses, handles: Handles):
        self.is_lasting = self.is_in_key = True
        self.in_gm: list[Pointer] = []
        self._addresses = addresses
        self._handles = handles
        self._constants: dict[tuple[Callable[[str], Any], int], Any] = {}

    def constant(self, make: Callable[[str], Any], address: int) -> Any:
        """What a name stands for that lies in the library, and so never changes."""
        if (known := self._constants.get((make, address))) is None:
            known = self._constants[make, address] = make(ctypes.string_at(address).decode())
        return known

    def values(self, words: Iterator[int]) -> list[Any]:
        self.is_lasting, self.is_in_key, self.in_gm = True, True, []
        return [self._value(tag, words) for tag in words]

    def _value(self, tag: int, words: Iterator[int]) -> Any:
        word = next(words) if tag != _NONE else 0
        if tag == _UNSIGNED:
            return word
        if tag == _SIGNED:
            return _signed(word)
        if tag == _LOCAL:
            dtype, position = self.constant(DataType, word), next(words)
            return self._addresses.local(dtype, position, next(words), next(words))
        if tag == _POINTER:
            pointer = self._addresses.pointer(
                self.constant(DataType, word), next(words), next(words)
            )
            self.in_gm += [pointer] * (pointer.space is Space.GM)
            return pointer
        if tag == _BOOL:
            return bool(word)
        if tag == _HANDLE:
            return self._object(word)
        if tag == _DOUBLE:
            return struct.unpack("d", struct.pack("Q", word))[0]
        if tag == _ENUM:
            return _member(self.constant(pkgutil.resolve_name, word), _signed(next(words)))
        if tag == _STRUCT:
            kind = self.constant(pkgutil.resolve_name, word)
            return kind(*[self._value(next(words), words) for _ in range(next(words))])
        if tag == _TUPLE:
            return tuple([self._value(next(words), words) for _ in range(word)])
        if tag == _BYTES:
            self.is_in_key = False
            return memory_at(word, next(words))
        if tag == _TYPE:
            return self.constant(DataType, word)
        if tag == _TEXT and word:
            self.is_lasting = self.is_in_key = False
            return ctypes.string_at(word).decode(errors="replace")
        return None

    def _object(self, number: int) -> Any:
        if number < len(self._handles.objects):
            self.is_in_key &= not number
            return self._handles.objects[number]
        core, self.is_lasting = running_core(), False
        if core is None or number - _PIECE not in core.pieces.objects:
            raise KernelError(Kind.USAGE, "this call uses an object that was never constructed")
        return core.pieces.objects[number - _PIECE]


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


def _member(kind: Any, number: int) -> Any:
    try:
        return kind(number)
    except ValueError:
        raise KernelError(Kind.USAGE, f"{number} is not a {kind.__name__}") from None
