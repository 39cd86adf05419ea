"""Makes a program of the files that a user names: C++ sources, or what CMake has made."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ascendsim.cpp import cmake_project
from ascendsim.cpp.toolchain.sources import SUFFIXES, Defines, Program, sources_of


def is_program(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES or cmake_project.is_made_by_cmake(file)


def program_of(
    files: Sequence[Path], defines: Defines, include: Iterable[Path], auto_sync: bool | None = None
) -> Program:
    """If CMake has made the first file, the options are added to those of its build."""
    sources = sources_of(files, defines, include)
    program = Program(sources)
    if cmake_project.is_made_by_cmake(files[0]):
        made, given = cmake_project.read_program(files[0]), sources[0]
        own = (
            replace(x, include=(*x.include, *given.include), flags=(*x.flags, *given.flags))
            for x in made.sources
        )
        program = replace(made, sources=(*own, *sources[1:]))
    return program if auto_sync is None else replace(program, auto_sync=auto_sync)
