"""Holds a measurement against its baseline: whether it passes, what grew, and what changed."""

import difflib
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from ascendsim.errors import Finding, InputError
from ascendsim.source import Location
from ascendsim.timing.steps import WHILE_ACTIVE, Cause
from ascendsim.tools.bench.baseline import BUSY, Entry, Kernel
from ascendsim.tools.bench.measurement import Measurement

DEFAULT_TOLERANCE = 1.0


class Status(StrEnum):
    """Worst first. A case has the first that applies."""

    ERROR = "error"
    VANISHED = "vanished"
    SLOWER = "slower"
    FINDING = "finding"
    NEW = "new"
    FASTER = "faster"
    OK = "ok"


class Growth(NamedTuple):
    """Cycles of one pipe and cause, summed over cores, and the line that gained most of them."""

    pipe: str
    cause: str
    before: int
    after: int
    site: Location | None
    statement: str

    @property
    def is_wait(self) -> bool:
        """A pipe that waits mostly shows what another one lost."""
        return self.cause != BUSY and self.cause not in WHILE_ACTIVE

    @property
    def is_in_ub(self) -> bool:
        return self.cause in (Cause.UB_BANK, Cause.UB_PORT)


class Slowdown(NamedTuple):
    """`change` is that of the kernel's `launch` (counted from 1), or of all its launches."""

    kernel: str
    launch: int | None
    change: float | None
    before: Kernel | None
    after: Kernel
    growth: list[Growth]


@dataclass(frozen=True)
class Outcome:
    """`change` is that of the time, as a share of the baseline's. `changed` names those of kernel,
    arguments, profile and model that are not the baseline's. `hidden` are the bank and port stalls
    that grew in kernels which are no slower for it."""

    name: str
    status: Status
    before: Entry | None = None
    after: Entry | None = None
    tolerance: float = DEFAULT_TOLERANCE
    change: float | None = None
    changed: list[str] = field(default_factory=list)
    slowdowns: list[Slowdown] = field(default_factory=list)
    new_findings: list[Finding] = field(default_factory=list)
    allowed_findings: list[Finding] = field(default_factory=list)
    gone_findings: list[str] = field(default_factory=list)
    hidden: list[Growth] = field(default_factory=list)
    error: str = ""
    output: str = ""

    @property
    def gone_kernels(self) -> list[str]:
        before, after = self.before, self.after
        return sorted(before.kernels.keys() - after.kernels.keys()) if before and after else []

    @property
    def passed(self) -> bool:
        return self.status in (Status.NEW, Status.FASTER, Status.OK)


def tolerance_of(value: object) -> float:
    """A percentage, from a number or from text such as 2.5 or 2.5%."""
    try:
        percent = float(str(value).strip().removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise InputError(
            f"the tolerance must be a percentage of 0 or more, such as 2.5, not {value!r}"
        )
    return percent


def judge(name: str, before: Entry | None, now: Measurement, tolerance: float) -> Outcome:
    after = now.entry
    if after is None:
        return Outcome(name, Status.ERROR, before, error=now.error, output=now.output)
    known, new = Counter(before.findings if before else ()), []
    for identity, finding in zip(after.findings, now.findings, strict=True):
        known[identity] -= 1
        new += [finding] * (known[identity] < 0 and not finding.allowed)
    allowed = [finding for finding in now.findings if finding.allowed]
    if before is None:
        status = Status.FINDING if new else Status.NEW
        return Outcome(
            name, status, None, after, tolerance, new_findings=new, allowed_findings=allowed
        )

    # Exact, so that a change of just the tolerance passes on every machine.
    limit, clocks = Fraction(str(tolerance)) / 100, Fraction(1)
    if before.clock_mhz and after.clock_mhz:
        clocks = Fraction(before.clock_mhz) / Fraction(after.clock_mhz)
    change = clocks * after.cycles / before.cycles - 1
    slowdowns = list(_slowdowns(before, after, now, clocks, limit, change > limit))
    if slowdowns or change > limit:
        status = Status.SLOWER
    else:
        status = Status.FINDING if new else Status.FASTER if change < -limit else Status.OK
    digests = {
        "kernel": before.source != after.source,
        "arguments": before.arguments != after.arguments,
        "profile": before.profile != after.profile,
        "model": before.model != after.model,
    }
    changed = [what for what, differs in digests.items() if differs]
    gone = list(known.elements())
    level = (after.kernels.keys() & before.kernels.keys()) - {x.kernel for x in slowdowns}
    hidden = [
        each
        for kernel in sorted(level)
        for each in _growth(kernel, before.kernels[kernel], after.kernels[kernel], now)
        if each.is_in_ub and each.after > each.before * (1 + limit)
    ]
    return Outcome(
        name,
        status,
        before,
        after,
        tolerance,
        float(change),
        changed,
        slowdowns,
        new,
        allowed,
        gone,
        hidden,
    )


def _slowdowns(
    before: Entry, after: Entry, now: Measurement, clocks: Fraction, limit: Fraction, in_all: bool
) -> Iterator[Slowdown]:
    """Each launch is held to the limit, so that a gain in one hides no loss in another. Kernels
    whose launches no longer pair up count only towards the sum, which `in_all` says is slower."""
    for name, kernel in after.kernels.items():
        old = before.kernels.get(name)
        if old is None:
            if in_all:
                yield Slowdown(name, None, None, None, kernel, [])
            continue
        launch, change = None, clocks * sum(kernel.cycles) / sum(old.cycles) - 1
        is_paired = len(old.cycles) == len(kernel.cycles)
        if is_paired and len(old.cycles) > 1:
            # Paired by length first, because launches in another order are no slower.
            ratios = map(Fraction, sorted(kernel.cycles), sorted(old.cycles))
            if clocks * max(ratios) - 1 <= limit:
                continue
            in_order = list(map(Fraction, kernel.cycles, old.cycles))
            launch, change = in_order.index(max(in_order)) + 1, clocks * max(in_order) - 1
        if change > limit and (is_paired or in_all):
            growth = _growth(name, old, kernel, now)
            yield Slowdown(name, launch, float(change), old, kernel, growth)


def _growth(name: str, old: Kernel, new: Kernel, now: Measurement) -> list[Growth]:
    """Work before waits, and of each the largest first."""
    earlier, found = _earlier_lines(old, new), []
    for figure, after in new.figures.items():
        before = old.figures.get(figure, 0)
        if after <= before:
            continue
        gains = {
            statement: figures[figure] - earlier[statement].get(figure, 0)
            for statement, figures in new.lines.items()
            if figure in figures
        }
        site, statement = None, ""
        if gains and (not before or any(figure in figures for figures in old.lines.values())):
            statement = max(gains, key=gains.__getitem__)
            site = now.sites[name, statement, figure]
        pipe, _, cause = figure.partition(" ")
        text = statement.partition(": ")[2]
        found.append(Growth(pipe, cause, before, after, site if site and site.line else None, text))
    return sorted(found, key=lambda x: (x.is_wait, x.before - x.after, x.pipe, x.cause))


def _earlier_lines(old: Kernel, new: Kernel) -> dict[str, dict[str, int]]:
    """The baseline's figures for each of today's statements. One that was edited is taken for the
    most alike of those that are gone, or all its cycles would count as new."""
    gone, earlier = sorted(old.lines.keys() - new.lines.keys()), {}
    pairs = sorted(
        (-difflib.SequenceMatcher(None, statement, other).ratio(), statement, other)
        for statement in new.lines.keys() - old.lines.keys()
        for other in gone
        if new.lines[statement].keys() & old.lines[other].keys()
    )
    for _, statement, other in pairs:
        if statement not in earlier and other in gone:
            earlier[statement] = old.lines[other]
            gone.remove(other)
    return {statement: old.lines.get(statement, {}) for statement in new.lines} | earlier
