"""Which cores and which stretch of time a timeline view shows."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendsim.dialect import Dialect
from ascendsim.errors import InputError
from ascendsim.isa.instruction import Pipe
from ascendsim.report.accounting import cores_by_kind
from ascendsim.report.model import Launch
from ascendsim.timing.timeline import CoreLanes, Lane, Span, Timeline


class Wish(NamedTuple):
    """Cores by name or by number, and a window in microseconds from the start of each launch.
    Where no clock is known, the window is in thousands of cycles."""

    cores: tuple[str, ...] = ()
    window_us: tuple[float, float] | None = None

    @classmethod
    def parse(cls, cores: str | None, window: str | None) -> "Wish":
        names = tuple(name for name in re.split(r"[,\s]+", (cores or "").lower()) if name)
        for name in names if names or cores is None else [""]:
            if not re.fullmatch(r"(aic|aiv|core)?\d{1,5}|all", name, re.ASCII):
                raise InputError(
                    f"cores must be written like aiv0,aiv5 or 0,5 or all, not {cores!r}"
                )
        if window is None:
            return cls(names)
        try:
            first, last = window.split(":")
            start, end = float(first or 0), float(last or math.inf)
        except ValueError:
            start = end = 0
        if not 0 <= start < end:
            raise InputError(
                f"a window must be START:END in microseconds, like 10:25, not {window!r}"
            )
        return cls(names, (start, end))

    def check(self, launches: Sequence[Launch]) -> None:
        timelines = [launch.timeline for launch in launches if launch.timeline]
        for name in self.cores if timelines else ():
            if not any(_is_named(core, [name], each) for each in timelines for core in each.cores):
                last = timelines[0].cores[-1].name
                raise InputError(f"no launch has the core {name}; the first ends with {last}")


class Selection(NamedTuple):
    """`note` says what is left out, if anything is."""

    cores: list[CoreLanes]
    start: int
    end: int
    note: str

    @property
    def is_empty(self) -> bool:
        return all(max(x.start_cycle, self.start) >= min(x.end_cycle, self.end) for x in self.cores)

    def spans(self, lane: Lane) -> Iterator[Span]:
        """Cut to the window."""
        for span in lane.spans():
            if span.start > self.end:
                return
            if self.start <= span.start and span.end <= self.end:
                yield span
            elif span.end > self.start and span.start < self.end:
                yield span._replace(start=max(span.start, self.start), end=min(span.end, self.end))


def timeline_of(launch: Launch) -> Timeline:
    if launch.timeline is None:
        raise InputError(f"{launch.kernel} has no timeline: run it under simulate(timeline=True)")
    return launch.timeline


def cycles_per_us(timeline: Timeline) -> float:
    """Where no clock is known, a cycle is drawn as a nanosecond."""
    return timeline.soc.clock_mhz or 1000.0


def core_kind(core: CoreLanes, timeline: Timeline) -> tuple[int, str]:
    """The block and the sub-block that the vendor's tools would call this core."""
    cubes = sum(Pipe.M in each.lanes for each in timeline.cores)
    block, place = divmod(core.number, len(timeline.cores) // cubes if cubes else 1)
    return block, "cube0" if Pipe.M in core.lanes else f"vector{max(place - 1, 0)}"


def select(launch: Launch, wish: Wish, most_steps: int) -> Selection:
    """What was wished for. Beyond that, as many cores as fit in `most_steps`, those of the
    critical path first; and of a core that alone has more, its beginning."""
    timeline = timeline_of(launch)
    start, end = 0, launch.cycles
    if wish.window_us is not None:
        start, end = (round(min(x * cycles_per_us(timeline), end)) for x in wish.window_us)
    share = (end - start) / max(launch.cycles, 1)
    if wish.cores:
        cores = [core for core in timeline.cores if _is_named(core, wish.cores, timeline)]
    else:
        cores, room = [], float(most_steps)
        for core in by_interest(launch):
            room -= len(core.scalar.steps) * share
            if room < 0 and cores:
                break
            cores.append(core)
        cores.sort(key=lambda core: core.number)
    each = most_steps // max(len(cores), 1)
    if wish.window_us is None and sum(len(core.scalar.steps) for core in cores) > most_steps:
        end = min(core.scalar.free(each) for core in cores if len(core.scalar.steps) > each)
    selection = Selection(cores, start, end, _note(cores, start, end, launch, timeline))
    if wish != Wish() and selection.is_empty:
        return selection._replace(note=_why_empty(cores, timeline))
    return selection


def _is_named(core: CoreLanes, names: Sequence[str], timeline: Timeline) -> bool:
    return not {"all", core.name, str(core_kind(core, timeline)[0])}.isdisjoint(names)


def named_cores(launch: Launch) -> dict[str, str]:
    """The cores that the report speaks of, and why, the most telling first."""
    critical = launch.critical_path["cores"][::-1] if launch.critical_path else []
    reasons: dict[str, list[str]] = {name: [] for name in critical[:2]}
    for cores in cores_by_kind(launch).values():
        ends = sorted(cores, key=lambda core: core["end_cycle"])
        for core, word in ((ends[-1], "last"), (ends[0], "first")) if ends[1:] else ():
            reasons.setdefault(core["name"], []).append(f"ends {word}")
    for name in critical:
        reasons.setdefault(name, []).insert(0, "on the critical path")
    return {name: ", ".join(each) for name, each in reasons.items()}


def by_interest(launch: Launch) -> list[CoreLanes]:
    rank = {name: place for place, name in enumerate(named_cores(launch))}
    return sorted(timeline_of(launch).cores, key=lambda core: rank.get(core.name, len(rank)))


def _unit(timeline: Timeline) -> str:
    return "us" if timeline.soc.clock_mhz else "thousand cycles"


def _why_empty(cores: Sequence[CoreLanes], timeline: Timeline) -> str:
    if not cores:
        ends = dict.fromkeys([timeline.cores[0].name, timeline.cores[-1].name])
        return f"--trace-cores selects nothing: this launch runs on {' to '.join(ends)}."
    start = min(core.start_cycle for core in cores) / cycles_per_us(timeline)
    end = max(core.end_cycle for core in cores) / cycles_per_us(timeline)
    return (
        f"--trace-window selects nothing: the cores run from {start:,.2f} to {end:,.2f} "
        f"{_unit(timeline)}."
    )


def _note(
    cores: Sequence[CoreLanes], start: int, end: int, launch: Launch, timeline: Timeline
) -> str:
    parts = []
    if len(cores) < len(timeline.cores):
        parts.append(f"{len(cores)} of {len(timeline.cores)} cores")
    if (start, end) != (0, launch.cycles):
        first, last, whole = (x / cycles_per_us(timeline) for x in (start, end, launch.cycles))
        parts.append(f"{first:,.2f} to {last:,.2f} of {whole:,.2f} {_unit(timeline)}")
    if not parts:
        return ""
    return f"Shows {' and '.join(parts)}; choose with --trace-cores and --trace-window."


def span_name(lane: Lane, span: Span, dialect: Dialect) -> str:
    if span.cause is not None:
        return span.cause.value
    instruction = lane.steps[span.place].instruction
    if lane.pipe is Pipe.S or instruction is None:
        return "scalar"
    return dialect.spell_name(instruction.name)
