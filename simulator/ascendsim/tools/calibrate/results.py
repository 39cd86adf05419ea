"""The result of a calibration. Its fields are the keys of the JSON that `calibrate` writes."""

import math
from dataclasses import dataclass

from ascendsim.tools.error_statistics import Errors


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
