"""`ascendsim c++`, and the options of the commands that compile."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from ascendsim.cpp import cmake_project
from ascendsim.cpp.program_files import is_program, program_of
from ascendsim.cpp.toolchain.sources import SUFFIXES
from ascendsim.errors import InputError

if TYPE_CHECKING:
    from ascendsim.session import Simulation

Command = TypeVar("Command", bound=Callable[..., Any])


@click.command("c++", no_args_is_help=True)
@click.option("--cmake-dir", is_flag=True, help="Print the folder to give CMake as ASC_DIR.")
def cpp(cmake_dir: bool) -> None:
    """What a build of C++ needs to know."""
    if cmake_dir:
        click.echo(cmake_project.PACKAGE)


def compiler_options(command: Command) -> Command:
    options = [
        click.option(
            "-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a C++ macro."
        ),
        click.option(
            "-I",
            "include",
            multiple=True,
            metavar="DIR",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            help="Look for C++ headers here too.",
        ),
        click.option(
            "--cce-auto-sync",
            "auto_sync",
            type=click.Choice(["on", "off"]),
            help="Whether the C++ compiler orders the scalar unit's accesses; on by default.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


class Compilation(NamedTuple):
    """The values of `compiler_options`."""

    defines: Sequence[str]
    include: Sequence[Path]
    auto_sync: str | None

    @property
    def macros(self) -> dict[str, str | None]:
        parts = (each.partition("=") for each in self.defines)
        return {name: value if sign else None for name, sign, value in parts}

    def starter(
        self, file: Path, args: Sequence[str], own: int
    ) -> tuple[Callable[["Simulation"], BaseException | None], list[Path]]:
        """What runs the file in a simulation, and the files that it is made of. The last `own`
        of `args` are the program's, whatever they look like."""
        if not is_program(file):
            from ascendsim.host.script import run_script

            if any(self):
                raise InputError(f"-D, -I and --cce-auto-sync are for C++, which {file} is not")
            return partial(run_script, file, args), [file]
        from ascendsim.cpp.program import run_program

        more = [x for x in args[: len(args) - own] if Path(x).suffix.lower() in SUFFIXES]
        auto_sync = None if self.auto_sync is None else self.auto_sync == "on"
        program = program_of([file, *map(Path, more)], self.macros, self.include, auto_sync)
        rest = [x for i, x in enumerate(args) if x not in more or i >= len(args) - own]
        return partial(run_program, program, rest), [file, *(x.path for x in program.sources)]
