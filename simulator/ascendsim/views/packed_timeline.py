"""A timeline as compact data, which the page's script draws (templates/lanes.js reads it).

A *bar* is a span of one pipe. The bars of a core are columns of small numbers, compressed together,
so the page unpacks only the cores that it shows. What bars have in common is in tables: a *label*
is a name, the operands and a *site*, and a site is a chain of source lines.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Instruction, Move, Pipe
from ascendsim.isa.vector import VectorCall
from ascendsim.report.bottleneck import ROLES
from ascendsim.report.model import Launch
from ascendsim.source import Location, callers_of
from ascendsim.timing.critical_path import Link, critical_path
from ascendsim.timing.steps import WHILE_ACTIVE, Cause, Step, numbered_flag
from ascendsim.timing.timeline import CoreLanes, Lane, Span
from ascendsim.views.selection import (
    Selection,
    Wish,
    by_interest,
    named_cores,
    select,
    span_name,
    timeline_of,
)
from ascendsim.views.text import place, size, source_line

_MOST_STEPS = 2_000_000
_SHOWN_CORES = 6  # at first
_RELEASED = (Cause.FLAG_WAIT, Cause.CROSS_CORE)
_SOURCE_CHARACTERS = 200


class PackedTimeline(NamedTuple):
    """`data` is JSON that may stand inside a script element, or empty if nothing is selected.
    `lines` are all that its bars name. `note` says what it leaves out."""

    data: str
    lines: list[Location]
    note: str


def pack(launch: Launch, wish: Wish, room_bytes: int) -> PackedTimeline:
    """As much of the wish as fits. Cores and a window that are both named are never cut."""
    steps = min(timeline_of(launch).recording.length, _MOST_STEPS)
    while not (selection := select(launch, wish, steps)).is_empty:
        packed = _Packer(launch, selection).pack()
        is_least = wish.window_us and (wish.cores or len(selection.cores) == 1)
        if len(packed.data) <= room_bytes or is_least or not steps:
            return packed
        steps = int(steps * 0.8 * room_bytes / len(packed.data))
    return PackedTimeline("", [], selection.note)


def compressed(value: object) -> str:
    """As the script's `unpack` reads it."""
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


class _Packer:
    def __init__(self, launch: Launch, selection: Selection):
        self._launch, self._selection = launch, selection
        self._timeline = timeline_of(launch)
        self._lanes = {lane: number for number, lane in enumerate(self._timeline.lanes())}
        self._lines: dict[Location, int] = {}
        self._sites: dict[tuple[int, ...], int] = {}
        self._labels: dict[tuple[str, str, int, Cause | None], int] = {}
        self._known: dict[tuple[Step, bool, Cause | None], int] = {}
        links = critical_path(self._timeline)
        self._path = [x for x in links if x.end > selection.start and x.start < selection.end]
        self._critical = {(link.lane, link.place) for link in self._path}

    def pack(self) -> PackedTimeline:
        launch, selection = self._launch, self._selection
        reasons = named_cores(launch)
        bars = {core: self._core(core) for core in selection.cores}
        used = {core: labels for core, (_, labels) in bars.items()}
        shown = [core for core in by_interest(launch) if core in bars]
        if len(shown) > _SHOWN_CORES:
            shown = [core for core in shown if core.name in reasons] or shown
        tables = {
            "path": self._path_columns(),
            "range": [selection.start, selection.end],
            "cyclesPerUs": self._timeline.soc.clock_mhz,
            "stalls": WHILE_ACTIVE,
            "roles": ROLES,
            "cores": [
                {"name": x.name, "why": reasons.get(x.name, ""), "labels": used.get(x)}
                for x in self._timeline.cores
            ],
            "shown": sorted(core.number for core in shown[:_SHOWN_CORES]),
            "lanes": [(lane.core.number, lane.pipe.name) for lane in self._lanes],
            "labels": list(self._labels),
            "sites": list(self._sites),
            "lines": [
                (place(line).rpartition(":")[0], line.line, source_line(line)[:_SOURCE_CHARACTERS])
                for line in self._lines
            ],
        }
        blobs = {core.number: blob for core, (blob, _) in bars.items()}
        data = json.dumps({"tables": compressed(tables), "cores": blobs})
        return PackedTimeline(data, list(self._lines), selection.note)

    def _core(self, core: CoreLanes) -> tuple[str, list[int]]:
        """Its bars by lane, and the labels that they use."""
        lanes = {self._lanes[lane]: self._columns(lane) for lane in core.lanes.values()}
        used = {label for columns in lanes.values() for label in columns.get("label", ())}
        return compressed({n: columns for n, columns in lanes.items() if columns}), sorted(used)

    def _spans(self, lane: Lane) -> Iterator[Span]:
        """Whole, even at the edges of the window."""
        for span in lane.spans():
            if span.start >= self._selection.end:
                return
            if span.end > max(span.start, self._selection.start):
                yield span

    def _columns(self, lane: Lane) -> dict[str, list[int]]:
        """`before` and `after` reach to the ends of the whole instruction. A wait has the lane and
        the label of its set, and how long before the wait's end that ran. Columns of zeros are
        left out."""
        spans = list(self._spans(lane))
        columns: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(spans))
        gaps, lengths, labels = columns["gap"], columns["length"], columns["label"]
        last = 0
        for n, span in enumerate(spans):
            start, end, i, cause = span
            gaps[n], lengths[n], labels[n] = start - last, end - start, self._label(lane, span)
            last = end
            if cause in _RELEASED:
                setter, at = self._timeline.releaser(lane, i)
                columns["setLane"][n] = self._lanes[setter] + 1
                columns["setLabel"][n] = self._label(setter, Span(0, 0, at))
                columns["setAgo"][n] = end - setter.drained(at)
            elif cause is None:
                if (lane, i) in self._critical:
                    columns["critical"][n] = 1
                if lane.pipe is not Pipe.S:
                    first, done = lane.whole(i)
                    columns["before"][n], columns["after"][n] = start - first, done - end
                    for stall, cycles in lane.lost(i):
                        columns[stall][n] = cycles
        return {name: x for name, x in columns.items() if any(x) or (x and name == "label")}

    def _path_columns(self) -> dict[str, list[int]]:
        """The links of one instruction, or of one line's scalar work, are one bar."""
        bars: list[tuple[Link, int]] = []
        for link in self._path:
            label = self._label(link.lane, Span(link.start, link.end, link.place))
            before, its_label = bars[-1] if bars else (link, -1)
            is_same = link.place == before.place or link.lane.pipe is Pipe.S
            if link.lane is before.lane and label == its_label and is_same:
                link = link._replace(start=bars.pop()[0].start)
            bars.append((link, label))
        ends = [0, *(link.end for link, _ in bars)]
        return {
            "gap": [link.start - end for (link, _), end in zip(bars, ends, strict=False)],
            "length": [link.end - link.start for link, _ in bars],
            "label": [label for _, label in bars],
            "lane": [self._lanes[link.lane] for link, _ in bars],
        }

    def _label(self, lane: Lane, span: Span) -> int:
        step = lane.steps[span.place]
        is_set = span.start == span.end
        key = step, lane.pipe is Pipe.S and not is_set, span.cause
        if (label := self._known.get(key)) is None:
            site = lane.site(span.place)
            chain = tuple(
                self._lines.setdefault(each, len(self._lines))
                for each in (site, *callers_of(site))
                if each.line
            )
            name, operands = self._words(lane, span)
            entry = name, operands, self._sites.setdefault(chain, len(self._sites)), span.cause
            label = self._labels.setdefault(entry, len(self._labels))
            if site is step.site:  # else the step has no line of its own
                self._known[key] = label
        return label

    def _words(self, lane: Lane, span: Span) -> tuple[str, str]:
        step, dialect = lane.steps[span.place], self._launch.dialect
        name = span_name(lane, span, dialect)
        if span.cause is Cause.QUEUE_FULL:
            return name, f"the queue of {Pipe(step.pipe).name}"
        if lane.pipe is Pipe.S and span.cause is None and span.end > span.start:
            return name, ""
        if step.channel or step.names:
            counter = dialect.spell_message(step.channel.name if step.channel else step.names[0])
            return name if span.cause else "signal", counter
        if step.flag and not step.is_work:
            flag = dialect.spell_message(str(numbered_flag(step.flag)))
            return name if span.cause else dialect.spell_name("set_flag"), flag
        return name, _operands(step.instruction)


def _operands(instruction: Instruction | None) -> str:
    match instruction:
        case Mmad(m=m, n=n, k=k):
            return f"m {m}, n {n}, k {k}, {instruction.a.dtype}"
        case Move(src=src, dst=dst):
            return f"{src.base.space.name} → {dst.base.space.name}, {size(src.size_bytes)}"
        case VectorCall():
            repeats = instruction.workload.repeats
            return f"{repeats:,} repeat{'s' * (repeats != 1)}"
    return ""
