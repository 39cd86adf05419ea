"""A user's functions, packed so that any process can run them.

What a script or a notebook defines travels by value, with the arrays that it refers to. The text of
its kernels goes along, because `@asc.jit` reads it and a worker may not have the file.
"""

import io
import linecache
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.tools.cache import file_digest, is_installed


class Serialized(NamedTuple):
    """`data` is the same in every run of an unchanged script."""

    data: bytes
    texts: dict[str, list[str]]

    def unpack(self) -> Any:
        """A copy of its own for each caller."""
        for file, lines in self.texts.items():
            if linecache.getlines(file) != lines:
                linecache.cache[file] = (0, None, lines, file)
        return pickle.loads(self.data)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO):
        super().__init__(file)
        self.texts: dict[str, list[str]] = {}

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, JitFunction):  # without what it has compiled so far
            file = value.fn.__code__.co_filename
            self.texts[file] = linecache.getlines(file, value.fn.__globals__)
            return JitFunction, (value.fn, dict(value.options))
        if isinstance(value, CodeType):  # cloudpickle drops the file, which findings name
            return _code_in, (value.co_filename, *self.dispatch_table[CodeType](value))
        recipe = super().reducer_override(value)
        if isinstance(value, type) and isinstance(recipe, tuple):  # drop the class's random id
            arguments = (None if _is_random_id(x) else x for x in recipe[1])
            return recipe[0], tuple(arguments), *recipe[2:]
        return recipe


def _code_in(file: str, make: Callable[..., CodeType], arguments: tuple[Any, ...]) -> CodeType:
    return make(*arguments).replace(co_filename=file)


def _is_random_id(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9a-f]{32}", value))


def pack(value: object) -> Serialized:
    packer = _Packer(file := io.BytesIO())
    packer.dump(value)
    return Serialized(file.getvalue(), packer.texts)


class ModuleSource(NamedTuple):
    file: str
    digest: str


_first_seen: dict[str, tuple[object, ModuleSource]] = {}  # by name; a reload makes a new spec


def imported_sources() -> dict[str, ModuleSource]:
    """The user's own modules in this process, which serialized code only names. Each has the digest
    that it had when it was first seen, since a later edit of its file does not change it here."""
    sources = {}
    for name, module in list(sys.modules.items()):
        facts = getattr(module, "__dict__", {})
        file, spec = facts.get("__file__"), facts.get("__spec__")
        is_ours = name.partition(".")[0] in ("__main__", "__mp_main__", "ascendsim", "asc")
        if is_ours or not isinstance(file, str) or is_installed(file):
            continue
        if name not in _first_seen or _first_seen[name][0] is not spec:
            _first_seen[name] = spec, ModuleSource(str(Path(file).absolute()), file_digest(file))
        sources[name] = _first_seen[name][1]
    return sources
