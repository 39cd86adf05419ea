"""Reads the "program" that a CMake project makes with the package in cmake/.

Its compiler and linker only write down their arguments. The build is done when the program runs,
because the chip decides the architecture.
"""

from pathlib import Path

from ascendsim.cpp.toolchain.sources import Program, Source
from ascendsim.errors import InputError

PACKAGE = Path(__file__).with_name("cmake")
_HEADING = b"#!/bin/sh\n# An Ascend C program for ascendsim, format 1\n"
_CHIPS = {
    "dav-1001": "Ascend910A",
    "dav-2002": "Ascend310P3",
    "dav-3002": "Ascend310B1",
    "dav-3003": "KirinX90",
    "dav-3510": "Ascend950PR",
}


def is_made_by_cmake(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADING)) == _HEADING


def read_program(path: Path) -> Program:
    """A line `source FILE` starts each file, and `argument TEXT` lines follow."""
    files: dict[Path, list[str]] = {}
    arguments: list[str] = []
    for line in path.read_text(errors="surrogateescape").splitlines():
        kind, _, text = line.partition(" ")
        if kind == "source":
            arguments = files[Path(text)] = []
        elif kind == "argument":
            arguments.append(text)
    if not files:
        raise InputError(f"{path} names no source file: run make again")
    everything = [each for arguments in files.values() for each in arguments]
    options = dict(each.partition("=")[::2] for each in everything)
    chip = options.get("--soc") or _CHIPS.get(options.get("--npu-arch", ""))
    sources = tuple(_source(*each) for each in files.items())
    return Program(sources, options.get("--cce-auto-sync") != "off", chip)


def _source(path: Path, arguments: list[str]) -> Source:
    """Options that only steer the vendor's compiler are left out."""
    include, flags, rest = [], [], iter(arguments)
    for argument in rest:
        for option in ("-isystem", "-iquote", "-include", "-I", "-D", "-U"):
            if argument.startswith(option):
                value = argument.removeprefix(option) or next(rest, "")
                if option in ("-I", "-isystem", "-iquote"):
                    include.append(Path(value))
                elif not value.startswith("_GLIBCXX_"):  # it is for the vendor's binaries
                    flags.append(option + value)
                break
        if argument.startswith("-std=") and argument[-2] == "2":
            flags.append(argument)
    return Source(path, tuple(include), tuple(flags))
