"""What the commands that work through a table share."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascendsim.cli.reporting import combined
from ascendsim.errors import InputError
from ascendsim.files import check_output, write_text

if TYPE_CHECKING:
    from ascendsim.tools.calibrate.results import Calibration
    from ascendsim.tools.cases import Simulate
    from ascendsim.tools.compare.results import Comparison, KernelComparison
    from ascendsim.tools.workers import Pool

_ROWS_SHOWN = 10

jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1, max=1024),
    metavar="N",
    help="Processes to simulate in.  [default: one for each core]",
)
# The options that `start_pool` takes.
pool_options = combined(
    jobs_option,
    click.option("--scheduler", metavar="ADDRESS", help="Simulate on this Dask cluster."),
    click.option(
        "--cache",
        type=Path,
        metavar="FOLDER",
        help="Keep results here.  [default: $ASCENDSIM_CACHE or ~/.cache/ascendsim]",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor keep results."),
)
json_option = click.option(
    "--json",
    "json_file",
    type=Path,
    metavar="FILE",
    help="Write the result as JSON too. With -, standard output holds only the JSON.",
)


def l2_option(remark: str) -> Callable[[Any], Any]:
    return click.option(
        "--l2",
        type=click.Choice(["cold", "activations", "warm", "replay"], case_sensitive=False),
        help=f"What L2 holds at the launch.  {remark}",
    )


@contextmanager
def start_workers(jobs: int | None) -> Iterator["Pool"]:
    """Local workers with no cache. They show their progress, if standard error is a terminal."""
    from ascendsim.tools.workers import Pool

    with progress() as draw, Pool(jobs, cache=False, on_progress=draw) as pool:
        yield pool


def start_pool(
    jobs: int | None, scheduler: str | None, cache: Path | None, no_cache: bool, **more: Any
) -> "Pool":
    from ascendsim.tools.workers import Pool

    if cache is not None and no_cache:
        raise InputError("give --cache or --no-cache, not both")
    return Pool(jobs, scheduler, cache or not no_cache, **more)


@contextmanager
def start_sweep(rows: int, jobs: int | None, **options: Any) -> Iterator["Simulate"]:
    """The same progress for a pool, which has no more processes than there are `rows`."""
    from ascendsim.tools.sweep import sweep
    from ascendsim.tools.workers import local_cores
    from ascendsim.views.text import printable

    if options["scheduler"] is None:
        jobs = min(jobs or local_cores(), max(rows, 1))
    with progress() as draw, start_pool(jobs, on_progress=draw, **options) as pool:
        yield partial(sweep, pool)
    if pool.cache.trouble:
        click.echo(f"warning: {printable(pool.cache.trouble)}", err=True)


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    def draw(done: int, total: int) -> None:
        line = f"simulating: {done} of {total} cases done (Ctrl-C stops)" if done < total else ""
        if sys.stderr.isatty():
            click.echo(f"\r{line}\x1b[K", err=True, nl=False)

    try:
        yield draw
    finally:
        draw(0, 0)


def report_rows(severity: str, problems: Sequence[tuple[str, str]]) -> None:
    """The first few of (place, cause), on standard error."""
    from ascendsim.views.text import printable

    for place, cause in problems[:_ROWS_SHOWN]:
        click.echo(printable(f"{severity}: {place}: {cause}"), err=True)
    if len(problems) > _ROWS_SHOWN:
        click.echo(f"and {len(problems) - _ROWS_SHOWN} more rows", err=True)


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> bool:
    """Refuse what cannot be written. Returns whether one of them is standard output."""
    given = [path for path in outputs if path is not None]
    targets = [path.resolve() for path in given]
    for path, target in zip(given, targets, strict=True):
        if targets.count(target) > 1:
            raise InputError(f"two outputs would both go to {path}")
        check_output(path, inputs)
    return Path("-") in given


def write_json(path: Path | None, result: "Comparison | KernelComparison | Calibration") -> None:
    from ascendsim.report.model import result_json

    if path is not None:
        write_output(path, result_json(result))


def write_output(path: Path, text: str) -> None:
    """`-` is standard output."""
    if path == Path("-"):
        click.echo(text, nl=False)
    else:
        write_text(path, text)
