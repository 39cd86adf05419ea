"""`ascendsim calibrate`."""

import sys
from pathlib import Path
from typing import Any

import click

from ascendsim.cli.batch import (
    check_outputs,
    jobs_option,
    json_option,
    l2_option,
    report_rows,
    start_workers,
    write_json,
)
from ascendsim.errors import InputError
from ascendsim.files import write_text

_DEFAULT_OUT = Path("calibrated.toml")


@click.command()
@click.argument("tables", metavar="TABLE.csv...", nargs=-1, required=True, type=Path)
@click.option(
    "--soc",
    metavar="NAME",
    help="The profile to start from. If the table has several chips, this also selects the "
    "rows.  [default: the table's chip]",
)
@click.option(
    "--out", type=Path, metavar="FILE.toml", help=f"The new profile.  [default: {_DEFAULT_OUT}]"
)
@click.option(
    "--fit",
    "choices",
    multiple=True,
    metavar="KEY[=LOW:HIGH]",
    help="Fit this value; may be repeated.  [default: launch, start-up and memory values]",
)
@click.option(
    "--hold-back",
    default=0.25,
    show_default=True,
    type=click.FloatRange(0, 0.9),
    metavar="SHARE",
    help="The share of the rows that is kept out of the fit to test it, in whole shape families.",
)
@click.option(
    "--max-rows",
    default=60,
    show_default=True,
    type=click.IntRange(min=3),
    metavar="N",
    help="The most rows to fit; each costs about 15 simulations.",
)
@l2_option("Use this in place of each row's l2 or setting.")
@json_option
@jobs_option
def calibrate(
    tables: tuple[Path, ...],
    soc: str | None,
    out: Path | None,
    choices: tuple[str, ...],
    hold_back: float,
    max_rows: int,
    l2: Any,
    json_file: Path | None,
    jobs: int | None,
) -> None:
    """Fit a profile to measured times, and write it with its evidence.

    A table has the columns of `estimate --cases`, and median_us. `compare --out` writes one.
    """
    from ascendsim.soc import load_profile
    from ascendsim.tools.calibrate import calibration, parameters
    from ascendsim.tools.calibrate.fit import Simulator
    from ascendsim.tools.calibrate.terminal import print_calibration
    from ascendsim.tools.calibrate.timings import read_rows
    from ascendsim.views.text import make_console, printable

    every_row = read_rows(tables)
    name, rows = calibration.rows_of_one_chip(every_row, soc)
    base = load_profile(name)
    if out is None and _DEFAULT_OUT.exists():
        raise InputError(f"{_DEFAULT_OUT} exists; name it, or another file, with --out")
    out = out or _DEFAULT_OUT
    stdout_is_taken = check_outputs([out, json_file], [*tables, *base.files])
    chosen = parameters.chosen_parameters(base, name, choices) or parameters.default_parameters(
        base.soc, name
    )
    with start_workers(jobs) as workers:
        simulator, check_chip = Simulator(workers), soc is None or len(rows) < len(every_row)
        timings, problems = calibration.usable_timings(rows, name, check_chip, l2, simulator)
        report_rows("left out", problems)
        result = calibration.calibrate(timings, chosen, hold_back, max_rows, simulator)
    text = calibration.profile_text(result, base, tables, out)
    if out == Path("-"):
        click.echo(text, nl=False)
    else:
        write_text(out, text)
    write_json(json_file, result)
    console = make_console(sys.stderr if stdout_is_taken else sys.stdout)
    print_calibration(result, console)
    if out != Path("-"):
        console.print(printable(f"Use the new profile with --soc {out}"), soft_wrap=True)
