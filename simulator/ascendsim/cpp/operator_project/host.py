"""Builds a project's host code, and runs its definition, inference and tiling functions.

include/ascendsim/operator/driver.cpp is the other end.
"""

import ctypes
import json
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ascendsim.cpp.host import Host
from ascendsim.cpp.library import symbol_parts
from ascendsim.cpp.operator_project import chips
from ascendsim.cpp.operator_project.definition import Storage
from ascendsim.cpp.operator_project.project import Project, code
from ascendsim.cpp.operator_project.vendor_build import installed_include
from ascendsim.cpp.toolchain import headers, store
from ascendsim.cpp.toolchain.build import HOST, build, summary_of
from ascendsim.cpp.toolchain.sources import Source
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.soc import Soc

_STEPS = {"shapes": "shape inference", "types": "type inference", "tiling": "tiling function"}
_MOST_LOGGED = 8
# What CANN's database of tuned tilings answers when it is empty: it is ready, and has no such key.
_EMPTY_DATABASE = {
    "TilingPrepareForOpCache": "true",
    "QueryBank": "1",
    "RegisterTilingData": "0",
    "OpBankKeyFuncRegistryV2": "0",
}
# Symbols of the C++ library: operators new and delete, and whatever lies in std.
_STANDARD = re.compile(r"_Z(n[wa]|d[la]|(T[VIST])?N?K?(S[tsaiod]|10__cxxabiv1)|TI[a-zP])")


class Described(NamedTuple):
    """A tensor, for host code. `address` is that of its values, or 0 if they are not known."""

    storage: Storage
    shape: Sequence[int]
    address: int = 0


class Node(NamedTuple):
    """One call: the tensors of each input and output, and each attribute's depth and rows."""

    inputs: Sequence[Sequence[Described]]
    outputs: Sequence[Sequence[Described]]
    attributes: Sequence[tuple[int, list[tuple[int, bytes]]]]


class Tiling(NamedTuple):
    key: int
    blocks: int
    workspace_bytes: int
    data: bytes


class HostCode:
    """`options` has the user's defines and include folders."""

    def __init__(self, project: Project, options: Source, soc: Soc):
        self._name = project.name
        sources = _linkable(project, options, chips.generations(soc))
        self._host = Host(sources, soc, target=HOST).construct()
        self.defined: dict[str, Any] = self._ask("define", [])[0]
        if self.defined is None:
            raise InputError(f"OP_ADD({project.name}) is left out of the build for {soc.title}")

    def run(self, step: str, node: Node, soc: Soc) -> Any:
        """The result of a step of `_STEPS`."""
        result, logged = self._ask(step, list(_fields(node, soc)))
        if result is None:
            lines = [
                f"\n  {Path(file).name}:{line}: {text.strip()}" if line else f"\n  {text}"
                for file, line, text in logged[:_MOST_LOGGED]
            ]
            reason = ":" + "".join(lines) if lines else ", and logged no error"
            raise InputError(f"the {_STEPS[step]} of {self._name} failed{reason}")
        return result

    def tile(self, node: Node, soc: Soc) -> Tiling:
        result = self.run("tiling", node, soc)
        return Tiling(**result | {"data": bytes(result["data"])})

    def _ask(self, step: str, fields: list[int | str | bytes]) -> list[Any]:
        request = ctypes.create_string_buffer(b"".join(map(_words, [step, self._name, *fields])))
        reply = ctypes.c_char_p()
        function = self._host.library.symbols["@ascendsim_host_operator"]
        self._host.call(function, ctypes.addressof(request), ctypes.addressof(reply))
        return list(json.loads((reply.value or b"").decode(errors="replace"), strict=False))


def _fields(node: Node, soc: Soc) -> Iterator[int | str | bytes]:
    yield len(entries := chips.platform_entries(soc))
    for entry in entries:
        yield from entry
    for side in (node.inputs, node.outputs):
        yield len(side)
        for tensors in side:
            yield len(tensors)
            for each in tensors:
                yield from (*each.storage, each.address, len(each.shape), *each.shape)
    yield len(node.attributes)
    for depth, rows in node.attributes:
        yield from (depth, len(rows))
        for row in rows:
            yield from row


def _words(field: int | str | bytes) -> bytes:
    if isinstance(field, int):
        return struct.pack("q", field)
    data = field.encode() if isinstance(field, str) else field
    return _words(len(data)) + data + bytes(-len(data) % 8)


def _linkable(project: Project, options: Source, generations: Sequence[str]) -> list[Source]:
    """The project's sources, and those of its checkout that define what it uses.

    What is still undefined belongs to another chip or to CANN. It is refused if it is called.
    """
    include = (*options.include, *project.host_include, *installed_include(project))
    driver = Source(headers.folder() / "ascendsim/operator/driver.cpp")
    files = project.host_sources(generations)
    while True:
        sources = [driver, *(replace(options, path=each, include=include) for each in files)]
        missing = _undefined(sources)
        near = project.sources_near_headers(files, generations) if missing else []
        found = [each for each in near if each not in files and _defines_any(each, missing)]
        if not found:
            return [*sources, Source(_refusals(missing))] if missing else sources
        files += found


def _undefined(sources: Sequence[Source]) -> list[str]:
    summaries = [summary_of(unit) for unit in build(sources, HOST).units]
    defined = {name for each in summaries for name in each["defined"]}
    names = {name[1:] for each in summaries for name in each["undefined"] if name not in defined}
    return sorted(name for name in names if name.startswith("_Z") and not _STANDARD.match(name))


def _defines_any(source: Path, symbols: list[str]) -> bool:
    text = code(source)
    if "LegacyCommonMgr" in text:  # it only forwards to a closed library of CANN's
        return False
    for *scopes, name in map(symbol_parts, symbols):
        body = rf"(?<![\w.>]){name}\s*(::\s*~?\w+\s*)?(\([^;{{}}]*\)[\w\s]*[{{:]|=[^=])"
        if all(scope in text for scope in scopes) and re.search(body, text):
            return True
    return False


def _refusals(symbols: list[str]) -> Path:
    text = ""
    for symbol in symbols:
        parts = symbol_parts(symbol)
        refusal = f'ascendsim::Call<int>(".operator_project.host:refuse", "{"::".join(parts)}")'
        text += (
            f'extern "C" int {symbol}() {{ return {_EMPTY_DATABASE.get(parts[-1], refusal)}; }}\n'
        )

    def write(into: Path) -> None:
        (into / "undefined.cpp").write_text(text, encoding="utf-8")

    return store.entry("stubs", [text], write) / "undefined.cpp"


def refuse(name: str) -> None:
    message = f"the host code calls `{name}`, which no source of the project for this chip defines"
    raise KernelError(Kind.UNSUPPORTED, message)
