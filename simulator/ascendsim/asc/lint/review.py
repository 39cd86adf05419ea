"""Collects, while a launch runs, what it takes to say whether pyasc would compile it the same."""

from collections.abc import Iterator, Sequence
from enum import Enum
from functools import lru_cache
from types import FunctionType, NoneType
from typing import NamedTuple

from ascendsim.asc.entry import current_core
from ascendsim.asc.lint.portability import Facts, Place, review
from ascendsim.asc.runtime.options import RESERVED
from ascendsim.asc.runtime.syntax import definition_of
from ascendsim.check.log import refer
from ascendsim.core.context import LaunchContext
from ascendsim.errors import Kind
from ascendsim.numerics.dtypes import DataType
from ascendsim.source import Location, caller

# Constants that are equal when they mean the same. Other objects are made anew on every core.
_COMPARABLE = (int, float, str, NoneType, Enum, DataType)
# The place of a fact that says: a call of this function without constants has nothing to add.
REVIEWED = "<reviewed>"


class _Call(NamedTuple):
    function: FunctionType
    constants: dict[int, object]  # by position
    site: Location


class Review:
    def __init__(self, launch: LaunchContext):
        assert launch.facts is not None
        self._facts: set[tuple[FunctionType, Place, type | bool]] = launch.facts
        self._warnings = launch.warnings
        self._first: dict[str, _Call] = {}
        self._constants: dict[FunctionType, frozenset[str]] = {}
        launch.at_end(self._finish)

    def enter(
        self,
        function: FunctionType,
        names: Sequence[str],
        values: Sequence[object],
        constants: frozenset[int],
    ) -> None:
        """A call of a kernel or a subroutine. `constants` are the positions of the arguments that
        are compile-time."""
        name = function.__name__
        if function not in self._constants:
            current_core().catch_up()  # the first call is the earliest of any core
        if function not in self._constants:
            self._constants[function] = frozenset(names[i] for i in constants)
            self._facts |= {(function, x, type(y)) for x, y in zip(names, values, strict=True)}
            for message in _signature_faults(function, names):
                code = function.__code__
                site = Location(code.co_filename, code.co_firstlineno)
                self._warnings.add(Kind.PORTABILITY, message, site, subject=message)
            self._first.setdefault(
                name, _Call(function, {x: values[x] for x in constants}, caller())
            )
        first = self._first[name]
        if first.function.__code__ is not function.__code__:
            self._compiled_once(first, "the other function of that name", "Rename one of them")
            return
        self._facts.add((function, REVIEWED, True))
        for i in constants:
            new = values[i]
            old = first.constants.get(i, new)
            if old is not new and _is_comparable(old) and _is_comparable(new) and old != new:
                cure = "Pass a run-time value, or write one function for each value"
                self._compiled_once(first, f"{names[i]}={old!r} in place of {new!r}", cure)

    def _compiled_once(self, first: _Call, instead: str, cure: str) -> None:
        site = caller()
        message = (
            f"pyasc 1.1.1 compiles {first.function.__name__} once, for its first call "
            f"({refer(first.site, site)}), so a device would run this call with {instead}. {cure}"
        )
        self._warnings.add(Kind.PORTABILITY, message, *dict.fromkeys([site, first.site]))

    def _finish(self) -> None:
        for function, constants in self._constants.items():
            facts = frozenset((place, x) for owner, place, x in self._facts if owner is function)
            for line, message in _review(function, constants, facts):
                site = Location(function.__code__.co_filename, line)
                self._warnings.add(Kind.PORTABILITY, message, site, subject=message)


def _signature_faults(function: FunctionType, names: Sequence[str]) -> Iterator[str]:
    if taken := sorted(RESERVED.intersection(names)):
        yield f"pyasc keeps the name {taken[0]} for an option: rename that parameter"
    if any(isinstance(function.__annotations__.get(name), str) for name in names):
        yield (
            f"pyasc 1.1.1 cannot compile {function.__name__}, whose annotations are strings. "
            "Remove their quotes, or the line `from __future__ import annotations`"
        )


@lru_cache(maxsize=256)
def _review(
    function: FunctionType, constants: frozenset[str], facts: Facts
) -> list[tuple[int, str]]:
    definition = definition_of(function)
    return [] if definition is None else review(definition, function, constants, facts)


def _is_comparable(value: object) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_comparable, value))
    return isinstance(value, _COMPARABLE)
