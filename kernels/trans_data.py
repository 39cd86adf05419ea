"""Turns a matrix into the NZ layout and back, with the library's kernel.

The source is in library/trans_data.py.

Try it:  ascendsim run kernels/trans_data.py --soc atlas-training
"""

import numpy as np

from ascendsim.kernels.library.matmul_nz import to_nz
from ascendsim.kernels.library.trans_data import trans_data


def main() -> None:
    matrix = np.random.default_rng(0).standard_normal((272, 208)).astype(np.float16)
    nz, back = to_nz(np.zeros_like(matrix)), np.zeros_like(matrix)
    trans_data[6](matrix, nz, *matrix.shape, True)
    trans_data[6](back, nz, *matrix.shape, False)
    np.testing.assert_array_equal(nz, to_nz(matrix))
    np.testing.assert_array_equal(back, matrix)


if __name__ == "__main__":
    main()
