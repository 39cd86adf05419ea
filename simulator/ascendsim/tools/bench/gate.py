"""A whole suite against a baseline."""

from collections.abc import Mapping, Sequence

from ascendsim.report.baseline import Entry
from ascendsim.report.regression import Outcome, Status, judge
from ascendsim.tools.bench.measure import measure
from ascendsim.tools.bench.suite import Case
from ascendsim.tools.workers import Pool


def run_suite(
    cases: Sequence[Case],
    baseline: Mapping[str, Entry],
    tolerance: float,
    pool: Pool,
    only: str = "",
) -> list[Outcome]:
    """The cases with `only` in their names, in the suite's order, then those that it has lost.
    The entries of pytest's tests are not the suite's to miss."""
    chosen = [case for case in cases if only in case.name]
    outcomes = [
        judge(x.name, baseline.get(x.name), now, tolerance if x.tolerance is None else x.tolerance)
        for x, now in zip(chosen, pool.map(measure, chosen), strict=True)
    ]
    names = {case.name for case in cases}
    return outcomes + [
        Outcome(name, Status.VANISHED, entry)
        for name, entry in baseline.items()
        if name not in names and only in name and not entry.test
    ]


def updated(baseline: Mapping[str, Entry], outcomes: Sequence[Outcome]) -> dict[str, Entry]:
    """With what was measured, and without what has vanished."""
    entries = {**baseline, **{outcome.name: outcome.after for outcome in outcomes}}
    return {name: entry for name, entry in entries.items() if entry is not None}
