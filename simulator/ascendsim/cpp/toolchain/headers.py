"""Our headers as a build sees them: written and generated ones together, and precompiled."""

import re
import shutil
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ascendsim.cpp.toolchain import store
from ascendsim.cpp.toolchain.compiler import Compiler
from ascendsim.cpp.toolchain.stubs import forwarded_to

_CPP = Path(__file__).parents[1]
_WRITTEN = _CPP / "include"
# The packages that declarations come from, and their generator.
_MEANING = ("api", "core/registers", "isa", "numerics", "cpp/toolchain")
# Nearly every program includes these, and they take longer to read than the program does.
_COMMON = ("kernel_operator.h", "fstream", "iostream", "iomanip", "functional", "map", "memory")


@cache
def _version() -> str:
    files = [file for part in _MEANING for file in sorted((_CPP.parent / part).rglob("*.py"))]
    return store.digest(file.read_bytes() for file in (*files, *_written()))


def _written() -> list[Path]:
    return sorted(file for file in _WRITTEN.rglob("*") if file.is_file())


def folder() -> Path:
    """It is named by its contents, so a change of Python alone keeps earlier builds."""

    def generate(into: Path) -> None:
        from ascendsim.cpp.toolchain.declarations import Declarations

        declared = Declarations()
        (into / "enums.h").write_text(declared.enums, encoding="utf-8")
        (into / "declarations.h").write_text(declared.calls, encoding="utf-8")
        texts = [declared.enums, declared.calls]
        written = [part for file in _written() for part in (file.name, file.read_bytes())]
        (into / "digest").write_text(store.digest([*texts, *written]), encoding="utf-8")

    def gather(into: Path) -> None:
        shutil.copytree(_WRITTEN, into, dirs_exist_ok=True)
        for file in generated.glob("*.h"):
            shutil.copy(file, into / "ascendsim")
        (into / "common.h").write_text("".join(f"#include <{name}>\n" for name in _COMMON))

    generated = store.entry("generated", [_version()], generate)
    return store.entry("headers", [(generated / "digest").read_bytes()], gather)


def precompiled(
    compiler: Compiler, headers: Path, flags: Sequence[str], name: str = "common.h"
) -> Path:
    def make(into: Path) -> None:
        options = [f"-I{headers}", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
        compiler.compile(*flags, *options, "-x", "c++-header", headers / name, "-o", into / "pch")

    return store.entry("precompiled", [compiler.identity, str(headers), name, *flags], make) / "pch"


def stubs(names: Iterable[str]) -> Path:
    """Headers for those of these names that stubs.toml forwards."""
    texts = {
        name: f'#include "{ours}"\n' + _launch_stub(name)
        for name in sorted(names)
        if not ((_WRITTEN / name).is_file() or name.startswith(("/", "..")) or "/../" in name)
        and (ours := forwarded_to(name))
    }

    def write(into: Path) -> None:
        for name, text in texts.items():
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            (into / name).write_text(text, encoding="utf-8")

    return store.entry("stubs", [repr(texts)], write)


def _launch_stub(header: str) -> str:
    """The vendor's build generates aclrtlaunch_NAME.h, with a function of that name."""
    if not (kernel := re.fullmatch(r"(?:.*/)?aclrtlaunch_(\w+)\.h", header)):
        return ""
    return f"#define aclrtlaunch_{kernel[1]} ACLRT_LAUNCH_KERNEL({kernel[1]})\n"
