"""The two stalls of the Vector unit, each followed by its cure.

- `ub_bank`: two sources that start in one bank group take turns. Moving one by 256 bytes cures it.
- `ub_port`: `mul_add_dst` reads three operands on two ports. No layout cures that. But here two
  of them hold the same data, so they can be one tensor.

Try it:  ascendsim run kernels/ub_stalls.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.kernels.composites import LENGTH, load, store

# The UB is three slices of 64 KiB, each with its own banks in the same 16 groups.
SLICE_BYTES = 65536
HALF_THE_GROUPS_BYTES = 256


@asc.jit
def floats_at(address: int) -> asc.LocalTensor:
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, address, LENGTH)


@asc.jit
def bank_conflict(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, cured: asc.ConstExpr[bool]
) -> None:
    x_ub = floats_at(0)
    y_ub = floats_at(SLICE_BYTES + cured * HALF_THE_GROUPS_BYTES)
    z_ub = floats_at(2 * SLICE_BYTES)
    load(x_ub, x)
    load(y_ub, y)
    asc.add(z_ub, x_ub, y_ub, LENGTH)
    store(z, z_ub)


@asc.jit
def port_stall(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, cured: asc.ConstExpr[bool]
) -> None:
    """z = x * y + x, a gated residual."""
    x_ub = floats_at(0)
    y_ub = floats_at(SLICE_BYTES + HALF_THE_GROUPS_BYTES)
    load(x_ub, x)
    load(y_ub, y)
    if cured:
        asc.mul_add_dst(x_ub, x_ub, y_ub, LENGTH)
        store(z, x_ub)
    else:
        z_ub = floats_at(2 * SLICE_BYTES)
        load(z_ub, x)
        asc.mul_add_dst(z_ub, x_ub, y_ub, LENGTH)
        store(z, z_ub)


def main() -> None:
    x, y, z = np.random.default_rng(0).standard_normal((3, LENGTH), np.float32)
    for cured in (False, True):
        bank_conflict[1](x, y, z, cured)
        np.testing.assert_array_equal(z, x + y)
    for cured in (False, True):
        port_stall[1](x, y, z, cured)
        np.testing.assert_allclose(z, x * y + x, atol=1e-6)


if __name__ == "__main__":
    main()
