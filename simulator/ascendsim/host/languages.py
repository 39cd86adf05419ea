"""Refuses scripts in the other Python languages for Ascend kernels."""

import ast
from pathlib import Path

from ascendsim.api.refusals import Unmodelled
from ascendsim.errors import KernelError, Kind
from ascendsim.source import Location

_LANGUAGES = {"asc2": Unmodelled.ASC2, "triton": Unmodelled.TRITON, "tilelang": Unmodelled.TILELANG}


def refusal_of(module: str | None) -> KernelError | None:
    package = (module or "").partition(".")[0]
    if package not in _LANGUAGES:
        return None
    return KernelError(Kind.UNSUPPORTED, _LANGUAGES[package].message(f"import {package}"))


def check_imports(script: Path) -> None:
    """Before the script runs, since one of them may be installed for another kind of device. An
    import that is guarded, or in a function, is left to succeed or fail."""
    for node in ast.parse(script.read_bytes(), str(script)).body:
        modules: list[str | None] = []
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.append(node.module)
        for refusal in filter(None, map(refusal_of, modules)):
            refusal.place(Location(str(script), node.lineno))
            raise refusal
