"""`ascendsim run`."""

import os
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from ascendsim.allowances import parse_allowances
from ascendsim.cli.cpp import Command, Compilation, compiler_options
from ascendsim.cli.reporting import BAD_INPUT, FAILED, INTERRUPTED, Reporter, report_options
from ascendsim.cpp.program_files import is_program
from ascendsim.errors import InputError, KernelError
from ascendsim.source import last_user_line, user_lines, user_traceback

if TYPE_CHECKING:
    from ascendsim.core.context import Settings

_NO_OUTPUTS = "--timing-only computes no outputs, so a check of them fails"
_OWN_ARGS = "ascendsim.own_args"  # how many arguments follow --


@dataclass(frozen=True)
class SimulationOptions:
    """The values of the options that `simulation_options` adds to a command."""

    timing_only: bool
    strict: bool
    allow: tuple[str, ...]
    l2: Literal["cold", "warm", "kept"]
    check: bool
    overflow: Literal["ieee", "saturate"] | None

    @classmethod
    def take(cls, options: dict[str, Any]) -> "SimulationOptions":
        """Removes them from a command's options."""
        return cls(*(options.pop(each.name) for each in fields(cls)))

    def settings(self, reporter: Reporter, inputs: Sequence[Path]) -> "Settings":
        return replace(
            reporter.settings(self.timing_only, inputs),
            overflow=self.overflow,
            check=self.check,
            allow=parse_allowances(self.allow),
            l2=self.l2,
        )


def simulation_options(command: Command) -> Command:
    options = [
        click.option(
            "--timing-only", is_flag=True, help="Compute no values; tensors stay as they are."
        ),
        click.option("--strict", is_flag=True, help="Exit with 1 on a warning too."),
        click.option(
            "--allow",
            multiple=True,
            metavar="KIND[:FILE[:LINE]]",
            help="Accept a reviewed warning. It is still reported, but fails nothing.",
        ),
        click.option(
            "--l2",
            type=click.Choice(["cold", "warm", "kept"], case_sensitive=False),
            default="cold",
            show_default=True,
            help="What a launch finds in L2: nothing, its arguments, or what earlier ones left.",
        ),
        click.option(
            "--check/--no-check", default=True, help="Look for races and other bugs; on by default."
        ),
        click.option(
            "--overflow",
            type=click.Choice(["ieee", "saturate"]),
            help="Force what float16 overflow gives: inf, or the largest finite value.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_OWN_ARGS] = len(args) - args.index("--") - 1 if "--" in args else 0
        return super().parse_args(ctx, args)


@click.command(cls=_Run)
@click.argument(
    "script", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.argument("args", nargs=-1, type=click.UNPROCESSED, metavar="[MORE.cpp ...] [-- ARGS]")
@compiler_options
@simulation_options
@report_options
@click.pass_context
def run(
    ctx: click.Context,
    /,
    script: Path,
    args: tuple[str, ...],
    defines: tuple[str, ...],
    include: tuple[Path, ...],
    auto_sync: str | None,
    **options: Any,
) -> None:
    """Run a C++ program, one that CMake made, or a pyasc script; report every launch."""
    from ascendsim.session import Simulation
    from ascendsim.views.failure import Failure

    chosen = SimulationOptions.take(options)
    reporter = Reporter(**options)
    compilation = Compilation(defines, include, auto_sync)
    start, inputs = compilation.starter(script, args, ctx.meta[_OWN_ARGS])
    settings = chosen.settings(reporter, inputs)
    is_script = not is_program(script)
    runs, errors, failures, folder = [], [], [], Path.cwd()
    for soc in reporter.each_soc:
        os.chdir(folder)  # the script may have left it
        simulation = Simulation(soc, settings)
        with reporter.guarding_stdout():
            error = start(simulation)
        launches = simulation.launches
        if isinstance(error, KernelError) and all(
            error.finding not in x.findings for x in launches
        ):
            simulation.record_refusal(script.stem, 0, error)  # the host code was refused
        runs.append(launches)
        errors += [error] if error is not None else []
        if error is not None and not isinstance(error, KernelError):
            chip = f" on {simulation.chip.name}" if len(reporter.each_soc) > 1 else ""
            lines = user_lines(error.__traceback__)
            failures.append(Failure.of(error, lines, f"{script.name}{chip}", len(launches)))
        if isinstance(error, KeyboardInterrupt):
            break
    status = reporter.emit(runs, chosen.strict, failures)
    if chosen.timing_only and not is_script and any(x.completed for each in runs for x in each):
        click.echo(_NO_OUTPUTS, err=True)  # a program may print its failure, and still return 0
    if errors:
        ctx.exit(max([_explain(error, chosen.timing_only, is_script) for error in errors]))
    if not any(runs):
        own = "script launched no kernel, other than in `simulate` blocks of its own"
        click.echo(f"the {own if is_script else 'program launched no kernel'}", err=True)
    ctx.exit(status)


def _explain(error: BaseException, timing_only: bool, is_script: bool) -> int:
    """Say how the script ended, unless the report has. Returns the exit status."""
    from ascendsim.views.text import place, printable

    if isinstance(error, KernelError):
        return FAILED
    if isinstance(error, KeyboardInterrupt):
        where = "".join(f" at {place(line)}" for line in last_user_line(error.__traceback__))
        click.echo(f"interrupted{where}", err=True)
        return INTERRUPTED
    if isinstance(error, InputError):
        where = "".join(f"{place(line)}: " for line in last_user_line(error.__traceback__))
        click.echo(f"{where}error: {printable(str(error))}", err=True)
        return BAD_INPUT
    if isinstance(error, SystemExit):
        click.echo(
            f"the {'script' if is_script else 'program'} exited with {error.code!r}", err=True
        )
        return FAILED
    lines = traceback.format_exception(type(error), error, user_traceback(error.__traceback__))
    click.echo(printable("".join(lines)), err=True, nl=False)
    if timing_only and isinstance(error, AssertionError):
        click.echo(_NO_OUTPUTS, err=True)
    return FAILED
