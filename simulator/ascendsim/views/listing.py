"""The source of a launch as the page lists it: each line with its cycles, findings and advice."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ascendsim.errors import Finding
from ascendsim.report.model import Launch, site_of
from ascendsim.source import UNKNOWN, Location, callers_of, way_out
from ascendsim.source_text import line_text
from ascendsim.views.lines import Line, by_line
from ascendsim.views.text import place, printable

_CONTEXT_LINES = 3


class SourceLine(NamedTuple):
    """`marks` are the findings and the advice that concern it, each with its tone. `callers`
    led to its stalls."""

    number: int
    text: str
    figures: Line
    marks: list[tuple[str, str]]
    after_gap: bool
    callers: list[Location]
    has_bars: bool


def listing(launch: Launch, drawn: Iterable[Location] = ()) -> dict[str, list[SourceLine]]:
    """By file, the weightiest first: the lines that ran, are named or are `drawn` on the
    timeline, with a few around each."""
    figures, marks, drawn = by_line(launch), _marks(launch), set(drawn)
    by_cycles = sorted(launch.lines, key=lambda line: sum(line["stalls"].values()))
    stalled = {site: site for site in map(site_of, by_cycles)}  # with the heaviest pipe's callers
    path = map(site_of, launch.critical_path["lines"] if launch.critical_path else ())
    found = (site for finding in launch.findings for site in finding.locations)
    callers = [x for site in (*stalled.values(), *path, *found) for x in callers_of(site)]
    wanted: defaultdict[str, set[int]] = defaultdict(set)
    weight: Counter[str] = Counter()
    for site in (each for each in (*figures, *marks, *callers, *sorted(drawn)) if line_text(each)):
        wanted[site.file].update(range(site.line - _CONTEXT_LINES, site.line + _CONTEXT_LINES + 1))
        weight[site.file] += figures[site].critical.total() if site in figures else 0
    return {
        place(Location(file, 0)).removesuffix(":0"): [
            SourceLine(
                site.line,
                printable(text.rstrip().expandtabs(4)),
                figures.get(site, Line()),
                marks[site],
                site.line - 1 not in wanted[file],
                way_out(stalled.get(site, UNKNOWN)),
                site in drawn,
            )
            for site in (Location(file, number) for number in sorted(wanted[file]))
            if (text := line_text(site))
        ]
        for file, _ in weight.most_common()
    }


def tone(finding: Finding) -> str:
    """The CSS class that colours it."""
    return "allowed" if finding.allowed else finding.severity


def _marks(launch: Launch) -> defaultdict[Location, list[tuple[str, str]]]:
    marks: defaultdict[Location, list[tuple[str, str]]] = defaultdict(list)
    for finding in launch.findings:
        for site in dict.fromkeys(finding.locations):
            marks[site].append((tone(finding), finding.label))
        for caller in dict.fromkeys(x for site in finding.locations for x in way_out(site)):
            marks[caller].append((tone(finding), f"leads to {finding.label}"))
    for number, advice in enumerate(launch.advice or (), 1):
        for site in advice["locations"]:
            marks[site].append(("advice", f"advice {number}"))
    return marks
