"""Finds clang, and runs it."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from ascendsim.cpp.toolchain import store
from ascendsim.cpp.toolchain.diagnostics import failure
from ascendsim.errors import InputError

_OLDEST_CLANG = 17  # the first with bfloat16 arithmetic
_NO_COMPILER = (
    f"C++ needs a compiler: install the extra ascendsim[cpp], or put clang++ {_OLDEST_CLANG} or "
    "newer on PATH"
)
# zig builds its C++ library anew for each set of flags, so these never vary.
_LINK = ("-O2", "-shared", "-fPIC", "-fno-sanitize=undefined")


@dataclass(frozen=True)
class Compiler:
    """`identity` changes when the compiler does."""

    clang: tuple[str, ...]
    link_cpp: tuple[str, ...]
    link_c: tuple[str, ...]
    identity: str
    is_zig: bool = False

    def compile(self, *arguments: str | Path) -> str:
        return _run(*self.clang, *arguments)

    def link(self, objects: list[Path], library: Path, needs_cpp_library: bool) -> None:
        linker = self.link_cpp if needs_cpp_library else self.link_c
        note = "linking C++. The first time, this builds the standard library, in about two minutes"
        with store.saying(note if self.is_zig else "linking C++"):
            _run(*linker, *_LINK, *objects, "-o", library)


def find_compiler() -> Compiler:
    """ASCENDSIM_CXX if it is set, or else the `ziglang` package, or else clang++ on PATH."""
    return _find(os.environ.get("ASCENDSIM_CXX", ""))


@cache
def _find(chosen: str) -> Compiler:
    if sys.platform != "linux":
        raise InputError("C++ kernels run on Linux only; on Windows, use WSL")
    if not chosen and (package := find_spec("ziglang")) and package.origin:
        return _zig(str(Path(package.origin).with_name("zig")))
    clang = shutil.which(chosen or "clang++")
    if clang is None:
        raise InputError(
            f"ASCENDSIM_CXX names {chosen}, which is not a program" if chosen else _NO_COMPILER
        )
    version = _run(clang, "--version")
    major = re.search(r"clang version (\d+)", version)
    if major is None or int(major[1]) < _OLDEST_CLANG:
        raise InputError(f"{_NO_COMPILER}. {clang} is {version.partition(chr(10))[0]}")
    return Compiler((clang,), (clang,), (clang,), version)


def _zig(zig: str) -> Compiler:
    """`zig c++` cannot make a precompiled header, so its clang is run with the same headers."""
    identity = f"{zig} {Path(zig).stat().st_mtime_ns}"

    def ask(folder: Path) -> None:
        said = _run(zig, "c++", "-O2", "-E", "-x", "c++", os.devnull, "-###", may_fail=True)
        pairs = pairwise(shlex.split(said[said.index('"-cc1"') :].partition("\n")[0]))
        flags = ["-nostdinc"]
        for flag, value in pairs:
            if flag == "-isystem":  # zig names it from the working folder
                flags += [flag, str(Path(value).absolute())]
            elif flag in ("-D", "-triple") and value != "NDEBUG":
                flags += [flag.replace("-triple", "-target"), value]
        (folder / "flags").write_text(shlex.join(flags), encoding="utf-8")

    flags = (store.entry("flags", [identity], ask) / "flags").read_text(encoding="utf-8")
    return Compiler((zig, "clang", *shlex.split(flags)), (zig, "c++"), (zig, "cc"), identity, True)


def _run(*command: str | Path, may_fail: bool = False) -> str:
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="surrogateescape",
    )
    if done.returncode and not may_fail:
        raise failure(done.stdout)
    return done.stdout
