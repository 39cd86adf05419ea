"""Runs the library's softmax in three ways: rows together, one by one, and in strips.

The source is in library/rowwise.py.

Try it:  ascendsim run kernels/rowwise.py
"""

import numpy as np

from ascendsim.kernels.library.rowwise import RowPlan, softmax
from ascendsim.kernels.library.tiles import Tiles


def main() -> None:
    x = np.random.default_rng(0).standard_normal((50, 1000), np.float32)
    expected = np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)
    for plan in (
        RowPlan(Tiles(50, 1000, height=6, width=1000), together=True),
        RowPlan(Tiles(50, 1000, height=6, width=1000)),
        RowPlan(Tiles(50, 1000, height=1, width=384)),
    ):
        y = np.zeros_like(x)
        softmax[4](x, y, plan)
        np.testing.assert_allclose(y, expected, rtol=1e-5)


if __name__ == "__main__":
    main()
