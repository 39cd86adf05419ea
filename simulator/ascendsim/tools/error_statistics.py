"""How far simulated times are from measured ones."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass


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
