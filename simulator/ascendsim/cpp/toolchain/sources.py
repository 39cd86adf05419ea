"""The user's files with their options, and the headers that they include."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ascendsim.errors import InputError

SUFFIXES = (".asc", ".cpp", ".cc", ".cxx", ".cce")
File: TypeAlias = str | os.PathLike[str]
Defines: TypeAlias = Mapping[str, object]

_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*(["<])([^">\r\n]+)[">]', re.M)
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?")


@dataclass(frozen=True)
class Source:
    """One file to compile. `flags` are clang's, such as -DTILE=256; `ending` is text to append."""

    path: Path
    include: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()
    ending: str = ""


@dataclass(frozen=True)
class Program:
    """`soc` is a chip of the architecture that it was built for, if its build names one."""

    sources: tuple[Source, ...]
    auto_sync: bool = True
    soc: str | None = None


def sources_of(
    files: File | Iterable[File],
    defines: Defines | None = None,
    include: File | Iterable[File] = (),
) -> tuple[Source, ...]:
    """A value of None defines a macro as 1, as -DNAME does."""
    paths, folders = _paths(files), _paths(include)
    if not paths:
        raise InputError("there is no C++ file to compile")
    for path in paths:
        if not path.is_file():
            raise InputError(f"cannot read {path}: there is no such file")
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"cannot include from {folder}: there is no such folder")
    flags = tuple(_define(name, value) for name, value in (defines or {}).items())
    return tuple(Source(path, folders, flags) for path in paths)


def _paths(given: File | Iterable[File]) -> tuple[Path, ...]:
    each = [given] if isinstance(given, str | os.PathLike) else given
    return tuple(Path(path).resolve() for path in each)


def _define(name: str, value: object) -> str:
    if not isinstance(name, str) or not _MACRO.fullmatch(name):
        raise InputError(f"{name!r} is not the name of a macro")
    return (
        f"-D{name}" if value is None else f"-D{name}={int(value) if type(value) is bool else value}"
    )


class Scan(NamedTuple):
    """The contents of a source and of the user's headers; the names that lie elsewhere."""

    files: dict[Path, bytes]
    outside: set[str]


def scan(source: Source) -> Scan:
    """It follows every #include, whatever the conditions around it."""
    found = Scan({}, set())
    forced = [flag.removeprefix("-include") for flag in source.flags if flag.startswith("-include")]
    pending = [source.path, *(path for path in map(Path, forced) if path.is_file())]
    while pending:
        if (path := pending.pop()) in found.files:
            continue
        try:
            found.files[path] = text = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        for quote, raw in _INCLUDE.findall(text):
            name = os.fsdecode(raw)
            folders = (path.parent, *source.include) if quote == b'"' else source.include
            header = next((x for folder in folders if (x := folder / name).is_file()), None)
            if header is None:
                found.outside.add(name)
            else:
                plain = Path(os.path.normpath(header))  # which is wrong after a symbolic link
                pending.append(plain if plain.is_file() else header.resolve())
    return found
