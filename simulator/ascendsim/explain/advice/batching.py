"""Advice on small copies in a loop whose arithmetic cannot simply grow, as with rows or sums.

A *turn* is the steps from one load of the loop's first tensor up to the next. A changed core keeps
the flags of its first turns. Each of them copies for several turns at once, and repeats its
arithmetic.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ascendsim.explain.advice.change import (
    Change,
    Subject,
    gm_side,
    is_store,
    lines_of,
    scalar_reads,
    without_orphans,
)
from ascendsim.explain.buffers import Buffer, is_local
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import BLOCK_BYTES, Region, Space
from ascendsim.numerics.integers import round_up
from ascendsim.timing.steps import SET, SIGNAL, WAIT, Step, numbered_flag

Turn = list[Step]

_LARGE_BYTES = 16 << 10  # a copy of this size hides its fixed cost
_COPYING = {Pipe.MTE2, Pipe.MTE3}


class _Loop(NamedTuple):
    before: list[Step]
    turns: list[Turn]
    after: list[Step]


class _UnevenError(Exception):
    """No one copy does what these do."""


def batches(subject: Subject) -> Iterator[Change]:
    loops = {id(each.steps): _find_loop(each.steps) for each in subject.recording.streams}
    longest = max(filter(None, loops.values()), key=lambda loop: len(loop.turns), default=None)
    if longest is None or not _is_separable(model := longest.turns[0], subject):
        return
    copies = _copies(model)
    size = gm_side(copies[0]).size_bytes
    # Room is left for two buffers of each.
    batch_bytes = 2 * sum(gm_side(step).size_bytes for step in copies)
    most = min(
        len(longest.turns), _LARGE_BYTES // size, subject.free_bytes(Space.UB) // batch_bytes
    )
    largest = 1 << most.bit_length() >> 1
    for count in (each for each in (largest // 4, largest) if each > 1):

        def edit(steps: list[Step], count: int = count) -> list[Step]:
            loop = loops[id(steps)]
            return _batched(loop, count, subject) if loop else steps

        try:
            recording = subject.with_streams(edit)
        except _UnevenError:
            return
        sites = sorted({step.site for step in copies})
        text = (
            f"Copy {count} tiles with each call on {lines_of(sites)}, and loop over them in the "
            f"UB: the copy on {lines_of([copies[0].site])} moves only {size:,} B at a time."
        )
        reads = scalar_reads(model)
        assumes = f"no copy depends on a value that is read on {lines_of(reads)}" if reads else ""
        yield Change("small_copies", text, sites, recording, assumes=assumes)


def _copies(turn: Turn) -> list[Step]:
    return [step for step in turn if step.transfer]


def _find_loop(steps: list[Step]) -> _Loop | None:
    loads = {
        i: (step.site, gm_side(step).base.allocation)
        for i, step in enumerate(steps)
        if step.transfer and not is_store(step)
    }
    if not loads or any(step.kind == SIGNAL for step in steps):
        return None
    [(first, count)] = Counter(loads.values()).most_common(1)
    if count < 2:
        return None
    starts = [i for i, load in loads.items() if load == first]
    places = [i for i, step in enumerate(steps) if step.is_work and step.instruction]
    work = [i for i in places if i >= starts[0]]
    length = work.index(starts[1])
    shape = [(steps[i].site, steps[i].pipe) for i in work[: length * count]]
    if shape != shape[:length] * count:
        return None
    end = work[length * count - 1] + 1
    turns = [steps[start:stop] for start, stop in pairwise([*starts, end])]
    return _Loop(steps[: starts[0]], turns, steps[end:])


def _is_separable(turn: Turn, subject: Subject) -> bool:
    """Whether a turn loads, computes and stores in that order, and no copy depends on the turn
    before it."""
    work = [(step, step.instruction) for step in turn if step.is_work and step.instruction]
    stages = [(2 if is_store(step) else 0) if step.transfer else 1 for step, _ in work]
    loaded, stored = (
        {gm_side(step).base.allocation for step in _copies(turn) if is_store(step) is way}
        for way in (False, True)
    )
    if len(work) < 2 or stages != sorted(stages) or loaded & stored:
        return False
    fresh: set[Buffer] = set()
    for step, instruction in work:
        reads = set(map(subject.buffers.of, filter(is_local, instruction.reads)))
        if step.transfer:
            if not isinstance(instruction, Copy) or instruction.path not in ("gm_ub", "ub_gm"):
                return False
            if not reads <= fresh:
                return False
        fresh |= set(map(subject.buffers.of, filter(is_local, instruction.writes))) - reads
    return True


def _batched(loop: _Loop, count: int, subject: Subject) -> list[Step]:
    steps = list(loop.before)
    for turn, first in zip(loop.turns, range(0, len(loop.turns), count), strict=False):
        group = loop.turns[first : first + count]
        joined = (_joined(each, subject) for each in zip(*map(_copies, group), strict=True))
        turn = [next(joined) if step.transfer else step for step in turn]
        steps += _repeating(turn, len(group))
    return without_orphans(steps + loop.after)


def _joined(steps: Sequence[Step], subject: Subject) -> Step:
    copy, regions = steps[0].instruction, [gm_side(step) for step in steps]
    assert isinstance(copy, Copy)
    if len(steps) == 1:
        return steps[0]
    first, pitch = regions[0], regions[1].base.address - regions[0].base.address
    evenly = [first.base.address + i * pitch for i in range(len(regions))]
    if first.bursts > 1 or pitch < first.size_bytes or [x.base.address for x in regions] != evenly:
        raise _UnevenError
    near = copy.src if is_store(steps[0]) else copy.dst
    size, room = first.size_bytes, round_up(first.size_bytes, BLOCK_BYTES)
    far = Region(first.base, size)._replace(rows=len(steps), pitch_bytes=pitch)
    near = Region(near.base, size)._replace(rows=len(steps), pitch_bytes=room)
    dst, src = (far, near) if is_store(steps[0]) else (near, far)
    return subject.repriced(steps[0], replace(copy, dst=dst, src=src))


def _repeating(turn: Turn, times: int) -> Turn:
    """The first round of arithmetic waits for the copying pipes, and the last releases them."""
    places = [i for i, x in enumerate(turn) if x.is_work and x.instruction and not x.transfer]
    if not places:
        return turn
    start, stop = places[0], places[-1] + 1
    rounds = [
        step
        for number in range(times)
        for step in turn[start:stop]
        if step.kind not in (SET, WAIT)
        or _COPYING.isdisjoint(numbered_flag(step.flag)[:2])
        or number == (0 if step.kind == WAIT else times - 1)
    ]
    return turn[:start] + rounds + turn[stop:]
