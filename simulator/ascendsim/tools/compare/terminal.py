"""A comparison, for the terminal."""

from collections.abc import Sequence

from rich.console import Console

from ascendsim.tools.compare.msprof_op import CORE
from ascendsim.tools.compare.results import ComparedCase, Comparison, KernelComparison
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
    _print_assumptions(result.cases, console)
    _print_notes(result.notes, console)


def print_kernels(result: KernelComparison, console: Console, top: int) -> None:
    for each in result.kernels[:top]:
        median = f" (the median of {each.launches:,} launches)" * (each.launches > 1)
        console.print(
            printable(
                f"{each.kernel} took {each.measured_us:,.2f} us on the device{median}, and takes "
                f"{each.simulated_us:,.2f} us on the simulated {each.soc} "
                f"({_gap(each.simulated_us, each.measured_us)}).\n"
            )
        )
        listing = table("Time of", "Measured us", "Simulated us", "Gap")
        listing.add_row("Task", *_beside(each.simulated_us, each.measured_us))
        for kind, pipes in (("cube", each.cube), ("vector", each.vector)):
            for pipe, times in pipes.items():
                label = f"Mean {kind} core" if pipe == CORE else f"  {pipe}"
                listing.add_row(label, *_beside(times.simulated_us, times.measured_us or 0))
        console.print(listing, "")
    if len(result.kernels) > top:
        _print_rest(len(result.kernels) - top, console)
    notes = [note for each in result.kernels[:top] for note in each.notes] + result.notes
    _print_notes(list(dict.fromkeys(notes)), console)


def _print_notes(notes: Sequence[str], console: Console) -> None:
    for note in notes:
        console.print(f"Note: {printable(note)}")


def _print_assumptions(cases: Sequence[ComparedCase], console: Console) -> None:
    listing = table("Operator", "Assumed, as the profile does not say", "Launches", text_columns=2)
    for op, text in dict.fromkeys((case.op, text) for case in cases for text in case.assumed):
        launches = sum(x.launches for x in cases if x.op == op and text in x.assumed)
        listing.add_row(op, text, f"{launches:,}")
    if listing.rows:
        console.print(listing, "")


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
    listing = table(
        "Case and pipe", "In L2", "Launches", "Measured us", "Simulated us", "Gap", text_columns=2
    )
    for case in cases[:top]:
        times = _beside(case.simulated_us, case.measured_us)
        name = printable(f"{case.op} {case.inputs}")
        listing.add_row(name, case.in_l2 or "", f"{case.launches:,}", *times)
        for pipe, each in case.pipes.items():
            if each.measured_us:
                listing.add_row(f"  {pipe}", "", "", *_beside(each.simulated_us, each.measured_us))
    console.print(listing)
    _print_rest(len(cases) - top, console)


def _print_rest(count: int, console: Console) -> None:
    console.print(f"and {count:,} more; --top N shows them\n" if count > 0 else "")


def _beside(ours: float, theirs: float) -> tuple[str, str, str]:
    return f"{theirs:,.2f}", f"{ours:,.2f}", _gap(ours, theirs)


def _gap(ours: float, theirs: float) -> str:
    return f"{ours / theirs - 1:+.1%}" if theirs else "-"
