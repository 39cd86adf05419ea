"""`ascendsim estimate`: a command for each library operator, and one for a table of them."""

import inspect
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascendsim.cli.batch import l2_option, pool_options, report_rows, start_sweep
from ascendsim.cli.reporting import FAILED, Reporter, report_options
from ascendsim.files import check_output
from ascendsim.gc_tuning import skip_last_collection

if TYPE_CHECKING:
    from ascendsim.operators.keywords import Parameter


class _Operators(click.Group):
    """Makes each command from the signature of its operator, when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from ascendsim.operators import OPERATORS

        return list(OPERATORS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        from ascendsim.operators.estimate import operator_name

        return _operator_command(operator_name(cmd_name))


@click.group(
    cls=_Operators,
    invoke_without_command=True,
    no_args_is_help=True,
    subcommand_metavar="OPERATOR [OPTIONS]",
)
@click.option("--cases", type=Path, metavar="IN.csv", help="Time every row of this table.")
@click.option(
    "--out",
    type=Path,
    metavar="OUT.csv",
    help="Write the table here, with estimate_us and error.  [default: standard output]",
)
@pool_options
@click.option(
    "--soc", metavar="NAME", help="Run every row on this chip, not on the chip that the row names."
)
@l2_option("Use this in place of each row's l2 or setting.")
@click.option(
    "--max-instructions",
    type=click.IntRange(min=1),
    metavar="N",
    help="The limit on instructions for each row.",
)
@click.pass_context
def estimate(ctx: click.Context, /, cases: Path | None, **options: Any) -> None:
    """Time a library operator without its data, or a table of them."""
    skip_last_collection()
    if ctx.invoked_subcommand is None:
        if cases is None:
            raise click.UsageError("name an operator, or give a table with --cases")
        ctx.exit(_estimate_table(cases, **options))
    if cases is not None:
        raise click.UsageError("give an operator or --cases, not both")
    for name, value in options.items():
        if value not in (None, False):
            is_shared = name in ("soc", "l2", "max_instructions")
            advice = "goes after the operator" if is_shared else "needs --cases"
            raise click.UsageError(f"--{name.replace('_', '-')} {advice}")


def _estimate_table(
    path: Path,
    out: Path | None,
    soc: str | None,
    l2: Any,
    max_instructions: int | None,
    **pool: Any,
) -> int:
    from ascendsim.soc import load_profile
    from ascendsim.tools import cases
    from ascendsim.views.text import printable

    out = out or Path("-")
    table = cases.read_cases(path)
    profiles = load_profile(soc).files if soc else {Path(cases.chip_of(row)) for row in table.rows}
    check_output(out, [path, *profiles])
    for note in cases.misspelt_columns(table):
        click.echo(f"warning: {note}", err=True)
    with start_sweep(len(table.rows), **pool) as simulate:
        outcomes = cases.estimate_table(table, simulate, soc, l2, max_instructions)
    cases.write_estimates(out, table, outcomes)
    failed = [(row.place, x.error) for row, x in zip(table.rows, outcomes, strict=True) if x.error]
    report_rows("error", failed)
    if str(out) != "-":
        click.echo(f"{out}: {len(outcomes) - len(failed)} estimated, {len(failed)} failed")
    if "count" in table.columns:
        for total in cases.totals(table, outcomes, soc):
            click.echo(printable(total), err=str(out) == "-")
    return FAILED if failed else 0


def _operator_command(op: str) -> click.Command:
    from ascendsim.operators import OPERATORS
    from ascendsim.operators.estimate import try_estimate
    from ascendsim.operators.keywords import parameters
    from ascendsim.operators.l2_state import DEFAULT_L2

    @l2_option(f"[default: {DEFAULT_L2}]")
    @report_options
    def command(l2: str | None, **options: Any) -> None:
        reporter = Reporter(**{each.name: options.pop(each.name) for each in fields(Reporter)})
        settings = reporter.settings(timing_only=True, is_users=bool(options.get("tiling")))
        runs = [
            try_estimate(op, options, soc, settings, l2 or DEFAULT_L2) for soc in reporter.each_soc
        ]
        click.get_current_context().exit(reporter.emit(runs))

    own: list[click.Parameter] = [_option(x) for x in parameters(OPERATORS[op]).values()]
    return click.command(op, params=own, help=inspect.getdoc(OPERATORS[op]))(command)


def _option(parameter: "Parameter") -> click.Option:
    names = [f"--{x.replace('_', '-')}" for x in (parameter.name, *parameter.keyword.columns[:1])]
    names = names if parameter.name == "shape" else names[:1]
    text, default = parameter.keyword.help, parameter.default
    if parameter.required:
        return click.Option([*names, parameter.name], type=parameter.kind, required=True, help=text)
    if parameter.kind is bool:
        switch = f"{names[0]}/--no-{names[0][2:]}" if default else names[0]
        return click.Option([switch], is_flag=True, default=default, help=text)
    return click.Option(
        [*names, parameter.name], type=parameter.kind, default=default, show_default=True, help=text
    )
