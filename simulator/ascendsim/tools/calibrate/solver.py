"""Bounded, robust least squares on a linear model of the times.

The residual is log(simulated / measured), so a short kernel counts like a long one. The loss is
Cauchy's: a row that is far off, because L2 held something else or the chip was shared, hardly
pulls. A weak pull towards the profile's own values settles what the rows leave open.
"""

from dataclasses import dataclass

import numpy as np

from ascendsim.numerics.dtypes import Array

_NOISE = 0.06  # one shape on one chip differs by this much between two networks
_STEPS, _SWEEPS = 12, 40
_PULL = 1.0  # as if each value were known to within its scale


@dataclass(frozen=True)
class Problem:
    """Vectors over the rows, then over the knobs. Costs are in units of each knob's scale."""

    measured: Array
    weights: Array
    start: Array
    low: Array
    high: Array
    pull: float = _PULL

    def loss(self, times: Array, costs: Array) -> float:
        misfit = np.log1p((np.log(times / self.measured) / _NOISE) ** 2)
        return float(self.weights @ misfit + self.pull * np.sum((costs - self.start) ** 2))

    def solve(self, times: Array, slopes: Array, costs: Array, reach: float = np.inf) -> Array:
        """The best costs within `reach` of `costs`, where the rows take `times`."""
        low, high = np.maximum(self.low, costs - reach), np.minimum(self.high, costs + reach)
        best = costs.copy()
        # Cauchy's loss is not convex, so it starts wide, where it is nearly least squares.
        for width in np.geomspace(16, 1, 5).tolist() + [1] * _STEPS:
            predicted = predict(times, slopes, best - costs)
            curvature, gradient = self._normal_equations(predicted, slopes, best, width)
            best += _bounded_step(curvature, gradient, low - best, high - best)
        return best

    def spreads(self, times: Array, slopes: Array, costs: Array) -> Array:
        """Standard errors of the costs, if the rows scatter by the noise or more."""
        curvature, _ = self._normal_equations(times, slopes, costs, 1)
        spreads: Array = np.sqrt(np.diag(np.linalg.inv(curvature)))
        return spreads

    def _normal_equations(
        self, times: Array, slopes: Array, costs: Array, width: float
    ) -> tuple[Array, Array]:
        residuals = np.log(times / self.measured) / _NOISE
        jacobian = slopes / times[:, None] / _NOISE
        weighted = jacobian.T * (self.weights / (1 + (residuals / width) ** 2))
        curvature = weighted @ jacobian + self.pull * np.eye(len(costs))
        return curvature, weighted @ residuals + self.pull * (costs - self.start)


def predict(times: Array, slopes: Array, step: Array) -> Array:
    predicted: Array = np.maximum(times + slopes @ step, times / 10)
    return predicted


def _bounded_step(curvature: Array, gradient: Array, low: Array, high: Array) -> Array:
    """Minimises a convex quadratic in a box, by Newton steps on the coordinates that are free."""
    step = np.zeros(len(gradient))
    for _ in range(_SWEEPS):
        slope = gradient + curvature @ step
        free = ~(((step <= low) & (slope > 0)) | ((step >= high) & (slope < 0)))
        move = np.zeros(len(step))
        while free.any():
            move[free] = -np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
            blocked = ((step <= low) & (move < 0)) | ((step >= high) & (move > 0))
            if not blocked.any():
                break
            free &= ~blocked
            move[:] = 0
        if np.abs(move).max(initial=0) < 1e-9:
            break
        edge = np.where(move > 0, high, low)
        room = np.divide(edge - step, move, out=np.full(len(step), np.inf), where=move != 0)
        length = min(1.0, room.min())
        step = np.where(room <= length, edge, step + length * move)
    return step
