"""The add study: z = x + y on float16 rows of 8192, tuned in six steps.

    0  one core, element by element on the scalar unit      4  two sets of buffers
    1  one core, one Add for each chunk of 4096             5  the inputs bypass L2
    2  all cores                                            6  y in the other bank groups
    3  chunks as large as the UB allows

Try it:  ascendsim run kernels/studies/add.py
"""

import sys
from typing import NamedTuple

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.common import smaller
from ascendsim.kernels.studies import pipeline

COLUMNS = 8192


class Case(NamedTuple):
    """`addresses` are those of x, y and z in the first set, then in the second."""

    cores: int
    chunk: int
    sets: int
    addresses: tuple[int, ...]
    bypass_l2: bool = False
    scalar: bool = False


def ladder(cores: int = 48, chunk: int = 16384, slot_bytes: int = 32768) -> list[Case]:
    """Cases 0 to 6. The defaults are the 910B1's; the 950PR has 64, 21760 and 43680."""
    slots = tuple(i * slot_bytes for i in range(6))
    return [
        Case(1, 4096, 1, slots, scalar=True),
        Case(1, 4096, 1, slots),
        Case(cores, 4096, 1, slots),
        Case(cores, chunk, 1, slots),
        Case(cores, chunk, 2, slots),
        Case(cores, chunk, 2, slots, bypass_l2=True),
        Case(cores, 16256, 2, (0, 0x7F00, 0x20000, 0x10000, 0x17F00, 0x27F00), bypass_l2=True),
    ]


@asc.jit
def add(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    rows: int,
    case: asc.ConstExpr[Case],
) -> None:
    x_gm, y_gm = pipeline.in_gm(x, case.bypass_l2), pipeline.in_gm(y, case.bypass_l2)
    z_gm, at, core = pipeline.in_gm(z), case.addresses, asc.get_block_idx()
    share, extra = rows // case.cores, rows % case.cores
    first = (core * share + smaller(core, extra)) * COLUMNS
    length = (share + smaller(core + 1, extra) - smaller(core, extra)) * COLUMNS

    pipeline.open_sets(case.sets)
    for done in range(0, length, case.chunk):
        i, count = done // case.chunk % case.sets, smaller(length - done, case.chunk)
        x_ub = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, at[0] + i * (at[3] - at[0]), count)
        y_ub = asc.LocalTensor(y.dtype, asc.TPosition.VECIN, at[1] + i * (at[4] - at[1]), count)
        z_ub = asc.LocalTensor(z.dtype, asc.TPosition.VECOUT, at[2] + i * (at[5] - at[2]), count)
        pipeline.before_loads(i)
        asc.data_copy(x_ub, x_gm[first + done :], count)
        asc.data_copy(y_ub, y_gm[first + done :], count)
        pipeline.before_compute(i)
        if case.scalar:
            for j in range(count):
                z_ub.set_value(j, x_ub.get_value(j).cast(asc.float32) + y_ub.get_value(j))
        else:
            asc.add(z_ub, x_ub, y_ub, count)
        pipeline.before_store(i)
        asc.data_copy(z_gm[first + done :], z_ub, count)
        pipeline.after_store(i)
    pipeline.close_sets(case.sets)


def main() -> None:
    """Takes the number of a case; 4 if there is none."""
    case = ladder()[int(sys.argv[1]) if len(sys.argv) > 1 else 4]
    rows = 1 if case.scalar else 200
    x, y = np.random.default_rng(0).standard_normal((2, rows, COLUMNS)).astype(np.float16)
    z = np.zeros_like(x)
    add[case.cores](x, y, z, rows, case)
    np.testing.assert_array_equal(z, x + y)


if __name__ == "__main__":
    main()
