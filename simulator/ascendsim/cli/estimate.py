"""`ascendsim estimate`."""

from dataclasses import fields
from typing import Any

import click

from ascendsim.cli.reporting import Reporter, combined, report_options

_dtype = click.option("--dtype", default="float16", show_default=True, help="Type of the inputs.")
_block_dim = click.option(
    "--block-dim", type=int, metavar="N", help="Blocks to launch.  [default: as many as help]"
)


_product = combined(
    click.option("--m", type=int, required=True, help="Rows of A and of the result."),
    click.option("--n", type=int, required=True, help="Columns of B and of the result."),
    click.option("--k", type=int, required=True, help="Columns of A, and rows of B."),
    _dtype,
    click.option("--out-dtype", help="Type of the result.  [default: A's; 32 bits if A's has 8]"),
    click.option("--trans-a", is_flag=True, help="A is stored K x M."),
    click.option("--trans-b", is_flag=True, help="B is stored N x K."),
)


@click.group()
def estimate() -> None:
    """Time a library operator, without its data."""


@estimate.command()
@_product
@click.option("--tiling", help='Such as "base=128x256x64;step_ka=8;step_kb=4;template=mdl".')
@_block_dim
@report_options
def matmul(**options: Any) -> None:
    """C[m, n] = A[m, k] B[k, n]."""
    _estimate("matmul", options)


@estimate.command()
@_product
@click.option("--alpha", default=1.0, show_default=True, help="Factor of the product.")
@click.option("--beta", default=1.0, show_default=True, help="Factor of C.")
@click.option("--c-shape", help="Such as 1x4096, for a C that broadcasts.  [default: M x N]")
@click.option(
    "--cube-math-type",
    default=0,
    show_default=True,
    help="0 keeps float32, 1 lets the chip lower it, 2 makes it float16, 3 HF32.",
)
@report_options
def gemm(**options: Any) -> None:
    """aclnnGemm: alpha A[m, k] B[k, n] + beta C, kernel by kernel."""
    _estimate("gemm", options)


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
    launches = try_estimate(op, options, reporter.soc, reporter.settings(timing_only=True))
    click.get_current_context().exit(reporter.emit(launches))
