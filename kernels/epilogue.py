"""Applies one activation of the library's fused matmuls alone.

The source is in library/epilogue.py.

Try it:  ascendsim run kernels/epilogue.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.common import SIDE, in_gm
from ascendsim.kernels.library.epilogue import Epilogue, activate, narrow, read, write


@asc.jit
def activation_alone(
    x: asc.GlobalAddress, y: asc.GlobalAddress, count: int, how: asc.ConstExpr[Epilogue]
) -> None:
    """One tile of float32, of a multiple of 16 elements."""
    pipe, spare = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 1, count * x.dtype.sizeof())
    pipe.init_buffer(outputs, 1, count * y.dtype.sizeof())
    pipe.init_buffer(spare, count * x.dtype.sizeof())
    tile, result = read(inputs, in_gm(x), count, False), outputs.alloc_tensor(y.dtype)
    activate(tile, spare.get(x.dtype), count, how)
    narrow(result, tile, count)
    inputs.free_tensor(tile)
    write(outputs, result, in_gm(y), 1, count, count, count, False)


def main() -> None:
    x = np.linspace(-30, 30, 64 * SIDE, dtype=np.float32)
    y = np.zeros_like(x)
    activation_alone[1](x, y, x.size, Epilogue(activation="gelu"))
    expected = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    np.testing.assert_allclose(y, expected, rtol=1e-4, atol=1e-6)


if __name__ == "__main__":
    main()
