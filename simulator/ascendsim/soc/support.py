"""Which architecture has which call, type and feature: the questions that the table answers."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import DataType
from ascendsim.soc.schema import Arch, Soc

# The type of the sources, and that of the destination.
Types: TypeAlias = tuple[DataType, DataType]


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def rows() -> dict[str, Any]:
    return {name: row for name, row in _table().items() if name not in ("groups", "types")}


@cache
def row(name: str) -> dict[Arch, tuple[Types, ...]]:
    """The architectures that have it, each with the types that it takes there."""
    table = _table()
    entries = dict.fromkeys(table[name], "") if isinstance(table[name], list) else table[name]
    found: dict[Arch, tuple[Types, ...]] = {}
    for key, words in entries.items():
        spelt = " ".join(table["types"].get(word, word) for word in words.split())
        pairs = [word.split(">") for word in spelt.split()]
        types = tuple((DataType(pair[0]), DataType(pair[-1])) for pair in pairs)
        for arch in map(Arch, table["groups"].get(key, [key])):
            found[arch] = (*found.get(arch, ()), *types)
    return found


def has(soc: Soc, name: str) -> bool:
    return soc.arch in row(name)


def takes(soc: Soc, name: str, src: DataType, dst: DataType | None = None) -> bool:
    return (src, dst or src) in row(name).get(soc.arch, ())


def require(soc: Soc, name: str, called: str = "") -> None:
    """`called` is the name for the message, if several calls share the row."""
    if soc.arch not in row(name):
        raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no {called or name}")


def require_types(
    soc: Soc, name: str, src: DataType, dst: DataType | None = None, called: str = ""
) -> None:
    if not takes(soc, name, src, dst):
        require(soc, name, called)
        legal = ", ".join(map(_describe, row(name)[soc.arch]))
        message = (
            f"{called or name} on {soc.title} takes {legal}; not {_describe((src, dst or src))}"
        )
        raise KernelError(Kind.UNSUPPORTED, message)


def _describe(types: Types) -> str:
    src, dst = types
    return str(src) if src is dst else f"{src} to {dst}"
