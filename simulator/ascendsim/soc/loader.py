"""Finds a profile by name or path, follows what it extends, and keeps each value's evidence."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ascendsim.errors import InputError, did_you_mean
from ascendsim.files import read_toml
from ascendsim.soc.open_tables import open_key, open_keys, usual_spelling, why_unused
from ascendsim.soc.schema import Arch, Soc

DEFAULT_SOC = "Ascend910B1"
SCHEMA_VERSION = 1
BASES = ("documented", "measured", "fitted", "assumed")

_FOLDER = Path(__file__).parent.parent / "soc_profiles"
_DIRECTIVES = ("schema_version", "extends", "borrows", "aliases")
_HBM_PEAKS = {"hbm.peak_gb_per_s", "hbm.peak_bytes_per_cycle"}  # two ways to give one value
_CALL_COSTS = ("vector.repeat_cycles.", "vector.call_cycles.", "vector.read_passes.")
_FILL_COST = re.compile(r"(l2|paths\.\w+)\.fill_cost")


@dataclass(frozen=True, slots=True)
class Entry:
    """One value of a profile. `basis` is None for a value given bare, without evidence."""

    value: Any
    basis: str | None
    source: str
    file: Path


@dataclass(frozen=True)
class Profile:
    """A chip, with the evidence for each of its values by dotted key."""

    soc: Soc
    entries: Mapping[str, Entry]
    aliases: tuple[str, ...]
    files: tuple[Path, ...]
    shipped: bool


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _shipped().values())


@cache
def _shipped() -> dict[str, Path]:
    return {path.stem.lower(): path for path in sorted(_FOLDER.glob("*.toml"))}


def cited_sources() -> dict[str, str]:
    """The documents behind the short names, such as `INI`, that shipped profiles cite."""
    return _read_shipped(_FOLDER / "families" / "sources.toml")


def load_profile(soc: str | os.PathLike[str]) -> Profile:
    """The profile with this SoC name or product alias, in any letter case, or at this path."""
    if not isinstance(soc, str | os.PathLike):
        raise InputError(f"a chip is a name such as {DEFAULT_SOC}, or a path; got {soc!r}")
    path = _find(os.fspath(soc), Path())
    return _load_shipped(path) if path.parent == _FOLDER else _load(path)


def _find(name: str, beside: Path, families: bool = False) -> Path:
    by_name = _shipped()
    family = _FOLDER / "families" / f"{name}.toml"
    wanted = name.strip().lower()
    if path := by_name.get(wanted) or by_name.get(f"ascend{wanted}"):
        return path
    if families and name.isidentifier() and family.is_file():
        return family
    aliases = {
        alias: path for path in by_name.values() for alias in _read_shipped(path).get("aliases", ())
    }
    for alias, path in aliases.items():
        if _short(alias) == _short(wanted):
            return path
    if wanted.endswith(".toml") or os.sep in name or (beside / name).is_file():
        return beside / name
    choices = [*shipped_names(), *aliases]
    hint = did_you_mean(name, choices) or did_you_mean(f"ascend{name}", choices, cutoff=0) or "."
    raise InputError(f"unknown chip {name!r}{hint} `ascendsim socs` lists them all")


def _short(alias: str) -> str:
    """An alias without what users leave out or vary: `Ascend310P` is `310p`, `atlas_a2` is `a2`."""
    return alias.lower().replace("_", "-").removeprefix("ascend").removeprefix("atlas-")


def _load(path: Path) -> Profile:
    shipped = path.parent == _FOLDER
    entries = _entries(path, ()) if shipped else _migrated(_entries(path, ()), path)
    values: dict[str, Any] = {"name": path.stem}
    for key, entry in entries.items():
        *sections, last = key.split(".")
        table = values
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"{entry.file}: {key}: {section} is a value, not a table")
        table[last] = entry.value
    if not shipped:
        values["validated"] = False  # timings of the real chip say nothing about a what-if one
    try:
        soc = Soc.model_validate(values)
    except ValidationError as error:
        problems = (_explain(problem, entries, path) for problem in error.errors())
        raise InputError("\n".join(dict.fromkeys(problems))) from None
    for key, entry in entries.items():
        if _FOLDER not in entry.file.parents and (reason := why_unused(key, soc)):
            raise InputError(f"{entry.file}: {key}: it would have no effect, as {reason}")
    files = tuple(dict.fromkeys([path, *(entry.file for entry in entries.values())]))
    aliases = tuple(_read_shipped(path).get("aliases", ())) if shipped else ()
    return Profile(soc, entries, aliases, files, shipped)


_load_shipped = cache(_load)


def _migrated(entries: dict[str, Entry], path: Path) -> dict[str, Entry]:
    """Leave out what earlier profiles said of models that are gone, with a note."""
    entries, notes = dict(entries), []
    if "arch" in entries and entries["arch"].value == Arch.V3510:
        entries = _shipped_entries(_FOLDER / "families" / "vector_3510.toml", ()) | entries
    has_registers = "registers.call_cycles" in entries
    unused = [key for key in entries if has_registers and key.startswith(_CALL_COSTS)]
    if (ports := entries.pop("banks.shared_ports", None)) and ports.value != has_registers:
        unused.append("banks.shared_ports")
    if unused:
        tables = ", ".join(dict.fromkeys(".".join(key.split(".")[:2]) for key in unused))
        notes.append(
            f"This profile's {tables} had no effect: architecture 3510, and no other, shares the "
            "UB's ports and takes its vector costs from `registers`."
        )
    if fills := list(filter(_FILL_COST.fullmatch, entries)):
        notes.append(
            f"This profile's {', '.join(fills)} had no effect: a miss now holds up later reads "
            "for as long as HBM needs to deliver it."
        )
    if notes:
        own = entries["note"].value if "note" in entries else ""
        entries["note"] = Entry(f"{own} {' '.join(notes)}".strip(), None, "", path)
    return {key: entry for key, entry in entries.items() if key not in unused + fills}


@cache
def _read_shipped(path: Path) -> dict[str, Any]:
    """These are known to be UTF-8, and every run reads some."""
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _entries(path: Path, children: tuple[Path, ...]) -> dict[str, Entry]:
    """All values of a file by dotted key: inherited, then borrowed, then its own."""
    if path.resolve() in children:
        raise InputError(f"{path}: extends: the profile extends itself, directly or in a circle")
    document = _read_shipped(path) if _FOLDER in path.parents else read_toml(path)
    version = document.get("schema_version", SCHEMA_VERSION)
    if version != SCHEMA_VERSION:
        raise InputError(
            f"{path}: schema_version: this ascendsim reads version {SCHEMA_VERSION}, "
            f"not {version!r}"
        )

    def inherit(directive: str, name: object) -> dict[str, Entry]:
        if not isinstance(name, str):
            raise InputError(f"{path}: {directive}: expected the name or the path of a profile")
        try:
            parent = _find(name, path.parent, families=True)
        except InputError as error:
            raise InputError(f"{path}: {directive}: {error}") from None
        if not parent.is_file():
            raise InputError(f"{path}: {directive}: there is no file {parent}")
        if _FOLDER in parent.parents:
            return _shipped_entries(parent, ())
        return _entries(parent, (*children, path.resolve()))

    entries: dict[str, Entry] = {}
    parents = document.get("extends", [])
    for parent in parents if isinstance(parents, list) else [parents]:
        entries |= inherit("extends", parent)
    entries.pop("name", None)
    borrows = document.get("borrows", {})
    if not isinstance(borrows, dict) or not all(isinstance(x, list) for x in borrows.values()):
        raise InputError(f'{path}: borrows: expected a table such as atlas_a2 = ["vector"]')
    for lender, sections in borrows.items():
        lent = inherit("borrows", lender)
        for section in map(str, sections):
            keys = [key for key in lent if f"{key}.".startswith(f"{section}.")]
            if not keys:
                tables = {key.rsplit(".", up)[0] for key in lent for up in range(3)}
                hint = did_you_mean(section, tables)
                raise InputError(f"{path}: borrows: {lender} has no {section}{hint}")
            for key in keys:
                entries[key] = replace(lent[key], basis="assumed", source=f"as on {lender}")
    written = {key: value for key, value in document.items() if key not in _DIRECTIVES}
    own = {usual_spelling(key): entry for key, entry in _flatten(written, "", path)}
    if _FOLDER not in path.parents:
        _refuse_unknown_names(own.keys() - entries.keys(), path)
        if own.keys() & _HBM_PEAKS:
            entries = {key: entry for key, entry in entries.items() if key not in _HBM_PEAKS}
    return entries | own


def _refuse_unknown_names(keys: Iterable[str], path: Path) -> None:
    for key in sorted(filter(None, map(open_key, keys))):
        known = open_keys(x for each in _shipped().values() for x in _shipped_entries(each, ()))
        if key not in known:
            table, _, name = key.rpartition(".")
            names = [x.rpartition(".")[2] for x in known if x.rpartition(".")[0] == table]
            hint = did_you_mean(name, names) or f"; {table} takes {', '.join(sorted(names))}"
            raise InputError(f"{path}: {key}: unknown key{hint}")


_shipped_entries = cache(_entries)


def _flatten(table: dict[str, Any], prefix: str, path: Path) -> Iterator[tuple[str, Entry]]:
    for name, item in table.items():
        key = prefix + name
        if not isinstance(item, dict):
            yield key, Entry(item, None, "", path)
        elif not item.keys() & {"value", "basis", "source"}:
            yield from _flatten(item, f"{key}.", path)
        elif "value" not in item or item.keys() - {"value", "basis", "source"}:
            raise InputError(f"{path}: {key}: expected the keys value, basis and source")
        elif item.get("basis", "assumed") not in BASES:
            raise InputError(
                f"{path}: {key}: basis is one of {', '.join(BASES)}, not {item['basis']!r}"
            )
        else:
            yield key, Entry(item["value"], item.get("basis"), str(item.get("source", "")), path)


def _explain(problem: Mapping[str, Any], entries: Mapping[str, Entry], path: Path) -> str:
    """One of pydantic's complaints as `file: key: reason`."""
    key = ".".join(part for part in problem["loc"] if isinstance(part, str) and part != "[key]")
    inside = [name for name in entries if f"{name}.".startswith(f"{key}.")]
    file = entries[key].file if key in entries else path
    match problem["type"]:
        case "extra_forbidden":
            key, file = inside[0], entries[inside[0]].file
            reason = f"unknown key{did_you_mean(key, load_profile(DEFAULT_SOC).entries)}"
        case "missing":
            reason = f'missing; give it, or start from a chip with extends = "{DEFAULT_SOC}"'
        case "value_error":
            reason = str(problem["ctx"]["error"])
        case "model_type" | "dict_type":
            reason = f"expected a table, got {problem['input']!r}"
        case _:
            reason = f"{problem['msg'].replace('Input', 'it', 1)}, got {problem['input']!r}"
    return f"{file}: {key}: {reason}" if key else f"{file}: {reason}"
