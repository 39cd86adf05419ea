"""One HTML file that works offline, and a launch's view in a notebook.

Jinja fills the templates, escaping all text. Only the timeline and the choice of a launch need the
page's script.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ascendsim.dialect import Dialect
from ascendsim.explain.buffers import BufferMap
from ascendsim.isa.operands import BLOCK_BYTES, Space, capacity_bytes
from ascendsim.report.accounting import used_pipes
from ascendsim.report.bottleneck import ROLES
from ascendsim.report.model import Launch, site_of
from ascendsim.report.summary import summarise
from ascendsim.source import callers_of, way_out
from ascendsim.timing.timeline import Timeline
from ascendsim.views import TEMPLATES, charts, comparison, lines
from ascendsim.views.failure import Failure
from ascendsim.views.listing import listing, tone
from ascendsim.views.packed_timeline import PackedTimeline, compressed, pack
from ascendsim.views.selection import Wish
from ascendsim.views.text import percent, place, printable, size, source_line

_ROOM_BYTES = 9_000_000  # for the launches' rows and sections
_ROW_BYTES = 300
_PLAIN_SECTIONS = 12  # later ones are compressed, which also spares the browser their parsing
_LEAST_ROOM_BYTES = 100_000  # that a timeline gets, however many there are
_MOST_ROWS = 2_000  # beyond that, equal launches in a row share one
_MOST_COMPARED = 24  # launches whose figures stand side by side
_MOST_BUFFERS = 24  # listed of each memory
_NO_TIMELINE = PackedTimeline("", [], "")


class Entry(NamedTuple):
    """A launch in the table, or several equal ones in a row. Equal launches share the section of
    the first, whose number is `section`."""

    number: int
    last: int
    launch: Launch
    section: int


class KernelTotal(NamedTuple):
    """`slowest` is the entry of its longest launch, and `flagged` the first with findings."""

    slowest: Entry
    flagged: Entry | None
    launches: int
    cycles: int
    findings: int


def page(runs: Sequence[Sequence[Launch]], wish: Wish | None = None) -> str:
    return Page(runs, wish or Wish()).text()


class Page:
    """For the launches of one run, or of one run on each of several chips. They are numbered
    through, as they stand in the JSON report. `notes` say what the page leaves out."""

    def __init__(
        self, runs: Sequence[Sequence[Launch]], wish: Wish, failures: Sequence[Failure] = ()
    ):
        self._runs, self._failures = [run for run in runs if run], failures
        self._launches = [launch for run in runs for launch in run]
        self._entries = list(_entries(self._runs))
        self._sections: dict[int, Markup | str] = {}
        self._left_out = ""
        self.notes: list[str] = []
        self._fill(wish)

    def _fill(self, wish: Wish) -> None:
        """As many sections as there is room for. A timeline may take its share of what is left."""
        distinct = _by_interest([x for run in self._entries for x in run if x.section == x.number])
        room = _ROOM_BYTES - min(_ROW_BYTES * sum(map(len, self._entries)), _ROOM_BYTES // 2)
        steps = sum(_steps(each.launch) for each in distinct)
        notes: dict[str, None] = {}
        for number, _, launch, _ in distinct:
            if room < _LEAST_ROOM_BYTES:
                self._left_out = (
                    f"The page has room for the details of {len(self._sections):,} of "
                    f"{len(distinct):,} different launches: those with findings, the first of "
                    "each kernel, and the longest."
                )
                notes[self._left_out] = None
                break
            share = max(int(0.8 * room * _steps(launch) / max(steps, 1)), _LEAST_ROOM_BYTES)
            timeline = pack(launch, wish, share) if launch.timeline else _NO_TIMELINE
            if timeline.note and not (timeline.data and wish != Wish()):
                notes[f"{launch.kernel}: {timeline.note}"] = None
            section: Markup | str = _section(launch, timeline)
            if len(self._sections) >= _PLAIN_SECTIONS:
                section = compressed(section)
            self._sections[number] = section
            room, steps = room - len(section.encode()), steps - _steps(launch)
        self.notes = list(notes)

    def text(self) -> str:
        names = comparison.chip_names([run[0].soc for run in self._runs])
        compared = None
        if len(self._runs) > 1:
            compared = comparison.Comparison(names, [summarise(run) for run in self._runs])
        kernels = list(dict.fromkeys(launch.kernel for launch in self._launches))
        tables = [
            {"name": name, "launches": run, "entries": entries, "kernels": _kernels(entries)}
            for name, run, entries in zip(names, self._runs, self._entries, strict=True)
        ]
        if compared and len(self._launches) == len(self._runs):  # one table serves all chips
            entries = [entry for run in self._entries for entry in run]
            tables = [{"name": "", "launches": self._launches, "entries": entries}]
        return render(
            "page.html",
            title=", ".join(kernels[:3]) + " and more" * bool(kernels[3:]) or "No launch",
            failures=self._failures,
            compared=compared,
            runs=tables,
            stopped=[x for run in self._entries for x in run if not x.launch.completed],
            sections=self._sections,
            count=len(self._launches),
            left_out=self._left_out,
            has_script=len(self._launches) > 1 or any(x.timeline for x in self._launches),
        )


def comparison_page(compared: comparison.Comparison) -> str:
    return render("diff.html", title=" and ".join(compared.names), compared=compared)


def notebook_view(launch: Launch) -> str:
    """In a frame, so that neither page nor notebook restyles the other. Without a timeline the
    view needs no script."""
    sandbox = "allow-scripts" if launch.timeline else ""
    style = "width: 100%; height: 640px; border: 1px solid #8885; resize: vertical"
    return (
        f'<iframe sandbox="{sandbox}" style="{style}" srcdoc="{escape(page([[launch]]))}"></iframe>'
    )


def render(template: str, folder: Path = TEMPLATES, **values: Any) -> str:
    """A template of `folder` may build on those of the views."""
    return _templates(folder).get_template(template).render(values)


@cache
def _templates(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "size": size,
        "percent": percent,
        "place": place,
        "site": site_of,
        "callers": callers_of,
        "way_out": way_out,
        "source": source_line,
        "short": lambda site: f"{Path(site.file).name}:{site.line}",
        "whole": "{:,}".format,
        "prose": _prose,
        "tone": tone,
    }
    environment.globals |= {
        "lines": lines,
        "roles": ROLES,
        "title_of": comparison.title,
        "most_compared": _MOST_COMPARED,
    }
    return environment


def _prose(text: str) -> Markup:
    """What stands between backticks is code."""
    pieces = re.split(r"`([^`\n]+)`", "\n".join(map(printable, text.split("\n"))))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(x) if i % 2 else x for i, x in enumerate(pieces))


def _entries(runs: Sequence[Sequence[Launch]]) -> Iterator[list[Entry]]:
    seen: dict[tuple[str, str, int], list[Entry]] = {}
    is_long, numbers = sum(map(len, runs)) > _MOST_ROWS, count(1)
    for run in runs:
        entries = []
        for launch, number in zip(run, numbers, strict=False):
            alike = seen.setdefault((launch.kernel, launch.soc, launch.cycles), [])
            section = next((x.number for x in alike if x.launch == launch), number)
            entries.append(Entry(number, number, launch, section))
            alike += entries[-1:] * (section == number)
        if is_long:
            rows = (list(each) for _, each in groupby(entries, lambda entry: entry.section))
            entries = [each[0]._replace(last=each[-1].number) for each in rows]
        yield entries


def _by_interest(entries: Sequence[Entry]) -> list[Entry]:
    """Those that stopped, then the first of each kernel and of each set of findings, then the
    longest. The page opens with the first."""
    firsts = {
        (x.launch.kernel, x.launch.soc, *((f.kind, f.locations) for f in x.launch.findings)): x
        for x in entries[::-1]
    }
    numbers = {entry.number for entry in firsts.values()}

    def rank(entry: Entry) -> tuple[bool, bool, bool, int]:
        launch, is_later = entry.launch, entry.number not in numbers
        order = -launch.cycles if is_later else entry.number
        return launch.completed, is_later, not launch.open_findings, order

    return sorted(entries, key=rank)


def _kernels(entries: Sequence[Entry]) -> list[KernelTotal]:
    """The costliest first."""
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        by_name.setdefault(entry.launch.kernel, []).append(entry)
    totals = []
    for own in by_name.values():
        launches = [x.launch for x in own for _ in range(x.number, x.last + 1)]
        cycles, findings = sum(x.cycles for x in launches), sum(len(x.findings) for x in launches)
        slowest = max(own, key=lambda entry: entry.launch.cycles)
        flagged = next((entry for entry in own if entry.launch.findings), None)
        totals.append(KernelTotal(slowest, flagged, len(launches), cycles, findings))
    return sorted(totals, key=lambda total: -total.cycles)


def _steps(launch: Launch) -> int:
    return launch.timeline.recording.length if launch.timeline else 0


def _section(launch: Launch, packed: PackedTimeline) -> Markup:
    timeline, hbm = launch.timeline, launch.memory.get("HBM")
    traffic = {"HBM->L2": hbm["read_bytes"], "L2->HBM": hbm["write_bytes"]} if hbm else {}
    text = render(
        "launch.html",
        launch=launch,
        timeline=packed,
        pipes=used_pipes(launch),
        traffic=traffic | launch.path_bytes,
        roofline=timeline and charts.roofline(launch, timeline),
        memories=list(_memories(timeline, launch.dialect)) if timeline else [],
        files=listing(launch, packed.lines),
    )
    return Markup(text)


def _memories(timeline: Timeline, dialect: Dialect) -> Iterator[dict[str, Any]]:
    soc = timeline.soc
    for space, buffers in sorted(
        BufferMap(timeline.recording, dialect).by_space.items(), reverse=True
    ):
        yield {
            "name": space.name,
            "capacity": capacity_bytes(space, soc),
            "used": sum(buffer.size_bytes for buffer in buffers),
            "buffers": buffers[:_MOST_BUFFERS],
            "unlisted": max(len(buffers) - _MOST_BUFFERS, 0),
            "banks": soc.banks if space is Space.UB else None,
            "block_bytes": BLOCK_BYTES,
        }
