"""A built library in this process: its entries, its kernels and its source lines."""

import ctypes
import json
import re
import shutil
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.cpp.native import native
from ascendsim.cpp.toolchain.build import Build
from ascendsim.cpp.toolchain.diagnostics import CompileError
from ascendsim.errors import Kind
from ascendsim.numerics.dtypes import DataType
from ascendsim.source import UNKNOWN, Called, Location

_RANGES = 4
_LAMBDA_NUMBER = re.compile(r"\d+\$_\d+|E\d*_(?=E)")  # which differs if #if hides other lambdas


class Parameter(NamedTuple):
    """`kind` is pointer, struct or number. A pointer's `dtype` is that of its elements."""

    name: str
    kind: str
    dtype: DataType
    size_bytes: int


class Exported(NamedTuple):
    entry: int
    parameters: list[Parameter]


class Library:
    """A copy of its own is loaded, so that its statics start afresh."""

    def __init__(self, build: Build):
        self.build = build
        self.kernels: dict[str, Exported] = {}
        self.constructors: list[int] = []
        self.symbols: dict[str, int] = {}
        self._summaries = [json.loads((unit / "summary.json").read_bytes()) for unit in build.units]
        self._library = _opened(build.library)
        for number, summary in enumerate(self._summaries):
            size = _RANGES + len(summary["exports"])
            table = (ctypes.c_uint64 * size).in_dll(self._library, f"ascendsim_unit_{number}")
            own = dict(zip(summary["exports"], table[_RANGES:], strict=True))
            self.constructors += [own[name] for name in summary["constructors"]]
            self.symbols |= own
            self.ranges = ctypes.addressof(table)
        self.site = lru_cache(maxsize=None)(self._site)

    def twin_of(self, entry: int, other: "Library") -> int | None:
        """The entry that is this one's in a build for another kind of core."""
        name = self._name_of(entry)
        alike = (
            y
            for x, y in other.symbols.items()
            if _LAMBDA_NUMBER.sub("", x) == _LAMBDA_NUMBER.sub("", name)
        )
        return other.symbols.get(name) or next(alike, None)

    def facts(self, entry: int) -> set[str]:
        """The texts that an entry can reach, in any file."""
        found = self._facts_of([self._name_of(entry)])
        return found | self._facts_of(found)

    def _facts_of(self, names: Iterable[str]) -> set[str]:
        return {
            x for name in names for each in self._summaries for x in each["facts"].get(name, ())
        }

    def _name_of(self, entry: int) -> str:
        return next(name for name, address in self.symbols.items() if address == entry)

    def _site(self, frames: tuple[int, ...]) -> Location:
        """The innermost of the user's lines, with the calls that led to it."""
        chains = (self._summaries[x >> 32]["sites"][(x & 0xFFFF_FFFF) - 1] for x in frames if x)
        lines = list(dict.fromkeys(Location(*line) for chain in chains for line in chain))
        return Called.within(lines[0], lines[1:]) if len(lines) > 1 else next(iter(lines), UNKNOWN)


def _opened(file: Path) -> ctypes.CDLL:
    native()
    with tempfile.NamedTemporaryFile(dir=file.parents[1], suffix=".so") as copy:
        shutil.copyfile(file, copy.name)
        try:
            return ctypes.CDLL(copy.name)
        except OSError as error:
            missing = re.search(r"undefined symbol: (\S+)", str(error))
            if missing is None:
                raise
            name = "::".join(symbol_parts(missing[1]))
            message = (
                f"does not link: `{name}` is used, but no file defines it. Name all source files"
            )
            raise CompileError(Kind.USAGE, message, ()) from None


def symbol_parts(symbol: str) -> list[str]:
    """The scopes and the name in a mangled symbol."""
    rest, parts = re.sub(r"^_ZN?K?", "", symbol), []
    while symbol.startswith("_Z") and (length := re.match(r"\d+", rest)):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith("_ZN") else ""
    return parts or [symbol]
