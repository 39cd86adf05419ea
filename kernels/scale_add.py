"""out = alpha * x + y from the library's kernel, with a row of y that is broadcast.

The source is in library/scale_add.py.

Try it:  ascendsim run kernels/scale_add.py
"""

import numpy as np

from ascendsim.kernels.library.scale_add import View, Work, axpy


def main() -> None:
    rng = np.random.default_rng(0)
    x, row = rng.standard_normal((100, 250), np.float32), rng.standard_normal(250, np.float32)
    out = np.zeros((100, 250), np.float16)
    dense, broadcast = View(row_step=250, column_step=1), View(row_step=0, column_step=1)
    work = Work(rows=100, columns=250, tile_rows=16, tile_columns=256, alpha=0.5)
    work.out, work.x, work.y = dense, dense, broadcast
    axpy[7](out, x, row, work)
    np.testing.assert_array_equal(out, (np.float32(0.5) * x + row).astype(np.float16))


if __name__ == "__main__":
    main()
