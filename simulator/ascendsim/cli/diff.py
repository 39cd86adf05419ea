"""`ascendsim diff`."""

import sys
from pathlib import Path

import click

from ascendsim.files import check_output, write_text


@click.command()
@click.argument("before", type=click.Path(path_type=Path), metavar="A.json")
@click.argument("after", type=click.Path(path_type=Path), metavar="B.json")
@click.option("--html", type=Path, metavar="FILE", help="Write a page that works offline.")
def diff(before: Path, after: Path, html: Path | None) -> None:
    """Say which of two reports of --json is faster and why, and show them side by side."""
    from ascendsim.report.summary import read_report
    from ascendsim.views.comparison import Comparison, print_comparison
    from ascendsim.views.text import make_console

    if html:
        check_output(html, [before, after])
    runs = [read_report(before), read_report(after)]
    if not any(runs):
        click.echo("neither report has a launch", err=True)
    names = [before.name, after.name] if before.name != after.name else [str(before), str(after)]
    comparison = Comparison(names, runs)
    print_comparison(comparison, make_console(sys.stdout))
    if html:
        from ascendsim.views.html import comparison_page

        write_text(html, comparison_page(comparison))
