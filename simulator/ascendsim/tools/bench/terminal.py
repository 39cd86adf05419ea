"""The result of a regression gate in words, for a terminal and for the files that quote them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from ascendsim.tools.bench.baseline import Entry
from ascendsim.tools.bench.regression import Growth, Outcome, Slowdown, Status
from ascendsim.views.text import place, printable, size, source_line, table

HEADINGS = ("Case", "Result", "Baseline", "Now", "Change")

_LISTED_WORK, _LISTED_WAITS = 3, 2
_NOTABLE_SHARE = 0.1  # of the largest growth of its sort
_MOST_KERNELS = 5
_LISTED_CASES = 20  # a longer suite leaves out those that are as they were
_COUNTED = {
    Status.ERROR: "failed to run",
    Status.FINDING: "with new findings",
    Status.OK: "within the tolerance",
}
_ADVICE = {
    Status.VANISHED: "It is in the baseline, but was not run: it has been removed or renamed.",
    Status.NEW: "It is not in the baseline yet, so its time is not checked.",
}


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    parts = (f"{counts[x]} {_COUNTED.get(x, x)}" for x in Status if counts[x])
    return f"{len(outcomes)} case{'s' * (len(outcomes) != 1)}: {', '.join(parts)}"


def needs_explaining(outcome: Outcome) -> bool:
    remarks = outcome.gone_findings or outcome.gone_kernels or outcome.hidden
    return not outcome.passed or bool(remarks or outcome.allowed_findings)


def is_news(outcome: Outcome) -> bool:
    return outcome.status is not Status.OK or needs_explaining(outcome)


def worst_first(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return sorted(outcomes, key=lambda x: (list(Status).index(x.status), -abs(x.change or 0)))


def cells(outcome: Outcome) -> tuple[str, ...]:
    """Under `HEADINGS`."""
    times = (_time(x) if x else "-" for x in (outcome.before, outcome.after))
    change = _percent(outcome.change) if outcome.change else ""
    return one_line(outcome.name), outcome.status, *times, change


def headline(outcome: Outcome) -> str:
    before, after, status = outcome.before, outcome.after, outcome.status
    if status is Status.FINDING:
        kinds = sorted({finding.kind for finding in outcome.new_findings})
        return f"new finding: {', '.join(kinds)}"
    if before and after and outcome.change is not None:
        in_part = outcome.slowdowns and 100 * outcome.change <= outcome.tolerance
        label = "slower in one launch; in total" if in_part else status
        change = f"{_percent(outcome.change)}, tolerance {outcome.tolerance:g}%"
        return f"{label}: {_time(before)} -> {_time(after)} ({change})"
    return status.value


def explanation(outcome: Outcome) -> str:
    """Plain text, with the case's name and headline first."""
    lines = "\n".join(_details(outcome)).splitlines()
    body = "".join(f"\n  {printable(line)}".rstrip(" ") for line in lines)
    return f"{one_line(outcome.name)}: {headline(outcome)}{body}"


def print_outcomes(outcomes: Sequence[Outcome], console: Console, in_full: bool = True) -> None:
    """Without `in_full`, only errors and new findings are explained."""
    for outcome in worst_first(outcomes):
        if outcome.error or outcome.new_findings or (in_full and needs_explaining(outcome)):
            title, _, body = explanation(outcome).partition("\n")
            style = "bold" if outcome.passed else "bold red"
            console.print(Text.assemble((title, style), f"\n{body}\n"), soft_wrap=True)
    result = table(*HEADINGS, text_columns=2)
    for outcome in outcomes:
        if is_news(outcome) or len(outcomes) <= _LISTED_CASES:
            result.add_row(*cells(outcome), style="red" if in_full and not outcome.passed else "")
    if result.row_count:
        console.print(result, "")


def _details(outcome: Outcome) -> Iterator[str]:
    before, after = outcome.before, outcome.after
    if outcome.status in _ADVICE:
        yield _ADVICE[outcome.status]
    if outcome.error:
        yield outcome.error
    if outcome.output.strip():
        yield "It printed:"
        yield from (f"  {line}" for line in outcome.output.strip().splitlines())
    if before and after and is_news(outcome):
        yield _cause(outcome.changed, before, after)
    if outcome.gone_kernels:
        yield f"No longer launched: {', '.join(outcome.gone_kernels)}"
    slowdowns = sorted(outcome.slowdowns, key=_lost_cycles, reverse=True)
    for slowdown in slowdowns[:_MOST_KERNELS]:
        yield from _slowdown(slowdown)
    if len(slowdowns) > _MOST_KERNELS:
        yield f"and {len(slowdowns) - _MOST_KERNELS} more kernels"
    if outcome.hidden:
        yield "Stalls that grew, though their kernel is within the tolerance:"
        yield from _grown(outcome.hidden[:_LISTED_WORK])
    for finding in (*outcome.new_findings, *outcome.allowed_findings):
        where = "".join(f"{place(site)}: " for site in finding.locations[:1])
        yield f"{where}{'' if finding.allowed else 'new '}{finding.label}: {finding.message}"
        yield from (f"{site.line:>6} | {source_line(site)}" for site in finding.locations)
    yield from (f"No longer found: {identity}" for identity in outcome.gone_findings)


def _cause(changed: Sequence[str], before: Entry, after: Entry) -> str:
    """Names only what did change, so that a search of the log for either word means something."""
    if not changed:
        return "Nothing that is recorded has changed: the case depends on data, or on chance."
    chips = f"{before.soc} -> {after.soc}" if before.soc != after.soc else after.soc
    if before.clock_mhz != after.clock_mhz and before.clock_mhz and after.clock_mhz:
        chips += f", {before.clock_mhz:g} -> {after.clock_mhz:g} MHz"
    names = {
        "kernel": "the kernel's source",
        "arguments": f"the arguments ({before.arguments or 'none'} -> {after.arguments or 'none'})",
        "profile": f"the profile ({chips})",
        "model": "the model (another version of ascendsim)",
    }
    only = "only " * (len(changed) == 1)
    return f"Changed since the baseline: {only}{' and '.join(names[what] for what in changed)}."


def _lost_cycles(slowdown: Slowdown) -> int:
    return sum(slowdown.after.cycles) - sum(slowdown.before.cycles if slowdown.before else ())


def _slowdown(slowdown: Slowdown) -> Iterator[str]:
    name, launch, change, old, new, growth = slowdown
    if old is None or change is None:
        yield f"{name}: newly launched, {sum(new.cycles):,} cycles"
        return
    cycles = (x.cycles[launch - 1] if launch else sum(x.cycles) for x in (old, new))
    which = f", launch {launch} of {len(new.cycles)}" if launch else ""
    yield f"{name}{which}: {' -> '.join(map('{:,}'.format, cycles))} cycles ({_percent(change)})"
    if len(old.cycles) != len(new.cycles):
        yield f"  launches: {len(old.cycles)} -> {len(new.cycles)}"
    elif old.blocks != new.blocks:
        yield f"  blocks: {old.blocks} -> {new.blocks}"
    if old.tiling != new.tiling:
        keys = [x.tiling.split(";") for x in (old, new)]
        differing = (";".join(x for x in a if x not in b) or "none" for a, b in (keys, keys[::-1]))
        yield f"  tiling: {' -> '.join(differing)}"
    if new.launch_cycles > old.launch_cycles:
        yield f"  starting the blocks: {old.launch_cycles:,} -> {new.launch_cycles:,} cycles"
    if new.hbm_bytes > old.hbm_bytes and size(old.hbm_bytes) != size(new.hbm_bytes):
        yield f"  HBM traffic: {size(old.hbm_bytes)} -> {size(new.hbm_bytes)}"
    work, waits = ([x for x in growth if x.is_wait == sort] for sort in (False, True))
    yield from _grown([*_notable(work, _LISTED_WORK), *_notable(waits, _LISTED_WAITS)])


def _grown(growth: Sequence[Growth]) -> Iterator[str]:
    for (site, statement), group in groupby(growth, lambda x: (x.site, x.statement)):
        yield from (f"  {x.pipe} {x.cause}: {x.before:,} -> {x.after:,} cycles" for x in group)
        if site:
            yield f"    most at {place(site)}: {statement}"


def _notable(growth: Sequence[Growth], most: int) -> list[Growth]:
    """Bank and port stalls are always named: they are the author's to cure."""
    least = _NOTABLE_SHARE * max((x.after - x.before for x in growth), default=0)
    large = [x for x in growth if x.after - x.before >= least][:most]
    return [x for x in growth if x in large or x.is_in_ub]


def _time(entry: Entry) -> str:
    return f"{entry.cycles:,} cycles" if entry.time_us is None else f"{entry.time_us:,.2f} us"


def _percent(share: float) -> str:
    return f"{share:+.2%}" if abs(share) >= 0.00005 or not share else f"{share * 100:+.1g}%"
