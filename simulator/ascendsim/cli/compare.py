"""`ascendsim compare`."""

import sys
from pathlib import Path
from typing import Any

import click

from ascendsim.cli.batch import (
    check_outputs,
    json_option,
    l2_option,
    pool_options,
    start_sweep,
    write_json,
)
from ascendsim.cli.reporting import FAILED

_UNSET = {"no_cache": False}


@click.command()
@click.argument("profiles", metavar="PROFILE... [REPORT.json]", nargs=-1, required=True, type=Path)
@click.option("--soc", metavar="NAME", help="The chip to simulate.  [default: Ascend910B1]")
@click.option("--out", type=Path, metavar="OUT.csv", help="Write the cases, for `calibrate`.")
@json_option
@l2_option("[default: what the launches before it left]")
@click.option(
    "--keep-blocks/--choose-blocks",
    default=None,
    help="Launch as many blocks as were measured, or as suit the chip.  [default: keep them, "
    "unless the measured chip evidently has other cores]",
)
@click.option(
    "--causal/--no-causal",
    default=None,
    help="Whether attention is causal.  [default: if it has a mask]",
)
@click.option(
    "--head-dim",
    type=click.IntRange(min=1),
    metavar="N",
    help="The elements of a head of attention, where its shapes do not show them.",
)
@click.option(
    "--kv-length",
    type=click.IntRange(min=1),
    metavar="N",
    help="The mean number of tokens in a paged or padded cache of attention.",
)
@click.option(
    "--top", default=20, show_default=True, type=click.IntRange(min=1), help="Cases to print."
)
@pool_options
def compare(profiles: tuple[Path, ...], json_file: Path | None, top: int, **options: Any) -> None:
    """Compare simulated times with an msprof profile.

    For a network, give its op_summary or kernel_details, or the folder that holds them. With
    another chip as --soc, it shows how the network would run there.

    For your own kernel, give the folder that `msprof op` wrote, and a report that --json wrote.
    """
    reports = [x for x in profiles if x.suffix.lower() == ".json" and not x.is_dir()]
    measured = [x for x in profiles if x not in reports]
    if not reports:
        has_result = _compare_network(measured, json_file, top, **options)
    elif len(reports) > 1 or not measured:
        raise click.UsageError("give one report and the folder of `msprof op`; `diff` takes two")
    elif given := [x for x, value in options.items() if value not in (None, _UNSET.get(x))]:
        name = given[0].replace("_", "-")
        raise click.UsageError(f"--{name} is for a network; the report is already simulated")
    else:
        has_result = _compare_kernels(measured, reports[0], json_file, top)
    click.get_current_context().exit(0 if has_result else FAILED)


def _compare_kernels(folders: list[Path], report: Path, json_file: Path | None, top: int) -> bool:
    from ascendsim.report.summary import read_report
    from ascendsim.tools.compare.kernels import compare_kernels
    from ascendsim.tools.compare.msprof_op import read_launches
    from ascendsim.tools.compare.terminal import print_kernels
    from ascendsim.views.text import make_console

    measured = read_launches(folders)
    inputs = [report, *(file for launch in measured for file in launch.files)]
    stdout_is_taken = check_outputs([json_file], inputs)
    result = compare_kernels(measured, read_report(report))
    write_json(json_file, result)
    print_kernels(result, make_console(sys.stderr if stdout_is_taken else sys.stdout), top)
    return bool(result.kernels)


def _compare_network(
    profiles: list[Path],
    json_file: Path | None,
    top: int,
    soc: str | None,
    out: Path | None,
    l2: Any,
    keep_blocks: bool | None,
    causal: bool | None,
    head_dim: int | None,
    kv_length: int | None,
    **pool: Any,
) -> bool:
    from ascendsim.soc import DEFAULT_SOC, load_profile
    from ascendsim.tools.compare import comparison
    from ascendsim.tools.compare.msprof import read_recording
    from ascendsim.tools.compare.tensors import Attributes
    from ascendsim.tools.compare.terminal import print_comparison
    from ascendsim.views.text import make_console

    profile = load_profile(soc or DEFAULT_SOC)
    name = profile.soc.name if profile.shipped else str(profile.files[0].resolve())
    attributes = Attributes(causal, head_dim, kv_length)
    recording = read_recording(profiles, profile.soc, attributes, follows_l2=l2 is None)
    stdout_is_taken = check_outputs([out, json_file], [*recording.files, *profile.files])
    if keep_blocks is None:
        keep_blocks = comparison.has_measured_cores(recording, profile.soc)
    with start_sweep(len(recording.groups), **pool) as simulate:
        outcomes = comparison.simulate_recording(recording, name, l2, keep_blocks, simulate)
    result = comparison.compare(recording, profile.soc, outcomes, keep_blocks)
    if out is not None:
        comparison.write_timings(out, recording, name, l2, outcomes)
    write_json(json_file, result)
    print_comparison(result, make_console(sys.stderr if stdout_is_taken else sys.stdout), top)
    return bool(result.cases)
