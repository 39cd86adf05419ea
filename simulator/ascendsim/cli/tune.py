"""`ascendsim tune`: search the tilings of a matmul, for one shape and chip or for many."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascendsim.cli.batch import (
    check_outputs,
    json_option,
    l2_option,
    pool_options,
    start_pool,
    write_output,
)
from ascendsim.cli.reporting import FAILED, Command, combined
from ascendsim.errors import InputError, KernelError

if TYPE_CHECKING:
    from ascendsim.tools.tune.candidates import Candidates
    from ascendsim.tools.tune.emit import Emitter
    from ascendsim.tools.tune.matmul import Progress
    from ascendsim.tools.tune.results import MatmulTuning

_SWEPT = ("batch", "m", "n", "k", "dtype")


def _several(each: Any, ctx: click.Context, param: click.Parameter, text: str) -> list[Any]:
    """Values with commas between them."""
    parts = dict.fromkeys(part.strip() for part in text.split(","))
    return [each.convert(part, param, ctx) for part in parts]


def _size(name: str, text: str) -> Callable[[Command], Command]:
    sizes = partial(_several, click.INT)
    return click.option(f"--{name}", callback=sizes, metavar="N[,N...]", required=True, help=text)


_options = combined(
    _size("m", "Rows of A and of the result."),
    _size("n", "Columns of B and of the result."),
    _size("k", "Columns of A, and rows of B."),
    click.option(
        "--dtype",
        callback=partial(_several, click.STRING),
        metavar="TYPE[,TYPE...]",
        default="float16",
        show_default=True,
        help="Type of the inputs.",
    ),
    click.option("--out-dtype", metavar="TYPE", help="Type of the result."),
    click.option("--trans-a", is_flag=True, help="A is stored K x M."),
    click.option("--trans-b", is_flag=True, help="B is stored N x K."),
    click.option("--bias", is_flag=True, help="Add a bias to each column."),
    click.option("--b-format", default="ND", show_default=True, help="ND, NZ or NZ_all."),
    click.option("--block-dim", type=int, help="Blocks to launch.  [default: as many as help]"),
    click.option("--tiling", help='Keys to hold fixed, such as "template=mdl;to_nz=none".'),
    click.option(
        "--soc",
        "socs",
        multiple=True,
        metavar="NAME[,NAME...]",
        help="SoC names, aliases or profile files.  [default: Ascend910B1]",
    ),
    l2_option("[default: cold]"),
    click.option(
        "--budget",
        type=click.FloatRange(min=0),
        metavar="SECONDS",
        help="Time for each search; inf is no limit.  [default: 60, or inf if exhaustive]",
    ),
    click.option("--exhaustive", is_flag=True, help="Simulate even what cannot win."),
    click.option(
        "--top",
        type=click.IntRange(min=1),
        default=5,
        show_default=True,
        metavar="N",
        help="Tilings to print.",
    ),
    pool_options,
    click.option(
        "--max-instructions", type=click.IntRange(min=1), metavar="N", help="For each tiling."
    ),
    json_option,
    click.option("--csv", "csv_file", type=Path, metavar="FILE", help="List every legal tiling."),
    click.option("--html", "html_file", type=Path, metavar="FILE", help="Draw the space."),
    click.option(
        "--emit", type=Path, metavar="DIR", help="Write the winner in C++ and in pyasc, to run."
    ),
)


@click.group()
def tune() -> None:
    """Search for the fastest tiling of a matmul."""


@tune.command()
@_options
def matmul(**options: Any) -> None:
    """C[m, n] = A[m, k] B[k, n]. With lists of sizes, types or chips, every combination."""
    _tune("matmul", **options)


@tune.command("batch_matmul")
@_size("batch", "Matmuls in the batch.")
@_options
def batch_matmul(**options: Any) -> None:
    """C[i] = A[i] B[i], with the options of matmul."""
    _tune("batch_matmul", **options)


def _tune(
    op: str,
    socs: tuple[str, ...],
    l2: str | None,
    budget: float | None,
    exhaustive: bool,
    top: int,
    jobs: int | None,
    scheduler: str | None,
    cache: Path | None,
    no_cache: bool,
    max_instructions: int | None,
    json_file: Path | None,
    csv_file: Path | None,
    html_file: Path | None,
    emit: Path | None,
    **arguments: Any,
) -> None:
    from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS
    from ascendsim.operators.l2_state import DEFAULT_L2
    from ascendsim.soc import DEFAULT_SOC, load_profile
    from ascendsim.tools.tune.matmul import DEFAULT_BUDGET_SECONDS, prepare, search
    from ascendsim.tools.tune.terminal import print_tunings
    from ascendsim.views.text import make_console, printable

    pool = start_pool(jobs, scheduler, cache, no_cache)
    chips = [x for text in socs for x in ([text] if Path(text).is_file() else text.split(","))]
    chips = list(dict.fromkeys(chips)) or [DEFAULT_SOC]
    profiles = [file for chip in chips for file in load_profile(chip).files]
    uses_stdout = check_outputs([json_file, csv_file, html_file], profiles)
    if budget is None and not exhaustive:
        budget = DEFAULT_BUDGET_SECONDS
    swept = {name: arguments.pop(name) for name in _SWEPT if name in arguments}
    cases = [dict(zip(swept, x, strict=True)) | arguments for x in product(*swept.values())]
    limit, status = max_instructions or DEFAULT_MAX_INSTRUCTIONS, 0

    @contextmanager
    def reporting(chip: str) -> Iterator[None]:
        """What one chip refuses does not end a sweep."""
        nonlocal status
        try:
            yield
        except KernelError as error:
            click.echo(printable(f"{chip}: {error}"), err=True)
            status = FAILED

    spaces, tunings, sentences = [], [], []
    for case, chip in product(cases, chips):
        with reporting(chip):
            spaces.append((prepare(op, case, chip, l2 or DEFAULT_L2, limit), chip))
    writers = [] if emit is None else _emitters(emit, spaces, [json_file, csv_file, html_file])
    total = len(spaces)
    with pool:
        while spaces:
            draw = partial(_draw, f"search {total - len(spaces) + 1} of {total}: " * (total > 1))
            (space, _), writer = spaces.pop(0), writers.pop(0) if writers else None
            try:
                with reporting(space.case.soc.name):
                    tunings.append(search(space, pool, budget, exhaustive, draw))
                    sentences += writer.write(tunings[-1]) if writer else []
            finally:
                _draw("", None)
    if tunings:
        _write(tunings, json_file, csv_file, html_file)
        if not uses_stdout:
            print_tunings(tunings, make_console(sys.stdout), top)
    for sentence in ["", *dict.fromkeys(sentences)] if sentences else []:
        click.echo(printable(sentence), err=uses_stdout)
    click.get_current_context().exit(status)


def _emitters(
    folder: Path, searches: list[tuple["Candidates", str]], outputs: list[Path | None]
) -> list["Emitter"]:
    from ascendsim.tools.tune.emit import emitters

    found = emitters(folder, searches)
    taken = {path.resolve() for path in outputs if path is not None}
    for path in (folder, *(path for each in found for path in each.paths)):
        if path.resolve() in taken:
            raise InputError(f"two outputs would both go to {path}")
    return found


def _draw(prefix: str, progress: "Progress | None") -> None:
    line = ""
    if progress is not None:
        simulated, left, speedup = progress
        line = f"{prefix}{simulated:,} simulated, {left:,} could still win, best {speedup:.3f}x"
    if sys.stderr.isatty():
        click.echo(f"\r{line}\x1b[K", err=True, nl=False)


def _write(
    tunings: list["MatmulTuning"],
    json_file: Path | None,
    csv_file: Path | None,
    html_file: Path | None,
) -> None:
    from ascendsim.tools.tables.writer import write_table
    from ascendsim.tools.tune.results import to_json
    from ascendsim.tools.tune.terminal import as_table

    if json_file is not None:
        write_output(json_file, to_json(tunings))
    if csv_file is not None:
        write_table(csv_file, *as_table(tunings))
    if html_file is not None:
        from ascendsim.tools.tune.page import page

        write_output(html_file, page(tunings))
