"""The GELU study: the tanh form as x / (1 + exp(-2u)), in eight whole-buffer calls on float32.

Try it:  ascendsim run kernels/studies/gelu.py
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from ascendsim import asc
from ascendsim.kernels.studies import pipeline

CUBIC, SCALE = 0.044715, -1.595769
COLUMN_BANDS, CHUNK_ROWS = 2, 2


@asc.jit
def gelu_chain(y: asc.LocalTensor, x: asc.LocalTensor, count: int) -> None:
    asc.mul(y, x, x, count)
    asc.mul(y, y, x, count)
    asc.muls(y, y, CUBIC, count)
    asc.add(y, x, y, count)
    asc.muls(y, y, SCALE, count)
    asc.exp(y, y, count)
    asc.adds(y, y, 1.0, count)
    asc.div(y, x, y, count)


@asc.jit
def gelu(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, columns: int) -> None:
    """Each core owns a band of rows in the left or the right half."""
    x_gm, y_gm, core = pipeline.in_gm(x), pipeline.in_gm(y), asc.get_block_idx()
    bands = asc.get_block_num() // COLUMN_BANDS
    height, width = rows // bands, columns // COLUMN_BANDS
    first, count = core % bands * height * columns + core // bands * width, CHUNK_ROWS * width

    pipeline.open_sets(2)
    for chunk in range(height // CHUNK_ROWS):
        i, offset = chunk % 2, first + chunk * CHUNK_ROWS * columns
        x_ub = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, i * 0x8000, count)
        y_ub = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 0x10000 + i * 0x8000, count)
        pipeline.before_loads(i)
        asc.data_copy(
            x_ub, x_gm[offset:], asc.DataCopyParams(CHUNK_ROWS, width // 8, width // 8, 0)
        )
        pipeline.before_compute(i)
        gelu_chain(y_ub, x_ub, count)
        pipeline.before_store(i)
        asc.data_copy(
            y_gm[offset:], y_ub, asc.DataCopyParams(CHUNK_ROWS, width // 8, 0, width // 8)
        )
        pipeline.after_store(i)
    pipeline.close_sets(2)


def reference(x: npt.NDArray[Any]) -> npt.NDArray[Any]:
    wide = x.astype(np.float64)
    result: npt.NDArray[Any] = (
        wide / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (wide + CUBIC * wide**3)))
    )
    return result


def main() -> None:
    x = np.random.default_rng(0).standard_normal((32, 1024), np.float32)
    y = np.zeros_like(x)
    gelu[8](x, y, *x.shape)
    np.testing.assert_allclose(y, reference(x), atol=1e-5)


if __name__ == "__main__":
    main()
