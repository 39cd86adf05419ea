"""The `ascendsim` command: arguments in, a report and an exit status out.

Each command imports what it needs when it runs, so that `--help` is quick.
"""

import errno
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from ascendsim.cli.reporting import BAD_INPUT, INTERRUPTED
from ascendsim.errors import InputError
from ascendsim.gc_tuning import rare_collections

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NAMES = ("bench", "calibrate", "compare", "diff", "estimate", "op", "run", "tune")
_MODULES = {"c++": "cpp"} | {name: name for name in _NAMES}  # each has a command of its own name


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *_MODULES})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """A misspelt name loads all commands, so that click can suggest one."""
        if cmd_name not in self.commands:
            for name in [_MODULES[cmd_name]] if cmd_name in _MODULES else _MODULES.values():
                self.add_command(getattr(import_module(f"{__name__}.{name}"), name))
        return self.commands.get(cmd_name)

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
