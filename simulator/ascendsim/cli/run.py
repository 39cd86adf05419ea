"""`ascendsim run`."""

import os
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from ascendsim.cli.reporting import BAD_INPUT, FAILED, INTERRUPTED, Reporter, report_options
from ascendsim.errors import InputError, KernelError
from ascendsim.source import last_user_line, user_traceback


@click.command()
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("args", nargs=-1, type=click.UNPROCESSED, metavar="[-- ARGS]")
@click.option("--timing-only", is_flag=True, help="Compute no values; tensors stay as they are.")
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@click.option(
    "--check/--no-check", default=True, help="Look for races and the like; on by default."
)
@click.option(
    "--overflow",
    type=click.Choice(["ieee", "saturate"]),
    help="Force what float16 overflow gives: inf, or the largest finite value.",
)
@report_options
@click.pass_context
def run(
    ctx: click.Context,
    /,
    script: Path,
    args: tuple[str, ...],
    timing_only: bool,
    strict: bool,
    check: bool,
    overflow: Literal["ieee", "saturate"] | None,
    **options: Any,
) -> None:
    """Run a pyasc script as __main__, and report every launch."""
    from ascendsim.host.script import run_script
    from ascendsim.session import Simulation

    reporter = Reporter(**options)
    settings = replace(reporter.settings(timing_only, [script]), overflow=overflow, check=check)
    runs, errors, folder = [], [], Path.cwd()
    for soc in reporter.each_soc:
        os.chdir(folder)  # the script may have left it
        simulation = Simulation(soc, settings)
        with reporter.guarding_stdout():
            error = run_script(script, args, simulation)
        launches = simulation.launches
        if isinstance(error, KernelError) and all(
            error.finding not in x.findings for x in launches
        ):
            simulation.record_refusal(script.stem, 0, error)  # the host code was refused
        runs.append(launches)
        errors += [error] if error is not None else []
        if isinstance(error, KeyboardInterrupt):
            break
    status = reporter.emit(runs, strict)
    if errors:
        ctx.exit(max([_explain(error, timing_only) for error in errors]))
    if not any(runs):
        click.echo(
            "the script launched no kernel, other than in `simulate` blocks of its own", err=True
        )
    ctx.exit(status)


def _explain(error: BaseException, timing_only: bool) -> int:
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
        click.echo(f"the script exited with {error.code!r}", err=True)
        return FAILED
    lines = traceback.format_exception(type(error), error, user_traceback(error.__traceback__))
    click.echo(printable("".join(lines)), err=True, nl=False)
    if timing_only and isinstance(error, AssertionError):
        click.echo("--timing-only computes no outputs, so a check of them fails", err=True)
    return FAILED
