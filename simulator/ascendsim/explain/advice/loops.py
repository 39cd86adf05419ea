"""Advice on a kernel's main loop: deal its passes to other cores, or merge them into larger tiles.

A *pass* is the work from one store of a tile up to the next. All passes must run the same lines,
and none may use what an earlier one left in a local memory or in GM. A changed core keeps the
flags of the busiest core, and gets other passes' work between them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ascendsim.explain.advice.banks import Pads, padded
from ascendsim.explain.advice.batching import batches
from ascendsim.explain.advice.buffering import single_buffers
from ascendsim.explain.advice.change import (
    Change,
    Reworked,
    Subject,
    gm_side,
    is_store,
    lines_of,
    meet,
    scalar_reads,
    without_orphans,
)
from ascendsim.explain.buffers import Buffer, is_local
from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import BLOCK_BYTES, Allocation, Region, Space, capacity_bytes
from ascendsim.isa.scalar import MakePipe
from ascendsim.isa.vector import Elementwise
from ascendsim.numerics.integers import ceil_div
from ascendsim.source import Location
from ascendsim.timing.recording import Recording, Stream
from ascendsim.timing.steps import AWAIT, SIGNAL, Step

Pass = Sequence[Step]

_STEADY_PASSES = 5  # two that fill the buffers, two to repeat, and the last
_SLOW_LAUNCH = 0.2  # of the time


class _Loop(NamedTuple):
    """`places` are those of the busiest core's passes among its steps."""

    passes: Sequence[Sequence[Pass]]
    busiest: Stream
    places: list[list[int]]

    def stream(self, like: Stream, passes: Sequence[Pass]) -> Stream:
        if len(passes) > len(self.places):
            return self._longer(len(passes)).stream(like, passes)
        whole = self.busiest.steps
        is_cut = len(passes) < len(self.places)
        steps = whole[: self.places[len(passes)][0]] if is_cut else whole[:]
        for places, work in zip(self.places, passes, strict=False):
            for place, step in zip(places, work, strict=True):
                cycles = steps[place].issue_cycles
                same = step.issue_cycles == cycles
                steps[place] = step if same else replace(step, issue_cycles=cycles)
        tail = whole[self.places[-1][-1] + 1 :]
        if is_cut and any(step.transfer for step in tail):
            steps = without_orphans(steps + tail)
        return like._replace(steps=steps)

    def _longer(self, count: int) -> "_Loop":
        """Repeats two passes from the middle: one for each half of a double buffer."""
        steps, pair = self.busiest.steps, self.places[-3:-1]
        start, stop = pair[0][0], self.places[-1][0]
        turns, length = ceil_div(count - len(self.places), 2), stop - start
        places = self.places[:-1] + [
            [place + turn * length for place in work]
            for turn in range(1, turns + 1)
            for work in pair
        ]
        places.append([place + turns * length for place in self.places[-1]])
        steps = steps[:stop] + steps[start:stop] * turns + steps[stop:]
        return _Loop(self.passes, self.busiest._replace(steps=steps), places)


def main_loop(subject: Subject) -> Iterator[Change]:
    if loop := _find_loop(subject):
        yield from _other_cores(loop, subject)
    elif (cubes := _cubes_alone(subject)) and (served := _find_loop(cubes)):
        yield from _other_cores(served, cubes)
    if loop and _works_on_whole_tiles(max(loop.passes, key=len)[0]):
        yield from _larger_tiles(loop, subject)
    else:
        yield from batches(subject)


def _cubes_alone(subject: Subject) -> Subject | None:
    """A mixed launch whose vector cores only call the Matmul object, without their messages."""
    cubes = []
    for stream in subject.recording.streams:
        if Pipe.M in stream.pipes:
            steps = [step for step in stream.steps if step.kind not in (SIGNAL, AWAIT)]
            cubes.append(stream._replace(steps=steps))
        elif any(step.is_work and step.pipe != Pipe.S for step in stream.steps):
            return None
    is_mixed = 0 < len(cubes) < len(subject.recording.streams)
    return (
        Subject(subject.launch, Recording(subject.soc, cubes, subject.recording.left))
        if is_mixed
        else None
    )


def _work(stream: Stream) -> list[int]:
    """Without the Cube's, whose steps the unit flag makes differ between the first pass and the
    others, and without work that touches no memory. A changed core keeps the busiest core's."""
    return [
        i
        for i, step in enumerate(stream.steps)
        if step.is_work
        and (instruction := step.instruction)
        and step.pipe != Pipe.M
        and (step.pipe != Pipe.S or instruction.reads or instruction.writes)
    ]


def _find_loop(subject: Subject) -> _Loop | None:
    busiest = max(subject.recording.streams, key=lambda stream: len(stream.steps))
    mmads = (step.instruction for step in subject.recording.distinct_steps)
    if len({(x.m, x.n) for x in mmads if isinstance(x, Mmad)}) > 1:
        return None
    if any(step.kind == SIGNAL for step in busiest.steps):
        return None
    work = [busiest.steps[i] for i in _work(busiest)]
    for site in dict.fromkeys(step.site for step in reversed(work) if is_store(step)):
        model = _last_pass(work, site)
        if not model or _carries_data(model, subject):
            continue
        if (loop := _loop_of(model, subject.recording.streams)) and not _meet_in_gm(loop):
            return loop
    return None


def _shape(work: Iterable[Step]) -> list[tuple[Location, int]]:
    return [(step.site, step.pipe) for step in work]


def _last_pass(work: Pass, site: Location) -> Pass | None:
    """The shortest stretch that recurs and ends in a store of this line. With an inner loop, it
    holds several."""
    ends = [i + 1 for i, step in enumerate(work) if is_store(step) and step.site == site]
    between = [_shape(work[start:stop]) for start, stop in pairwise(ends)]
    for stores in range(1, len(ends) // 2 + 1):
        if len(ends) % stores == 0 and between[stores:] == between[:-stores]:
            return work[ends[-stores - 1] : ends[-1]]
    return None


def _loop_of(model: Pass, streams: Sequence[Stream]) -> _Loop | None:
    shape = _shape(model)

    def split(stream: Stream) -> list[list[int]] | None:
        places, steps, found = _work(stream), stream.steps, []
        for _ in range(2 * len(shape)):  # a last, partial tile may have lines of its own
            if places and _shape([steps[places[-1]]]) != shape[-1:]:
                places.pop()
        while _shape(steps[i] for i in places[-len(shape) :]) == shape:
            found.append(places[-len(shape) :])
            del places[-len(shape) :]
        return None if any(is_store(steps[i]) for i in places) else found[::-1]

    splits = [split(stream) for stream in streams]
    if None in splits or not any(splits):
        return None
    passes = [
        [[stream.steps[i] for i in places] for places in each or []]
        for stream, each in zip(streams, splits, strict=True)
    ]
    most = max(range(len(streams)), key=lambda i: len(passes[i]))
    return _Loop(passes, streams[most], splits[most] or [])


def _carries_data(work: Pass, subject: Subject) -> bool:
    written: set[Buffer] = set()
    inherited: set[Buffer] = set()
    for instruction in (step.instruction for step in work if step.instruction):
        inherited |= set(map(subject.buffers.of, filter(is_local, instruction.reads))) - written
        written |= set(map(subject.buffers.of, filter(is_local, instruction.writes)))
    return bool(inherited & written)


def _meet_in_gm(loop: _Loop) -> bool:
    """Whether a pass may load what another stores, or two store to one place without atomics."""
    stores: defaultdict[Allocation | None, dict[int, int]] = defaultdict(dict)  # address: pass
    spans: dict[Allocation | None, Region] = {}
    passes = [[step for step in work if step.transfer] for core in loop.passes for work in core]
    for number, work in enumerate(passes):
        for region in map(gm_side, filter(is_store, work)):
            tensor, address = region.base.allocation, region.base.address
            if stores[tensor].setdefault(address, number) != number and not region.base.atomic:
                return True
            span = spans.get(tensor, region)
            first = min(span.base, region.base, key=lambda base: base.address)
            spans[tensor] = Region(first, max(span.end, region.end) - first.address)
    for work in passes:
        own = {_extent(gm_side(step)) for step in work if is_store(step)}
        for region in (gm_side(step) for step in work if not is_store(step)):
            stored = spans.get(region.base.allocation)
            if stored and meet(stored, region) and _extent(region) not in own:
                return True
    return False


def _extent(region: Region) -> Hashable:
    return region.base.allocation, region.base.address, region.end


def _independence(work: Pass) -> str:
    """What the instructions cannot show."""
    conditions = []
    if reads := scalar_reads(work):
        conditions.append(f"no pass uses what an earlier one read on {lines_of(reads)}")
    if any(is_store(step) and gm_side(step).base.atomic for step in work):
        conditions.append("the order of the atomic stores does not matter")
    return ", and that ".join(conditions)


def _as_one_block(stream: Stream) -> Stream:
    """A core that ran several blocks in turn now makes its TPipe once."""
    steps = stream.steps[:]
    for place in [i for i, x in enumerate(steps) if isinstance(x.instruction, MakePipe)][1:]:
        steps[place] = replace(steps[place], issue_cycles=0)
    return stream._replace(steps=steps)


def _other_cores(loop: _Loop, subject: Subject) -> Iterator[Change]:
    loop = loop._replace(busiest=_as_one_block(loop.busiest))
    soc, first, most = subject.soc, subject.recording.streams[0], len(loop.places)
    available = soc.cores.cube if Pipe.M in first.pipes else soc.cores.vector
    passes, used = [work for core in loop.passes for work in core], len(loop.passes)
    # The kernel's way of dealing is kept, since it decides what cores share in L2.
    ends = [gm_side(work[-1]).end for work in passes]
    in_runs = ends == sorted(ends) and (used > 1 or Pipe.M not in first.pipes)
    if not in_runs:
        passes = [work for turn in zip_longest(*loop.passes) for work in turn if work]
    stores = [step.site for step in passes[0] if is_store(step)]
    dealt = f"{len(passes):,} {'tiles' if len(set(stores)) == len(stores) else 'outer passes'}"
    slow_launch = subject.launch.launch_cycles > _SLOW_LAUNCH * subject.launch.cycles
    may_shrink = slow_launch and most >= _STEADY_PASSES
    # Each further block starts later, so fewer than all may be best for a short kernel.
    for cores in sorted({used, *(min(available // n, len(passes)) for n in (1, 2, 4))}):
        if not (cores and may_shrink if cores < used else ceil_div(len(passes), cores) < most):
            continue
        cuts = [ceil_div(len(passes) * core, cores) for core in range(cores + 1)]
        streams = [
            loop.stream(
                first._replace(start_cycle=first.start_cycle + core * soc.launch.block_cycles),
                passes[start:stop] if in_runs else passes[core::cores],
            )
            for core, (start, stop) in enumerate(pairwise(cuts))
        ]
        if cores > used:
            text = (
                f"Launch {cores} blocks, and give each the same share of the {dealt}: "
                f"the kernel uses {used} of the chip's {available} cores."
            )
        elif cores == used < subject.launch.blocks:
            text = (
                f"Launch {cores} blocks in place of {subject.launch.blocks:,}, and give each the "
                f"same share of the {dealt}: blocks beyond the chip's cores take "
                f"turns, so {loop.busiest.name} has {most:,}, where {cuts[1]:,} would be enough."
            )
        elif cores < used:
            text = (
                f"Launch {cores} blocks in place of {subject.launch.blocks:,}: blocks start one "
                "after another, and the last ones have too little work to justify the delay."
            )
        else:
            text = (
                f"Give each of the {cores} cores the same share of the {dealt}: "
                f"{loop.busiest.name} has {most:,}, where {cuts[1]:,} would be enough."
            )
        recording = Recording(soc, streams, subject.recording.left)
        assumes = _independence(passes[0])
        yield Change("cores", text, [passes[0][-1].site], recording, assumes=assumes)


def _larger_tiles(loop: _Loop, subject: Subject) -> Iterator[Change]:
    model = max(loop.passes, key=len)[0]
    # Room is left for double buffering, which is the next step.
    twins = {buffer for buffers in single_buffers(subject).values() for buffer in buffers}
    spare, largest = sum(buffer.size_bytes for buffer in twins), 1
    # What is reserved beyond the last byte that was touched needs its room too.
    unused = subject.launch.buffers["UB"]["used_bytes"] - _grown_layout(subject, 1)[1]
    room = capacity_bytes(Space.UB, subject.soc) - max(unused, 0)
    while largest * 2 <= len(loop.places):
        _, end = _grown_layout(subject, largest * 2)
        if end + spare * largest * 2 > room:
            break
        largest *= 2
    in_order = sorted((x for core in loop.passes for x in core), key=lambda x: gm_side(x[-1]).end)
    for factor in (each for each in (largest // 4, largest) if each > 1):
        streams, taken, (pads, _) = [], 0, _grown_layout(subject, factor)
        for stream, own in zip(subject.recording.streams, loop.passes, strict=True):
            groups = _neighbours(in_order[taken : taken + len(own)], factor)
            streams.append(loop.stream(stream, [_merged(group, pads, subject) for group in groups]))
            taken += len(own)
        copies = [step for step in model if step.transfer]
        size, times = gm_side(copies[0]).size_bytes, "twice" if factor == 2 else f"{factor} times"
        text = (
            f"Make the tiles {times} as large: the copy on {lines_of([copies[0].site])} "
            f"moves only {size:,} B at a time, and the UB has room for {size * factor:,}."
        )
        sites = sorted({step.site for step in copies})
        recording = Recording(subject.soc, streams, subject.recording.left)
        yield Change("small_copies", text, sites, recording, assumes=_same_scalars(model))


def _same_scalars(work: Pass) -> str:
    """Instructions that differ only in their scalar are recorded as one."""
    sites = [
        step.site
        for step in work
        if isinstance(step.instruction, Elementwise) and "scalar" in step.instruction.op.parameters
    ]
    return f"every tile has the same scalar on {lines_of(sites)}" if sites else ""


def _grown_layout(subject: Subject, factor: int) -> tuple[Pads, int]:
    """How far growing buffers push the later ones, and where the last then ends. Free space
    between them is used up, except for the padding that sets their bank groups."""
    row_bytes = subject.soc.banks.groups * BLOCK_BYTES
    pads, shift, old_end, end = [], 0, 0, 0
    for buffer in subject.buffers.by_space[Space.UB]:
        start = max(buffer.start, end + (buffer.start - old_end) % row_bytes)
        blocks = (start - buffer.start) // BLOCK_BYTES
        pads.append((buffer.start // BLOCK_BYTES, blocks - shift))
        shift, old_end, end = blocks, buffer.end, start + buffer.size_bytes * factor
    return tuple(pads), end


def _works_on_whole_tiles(work: Pass) -> bool:
    """A line that steps through a tile piece by piece would not grow with it. Nor would one that
    pairs a part of a tile with another, or with something that was loaded before the loop."""
    targets: dict[Hashable, int] = {}
    written: set[int] = set()
    for step in work:
        if step.instruction is None or not _can_grow(step.instruction):
            return False
        reads, writes = (
            {each.base.address for each in footprints if is_local(each)}
            for footprints in (step.instruction.reads, step.instruction.writes)
        )
        if not reads <= written:
            return False
        written |= writes
        place = (gm_side(step) if step.transfer else step.instruction.writes[0]).base
        if targets.setdefault((step.site, place.allocation), place.address) != place.address:
            return False
    return len({_elements(step) for step in work}) == 1


def _elements(step: Step) -> int:
    assert step.instruction is not None
    target = step.instruction.writes[0]
    return target.size_bytes * 8 // target.base.dtype.bits


def _can_grow(instruction: Instruction | None) -> bool:
    if isinstance(instruction, Elementwise):
        return all(each.is_contiguous for each in (instruction.dst, *instruction.sources))
    return isinstance(instruction, Copy) and instruction.path in ("gm_ub", "ub_gm")


def _continues(before: Region, after: Region) -> bool:
    if before.bursts == after.bursts == 1:
        return after.base.address == before.end
    below = before.base.address + before.rows * before.pitch_bytes
    return (after.base.address, after.row_bytes) == (below, before.row_bytes)


def _neighbours(passes: Sequence[Pass], most: int) -> list[list[Pass]]:
    """Runs of passes whose copies all continue each other in GM."""
    groups: list[list[Pass]] = []
    for work in passes:
        pairs = zip(groups[-1][-1], work, strict=True) if groups else ()
        joins = all(
            _continues(gm_side(one), gm_side(other)) for one, other in pairs if one.transfer
        )
        if groups and joins and len(groups[-1]) < most:
            groups[-1].append(work)
        else:
            groups.append([work])
    return groups


def _merged(group: Sequence[Pass], pads: Pads, subject: Subject) -> Pass:
    def grown(steps: Sequence[Step]) -> Instruction:
        first = steps[0].instruction
        if isinstance(first, Copy):
            regions = [gm_side(step) for step in steps]
            size = sum(region.size_bytes for region in regions)
            far = Region(regions[0].base, size)
            if regions[0].bursts > 1:
                far = regions[0]._replace(rows=sum(region.rows for region in regions))
            if is_store(steps[0]):
                return replace(first, dst=far, src=Region(first.src.base, size))
            return replace(first, dst=Region(first.dst.base, size), src=far)
        calls = [x.instruction for x in steps if isinstance(x.instruction, Elementwise)]
        repeats = ceil_div(sum(call.dst.loop.running for call in calls), calls[0].dst.loop.lanes)
        return Reworked(padded(calls[0].workload, pads)._replace(repeats=repeats))

    return [subject.repriced(steps[0], grown(steps)) for steps in zip(*group, strict=True)]
