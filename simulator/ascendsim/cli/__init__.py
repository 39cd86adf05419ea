"""The `ascendsim` command: arguments in, a report and an exit status out.

Each command imports what it needs when it runs, so that `--help` is quick.
"""

import errno
import io
import os
import sys
from typing import Any

import click

from ascendsim.cli.bench import bench
from ascendsim.cli.calibrate import calibrate
from ascendsim.cli.compare import compare
from ascendsim.cli.cpp import cpp
from ascendsim.cli.diff import diff
from ascendsim.cli.estimate import estimate
from ascendsim.cli.op import op
from ascendsim.cli.reporting import BAD_INPUT, INTERRUPTED
from ascendsim.cli.run import run
from ascendsim.cli.tune import tune
from ascendsim.errors import InputError
from ascendsim.gc_tuning import rare_collections

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            try:
                return self.main(*args, **kwargs)
            finally:
                sys.stdout.flush()
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would flush again at its exit
            what = error.filename or "the output"
            click.echo(f"error: cannot write {what}: {error.strerror}", err=True)
            sys.exit(BAD_INPUT)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale lacks
        try:
            with rare_collections():
                return super().invoke(ctx)
        except InputError as error:
            from ascendsim.views.text import printable

            click.echo(f"error: {printable(str(error))}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ascendsim", prog_name="ascendsim")
def main() -> None:
    """Values, time, stalls and bugs of Ascend NPU kernels, without an NPU.

    Exit status: 0 if all is well, 1 if a kernel or script failed, 2 for bad usage or input.
    """


@main.command()
@click.argument("name", required=False)
def socs(name: str | None) -> None:
    """List the chips, or show one with the evidence for each number."""
    from ascendsim.soc import load_profile, shipped_names
    from ascendsim.views import profiles
    from ascendsim.views.text import make_console

    console = make_console(sys.stdout)
    if name is None:
        profiles.print_list(map(load_profile, shipped_names()), console)
    else:
        profiles.print_profile(load_profile(name), console)


main.add_command(run)
main.add_command(op)
main.add_command(estimate)
main.add_command(diff)
main.add_command(tune)
main.add_command(bench)
main.add_command(compare)
main.add_command(calibrate)
main.add_command(cpp)
