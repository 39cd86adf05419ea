"""A comparison, for the terminal."""

from collections.abc import Sequence

from rich.console import Console

from ascendsim.tools.compare.results import ComparedCase, Comparison
from ascendsim.tools.error_statistics import errors_of
from ascendsim.views.text import printable, table


def print_comparison(result: Comparison, console: Console, top: int) -> None:
    """`top` bounds the lists of cases and of skipped types; those that took longest come first."""
    simulated = sum(case.launches for case in result.cases)
    skipped_us = sum(each.measured_total_us for each in result.skipped)
    launches = simulated + sum(each.launches for each in result.skipped)
    share = result.measured_total_us / (result.measured_total_us + skipped_us or 1)
    console.print(
        f"Simulated {simulated:,} of {launches:,} launches on {printable(result.soc)}, "
        f"{share:.0%} of the measured time."
    )
    if result.cases:
        ours, theirs = result.simulated_total_us, result.measured_total_us
        console.print(
            f"They took {theirs:,.1f} us, and take {ours:,.1f} us here ({_gap(ours, theirs)}).\n"
        )
        _print_operators(result.cases, console)
        _print_cases(result.cases, console, top)
    if result.skipped:
        listing = table("Skipped", "Why", "Launches", "Measured us", text_columns=2)
        for each in result.skipped[:top]:
            texts = printable(each.type), printable(each.reason)
            listing.add_row(*texts, f"{each.launches:,}", f"{each.measured_total_us:,.1f}")
        console.print(listing)
        _print_rest(len(result.skipped) - top, console)
    for note in result.notes:
        console.print(f"Note: {printable(note)}")


def _print_operators(cases: Sequence[ComparedCase], console: Console) -> None:
    listing = table("Operator", "Launches", "Measured us", "Simulated us", "Gap", "Median |gap|")
    for op in dict.fromkeys(case.op for case in cases):
        own = [case for case in cases if case.op == op]
        theirs = sum(case.measured_total_us for case in own)
        ours = sum(case.simulated_us * case.launches for case in own)
        errors = errors_of((case.simulated_us, case.measured_us) for case in own)
        assert errors is not None
        listing.add_row(
            op,
            f"{sum(case.launches for case in own):,}",
            f"{theirs:,.1f}",
            f"{ours:,.1f}",
            _gap(ours, theirs),
            f"{errors.median:.1%}",
        )
    console.print(listing, "")


def _print_cases(cases: Sequence[ComparedCase], console: Console, top: int) -> None:
    listing = table("Case and pipe", "Launches", "Measured us", "Simulated us", "Gap")
    for case in cases[:top]:
        times = _beside(case.simulated_us, case.measured_us)
        listing.add_row(printable(f"{case.op} {case.inputs}"), f"{case.launches:,}", *times)
        for pipe, each in case.pipes.items():
            if each.measured_us:
                listing.add_row(f"  {pipe}", "", *_beside(each.simulated_us, each.measured_us))
    console.print(listing)
    _print_rest(len(cases) - top, console)


def _print_rest(count: int, console: Console) -> None:
    console.print(f"and {count:,} more; --top N shows them\n" if count > 0 else "")


def _beside(ours: float, theirs: float) -> tuple[str, str, str]:
    return f"{theirs:,.2f}", f"{ours:,.2f}", _gap(ours, theirs)


def _gap(ours: float, theirs: float) -> str:
    return f"{ours / theirs - 1:+.1%}"
