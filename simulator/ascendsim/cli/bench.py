"""`ascendsim bench`."""

import sys
from pathlib import Path

import click

from ascendsim.cli.batch import check_outputs, jobs_option, json_option, progress, write_output
from ascendsim.cli.reporting import FAILED
from ascendsim.errors import InputError


@click.command()
@click.argument("suite", type=Path, metavar="SUITE.toml")
@click.option(
    "--baseline",
    "baseline_file",
    type=Path,
    required=True,
    metavar="FILE",
    help="The file of times and findings to compare the cases with.",
)
@click.option("--update", is_flag=True, help="Write the baseline, unless a case fails to run.")
@click.option("--tolerance", metavar="PCT", help="The slowdown that still passes.  [default: 1]")
@click.option(
    "--only", default="", metavar="TEXT", help="Run only the cases whose names contain this text."
)
@jobs_option
@click.option("--markdown", type=Path, metavar="FILE", help="Write a comment for a pull request.")
@click.option("--junit", type=Path, metavar="FILE", help="Write JUnit XML.")
@json_option
def bench(
    suite: Path,
    baseline_file: Path,
    update: bool,
    tolerance: str | None,
    only: str,
    jobs: int | None,
    markdown: Path | None,
    junit: Path | None,
    json_file: Path | None,
) -> None:
    """Gate a suite of kernels against a baseline.

    Exits with 1 if a case is slower, has a new finding, has vanished or fails to run.
    """
    from ascendsim.tools.bench import exports
    from ascendsim.tools.bench.baseline import read_baseline, read_for_update, write_baseline
    from ascendsim.tools.bench.gate import run_suite, updated
    from ascendsim.tools.bench.regression import DEFAULT_TOLERANCE, Status, tolerance_of
    from ascendsim.tools.bench.suite import read_suite
    from ascendsim.tools.bench.terminal import print_outcomes, tally
    from ascendsim.tools.workers import local_cores
    from ascendsim.views.text import make_console, printable

    percent = DEFAULT_TOLERANCE if tolerance is None else tolerance_of(tolerance)
    cases = read_suite(suite)
    if not any(only in case.name for case in cases):
        raise InputError(f"no case of {suite} has {only!r} in its name")
    if baseline_file == Path("-"):
        raise InputError("the baseline is a file, not standard input or output")
    inputs, outputs = [suite, *(x for case in cases for x in case.inputs)], [markdown, junit]
    if update:
        uses_stdout = check_outputs([baseline_file, *outputs, json_file], inputs)
        baseline = read_for_update(baseline_file)
    else:
        uses_stdout = check_outputs([*outputs, json_file], [baseline_file, *inputs])
        baseline = read_baseline(baseline_file, "--update")

    with progress() as draw:
        outcomes = run_suite(cases, baseline, percent, jobs or local_cores(), only, draw)

    if not update:
        passed = all(outcome.passed for outcome in outcomes)
        verdict = "passed" if passed else "FAILED"
    elif passed := all(outcome.status is not Status.ERROR for outcome in outcomes):
        write_baseline(baseline_file, updated(baseline, outcomes))
        verdict = "baseline updated"
    else:
        verdict = "FAILED, so the baseline was left as it is"
    console = make_console(sys.stderr if uses_stdout else sys.stdout)
    print_outcomes(outcomes, console, in_full=not update)
    console.print(f"{verdict[0].upper()}{verdict[1:]}. {tally(outcomes)}.", soft_wrap=True)
    if not update and any(x.status not in (Status.OK, Status.ERROR) for x in outcomes):
        advice = f"--update accepts these results into {printable(str(baseline_file))}."
        console.print(advice, style="dim", soft_wrap=True)
    if markdown:
        write_output(markdown, exports.as_markdown(outcomes, verdict))
    if junit:
        write_output(junit, exports.as_junit(outcomes, suite.stem, accepted=update))
    if json_file:
        write_output(json_file, exports.as_json(outcomes, passed))
    click.get_current_context().exit(0 if passed else FAILED)
