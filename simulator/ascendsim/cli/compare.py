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


@click.command()
@click.argument("profiles", metavar="PROFILE.csv...", nargs=-1, required=True, type=Path)
@click.option("--soc", metavar="NAME", help="The chip to simulate.  [default: Ascend910B1]")
@click.option("--out", type=Path, metavar="OUT.csv", help="Write the cases, for `calibrate`.")
@json_option
@l2_option("[default: activations]")
@click.option(
    "--keep-blocks/--choose-blocks",
    default=None,
    help="Launch as many blocks as were measured, or as suit the chip.  [default: keep them, "
    "unless the measured chip evidently has other cores]",
)
@click.option(
    "--top", default=20, show_default=True, type=click.IntRange(min=1), help="Cases to print."
)
@pool_options
def compare(
    profiles: tuple[Path, ...],
    soc: str | None,
    out: Path | None,
    json_file: Path | None,
    l2: Any,
    keep_blocks: bool | None,
    top: int,
    **pool: Any,
) -> None:
    """Hold the model against msprof's op_summary or kernel_details.

    Takes the files, or the folder that holds them. With another chip as --soc, it shows how the
    network would run there.
    """
    from ascendsim.soc import DEFAULT_SOC, load_profile
    from ascendsim.tools.compare import comparison
    from ascendsim.tools.compare.msprof import read_recording
    from ascendsim.tools.compare.terminal import print_comparison
    from ascendsim.views.text import make_console

    profile = load_profile(soc or DEFAULT_SOC)
    name = profile.soc.name if profile.shipped else str(profile.files[0].resolve())
    recording = read_recording(profiles)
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
    click.get_current_context().exit(0 if result.cases else FAILED)
