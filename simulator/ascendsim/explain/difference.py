"""Why one run is faster than another: the time between them, split into terms that add up to it.

    launch 0.31 us + clock 1.20 us + number of cores 2.05 us + bandwidth -0.40 us + ... = 3.20 us

Both launches are seen from the pipe that bounds the slower one. On the average core that uses this
pipe, each cycle is the launch, the pipe's work, a stall within that work, a wait for the core that
has most work, or a wait for other pipes.
Only figures of the JSON report are used, so any two reports can be compared.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendsim.report.bottleneck import ROLES
from ascendsim.report.summary import Pipe, Summary
from ascendsim.timing.steps import WHILE_ACTIVE, Cause

_BANDWIDTH = "L2 and HBM bandwidth"
_STALLS = {
    Cause.UB_BANK: "UB bank conflicts",
    Cause.UB_PORT: "UB port stalls",
    Cause.L1_BANK: "L1 bank conflicts",
    Cause.DEPENDENCY: "register dependencies",
    Cause.LOCAL_BARRIER: "local barriers",
    Cause.LOOP_CONTROL: "loop control",
    Cause.SPILL: "spilled registers",
}
_CONTENDED = 0.2  # a pipe that loses this share to other cores runs at the pace of shared memory
_SAME_CLOCK = 1e-3  # a report rounds its time, and so blurs the clock


class Term(NamedTuple):
    """What the faster run saves by one cause, in microseconds or else in cycles. It is negative
    if that run loses there. `evidence` has the figure behind it for the faster and the slower."""

    cause: str
    saved: float
    evidence: tuple[str, str] = ("", "")


class _Part(NamedTuple):
    """Cycles of one launch. If they are `clocked`, a faster clock shortens them."""

    cause: str
    cycles: float
    evidence: str
    clocked: bool = True


class _Use(NamedTuple):
    """A pipe's cycles on the average core that uses it, and on the busiest."""

    cores: int
    active: float
    stalls: dict[Cause, float]
    longest: int

    @property
    def is_contended(self) -> bool:
        return self.stalls[Cause.MEMORY_CONTENTION] > _CONTENDED * self.active


def length(launch: Summary, in_us: bool) -> float:
    return (launch.time_us or 0) if in_us else launch.cycles


def terms(pairs: Sequence[tuple[Summary | None, Summary | None]], in_us: bool) -> list[Term]:
    """For the launches of the faster run, each with that of the slower one. The largest saving is
    first. A term that several launches add to has no evidence, unless theirs is the same."""
    total: dict[str, Term] = {}
    for faster, slower in pairs:
        for term in _of_pair(faster, slower, in_us):
            if (before := total.get(term.cause)) is not None:
                evidence = term.evidence if term.evidence == before.evidence else ("", "")
                term = Term(term.cause, before.saved + term.saved, evidence)
            total[term.cause] = term
    return sorted(total.values(), key=lambda term: -term.saved)


def _of_pair(faster: Summary | None, slower: Summary | None, in_us: bool) -> Iterator[Term]:
    if faster is None or slower is None:
        lengths = [length(each, in_us) if each else 0 for each in (faster, slower)]
        yield Term("launches that only one run has", lengths[1] - lengths[0])
        return
    name = max(slower, faster, key=lambda each: length(each, in_us)).bound_by or ""
    pipes = _use(faster, name), _use(slower, name)
    by_memory = all(each.is_contended for each in pipes)
    is_traced = bool(faster.critical_path and slower.critical_path)
    parts = [
        list(_parts(launch, name, pipe, by_memory, is_traced))
        for launch, pipe in zip((faster, slower), pipes, strict=True)
    ]
    quick, slow = (length(each, in_us) / max(each.cycles, 1) for each in (faster, slower))
    # What the slower launch would take on the faster one's clock is left for the other terms.
    on_clock = 0.0
    for own, other in zip(*parts, strict=True):
        cycles = other.cycles
        if own.cause == _work(name) and 0 < pipes[1].cores < pipes[0].cores:
            cycles *= pipes[1].cores / pipes[0].cores
            counts = str(pipes[0].cores), str(pipes[1].cores)
            yield Term("number of cores", (other.cycles - cycles) * quick, counts)
        on_clock += other.cycles * (slow - quick) * own.clocked
        saved = cycles * (quick if own.clocked else slow) - own.cycles * quick
        yield Term(own.cause, saved, (own.evidence, other.evidence))
    if quick and slow and abs(slow / quick - 1) > _SAME_CLOCK:
        yield Term("clock", on_clock, (f"{1 / quick:,.0f} MHz", f"{1 / slow:,.0f} MHz"))


def _use(launch: Summary, name: str) -> _Use:
    """In a mixed launch, only the kind of core that uses the pipe most counts."""
    cores = [x.pipes for x in launch.cores if name in x.pipes and x.pipes[name].active_cycles]
    busiest = max(cores, key=lambda pipes: pipes[name].active_cycles, default={name: Pipe()})
    peers = [pipes[name] for pipes in cores if pipes.keys() == busiest.keys()]
    count = max(len(peers), 1)
    stalls = {x: sum(pipe.stalls.get(x, 0) for pipe in peers) / count for x in WHILE_ACTIVE}
    active = sum(pipe.active_cycles for pipe in peers) / count
    return _Use(len(peers), active, stalls, busiest[name].active_cycles)


def _work(pipe: str) -> str:
    return f"{pipe} ({ROLES[pipe]})" if pipe in ROLES else pipe


def _parts(
    launch: Summary, name: str, use: _Use, by_memory: bool, is_traced: bool
) -> Iterator[_Part]:
    """They add up to the launch's cycles, and are the same in number for every launch. A new term
    is one more part. `by_memory` and `is_traced` hold for both launches that are compared."""

    def plain(cause: str, cycles: float) -> _Part:
        return _Part(cause, cycles, f"{cycles:,.0f} cycles")

    late = launch.launch_cycles + launch.library_startup_cycles
    start = max(min(late, launch.cycles - use.longest), 0)
    library = start * launch.library_startup_cycles / max(late, 1)
    yield plain("launch", start - library)._replace(clocked=False)
    yield plain("library start-up", library)._replace(clocked=False)
    work = use.active - sum(use.stalls.values())
    lines = launch.critical_path.lines if launch.critical_path and is_traced else ()
    latency = min(sum(line.parts.get("latency", 0) for line in lines if line.pipe == name), work)
    yield plain(f"exposed {name} latency", latency)
    work -= latency
    shared = use.stalls[Cause.MEMORY_CONTENTION] + work * by_memory
    yield _Part(_BANDWIDTH, shared, _traffic(launch), clocked=False)
    for cause in (each for each in WHILE_ACTIVE if each is not Cause.MEMORY_CONTENTION):
        yield plain(_STALLS.get(cause, cause), use.stalls[cause])
    yield _Part(_work(name), work * (not by_memory), f"{work * use.cores:,.0f} in all")
    yield plain("uneven load", use.longest - use.active)
    rest = f"{name} waiting for others" if name else "the kernel's cycles"
    yield plain(rest, launch.cycles - start - use.longest)


def _traffic(launch: Summary) -> str:
    moved = launch.hbm.read_bytes + launch.hbm.write_bytes
    if not (launch.time_us and launch.hbm_peak_share):
        return f"{moved / 1e6:,.1f} MB of HBM"
    peak = moved / launch.time_us / 1000 / launch.hbm_peak_share
    return f"{moved / 1e6:,.1f} MB, {peak:,.0f} GB/s"
