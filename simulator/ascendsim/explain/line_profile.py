"""A timeline summed up by source line: every pipe's time, and the critical path."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ascendsim.isa.instruction import Pipe
from ascendsim.report.chains import Chains
from ascendsim.report.model import CriticalPath, LineReport, LineTime, PathEntry, site_of
from ascendsim.source import Location
from ascendsim.timing.critical_path import Link, Part
from ascendsim.timing.steps import SET, SIGNAL
from ascendsim.timing.timeline import Timeline


def line_times(timeline: Timeline) -> list[LineTime]:
    cycles: Counter[tuple[Location, Pipe]] = Counter()
    chains = Chains()
    for lane in timeline.lanes():
        for start, end, place, cause in lane.spans():
            if cause is None and end > start:
                site = lane.site(place)
                cycles[site, lane.pipe] += end - start
                chains.add(site, lane.pipe, end - start)
    return [
        LineTime(**chains.heaviest(site, pipe), pipe=pipe.name, active_cycles=active)
        for (site, pipe), active in sorted(cycles.items())
    ]


def stalls_with_chains(lines: list[LineReport], timeline: Timeline) -> list[LineReport]:
    """The engine sums stalls by line, and keeps the first chain of calls that stalled there. The
    timeline knows which one stalled most."""
    if not any("callers" in line for line in lines):
        return lines
    chains = Chains()
    for lane in timeline.lanes():
        for start, end, place, cause in lane.spans():
            within = () if lane.pipe is Pipe.S else lane.lost(place)
            for _, site, lost in lane.steps[place].lost_inside if within else ():
                chains.add(site, lane.pipe, lost)
            cycles = end - start if cause else sum(each for _, each in within)
            chains.add(lane.site(place), lane.pipe, cycles)
    return [
        LineReport(
            **chains.heaviest(site_of(x), Pipe[x["pipe"]]), pipe=x["pipe"], stalls=x["stalls"]
        )
        for x in lines
    ]


def path_report(links: Sequence[Link], cycles: int) -> CriticalPath:
    parts: defaultdict[tuple[Location, Pipe], Counter[str]] = defaultdict(Counter)
    chains = Chains()
    for lane, place, part, start, end in links:
        chains.add(lane.site(place), lane.pipe, end - start)
        share = parts[lane.site(place), lane.pipe]
        if part is Part.LATENCY:
            share["flag" if lane.steps[place].kind in (SET, SIGNAL) else "latency"] += end - start
            continue
        lost = () if lane.pipe is Pipe.S else lane.lost(place)
        share["work"] += end - start - sum(each for _, each in lost)
        share.update({cause.value: each for cause, each in lost})
    entries = [
        PathEntry(
            **chains.heaviest(site, pipe),
            pipe=pipe.name,
            cycles=share.total(),
            parts=dict(sorted((+share).items())),
        )
        for (site, pipe), share in sorted(parts.items())
    ]
    return CriticalPath(
        launch_cycles=links[0].start if links else cycles,
        cores=list(dict.fromkeys(link.lane.core.name for link in links)),
        lines=sorted(entries, key=lambda entry: -entry["cycles"]),
    )
