"""What a case of a suite runs: a script, a C++ program, an operator project or a library operator.

`arguments` is the text by which a baseline sees that they have changed, so it holds no path of
the checkout. `files` are the ones that the suite names.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ascendsim.cpp.toolchain.sources import Program
from ascendsim.host.script import run_script
from ascendsim.operators.l2_state import L2State
from ascendsim.session import Simulation


@dataclass(frozen=True)
class Script:
    path: Path
    args: tuple[str, ...]

    @property
    def arguments(self) -> str:
        return shlex.join(self.args)

    @property
    def files(self) -> list[Path]:
        return [self.path]

    def run(self, simulation: Simulation) -> BaseException | None:
        """Why it did not end well, if it did not."""
        return run_script(self.path, self.args, simulation)


class CppOptions(NamedTuple):
    defines: Mapping[str, object]
    include: tuple[Path, ...]
    auto_sync: bool | None

    @property
    def words(self) -> list[str]:
        sync = {None: [], True: ["--cce-auto-sync=on"], False: ["--cce-auto-sync=off"]}
        return _words(self.defines, "-D") + sync[self.auto_sync]


@dataclass(frozen=True)
class CppProgram:
    program: Program
    options: CppOptions
    args: tuple[str, ...]

    @property
    def arguments(self) -> str:
        return shlex.join([*self.options.words, *self.args])

    @property
    def files(self) -> list[Path]:
        return [source.path for source in self.program.sources]

    def run(self, simulation: Simulation) -> BaseException | None:
        from ascendsim.cpp.program import run_program

        return run_program(self.program, self.args, simulation)


@dataclass(frozen=True)
class OperatorProject:
    """`inputs` and `outputs` are described as for `ascendsim op`."""

    folder: Path
    name: str | None  # of the operator, if the folder has several
    options: CppOptions
    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any]
    outputs: Mapping[str, Any]

    @property
    def arguments(self) -> str:
        return " ".join(
            [*self.options.words, *_words({**self.inputs, **self.attrs, **self.outputs})]
        )

    @property
    def files(self) -> list[Path]:
        return [*self.folder.glob("op_*/**/*.*")]

    def run(self, simulation: Simulation) -> BaseException | None:
        from ascendsim.cpp.operator_project.module import load_operator
        from ascendsim.cpp.operator_project.specs import call_from_specs

        try:
            with simulation:
                operator = load_operator(self.folder, name=self.name, **self.options._asdict())
                call_from_specs(operator, self.inputs, self.attrs, self.outputs)
        except (Exception, KeyboardInterrupt) as error:
            return error
        return None


@dataclass(frozen=True)
class LibraryOperator:
    op: str
    keywords: Mapping[str, Any]
    l2: L2State

    @property
    def arguments(self) -> str:
        return " ".join([self.op, *_words({**self.keywords, "l2": self.l2})])

    @property
    def files(self) -> list[Path]:
        return []


Workload: TypeAlias = Script | CppProgram | OperatorProject | LibraryOperator


def _words(values: Mapping[str, object], prefix: str = "") -> list[str]:
    return [prefix + (k if x is None else f"{k}={x}") for k, x in sorted(values.items())]
