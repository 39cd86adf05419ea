"""The C++ spelling of each snake_case name of `api/`."""

import dataclasses
import inspect
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

from ascendsim import api
from ascendsim.api.signature import declarations

_HEADERS = Path(__file__).with_name("include")
_NOT_CODE = re.compile(r'//[^\n]*|"[^"\n]*"')


def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


class Vocabulary:
    """Names are matched by their letters, so `ib_set` finds `IBSet` and `enque` finds `EnQue`."""

    def __init__(self) -> None:
        self._calls: dict[str, str] = {}
        self._values: dict[str, str] = {}  # parameters and fields
        self._synonyms: defaultdict[str, set[str]] = defaultdict(set)

    def add_declared(self, target: Any) -> None:
        names = [each.name for each in declarations(target)]
        if dataclasses.is_dataclass(target):
            self._add_values(each.name for each in dataclasses.fields(target))
        elif inspect.isfunction(target):
            self._add_values(inspect.signature(target).parameters)
            for name in names:
                self._calls[_letters(name)] = name
                self._synonyms[name].update(names)
            self._calls.setdefault(_letters(target.__name__), names[0])

    def add_header(self, text: str) -> None:
        for name, called in re.findall(r"\b([A-Za-z][A-Za-z0-9]*)\b(\()?", _NOT_CODE.sub("", text)):
            if name[0].islower():
                self._values[_letters(name)] = name
            elif called:
                self._calls.setdefault(_letters(name), name)

    def call(self, name: str) -> str | None:
        return self._calls.get(_letters(name))

    def name(self, name: str, is_assigned: bool) -> str | None:
        """Of a call, a parameter or a field."""
        call, value = self.call(name), self._values.get(_letters(name))
        return (value or call) if is_assigned else (call or value)

    def synonyms(self, call: str) -> set[str]:
        name = self.call(call) or camel_case(f"_{call}")
        return {name, *self._synonyms.get(name, ())}

    def _add_values(self, names: Any) -> None:
        self._values |= {_letters(name): camel_case(name) for name in names}


@cache
def vocabulary() -> Vocabulary:
    result = Vocabulary()
    for target in _declared():
        result.add_declared(target)
    for header in sorted(_HEADERS.rglob("*.h")):
        result.add_header(header.read_text(encoding="utf-8"))
    return result


def _declared() -> Iterator[Any]:
    for module in walk_packages(api.__path__, f"{api.__name__}."):
        yield from filter(declarations, vars(import_module(module.name)).values())
