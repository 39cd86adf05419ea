"""One HTML file that works offline, and a launch's view in a notebook.

Jinja fills the templates, escaping all text. Plotly's script is embedded, and draws the charts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ascendsim.dialect import Dialect
from ascendsim.explain.buffers import BufferMap
from ascendsim.isa.operands import BLOCK_BYTES, Space, capacity_bytes
from ascendsim.report.model import Launch, site_of
from ascendsim.report.summary import summarise
from ascendsim.source import UNKNOWN, Location, callers_of, way_out
from ascendsim.source_text import line_text
from ascendsim.timing.timeline import Timeline
from ascendsim.views import TEMPLATES, charts, comparison, lines
from ascendsim.views.selection import Wish, select
from ascendsim.views.text import percent, place, printable, size, source_line

_MOST_STEPS = 100_000  # in the timelines of a page together: about 2 MB beside Plotly's 5
_MOST_CORES = 4
_MOST_SECTIONS = 24
_MOST_BUFFERS = 24  # listed of each memory
_CONTEXT_LINES = 3
_PATH_LINES = 8


class SourceLine(NamedTuple):
    """`marks` name the findings and the advice that concern it. `callers` led to its stalls."""

    number: int
    text: str
    figures: lines.Line
    marks: list[str]
    after_gap: bool
    callers: list[Location]


def page(runs: Sequence[Sequence[Launch]], wish: Wish | None = None) -> str:
    """The page for the launches of one run, or of one run on each of several chips."""
    from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

    launches = [launch for run in runs for launch in run]
    shown = [x for run in runs for x in lines.representative(list(run), lines.LISTED_LAUNCHES)]
    shown = shown[:_MOST_SECTIONS]
    sections = [_section(launch, wish or Wish(), _MOST_STEPS // len(shown)) for launch in shown]
    is_drawn = any(section["figures"] for section in sections)
    return (
        _templates()
        .get_template("page.html")
        .render(
            title=", ".join(dict.fromkeys(launch.kernel for launch in shown)) or "No launch",
            sections=sections,
            launches=launches,
            comparisons=list(_comparisons([run for run in runs if run])),
            plotly=get_plotlyjs() if is_drawn else "",
        )
    )


def notebook_view(launch: Launch) -> str:
    """In a frame, so that neither page nor notebook restyles the other. Without a timeline the
    view needs no script, and stays small enough to be saved with the notebook."""
    if launch.timeline is not None:
        html, sandbox = page([[launch]]), "allow-scripts allow-downloads"
    else:
        section = {**_section(launch, Wish(), 0), "figures": {}}
        template = _templates().get_template("page.html")
        html = template.render(
            title=launch.kernel, sections=[section], launches=[launch], comparisons=[], plotly=""
        )
        sandbox = ""
    style = "width: 100%; height: 640px; border: 1px solid #d5dae1; resize: vertical"
    return f'<iframe sandbox="{sandbox}" style="{style}" srcdoc="{escape(html)}"></iframe>'


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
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
    }
    environment.globals |= {
        "duration": lines.duration,
        "effect": lines.effect,
        "colours": charts.COLOURS,
    }
    return environment


def _section(launch: Launch, wish: Wish, most_steps: int) -> dict[str, Any]:
    figures: dict[str, charts.Figure | None] = {}
    note, memories = "", []
    if launch.completed and launch.cores:
        figures["pipes"], figures["cores"] = charts.pipes(launch), charts.cores(launch)
        figures["traffic"] = charts.traffic(launch)
    if (timeline := launch.timeline) is not None:
        selection = select(launch, wish, most_steps, _MOST_CORES)
        figures["timeline"], note = charts.timeline_data(launch, selection), selection.note
        figures["roofline"] = charts.roofline(launch, timeline)
        memories = list(_memories(timeline, launch.dialect))
    return {
        "launch": launch,
        "figures": {name: figure for name, figure in figures.items() if figure},
        "timeline_note": note,
        "without_advice": lines.without_advice(launch),
        "path": launch.critical_path["lines"][:_PATH_LINES] if launch.critical_path else [],
        "memories": memories,
        "files": _annotated(launch),
    }


def _memories(timeline: Timeline, dialect: Dialect) -> Iterator[dict[str, Any]]:
    soc = timeline.soc
    for space, buffers in sorted(
        BufferMap(timeline.recording, dialect).by_space.items(), reverse=True
    ):
        yield {
            "name": space.name,
            "capacity": capacity_bytes(space, soc),
            "buffers": buffers[:_MOST_BUFFERS],
            "unlisted": max(len(buffers) - _MOST_BUFFERS, 0),
            "banks": soc.banks if space is Space.UB else None,
            "block_bytes": BLOCK_BYTES,
        }


def _annotated(launch: Launch) -> dict[str, list[SourceLine]]:
    """The lines that ran or are named, with a few around each; the weightiest file first."""
    figures = lines.by_line(launch)
    marks: defaultdict[Location, list[str]] = defaultdict(list)
    for finding in launch.findings:
        for site in dict.fromkeys(finding.locations):
            marks[site].append(f"{finding.severity}: {finding.kind}")
        for caller in dict.fromkeys(x for site in finding.locations for x in way_out(site)):
            marks[caller].append(f"leads to {finding.severity}: {finding.kind}")
    for number, advice in enumerate(launch.advice or (), 1):
        for site in advice["locations"]:
            marks[site].append(f"advice {number}")
    by_cycles = sorted(launch.lines, key=lambda line: sum(line["stalls"].values()))
    stalled = {site: site for site in map(site_of, by_cycles)}  # with the heaviest pipe's callers
    callers = [caller for site in stalled.values() for caller in way_out(site)]
    wanted: defaultdict[str, set[int]] = defaultdict(set)
    weight: Counter[str] = Counter()
    for site in (each for each in (*figures, *marks, *callers) if line_text(each)):
        wanted[site.file].update(range(site.line - _CONTEXT_LINES, site.line + _CONTEXT_LINES + 1))
        weight[site.file] += figures[site].critical.total() if site in figures else 0
    return {
        place(Location(file, 0)).removesuffix(":0"): [
            SourceLine(
                number,
                printable(text.rstrip().expandtabs(4)),
                figures.get(Location(file, number), lines.Line()),
                marks[Location(file, number)],
                number - 1 not in wanted[file],
                way_out(stalled.get(Location(file, number), UNKNOWN)),
            )
            for number in sorted(wanted[file])
            if (text := line_text(Location(file, number)))
        ]
        for file, _ in weight.most_common()
    }


def _comparisons(runs: Sequence[Sequence[Launch]]) -> Iterator[dict[str, Any]]:
    if len(runs) < 2:
        return
    names = [run[0].soc for run in runs]
    for group in comparison.matched([summarise(run) for run in runs])[: lines.LISTED_LAUNCHES]:
        rows = [row for row in comparison.rows(group) if row.cells != names]
        yield {"title": comparison.title(group), "names": names, "rows": rows}
