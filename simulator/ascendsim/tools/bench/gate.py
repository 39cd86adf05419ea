"""A whole suite against a baseline."""

from collections.abc import Callable, Mapping, Sequence

from ascendsim.tools.bench.baseline import Entry
from ascendsim.tools.bench.measure import measure
from ascendsim.tools.bench.regression import Outcome, Status, judge
from ascendsim.tools.bench.suite import SuiteCase


def run_suite(
    cases: Sequence[SuiteCase],
    baseline: Mapping[str, Entry],
    tolerance: float,
    jobs: int,
    only: str = "",
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Outcome]:
    """The cases with `only` in their names, in the suite's order, then those that it has lost.
    The entries of pytest's tests are not the suite's to miss."""
    chosen = [case for case in cases if only in case.name]
    on_progress(0, len(chosen))
    measured = measure(chosen, jobs, lambda done: on_progress(done, len(chosen)))
    outcomes = [
        judge(x.name, baseline.get(x.name), now, tolerance if x.tolerance is None else x.tolerance)
        for x, now in zip(chosen, measured, strict=True)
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
