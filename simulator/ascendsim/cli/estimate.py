"""`ascendsim estimate`."""

from dataclasses import fields
from typing import Any

import click

from ascendsim.cli.reporting import Reporter, report_options

_dtype = click.option("--dtype", default="float16", show_default=True, help="Type of the inputs.")
_block_dim = click.option(
    "--block-dim", type=int, metavar="N", help="Blocks to launch.  [default: as many as help]"
)


@click.group()
def estimate() -> None:
    """Time a library operator, without its data."""


@estimate.command()
@click.option("--m", type=int, required=True, help="Rows of A and C.")
@click.option("--n", type=int, required=True, help="Columns of B and C.")
@click.option("--k", type=int, required=True, help="Columns of A, and rows of B.")
@_dtype
@click.option("--out-dtype", help="Type of C.  [default: that of A; int32 for int8]")
@click.option("--trans-a", is_flag=True, help="A is stored K x M.")
@click.option("--trans-b", is_flag=True, help="B is stored N x K.")
@click.option("--tiling", help='Such as "base=128x256x64;step_ka=8;step_kb=4;template=mdl".')
@_block_dim
@report_options
def matmul(**options: Any) -> None:
    """C[m, n] = A[m, k] B[k, n]."""
    _estimate("matmul", options)


@estimate.command()
@click.option("--shape", required=True, help="Such as 4096x7168.")
@_dtype
@_block_dim
@report_options
def add(**options: Any) -> None:
    """z = x + y, element by element."""
    _estimate("add", options)


def _estimate(op: str, options: dict[str, Any]) -> None:
    from ascendsim.jobs.estimate import try_estimate

    reporter = Reporter(**{each.name: options.pop(each.name) for each in fields(Reporter)})
    launch = try_estimate(op, options, reporter.soc, reporter.settings(timing_only=True))
    click.get_current_context().exit(reporter.emit([launch]))
