"""A timeline summed up by source line: every pipe's time, and the critical path."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ascendsim.isa.instruction import Pipe
from ascendsim.report.model import CriticalPath, LineTime, PathEntry
from ascendsim.source import Location
from ascendsim.timing.critical_path import Link, Part
from ascendsim.timing.steps import SET, SIGNAL
from ascendsim.timing.timeline import Timeline


def line_times(timeline: Timeline) -> list[LineTime]:
    cycles: Counter[tuple[Location, Pipe]] = Counter()
    for lane in timeline.lanes():
        for start, end, place, cause in lane.spans():
            if cause is None and end > start:
                cycles[lane.site(place), lane.pipe] += end - start
    return [
        LineTime(file=site.file, line=site.line, pipe=pipe.name, active_cycles=active)
        for (site, pipe), active in sorted(cycles.items())
    ]


def path_report(links: Sequence[Link], cycles: int) -> CriticalPath:
    parts: defaultdict[tuple[Location, Pipe], Counter[str]] = defaultdict(Counter)
    for lane, place, part, start, end in links:
        share = parts[lane.site(place), lane.pipe]
        if part is Part.LATENCY:
            share["flag" if lane.steps[place].kind in (SET, SIGNAL) else "latency"] += end - start
            continue
        lost = () if lane.pipe is Pipe.S else lane.lost(place)
        share["work"] += end - start - sum(each for _, each in lost)
        share.update({cause.value: each for cause, each in lost})
    entries = [
        PathEntry(
            file=site.file,
            line=site.line,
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
