"""The launches of one benchmark case, summed up as a baseline keeps them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from ascendsim.dialect import Dialect
from ascendsim.errors import Finding
from ascendsim.report.model import Launch
from ascendsim.source import Location
from ascendsim.timing.steps import WHILE_ACTIVE
from ascendsim.tools.bench.baseline import BUSY, Entry, Kernel

NO_LAUNCH = "no kernel was launched, other than in `simulate` blocks of its own"


@dataclass(frozen=True)
class Measurement:
    """An entry, or else an error with what the script printed.

    The rest ties the entry to today's source: `sites` gives the line for a kernel, a statement
    and a figure, and `findings` are those of the entry, in its order.
    """

    entry: Entry | None = None
    sites: dict[tuple[str, str, str], Location] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    error: str = ""
    output: str = ""

    @classmethod
    def of(cls, launches: Sequence[Launch], **facts: object) -> Self:
        """`facts` are the fields of the entry that launches do not tell."""
        if not launches:
            return cls(error=NO_LAUNCH)
        if stopped := [launch for launch in launches if not launch.completed]:
            return cls(error=str(stopped[0].findings[0]))
        by_kernel: defaultdict[str, list[Launch]] = defaultdict(list)
        for launch in launches:
            by_kernel[launch.kernel].append(launch)
        kernels, sites = {}, {}
        for name, group in by_kernel.items():
            lines: defaultdict[str, Counter[str]] = defaultdict(Counter)
            for (site, figure), cycles in reversed(_by_site(group).most_common()):
                statement = str(group[0].dialect.statement(site))
                lines[statement][figure] += cycles
                sites[name, statement, figure] = site  # of equal statements, the heaviest
            kernels[name] = _kernel(group, {key: dict(x) for key, x in lines.items()})
        named = sorted(_distinct_findings(launches), key=lambda each: each[0])
        contents = {"kernels": kernels, "findings": [identity for identity, _ in named]}
        return cls(Entry.model_validate(facts | contents), sites, [each for _, each in named])


def source_files(launches: Iterable[Launch]) -> set[str]:
    """The files that instructions came from."""
    return {line["file"] for x in launches for line in (*x.lines, *(x.line_times or ()))}


def _kernel(launches: Sequence[Launch], lines: dict[str, dict[str, int]]) -> Kernel:
    figures: Counter[str] = Counter()
    for name, pipe in (item for launch in launches for item in launch.pipes.items()):
        parts = {BUSY: pipe["busy_cycles"], **pipe["stalls"]}
        figures.update({f"{name} {cause}": cycles for cause, cycles in parts.items()})
    hbm = [launch.memory["HBM"] for launch in launches]
    return Kernel(
        cycles=[launch.cycles for launch in launches],
        blocks=sum(launch.blocks for launch in launches),
        launch_cycles=sum(launch.launch_cycles for launch in launches),
        hbm_bytes=sum(each["read_bytes"] + each["write_bytes"] for each in hbm),
        tiling=launches[0].tiling or "",
        figures=dict(+figures),
        lines=lines,
    )


def _by_site(launches: Sequence[Launch]) -> Counter[tuple[Location, str]]:
    """Cycles by line and figure. Busy ones are there only if every launch has them by line."""
    cycles: Counter[tuple[Location, str]] = Counter()
    has_busy = all(launch.line_times is not None for launch in launches)
    for launch in launches:
        for time in (launch.line_times or ()) if has_busy else ():
            site = Location(time["file"], time["line"])
            cycles[site, f"{time['pipe']} {BUSY}"] += time["active_cycles"]
        for line in launch.lines:
            site = Location(line["file"], line["line"])
            for cause, lost in line["stalls"].items():
                cycles[site, f"{line['pipe']} {cause}"] += lost
                if has_busy and cause in WHILE_ACTIVE:
                    cycles[site, f"{line['pipe']} {BUSY}"] -= lost
    return +cycles


def _distinct_findings(launches: Iterable[Launch]) -> list[tuple[str, Finding]]:
    """Each with its identity. One bug is one finding, however many launches meet it."""
    first: dict[object, tuple[str, Finding]] = {}
    for launch in launches:
        turns: Counter[object] = Counter()
        for finding in launch.findings:
            key = finding.kind, finding.locations
            turns[key] += 1
            first.setdefault((key, turns[key]), (_identity(finding, launch.dialect), finding))
    return list(first.values())


def _identity(finding: Finding, dialect: Dialect) -> str:
    """Messages hold addresses and line numbers, and may be reworded, so they are no part of it."""
    statements = sorted(dialect.statement(site).text for site in finding.locations)
    return f"{finding.kind}: {' | '.join(statements)}"
