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

from ascendsim.errors import InputError
from ascendsim.files import check_output, check_writable, write_text

if TYPE_CHECKING:
    from ascendsim.core.context import Settings
    from ascendsim.report.model import Launch
    from ascendsim.views.failure import Failure
    from ascendsim.views.selection import Wish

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
        "socs",
        multiple=True,
        metavar="NAME",
        help="A SoC name, an alias such as atlas-a2 or a profile file. Give several to see "
        "them side by side.  [default: Ascend910B1]",
    ),
    click.option(
        "--explain/--no-explain",
        default=None,
        help="Find the critical path, and try changes.  [default: unless a launch is very long]",
    ),
    click.option(
        "--json",
        "json_file",
        metavar="FILE",
        help="Write the report as JSON too. With -, standard output holds only the JSON.",
    ),
    click.option("--html", type=Path, metavar="FILE", help="Write a page that works offline."),
    click.option("--msprof", type=Path, metavar="DIR", help="Write the tables of msprof op."),
    click.option("--trace", type=Path, metavar="FILE", help="Write a Chrome trace, for Perfetto."),
    click.option(
        "--trace-cores",
        metavar="LIST",
        help="The cores of the trace and of the page's timeline: aiv0,aiv5 or blocks 0,5 or all.",
    ),
    click.option("--trace-window", metavar="START:END", help="Their time, in microseconds."),
    click.option("--per-core", is_flag=True, help="List every core in the report."),
    click.option(
        "--max-instructions",
        type=click.IntRange(min=1),
        metavar="N",
        help="Stop a launch that has not ended after this many instructions.  [default: 20000000]",
    ),
)


@dataclass
class Reporter:
    socs: Sequence[str]
    explain: bool | None
    json_file: str | None
    html: Path | None
    msprof: Path | None
    trace: Path | None
    trace_cores: str | None
    trace_window: str | None
    per_core: bool
    max_instructions: int | None

    def __post_init__(self) -> None:
        # A script may change the working folder.
        if self.json_file not in (None, "-"):
            self.json_file = str(Path(self.json_file or ".").absolute())
        paths = self.html, self.msprof, self.trace
        self.html, self.msprof, self.trace = (path and path.absolute() for path in paths)
        self.socs = [str(Path(x).absolute()) if Path(x).is_file() else x for x in self.socs]

    @property
    def each_soc(self) -> Sequence[str | None]:
        """None leaves the choice to the script."""
        return self.socs or [None]

    def settings(
        self, timing_only: bool, inputs: Sequence[Path] = (), is_users: bool = True
    ) -> "Settings":
        """Also refuses, before anything runs, an output that would fail or overwrite an input.

        Long launches are explained unasked only if the kernel or its tiling `is_users` to change.
        """
        from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS, Settings
        from ascendsim.soc import DEFAULT_SOC, load_profile
        from ascendsim.timing.recording import LONG_STEPS, Detail
        from ascendsim.views.progress import ProgressLine

        profiles = [load_profile(soc) for soc in self.socs or [DEFAULT_SOC]]
        self._check_outputs([*inputs, *(file for profile in profiles for file in profile.files)])
        progress = ProgressLine(sys.stderr, shutil.get_terminal_size().columns)
        limit = self.max_instructions or DEFAULT_MAX_INSTRUCTIONS
        explain = True if self.explain is None and self.html else self.explain
        spare_steps = LONG_STEPS if is_users and len(profiles) == 1 else 0
        detail = Detail(explain, any((self.html, self.msprof, self.trace)), spare_steps)
        return Settings(timing_only, limit, progress, detail=detail)

    def _check_outputs(self, inputs: Sequence[Path]) -> None:
        json_file = None if self.json_file in (None, "-") else Path(self.json_file)
        files = [path for path in (json_file, self.html, self.trace) if path]
        for path in files:
            check_output(path, inputs)
        outputs = [path.resolve() for path in (*files, self.msprof) if path]
        for path in outputs:
            if outputs.count(path) > 1 and not path.is_char_device():
                raise InputError(f"two outputs would both be written to {path}")
        if self.msprof and self.msprof.exists() and not self.msprof.is_dir():
            raise InputError(f"cannot write into {self.msprof}: it is not a folder")
        if self.msprof and not self.msprof.parent.is_dir():
            raise InputError(f"cannot make {self.msprof}: there is no folder {self.msprof.parent}")
        if self.msprof:
            check_writable(self.msprof, self.msprof if self.msprof.exists() else self.msprof.parent)
        if (self.trace_cores, self.trace_window) != (None, None):
            if not (self.trace or self.html):
                raise InputError("--trace-cores and --trace-window need --trace or --html")
            self._wish()

    def _wish(self) -> "Wish":
        from ascendsim.views.selection import Wish

        return Wish.parse(self.trace_cores, self.trace_window)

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

    def emit(
        self,
        runs: Sequence[Sequence["Launch"]],
        strict: bool = False,
        failures: Sequence["Failure"] = (),
    ) -> int:
        """Write the reports of one run on each chip. Returns the exit status that they call for.

        The page opens with `failures`. The caller tells the terminal of them.
        """
        from ascendsim.views.text import printable

        launches = [launch for run in runs for launch in run]
        try:  # neither the terminal's report nor the files are lost if the other fails
            self._print(runs, launches)
        finally:
            notes = self._write_files(runs, launches, failures)
        for note in notes:
            click.echo(printable(note), err=True)
        failed = any(not x.completed or (strict and x.open_findings) for x in launches)
        return FAILED if failed else 0

    def _print(self, runs: Sequence[Sequence["Launch"]], launches: Sequence["Launch"]) -> None:
        from ascendsim.report.model import json_parts
        from ascendsim.views.terminal import print_chips, print_launches
        from ascendsim.views.text import make_console, printable

        if self.json_file == "-":
            sys.stdout.writelines(json_parts(launches))
            for finding in (finding for launch in launches for finding in launch.findings):
                make_console(sys.stderr).print(printable(str(finding)), soft_wrap=True)
        elif len(runs) > 1:
            print_chips(runs, make_console(sys.stdout))
        else:
            print_launches(launches, make_console(sys.stdout), self.per_core)

    def _write_files(
        self,
        runs: Sequence[Sequence["Launch"]],
        launches: Sequence["Launch"],
        failures: Sequence["Failure"],
    ) -> list[str]:
        """Returns notes on what the files leave out."""
        from ascendsim.report.model import json_parts

        notes = []
        if self.json_file not in (None, "-"):
            write_text(Path(self.json_file), json_parts(launches))
        if self.trace_cores:
            self._wish().check(launches)
        if self.html:
            from ascendsim.views.html import Page

            page = Page(runs, self._wish(), failures)
            write_text(self.html, page.text())
            notes += [f"{self.html.name}: {note}" for note in page.notes]
        if self.trace:
            from ascendsim.views.trace import chrome_trace

            text, left_out = chrome_trace(launches, self._wish())
            write_text(self.trace, text)
            notes += [f"{self.trace.name}: {note}" for note in left_out]
        if self.msprof:
            from ascendsim.views.msprof import write_tables

            write_tables(launches, self.msprof)
            if not all(launch.completed for launch in launches):
                notes.append(f"{self.msprof.name}: a launch that an error stopped has no tables.")
        return notes
