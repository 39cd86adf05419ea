"""Advice on the UB's banks and ports, found by searching the exact cost of a vector call."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from ascendsim.dialect import Dialect
from ascendsim.explain.advice.change import (
    NEW_LAYOUT,
    Change,
    Reworked,
    Subject,
    is_dead,
    lines_of,
    listed,
    meet,
)
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import BLOCK_BYTES, Region, Space, capacity_bytes
from ascendsim.isa.vector import Access, Elementwise, Lanes, VectorCall, Workload, access_of
from ascendsim.report.model import site_of
from ascendsim.source import Location
from ascendsim.timing.banks import READ_PORTS
from ascendsim.timing.steps import Cause, Step
from ascendsim.timing.vector import vector_cost

_SITES = 2
_CALLS = 4  # of a line's distinct calls, the search looks at those that lose most
_REPEATS = 40  # and at no more of their repeats: conflicts recur every few
_NOTABLE = 0.04  # of the Vector unit's time
_DST = -1  # the operand that is written; the others are numbered as they are read

Pads = tuple[tuple[int, int], ...]  # so many blocks go in, in front of this block


class _Line(NamedTuple):
    """The calls of one line. `weights` counts how often each runs."""

    site: Location
    call: VectorCall
    workloads: list[Workload]
    weights: list[int]
    dialect: Dialect

    def name(self, operand: int) -> str:
        roles = (*self.call.op.sources, "dst") if isinstance(self.call, Elementwise) else ()
        if operand != _DST and operand >= len(roles):
            return f"source {operand + 1}"
        role = "dst" if operand == _DST else roles[operand]
        return f"`{self.dialect.operand(self.site, self.call.name.split()[0], role) or role}`"

    def operands(self) -> range:
        first = self.workloads[0]
        return range(_DST if first.write is not None else 0, len(first.reads))

    def cycles(self, workloads: Sequence[Workload], subject: Subject) -> float:
        short = [each._replace(repeats=min(each.repeats, _REPEATS)) for each in workloads]
        return sum(
            sum(vector_cost(Reworked(part), subject.soc)) * weight * whole.repeats / part.repeats
            for whole, part, weight in zip(workloads, short, self.weights, strict=True)
        )


def bank_conflicts(subject: Subject) -> Iterator[Change]:
    for line in _stalling(subject, Cause.UB_BANK):
        yield from _padding(line, subject)
        yield from _strides(line, subject)


def port_stalls(subject: Subject) -> Iterator[Change]:
    for line in _stalling(subject, Cause.UB_PORT):
        if len(line.workloads[0].reads) > READ_PORTS:
            yield from _overlap(line, subject)


def _stalling(subject: Subject, cause: Cause) -> Iterator[_Line]:
    lost = Counter({site_of(x): n for x in subject.launch.lines if (n := x["stalls"].get(cause))})
    for site, cycles in lost.most_common(_SITES):
        if cycles < _NOTABLE * subject.launch.pipes["V"]["active_cycles"]:
            return
        steps: defaultdict[Workload, list[Step]] = defaultdict(list)
        for step in subject.recording.steps():
            if step.site == site and dict(step.lost).get(cause) and (workload := _workload(step)):
                steps[workload].append(step)
        if not steps:
            continue
        ranked = sorted(steps, key=lambda x: -dict(steps[x][0].lost)[cause] * len(steps[x]))
        worst = [each for each in ranked if _alike(each, ranked[0])][:_CALLS]
        call = steps[worst[0]][0].instruction
        assert isinstance(call, VectorCall)
        yield _Line(site, call, worst, [len(steps[each]) for each in worst], subject.launch.dialect)


def _workload(step: Step) -> Workload | None:
    """None if the call's conflicts depend on its data, as a gather's do."""
    call = step.instruction
    if not isinstance(call, VectorCall) or call.element_addresses() is not None:
        return None
    workload = call.workload
    return workload if workload.reads or workload.write else None


def _alike(one: Workload, other: Workload) -> bool:
    """A library call puts several kinds of instruction on one line."""
    return (one.cost, len(one.reads), not one.write) == (
        other.cost,
        len(other.reads),
        not other.write,
    )


def _operand(workload: Workload, number: int) -> Access:
    operand = workload.write if number == _DST else workload.reads[number]
    assert operand is not None
    return access_of(operand)


def _replaced(workload: Workload, old: Access, new: Access) -> Workload:
    """In every role: a tensor that is both read and written changes in both."""
    reads = tuple(new if each == old else each for each in map(access_of, workload.reads))
    write = workload.write and access_of(workload.write)
    return workload._replace(reads=reads, write=new if write == old else write)


def padded(workload: Workload, pads: Pads) -> Workload:
    def moved(operand: Lanes | Access) -> Access:
        access = access_of(operand)
        shift = sum(blocks for place, blocks in pads if place <= access.first_block)
        return access._replace(first_block=access.first_block + shift)

    write = workload.write and moved(workload.write)
    return workload._replace(reads=tuple(map(moved, workload.reads)), write=write)


def _places(line: _Line, operand: int, subject: Subject) -> list[int]:
    """Where padding goes: in front of each of the operand's buffers that follows another's."""
    every = subject.buffers.by_space[Space.UB]
    blocks = (_operand(each, operand).first_block for each in line.workloads)
    own = {subject.buffers.at(Space.UB, block * BLOCK_BYTES) for block in blocks}
    return [
        buffer.start // BLOCK_BYTES
        for before, buffer in zip([None, *every], every, strict=False)
        if buffer in own and before not in own
    ]


def _padding(line: _Line, subject: Subject) -> Iterator[Change]:
    """Padding moves all that lies after it, as it does in a TPipe. Up to two operands get some."""
    groups = subject.soc.banks.groups
    sizes = dict.fromkeys(max(groups * eighths // 8, 1) for eighths in (4, 2, 6, 1, 0))
    pads: Pads = ()
    moves: dict[int, int] = {}
    best = line.cycles(line.workloads, subject)
    for _ in range(2):
        trials = []
        for operand in (each for each in line.operands() if each not in moves):
            for size in sizes:
                more = (*pads, *((place, size) for place in _places(line, operand, subject)))
                cycles = line.cycles([padded(each, more) for each in line.workloads], subject)
                trials.append((cycles, operand, size, more))
        cycles, operand, size, more = min(trials, key=lambda x: x[0], default=(best, 0, 0, ()))
        if cycles > (1 - _NOTABLE) * best:
            break
        best, pads, moves[operand] = cycles, more, size
    if not moves:
        return
    text = listed(f"{line.name(x)} by {size * BLOCK_BYTES} B" for x, size in moves.items())
    text = (
        f"Move {text}, with padding in front: the operands of {line.call.name} on "
        f"{lines_of([line.site])} use the same banks of the UB."
    )
    needed = subject.buffers.used_bytes(Space.UB) + sum(size for _, size in pads) * BLOCK_BYTES
    if (excess := needed - capacity_bytes(Space.UB, subject.soc)) > 0:
        text += f" The UB is full, so make the tiles {excess} B smaller."

    def edit(step: Step) -> Reworked | None:
        workload = _workload(step)
        return workload and Reworked(padded(workload, pads))

    yield Change("bank_conflict", text, [line.site], subject.with_instructions(edit), Pipe.V)


def _strides(line: _Line, subject: Subject) -> Iterator[Change]:
    def widened(workload: Workload, operand: int) -> Workload:
        old = _operand(workload, operand)
        # Rows that grow by a block also push apart the repeats that step over all of them.
        rows = old.repeat_stride // old.block_stride if old.block_stride > 1 else 0
        new = old._replace(
            block_stride=old.block_stride + 1, repeat_stride=old.repeat_stride + rows
        )
        return _replaced(workload, old, new) if old.block_stride > 1 else workload

    def cycles(operand: int) -> float:
        return line.cycles([widened(each, operand) for each in line.workloads], subject)

    operand = min(line.operands(), key=cycles)
    if cycles(operand) >= line.cycles(line.workloads, subject):
        return
    stride = _operand(line.workloads[0], operand).block_stride
    text = (
        f"Give {line.name(operand)} a block stride of {stride + 1}, by padding its rows with "
        f"{BLOCK_BYTES} B: at {stride}, the blocks of a repeat of {line.call.name} on "
        f"{lines_of([line.site])} share bank groups."
    )

    def edit(step: Step) -> Reworked | None:
        workload = _workload_on(line, step)
        return workload and Reworked(widened(workload, operand))

    recording = subject.with_instructions(edit)
    yield Change("bank_conflict", text, [line.site], recording, Pipe.V, assumes=NEW_LAYOUT)


def _overlap(line: _Line, subject: Subject) -> Iterator[Change]:
    def merged(workload: Workload, pair: tuple[int, ...]) -> Workload:
        return _replaced(workload, *(_operand(workload, each) for each in pair))

    def cycles(pair: tuple[int, ...]) -> float:
        return line.cycles([merged(each, pair) for each in line.workloads], subject)

    reads = range(len(line.workloads[0].reads))
    pairs: set[tuple[int, ...]] = set(permutations(reads, 2))
    for stream in subject.recording.streams:
        pairs = pairs and _duplicates(stream.steps, line, pairs)
    if not pairs:
        return
    pair = min(sorted(pairs), key=cycles)
    text = (
        f"Since they hold the same data, let {listed(map(line.name, pair))} be one tensor: "
        f"{line.call.name} on {lines_of([line.site])} reads {listed(map(line.name, reads))}, "
        "and the UB has ports for only two."
    )

    def edit(step: Step) -> Reworked | None:
        workload = _workload_on(line, step)
        return workload and Reworked(merged(workload, pair))

    yield Change("port_stall", text, [line.site], subject.with_instructions(edit), Pipe.V)


def _duplicates(
    steps: list[Step], line: _Line, pairs: set[tuple[int, ...]]
) -> set[tuple[int, ...]]:
    """The pairs of operands that, at every call, are unchanged copies of the same bytes.

    If the call writes one of the two, nothing may need the other afterwards.
    """
    sources: dict[Region, Region] = {}  # of each stretch that a copy has filled

    def origin(operand: Lanes) -> Hashable:
        start = operand.base
        for copy, source in sources.items():
            if copy.base.address <= operand.base.address and operand.end <= copy.end:
                start = source.base.plus_bytes(operand.base.address - copy.base.address)
        return start.allocation, start.address, operand.base.dtype, operand[1:]

    def may_merge(call: Elementwise, place: int, pair: tuple[int, ...]) -> bool:
        one, other = operands = [call.inputs[each] for each in pair]
        kept = [x for x in operands if x != call.dst] if call.dst in operands else []
        return origin(one) == origin(other) and all(is_dead(x, steps, place) for x in kept)

    for place, step in enumerate(steps):
        if not step.is_work or (instruction := step.instruction) is None:
            continue
        if _workload_on(line, step):
            call = instruction if isinstance(instruction, Elementwise) else None
            if not (pairs := {x for x in pairs if call and may_merge(call, place, x)}):
                break
        for write in instruction.writes:
            sources = {x: y for x, y in sources.items() if not (meet(x, write) or meet(y, write))}
        if (
            isinstance(instruction, Copy)
            and instruction.path in ("gm_ub", "ub_ub")
            and instruction.src.bursts == instruction.dst.bursts == 1
        ):
            sources[instruction.dst] = instruction.src
    return pairs


def _workload_on(line: _Line, step: Step) -> Workload | None:
    workload = _workload(step) if step.site == line.site else None
    return workload if workload and _alike(workload, line.workloads[0]) else None
