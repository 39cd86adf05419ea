"""`ascendsim diff`."""

import sys
from pathlib import Path

import click


@click.command()
@click.argument("before", type=click.Path(path_type=Path), metavar="A.json")
@click.argument("after", type=click.Path(path_type=Path), metavar="B.json")
def diff(before: Path, after: Path) -> None:
    """Show two reports of --json side by side, with the change from A to B."""
    from ascendsim.report.summary import read_report
    from ascendsim.views.comparison import print_comparison
    from ascendsim.views.text import make_console

    runs = [read_report(before), read_report(after)]
    if not any(runs):
        click.echo("neither report has a launch", err=True)
    names = [before.name, after.name] if before.name != after.name else [str(before), str(after)]
    print_comparison(names, runs, make_console(sys.stdout))
