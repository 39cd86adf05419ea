"""Bounded, robust least squares on a linear model of the times.

The residual is log(simulated / measured), so a short kernel counts like a long one. The loss is
Cauchy's: a row that is far off, because L2 held something else or the chip was shared, hardly
pulls. A weak pull towards the profile's own values settles what the rows leave open.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ascendsim.numerics.dtypes import Array

_NOISE = 0.06  # one shape on one chip differs by this much between two networks
_WIDTHS = (16, 8, 4, 2, 1)  # of the loss, in units of the noise
_PULL = 1.0  # as if each value were known to within its scale


@dataclass(frozen=True)
class LeastSquares:
    """Vectors over the rows, then over the parameters, whose costs are in units of their scales."""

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
        from scipy.optimize import least_squares

        def residuals(trial: Array) -> Array:
            misfit = np.log(predict(times, slopes, trial - costs) / self.measured) / _NOISE
            return np.concatenate([misfit, np.sqrt(self.pull) * (trial - self.start)])

        best: Array = np.clip(costs, self.low, self.high)
        bounds = np.maximum(self.low, best - reach), np.minimum(self.high, best + reach)
        # Cauchy's loss is not convex, so it starts wide, where it is nearly least squares.
        for width in _WIDTHS:
            best = least_squares(residuals, best, bounds=bounds, loss=partial(self._rho, width)).x
        return best

    def spreads(self, times: Array, slopes: Array, costs: Array) -> Array:
        """Standard errors of the costs, if the rows scatter by the noise or more."""
        weights = self.weights / (1 + (np.log(times / self.measured) / _NOISE) ** 2)
        jacobian = slopes / times[:, None] / _NOISE
        curvature = (jacobian.T * weights) @ jacobian + self.pull * np.eye(len(costs))
        spreads: Array = np.sqrt(np.diag(np.linalg.inv(curvature)))
        return spreads

    def _rho(self, width: float, squares: Array) -> Array:
        """The loss of each squared residual and its two derivatives, as SciPy takes them. Only
        the rows are robust: the pull stays quadratic."""
        rho = np.array([squares, np.ones_like(squares), np.zeros_like(squares)])
        rows = len(self.weights)
        grown = 1 + squares[:rows] / width**2
        cauchy = [width**2 * np.log(grown), 1 / grown, -1 / (width * grown) ** 2]
        rho[:, :rows] = self.weights * np.array(cauchy)
        return rho


def predict(times: Array, slopes: Array, step: Array) -> Array:
    predicted: Array = np.maximum(times + slopes @ step, times / 10)
    return predicted
