"""The report of a launch, for a terminal of 80 columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ascendsim.errors import Finding
from ascendsim.report.model import CoreReport, Launch
from ascendsim.report.series import in_series
from ascendsim.source import Location
from ascendsim.views.text import percent, place, printable, size, source_line, table

_LISTED_LINES = 3
_NOTABLE_SHARE = 0.005
_LISTED_LAUNCHES = 8  # a longer run shows each kernel in full only once


def print_launches(launches: Sequence[Launch], console: Console, per_core: bool = False) -> None:
    summary = _summary(launches) if len(launches) > 1 else None
    if len(launches) > _LISTED_LAUNCHES:
        first_of_each = {(x.kernel, tuple(x.findings)): x for x in reversed(launches)}
        launches = list(reversed(first_of_each.values()))
        console.print("Only the first launch of each kernel is shown in full.\n")
    for i, launch in enumerate(launches):
        if i:
            console.print()
        for part in _parts(launch, per_core):
            console.print(part, soft_wrap=isinstance(part, Text) and bool(part.no_wrap))
    if summary is not None:
        console.print("", summary)


def _parts(launch: Launch, per_core: bool) -> Iterator[RenderableType]:
    title = printable(f"{launch.kernel} on {launch.soc}")
    yield Text.assemble((title, "bold"), ": ", (_duration(launch), "bold"))
    if launch.tiling:
        yield Text(f"tiling {launch.tiling}", "dim", no_wrap=True)
    if launch.completed:
        yield f"Bound by {launch.bound_by}. {launch.verdict}"
        cube, hbm = launch.cube_peak_share, launch.hbm_peak_share
        yield f"Share of the chip's peak: Cube {cube:.1%}, HBM {hbm:.1%}."
        for section in (_pipes(launch), _cores(launch, per_core), _memory(launch), _lines(launch)):
            if section.row_count:
                yield from ("", section)
    for finding in launch.findings:
        yield ""
        yield from finding_parts(finding)
    for note in launch.notes:
        yield from ("", Text(f"Note: {printable(note)}", "dim"))


def _duration(launch: Launch) -> str:
    if not launch.completed:
        return "stopped by an error"
    cycles = f"{launch.cycles:,} cycles"
    return cycles if launch.time_us is None else f"{launch.time_us:,.2f} us ({cycles})"


def _pipes(launch: Launch) -> Table:
    result = table("Pipe", "Busy", "Stalled", "Idle", "Stalled by")
    result.columns[-1].justify = "left"
    for name, pipe in launch.pipes.items():
        if total := pipe["total_cycles"] if pipe["busy_cycles"] or pipe["stalled_cycles"] else 0:
            stalls = Counter(pipe["stalls"]).most_common()
            causes = [f"{cause} {percent(n, total)}" for cause, n in stalls if n >= total / 2000]
            shares = (pipe["busy_cycles"], pipe["stalled_cycles"], pipe["idle_cycles"])
            style = "bold" if name == launch.bound_by else ""
            result.add_row(
                name, *(percent(n, total) for n in shares), ", ".join(causes), style=style
            )
    return result


def _cores(launch: Launch, per_core: bool) -> Table:
    """Busy cycles of each pipe: on every core, or on the first and the last of a kind to end."""
    used = [name for name, pipe in launch.pipes.items() if pipe["busy_cycles"]]
    result = table(f"Core (of {len(launch.cores)})", "Ends at", *(f"{name} busy" for name in used))
    kinds: dict[str, list[CoreReport]] = {}
    for core in launch.cores:
        kinds.setdefault(core["name"].rstrip("0123456789"), []).append(core)
    for cores in kinds.values():
        rows = [(core["name"], core) for core in cores]
        if not per_core and len(cores) > 2:
            first, *_, last = sorted(cores, key=lambda core: core["end_cycle"])
            rows = [(f"{first['name']} first", first), (f"{last['name']} last", last)]
        for label, core in rows:
            pipes = core["pipes"]
            busy = (
                percent(pipes[n]["busy_cycles"], launch.cycles) if n in pipes else "" for n in used
            )
            result.add_row(label, f"{core['end_cycle']:,}", *busy)
    for column, name in zip(result.columns[2:], used, strict=True):
        column.header = f"{name} busy" if name == used[0] else name
    return result


def _memory(launch: Launch) -> Table:
    result = table("Memory", "Read", "Written", "")
    result.columns[-1].justify = "left"
    for name, level in launch.memory.items():
        remark = ""
        if name == "L2" and launch.l2_hit_rate is not None:
            remark = f"{launch.l2_hit_rate:.1%} of reads hit"
        elif buffer := launch.buffers.get(name):
            used, capacity = buffer["used_bytes"], buffer["capacity_bytes"]
            remark = f"{size(used)} of {size(capacity)} used ({used / capacity:.0%})"
        if name != "GM" and (level["read_bytes"] or level["write_bytes"]):
            result.add_row(name, size(level["read_bytes"]), size(level["write_bytes"]), remark)
    return result


def _lines(launch: Launch) -> Table:
    """The lines where the bounding pipe stalls most, and the worst bank and port stalls."""
    entries = sorted(
        (
            (cycles, Location(line["file"], line["line"]), line["pipe"], cause)
            for line in launch.lines
            for cause, cycles in line["stalls"].items()
            if line["pipe"] == launch.bound_by or cause.startswith("ub_")
        ),
        reverse=True,
    )
    result = table("Line", "Pipe", "Stalled by", "Cycles", "", text_columns=3)
    source = result.columns[-1]
    source.justify, source.no_wrap, source.overflow, source.max_width = "left", True, "ellipsis", 24
    in_ub = [entry for entry in entries if entry[3].startswith("ub_")]
    least = _NOTABLE_SHARE * launch.cycles * len(launch.cores)
    others = [entry for entry in entries if entry not in in_ub and entry[0] >= least]
    for cycles, site, pipe, cause in others[:_LISTED_LINES] + in_ub[:_LISTED_LINES]:
        name = printable(f"{Path(site.file).name}:{site.line}")
        result.add_row(name, pipe, cause, f"{cycles:,}", source_line(site))
    return result


def finding_parts(finding: Finding) -> Iterator[Text]:
    """Lines are left whole, so that an editor or a search finds `file:line` in them."""
    colour = "bold red" if finding.severity == "error" else "bold yellow"
    where = f"{place(finding.locations[0])}: " if finding.locations else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    label = (f"{finding.severity}: {finding.kind}{times}: ", colour)
    yield Text.assemble((where, "bold"), label, printable(finding.message), no_wrap=True)
    for location in finding.locations:
        if source := source_line(location):
            yield Text(f"{location.line:>6} | {source}", "dim", no_wrap=True)


def _summary(launches: Sequence[Launch]) -> Table:
    result = table("Launch", "Kernel", "Bound by", "Time", "Findings", text_columns=3)
    for number, launch in enumerate(launches, 1):
        cells = printable(launch.kernel), launch.bound_by or "", _duration(launch)
        result.add_row(str(number), *cells, str(len(launch.findings) or ""))
    if all(launch.completed for launch in launches):
        result.add_row("", "all", "", _duration(in_series("", launches)), style="bold")
    return result
