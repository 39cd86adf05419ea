"""A Chrome trace in the conventions of the vendor's simulator, for Perfetto or MindStudio Insight.

Flags that held nobody up are left out. MindStudio Insight keeps a B/E pair only if it is named
SET_FLAG or WAIT_FLAG. It matches the two ends by their `id`, and finds their arrow by it too.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

from ascendsim.dialect import Dialect
from ascendsim.isa.instruction import Pipe
from ascendsim.report.model import Launch
from ascendsim.source import callers_of
from ascendsim.timing.steps import Cause, Step, numbered_flag
from ascendsim.timing.timeline import Lane, Span
from ascendsim.views.selection import (
    Selection,
    Wish,
    core_kind,
    cycles_per_us,
    select,
    span_name,
    timeline_of,
)

Event = dict[str, Any]

_MOST_STEPS = 150_000  # some 40 MB, which a browser still opens at once
_LEAST_STEPS = 2_000  # of each launch, however many there are
_LANES = {
    Pipe.S: ("SCALAR", "startup"),
    Pipe.V: ("VECTOR", "rail_idle"),
    Pipe.M: ("CUBE", "rail_response"),
    Pipe.MTE1: ("MTE1", "thread_state_runnable"),
    Pipe.MTE2: ("MTE2", "yellow"),
    Pipe.MTE3: ("MTE3", "rail_animation"),
    Pipe.FIX: ("FIXP", "thread_state_unknown"),
}
_IN_FLAGS = {pipe: "VEC" if pipe is Pipe.V else name for pipe, (name, _) in _LANES.items()}
_WAIT_COLOUR = "grey"
_RELEASED = (Cause.FLAG_WAIT, Cause.CROSS_CORE)


def chrome_trace(launches: Sequence[Launch], wish: Wish | None = None) -> tuple[str, list[str]]:
    """The file's text, and notes on what it leaves out. Launches follow each other in time."""
    ended = [launch for launch in launches if launch.completed]
    most_steps = max(_MOST_STEPS // max(len(ended), 1), _LEAST_STEPS)
    events: list[str] = []
    notes: dict[str, None] = {}
    flows, offset_ns = count(1), 0
    for launch in ended:
        selection = select(launch, wish or Wish(), most_steps)
        writer = _Writer(launch, selection, offset_ns, flows)
        events += (json.dumps(event, separators=(",", ":")) for event in writer.events())
        offset_ns = writer.nanoseconds(launch.cycles)
        if selection.note:
            notes[f"{launch.kernel}: {selection.note}"] = None
        if launch.time_us is None:
            notes[f"No clock is known for {launch.soc}, so a cycle is drawn as 1 ns."] = None
    if len(ended) < len(launches):
        notes["A launch that an error stopped has no times, and is left out."] = None
    head = {
        "displayTimeUnit": "ns",
        "profilingType": "op",
        "schemaVersion": 1,
        "otherData": {"notes": list(notes)},
    }
    body = ",\n".join(events)
    return f'{json.dumps(head)[:-1]}, "traceEvents": [\n{body}\n]}}\n', list(notes)


@dataclass(slots=True)
class _Slice:
    """A span as it is drawn. `flag` names it if it is a set or a wait; the two share `pair`."""

    span: Span
    flag: str = ""
    pair: int = 0
    category: str = ""  # of a wait's arrow
    first_ns: int = 0
    last_ns: int = 0
    ended_by: "_Slice | None" = None
    arrows: tuple[tuple[str, "_Slice"], ...] = ()  # which end of which wait's arrow


class _Writer:
    def __init__(self, launch: Launch, selection: Selection, offset_ns: int, flows: Iterator[int]):
        self._launch, self._selection, self._offset_ns = launch, selection, offset_ns
        self._timeline, self._flows = timeline_of(launch), flows
        self._ns_per_cycle = 1000 / cycles_per_us(self._timeline)
        self._places: dict[Lane, Event] = {}
        for core in selection.cores:
            block, sub_block = core_kind(core, self._timeline)
            pid = (
                f"core{block}.{sub_block.replace('cube', 'cubecore').replace('vector', 'veccore')}"
            )
            for lane in core.lanes.values():
                self._places[lane] = {"pid": pid, "tid": _LANES[lane.pipe][0]}

    def nanoseconds(self, cycle: int) -> int:
        """Whole ones, so that rounding never makes neighbours overlap."""
        return self._offset_ns + round(cycle * self._ns_per_cycle)

    def events(self) -> Iterator[Event]:
        launch = self._launch
        about = {"soc": launch.soc, "cycles": launch.cycles, "bound_by": launch.bound_by}
        place = {"pid": "launches", "tid": "ALL"}
        whole = _extent(self.nanoseconds(0), self.nanoseconds(launch.cycles))
        yield {"name": launch.kernel, **place, **whole, "args": about}
        lanes: dict[Lane, list[_Slice]] = {lane: [] for lane in self._places}
        for lane in lanes:
            self._add_slices(lane, lanes)
        for slices in lanes.values():
            self._lay_out(slices)
        # Perfetto points an arrow at the slice that begins later, so it cannot end in the wait.
        for wait, released in (pair for slices in lanes.values() for pair in pairwise(slices)):
            if wait.ended_by and wait.ended_by.first_ns < released.first_ns:
                wait.ended_by.arrows += (("s", wait),)
                released.arrows += (("t", wait),)
        for lane, slices in lanes.items():
            for each in slices:
                yield from self._events(lane, each)

    def _add_slices(self, lane: Lane, lanes: dict[Lane, list[_Slice]]) -> None:
        """A lane's own, and the sets that end its waits."""
        for span in self._selection.spans(lane):
            if span.cause not in _RELEASED:
                lanes[lane].append(_Slice(span))
                continue
            setter, i = self._timeline.releaser(lane, span.place)
            category = f"{_LANES[setter.pipe][0]}To{_LANES[lane.pipe][0]}"
            wait = _Slice(span, "WAIT_FLAG", next(self._flows), category)
            lanes[lane].append(wait)
            cycle = setter.drained(i)
            if setter in lanes and self._selection.start <= cycle <= span.end:
                wait.ended_by = _Slice(Span(cycle, cycle, i), "SET_FLAG", wait.pair)
                lanes[setter].append(wait.ended_by)

    def _lay_out(self, slices: list[_Slice]) -> None:
        """Perfetto counts in nanoseconds, and puts ends before all else of the same time. So no
        slice may be empty: a set takes its nanosecond from the slice after it."""
        slices.sort(key=lambda each: each.span[:2])
        free_ns = 0
        for each in slices:
            each.first_ns = max(self.nanoseconds(each.span.start), free_ns)
            each.last_ns = free_ns = max(self.nanoseconds(each.span.end), each.first_ns + 1)

    def _events(self, lane: Lane, piece: _Slice) -> Iterator[Event]:
        span, place, start = piece.span, self._places[lane], piece.first_ns / 1000
        dialect = self._launch.dialect
        args = _arguments(lane, span, dialect)
        flag: Event = {"name": piece.flag, "id": piece.pair}
        if piece.flag:
            head = {**flag, "ph": "B", "ts": start, "cname": _WAIT_COLOUR}
            args |= {span.cause.value: args["cycles"]} if span.cause else {}
        else:
            if span.cause is None and lane.pipe is not Pipe.S:
                args |= {cause.value: cycles for cause, cycles in lane.lost(span.place) if cycles}
            colour = _WAIT_COLOUR if span.cause else _LANES[lane.pipe][1]
            extent = _extent(piece.first_ns, piece.last_ns)
            head = {"name": span_name(lane, span, dialect), **extent, "cname": colour}
        yield {**head, **place, "args": args}
        for end, wait in piece.arrows:
            arrow = {"name": "flow", "cat": wait.category, "id": wait.pair}
            yield {**arrow, "ph": end, "ts": start, **place}
        if piece.flag:
            yield {**flag, "ph": "E", "ts": piece.last_ns / 1000, **place}


def _extent(first_ns: int, last_ns: int) -> Event:
    return {"ph": "X", "ts": first_ns / 1000, "dur": (last_ns - first_ns) / 1000}


def _arguments(lane: Lane, span: Span, dialect: Dialect) -> Event:
    is_issue = lane.pipe is Pipe.S and span.cause is None and span.end > span.start
    detail = "" if is_issue else _detail(lane.steps[span.place], dialect)
    site = lane.site(span.place)
    stack = "\n".join(map(str, (site, *callers_of(site))))
    return {"code": stack, "detail": detail, "cycles": span.end - span.start}


def _detail(step: Step, dialect: Dialect) -> str:
    if step.channel or step.names:
        return dialect.spell_message(step.channel.name if step.channel else step.names[0])
    if not step.is_work and step.flag:
        src, dst, number = numbered_flag(step.flag)
        return f"PIPE:{_IN_FLAGS[src]},TRIGGERPIPE:{_IN_FLAGS[dst]},FLAGID:{number},"
    if step.instruction is None:
        return ""
    return "".join(
        f"{role}:{each.base.space.name}+{each.base.address:#x}[{each.size_bytes}],"
        for role, footprints in (("DST", step.instruction.writes), ("SRC", step.instruction.reads))
        for each in footprints[:3]
    )
