"""Advice on vector calls in a row that one would replace: a composite, or a longer call."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ascendsim.errors import KernelError
from ascendsim.explain.advice.change import (
    Change,
    Reworked,
    Subject,
    is_dead,
    lines_of,
    listed,
    meet,
)
from ascendsim.isa import composite, elementwise
from ascendsim.isa.casts import CASTS
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Region
from ascendsim.isa.vector import Elementwise, Lanes, VectorOp, alu_of
from ascendsim.numerics.integers import ceil_div
from ascendsim.numerics.rounding import RoundMode
from ascendsim.source import Location
from ascendsim.timing.steps import BARRIER, WAIT, WORK, Step

_THEN: dict[tuple[VectorOp, VectorOp], VectorOp] = {
    (elementwise.add, elementwise.relu): composite.add_relu,
    (elementwise.sub, elementwise.relu): composite.sub_relu,
    (elementwise.sub, elementwise.abs_): composite.abs_sub,
    (elementwise.sub, elementwise.exp): composite.exp_sub,
    (composite.fused_mul_add, elementwise.relu): composite.fused_mul_add_relu,
} | {
    (first, CASTS[mode]): fused
    for mode in (RoundMode.CAST_NONE, RoundMode.CAST_RINT)
    for first, fused in (
        (elementwise.mul, composite.mul_cast),
        (elementwise.muls, composite.muls_cast),
        (composite.add_relu, composite.add_relu_cast),
        (composite.sub_relu, composite.sub_relu_cast),
    )
}
_ACCUMULATING = {elementwise.mul: composite.mul_add_dst, elementwise.muls: composite.axpy}
_MULTIPLY_ADDS = {"mul_add_dst", "axpy", "fused_mul_add", "fused_mul_add_relu"}
_NAMED = 3

Chain = tuple[tuple[str, Location], ...]  # the calls that one instruction stands for


def composites(subject: Subject) -> Iterator[Change]:
    found: dict[Chain, str] = {}

    def edit(steps: list[Step]) -> list[Step]:
        result: list[Step | None] = list(steps)
        chains: dict[int, Chain] = {}
        last: tuple[int, Elementwise] | None = None
        for i, step in enumerate(steps):
            if last and step.pipe != Pipe.V and _interferes(step.instruction, last[1]):
                last = None
            if step.pipe != Pipe.V or step.kind in (BARRIER, WAIT):
                continue
            call = step.instruction
            if not isinstance(call, Elementwise):
                last = None  # after a set, for one, the first call's sources may be gone
                continue
            fused = last and _fused(last[1], call, subject)
            if last and fused and (_same(last[1].dst, call.dst) or is_dead(last[1].dst, steps, i)):
                before = chains.pop(last[0], ((last[1].name, steps[last[0]].site),))
                chains[i] = (*before, (call.name, step.site))
                result[last[0]], result[i], call = None, subject.repriced(step, fused), fused
            last = i, call
        for i, chain in chains.items():
            if (kept := result[i]) and kept.instruction:
                found[chain] = kept.instruction.name
        return [step for step in result if step is not None]

    recording = subject.with_streams(edit)
    if not found:
        return
    spell = subject.launch.dialect.spell_name
    parts = [
        f"{listed(spell(name) for name, _ in chain)} on {lines_of(site for _, site in chain)} "
        f"by {spell(fused)}"
        for chain, fused in islice(found.items(), _NAMED)
    ]
    more = f", and {len(found) - _NAMED} more like them" if len(found) > _NAMED else ""
    text = f"Replace {'; '.join(parts)}{more}."
    conditions = []
    if any(name.endswith("cast") for name in found.values()):
        conditions.append("no result overflows, since the cast in a composite saturates")
    if alu_of(subject.soc).in_registers and not _MULTIPLY_ADDS.isdisjoint(found.values()):
        conditions.append("the last bit may change, since a multiply-add rounds only once")
    sites = sorted({site for chain in found for _, site in chain})
    assumes = ", and that ".join(conditions)
    yield Change("composite", text, sites, recording, Pipe.V, assumes=assumes)


def _interferes(other: Instruction | None, first: Elementwise) -> bool:
    """Whether work of another pipe needs the first call to have run."""
    return other is not None and (
        any(meet(first.dst, each) for each in (*other.reads, *other.writes))
        or any(meet(source, each) for source in first.reads for each in other.writes)
    )


def short_calls(subject: Subject) -> Iterator[Change]:
    """Calls of one line whose operands each go on where the last ended are one call."""
    longest: Counter[Location] = Counter()

    def edit(steps: list[Step]) -> list[Step]:
        result: list[Step] = []
        run: list[tuple[Step, Elementwise]] = []
        between: list[Step] = []
        for step in steps:
            call = step.instruction
            is_arithmetic = step.kind == WORK and call is None
            if run and (is_arithmetic or (step.kind, step.pipe) == (BARRIER, Pipe.V)):
                between.append(step)
                continue
            if run and not (step.site == run[0][0].site and _goes_on(run[0][1], run[-1][1], call)):
                result += [joined(run), *between]
                run = []
            between = []  # what lies inside a run goes with it
            if isinstance(call, Elementwise):
                run.append((step, call))
            else:
                result.append(step)
        return [*result, joined(run), *between] if run else result

    def joined(run: list[tuple[Step, Elementwise]]) -> Step:
        step, call = run[0]
        if len(run) == 1:
            return step
        longest[step.site] = max(longest[step.site], len(run))
        repeats = ceil_div(sum(each.dst.loop.running for _, each in run), call.dst.loop.lanes)
        return subject.repriced(step, Reworked(call.workload._replace(repeats=repeats)))

    recording = subject.with_streams(edit)
    if longest:
        text = (
            f"Give one call the whole count: the loop around {lines_of(longest)} makes up to "
            f"{max(longest.values()):,} calls on neighbouring elements, and each has a fixed cost."
        )
        yield Change("short_calls", text, sorted(longest), recording, Pipe.V)


def _goes_on(first: Elementwise, before: Elementwise, call: Instruction | None) -> bool:
    if not isinstance(call, Elementwise) or (call.op, call.scalar) != (before.op, before.scalar):
        return False
    pairs = zip((before.dst, *before.sources), (call.dst, *call.sources), strict=True)
    return all(
        one.is_contiguous and other.is_contiguous and one.end == other.base.address
        for one, other in pairs
    ) and not _feeds_itself(first, call)


def _feeds_itself(first: Elementwise, last: Elementwise) -> bool:
    """Whether one call from the first to the last would read what it writes, but not in place."""
    dst, *sources = (
        Region(one.base, other.end - one.base.address)
        for one, other in zip((first.dst, *first.sources), (last.dst, *last.sources), strict=True)
    )
    return any(
        meet(dst, x) and (x.base.address, x.end) != (dst.base.address, dst.end) for x in sources
    )


def _same(one: Lanes, other: Lanes) -> bool:
    return (one.base[:3], one.loop[:4], one[2:]) == (other.base[:3], other.loop[:4], other[2:])


def _fused(first: Elementwise, second: Elementwise, subject: Subject) -> Elementwise | None:
    others = [each for each in second.sources if not _same(each, first.dst)]
    if len(others) != len(second.sources) - 1 or any(meet(x, first.dst) for x in others):
        return None
    op, sources = _THEN.get((first.op, second.op)), first.sources
    if op is composite.fused_mul_add_relu and not _same(first.dst, second.dst):
        return None
    if second.op is elementwise.add and first.op in _ACCUMULATING:
        factors = [each for each in first.sources if not _same(each, second.dst)]
        if _same(others[0], second.dst):
            op = _ACCUMULATING[first.op]
        elif first.op is elementwise.mul and len(factors) == 1:
            op, sources = composite.fused_mul_add, (factors[0], others[0])
    if op is None:
        return None
    fused = Elementwise(op, second.dst, sources, first.scalar)
    try:
        fused.pipe_on(subject.soc)
    except KernelError:  # not on this chip, or not for these types
        return None
    return fused
