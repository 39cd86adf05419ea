"""The charts of the HTML page, as Plotly figures in plain data.

Plotly reads tags in its labels, so all text of the user's is escaped here.
"""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from ascendsim.explain.counters import count
from ascendsim.isa.instruction import Pipe
from ascendsim.report.accounting import used_pipes
from ascendsim.report.model import Launch
from ascendsim.source import Location, callers_of, way_out
from ascendsim.timing.critical_path import Link, critical_path
from ascendsim.timing.steps import WHILE_ACTIVE, Cause
from ascendsim.timing.timeline import Lane, Span, Timeline
from ascendsim.views.selection import Selection, cycles_per_us, span_name, timeline_of
from ascendsim.views.text import size, source_line

Figure = dict[str, Any]

COLOURS = {
    "busy": "#2f6fb3",
    "idle": "#eceff3",
    "critical path": "#111827",
    Cause.UB_BANK: "#d1342f",
    Cause.UB_PORT: "#a23ab5",
    Cause.L1_BANK: "#e0569b",
    Cause.MEMORY_CONTENTION: "#f08a24",
    Cause.FLAG_WAIT: "#b4bdc9",
    Cause.QUEUE_FULL: "#d9cfae",
    Cause.BARRIER: "#8a7a5c",
    Cause.CROSS_CORE: "#3aa6a0",
}
_KINDS = list(COLOURS)
_SOURCE_CHARACTERS = 90


def _figure(data: list[Figure], **layout: Any) -> Figure:
    plain = {
        "margin": {"l": 60, "r": 16, "t": 30, "b": 44},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
    }
    return {"data": data, "layout": plain | layout}


def _bars(name: str, labels: Sequence[str], values: Sequence[float], **more: Any) -> Figure:
    return {"type": "bar", "orientation": "h", "name": name, "y": labels, "x": values} | more


def pipes(launch: Launch) -> Figure:
    used = used_pipes(launch)
    parts = {"busy": [x["busy_cycles"] for x in used.values()]}
    parts |= {cause: [x["stalls"][cause] for x in used.values()] for cause in Cause}
    parts["idle"] = [x["idle_cycles"] for x in used.values()]
    data = [
        _bars(
            name,
            list(used),
            [n / x["total_cycles"] for n, x in zip(cycles, used.values(), strict=True)],
            customdata=cycles,
            marker={"color": COLOURS[name]},
            hovertemplate="%{y}: %{x:.1%}, %{customdata:,} cycles",
        )
        for name, cycles in parts.items()
        if any(cycles)
    ]
    axis = {"tickformat": ".0%", "range": [0, 1], "title": {"text": "share of all cores' time"}}
    return _figure(data, barmode="stack", xaxis=axis, yaxis={"autorange": "reversed"})


def cores(launch: Launch) -> Figure:
    """When each core runs, which shows late starts and uneven work."""
    starts = [core["start_cycle"] for core in launch.cores]
    bars = {
        "type": "bar",
        "x": [core["name"] for core in launch.cores],
        "base": starts,
        "y": [core["end_cycle"] - core["start_cycle"] for core in launch.cores],
        "customdata": [core["end_cycle"] for core in launch.cores],
        "marker": {"color": COLOURS["busy"]},
        "hovertemplate": "%{x}: cycles %{base:,} to %{customdata:,}<extra></extra>",
    }
    return _figure([bars], yaxis={"title": {"text": "cycle"}, "rangemode": "tozero"})


def traffic(launch: Launch) -> Figure:
    hbm = launch.memory["HBM"]
    paths = {"HBM->L2": hbm["read_bytes"], "L2->HBM": hbm["write_bytes"]} | launch.path_bytes
    bars = _bars(
        "",
        [name.replace("->", " → ") for name in paths],
        [each / 2**20 for each in paths.values()],
        text=[size(each) for each in paths.values()],
        marker={"color": COLOURS["busy"]},
        hoverinfo="skip",
    )
    axis = {"autorange": "reversed", "automargin": True}
    return _figure([bars], xaxis={"title": {"text": "MiB"}}, yaxis=axis)


def roofline(launch: Launch, timeline: Timeline) -> Figure | None:
    """Of the Cube if it is used, else of the Vector unit at one repeat a cycle."""
    soc, counters = timeline.soc, [count(core) for core in timeline.cores]
    macs = sum(each.tallies[Pipe.M].macs.total() for each in counters)
    if launch.cube_peak_share:
        unit, operations = "Cube", 2 * macs
        peak = operations / launch.cycles / launch.cube_peak_share
    elif operations := sum(each.vector_operations for each in counters):
        unit, repeats = "Vector", sum(each.vector_repeats for each in counters)
        peak = operations / repeats * soc.cores.with_vector_unit
    else:
        return None
    scale, rate = (soc.clock_mhz / 1e6, "TOP/s") if soc.clock_mhz else (1, "operations a cycle")
    levels = {"HBM": soc.hbm_peak_bytes_per_cycle, "L2": soc.l2.bytes_per_cycle}
    moved = {x: launch.memory[x]["read_bytes"] + launch.memory[x]["write_bytes"] for x in levels}
    marks = [peak / each for each in levels.values()] + [
        operations / n for n in moved.values() if n
    ]
    low, high = min(marks) / 4, max(marks) * 4
    data: list[Figure] = []
    for (level, bandwidth), colour in zip(levels.items(), ("#d1342f", "#2f6fb3"), strict=True):
        x, y = [low, peak / bandwidth, high], [low * bandwidth * scale, peak * scale, peak * scale]
        data.append(
            {"name": f"{level} roof", "x": x, "y": y, "mode": "lines", "line": {"color": colour}}
        )
        if moved[level]:
            point = {"x": [operations / moved[level]], "y": [operations / launch.cycles * scale]}
            marker = {
                "color": colour,
                "size": 11,
                "symbol": "circle" if level == "HBM" else "diamond",
            }
            data.append({"name": f"by {level} bytes", "mode": "markers", "marker": marker} | point)
    return _figure(
        data,
        xaxis={"type": "log", "dtick": 1, "title": {"text": "operations a byte"}},
        yaxis={
            "type": "log",
            "dtick": "D2",
            "minorloglabels": "complete",
            "title": {"text": f"{unit}, {rate}"},
        },
    )


def timeline_data(launch: Launch, selection: Selection) -> Figure:
    """Spans as flat lists of (gap since the last, length, kind, label), which the page draws."""
    timeline = timeline_of(launch)
    labels: dict[tuple[str, Location, tuple[Location, ...]], int] = {}

    def row(name: str, entries: Sequence[tuple[Lane, Span, str, str]]) -> Figure:
        flat, last = [], 0
        for lane, span, kind, what in entries:
            site = lane.site(span.place)
            label = labels.setdefault((what, site, callers_of(site)), len(labels))
            flat += [span.start - last, span.end - span.start, _KINDS.index(kind), label]
            last = span.end
        return {"name": name, "spans": flat}

    path = [
        (lane, Span(start, end, i), "critical path", f"{lane.core.name} {lane.pipe.name}")
        for lane, i, _, start, end in _joined(critical_path(timeline), selection)
    ]
    rows = [row("critical path", path)]
    for lane in (lane for core in selection.cores for lane in core.lanes.values() if lane.steps):
        entries = [
            (lane, piece, kind, span_name(lane, span, launch.dialect))
            for span in selection.spans(lane)
            for piece, kind in _pieces(lane, span)
            if piece.end > piece.start
        ]
        rows.append(row(f"{lane.core.name} {lane.pipe.name}", entries))
    return {
        "rows": rows,
        "labels": [_label(what, site) for what, site, _ in labels],
        "kinds": [
            {"name": name, "colour": COLOURS[name], "waits": name in set(Cause) - set(WHILE_ACTIVE)}
            for name in _KINDS
        ],
        "range": [selection.start, max(selection.end, selection.start + 1)],
        "cyclesPerUnit": cycles_per_us(timeline) if launch.time_us else 1,
        "unit": "us" if launch.time_us else "cycles",
    }


def _joined(links: Sequence[Link], selection: Selection) -> list[Link]:
    """Those in view, with neighbours of one line and pipe as one."""
    result: list[Link] = []
    for link in (x for x in links if x.end > selection.start and x.start < selection.end):
        last = result[-1] if result else None
        if (
            last
            and last.lane is link.lane
            and last.lane.site(last.place) == link.lane.site(link.place)
        ):
            result[-1] = last._replace(end=link.end)
        else:
            result.append(link)
    return result


def _pieces(lane: Lane, span: Span) -> list[tuple[Span, str]]:
    """The stalls within an instruction are drawn at its end."""
    pieces: list[tuple[Span, str]] = []
    end = span.end
    for cause, cycles in lane.lost(span.place) if lane.pipe and not span.cause else ():
        start = max(end - cycles, span.start)
        pieces.insert(0, (span._replace(start=start, end=end), cause))
        end = start
    return [(span._replace(end=end), span.cause or "busy"), *pieces]


def _label(what: str, site: Location) -> str:
    parts = what, f"{Path(site.file).name}:{site.line}", source_line(site)[:_SOURCE_CHARACTERS]
    callers = (f"from {Path(each.file).name}:{each.line}" for each in way_out(site))
    return "<br>".join(escape(part, quote=False) for part in (*parts, *callers) if part)
