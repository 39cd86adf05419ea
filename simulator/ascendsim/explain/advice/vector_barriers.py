"""Advice on barriers between vector calls that do not depend on each other."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from ascendsim.core.autosync import block_bits
from ascendsim.core.vector_order import VectorOrder, vector_use
from ascendsim.explain.advice.change import Change, Subject, lines_of
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.reduction import Reduce
from ascendsim.isa.vector import Elementwise
from ascendsim.source import Location
from ascendsim.timing.pricing import drain_step
from ascendsim.timing.steps import BARRIER, WORK, Step

_MOST_LINES = 8
_EVERYTHING = -1  # as bits, one for each block of the UB


def vector_barriers(subject: Subject) -> Iterator[Change]:
    """Lines are taken out one by one, for two barriers may each be needless only by the other."""
    recording = subject.recording
    if recording.soc.registers is not None or not any(map(_overlaps, recording.distinct_steps)):
        return
    # A barrier on the line of a call is the library's or the compiler's.
    calls = {step.site for step in recording.distinct_steps if step.is_work}
    lines = Counter(x.site for x in recording.steps() if _is_barrier(x) and x.site not in calls)
    blocks = {x: _blocks(x) for x in recording.distinct_steps if x.pipe == Pipe.V and x.is_work}
    needless: set[Location] = set()
    for line, _ in lines.most_common(_MOST_LINES):
        if all(_is_in_order(x.steps, needless | {line}, blocks) for x in recording.streams):
            needless.add(line)
    if needless:
        text = (
            f"Delete the barrier{'s' * (len(needless) > 1)} on {lines_of(needless)}. In this "
            "launch, no vector call after it depends on one before it, so the calls can overlap."
        )
        changed = subject.with_streams(lambda steps: _without(steps, needless, subject))
        yield Change("vector_barrier", text, sorted(needless), changed, Pipe.V)


def _overlaps(step: Step) -> bool:
    return step.pipe == Pipe.V and step.is_work and step.latency > 0


def _is_barrier(step: Step) -> bool:
    return (step.kind, step.pipe) == (BARRIER, Pipe.V) and step.instruction is not None


def _blocks(step: Step) -> tuple[int, int]:
    """What a call reads and writes. Other kinds of call may pass data through registers too."""
    if not isinstance(call := step.instruction, Elementwise | Reduce):
        return _EVERYTHING, _EVERYTHING
    return block_bits(call.reads), block_bits(call.writes)


def _is_in_order(
    steps: list[Step], removed: set[Location], blocks: dict[Step, tuple[int, int]]
) -> bool:
    """Whether no two calls that depend on each other had only removed barriers between them."""
    read = written = read_before = written_before = 0  # before: up to the last removed barrier
    for step in steps:
        if step in blocks:
            reads, writes = blocks[step]
            if written_before & (reads | writes) or read_before & writes:
                return False
            read, written = read | reads, written | writes
        elif _is_barrier(step) and step.site in removed:
            read_before, written_before = read, written
        elif _is_barrier(step) or (step.kind, step.pipe) == (BARRIER, Pipe.S):
            read = written = read_before = written_before = 0
    return True


def _without(steps: list[Step], removed: set[Location], subject: Subject) -> list[Step]:
    """The calls still wait where the mask changes, and where the compiler has them wait."""
    soc, compiler_syncs = subject.soc, subject.recording.compiler_syncs

    @cache
    def leftover(step: Step) -> list[Step]:
        """The scalar arithmetic that was paid for with a barrier."""
        own = soc.scalar.flag_issue_cycles if step.instruction else 0
        cycles = step.issue_cycles - own
        return [Step(WORK, int(Pipe.S), cycles, step.site)] if cycles else []

    use_of = cache(lambda x: vector_use(x.instruction, Pipe(x.pipe), soc, compiler_syncs))
    order, drain, result = VectorOrder(), cache(drain_step), []
    for step in steps:
        if (step.kind, step.pipe) == (BARRIER, Pipe.V) and (
            step.instruction is None or step.site in removed
        ):
            result += leftover(step)
            continue
        if step.instruction and (use := use_of(step)) and order.waits(use):
            result.append(drain(step.site))
        result.append(step)
    return result
