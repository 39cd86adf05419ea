"""Builds sources into a shared library for one kind of core. Every step is cached by content."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ascendsim.api.tensor import LOCAL_SPACES, capacity_bytes
from ascendsim.api.tiling.platform import library_workspace_bytes
from ascendsim.cpp.toolchain import headers, store
from ascendsim.cpp.toolchain.compiler import Compiler, find_compiler
from ascendsim.cpp.toolchain.sources import Scan, Source, scan
from ascendsim.soc import Soc

_HERE = Path(__file__).parent
_FLAGS = (
    *("-std=c++17", "-O2", "-fPIC", "-gline-tables-only", "-fvisibility=hidden", "-w"),
    # The scalar unit runs one operation at a time, each as it is written.
    *("-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-ffp-contract=off"),
    *("-mllvm", "-disable-loop-idiom-all"),
    # What C++ leaves undefined, kernels do, and a mistake should show where it is.
    *("-fno-strict-aliasing", "-fno-delete-null-pointer-checks", "-fno-finite-loops"),
    *("-fno-strict-return", "-fno-optimize-sibling-calls", "-fno-threadsafe-statics"),
    *("-Wno-c++11-narrowing", "-Wno-register", "-fdiscard-value-names", "-fno-stack-protector"),
    # The vendor's clang is older, and lets these pass.
    *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-invalid-constexpr"),
    *("-mllvm", "-sink-common-insts=false", "-mllvm", "-hoist-common-insts=false"),
    "-Wno-missing-template-arg-list-after-template-kw",
    *("-U_FORTIFY_SOURCE", "-fno-color-diagnostics", "-fmacro-backtrace-limit=0"),
)
# The IR is optimised already. A second pass would move the hooks.
_CODE_FLAGS = ("-c", "-fPIC", "-w", "-Xclang", "-disable-llvm-passes")
# The older macros of each architecture: __CCE_AICORE__, and the NAME of __DAV_NAME__.
_OLDER_NAMES = {
    "1001": (100, "C100"),
    "2002": (200, "M200"),
    "2002-vector": (200, "M200_VEC"),
    "2201": (220, "C220"),
    "3002": (300, "M300"),
    "3003": (300, "L300"),
    "3510": (310, "C310"),
}
_ASKS_FOR_CORE = re.compile(rb"g_coreType|ASCEND_IS_|__DAV_\w*(CUBE|VEC)__")
_LANGUAGE = re.compile(r"kernel_|basic_api/|lib/|tikicpulib")


class Target(NamedTuple):
    """An architecture, and on a split chip the kind of core: CUBE or VEC. Or else `HOST`."""

    arch: str
    core: str = ""
    sizes: tuple[tuple[str, int], ...] = ()  # in bytes, for constants.h

    @classmethod
    def of(cls, soc: Soc, core: str) -> "Target":
        sizes = [(space.name, capacity_bytes(space, soc)) for space in LOCAL_SPACES]
        sizes.append(("SYSTEM_WORKSPACE", library_workspace_bytes(soc)))
        return cls(soc.arch, "" if soc.cores.coupled else core, tuple(sizes))

    @property
    def macros(self) -> list[str]:
        if self == HOST:
            return []
        number, name = _OLDER_NAMES[self.arch]
        names = ["__CCE__", f"__NPU_ARCH__={self.arch[:4]}", f"__CCE_AICORE__={number}"]
        names += [f"__DAV_{name}__"] * (name != "C220")
        names += [f"ASCENDSIM_{memory}_BYTES={size}" for memory, size in self.sizes]
        if self.core:
            names += [f"__DAV_{self.core}__", f"__DAV_{name}_{self.core}__"]
        return [f"-D{each}" for each in names]


# The host code of an operator project, which has no kernel in it and runs only briefly.
HOST = Target("")


class Build(NamedTuple):
    """`units` are the folders of the compiled files. `files` are all the user's that were read."""

    library: Path
    units: list[Path]
    files: dict[Path, bytes]
    depends_on_core: bool


def build(sources: Sequence[Source], target: Target, export: bool = False) -> Build:
    """With `export`, kernels can be launched by name."""
    compiler, scans = find_compiler(), [scan(source) for source in sources]
    export = export or any("aclrtlaunch_" in name for each in scans for name in each.outside)
    units = [
        _unit(compiler, source, found, target, number, len(sources) == 1, export)
        for number, (source, found) in enumerate(zip(sources, scans, strict=True))
    ]

    objects = [*(unit / "unit.o" for unit in units), runtime() / "heap.o"]

    def link(into: Path) -> None:
        undefined = [x for unit in units for x in summary_of(unit)["undefined"]]
        needs_library = any(name.startswith(("@_Z", "@__cxa", "@__gxx")) for name in undefined)
        compiler.link(objects, into / "library.so", needs_library)

    files = {path: text for each in scans for path, text in each.files.items()}
    library = store.entry("library", map(str, objects), link) / "library.so"
    return Build(library, units, files, any(map(_ASKS_FOR_CORE.search, files.values())))


def summary_of(unit: Path) -> dict[str, list[str]]:
    summary: dict[str, list[str]] = json.loads((unit / "summary.json").read_bytes())
    return summary


def runtime() -> Path:
    """The folder of runtime.so, and of heap.o for each library."""
    compiler, folder = find_compiler(), _HERE.parent / "runtime"
    files = [*sorted(folder.glob("*.[ch]")), _HERE.parent / "include" / "ascendsim" / "record.h"]

    def make(into: Path) -> None:
        flags = ("-x", "c", "-c", "-O2", "-fPIC", "-fvisibility=hidden")
        compiler.compile(*flags, folder / "runtime.c", "-o", into / "runtime.o")
        compiler.compile(*flags, "-fno-builtin", folder / "heap.c", "-o", into / "heap.o")
        compiler.link([into / "runtime.o"], into / "runtime.so", needs_cpp_library=False)

    return store.entry("runtime", [compiler.identity, *map(Path.read_bytes, files)], make)


@cache
def _version() -> str:
    return store.digest(file.read_bytes() for file in sorted(_HERE.glob("*.py")))


def _unit(
    compiler: Compiler,
    source: Source,
    found: Scan,
    target: Target,
    number: int,
    is_alone: bool,
    export: bool,
) -> Path:
    ours = headers.folder()
    options = [_version(), compiler.identity, str(ours), str(headers.stubs(found.outside))]
    options.append(repr((source, target, number, is_alone, export)))
    make = partial(_compile, compiler, source, found, target, number, is_alone, export)
    while True:
        contents = [part for path, text in found.files.items() for part in (str(path), text)]
        unit = store.entry("unit", [*options, *contents], make)
        # A header that a macro names is known only now. It makes the key of a second build.
        more = {
            Path(x) for x in json.loads((unit / "included.json").read_bytes())
        } - found.files.keys()
        if not more:
            return unit
        found.files.update(
            (path, path.read_bytes() if path.is_file() else b"") for path in sorted(more)
        )


def _compile(
    compiler: Compiler,
    source: Source,
    found: Scan,
    target: Target,
    number: int,
    is_alone: bool,
    export: bool,
    into: Path,
) -> None:
    from ascendsim.cpp.toolchain.diagnostics import is_users
    from ascendsim.cpp.toolchain.instrument import instrument

    ours = headers.folder()
    flags = [*_FLAGS, *target.macros, *(x for x in source.flags if x.startswith(("-std=", "-O")))]
    with store.saying(f"compiling {source.path.name}"):
        if target == HOST:
            flags, header = [*flags, "-O0"], "ascendsim/operator/common.h"
            prelude = ["-include-pch", str(headers.precompiled(compiler, ours, flags, header))]
        elif source.path.suffix == ".asc" or any(map(_LANGUAGE.match, found.outside)):
            prelude = ["-include-pch", str(headers.precompiled(compiler, ours, flags))]
            prelude += ["-include", f"{ours}/ascendsim/after_precompiled.h"]
        else:
            prelude = ["-include", f"{ours}/ascendsim/launch.h"]
        folders = [*source.include, ours, headers.stubs(found.outside)]
        flags += [*prelude, *source.flags, *(f"-I{folder}" for folder in folders)]
        flags += ["-ivfsoverlay", str(_overlay(source, found, export, into))]
        flags += ["-MMD", "-MF", str(into / "included"), "-S", "-emit-llvm", "-x", "c++"]
        compiler.compile(*flags, source.path, "-o", into / "unit.ll")
        text, summary = instrument(
            (into / "unit.ll").read_text(encoding="latin-1"), number, is_alone
        )
        (into / "unit.ll").write_text(text, encoding="latin-1")
        level = "-O0" if target == HOST else "-O1"
        compiler.compile(*_CODE_FLAGS, level, into / "unit.ll", "-o", into / "unit.o")
    rule = (into / "included").read_text(errors="surrogateescape").partition(": ")[2]
    names = [re.sub(r"\\([ #])|\$(\$)", r"\1\2", x) for x in re.findall(r"(?:\\.|[^\s\\])+", rule)]
    included = [os.path.normpath(name) for name in names if is_users(name) and Path(name).is_file()]
    (into / "included.json").write_text(json.dumps([x for x in included if not x.endswith("/pch")]))
    (into / "summary.json").write_text(json.dumps(asdict(summary)))
    (into / "unit.ll").unlink()


def _overlay(source: Source, found: Scan, export: bool, into: Path) -> Path:
    """Shows the compiler the rewritten files under the names of the user's."""
    from ascendsim.cpp.toolchain.rewrite import rewritten

    macros = {flag[2:].partition("=")[0] for flag in source.flags if flag.startswith("-D")}
    workspace = -1 - ("HAVE_TILING" in macros) if "HAVE_WORKSPACE" in macros else None
    roots = []
    for number, (path, text) in enumerate(found.files.items()):
        ending = f"\n{source.ending}\n".encode() if source.ending and path == source.path else b""
        if (new := rewritten(text, export, workspace) + ending) != text:
            (into / f"{number}.h").write_bytes(new)
            roots.append(
                {"type": "file", "name": str(path), "external-contents": str(into / f"{number}.h")}
            )
    overlay = {"version": 0, "use-external-names": False, "roots": roots}
    (into / "overlay.json").write_text(
        json.dumps(overlay, ensure_ascii=False), errors="surrogateescape"
    )
    return into / "overlay.json"
