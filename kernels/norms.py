"""Runs the library's rms_norm, add_rms_norm, layer_norm and dynamic_quant on data.

The source is in library/norms.py.

Try it:  ascendsim run kernels/norms.py
"""

import numpy as np

from ascendsim.kernels.library.norms import add_rms_norm, dynamic_quant, layer_norm, rms_norm
from ascendsim.kernels.library.rowwise import RowPlan
from ascendsim.kernels.library.tiles import Tiles


def main() -> None:
    rng = np.random.default_rng(0)
    x, residual = rng.standard_normal((2, 50, 1000), np.float32)
    gamma, beta = rng.standard_normal((2, 1000), np.float32)
    y, total = np.zeros_like(x), np.zeros_like(x)
    plan = RowPlan(Tiles(50, 1000, height=4, width=1024), together=True)

    rms_norm[4](x, gamma, y, plan)
    np.testing.assert_allclose(y, x / np.sqrt((x * x).mean(1, keepdims=True)) * gamma, atol=1e-4)

    add_rms_norm[4](x, residual, gamma, y, total, plan)
    np.testing.assert_array_equal(total, x + residual)
    root = np.sqrt((total * total).mean(1, keepdims=True))
    np.testing.assert_allclose(y, total / root * gamma, atol=1e-4)

    layer_norm[4](x, gamma, beta, y, plan)
    standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
    np.testing.assert_allclose(y, standard * gamma + beta, atol=1e-4)

    levels, scales = np.zeros(x.shape, np.int8), np.zeros((50, 1), np.float32)
    dynamic_quant[4](x, levels, scales, plan)
    np.testing.assert_allclose(scales[:, 0], np.abs(x).max(1) / 127, rtol=1e-6)
    np.testing.assert_allclose(levels, x / scales, atol=0.5001)


if __name__ == "__main__":
    main()
