"""A Chrome trace in the conventions of the vendor's simulator, for Perfetto or MindStudio Insight.

Flags that held nobody up are left out.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from ascendsim.isa.instruction import Pipe
from ascendsim.report.model import Launch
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
_RELEASED = {Cause.FLAG_WAIT: "", Cause.CROSS_CORE: "CROSS_CORE_"}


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
        yield {"name": launch.kernel, **place, **self._extent(0, launch.cycles), "args": about}
        # Viewers nest events of equal time in the order of the file, so each lane is sorted.
        lanes: defaultdict[Lane, list[tuple[int, int, list[Event]]]] = defaultdict(list)
        for lane in self._places:
            for span in self._selection.spans(lane):
                if span.cause not in _RELEASED:
                    lanes[lane].append((span.start, span.end, [self._complete(lane, span)]))
                    continue
                setter, i = self._timeline.releaser(lane, span.place)
                cycle = setter.drained(i)
                is_shown = setter in self._places and self._selection.start <= cycle <= span.end
                flow = next(self._flows) if is_shown else None
                name = _RELEASED[span.cause]
                wait = self._pair(f"{name}WAIT_FLAG", lane, span, "t", flow)
                lanes[lane].append((span.start, span.end, wait))
                if is_shown:
                    raised = self._pair(f"{name}SET_FLAG", setter, Span(cycle, cycle, i), "s", flow)
                    lanes[setter].append((cycle, cycle, raised))
        for lane in self._places:
            for _, _, events in sorted(lanes[lane], key=lambda entry: entry[:2]):
                yield from events

    def _extent(self, start: int, end: int) -> Event:
        first, last = self.nanoseconds(start), self.nanoseconds(end)
        return {"ph": "X", "ts": first / 1000, "dur": (last - first) / 1000}

    def _complete(self, lane: Lane, span: Span) -> Event:
        args = _arguments(lane, span)
        if span.cause is None and lane.pipe is not Pipe.S:
            args |= {cause.value: cycles for cause, cycles in lane.lost(span.place) if cycles}
        return {
            "name": span_name(lane, span),
            **self._places[lane],
            **self._extent(span.start, span.end),
            "cname": _WAIT_COLOUR if span.cause else _LANES[lane.pipe][1],
            "args": args,
        }

    def _pair(self, name: str, lane: Lane, span: Span, end: str, flow: int | None) -> list[Event]:
        """A flag's two events, with one end of its arrow between them."""
        first, last = (self.nanoseconds(cycle) / 1000 for cycle in (span.start, span.end))
        common, args = {"name": name, **self._places[lane]}, _arguments(lane, span)
        arrow = {**common, "name": "flow", "cat": "flag", "ph": end, "id": flow, "ts": last}
        return [
            {**common, "ph": "B", "ts": first, "cname": _WAIT_COLOUR, "args": args},
            *([arrow] if flow else []),
            {**common, "ph": "E", "ts": last},
        ]


def _arguments(lane: Lane, span: Span) -> Event:
    is_issue = lane.pipe is Pipe.S and span.cause is None and span.end > span.start
    detail = "" if is_issue else _detail(lane.steps[span.place])
    return {"code": str(lane.site(span.place)), "detail": detail, "cycles": span.end - span.start}


def _detail(step: Step) -> str:
    if step.channel or step.names:
        return step.channel.name if step.channel else step.names[0]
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
