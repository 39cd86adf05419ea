"""The options, the output and the exit status that all simulating commands share."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ascendsim.files import check_output, write_text

if TYPE_CHECKING:
    from ascendsim.report.model import Launch
    from ascendsim.runtime.context import Settings

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
Command = TypeVar("Command", bound=Callable[..., Any])


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several of click's options as one decorator."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


# The options that `Reporter` takes.
report_options = combined(
    click.option(
        "--soc",
        metavar="NAME",
        help="A SoC name, a product alias or a profile file.  [default: Ascend910B1]",
    ),
    click.option(
        "--json",
        "json_file",
        metavar="FILE",
        help="Write the report as JSON too; - gives it standard output to itself.",
    ),
    click.option("--per-core", is_flag=True, help="List every core in the report."),
    click.option(
        "--max-instructions",
        type=click.IntRange(min=1),
        metavar="N",
        help="Stop a launch that has not ended after this many.  [default: 20000000]",
    ),
)


@dataclass(frozen=True)
class Reporter:
    soc: str | None
    json_file: str | None
    per_core: bool
    max_instructions: int | None

    def __post_init__(self) -> None:
        if self.json_file not in (None, "-"):  # a script may change the working folder
            object.__setattr__(self, "json_file", str(Path(self.json_file or ".").absolute()))

    def settings(self, timing_only: bool, inputs: Sequence[Path] = ()) -> "Settings":
        """Also refuses, before anything runs, an output that would fail or overwrite an input."""
        from ascendsim.runtime.context import DEFAULT_MAX_INSTRUCTIONS, Settings
        from ascendsim.soc import DEFAULT_SOC, load_profile
        from ascendsim.views.progress import ProgressLine

        profile = load_profile(DEFAULT_SOC if self.soc is None else self.soc)
        if self.json_file not in (None, "-"):
            check_output(Path(self.json_file), [*inputs, *profile.files])
        columns = shutil.get_terminal_size().columns
        progress = ProgressLine(sys.stderr, columns) if sys.stderr.isatty() else None
        return Settings(timing_only, self.max_instructions or DEFAULT_MAX_INSTRUCTIONS, progress)

    @contextmanager
    def guarding_stdout(self) -> Iterator[None]:
        """With `--json -`, what a script or its child processes print goes to standard error."""
        if self.json_file != "-":
            yield
            return
        sys.stdout.flush()
        saved = os.dup(1)
        os.dup2(2, 1)
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            sys.stdout.flush()
            os.dup2(saved, 1)
            os.close(saved)

    def emit(self, launches: Sequence["Launch"], strict: bool = False) -> int:
        """Write the reports. Returns the exit status that the launches call for."""
        from ascendsim.report.model import to_json
        from ascendsim.views.terminal import print_launches
        from ascendsim.views.text import make_console, printable

        failed = any(not x.completed or (strict and x.findings) for x in launches)
        if self.json_file == "-":
            click.echo(to_json(launches), nl=False)
            for finding in (finding for launch in launches for finding in launch.findings):
                make_console(sys.stderr).print(printable(str(finding)), soft_wrap=True)
        else:
            if self.json_file is not None:
                write_text(Path(self.json_file), to_json(launches))
            print_launches(launches, make_console(sys.stdout), self.per_core)
        return FAILED if failed else 0
