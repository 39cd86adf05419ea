"""Advice on double buffering.

A pipe that fills a buffer first waits for the pipe that used it last. With a twin for the buffer
it waits for the use before that one, so the change is simulated by shifting these waits by one.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ascendsim.explain.advice.change import Change, Subject, lines_of, listed, names_of
from ascendsim.explain.buffers import Buffer, is_local
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Move, Pipe
from ascendsim.isa.operands import Space
from ascendsim.isa.sync import WaitFlag
from ascendsim.source import Location
from ascendsim.timing.recording import Recording
from ascendsim.timing.steps import SET, WAIT, Step, flag_number, numbered_flag

Edge = tuple[Pipe, Pipe]  # the pipe that uses a buffer, and the pipe that fills it

_AROUND = Pipe.MTE3, Pipe.MTE2
_FIRST_NEW_ID = 1 << 12
_LOOK_AHEAD = 64
_TILING_KEYS = {
    Space.L1: "depth_a1 and depth_b1",
    Space.L0A: "db_l0a",
    Space.L0B: "db_l0b",
    Space.L0C: "db_l0c",
}


class Doubled(NamedTuple):
    """`guards` has, for each edge, the flag that was shifted and the buffers that it guards."""

    recording: Recording
    guards: dict[Edge, tuple[Flag, list[Buffer]]]
    assumes: str = ""

    @property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys(x for _, buffers in self.guards.values() for x in buffers))


def single_buffers(subject: Subject) -> dict[Edge, list[Buffer]]:
    """Buffers that pass between two pipes, and that a line fills again and again with no other."""
    filled: defaultdict[Hashable, Counter[Buffer]] = defaultdict(Counter)
    for number, stream in enumerate(subject.recording.streams):
        for step in stream.steps:
            if step.is_work and (instruction := step.instruction) is not None:
                source = instruction.src.base.allocation if isinstance(instruction, Move) else None
                for buffer in map(subject.buffers.of, filter(is_local, instruction.writes[:1])):
                    filled[number, step.site, buffer.space, source][buffer] += 1
    alternating = {buffer for uses in filled.values() if len(uses) > 1 for buffer in uses}
    refilled = {buffer for uses in filled.values() if uses.total() > 1 for buffer in uses}
    single = refilled - alternating
    edges: defaultdict[Edge, list[Buffer]] = defaultdict(list)
    for buffer in sorted(
        single and single - _accumulators(subject), key=lambda each: (each.space, each.start)
    ):
        for user in sorted(buffer.readers - {Pipe.S}):
            for filler in sorted(buffer.writers - {user, Pipe.S}):
                edges[user, filler].append(buffer)
    return edges


def _busiest(subject: Subject) -> list[Step]:
    return max((stream.steps for stream in subject.recording.streams), key=len)


def _accumulators(subject: Subject) -> set[Buffer]:
    """Buffers that their writer reads again after it has handed them on. A twin would lack that."""
    handed: set[Buffer] = set()
    found: set[Buffer] = set()
    for step in _busiest(subject):
        if step.is_work and (instruction := step.instruction) is not None:
            for buffer in map(subject.buffers.of, filter(is_local, instruction.reads)):
                if step.pipe != Pipe.S and step.pipe not in buffer.writers:
                    handed.add(buffer)
                elif step.pipe != Pipe.S and buffer in handed:
                    found.add(buffer)
            handed -= set(map(subject.buffers.of, filter(is_local, instruction.writes)))
    return found


def double_buffering(subject: Subject) -> Iterator[Change]:
    twins = doubled(subject)
    if not twins.buffers:
        return
    pairs = "; ".join(f"{filler.name} waits for {user.name}" for user, filler in twins.guards)
    text = (
        f"Double-buffer {names_of(twins.buffers)}, so that the pipes overlap. With one buffer, "
        f"{pairs}."
    )
    keys = [
        _TILING_KEYS[buffer.space]
        for flag, buffers in twins.guards.values()
        for buffer in buffers
        if flag.id >= FIRST_PRIVATE_ID and buffer.space in _TILING_KEYS
    ]
    if keys:
        text += f" In the tiling, double {listed(x for key in keys for x in key.split(' and '))}."
    sites = sorted({buffer.writer[1] for buffer in twins.buffers if buffer.writer})
    yield Change("double_buffer", text, sites, twins.recording, assumes=twins.assumes)


def _set_up(buffers: list[Buffer], subject: Subject) -> str:
    """What one line writes once, such as zeros for padding, may have to last through the loop."""
    writes: defaultdict[Buffer, Counter[Location]] = defaultdict(Counter)
    for step in _busiest(subject):
        if step.is_work and (instruction := step.instruction) is not None:
            for buffer in map(subject.buffers.of, filter(is_local, instruction.writes)):
                writes[buffer][step.site] += 1
    first = (each for buffer in buffers for each in islice(writes[buffer].items(), 1))
    once = [site for site, count in first if count == 1]
    return f"both buffers get what is written once, on {lines_of(once)}" if once else ""


def doubled(subject: Subject) -> Doubled:
    edges: dict[Edge, list[Buffer]] = {}
    chosen: dict[Buffer, None] = {}
    for edge, buffers in single_buffers(subject).items():
        if _have_room([*(chosen | dict.fromkeys(buffers))], subject):
            edges[edge] = buffers
            chosen |= dict.fromkeys(buffers)
    if not edges:
        return Doubled(subject.recording, {})
    if (Pipe.V, Pipe.MTE2) in edges and (Pipe.MTE3, Pipe.V) in edges:
        # One flag from the store to the next load may guard all buffers between them.
        edges[_AROUND] = [
            *edges[Pipe.V, Pipe.MTE2],
            *edges[Pipe.MTE3, Pipe.V],
            *edges.get(_AROUND, ()),
        ]
    shifted: dict[Edge, Flag] = {}
    recording = subject.with_streams(lambda steps: _shift(steps, edges, shifted, subject))
    twins = Doubled(recording, {edge: (flag, edges[edge]) for edge, flag in shifted.items()})
    return twins._replace(assumes=_set_up(twins.buffers, subject))


def _have_room(buffers: list[Buffer], subject: Subject) -> bool:
    return all(
        sum(x.size_bytes for x in buffers if x.space is space) <= subject.free_bytes(space)
        for space in {buffer.space for buffer in buffers}
    )


def _shift(
    steps: list[Step], edges: dict[Edge, list[Buffer]], shifted: dict[Edge, Flag], subject: Subject
) -> list[Step]:
    """The waits that guard a buffer get a flag of their own, and the first of them is dropped."""
    sets: defaultdict[int, deque[int]] = defaultdict(deque)
    for i, step in enumerate(steps):
        if step.kind == SET:
            sets[step.flag].append(i)
    result: list[Step | None] = list(steps)
    flags: dict[Hashable, int] = {}
    in_a_row: Counter[tuple[Pipe, Buffer, int]] = Counter()
    for i, step in enumerate(steps):
        if step.kind != WAIT:
            continue
        flag, setter = numbered_flag(step.flag), sets[step.flag].popleft()
        edge = flag.src, flag.dst
        if edge not in edges or not isinstance(step.instruction, WaitFlag):
            continue
        if (guarded := _next_fill(steps, i, edges[edge], subject)) is None:
            continue
        buffer, fill = guarded
        in_a_row[flag.src, buffer, fill] += 1
        key = edge, buffer, in_a_row[flag.src, buffer, fill]
        is_first = key not in flags
        number = flags.setdefault(key, flag_number(flag._replace(id=_FIRST_NEW_ID + len(flags))))
        result[setter] = replace(steps[setter], flag=number)
        result[i] = None if is_first else replace(step, flag=number)
        shifted[edge] = flag
    return [step for step in result if step is not None]


def _next_fill(
    steps: list[Step], wait: int, buffers: list[Buffer], subject: Subject
) -> tuple[Buffer, int] | None:
    pipe = steps[wait].pipe
    later = (i for i in range(wait, len(steps)) if steps[i].pipe == pipe)
    for i in islice(later, _LOOK_AHEAD):
        if steps[i].is_work and (instruction := steps[i].instruction) is not None:
            for buffer in map(subject.buffers.of, filter(is_local, instruction.writes[:1])):
                if buffer in buffers:
                    return buffer, i
                if numbered_flag(steps[wait].flag).src in buffer.readers:
                    return None  # the wait guards this buffer, which has a twin already
    return None
