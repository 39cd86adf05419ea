"""The figures of a launch by source line, as the terminal and the HTML page both show them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ascendsim.report.model import Advice, Launch, PathEntry, site_of
from ascendsim.source import Location

LISTED_LAUNCHES = 8  # a longer run shows each kernel in full only once
NOT_EXPLAINED = "For the critical path and advice, give --explain."
NOT_ADVISED = "No changes were tried. For advice, give --explain."
NO_ADVICE = "No advice: none of the changes that were tried makes the kernel faster."
NO_TILINGS = "Other tilings were not tried: see `ascendsim tune matmul` and `ascendsim.tune`."
_GOOD_CUBE_SHARE = 0.7


@dataclass
class Line:
    """Active and stalled cycles are summed over cores. `critical` is by pipe."""

    active: Counter[str] = field(default_factory=Counter)
    stalls: Counter[str] = field(default_factory=Counter)
    critical: Counter[str] = field(default_factory=Counter)


def by_line(launch: Launch) -> dict[Location, Line]:
    lines: defaultdict[Location, Line] = defaultdict(Line)
    for stalled in launch.lines:
        lines[site_of(stalled)].stalls.update(stalled["stalls"])
    for time in launch.line_times or ():
        lines[site_of(time)].active[time["pipe"]] += time["active_cycles"]
    for entry in launch.critical_path["lines"] if launch.critical_path else ():
        lines[site_of(entry)].critical[entry["pipe"]] += entry["cycles"]
    return dict(sorted(lines.items()))


def main_part(entry: PathEntry) -> str:
    """The largest part of a line's time on the critical path that is not plain work."""
    lost = Counter({part: n for part, n in entry["parts"].items() if part != "work"})
    return "".join(
        f"{part.removeprefix('memory_')} {n / entry['cycles']:.0%}"
        for part, n in lost.most_common(1)
        if n > entry["cycles"] / 10
    )


def launch_on_path(launch: Launch) -> str:
    """Why the launch may have a smaller share of the critical path than the verdict gives it."""
    path = launch.critical_path
    if path is None or not path["cores"]:
        return ""
    latest = launch.launch_cycles + launch.library_startup_cycles
    own, last = (f"{x / launch.cycles:.0%}" for x in (path["launch_cycles"], latest))
    return f"until {path['cores'][0]} starts" + f"; the last core starts at {last}" * (own != last)


def library_on_path(launch: Launch) -> str:
    return "with library start-up" if launch.library_startup_cycles else ""


def without_advice(launch: Launch) -> str:
    if launch.advice is not None:
        may_retile = 0 < launch.cube_peak_share < _GOOD_CUBE_SHARE
        return f"{NO_ADVICE} {NO_TILINGS}" if may_retile else NO_ADVICE
    return NOT_EXPLAINED if launch.critical_path is None else NOT_ADVISED


def duration(launch: Launch, cycles: int) -> str:
    """So many cycles of the launch's chip, in microseconds if its clock is known."""
    if launch.time_us is None or not launch.cycles:
        return f"{cycles:,} cycles"
    return f"{cycles * launch.time_us / launch.cycles:,.2f} us"


def effect(launch: Launch, advice: Advice) -> str:
    return f"{advice['effect'].removesuffix('.')}: {duration(launch, advice['cycles'])}."


def representative(launches: list[Launch], most: int) -> list[Launch]:
    """All of a short run; of a longer one, each kernel once, and again if its findings differ."""
    if len(launches) <= most:
        return launches
    first: dict[object, Launch] = {}
    for launch in launches:
        found = frozenset((finding.kind, finding.locations) for finding in launch.findings)
        first.setdefault((launch.kernel, found), launch)
    return list(first.values())
