"""The report of a launch, for a terminal of 80 columns."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ascendsim.errors import Finding
from ascendsim.report.accounting import cores_by_kind, used_pipes
from ascendsim.report.model import Launch, site_of
from ascendsim.report.series import in_series
from ascendsim.source import UNKNOWN, Location, callers_of, way_out
from ascendsim.timing.steps import Cause
from ascendsim.views.lines import (
    LISTED_LAUNCHES,
    effect,
    launch_on_path,
    library_on_path,
    main_part,
    representative,
    without_advice,
)
from ascendsim.views.text import percent, place, printable, size, source_line, table

_OF_LAYOUT = (Cause.UB_BANK, Cause.UB_PORT, Cause.L1_BANK)
_CALLER = " from "
_LISTED_LINES = 3
_NOTABLE_SHARE = 0.005
_PATH_LINES = 5
_SUMMARY_ROWS = 24  # a longer run is summed up by kernel
_SOURCE_COLUMNS = 12  # at least


def print_launches(launches: Sequence[Launch], console: Console, per_core: bool = False) -> None:
    summary = _summary(launches) if len(launches) > 1 else None
    shown = representative(list(launches), LISTED_LAUNCHES)
    if len(launches) > LISTED_LAUNCHES:
        console.print("Only the first launch of each kernel is shown in full.\n")
    for i, launch in enumerate(shown):
        if i:
            console.print()
        for part in _parts(launch, per_core, console.width):
            console.print(part, soft_wrap=isinstance(part, Text) and bool(part.no_wrap))
    if summary is not None:
        console.print("", summary)


def print_chips(runs: Sequence[Sequence[Launch]], console: Console) -> None:
    """One run on each of several chips, side by side, and then what each found."""
    from ascendsim.report.summary import NOT_VALIDATED, summarise
    from ascendsim.views.comparison import Comparison, chip_names, print_comparison

    runs = [run for run in runs if run]
    names = chip_names([run[0].soc for run in runs])
    print_comparison(Comparison(names, [summarise(run) for run in runs]), console)
    chips: dict[Finding, list[str]] = {}
    for launch in (launch for run in runs for launch in run):
        for finding in launch.findings:
            chips.setdefault(finding, []).append(launch.soc)
    for finding, names in chips.items():
        console.print(f"\nOn {printable(', '.join(dict.fromkeys(names)))}:")
        for part in finding_parts(finding):
            console.print(part, soft_wrap=True)
    notes: dict[str, dict[str, None]] = {}
    for launch in (launch for run in runs for launch in run):
        for note in (each for each in launch.notes if NOT_VALIDATED not in each):
            notes.setdefault(note, {})[launch.soc] = None
    for note, socs in notes.items():
        console.print(printable(f"\n{', '.join(socs)}: {note}"), style="dim")


def _parts(launch: Launch, per_core: bool, width: int) -> Iterator[RenderableType]:
    title = printable(f"{launch.kernel} on {launch.soc}")
    warnings = len(launch.findings) * launch.completed
    alert = f", with {warnings} warning{'s' * (warnings > 1)} below" if warnings else ""
    yield Text.assemble((title, "bold"), ": ", (_duration(launch), "bold"), (alert, "yellow"))
    if launch.tiling:
        yield Text(f"tiling {shlex.quote(launch.tiling)}", "dim", no_wrap=True)
    if launch.completed:
        yield Text(printable(f"Bound by {launch.bound_by}. {launch.verdict}"))
        cube, hbm = launch.cube_peak_share, launch.hbm_peak_share
        yield f"Share of the chip's peak: Cube {cube:.1%}, HBM {hbm:.1%}."
        if library := launch.library_startup_cycles:
            yield f"Launch: {launch.launch_cycles:,} cycles. Library start-up: {library:,} cycles."
        yield from ("", _advice(launch))
        sections = _pipes(launch), _cores(launch, per_core), _memory(launch), _lines(launch, width)
        for section in (_critical_path(launch, width), *sections):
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


def _advice(launch: Launch) -> RenderableType:
    if not launch.advice:
        return Text(without_advice(launch), "dim")
    result = Table.grid(padding=(0, 1, 0, 0))
    result.add_column(no_wrap=True)
    result.add_column(overflow="fold")
    for number, advice in enumerate(launch.advice, 1):
        text = Text.assemble(printable(advice["change"]), "\n", (effect(launch, advice), "green"))
        result.add_row(f"{number}.", text)
    return Group(Text("Advice, each change simulated on its own", "bold"), result)


def _with_source(
    headings: Sequence[str],
    rows: Sequence[tuple[Location, Sequence[str]]],
    text_columns: int,
    width: int,
) -> Table:
    """A table of source lines, whose text gets the room that the other columns leave. Below a line
    of a library stand the calls that led to it, out to the user's or to one listed above."""
    result = table(*headings, "", text_columns=text_columns)
    sites: list[Location] = []
    cells: list[list[str]] = []
    for site, rest in rows:
        sites.append(site)
        cells.append([_short(site), *rest])
        for caller in way_out(site):
            sites.append(caller)
            cells.append([f"{_CALLER}{_short(caller)}", *[""] * len(rest)])
            if caller in sites[:-1]:
                break
    taken = sum(max(map(cell_len, column)) + 2 for column in zip(headings, *cells, strict=True))
    source = result.columns[-1]
    source.justify, source.no_wrap, source.overflow = "left", True, "ellipsis"
    source.max_width = max(width - taken, _SOURCE_COLUMNS)
    for site, row in zip(sites, cells, strict=True):
        result.add_row(*row, source_line(site), style="dim" if row[0].startswith(_CALLER) else "")
    return result


def _short(site: Location) -> str:
    return printable(f"{Path(site.file).name}:{site.line}") if site.line else "the launch"


def _critical_path(launch: Launch, width: int) -> Table:
    path, rows = launch.critical_path, []
    for entry in path["lines"] if path else ():
        rows.append((entry["cycles"], site_of(entry), entry["pipe"], main_part(entry)))
    if path:
        rows.append((path["launch_cycles"], UNKNOWN, "", library_on_path(launch)))
    listed = [
        (site, [pipe, percent(cycles, launch.cycles), main])
        for cycles, site, pipe, main in sorted(rows, key=lambda row: -row[0])[:_PATH_LINES]
        if cycles >= 2 * _NOTABLE_SHARE * launch.cycles
    ]
    result = _with_source(("Critical path", "Pipe", "Share", "Of which"), listed, 2, width)
    result.columns[3].justify = "left"
    if any(site is UNKNOWN for site, _ in listed) and ";" in (until := launch_on_path(launch)):
        result.caption, result.caption_justify = f"The launch counts {until}.", "left"
    return result


def _pipes(launch: Launch) -> Table:
    result = table("Pipe", "Busy", "Stalled", "Idle", "Stalled by")
    result.columns[-1].justify = "left"
    for label, pipe in used_pipes(launch).items():
        total, stalls = pipe["total_cycles"], Counter(pipe["stalls"]).most_common()
        causes = [f"{cause} {percent(n, total)}" for cause, n in stalls if n >= total / 2000]
        shares = (pipe["busy_cycles"], pipe["stalled_cycles"], pipe["idle_cycles"])
        style = "bold" if label.split()[0] == launch.bound_by else ""
        result.add_row(label, *(percent(n, total) for n in shares), ", ".join(causes), style=style)
    return result


def _cores(launch: Launch, per_core: bool) -> Table:
    """Busy cycles of each pipe: on every core, or on the first and the last of a kind to end."""
    used = [name for name, pipe in launch.pipes.items() if pipe["busy_cycles"]]
    result = table(f"Core (of {len(launch.cores)})", "Ends at", *(f"{name} busy" for name in used))
    for cores in cores_by_kind(launch).values():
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


def _lines(launch: Launch, width: int) -> Table:
    """The lines where the bounding pipe stalls most, and the worst bank and port stalls."""
    entries = sorted(
        (
            (cycles, site_of(line), line["pipe"], cause)
            for line in launch.lines
            for cause, cycles in line["stalls"].items()
            if line["pipe"] == launch.bound_by or cause in _OF_LAYOUT
        ),
        reverse=True,
    )
    of_layout = [entry for entry in entries if entry[3] in _OF_LAYOUT]
    least = _NOTABLE_SHARE * launch.cycles * len(launch.cores)
    others = [entry for entry in entries if entry not in of_layout and entry[0] >= least]
    rows = [
        (site, [pipe, cause, f"{cycles:,}"])
        for cycles, site, pipe, cause in others[:_LISTED_LINES] + of_layout[:_LISTED_LINES]
    ]
    return _with_source(("Line", "Pipe", "Stalled by", "Cycles"), rows, 3, width)


def finding_parts(finding: Finding) -> Iterator[Text]:
    """Lines are left whole, so that an editor or a search finds `file:line` in them."""
    colour = "bold red" if finding.severity == "error" else "bold yellow"
    where = f"{place(finding.locations[0])}: " if finding.locations else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    label = (f"{finding.label}{times}: ", "bold" if finding.allowed else colour)
    yield Text.assemble((where, "bold"), label, printable(finding.message), no_wrap=True)
    for location in finding.locations:
        if source := source_line(location):
            line = location.line if location.file == finding.locations[0].file else _short(location)
            yield Text(f"{line:>6} | {source}", "dim", no_wrap=True)
        for caller in callers_of(location):
            text = f"{'':>6} called from {place(caller)}: {source_line(caller)}"
            yield Text(text.removesuffix(": "), "dim", no_wrap=True)


def _summary(launches: Sequence[Launch]) -> Table:
    if len(launches) > _SUMMARY_ROWS:
        return _by_kernel(launches)
    result = table("Launch", "Kernel", "Bound by", "Time", "Findings", text_columns=3)
    for number, launch in enumerate(launches, 1):
        cells = printable(launch.kernel), launch.bound_by or "", _duration(launch)
        result.add_row(str(number), *cells, str(len(launch.findings) or ""))
    if all(launch.completed for launch in launches):
        result.add_row("", "all", "", _duration(in_series("", launches)), style="bold")
    return result


def _by_kernel(launches: Sequence[Launch]) -> Table:
    """The kernel that takes the most time comes first."""
    kernels: defaultdict[str, list[Launch]] = defaultdict(list)
    for launch in launches:
        kernels[launch.kernel].append(launch)
    unit = "us" if any(launch.time_us for launch in launches) else "cycles"
    times = {
        name: [x.time_us or x.cycles for x in group if x.completed] or [0]
        for name, group in kernels.items()
    }
    total = sum(map(sum, times.values()))
    result = table(
        "Kernel", "Launches", "Shortest", "Longest", f"Total {unit}", "Share", "Findings"
    )
    for name, each in sorted(times.items(), key=lambda item: -sum(item[1])):
        found = {(x.kind, x.locations) for launch in kernels[name] for x in launch.findings}
        figures = (f"{x:,.2f}" for x in (min(each), max(each), sum(each)))
        share = percent(sum(each), total)
        result.add_row(
            printable(name), f"{len(kernels[name]):,}", *figures, share, str(len(found) or "")
        )
    result.add_row("all", f"{len(launches):,}", "", "", f"{total:,.2f}", style="bold")
    return result
