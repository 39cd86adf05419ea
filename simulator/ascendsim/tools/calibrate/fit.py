"""Fits parameters to timings with few simulations.

One simulation for each row and parameter gives the slopes of a linear model. Its best point is then
simulated, which corrects the slopes (Broyden's update), and so on. Every error that is reported
comes from a simulation.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import Array
from ascendsim.operators.start_up import PER_BLOCK
from ascendsim.soc import load_profile
from ascendsim.tools.calibrate.parameters import START_UPS, FitParameter
from ascendsim.tools.calibrate.results import FittedValue
from ascendsim.tools.calibrate.solver import LeastSquares, predict
from ascendsim.tools.calibrate.timings import Timing
from ascendsim.tools.cases import OperatorCase, Outcome
from ascendsim.tools.sweep import sweep
from ascendsim.tools.workers import Pool

_PROBE = 0.15  # of a parameter's scale: well above the jitter of a simulated schedule
_FELT = 0.03  # the share by which a parameter's whole scale must move some row
_ROUNDS = 6
_WORTHWHILE = 0.01


class Simulator:
    """Simulates each distinct case once."""

    def __init__(self, pool: Pool):
        self._pool = pool
        self.known: dict[OperatorCase, Outcome] = {}

    def outcomes(self, cases: Sequence[OperatorCase]) -> list[Outcome]:
        new = [case for case in dict.fromkeys(cases) if case not in self.known]
        self.known |= zip(new, sweep(self._pool, new), strict=True)
        return [self.known[case] for case in cases]

    def times(self, cases: Sequence[OperatorCase]) -> Array:
        outcomes = self.outcomes(cases)
        for case, outcome in zip(cases, outcomes, strict=True):
            if outcome.error:
                raise InputError(f"{case.op} fails with {dict(case.changes)}: {outcome.error}")
        return np.array([outcome.time_us for outcome in outcomes], float)


@dataclass
class Model:
    """The times of some rows as a function of the parameters' costs, each in units of its scale."""

    simulator: Simulator
    timings: Sequence[Timing]
    parameters: Sequence[FitParameter]

    def problem(self) -> LeastSquares:
        """A source with many rows counts for more than one with few, but not in proportion."""
        rows = Counter(timing.source for timing in self.timings)
        weights = np.array([1 / math.sqrt(rows[timing.source]) for timing in self.timings])
        low, high = np.array([np.divide(x.cost_bounds, x.scale) for x in self.parameters]).T
        start = np.clip([x.cost(x.start) / x.scale for x in self.parameters], low, high)
        measured = np.array([timing.measured_us for timing in self.timings])
        return LeastSquares(measured, weights / weights.mean(), start, low, high)

    def values(self, costs: Array) -> list[float]:
        return [
            x.value(cost * x.scale) for x, cost in zip(self.parameters, costs.tolist(), strict=True)
        ]

    def rounded(self, costs: Array) -> Array:
        values = zip(self.parameters, self.values(costs), strict=True)
        return np.array([parameter.cost(value) / parameter.scale for parameter, value in values])

    def times(self, costs: Array) -> Array:
        return self.simulator.times(self._cases(costs))

    def slopes(self, costs: Array) -> Array:
        """Microseconds for each row and unit of cost. Fixed costs need no simulation."""
        problem, times = self.problem(), self.times(costs)
        outcomes = self.simulator.outcomes([timing.case for timing in self.timings])
        slopes = np.zeros((len(times), len(costs)))
        cases, steps = [], {}
        for j, parameter in enumerate(self.parameters):
            if parameter.is_fixed_cost:
                for i, timing in enumerate(self.timings):
                    applies = timing.case.soc in parameter.socs
                    charges = outcomes[i].charges.get(parameter.key, 0) * applies
                    clock_mhz = load_profile(timing.case.soc).soc.clock_mhz or math.inf
                    slopes[i, j] = charges * parameter.scale / clock_mhz
                continue
            probe, has_room = costs.copy(), costs[j] + _PROBE / 2 <= problem.high[j]
            step = max(_PROBE, isinstance(parameter.start, int) / parameter.scale)
            probe[j] = max(costs[j] + (step if has_room else -step), problem.low[j])
            steps[j] = (self.rounded(probe) - self.rounded(costs))[j] or math.inf
            cases += self._cases(probe)
        probed = self.simulator.times(cases).reshape(len(steps), len(times))
        for (j, step), changed in zip(steps.items(), probed, strict=True):
            slopes[:, j] = (changed - times) / step
        return slopes

    def _cases(self, costs: Array) -> list[OperatorCase]:
        """A case is given only the values that it can feel, so that many need no new run."""
        turned = [
            x for x in zip(self.parameters, self.values(costs), strict=True) if x[1] != x[0].start
        ]
        plain = [timing.case for timing in self.timings]
        return [
            replace(case, changes=tuple((x.key, y) for x, y in turned if _feels(case, outcome, x)))
            for case, outcome in zip(plain, self.simulator.outcomes(plain), strict=True)
        ]


def _feels(case: OperatorCase, outcome: Outcome, parameter: FitParameter) -> bool:
    section, name, *_ = *parameter.key.split("."), ""
    if case.soc not in parameter.socs:
        return False
    if parameter.key.startswith(START_UPS):
        return parameter.key.removesuffix(PER_BLOCK) in outcome.charges
    if section in ("cube", "matmul"):
        return bool(outcome.pipes_us.get("M"))
    return section != "paths" or name in outcome.paths


def fit(model: Model, rounds: int = _ROUNDS) -> tuple[Model, Array, list[FittedValue]]:
    """The model of the parameters that its rows feel, their best costs, and those as values."""
    costs = model.problem().start
    times, slopes = model.times(costs), model.slopes(costs)
    felt = np.abs(slopes / times[:, None]).max(axis=0) >= _FELT
    if not felt.any():
        keys = ", ".join(parameter.key for parameter in model.parameters)
        raise InputError(f"the times of these rows do not depend on {keys}")
    model = replace(
        model, parameters=[x for x, kept in zip(model.parameters, felt, strict=True) if kept]
    )
    problem, costs, slopes, reach = model.problem(), costs[felt], slopes[:, felt], 8.0
    is_fresh, refreshed = True, False
    for _ in range(rounds):
        loss = problem.loss(times, costs)
        trial = model.rounded(problem.solve(times, slopes, costs, reach))
        step = trial - costs
        if problem.loss(predict(times, slopes, step), trial) >= loss * (1 - _WORTHWHILE):
            if is_fresh or refreshed:
                break
            slopes, is_fresh, refreshed = model.slopes(costs), True, True
            continue
        simulated = model.times(trial)
        # Each row's surprise goes to the parameters that it is known to feel.
        blame = np.abs(slopes) * step
        shares = blame / np.maximum(blame @ step, 1e-12)[:, None]
        slopes = slopes + (simulated - times - slopes @ step)[:, None] * shares
        if problem.loss(simulated, trial) < loss:
            costs, times, is_fresh = trial, simulated, False
        else:
            reach = float(np.abs(step).max()) / 3
    spreads = problem.spreads(times, slopes, costs).tolist()
    return model, costs, list(map(_fitted, model.parameters, model.values(costs), spreads))


def _fitted(parameter: FitParameter, value: float, spread_of_cost: float) -> FittedValue:
    spread = spread_of_cost * parameter.scale * (value**2 if parameter.is_rate else 1)
    spread = min(spread, parameter.high - parameter.low)
    low, high = (float(f"{x:.4g}") for x in (parameter.low, parameter.high))
    return FittedValue(parameter.key, parameter.start, value, low, high, float(f"{spread:.2g}"))
