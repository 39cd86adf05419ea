"""Simulated times held against measured ones: the results of `compare` and `calibrate`."""

import json
import math
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from ascendsim.report.model import SCHEMA_VERSION


@dataclass(frozen=True)
class Errors:
    """Of the absolute relative errors of `cases` times."""

    cases: int
    median: float
    mean: float
    p90: float
    worst: float


def errors_of(pairs: Iterable[tuple[float, float]]) -> Errors | None:
    """From pairs of a simulated and a measured time."""
    errors = sorted(abs(simulated / measured - 1) for simulated, measured in pairs)
    if not errors:
        return None
    p90 = errors[math.ceil(0.9 * len(errors)) - 1]
    return Errors(len(errors), statistics.median(errors), statistics.fmean(errors), p90, errors[-1])


@dataclass(frozen=True)
class PipeTimes:
    measured_us: float | None
    simulated_us: float


@dataclass(frozen=True)
class ComparedCase:
    """All launches of one operator on one set of shapes. Measured times are their medians."""

    op: str
    inputs: str
    launches: int
    measured_us: float
    measured_total_us: float
    simulated_us: float
    pipes: dict[str, PipeTimes]


@dataclass(frozen=True)
class Skipped:
    """`first` is the place of the first such launch in the user's file."""

    type: str
    reason: str
    launches: int
    measured_total_us: float
    first: str


@dataclass(frozen=True)
class Comparison:
    soc: str
    cases: list[ComparedCase]
    skipped: list[Skipped]
    measured_total_us: float  # these two are over the launches that were simulated
    simulated_total_us: float
    errors: Errors | None
    notes: list[str]


@dataclass(frozen=True)
class FittedValue:
    """`spread` is a standard error, in the value's own unit."""

    key: str
    before: float
    after: float
    low: float
    high: float
    spread: float

    @property
    def at_bound(self) -> bool:
        bounded = any(math.isclose(self.after, x, rel_tol=1e-3) for x in (self.low, self.high))
        return bounded and self.after != self.before


@dataclass(frozen=True)
class Improvement:
    before: Errors
    after: Errors


@dataclass(frozen=True)
class Calibration:
    """`untouched` are the keys on which the fitted rows do not depend."""

    soc: str
    values: list[FittedValue]
    untouched: list[str]
    fitted: Improvement
    held_back: Improvement | None
    held_back_families: list[str]
    simulations: int


def as_json(result: Comparison | Calibration) -> str:
    return json.dumps({"schema_version": SCHEMA_VERSION, **asdict(result)}, indent=1) + "\n"
