"""Runs side by side: two versions of a kernel, or one on several chips."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from rich.console import Console

from ascendsim.explain.difference import Term, length, terms
from ascendsim.report.summary import Summary
from ascendsim.soc.loader import load_profile, shipped_names
from ascendsim.timing.steps import WHILE_ACTIVE
from ascendsim.views.text import printable, size, table

Group = Sequence[Summary | None]  # the same launch in each run

_COLUMNS = 4  # that fit in 80 characters
_MOST_KERNELS = 8  # that the terminal shows in full
_MOST_LAUNCHES = 40  # that it lists; more are summed by kernel
_NAMED_TERMS = 3
_NOTABLE = 0.1  # of the largest term
_VISIBLE = 0.0005  # of the slower run's time


class Row(NamedTuple):
    """`change` is from the first of two runs to the second."""

    label: str
    cells: list[str]
    change: str = ""


class Outcome(NamedTuple):
    """The fastest run against one other. `terms` add up to `saved`, but for the very small."""

    faster: str
    slower: str
    lengths: tuple[float, float]
    terms: list[Term]
    in_us: bool

    @property
    def saved(self) -> float:
        return self.lengths[1] - self.lengths[0]

    def amount(self, value: float) -> str:
        return f"{value:,.2f} us" if self.in_us else f"{value:,.0f} cycles"

    @property
    def verdict(self) -> str:
        quick, slow = self.lengths
        if self.amount(quick) == self.amount(slow) or not quick:
            return f"{self.faster} and {self.slower} both take {self.amount(slow)}."
        ratio = f"{slow / quick:.{2 if slow / quick >= 1.01 else 4}f}x"
        how = f"is {ratio} as fast as" if self.in_us else f"takes {ratio} fewer cycles than"
        return (
            f"{self.faster} {how} {self.slower}: {self.amount(quick)} against {self.amount(slow)}."
        )

    @property
    def reason(self) -> str:
        least = _NOTABLE * max((abs(term.saved) for term in self.terms), default=0)
        gains = [term for term in self.terms if term.saved >= least][:_NAMED_TERMS]
        losses = [term for term in self.terms[::-1] if term.saved <= -least][: _NAMED_TERMS - 1]
        clauses = [
            f"{verb} {_listed([f'{self.amount(abs(x.saved))} from {x.cause}' for x in those])}"
            for verb, those in (("gains", gains), ("loses", losses))
            if those
        ]
        return f"It {'; it '.join(clauses)}." if clauses else ""


@dataclass(frozen=True)
class Comparison:
    """A run for each name."""

    names: Sequence[str]
    runs: Sequence[Sequence[Summary]]

    @cached_property
    def groups(self) -> list[list[Summary | None]]:
        return matched(self.runs)

    @cached_property
    def in_us(self) -> bool:
        """Cycles are compared if a chip's clock is not known."""
        return all(x.time_us is not None for run in self.runs for x in run if x.completed)

    @property
    def unit(self) -> str:
        return "Time (us)" if self.in_us else "Cycles"

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """The nearest rival first. A run that an error stopped takes no part."""
        totals = {i: x for i, run in enumerate(self.runs) if (x := self._total(run)) is not None}
        if not totals:
            return []
        best, *others = sorted(totals, key=totals.__getitem__)
        result = []
        for other in others:
            pairs = [(group[best], group[other]) for group in self.groups]
            shown = [x for x in terms(pairs, self.in_us) if abs(x.saved) > _VISIBLE * totals[other]]
            lengths = totals[best], totals[other]
            result.append(Outcome(self.names[best], self.names[other], lengths, shown, self.in_us))
        return result

    def caveats(self) -> Iterator[str]:
        """What a reader must know of the columns."""
        chips: dict[str, Summary] = {}
        for name, run in zip(self.names, self.runs, strict=True):
            if self._total(run) is None:
                yield f"{name} {'was stopped by an error' if run else 'has no launch'}."
            chips |= {launch.soc: launch for launch in run}
        for soc, launch in chips.items():
            aliases = load_profile(soc).aliases if len(chips) > 1 and soc in shipped_names() else ()
            facts = [f"is also called {_listed(aliases)}"] if aliases else []
            facts += ["is not validated against timings of the chip"] * (not launch.is_validated)
            facts += ["has no known clock"] * (launch.completed and launch.time_us is None)
            if facts:
                yield f"{soc} {'. It '.join(facts)}."

    def rows(self, group: Group) -> list[Row]:
        return [row for row in _rows(group) if row.cells != list(self.names)]

    def listing(self, by_kernel: bool = False) -> list[Row]:
        """The time of each launch or of each kernel, and of all."""
        merged: dict[tuple[str, int], list[Group]] = {}
        for number, group in enumerate(self.groups):
            merged.setdefault((title(group), 0 if by_kernel else number), []).append(group)
        rows = [
            self._sum(
                f"{kernel} ({len(groups):,} launches)" if groups[1:] else kernel,
                [[x for x in column if x] for column in zip(*groups, strict=True)],
            )
            for (kernel, _), groups in merged.items()
        ]
        return [*rows, self._sum("all", self.runs)]

    def _total(self, run: Sequence[Summary]) -> float | None:
        has_ended = run and all(launch.completed for launch in run)
        return sum(length(launch, self.in_us) for launch in run) if has_ended else None

    def _sum(self, label: str, runs: Sequence[Sequence[Summary]]) -> Row:
        totals = [self._total(run) for run in runs]
        cells = [
            f"{x:,.{2 * self.in_us}f}" if x is not None else "stopped" if run else "-"
            for x, run in zip(totals, runs, strict=True)
        ]
        return Row(label, cells, _change(totals))


def chip_names(socs: Sequence[str]) -> list[str]:
    """Profiles of one's own may share a name."""
    return [
        x if socs.count(x) == 1 else f"{x} #{socs[: i + 1].count(x)}" for i, x in enumerate(socs)
    ]


def matched(runs: Sequence[Sequence[Summary]]) -> list[list[Summary | None]]:
    """The launches that belong together: by kernel and turn, or in order if no name is shared."""
    keyed: list[dict[tuple[str, int], Summary]] = []
    for launches in runs:
        turns: Counter[str] = Counter()
        keyed.append({})
        for launch in launches:
            turns[launch.kernel] += 1
            keyed[-1][launch.kernel, turns[launch.kernel]] = launch
    keys = list(dict.fromkeys(key for run in keyed for key in run))
    if len(keys) == sum(map(len, runs)):
        return [list(group) for group in zip_longest(*runs)]
    return [[run.get(key) for run in keyed] for key in keys]


def title(group: Group) -> str:
    return " and ".join(dict.fromkeys(launch.kernel for launch in group if launch))


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else items[0]


def _rows(group: Group) -> Iterator[Row]:
    ended = [launch for launch in group if launch and launch.completed]

    def text(label: str, cell: Callable[[Summary], str]) -> Row:
        return Row(label, [cell(launch) if launch else "-" for launch in group])

    def figure(
        label: str, value: Callable[[Summary], float | None], form: Callable[[float], str]
    ) -> Iterator[Row]:
        values = [value(x) if x and x.completed else None for x in group]
        if any(values):
            change = "" if form is share else _change(values)
            yield Row(label, ["-" if x is None else form(x) for x in values], change)

    whole, share = "{:,}".format, "{:.1%}".format
    if len({launch.soc for launch in group if launch}) > 1:
        yield text("Chip", lambda x: x.soc)
    if not all(launch.is_validated for launch in group if launch):
        yield text("Profile", lambda x: "validated" if x.is_validated else "not validated")
    yield from figure("Time (us)", lambda x: x.time_us, "{:,.2f}".format)
    yield from figure("Cycles", lambda x: x.cycles, whole)
    yield text("Bound by", lambda x: x.bound_by or "-" if x.completed else "stopped")
    yield from figure("Blocks", lambda x: x.blocks, whole)
    yield from figure("Cube peak", lambda x: x.cube_peak_share, share)
    yield from figure("HBM peak", lambda x: x.hbm_peak_share, share)
    yield from figure("L2 hits", lambda x: x.l2_hit_rate, share)
    yield from figure("HBM read", lambda x: x.hbm.read_bytes, size)
    yield from figure("HBM written", lambda x: x.hbm.write_bytes, size)
    in_us = all(launch.time_us is not None for launch in ended)
    unit, form = (" (us)", "{:,.2f}".format) if in_us else ("", "{:,.0f}".format)
    longest = {id(launch): _on_busiest_cores(launch, in_us) for launch in ended}
    for label in dict.fromkeys(label for each in longest.values() for label in each):

        def time(launch: Summary, label: str = label) -> float | None:
            return longest[id(launch)].get(label)

        yield from figure(label + unit, time, form)
    if any(launch and launch.findings for launch in group):
        yield text("Findings", lambda x: ", ".join(sorted({f.kind for f in x.findings})) or "none")


def _on_busiest_cores(launch: Summary, in_us: bool) -> dict[str, float]:
    """Each pipe's time, and each stall within it, on the core that has most of it. Sums over
    cores would make the chip with more of them look worse."""
    pipes = [(name, pipe) for core in launch.cores for name, pipe in core.pipes.items()]
    cycles = {
        f"{label} active": max((x.active_cycles for name, x in pipes if name == label), default=0)
        for label in launch.pipes
    }
    for cause in WHILE_ACTIVE:
        cycles[cause.value] = max((pipe.stalls.get(cause, 0) for _, pipe in pipes), default=0)
    scale = length(launch, in_us) / max(launch.cycles, 1)
    return {label: each * scale for label, each in cycles.items()}


def _change(values: Sequence[float | None]) -> str:
    if len(values) != 2 or values[0] is None or values[1] is None or values[0] == values[1]:
        return ""
    return f"{values[1] / values[0] - 1:+.1%}" if values[0] else "new"


def print_comparison(comparison: Comparison, console: Console) -> None:
    names, groups, outcomes = comparison.names, comparison.groups, comparison.outcomes
    for outcome in outcomes:
        console.print(printable(outcome.verdict), style="bold")
        console.print(printable(f"{outcome.reason}\n".lstrip()))
    for outcome in (each for each in outcomes if each.terms and len(names) <= _COLUMNS):
        _print_terms(outcome, console)
    in_full = groups if len(groups) <= _MOST_KERNELS else []
    for group in in_full:
        _print_rows(title(group), names, comparison.rows(group), console)
    if len(groups) > 1:
        listing = comparison.listing(by_kernel=len(groups) > _MOST_LAUNCHES)
        _print_rows(comparison.unit, names, listing, console)
    for caveat in comparison.caveats():
        console.print(printable(caveat))
    if any(launch and launch.cores for group in in_full for launch in group):
        console.print("The times of pipes and stalls are those of the busiest core.", style="dim")


def _print_terms(outcome: Outcome, console: Console) -> None:
    result = table("Cause", "Gain", *map(printable, (outcome.faster, outcome.slower)))
    for cause, saved, evidence in outcome.terms:
        result.add_row(printable(cause), outcome.amount(saved), *evidence)
    console.print(result, "")


def _print_rows(heading: str, names: Sequence[str], shown: Sequence[Row], console: Console) -> None:
    for first in range(0, len(names), _COLUMNS):
        part = slice(first, first + _COLUMNS)
        changes = ["Change"] * (len(names) == 2)
        result = table(*map(printable, (heading, *names[part], *changes)))
        for label, cells, change in shown:
            result.add_row(*map(printable, (label, *cells[part], *[change] * len(changes))))
        console.print(result, "")
