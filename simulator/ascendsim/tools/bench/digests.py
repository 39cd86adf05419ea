"""Digests of the three things that a time depends on: the kernel, the profile and the model."""

import ast
import json
import linecache
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path

from ascendsim.soc import Soc
from ascendsim.source import is_simulator
from ascendsim.tools.cache import digest, is_installed, model_version

_LENGTH = 12


def model_digest() -> str:
    """Without the library's kernels, which count as the source of the cases that run them."""
    return model_version(without="kernels")[:_LENGTH]


def profile_digest(soc: Soc) -> str:
    """Of the values, so neither a file's place nor its comments and evidence count."""
    labels = {"name", "product", "note", "validated"}
    values = soc.model_dump(mode="json", exclude=labels, exclude_defaults=True)
    return digest(json.dumps(values, sort_keys=True).encode())[:_LENGTH]


def source_digest(files: Iterable[str], compiled: Mapping[Path, bytes]) -> str:
    """Of these files, the user's modules that they import, and the C++ that was `compiled`,
    without blank and comment lines."""
    pending, seen = list(files), set(map(str, compiled))
    texts = {_code(text.decode("latin-1").split("\n"), "//") for text in compiled.values()}
    while pending:
        if (file := pending.pop()) not in seen:
            seen.add(file)
            lines = linecache.getlines(file)
            texts.add(_code(lines, "#"))
            pending += _imported_files("".join(lines), file)
    return digest("\0".join(sorted(texts - {""})).encode())[:_LENGTH]


def _code(lines: Iterable[str], comment: str) -> str:
    return "\n".join(x.rstrip() for x in lines if x.strip() and not x.lstrip().startswith(comment))


def _imported_files(source: str, file: str) -> Iterator[str]:
    for name in _imported_names(source):
        if name.startswith("."):
            with suppress(ImportError):
                name = resolve_name(name, _package_of(file))
        facts = getattr(sys.modules.get(name), "__dict__", {})
        path, true_name = facts.get("__file__"), facts.get("__name__", name)
        if not isinstance(path, str) or not path.endswith(".py") or is_simulator(true_name):
            continue
        if true_name.startswith("ascendsim.") or not is_installed(path):
            yield path


def _package_of(file: str) -> str | None:
    modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    return next((x.get("__package__") for x in modules if x.get("__file__") == file), None)


@lru_cache(maxsize=256)
def _imported_names(source: str) -> list[str]:
    """With those of `from a import b` that may or may not be modules."""
    names = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parent = "." * node.level + (node.module or "")
                dot = "." if node.module else ""
                names += [parent, *(parent + dot + alias.name for alias in node.names)]
    return names
