"""Three reasons to use a composite instruction, each as an unfused kernel beside a fused one.

- Less UB: z += x * y needs no buffer for the product, and still leaves x and y as they are.
- Fewer cycles: half(relu(x + y)) is one instruction in place of three.
- More precision: adding 0.1 * x from half into float never rounds the product to half.

Try it:  ascendsim run kernels/composites.py
"""

import numpy as np

from ascendsim import asc

LENGTH = 4096
WEIGHT = 0.1
# Moves each buffer to the other half of the bank groups from the one before it.
BANK_GAP_BYTES = 256


@asc.jit
def new_buffer(pipe: asc.TPipe, item_bytes: int) -> asc.TBuf:
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, LENGTH * item_bytes + BANK_GAP_BYTES)
    return buffer


@asc.jit
def load(local: asc.LocalTensor, address: asc.GlobalAddress) -> None:
    source = asc.GlobalTensor()
    source.set_global_buffer(address)
    asc.data_copy(local, source, LENGTH)
    asc.set_flag(asc.HardEvent.MTE2_V)
    asc.wait_flag(asc.HardEvent.MTE2_V)


@asc.jit
def store(address: asc.GlobalAddress, local: asc.LocalTensor) -> None:
    target = asc.GlobalTensor()
    target.set_global_buffer(address)
    asc.set_flag(asc.HardEvent.V_MTE3)
    asc.wait_flag(asc.HardEvent.V_MTE3)
    asc.data_copy(target, local, LENGTH)


@asc.jit
def add_product(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, fused: asc.ConstExpr[bool]
) -> None:
    pipe = asc.TPipe()
    x_ub = new_buffer(pipe, x.dtype.sizeof()).get(x.dtype)
    y_ub = new_buffer(pipe, y.dtype.sizeof()).get(y.dtype)
    z_ub = new_buffer(pipe, z.dtype.sizeof()).get(z.dtype)
    load(x_ub, x)
    load(y_ub, y)
    load(z_ub, z)
    if fused:
        asc.mul_add_dst(z_ub, x_ub, y_ub, LENGTH)
    else:
        product = new_buffer(pipe, z.dtype.sizeof()).get(z.dtype)
        asc.mul(product, x_ub, y_ub, LENGTH)
        asc.add(z_ub, z_ub, product, LENGTH)
    store(z, z_ub)


@asc.jit
def rectified_sum(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, fused: asc.ConstExpr[bool]
) -> None:
    pipe = asc.TPipe()
    x_ub = new_buffer(pipe, x.dtype.sizeof()).get(x.dtype)
    y_ub = new_buffer(pipe, y.dtype.sizeof()).get(y.dtype)
    z_ub = new_buffer(pipe, z.dtype.sizeof()).get(z.dtype)
    load(x_ub, x)
    load(y_ub, y)
    if fused:
        asc.add_relu_cast(z_ub, x_ub, y_ub, LENGTH)
    else:
        asc.add(x_ub, x_ub, y_ub, LENGTH)
        asc.relu(x_ub, x_ub, LENGTH)
        asc.cast(z_ub, x_ub, asc.RoundMode.CAST_NONE, LENGTH)
    store(z, z_ub)


@asc.jit
def add_weighted(x: asc.GlobalAddress, z: asc.GlobalAddress, fused: asc.ConstExpr[bool]) -> None:
    pipe = asc.TPipe()
    x_ub = new_buffer(pipe, x.dtype.sizeof()).get(x.dtype)
    z_ub = new_buffer(pipe, z.dtype.sizeof()).get(z.dtype)
    load(x_ub, x)
    load(z_ub, z)
    if fused:
        asc.axpy(z_ub, x_ub, WEIGHT, LENGTH)
    else:
        widened = new_buffer(pipe, z.dtype.sizeof()).get(z.dtype)
        asc.muls(x_ub, x_ub, WEIGHT, LENGTH)
        asc.cast(widened, x_ub, asc.RoundMode.CAST_NONE, LENGTH)
        asc.add(z_ub, z_ub, widened, LENGTH)
    store(z, z_ub)


def main() -> None:
    x, y, z = np.random.default_rng(0).standard_normal((3, LENGTH), np.float32)
    for fused in (False, True):
        total = z.copy()
        add_product[1](x, y, total, fused)
        np.testing.assert_allclose(total, x * y + z, atol=1e-6)

    for fused in (False, True):
        halves = np.zeros(LENGTH, np.float16)
        rectified_sum[1](x, y, halves, fused)
        np.testing.assert_array_equal(halves, np.maximum(x + y, 0).astype(np.float16))

    halves = x.astype(np.float16)
    exact = halves.astype(np.float64) * np.float16(WEIGHT) + z
    for fused in (False, True):
        total = z.copy()
        add_weighted[1](halves, total, fused)
        print(f"add_weighted, {fused=}: largest error {np.abs(total - exact).max():.1e}")


if __name__ == "__main__":
    main()
