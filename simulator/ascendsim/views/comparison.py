"""Runs side by side: two versions of a kernel, or one on several chips."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rich.console import Console

from ascendsim.report.summary import Summary
from ascendsim.views.text import printable, size, table

_COLUMNS = 4  # that fit in 80 characters
_MOST_KERNELS = 8


class Row(NamedTuple):
    """`change` is from the first of two runs to the second."""

    label: str
    cells: list[str]
    change: str = ""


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


def title(group: Sequence[Summary | None]) -> str:
    return " and ".join(dict.fromkeys(launch.kernel for launch in group if launch))


def rows(group: Sequence[Summary | None]) -> Iterator[Row]:
    ended = [launch for launch in group if launch and launch.completed]

    def text(label: str, cell: Callable[[Summary], str]) -> Row:
        return Row(label, [cell(launch) if launch else "-" for launch in group])

    def figure(
        label: str, value: Callable[[Summary], float | None], form: Callable[[float], str]
    ) -> Iterator[Row]:
        values = [value(x) if x and x.completed else None for x in group]
        if any(values):
            yield Row(label, ["-" if x is None else form(x) for x in values], _change(values))

    whole, share = "{:,}".format, "{:.1%}".format
    if len({launch.soc for launch in group if launch}) > 1:
        yield text("Chip", lambda x: x.soc)
    yield from figure("Time (us)", lambda x: x.time_us, "{:,.2f}".format)
    yield from figure("Cycles", lambda x: x.cycles, whole)
    yield text("Bound by", lambda x: x.bound_by or "stopped")
    yield from figure("Blocks", lambda x: x.blocks, whole)
    yield from figure("Cube peak", lambda x: x.cube_peak_share, share)
    yield from figure("HBM peak", lambda x: x.hbm_peak_share, share)
    yield from figure("L2 hits", lambda x: x.l2_hit_rate, share)
    for label, way in (("HBM read", "read_bytes"), ("HBM written", "write_bytes")):
        yield from figure(label, _inside("memory", "HBM", way), size)
    for pipe in dict.fromkeys(name for launch in ended for name in launch.pipes):
        yield from figure(f"{pipe} active", _inside("pipes", pipe, "active_cycles"), whole)
    for cause in dict.fromkeys(name for launch in ended for name in launch.stalls):
        yield from figure(cause, _inside("stalls", cause), whole)
    if any(launch and launch.findings for launch in group):
        yield text("Findings", lambda x: ", ".join(sorted({f.kind for f in x.findings})) or "none")


def _inside(section: str, key: str, attribute: str = "") -> Callable[[Summary], float | None]:
    def value(launch: Summary) -> float | None:
        entry = getattr(launch, section).get(key)
        figure: float | None = getattr(entry, attribute, None) if attribute else entry
        return figure

    return value


def _change(values: Sequence[float | None]) -> str:
    if len(values) != 2 or values[0] is None or values[1] is None or values[0] == values[1]:
        return ""
    return f"{values[1] / values[0] - 1:+.1%}" if values[0] else "new"


def _total(label: str, runs: Sequence[Sequence[Summary]]) -> Row:
    times = [
        sum(x.time_us or 0 for x in run) if run and all(x.time_us for x in run) else None
        for run in runs
    ]
    return Row(label, ["-" if x is None else f"{x:,.2f}" for x in times], _change(times))


def print_comparison(
    names: Sequence[str], runs: Sequence[Sequence[Summary]], console: Console
) -> None:
    groups = matched(runs)
    in_full = groups if len(groups) <= _MOST_KERNELS else []
    for group in in_full:
        shown = [row for row in rows(group) if row.cells != list(names)]
        _print_rows(title(group), names, shown, console)
    if len(groups) > 1:
        listing = [_total(title(each), [[x] if x else [] for x in each]) for each in groups]
        _print_rows("Time (us)", names, [*listing, _total("all", runs)], console)
    if in_full:
        console.print("Active and stalled cycles are summed over cores.", style="dim")


def _print_rows(heading: str, names: Sequence[str], shown: Sequence[Row], console: Console) -> None:
    for first in range(0, len(names), _COLUMNS):
        part = slice(first, first + _COLUMNS)
        changes = ["Change"] * (len(names) == 2)
        result = table(*map(printable, (heading, *names[part], *changes)))
        for label, cells, change in shown:
            result.add_row(*map(printable, (label, *cells[part], *[change] * len(changes))))
        console.print(result, "")
